/** Proves comparisons between expressions, by bounding the difference of the numbers that they stand for. */
import { type Comparison, type Ordering, orderingOf } from "./conditions.ts";
import { isAffine, isRecurrenceOf, type Scev, type Sign } from "./expressions.ts";
import { greatest, least, SIGNS } from "./ranges.ts";
import type { ScalarEvolution } from "./scalar-evolution.ts";

/** How many levels of minima, maxima and recurrences one proof may open. */
const MAX_DEPTH = 3;

/** An upper bound on `a - b`, without wrapping, with both read by `sign`. */
function maxExcess(se: ScalarEvolution, a: Scev, b: Scev, sign: Sign, depth = MAX_DEPTH): bigint {
  if (a === b) return 0n;
  const [ofA, ofB] = [se.range(a, sign), se.range(b, sign)];
  const bounds = [ofA.max - ofB.min];
  if (a.kind !== "constant" && b.kind !== "constant") {
    // The true difference is the wrapped one, less or more a multiple of 2^width. Only more would hurt.
    const wrapped = se.range(se.subtract(a, b), "signed");
    if (bounds[0] < wrapped.min + (1n << BigInt(a.width))) bounds.push(wrapped.max);
  }
  if (depth === 0) return bounds.reduce(least);

  const excess = (x: Scev, y: Scev): bigint => maxExcess(se, x, y, sign, depth - 1);
  const [max, min] = sign === "signed" ? ["smax", "smin"] : ["umax", "umin"];
  if (a.kind === max || a.kind === min) {
    bounds.push(a.operands.map((operand) => excess(operand, b)).reduce(a.kind === max ? greatest : least));
  }
  if (b.kind === max || b.kind === min) {
    bounds.push(b.operands.map((operand) => excess(a, operand)).reduce(b.kind === min ? greatest : least));
  }
  if (a.kind === "addrec" && se.neverWraps(a, sign)) {
    if (se.range(a.step, "signed").max <= 0n) bounds.push(excess(a.start, b));
    const inStep = isAffine(a) && isRecurrenceOf(b, a.loop) && b.step === a.step && se.neverWraps(b, sign);
    if (inStep) bounds.push(excess(a.start, b.start));
  }
  if (b.kind === "addrec" && se.neverWraps(b, sign) && se.range(b.step, "signed").min >= 0n) {
    bounds.push(excess(a, b.start));
  }
  return bounds.reduce(least);
}

function orderingsFrom(se: ScalarEvolution, guard: Comparison<Scev>, sign: Sign): Ordering<Scev>[] {
  const { predicate, left, right } = guard;
  const ordering = orderingOf(guard);
  if (ordering !== null) {
    // Signed and unsigned order agree among numbers that are not negative.
    const pivot = ordering.sign === "signed" ? ordering.lower : ordering.upper;
    return ordering.sign === sign || se.range(pivot, "signed").min >= 0n ? [ordering] : [];
  }
  const both = [
    { lower: left, upper: right, gap: predicate === "ne" ? 1n : 0n, sign },
    { lower: right, upper: left, gap: predicate === "ne" ? 1n : 0n, sign },
  ];
  return predicate === "eq" ? both : both.filter(({ lower, upper }) => maxExcess(se, lower, upper, sign) <= 0n);
}

function provesOrdering(se: ScalarEvolution, goal: Ordering<Scev>, guards: () => Comparison<Scev>[]): boolean {
  const { lower, upper, gap, sign } = goal;
  if (maxExcess(se, lower, upper, sign) + gap <= 0n) return true;
  const widest = se.integerTypeOf(lower.type);
  if (se.range(lower, sign).min + gap > se.range(upper, sign).max) return false;
  return guards().some(
    (guard) =>
      guard.left.width <= widest.bits &&
      orderingsFrom(se, guard, sign).some((known) => {
        const [from, to] = [se.resize(known.lower, widest, sign), se.resize(known.upper, widest, sign)];
        return maxExcess(se, lower, from, sign) - known.gap + maxExcess(se, to, upper, sign) + gap <= 0n;
      }),
  );
}

export function proves(se: ScalarEvolution, goal: Comparison<Scev>, guards: () => Comparison<Scev>[]): boolean {
  const ordering = orderingOf(goal);
  if (ordering !== null) return provesOrdering(se, ordering, guards);
  const { predicate, left, right } = goal;
  const difference = se.subtract(left, right);
  if (predicate === "eq" ? left === right : se.range(difference, "unsigned").min > 0n) return true;
  const saysSo = (guard: Comparison<Scev>): boolean =>
    guard.predicate === predicate &&
    guard.left.width === left.width &&
    [se.subtract(guard.left, guard.right), se.subtract(guard.right, guard.left)].includes(difference);
  if (guards().some(saysSo)) return true;
  const isBelow = (lower: Scev, upper: Scev, sign: Sign): boolean =>
    provesOrdering(se, { lower, upper, gap: 1n, sign }, guards);
  return predicate === "ne" && SIGNS.some((sign) => isBelow(left, right, sign) || isBelow(right, left, sign));
}
