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
import { identityOf, joining, type Reduction, reductionOf } from "../scop/reductions.ts";
import { expanded, ownCopy } from "./expand.ts";

/** The accesses to the element that a reduction updates. */
const elementOf = ({ load, store }: Reduction): Access[] => [load.access, store.access];

const within = (statement: Statement, dependences: readonly Dependence[]): Dependence[] =>
  dependences.filter(({ source, target }) => source.statement === statement && target.statement === statement);

/** What the rewrite needs: that while the innermost loop runs, the element stays in place and nothing else sees it. */
function mayAccumulateApart(
  scop: Scop,
  statement: Statement,
  reduction: Reduction,
  dependences: readonly Dependence[],
): boolean {
  const { loops, operations } = statement;
  const depth = loops.length - 1;
  const isFixed = ({ array, pointer, offset }: Access): boolean =>
    array.kind === "memory" && pointer === undefined && !involves(offset, scop.parameters.length + depth);
  const isAlone = scop.statements.every((other) => other === statement || other.loops[depth] !== loops[depth]);
  if (depth < 1 || !isAlone || !elementOf(reduction).every(isFixed) || reduction.load.guard) return false;
  // An operand that is the element itself, even once, would see a partial result.
  const readsItself = (step: Operation): boolean =>
    step.kind === "load" && step !== reduction.load && mayBeAtOnce(statement, step.access, reduction.load.access);
  return (
    within(statement, dependences).every(({ level, isReduction }) => level < depth || isReduction) &&
    !operations.some(readsItself)
  );
}

/** Where it pays: the element starts from another statement's result, in a recurrence. */
function isChained(statement: Statement, { load }: Reduction, dependences: readonly Dependence[]): boolean {
  const feeds = ({ source, target, level }: Dependence): boolean =>
    source.statement !== statement && target.accesses.includes(load.access) && level >= statement.loops.length;
  return dependences.some(feeds) && within(statement, dependences).some(({ isReduction }) => !isReduction);
}

function apart(
  scop: Scop,
  statement: Statement,
  dependences: readonly Dependence[],
): { statements: Statement[]; array: PrivateArray } | undefined {
  const reduction = reductionOf(statement);
  const identity = reduction && identityOf(reduction);
  if (reduction === undefined || identity === undefined || !isChained(statement, reduction, dependences))
    return undefined;
  if (!mayAccumulateApart(scop, statement, reduction, dependences)) return undefined;
  const { loops, name } = statement;
  const depth = loops.length - 1;
  const element = elementOf(reduction);
  const shadow = statement.domain.projectOut(scop.parameters.length + depth, 1);
  if (!shadow.exact) return undefined;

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
