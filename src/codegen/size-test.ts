/** The run-time test of whether a call is big enough for the new loops. */

import type { IRBuilder } from "../ir/index.ts";
import { constBool, constInt, i64, type Value } from "../ir/index.ts";
import type { SizeTest } from "../lower/worthwhile.ts";
import { printExpr } from "../schedule/ast/print-c.ts";
import { groupBy } from "../scop/memory/arrays.ts";
import type { Indices } from "../vector/indices.ts";

/** The parameters are unchecked: wrapping can only misjudge the size. */
export function emitSizeTest({ loops, leastWork }: SizeTest, builder: IRBuilder, indices: Indices): Value {
  const enough = constInt(i64, leastWork);
  let work: Value = constInt(i64, 1);
  let passes: Value = constBool(true);
  for (const [at, { extent, least }] of loops.entries()) {
    const trips = indices.value(extent);
    work = builder.mul(at > 3 ? indices.extremum("min", work, enough) : work, indices.extremum("min", trips, enough));
    if (least > 1) passes = builder.and(builder.icmp("sge", trips, constInt(i64, least)), passes);
  }
  return builder.and(builder.icmp("sge", work, enough), passes);
}

/** Fewer tests, of which one passes whenever one of these does: those on the same extents keep their least thresholds. */
export function weakestOf(tests: readonly SizeTest[]): SizeTest[] {
  const extentsOf = ({ loops }: SizeTest): string => loops.map(({ extent }) => printExpr(extent)).join();
  return groupBy(tests, extentsOf).map((alike) => ({
    loops: alike[0].loops.map((loop, at) => ({
      ...loop,
      least: Math.min(...alike.map(({ loops }) => loops[at].least)),
    })),
    leastWork: Math.min(...alike.map(({ leastWork }) => leastWork)),
  }));
}
