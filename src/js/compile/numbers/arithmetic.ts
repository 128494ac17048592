/** `+ - * / % **`: in integers where ranges show that doubles would give the same, and otherwise in doubles. */
import { constFloat, constInt, Flag, f64, type IRBuilder, i32, i64, isOpcode, type Value } from "../../../ir/index.ts";
import {
  ANY,
  corners,
  FINITE,
  holdsZero,
  hull,
  INT32,
  magnitude,
  meet,
  negated,
  type Range,
  range,
  SAFE,
  sum,
  within,
} from "../../runtime/ranges.ts";
import type { KernelEmitter } from "../lower/emitter.ts";
import { noteFactors } from "../lower/outside.ts";
import { callEngine } from "./engine.ts";
import {
  ceilingFrom,
  constantOf,
  type Drifts,
  type Facts,
  fitsSingle,
  integer,
  integerType,
  isInteger,
  isWhole,
  literal,
  type Num,
  real,
  resized,
  toDouble,
  toSingle,
  truncated,
} from "./number.ts";

type Ring = "add" | "sub" | "mul";
const MAX_ORIGINS = 16;

export function originsOf(...operands: readonly Facts[]): string[] | undefined {
  if (operands.some((x) => !isInteger(x) && x.origins === undefined)) return undefined;
  const all = new Set(operands.flatMap(({ origins }) => origins ?? []));
  return all.size > MAX_ORIGINS ? undefined : [...all];
}

export function shifted(drifts: Drifts | undefined, by: Range): [string, Range][] {
  return [...(drifts ?? [])].map(([variable, drift]) => [variable, sum(drift, by)]);
}

/** The number as an i32. The call is given up if it is none. */
export function checkedInteger(e: KernelEmitter, x: Num, failure: "guess" | "fault", problem: string): Num {
  const { b } = e;
  if (isInteger(x) && within(x, INT32)) return x;
  let ir: Value;
  if (isInteger(x)) {
    ir = b.trunc(x.ir, i32);
    e.guard(
      b.icmp("ult", b.add(x.ir, constInt(i64, 2 ** 31), { flags: Flag.nsw }), constInt(i64, 2 ** 32)),
      failure,
      problem,
    );
  } else if (isWhole(x.ir)) {
    const double = toDouble(b, x);
    e.guard(b.fcmp("olt", b.intrinsic("fabs", [f64], [double]), constFloat(f64, 2 ** 31)), failure, problem);
    ir = b.cast("fptosi", double, i32);
  } else {
    ir = truncated(b, x.ir, i32);
    e.guard(b.fcmp("oeq", b.sitofp(ir, f64), toDouble(b, x)), failure, problem);
  }
  return integer(
    ir,
    meet(INT32, range(Math.ceil(x.low), Math.floor(x.high))),
    x.mayBeMinusZero ? toDouble(b, x) : undefined,
  );
}

const guessed = (e: KernelEmitter, x: Num): Num => checkedInteger(e, x, "guess", "is not a 32-bit integer");

/** For a result that is often an integer. It is taken for one if an index turns out to be made from it. */
export function perhapsInteger(e: KernelEmitter, x: Num): Num {
  return e.isGuessedInteger ? guessed(e, x) : { ...x, origins: [e.site] };
}

function inDoubles(e: KernelEmitter, opcode: "fadd" | "fsub" | "fmul" | "fdiv", x: Num, y: Num, bounds: Range): Num {
  const { b } = e;
  const isBounded = within(x, FINITE) && within(y, FINITE) && bounds !== ANY;
  const ir = b.binary(opcode, toDouble(b, x), toDouble(b, y));
  // A double has more than twice a float's digits, so rounding twice is rounding once (Figueroa, 1995).
  const rounded = fitsSingle(x) && fitsSingle(y) ? b.binary(opcode, toSingle(b, x), toSingle(b, y)) : undefined;
  return { ...(isBounded ? real(ir, bounds, x.mayBeNaN || y.mayBeNaN) : real(ir)), rounded };
}

function rangeOf(opcode: Ring, x: Num, y: Num): Range {
  if (opcode !== "mul") return sum(x, opcode === "add" ? y : negated(y));
  const product = corners(x, y, (p, q) => p * q);
  return x === y ? range(Math.max(product.low, 0), product.high) : product;
}

function mayGiveMinusZero(opcode: Ring, x: Num, y: Num): boolean {
  if (opcode !== "mul") return x.mayBeMinusZero && (opcode === "add" ? y.mayBeMinusZero : holdsZero(y));
  const by = (zero: Num, other: Num): boolean => zero.mayBeMinusZero || (holdsZero(zero) && other.low < 0);
  return x !== y && (by(x, y) || by(y, x));
}

function inIntegers(e: KernelEmitter, opcode: Ring, x: Num, y: Num): Num {
  const { b } = e;
  const bounds = rangeOf(opcode, x, y);
  const type = integerType(hull(bounds, hull(x, y)));
  const ir = b.binary(opcode, resized(b, x, type), resized(b, y, type), { flags: Flag.nsw });
  const signed = mayGiveMinusZero(opcode, x, y) ? b.binary(`f${opcode}`, toDouble(b, x), toDouble(b, y)) : undefined;
  const rises = opcode === "add" || (opcode === "sub" ? y.ceiling === undefined : x.low >= 0 && y.low >= 0);
  const top = (operand: Num): Num => operand.ceiling?.emit() ?? operand;
  const ceiling =
    rises && (x.ceiling || y.ceiling)
      ? ceilingFrom([x.ceiling, y.ceiling], () => ring(e, opcode, top(x), top(y)))
      : undefined;
  if (opcode === "mul") return { ...integer(ir, bounds, signed), ceiling };
  const drifts = opcode === "add" ? [...shifted(y.drifts, x), ...shifted(x.drifts, y)] : shifted(x.drifts, negated(y));
  return { ...integer(ir, bounds, signed), drifts: new Map(drifts), ceiling };
}

export function ring(e: KernelEmitter, opcode: Ring, x: Num, y: Num): Num {
  const bounds = rangeOf(opcode, x, y);
  if (opcode === "mul" && isInteger(x) && isInteger(y)) noteFactors(e, x, y);
  if (!isInteger(x) || !isInteger(y)) return { ...inDoubles(e, `f${opcode}`, x, y, bounds), origins: originsOf(x, y) };
  if (e.isGuessedInteger) return guessed(e, inIntegers(e, opcode, guessed(e, x), guessed(e, y)));
  return within(bounds, SAFE)
    ? inIntegers(e, opcode, x, y)
    : { ...inDoubles(e, `f${opcode}`, x, y, bounds), origins: [e.site] };
}

export function negate(e: KernelEmitter, x: Num): Num {
  const { b } = e;
  const constant = constantOf(x);
  if (constant !== undefined) return literal(-constant);
  if (!isInteger(x)) return { ...real(b.fneg(x.ir), negated(x), x.mayBeNaN), origins: x.origins };
  const ir = b.neg(resized(b, x, integerType(hull(x, negated(x)))), { flags: Flag.nsw });
  return integer(ir, negated(x), holdsZero(x) ? b.fneg(toDouble(b, x)) : undefined);
}

export function isPowerOfTwo(x: Num): boolean {
  const value = constantOf(x) ?? 0;
  return value >= 1 && value <= 2 ** 53 && 2 ** Math.round(Math.log2(value)) === value;
}

export function divide(e: KernelEmitter, x: Num, y: Num): Num {
  const bounds = holdsZero(y) ? ANY : corners(x, y, (p, q) => p / q);
  const quotient = isPowerOfTwo(y)
    ? inDoubles(e, "fmul", x, literal(1 / y.low), bounds)
    : inDoubles(e, "fdiv", x, y, bounds);
  if (originsOf(x, y) === undefined) return quotient;
  const isNatural = isInteger(x) && isInteger(y) && !x.mayBeMinusZero && x.low >= 0 && y.low > 0;
  return perhapsInteger(e, isNatural ? { ...quotient, mayBeMinusZero: false, ratio: [x, y] } : quotient);
}

/** The whole part of a quotient of integers. Those that index stay integers, which the loop optimiser can follow. */
export function wholeQuotient(e: KernelEmitter, { ratio }: Num): Num | undefined {
  if (ratio === undefined || !(isPowerOfTwo(ratio[1]) || !e.isData(ratio[0]))) return undefined;
  const [x, y] = ratio;
  const type = integerType(hull(x, y));
  const [dividend, divisor] = [resized(e.b, x, type), resized(e.b, y, type)];
  const ir = isPowerOfTwo(y)
    ? e.b.ashr(dividend, constInt(type, Math.round(Math.log2(y.low))))
    : e.b.sdiv(dividend, divisor);
  return integer(
    ir,
    corners(x, y, (p, q) => Math.floor(p / q)),
  );
}

const HALF_SAFE = range(-(2 ** 52), 2 ** 52);
const MAX_REDONE_DEPTH = 4;

/** A safe integer as a double, but for the sign of zero. Lanes of 64 bits do not convert, so sums are made again. */
function redoneInDoubles(b: IRBuilder, value: Value, depth = 0): Value {
  if (isOpcode(value, "sext")) return b.sitofp(value.value, f64);
  const isRing = isOpcode(value, "add") || isOpcode(value, "sub") || isOpcode(value, "mul");
  if (!isRing || value.type !== i64 || depth === MAX_REDONE_DEPTH) return b.sitofp(value, f64);
  const [lhs, rhs] = [value.lhs, value.rhs].map((operand) => redoneInDoubles(b, operand, depth + 1));
  return b.binary(`f${value.opcode}`, lhs, rhs);
}

/** Lanes have no division of integers. Below 2^52, that of doubles cannot round up to the next whole number. */
function wideRemainder(b: IRBuilder, x: Value, y: Num): Value {
  const [dividend, divisor] = [redoneInDoubles(b, x), toDouble(b, y)];
  const rest = b.fsub(dividend, b.fmul(b.intrinsic("trunc", [f64], [b.fdiv(dividend, divisor)]), divisor));
  return truncated(b, rest, i32);
}

export function remainder(e: KernelEmitter, x: Num, y: Num): Num {
  const { b } = e;
  const withSign = (size: Value): Value => b.intrinsic("copysign", [f64], [size, toDouble(b, x)]);
  const below = (limit: number): Range =>
    range(Math.max(Math.min(x.low, 0), -limit), Math.min(Math.max(x.high, 0), limit));
  if (isInteger(x) && isInteger(y) && y.high > 0 && (y.low > 0 || e.mayGuess)) {
    if (y.low <= 0) e.guard(b.icmp("sgt", y.ir, constInt(y.ir.type, 0)), "guess", "has a divisor that is not positive");
    const type = integerType(hull(x, y));
    const dividend = resized(b, x, type);
    const isWideData = type === i64 && e.isData(x) && within(x, HALF_SAFE) && within(y, INT32);
    let ir: Value;
    if (x.low >= 0 && isPowerOfTwo(y)) ir = b.and(dividend, constInt(type, y.low - 1));
    else ir = isWideData ? wideRemainder(b, x.ir, y) : b.srem(dividend, resized(b, y, type));
    const result = integer(ir, below(y.high - 1));
    const signed = x.low < 0 || x.mayBeMinusZero ? withSign(toDouble(b, result)) : undefined;
    return {
      ...integer(ir, result, signed),
      ceiling: e.isInvariant(y) ? ceilingFrom([], () => ring(e, "sub", y, literal(1))) : undefined,
    };
  }
  const [dividend, divisor] = [toDouble(b, x), toDouble(b, y)];
  const multiple = (): Value =>
    b.fmul(b.intrinsic("trunc", [f64], [b.fmul(dividend, constFloat(f64, 1 / y.low))]), divisor);
  const ir = isPowerOfTwo(y) ? withSign(b.fsub(dividend, multiple())) : e.callPure("remainder", [dividend, divisor]);
  return perhapsInteger(
    e,
    real(ir, below(magnitude(y)), x.mayBeNaN || y.mayBeNaN || holdsZero(y) || !within(x, FINITE)),
  );
}

export function power(e: KernelEmitter, x: Num, y: Num): Num {
  if (constantOf(y) === 2) return ring(e, "mul", x, x);
  const result = real(callEngine(e, "pow", [x, y]));
  return isInteger(x) ? perhapsInteger(e, result) : result;
}
