/**
 * Gives a reorderable reduction an accumulator of its own. In a dynamic program, `t[i][j] = max(t[i][j], ...)` often
 * follows an update from `t[i][j - 1]`, which chains the reductions of a whole row. Started from the identity, and
 * joined to the element at its end, each reduction waits only for its operands.
 */

import { combineRows } from "../presburger/row.ts";
import type { Dependence } from "../scop/dependences.ts";
import type { Access, Load, Operation, PrivateArray, Scop, Statement } from "../scop/model.ts";
import { withOperations } from "../scop/operations.ts";
import { involves } from "../scop/polynomial.ts";
import { identityOf, joining, reductionOf } from "../scop/reductions.ts";
import { expanded, ownCopy } from "./expand.ts";

function apart(
  scop: Scop,
  statement: Statement,
  dependences: readonly Dependence[],
): { statements: Statement[]; array: PrivateArray } | undefined {
  const reduction = reductionOf(statement);
  const identity = reduction && identityOf(reduction);
  if (reduction === undefined || identity === undefined) return undefined;
  const { loops, name } = statement;
  const depth = loops.length - 1;
  const column = scop.parameters.length + depth;
  const element = [reduction.load.access, reduction.store.access];
  const isFixed = ({ array, pointer, offset }: Access): boolean =>
    array.kind === "memory" && pointer === undefined && !involves(offset, column);
  const isAlone = scop.statements.every((other) => other === statement || other.loops[depth] !== loops[depth]);
  if (depth < 1 || !isAlone || !element.every(isFixed) || reduction.load.guard) return undefined;
  const own = dependences.filter(
    ({ source, target }) => source.statement === statement && target.statement === statement,
  );
  const isChained = dependences.some(
    ({ source, target, level }) =>
      source.statement !== statement && target.accesses.includes(element[0]) && level > depth,
  );
  const isRecurrence = own.some(({ isReduction }) => !isReduction);
  // An operand that is the element itself, even once, would see a partial result.
  const readsItself =
    own.some(({ level, isReduction }) => level >= depth && !isReduction) ||
    statement.operations.some(
      (step) => step.kind === "load" && step !== reduction.load && mayBeAtOnce(statement, step.access, element[0]),
    );
  const shadow = statement.domain.projectOut(column, 1);
  if (!isChained || !isRecurrence || readsItself || !shadow.exact) return undefined;

  const { type } = reduction.update;
  const array = expanded(`${name}_partial`, type, depth);
  const outside = (access: Access): Access => ({
    ...access,
    subscripts: access.subscripts.map((row) => row?.slice(0, -1)),
  });
  const around = { ...statement, loops: loops.slice(0, depth), domain: shadow.polyhedron.removeRedundant() };
  const start: Operation = { kind: "invariant", type, value: identity };
  const clear: Operation = { kind: "store", access: ownCopy(array, around), value: start };
  const total: Load = { kind: "load", type, access: ownCopy(array, around) };
  const old: Load = { ...reduction.load, access: outside(element[0]) };
  const joined = joining(reduction, old, total);
  const keep: Operation = { ...reduction.store, access: outside(element[1]), value: joined };
  return {
    array,
    statements: [
      { ...around, name: `${name}_start`, operations: [start, clear] },
      withOperations(statement, (access) => (element.includes(access) ? ownCopy(array, statement) : access)),
      { ...around, name: `${name}_end`, operations: [old, total, joined, keep] },
    ],
  };
}

/** Whether one instance may touch one element through both accesses. */
function mayBeAtOnce({ domain }: Statement, a: Access, b: Access): boolean {
  const gaps = a.subscripts.flatMap((row, at) => {
    const other = b.subscripts[at];
    return row && other ? [combineRows(1, row, -1, other)] : [];
  });
  return a.array === b.array && !domain.add(gaps, []).isEmpty();
}

/** The same computation with its chained reductions apart from their elements. */
export function withOwnAccumulators(scop: Scop, dependences: readonly Dependence[]): Scop {
  const parts = scop.statements.map((statement) => apart(scop, statement, dependences));
  if (parts.every((part) => part === undefined)) return scop;
  return {
    ...scop,
    statements: parts.flatMap((part, at) => part?.statements ?? scop.statements[at]),
    arrays: [...scop.arrays, ...parts.flatMap((part) => part?.array ?? [])],
  };
}
