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

const LINE_BYTES = 64n;

function turned(scop: Scop, statement: Statement, dependences: readonly Dependence[]): Statement {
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
  const isOrdered = ({ source, target, level, isReduction }: Dependence): boolean =>
    source.statement === statement && target.statement === statement && level >= first && !isReduction;
  if (loops.length - first < 2 || dependences.some(isOrdered)) return statement;

  const leavesLine = ({ offset, pointer }: Access, column: number): boolean =>
    magnitude(asConstant(stride(offset, column)) ?? LINE_BYTES) >= LINE_BYTES ||
    neededBy(operations, pointer ? [pointer] : []).some(
      (step) => step.kind === "load" && involves(step.access.offset, column),
    );
  const longStrides = (level: number): number =>
    accesses.filter(({ access }) => leavesLine(access, parameters + level)).length;
  const last = loops.length - 1;
  const best = sequence(first, loops.length - first).reduceRight((a, b) => (longStrides(b) < longStrides(a) ? b : a));
  if (best === last) return statement;
  const swapped = (level: number): number => (level === best ? last : level === last ? best : level);
  const images = sequence(0, domain.dimension).map((at) =>
    variableRow(domain.dimension, parameters + swapped(at - parameters)),
  );
  return { ...inBasis(statement, images), loops: loops.map((_, level) => loops[swapped(level)]) };
}

/** The same sums, with the terms of each taken in the order of memory. */
export function withReductionsTurned(scop: Scop, dependences: readonly Dependence[]): Scop {
  if (!dependences.some(({ isReduction }) => isReduction)) return scop;
  const statements = scop.statements.map((statement) => turned(scop, statement, dependences));
  return statements.some((statement, at) => statement !== scop.statements[at]) ? { ...scop, statements } : scop;
}
