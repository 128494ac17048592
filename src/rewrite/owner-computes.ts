/**
 * The owner-computes rule: each element gets all its updates in one iteration of an outer loop. In `c[i + j] += a[i] * b[j]` neither loop is parallel; with `i + j` as the outer
 * counter and `j` run backwards inside it, each element gets the same terms in the same order, all in one iteration.
 * So it does with `i` inside, which is better if that loop is known to be the shorter.
 */

import { combineRows, type Row, sequence, variableRow } from "../presburger/row.ts";
import { type Dependence, sharedDepth } from "../scop/dependences.ts";
import type { Scop, SourceLoop, Statement } from "../scop/model.ts";
import { accessesMemory } from "../scop/operations.ts";
import { add, fromRow, type Polynomial, scale, substitute, variable } from "../scop/polynomial.ts";
import { inBasis } from "./basis.ts";
import { keepsOrder } from "./reorder.ts";

/** A subscript that moves as the variable in `outer` plus `sign` times that in `inner`. */
interface Sum {
  readonly outer: number;
  readonly inner: number;
  readonly sign: number;
  /** Whether it is the outer loop that goes inside the sum. */
  readonly isSwapped: boolean;
}

/** `lengths` has the iterations of each loop, as far as they are known. */
function sumsOf({ operations, domain }: Statement, parameters: number, lengths: readonly number[]): Sum[] {
  const stores = operations.filter((operation) => operation.kind === "store");
  const isPrivate = operations.filter(accessesMemory).some(({ access }) => access.array.kind === "private");
  if (stores.length !== 1 || isPrivate) return [];
  const sums = stores[0].access.subscripts.flatMap((row) => {
    const moving = sequence(parameters, domain.dimension - parameters).filter((at) => row && row[at + 1] !== 0);
    const [outer, inner] = moving;
    const sign = Number(row?.[inner + 1]) / Number(row?.[outer + 1]);
    const isSwapped = lengths[outer - parameters] < lengths[inner - parameters];
    return moving.length === 2 && Math.abs(sign) === 1 ? [{ outer, inner, sign, isSwapped }] : [];
  });
  return new Set(sums.flatMap(({ outer, inner }) => [outer, inner])).size === 2 * sums.length ? sums : [];
}

/** The new variables in terms of the old, and the old in terms of the new. */
function changeOfBasis(dimension: number, sums: readonly Sum[]): { forward: Row[]; backward: Row[] } {
  const unit = (at: number): Row => variableRow(dimension, at);
  const [forward, backward] = [0, 1].map(() => sequence(0, dimension).map(unit));
  for (const { outer, inner, sign, isSwapped } of sums) {
    forward[outer] = combineRows(1, unit(outer), sign, unit(inner));
    forward[inner] = isSwapped ? unit(outer) : variableRow(dimension, inner, -sign);
    backward[outer] = isSwapped ? unit(inner) : combineRows(1, unit(outer), 1, unit(inner));
    backward[inner] = isSwapped ? combineRows(sign, unit(outer), -sign, unit(inner)) : forward[inner];
  }
  return { forward, backward };
}

/** For reports: a loop over a sum is named after it, and the others keep the source's variables. */
function renamed(
  loops: readonly SourceLoop[],
  parameters: number,
  sums: readonly Sum[],
  backward: Row[],
): SourceLoop[] {
  const counter = (at: number): Polynomial => variable(loops[at - parameters].symbol ?? 0);
  const variables = loops.map(
    ({ variable: old }) =>
      old &&
      substitute(old, (symbol) => {
        const level = loops.findIndex((loop) => loop.symbol === symbol);
        return level < 0 ? variable(symbol) : substitute(fromRow(backward[parameters + level]), counter);
      }),
  );
  return loops.map((loop, level) => {
    const sum = sums.find(({ outer }) => outer === parameters + level);
    const from =
      (sums.find(({ inner, isSwapped }) => isSwapped && inner === parameters + level)?.outer ?? parameters + level) -
      parameters;
    if (sum === undefined) return { ...loop, name: loops[from].name, variable: variables[from] };
    const [own, other] = [variables[level], variables[sum.inner - parameters]];
    const name = `${loop.name}_${sum.sign > 0 ? "plus" : "minus"}_${loops[sum.inner - parameters].name}`;
    return { ...loop, name, variable: own && other && add(own, scale(other, sum.sign)) };
  });
}

function owned(
  scop: Scop,
  statement: Statement,
  dependences: readonly Dependence[],
  lengths: readonly number[],
): Scop | undefined {
  const parameters = scop.parameters.length;
  const sums = sumsOf(statement, parameters, lengths);
  if (sums.length === 0) return undefined;
  const level = Math.min(...sums.map(({ outer }) => outer)) - parameters;
  const { forward, backward } = changeOfBasis(statement.domain.dimension, sums);
  const isCarried = ({ source, target, level: carrying }: Dependence): boolean =>
    source.statement === statement && target.statement === statement && carrying >= level;
  if (!dependences.some(isCarried)) return undefined;
  // It leaves the loop that it shared with others, and runs in a new one just after.
  const end = scop.statements.findLastIndex((other) => sharedDepth(other, statement) > level);
  const loops = renamed(statement.loops, parameters, sums, backward).toSpliced(
    0,
    level,
    ...statement.loops.slice(0, level),
  );
  const to = { ...inBasis(statement, backward), loops };
  const statements = scop.statements.toSpliced(end + 1, 0, to).filter((other) => other !== statement);
  const moves = new Map([[statement, { to, counters: forward.slice(parameters) }]]);
  return keepsOrder({ ...scop, statements }, moves, dependences) ? { ...scop, statements } : undefined;
}

/** The same computation with the updates of each element together. `lengths` are those of each statement's loops. */
export function withOwnerComputes(
  scop: Scop,
  analyse: (scop: Scop) => readonly Dependence[],
  lengths: readonly (readonly number[])[] = [],
): Scop {
  return scop.statements.reduce(
    (current, statement, at) => owned(current, statement, analyse(current), lengths[at] ?? []) ?? current,
    scop,
  );
}
