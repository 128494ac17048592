/** Straight-line formulas over doubles, which are written as IR. */
import { constFloat, constInt, f64, type IRBuilder, i64, type Value } from "../../../ir/index.ts";

type Emit = (b: IRBuilder, ...operands: Value[]) => Value;

export type Term = number | { readonly argument: number } | { readonly emit: Emit; readonly operands: readonly Term[] };

type Operator = (...operands: Term[]) => Term;

const define =
  (emit: Emit): Operator =>
  (...operands) => ({ emit, operands });

const intrinsic = (name: string): Operator => define((b, ...operands) => b.intrinsic(name, [f64], operands));

const bytes = new DataView(new ArrayBuffer(8));

/** The double that has this upper half, and a lower one of zeros. */
export function withHighWord(word: number): number {
  bytes.setUint32(0, word);
  return bytes.getFloat64(0);
}

const bitsOf = (b: IRBuilder, x: Value): Value => b.bitcast(x, i64);
const FRACTION_BITS = 52;
/** Adding this to an exponent leaves it, with its bias, in the low bits of the sum. */
const BIAS = 2 ** FRACTION_BITS + 1023;

export const add = define((b, x, y) => b.fadd(x, y));
export const sub = define((b, x, y) => b.fsub(x, y));
export const mul = define((b, x, y) => b.fmul(x, y));
export const div = define((b, x, y) => b.fdiv(x, y));
export const neg = define((b, x) => b.fneg(x));
export const less = define((b, x, y) => b.fcmp("olt", x, y));
export const equal = define((b, x, y) => b.fcmp("oeq", x, y));
export const both = define((b, x, y) => b.and(x, y));
export const either = define((b, x, y) => b.or(x, y));
export const choose = define((b, test, yes, no) => b.select(test, yes, no));
export const abs = intrinsic("fabs");
export const sqrt = intrinsic("sqrt");
export const trunc = intrinsic("trunc");
export const withSignOf = intrinsic("copysign");

/** For an integer from -1022 to 1023. */
export const twoTo = define((b, k) =>
  b.bitcast(b.shl(bitsOf(b, b.fadd(k, constFloat(f64, BIAS))), constInt(i64, FRACTION_BITS)), f64),
);

/** For a positive number that is normal. */
export const exponentOf = define((b, x) => {
  const biased = b.lshr(bitsOf(b, x), constInt(i64, FRACTION_BITS));
  const sum = b.or(biased, constInt(i64, constFloat(f64, 2 ** FRACTION_BITS).bits));
  return b.fsub(b.bitcast(sum, f64), constFloat(f64, BIAS));
});

/** For a positive number that is normal: what is left of it, from 1 to 2. */
export const fractionOf = define((b, x) => {
  const digits = b.and(bitsOf(b, x), constInt(i64, 2 ** FRACTION_BITS - 1));
  return b.bitcast(b.or(digits, constInt(i64, constFloat(f64, 1).bits)), f64);
});

/** Clears every bit but those of `mask` in the upper half. */
export const highBits = (x: Term, mask: number): Term =>
  define((b, value) => b.bitcast(b.and(bitsOf(b, value), constInt(i64, BigInt(mask) << 32n)), f64))(x);

/** By Horner's rule, from the constant term up. */
export const polynomial = (x: Term, coefficients: readonly Term[]): Term =>
  coefficients.reduceRight((rest, coefficient) => add(coefficient, mul(x, rest)));

/** A term that is shared is emitted once. */
export function emitterOf(b: IRBuilder, args: readonly Value[]): (term: Term) => Value {
  const known = new Map<Term, Value>();
  const valueFor = (term: Term): Value => {
    if (typeof term === "number") return constFloat(f64, term);
    if ("argument" in term) return args[term.argument];
    const value = known.get(term) ?? term.emit(b, ...term.operands.map(valueFor));
    known.set(term, value);
    return value;
  };
  return valueFor;
}
