/**
 * How often a loop takes its back edge. Each test that runs in every iteration gives the first iteration in which it
 * fails, and the loop ends at the earliest of these. It makes no difference whether the test is at the top or bottom.
 */
import { type BasicBlock, intType, isOpcode, type Value } from "../../ir/index.ts";
import { alwaysContinues } from "../effects.ts";
import type { Loop } from "../loops.ts";
import { type Comparison, comparisonOf, conjunctsOf, type Literal, type Ordering, orderingOf } from "./conditions.ts";
import {
  constantOf,
  isRecurrenceOf,
  MAX_SIZE,
  type Scev,
  type Sign,
  someSubexpression,
  trailingZeros,
} from "./expressions.ts";
import { greatest, least, limitsOf } from "./ranges.ts";
import type { ScalarEvolution } from "./scalar-evolution.ts";

/** Counts are unsigned. Null means unknown. */
export interface BackedgeCount {
  readonly exact: Scev | null;
  readonly max: bigint | null;
}

export const UNKNOWN_COUNT: BackedgeCount = { exact: null, max: null };

/** One condition on which a loop goes on. */
interface Test {
  readonly se: ScalarEvolution;
  readonly loop: Loop;
  readonly block: BasicBlock;
  /** Whether the loop has no other. */
  readonly isSole: boolean;
}

export function countBackedges(se: ScalarEvolution, loop: Loop): BackedgeCount {
  const latches = loop.latches();
  const conditions = loop.exitingBlocks().flatMap((block): { block: BasicBlock; literal: Literal | null }[] => {
    const branch = block.terminator;
    const alwaysRuns = latches.every((latch) => se.dominators.dominates(block, latch));
    if (!alwaysRuns || branch.opcode !== "br" || branch.condition === null) return [{ block, literal: null }];
    return conjunctsOf({ condition: branch.condition, truth: loop.contains(branch.trueTarget) })
      .filter(({ condition, truth }) => condition.kind !== "int" || condition.isZero === truth)
      .map((literal) => ({ block, literal }));
  });
  const isSole = conditions.length === 1;
  const counts = conditions.map(({ block, literal }) =>
    literal === null ? UNKNOWN_COUNT : countTest({ se, loop, block, isSole }, literal),
  );
  const maxima = counts.flatMap(({ max }) => max ?? []);
  return { exact: earliest(se, counts), max: maxima.length > 0 ? maxima.reduce(least) : null };
}

function earliest(se: ScalarEvolution, counts: readonly BackedgeCount[]): Scev | null {
  const exact = counts.flatMap((count) => count.exact ?? []);
  // A later test may never be reached, and then its bound is allowed to be poison.
  if (exact.length === 0 || exact.length < counts.length || exact.slice(1).some(mayBePoison)) return null;
  const type = intType(exact.reduce((width, count) => Math.max(width, count.width), 1));
  if (exact.reduce((size, count) => size + count.size, 0) > MAX_SIZE) return null;
  return se.minMax("umin", ...exact.map((count) => se.resize(count, type, "unsigned")));
}

function mayBePoison(expression: Scev): boolean {
  const isDefined = (value: Value): boolean =>
    value.kind === "argument"
      ? value.attributes.has("noundef")
      : value.kind === "global" ||
        isOpcode(value, "freeze") ||
        (isOpcode(value, "load") && !!value.getMetadata("noundef"));
  return someSubexpression(expression, (part) => part.kind === "unknown" && !isDefined(part.value));
}

function exactly(se: ScalarEvolution, exact: Scev, limit?: bigint): BackedgeCount {
  const { max } = se.range(exact, "unsigned");
  return { exact, max: least(max, limit ?? max) };
}

function countTest(test: Test, literal: Literal): BackedgeCount {
  const { se } = test;
  if (literal.condition.kind === "int") return exactly(se, se.constant(literal.condition.type, 0));
  const comparison = comparisonOf(se, literal);
  if (comparison === null) return UNKNOWN_COUNT;
  const ordering = orderingOf(comparison);
  return ordering === null ? countEquality(test, comparison) : countOrdering(test, ordering);
}

function operandOf({ se, block }: Test, value: Value): Scev {
  return se.toInteger(se.atScope(se.get(value), se.loops.loopOf(block)));
}

/** Whether `value`, a recurrence with this step, is poison from the iteration in which it wraps. */
function promisesNoWrap({ se, loop }: Test, value: Value, step: bigint, sign: Sign): boolean {
  const wide = se.extended(value, intType(2 * se.integerTypeOf(value.type).bits), sign);
  return isRecurrenceOf(wide, loop) && constantOf(wide.step) === step;
}

/** The loop goes on while `left != right`, or while they are equal. */
function countEquality(test: Test, { predicate, left, right }: Comparison<Value>): BackedgeCount {
  const { se, loop } = test;
  const difference = se.subtract(operandOf(test, left), operandOf(test, right));
  if (!isRecurrenceOf(difference, loop) || difference.step.kind !== "constant") return UNKNOWN_COUNT;
  const { start, type, width } = difference;
  if (predicate === "eq") {
    return start.kind === "constant"
      ? exactly(se, se.constant(type, Number(start.value === 0n)))
      : { exact: null, max: 1n };
  }
  const step = difference.step.value;
  const [stride, distance] = step < 0n ? [-step, start] : [step, se.negate(start)];
  const evenPart = stride & -stride;
  if (trailingZeros(distance) >= trailingZeros(difference.step)) {
    // The least n with n * stride = distance, modulo 2^width.
    const scaled = se.mul(distance, se.constant(type, inverseOfOdd(stride / evenPart, width)));
    return exactly(se, se.udiv(scaled, se.constant(type, evenPart)));
  }
  // A counter that missed its bound would run on until it wrapped, unless something else stopped the loop first.
  const mustHit =
    test.isSole &&
    loop.isInnermost &&
    loop.blocks.every((block) => block.instructions.every(alwaysContinues)) &&
    (["signed", "unsigned"] as const).some(
      (sign) =>
        (loop.isInvariant(right) && promisesNoWrap(test, left, step, sign)) ||
        (loop.isInvariant(left) && promisesNoWrap(test, right, -step, sign)),
    );
  return mustHit ? exactly(se, se.udiv(distance, se.constant(type, stride))) : UNKNOWN_COUNT;
}

/** Newton's iteration: each round doubles the number of correct low bits. */
function inverseOfOdd(odd: bigint, width: number): bigint {
  let inverse = odd;
  for (let correct = 3; correct < width; correct *= 2) inverse = BigInt.asUintN(width, inverse * (2n - odd * inverse));
  return inverse;
}

/** The loop goes on while `lower + gap <= upper`, and one of the two moves towards the other. */
function countOrdering(test: Test, { lower, upper, gap, sign }: Ordering<Value>): BackedgeCount {
  const { se, loop } = test;
  const [low, high] = [operandOf(test, lower), operandOf(test, upper)];
  const rises = isRecurrenceOf(low, loop);
  const [counter, bound] = rises ? [low, high] : [high, low];
  if (!isRecurrenceOf(counter, loop) || counter.step.kind !== "constant") return UNKNOWN_COUNT;
  const stride = rises ? counter.step.value : -counter.step.value;
  if (stride <= 0n) return UNKNOWN_COUNT;

  const limits = limitsOf(counter.width, sign);
  const roomBeyond = (end: Scev, upwards: boolean): bigint =>
    upwards ? limits.max - se.range(end, sign).max : se.range(end, sign).min - limits.min;
  // The last step starts from a value that passed the test, so it overshoots the bound by at most stride - gap.
  if (roomBeyond(bound, rises) >= stride - gap) se.facts.markExact(counter, sign);
  else if (!promisesNoWrap(test, rises ? lower : upper, counter.step.value, sign)) return UNKNOWN_COUNT;

  let [from, to] = rises ? [counter.start, bound] : [bound, counter.start];
  const max = (greatest(se.range(to, sign).max - se.range(from, sign).min + 1n - gap, 0n) + stride - 1n) / stride;
  if (!se.isKnownBefore(bound, loop)) return { exact: null, max };
  if (gap === 0n) {
    // Make the comparison strict by moving an end that has room, or else in a wider type.
    if (roomBeyond(to, true) === 0n && roomBeyond(from, false) === 0n) {
      [from, to] = [from, to].map((end) => se.resize(end, intType(2 * counter.width), sign));
    }
    if (from.width === counter.width && roomBeyond(to, true) === 0n) from = se.add(from, se.constant(from.type, -1));
    else to = se.add(to, se.constant(to.type, 1));
  }
  const isEntered = se.isKnownPredicate(sign === "signed" ? "sle" : "ule", from, to, loop.header);
  const distance = se.subtract(isEntered ? to : se.minMax(sign === "signed" ? "smax" : "umax", from, to), from);
  return exactly(se, divideUp(se, distance, stride), max);
}

function divideUp(se: ScalarEvolution, dividend: Scev, divisor: bigint): Scev {
  const constant = (value: bigint): Scev => se.constant(dividend.type, value);
  if (se.range(dividend, "unsigned").max + divisor - 1n <= limitsOf(dividend.width, "unsigned").max) {
    return se.udiv(se.add(dividend, constant(divisor - 1n)), constant(divisor));
  }
  const isAny = se.minMax("umin", dividend, constant(1n));
  return se.add(isAny, se.udiv(se.subtract(dividend, isAny), constant(divisor)));
}
