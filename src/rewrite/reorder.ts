/** The one condition on every change of a statement's loops, checked apart from the code that chose the change. */
import { combineRows, type Row, remapRow, sequence, variableRow } from "../presburger/row.ts";
import { deadEnd, findBreach, type Stage } from "../schedule/dependences/order.ts";
import { type Dependence, sharedDepth } from "../scop/dependences.ts";
import type { Scop, Statement } from "../scop/model.ts";

export interface Move {
  readonly to: Statement;
  /** Each of its new counters, over the parameters and the old ones. */
  readonly counters: readonly Row[];
}

/** Whether `rewritten`, in its own order, runs each pair that depends on each other as before. Reductions are free. */
export function keepsOrder(
  rewritten: Scop,
  moves: ReadonlyMap<Statement, Move>,
  dependences: readonly Dependence[],
): boolean {
  const parameters = rewritten.parameters.length;
  const moveOf = (statement: Statement): Move =>
    moves.get(statement) ?? {
      to: statement,
      counters: statement.loops.map((_, at) => variableRow(statement.domain.dimension, parameters + at)),
    };
  return dependences.every(({ source, target, relation, isReduction }) => {
    if (isReduction || !(moves.has(source.statement) || moves.has(target.statement))) return true;
    const [from, to] = [moveOf(source.statement), moveOf(target.statement)];
    const inPair = (row: Row, first: number): Row =>
      remapRow(row, relation.dimension, [...sequence(0, parameters), ...sequence(first, row.length - 1 - parameters)]);
    const stages = sequence(0, sharedDepth(from.to, to.to)).map((level): Stage<undefined> => {
      const later = inPair(to.counters[level], source.statement.domain.dimension);
      const row = combineRows(1, later, -1, inPair(from.counters[level], parameters));
      return { demands: [{ row, fault: undefined }], ties: [row] };
    });
    const isEarlier = rewritten.statements.indexOf(from.to) < rewritten.statements.indexOf(to.to);
    return findBreach(relation, isEarlier ? stages : [...stages, deadEnd(relation.dimension, undefined)]) === undefined;
  });
}
