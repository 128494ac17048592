/** Whether two accesses can touch one element during a single run of a loop of the plan. */
import { combineRows, variableRow } from "../presburger/row.ts";
import type { Access } from "../scop/model.ts";
import { dimensionOf, loopColumn, type Piece, statementRow } from "./piece.ts";
import { depthOf, isLockstep, type LoopPlan } from "./plan.ts";
import { PairSpace } from "./problem.ts";

export interface PieceAccess {
  readonly piece: Piece;
  readonly access: Access;
}

/** Iterations of an outer loop that run in step all take part in the same run, so that loop is left free. */
export function mayOverlapWithin(loop: LoopPlan, a: PieceAccess, b: PieceAccess): boolean {
  const space = new PairSpace(a.piece, b.piece, loopColumn(a.piece, 0));
  const sameIteration = a.piece.steps.slice(0, depthOf(loop)).flatMap(({ role }, depth) => {
    const [ofA, ofB] = [a, b].map(({ piece }) => variableRow(dimensionOf(piece), loopColumn(piece, depth)));
    return isLockstep(role) ? [] : [combineRows(1, space.sourceRow(ofA), -1, space.targetRow(ofB))];
  });
  const sameElement = a.access.subscripts.flatMap((row, at) => {
    const other = b.access.subscripts[at];
    if (row === undefined || other === undefined) return [];
    return [
      combineRows(1, space.sourceRow(statementRow(a.piece, row)), -1, space.targetRow(statementRow(b.piece, other))),
    ];
  });
  return !space
    .pairs()
    .add([...sameIteration, ...sameElement], [])
    .isEmpty();
}
