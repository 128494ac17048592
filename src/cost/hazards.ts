/** Strides that the sample sizes do not have, though real calls often do, and at which a plan may lose. */
import { variableRow } from "../presburger/row.ts";
import type { Scop } from "../scop/model.ts";
import { stride } from "../scop/polynomial.ts";
import { PAGE } from "./rows.ts";
import type { Threshold } from "./size-tests.ts";

/** They all hold unless the rows that a nest stores to are a whole number of pages apart. */
export function uncrowdedRows({ statements, parameters: { length: parameters } }: Scop): Threshold[] {
  const thresholds = new Map<string, Threshold>();
  const stores = statements.flatMap(({ operations }) => operations.filter((step) => step.kind === "store"));
  for (const { access } of stores)
    for (const { coefficient, variables } of access.offset) {
      const [factors, counter] = [variables.slice(0, -1), variables[variables.length - 1]];
      if (factors.length === 0 || counter < parameters || factors.some((at) => at >= parameters)) continue;
      // A stride with several terms is padded, as a rule.
      if (stride(access.offset, counter).length > 1) continue;
      const measure = factors.map((at) => variableRow(parameters, at).map(Number));
      const modulus = Math.max(1, PAGE / Number(coefficient & -coefficient));
      thresholds.set(`${factors} ${modulus}`, { measure, modulus, least: 1, below: Number.POSITIVE_INFINITY });
    }
  return [...thresholds.values()];
}
