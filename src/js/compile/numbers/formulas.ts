/** Straight-line formulas over doubles, which can be both computed here and written as IR. */
import { constFloat, constInt, f64, type IRBuilder, i64, type Value } from "../../../ir/index.ts";

interface Primitive {
  /** A truth is 0 or 1. */
  readonly compute: (x: number, y: number, z: number) => number;
  readonly emit: (b: IRBuilder, ...operands: Value[]) => Value;
}

export type Term =
  number | { readonly argument: number } | { readonly primitive: Primitive; readonly operands: readonly Term[] };

type Operator = (...operands: Term[]) => Term;

function define(compute: Primitive["compute"], emit: Primitive["emit"]): Operator {
  const primitive = { compute, emit };
  return (...operands) => ({ primitive, operands });
}

const intrinsic = (name: string, compute: Primitive["compute"]): Operator =>
  define(compute, (b, ...operands) => b.intrinsic(name, [f64], operands));

const bytes = new DataView(new ArrayBuffer(8));

/** The double that has this upper half, and a lower one of zeros. */
export function withHighWord(word: number): number {
  bytes.setUint32(0, word);
  bytes.setUint32(4, 0);
  return bytes.getFloat64(0);
}

function highWordOf(x: number): number {
  bytes.setFloat64(0, x);
  return bytes.getUint32(0);
}

const bitsOf = (b: IRBuilder, x: Value): Value => b.bitcast(x, i64);
const FRACTION_BITS = 52;
/** Adding this to an exponent leaves it, with its bias, in the low bits of the sum. */
const BIAS = 2 ** FRACTION_BITS + 1023;

export const add = define(
  (x, y) => x + y,
  (b, x, y) => b.fadd(x, y),
);
export const sub = define(
  (x, y) => x - y,
  (b, x, y) => b.fsub(x, y),
);
export const mul = define(
  (x, y) => x * y,
  (b, x, y) => b.fmul(x, y),
);
export const div = define(
  (x, y) => x / y,
  (b, x, y) => b.fdiv(x, y),
);
export const neg = define(
  (x) => -x,
  (b, x) => b.fneg(x),
);
export const less = define(
  (x, y) => Number(x < y),
  (b, x, y) => b.fcmp("olt", x, y),
);
export const equal = define(
  (x, y) => Number(x === y),
  (b, x, y) => b.fcmp("oeq", x, y),
);
export const both = define(
  (x, y) => x & y,
  (b, x, y) => b.and(x, y),
);
export const either = define(
  (x, y) => x | y,
  (b, x, y) => b.or(x, y),
);
export const choose = define(
  (test, yes, no) => (test ? yes : no),
  (b, test, yes, no) => b.select(test, yes, no),
);
export const abs = intrinsic("fabs", (x) => Math.abs(x));
export const sqrt = intrinsic("sqrt", (x) => Math.sqrt(x));
export const trunc = intrinsic("trunc", (x) => Math.trunc(x));
export const withSignOf = intrinsic("copysign", (x, y) => (highWordOf(y) >>> 31 ? -Math.abs(x) : Math.abs(x)));

/** For an integer from -1022 to 1023. */
export const twoTo = define(
  (k) => withHighWord((k + 1023) << 20),
  (b, k) => b.bitcast(b.shl(bitsOf(b, b.fadd(k, constFloat(f64, BIAS))), constInt(i64, FRACTION_BITS)), f64),
);

/** For a positive number that is normal. */
export const exponentOf = define(
  (x) => (highWordOf(x) >>> 20) - 1023,
  (b, x) => {
    const biased = b.lshr(bitsOf(b, x), constInt(i64, FRACTION_BITS));
    const sum = b.or(biased, constInt(i64, constFloat(f64, 2 ** FRACTION_BITS).bits));
    return b.fsub(b.bitcast(sum, f64), constFloat(f64, BIAS));
  },
);

/** For a positive number that is normal: what is left of it, from 1 to 2. */
export const fractionOf = define(
  (x) => {
    bytes.setFloat64(0, x);
    bytes.setUint32(0, (bytes.getUint32(0) & 0xfffff) | 0x3ff00000);
    return bytes.getFloat64(0);
  },
  (b, x) => {
    const digits = b.and(bitsOf(b, x), constInt(i64, 2 ** FRACTION_BITS - 1));
    return b.bitcast(b.or(digits, constInt(i64, constFloat(f64, 1).bits)), f64);
  },
);

/** Clears every bit but those of `mask` in the upper half. */
export const highBits = (x: Term, mask: number): Term =>
  define(
    (value) => withHighWord(highWordOf(value) & mask),
    (b, value) => b.bitcast(b.and(bitsOf(b, value), constInt(i64, BigInt(mask) << 32n)), f64),
  )(x);

/** By Horner's rule, from the constant term up. */
export const polynomial = (x: Term, coefficients: readonly Term[]): Term =>
  coefficients.reduceRight((rest, coefficient) => add(coefficient, mul(x, rest)));

/** Gives a meaning to terms. One that is shared is worked out once. */
function interpreter<T>(
  args: readonly T[],
  constant: (value: number) => T,
  apply: (primitive: Primitive, operands: T[]) => T,
): (term: Term) => T {
  const known = new Map<Term, T>();
  const meaningOf = (term: Term): T => {
    if (typeof term === "number") return constant(term);
    if ("argument" in term) return args[term.argument];
    const meaning = known.get(term) ?? apply(term.primitive, term.operands.map(meaningOf));
    known.set(term, meaning);
    return meaning;
  };
  return meaningOf;
}

export const emitterOf = (b: IRBuilder, args: readonly Value[]): ((term: Term) => Value) =>
  interpreter(
    args,
    (value) => constFloat(f64, value),
    ({ emit }, operands) => emit(b, ...operands),
  );

/** Computes terms for many sets of arguments, of which each column holds one. */
export function calculatorOf(columns: readonly Float64Array[]): (term: Term) => Float64Array {
  const [{ length }] = columns;
  return interpreter(
    columns,
    (value) => new Float64Array(length).fill(value),
    ({ compute }, [x, y = x, z = x]) => {
      const results = new Float64Array(length);
      for (let at = 0; at < length; at++) results[at] = compute(x[at], y[at], z[at]);
      return results;
    },
  );
}
