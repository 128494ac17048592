/** Strides that the sample sizes do not have, though real calls often do, and at which a plan may lose. */
import type { SizeSpace } from "../plan/sizes.ts";
import type { Sizes } from "../plan/trip-counts.ts";
import { variableRow } from "../presburger/row.ts";
import type { Scop } from "../scop/model.ts";
import { stride } from "../scop/polynomial.ts";
import { PAGE } from "./rows.ts";
import type { Threshold } from "./size-tests.ts";

export interface Hazard {
  /** The same call with such strides. */
  at(sizes: Sizes): Sizes;
  /** They all hold only for calls without them. */
  readonly thresholds: readonly Threshold[];
}

/** The rows that a nest stores to are a whole number of pages apart. */
function crowdedRows({ statements, parameters: { length: parameters } }: Scop): Hazard {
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
  return { at: (sizes) => ({ ...sizes, isCrowded: true }), thresholds: [...thresholds.values()] };
}

/** Every increment is 1, for which LLVM has a vector loop. */
function unitIncrements({ increments, largest }: SizeSpace): Hazard {
  const sum = [0, ...largest.map((_, at) => Number(increments.includes(at)))];
  return {
    at: (sizes) => ({ ...sizes, values: sizes.values.map((value, at) => (increments.includes(at) ? 1 : value)) }),
    thresholds:
      increments.length > 0 ? [{ measure: [sum], least: increments.length + 1, below: Number.POSITIVE_INFINITY }] : [],
  };
}

export function hazardsOf(scop: Scop, space: SizeSpace): Hazard[] {
  return [crowdedRows(scop), unitIncrements(space)].filter(({ thresholds }) => thresholds.length > 0);
}
