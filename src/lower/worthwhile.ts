/** The sizes at which a plan pays, for a test at run time: smaller calls keep to the original loops. */

import type { Piece } from "../plan/piece.ts";
import { isLockstep, leavesOf, type Plan } from "../plan/plan.ts";
import { variableRow } from "../presburger/row.ts";
import type { AstExpr } from "../schedule/ast/nodes.ts";
import type { Scop } from "../scop/model.ts";
import type { Machine } from "../target/machine.ts";
import { constantOf } from "./expressions.ts";
import { overallSpan } from "./spans.ts";

/** The extents of the busiest statement's loops, each with its least useful value, and their least product. */
export interface SizeTest {
  readonly loops: readonly { readonly name: string; readonly extent: AstExpr; readonly least: number }[];
  readonly leastWork: number;
}

/** Enough instances to pay for the run-time check, an allocation and the edges of tiles. */
const LEAST_WORK = 4096;
/** The same for each loop of a nest that packs nothing, where the original has no vectors and checks every index. */
const LEAST_FINAL_WORK = 16;
/** Rows that must share a panel to pay for packing it. */
const LEAST_SHARING = 4;

/** The nominal number of a leaf's instances in one run of the loop at `depth`. */
export function instancesFrom({ steps }: Piece, depth: number): number {
  return steps.slice(depth).reduce((count, { role, trips }) => count * trips * (isLockstep(role) ? role.size : 1), 1);
}

export function busiestLeaf(plan: Plan): Piece {
  return leavesOf(plan).reduce((best, piece) => (instancesFrom(piece, 0) > instancesFrom(best, 0) ? piece : best));
}

export function sizeTestOf(scop: Scop, plan: Plan, { isLastOptimiser }: Machine): SizeTest {
  const { statement, steps, packed, profile } = busiestLeaf(plan);
  // A clamp or a branch on the counters cuts a loop body into statements, of which any one may be the large one.
  const cases = scop.statements.filter(({ loops }) => loops.at(-1) === statement.loops.at(-1));
  const least = (counter: number): number => {
    const role = steps.findLast((step) => step.counter === counter)?.role;
    if (role?.kind === "lanes") return Math.min(profile.extents[counter], Math.max(2, role.register / 2));
    return role?.kind === "jam" ? Math.min(profile.extents[counter], packed.length > 0 ? LEAST_SHARING : 2) : 1;
  };
  const loops = statement.loops.map(({ name }, counter) => {
    const row = variableRow(statement.domain.dimension, scop.parameters.length + counter);
    return {
      name,
      extent: overallSpan(
        scop,
        cases.map(({ domain }) => ({ domain, row })),
      ).count,
      least: least(counter),
    };
  });
  const isLight = isLastOptimiser && leavesOf(plan).every((leaf) => leaf.packed.length === 0);
  return { loops, leastWork: isLight ? Math.min(LEAST_WORK, LEAST_FINAL_WORK ** loops.length) : LEAST_WORK };
}

export function isAlwaysTooSmall({ loops, leastWork }: SizeTest): boolean {
  return loops.reduce((work, { extent }) => work * (constantOf(extent) ?? leastWork), 1) < leastWork;
}
