/**
 * Turns the loops of a reduction that may be reordered, so that the innermost runs along memory. A sum over a whole
 * matrix has no parallel loop, so the planner would leave it walking down the columns.
 */

import { sequence, variableRow } from "../presburger/row.ts";
import { magnitude } from "../scop/algebra/terms.ts";
import { type Dependence, sharedDepth } from "../scop/dependences.ts";
import type { Access, Scop, Statement } from "../scop/model.ts";
import { accessesMemory, neededBy } from "../scop/operations.ts";
import { asConstant, involves, stride } from "../scop/polynomial.ts";
import { inBasis } from "./basis.ts";
import { keepsOrder, type Move } from "./reorder.ts";

const LINE_BYTES = 64n;

function turned(scop: Scop, statement: Statement): Move | undefined {
  const { loops, operations, domain } = statement;
  const parameters = scop.parameters.length;
  const accesses = operations.filter(accessesMemory);
  const others = scop.statements.filter((other) => other !== statement);
  const shared = Math.max(0, ...others.map((other) => sharedDepth(other, statement)));
  const copied = accesses.map(({ access: { array } }) => (array.kind === "private" ? array.depth : 0));
  const movesStore = (level: number): boolean =>
    accesses.some(
      ({ kind, access: { offset, pointer, subscripts } }) =>
        kind === "store" &&
        (pointer !== undefined ||
          involves(offset, parameters + level) ||
          subscripts.some((row) => row?.[1 + parameters + level] !== 0)),
    );
  const first = Math.max(shared, ...copied, sequence(0, loops.length).findLastIndex(movesStore) + 1);
  if (loops.length - first < 2) return undefined;

  const leavesLine = ({ offset, pointer }: Access, column: number): boolean =>
    magnitude(asConstant(stride(offset, column)) ?? LINE_BYTES) >= LINE_BYTES ||
    neededBy(operations, pointer ? [pointer] : []).some(
      (step) => step.kind === "load" && involves(step.access.offset, column),
    );
  const longStrides = (level: number): number =>
    accesses.filter(({ access }) => leavesLine(access, parameters + level)).length;
  const last = loops.length - 1;
  const best = sequence(first, loops.length - first).reduceRight((a, b) => (longStrides(b) < longStrides(a) ? b : a));
  if (best === last) return undefined;
  const swapped = (level: number): number => (level === best ? last : level === last ? best : level);
  const images = sequence(0, domain.dimension).map((at) =>
    variableRow(domain.dimension, parameters + swapped(at - parameters)),
  );
  const to = { ...inBasis(statement, images), loops: loops.map((_, level) => loops[swapped(level)]) };
  return { to, counters: images.slice(parameters) };
}

/** The same sums, with the terms of each taken in the order of memory. */
export function withReductionsTurned(scop: Scop, dependences: readonly Dependence[]): Scop {
  const reductions = new Set(dependences.flatMap(({ source, isReduction }) => (isReduction ? source.statement : [])));
  const moves = new Map<Statement, Move>();
  const applied = (): Scop => ({ ...scop, statements: scop.statements.map((one) => moves.get(one)?.to ?? one) });
  for (const statement of reductions) {
    const move = turned(scop, statement);
    if (move !== undefined) moves.set(statement, move);
    if (move !== undefined && !keepsOrder(applied(), moves, dependences)) moves.delete(statement);
  }
  return moves.size > 0 ? applied() : scop;
}
