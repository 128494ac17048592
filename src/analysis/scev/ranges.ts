/** Intervals that hold every value of an expression, read as signed and as unsigned. */
import { ValueMetadata } from "../../ir/index.ts";
import type { Scev, ScevRecurrence, ScevUnknown, Sign } from "./expressions.ts";
import type { ScalarEvolution } from "./scalar-evolution.ts";

/** Both ends are included. */
export interface Interval {
  readonly min: bigint;
  readonly max: bigint;
}

export type Ranges = Readonly<Record<Sign, Interval>>;

export const SIGNS: readonly Sign[] = ["signed", "unsigned"];
export const least = (a: bigint, b: bigint): bigint => (a < b ? a : b);
export const greatest = (a: bigint, b: bigint): bigint => (a > b ? a : b);

export function limitsOf(width: number, sign: Sign): Interval {
  const min = sign === "signed" ? -(1n << BigInt(width - 1)) : 0n;
  return { min, max: min + (1n << BigInt(width)) - 1n };
}

export function fits(interval: Interval, width: number, sign: Sign): boolean {
  const { min, max } = limitsOf(width, sign);
  return min <= interval.min && interval.max <= max;
}

export function sumOf(a: Interval, b: Interval): Interval {
  return { min: a.min + b.min, max: a.max + b.max };
}

function productOf(a: Interval, b: Interval): Interval {
  const corners = [a.min * b.min, a.min * b.max, a.max * b.min, a.max * b.max];
  return { min: corners.reduce(least), max: corners.reduce(greatest) };
}

function overlap(a: Interval, b: Interval): Interval {
  const both = { min: greatest(a.min, b.min), max: least(a.max, b.max) };
  // Only code that never runs, or a poison value, has no possible value.
  return both.min <= both.max ? both : a;
}

/** The ranges of a value that is congruent to some member of each of `intervals`. */
function wrapped(width: number, ...intervals: Interval[]): Ranges {
  const readAs = (sign: Sign, wrap: (bits: number, value: bigint) => bigint): Interval =>
    intervals.reduce(
      (known, { min, max }) => {
        const shifted = { min: wrap(width, min), max: wrap(width, min) + max - min };
        return fits(shifted, width, sign) ? overlap(known, shifted) : known;
      },
      limitsOf(width, sign),
    );
  return { signed: readAs("signed", BigInt.asIntN), unsigned: readAs("unsigned", BigInt.asUintN) };
}

/** Where a sum, product or recurrence would lie if its operands were read by `sign` and nothing wrapped. */
export function unwrappedInterval(se: ScalarEvolution, expression: Scev, sign: Sign): Interval {
  if (expression.kind === "addrec") return sweptInterval(se, expression, sign);
  const intervals = expression.operands.map((operand) => se.range(operand, sign));
  return intervals.reduce(expression.kind === "mul" ? productOf : sumOf);
}

/** A step is always read as signed: counting down is no unsigned overflow. */
function sweptInterval(se: ScalarEvolution, { start, step, loop, width }: ScevRecurrence, sign: Sign): Interval {
  const steps = { min: 0n, max: se.maxBackedgeTakenCount(loop) ?? 1n << BigInt(width) };
  return sumOf(se.range(start, sign), productOf(se.range(step, "signed"), steps));
}

function unknownIntervals({ value, width }: ScevUnknown): Interval[] {
  if (value.kind !== "instruction" || value.type.kind !== "int") return [];
  const bounds = (value.getMetadata("range")?.operands ?? []).flatMap((bound) =>
    bound instanceof ValueMetadata && bound.value.kind === "int" ? [bound.value.value] : [],
  );
  if (bounds.length === 2)
    return [{ min: bounds[0], max: bounds[0] + BigInt.asUintN(width, bounds[1] - bounds[0] - 1n) }];
  const right = value.info.class === "binary" ? value.operand(1) : null;
  if (right?.kind !== "int" || right.value <= 0n) return [];
  const { min, max } = limitsOf(width, "signed");
  switch (value.opcode) {
    case "and":
      return [{ min: 0n, max: right.value }];
    case "srem":
      return [{ min: 1n - right.value, max: right.value - 1n }];
    case "sdiv":
      return [{ min: min / right.value, max: max / right.value }];
    case "ashr":
      return [{ min: min >> right.value, max: max >> right.value }];
    default:
      return [];
  }
}

export function computeRanges(se: ScalarEvolution, expression: Scev): Ranges {
  const { width, operands } = expression;
  const operandRanges = (sign: Sign): Interval[] => operands.map((operand) => se.range(operand, sign));
  switch (expression.kind) {
    case "constant":
      return wrapped(width, { min: expression.value, max: expression.value });
    case "unknown":
      return wrapped(width, ...unknownIntervals(expression));
    case "add":
    case "mul":
      return wrapped(width, ...SIGNS.map((sign) => unwrappedInterval(se, expression, sign)));
    case "addrec": {
      const swept = (sign: Sign): Interval => {
        const interval = unwrappedInterval(se, expression, sign);
        return se.facts.isExact(expression, sign) ? overlap(limitsOf(width, sign), interval) : interval;
      };
      return wrapped(width, ...SIGNS.map(swept));
    }
    case "udiv": {
      const [dividend, divisor] = operandRanges("unsigned");
      const quotient = { min: dividend.min / greatest(divisor.max, 1n), max: dividend.max / greatest(divisor.min, 1n) };
      return wrapped(width, quotient);
    }
    case "sext":
      return wrapped(width, ...operandRanges("signed"));
    case "zext":
      return wrapped(width, ...operandRanges("unsigned"));
    case "trunc":
    case "ptrtoint":
      return wrapped(width, ...SIGNS.flatMap(operandRanges));
    default: {
      const pick = expression.kind.endsWith("max") ? greatest : least;
      const intervals = operandRanges(expression.kind.startsWith("s") ? "signed" : "unsigned");
      return wrapped(
        width,
        intervals.reduce((a, b) => ({ min: pick(a.min, b.min), max: pick(a.max, b.max) })),
      );
    }
  }
}
