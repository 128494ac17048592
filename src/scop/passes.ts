/** SCoPs as an analysis, and as a unit of passes. */

import { loopsAnalysis } from "../analysis/index.ts";
import type { IRFunction } from "../ir/index.ts";
import { type Analysis, blockUnit, functionUnit, type InnerUnit } from "../pass/index.ts";
import { type FoundScops, findScops } from "./find.ts";
import type { Scop } from "./model.ts";
import { printScop } from "./print.ts";

function describe({ extent }: Scop): string {
  return extent.loops.map(({ header }) => blockUnit.describe(header)).join(", ");
}

export function printFound({ scops, rejected }: FoundScops, fn: IRFunction): string {
  return [
    ...scops.map((scop) => `SCoP in '${fn.name}' at ${describe(scop)}\n${printScop(scop)}`),
    ...rejected.map(
      ({ loop, reason }) => `No SCoP in '${fn.name}' at ${blockUnit.describe(loop.header)}: ${reason.message}\n`,
    ),
  ].join("");
}

export const scopsAnalysis: Analysis<FoundScops> = {
  name: "scops",
  description: "The loop nests that have a polyhedral model, and why the others have none",
  unit: functionUnit,
  requiresTransitive: [loopsAnalysis],
  run: (fn, analyses) => findScops(fn, analyses),
  print: printFound,
};

/** A SCoP is known by its first loop's header. It is skipped once no SCoP starts there any more. */
export const scopUnit: InnerUnit<Scop> = {
  name: "scop",
  level: "inner",
  requires: [scopsAnalysis],
  describe,
  list: (_, analyses) => analyses.get(scopsAnalysis).scops,
  refresh: ({ extent }, _, analyses) =>
    analyses.get(scopsAnalysis).scops.find((scop) => scop.extent.loops[0].header === extent.loops[0].header),
};
