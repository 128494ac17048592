/** The work that LLVM's scalar passes leave of a nest. The result is only priced, so it need not compute the same. */

import { constInt } from "../ir/index.ts";
import { type ValueRange, ValueRanges } from "../rewrite/value-ranges.ts";
import type { Load, Operation, Scop, ScopArray, Statement } from "../scop/model.ts";
import { effectsOf, neededBy, operatorOf, withOperations } from "../scop/operations.ts";
import { reductionOf } from "../scop/reductions.ts";
import { UNROLLED_TRIPS } from "./llvm.ts";

const ANY: ValueRange = [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];
/** Scalar evolution sums a polynomial in the counter without a loop. */
const POLYNOMIAL = /^(add|sub|mul|shl|[sz]ext|trunc)$/;

const isScalar = (array: ScopArray): boolean => array.kind === "private" && array.extents.length === 0;
const reads = ({ operations }: Statement, array: ScopArray): boolean =>
  operations.some((step) => step.kind === "load" && step.access.array === array);

/** The scalars that a statement sets, if it does nothing else. */
function scalarsSetBy(statement: Statement): ScopArray[] | undefined {
  const effects = effectsOf(statement);
  const scalars = effects.flatMap((step) =>
    step.kind === "store" && isScalar(step.access.array) ? step.access.array : [],
  );
  return scalars.length === effects.length ? scalars : undefined;
}

/** For each statement, with what it loads from scalars followed from their stores. A range that keeps growing is given up. */
function rangesIn(statements: readonly Statement[]): ValueRanges[] {
  const scalars = new Map<ScopArray, ValueRange>();
  for (let round = 0; ; round++) {
    let hasGrown = false;
    const all = statements.map(({ operations }) => {
      const ranges = new ValueRanges(operations, ({ access }: Load) => scalars.get(access.array));
      for (const step of operations) {
        if (step.kind !== "store" || !isScalar(step.access.array)) continue;
        const [[low, high], before] = [ranges.of(step.value), scalars.get(step.access.array)];
        if (before && low >= before[0] && high <= before[1]) continue;
        const hull: ValueRange = before ? [Math.min(low, before[0]), Math.max(high, before[1])] : [low, high];
        scalars.set(step.access.array, round === 0 ? hull : ANY);
        hasGrown = true;
      }
      return ranges;
    });
    if (!hasGrown) return all;
  }
}

function withConstantsFolded(statement: Statement, ranges: ValueRanges): Statement {
  const constants = new Map<Operation, Operation>();
  for (const step of statement.operations) {
    const [low, high] = ranges.of(step);
    if (step.kind === "compute" && step.type.kind === "int" && low === high)
      constants.set(step, { kind: "invariant", type: step.type, value: constInt(step.type, low) });
  }
  if (constants.size === 0) return statement;
  const folded = withOperations(statement, undefined, undefined, constants);
  return { ...folded, operations: neededBy(folded.operations, effectsOf(folded)) };
}

/** Whether it only sets scalars whose last values can be had without its innermost loop. */
function leavesItsLoop(statement: Statement, { statements, parameters }: Scop): boolean {
  const [scalars, level] = [scalarsSetBy(statement), statement.loops.length - 1];
  if (scalars === undefined || level < 0) return false;
  const readers = statements.filter(
    (other) => other.loops[level] === statement.loops[level] && scalars.some((array) => reads(other, array)),
  );
  if (readers.length === 0) return true;
  const sum = reductionOf(statement);
  const isPolynomial = (step: Operation): boolean => {
    if (step.kind !== "load")
      return step.kind === "compute" ? POLYNOMIAL.test(operatorOf(step)) : step.kind !== "select";
    const { array, offset, pointer } = step.access;
    const moves = offset.some(({ variables }) => variables.includes(parameters.length + level));
    return step === sum?.load || (array.kind === "memory" && !array.isWritten && !moves && !pointer);
  };
  return (
    readers.every((reader) => reader === statement) &&
    sum?.operator === "add" &&
    statement.operations.every(isPolynomial)
  );
}

/** Without the statements whose scalars nothing needs. */
function needed(statements: readonly Statement[]): Statement[] {
  const isSeen = (statement: Statement): boolean =>
    scalarsSetBy(statement)?.some((array) => array.kind === "private" && array.isResult) ?? true;
  const live = new Set(statements.filter(isSeen));
  for (const reader of live)
    for (const other of statements)
      if (!live.has(other) && scalarsSetBy(other)?.some((array) => reads(reader, array))) live.add(other);
  return statements.filter((statement) => live.has(statement));
}

/** Cases that the counter of a short loop chooses between, as alpha is among a pixel's channels, are no cases once it is unrolled. */
function withCasesUnrolled(statement: Statement, { statements, parameters }: Scop): Statement {
  const column = parameters.length + statement.loops.length;
  const isShort = ({ domain }: Statement): boolean =>
    domain
      .halfSpaces()
      .filter((row) => row[column] !== 0)
      .every((row) =>
        row.every((entry, at) => (at === 0 ? Math.abs(Number(entry)) < UNROLLED_TRIPS : at === column || entry === 0)),
      );
  const isUnrolled =
    statement.isPiecewise &&
    statements.filter(({ instruction }) => instruction === statement.instruction).every(isShort);
  return isUnrolled
    ? { name: statement.name, loops: statement.loops, domain: statement.domain, operations: statement.operations }
    : statement;
}

/** The SCoP itself, if nothing is saved. */
export function asSimplified(scop: Scop): Scop {
  const ranges = rangesIn(scop.statements);
  const folded = scop.statements.map((statement, at) =>
    withConstantsFolded(withCasesUnrolled(statement, scop), ranges[at]),
  );
  const live = { ...scop, statements: needed(folded) };
  const statements = live.statements.filter((statement) => !leavesItsLoop(statement, live));
  return scop.statements.every((statement, at) => statement === statements[at]) ? scop : { ...scop, statements };
}
