/**
 * The elementary functions with more precision than their results have: in doubles for `float`, in pairs for `double`.
 * Each reduces its argument and sums a Taylor series, so it reads no table.
 *
 * A margin is our own error plus the library's, beyond the half ulp of its last rounding. The library's figures are
 * those of the analyses in Arm's Optimized Routines, which glibc has used since 2.28 and musl since 1.2, and for the
 * sine of a double, in glibc's own source. They hold with and without fused multiply-add.
 */
import { f64, type Value, vectorType } from "../../ir/index.ts";
import type { LibmFunction, LibmName } from "../../target/libm.ts";
import { type Pair, type Reals, reciprocal } from "./reals.ts";

/** Where `isValid`, the library rounds a number that is within `margin` of `high + low`, and multiplies by `factor`. */
interface Approximation {
  readonly high: Value;
  readonly low?: Value;
  readonly margin: Value;
  /** A power of two, of either sign. */
  readonly factor?: Value;
  /** The arguments are ordinary: the result is zero or a normal number, and `errno` is left alone. */
  readonly isValid: Value;
}

export interface Estimate {
  readonly value: Value;
  /** The lanes in which the library can give nothing else. */
  readonly isSure: Value;
  readonly isValid: Value;
}

/** The arguments are doubles, whatever their type was. */
type Formula = (reals: Reals, x: Value, y: Value) => Approximation;

const LN2: Pair<number> = { high: Math.LN2, low: 2.3190468138462996e-17 };
const LOG2E: Pair<number> = { high: Math.LOG2E, low: 2.0355273740931033e-17 };
const PI: Pair<number> = { high: Math.PI, low: 1.2246467991473532e-16 };
/** Adding it rounds to an integer, which then stands in the low bits of the sum. */
const ROUNDER = 1.5 * 2 ** 52;
const DOUBLE_ULP = 2 ** -52;
/** Within these, an exponential is a normal number. */
export const FLOAT_EXPONENT_LIMIT = 87;
const DOUBLE_EXPONENT_LIMIT = 707;
/** glibc reduces a greater argument of a sine in another way. */
const ANGLE_LIMIT = 1e8;

const factorial = (n: number): bigint => (n < 2 ? 1n : BigInt(n) * factorial(n - 1));
const series = (terms: number, denominator: (power: number) => bigint): Pair<number>[] =>
  Array.from({ length: terms }, (_, power) => reciprocal(denominator(power)));
/** Of `exp(r)`. */
const expSeries = (terms: number): Pair<number>[] => series(terms, factorial);
/** Of `sin(r) / r`, in `r * r`. */
const sinSeries = (terms: number): Pair<number>[] =>
  series(terms, (power) => (-1n) ** BigInt(power) * factorial(2 * power + 1));
/** Of `atanh(s) / s`, in `s * s`. */
const atanhSeries = (terms: number): Pair<number>[] => series(terms, (power) => BigInt(2 * power + 1));

/** `t = k ln 2 + r - k LN2.low`, with `|r| < 0.347` exact, and `factor = 2^k`. */
function reduceExponent(reals: Reals, t: Value): { k: Value; r: Value; factor: Value } {
  const { builder } = reals;
  const rounded = reals.fma(t, LOG2E.high, ROUNDER + 1023);
  const k = reals.sub(rounded, ROUNDER + 1023);
  const factor = reals.fromBits(builder.shl(reals.bits(rounded), reals.integer(52n)));
  return { k, r: reals.fma(k, -LN2.high, t), factor };
}

/** Ten terms leave a relative error of 2^-36.5. `relative` is the whole margin, over the result. */
function expOfFloat(reals: Reals, t: Value, relative: Value | number): Approximation {
  const { r, factor } = reduceExponent(reals, t);
  const high = reals.polynomial(expSeries(10), r);
  const isValid = reals.compare(reals.abs(t), "olt", FLOAT_EXPONENT_LIMIT);
  return { high, factor, margin: reals.mul(high, relative), isValid };
}
/** The library's 1.69 * 2^-34, and ours. */
const EXP_OF_FLOAT_ERROR = 2 * 2 ** -34;

/** Our error is below 0.003 ulp. `ulps` is the whole margin. */
function expOfDouble(reals: Reals, t: Value, tLow: Value | number, ulps: Value | number): Approximation {
  const { k, r, factor } = reduceExponent(reals, t);
  const { high, low: error } = reals.precisePolynomial(expSeries(15), 4, r);
  const low = reals.fma(high, reals.fma(k, -LN2.low, tLow), error);
  const isValid = reals.compare(reals.abs(t), "olt", DOUBLE_EXPONENT_LIMIT);
  return { high, low, factor, margin: inUlps(reals, high, low, ulps), isValid };
}
/** The library's 0.011, and ours. */
const EXP_OF_DOUBLE_ULPS = 0.015;

function inUlps(reals: Reals, high: Value, low: Value, ulps: Value | number): Value {
  return reals.mul(reals.binade(reals.add(high, low)), reals.mul(ulps, DOUBLE_ULP));
}

/** `x = 2^e m`, with `m` within a factor of the square root of 2 from 1. */
function reduceLogarithm(reals: Reals, x: Value, least: number): { e: Value; m: Value; isValid: Value } {
  const { builder } = reals;
  const bits = reals.bits(x);
  const biased = builder.lshr(
    builder.add(bits, builder.sub(reals.bits(1), reals.bits(Math.SQRT1_2))),
    reals.integer(52n),
  );
  const e = reals.sub(reals.fromBits(builder.or(biased, reals.bits(ROUNDER))), ROUNDER + 1023);
  const m = reals.fromBits(builder.sub(builder.add(bits, reals.bits(1)), builder.shl(biased, reals.integer(52n))));
  const isValid = builder.and(reals.compare(x, "oge", least), reals.compare(x, "olt", Number.POSITIVE_INFINITY));
  return { e, m, isValid };
}

/** `log m = 2 atanh((m - 1) / (m + 1))`. Seven terms leave a relative error of 2^-39.5. */
function logOfFloat(reals: Reals, x: Value): { value: Value; m: Value; isValid: Value } {
  const { e, m, isValid } = reduceLogarithm(reals, x, 2 ** -126);
  const s = reals.div(reals.sub(m, 1), reals.add(m, 1));
  const rest = reals.mul(reals.add(s, s), reals.polynomial(atanhSeries(7), reals.mul(s, s)));
  return { value: reals.fma(e, LN2.high, rest), m, isValid };
}

/** The same with a relative error below 2^-63. */
function logOfDouble(reals: Reals, x: Value): { value: Pair; isValid: Value } {
  const { e, m, isValid } = reduceLogarithm(reals, x, 2 ** -1022);
  const [above, below] = [reals.sub(m, 1), reals.orderedSum(1, m)];
  const inverse = reals.div(1, below.high);
  const high = reals.mul(above, inverse);
  const low = reals.mul(reals.fma(reals.neg(high), below.low, reals.fma(reals.neg(high), below.high, above)), inverse);
  const twice = { high: reals.add(high, high), low: reals.add(low, low) };
  const square = reals.product(high, high);
  const sum = reals.precisePolynomial(atanhSeries(13), 2, square.high, reals.fma(twice.high, low, square.low));
  const [rest, whole] = [reals.times(twice, sum), reals.product(e, LN2.high)];
  const total = reals.orderedSum(whole.high, rest.high);
  const error = reals.add(reals.fma(e, LN2.low, whole.low), reals.add(total.low, rest.low));
  return { value: { high: total.high, low: error }, isValid };
}

/**
 * The library's relative error is up to 1.96 * 2^-26. All of it is that of one polynomial, on what its table leaves of `m`.
 * By its coefficients, that errs by at most 0.41 * 2^-30 in `logf` and 0.49 in `log2f`, but for the ends of the table's wider
 * intervals: within 1/128 of 1 + 3/128 + k/16. There it is 2.59 and 2.01.
 */
export const LOG_OF_FLOAT_ERRORS = { usual: 0.52 * 2 ** -30, atEnds: 2.7 * 2 ** -30 } as const;

function logarithmOfFloat(scale: number): Formula {
  return (reals, x) => {
    const { builder } = reals;
    const { value, m, isValid } = logOfFloat(reals, x);
    const high = reals.mul(value, scale);
    // The two bits of 1/32 and 1/64 say which quarter of a sixteenth it lies in.
    const quarter = builder.and(reals.bits(m), reals.integer(3n << 46n));
    const isAtEnd = builder.and(builder.icmp("eq", quarter, reals.integer(1n << 46n)), reals.compare(m, "ogt", 1));
    const [relative, absolute] = [
      reals.mul(reals.abs(high), 2 ** -25),
      reals.select(isAtEnd, LOG_OF_FLOAT_ERRORS.atEnds, LOG_OF_FLOAT_ERRORS.usual),
    ];
    return { high, margin: reals.select(reals.compare(relative, "olt", absolute), relative, absolute), isValid };
  };
}

function logarithmOfDouble(scale: Pair<number> | undefined, ulps: number): Formula {
  return (reals, x) => {
    const { value, isValid } = logOfDouble(reals, x);
    const { high, low } = scale ? reals.times(value, scale) : value;
    return { high, low, margin: inUlps(reals, high, low, ulps), isValid };
  };
}

/** `(-1)^n` for the integer `n` in the low bits of `rounded`, times `size`. */
function alternating(reals: Reals, rounded: Value, size: Value | number): Value {
  const { builder } = reals;
  return reals.fromBits(builder.xor(builder.shl(reals.bits(rounded), reals.integer(63n)), reals.bits(size)));
}

/** From the power of `|x|`. A negative `x` needs a whole `y`. */
function signedPower(reals: Reals, x: Value, y: Value, power: Approximation, hasLogarithm: Value): Approximation {
  const { builder } = reals;
  const isNegative = reals.compare(x, "olt", 0);
  const rounded = reals.add(y, ROUNDER);
  // A number that the processor flushes to zero is not whole to the library.
  const isModest = builder.and(reals.compare(reals.abs(y), "oge", 1), reals.compare(reals.abs(y), "olt", 2 ** 50));
  const isWhole = builder.and(reals.compare(reals.sub(rounded, ROUNDER), "oeq", y), isModest);
  const size = power.factor ?? 1;
  return {
    ...power,
    factor: reals.select(isNegative, alternating(reals, rounded, size), size),
    isValid: builder.and(builder.and(power.isValid, hasLogarithm), builder.or(builder.not(isNegative), isWhole)),
  };
}

/** The library's logarithm has a relative error of 1.83 * 2^-33, which the exponent magnifies. */
const powOfFloat: Formula = (reals, x, y) => {
  const { value, isValid } = logOfFloat(reals, reals.abs(x));
  const t = reals.mul(value, y);
  const power = expOfFloat(reals, t, reals.fma(reals.abs(t), 1.9 * 2 ** -33, EXP_OF_FLOAT_ERROR));
  return signedPower(reals, x, y, power, isValid);
};

/** Ours, of 2^-63, outweighs the library's 1.5 * 2^-68. */
const powOfDouble: Formula = (reals, x, y) => {
  const { value, isValid } = logOfDouble(reals, reals.abs(x));
  const t = reals.product(value.high, y);
  const ulps = reals.fma(reals.abs(t.high), 1.05 * 2 ** -10, EXP_OF_DOUBLE_ULPS);
  return signedPower(reals, x, y, expOfDouble(reals, t.high, reals.fma(value.low, y, t.low), ulps), isValid);
};

/** `sin(x + shift pi) = factor sin(x - k pi)`, where `|x - k pi|` is at most a little over `pi / 2`. */
function reduceAngle(reals: Reals, x: Value, shift: number): { k: Value; factor: Value; isValid: Value } {
  const { builder } = reals;
  const rounded = reals.add(reals.fma(x, 1 / Math.PI, shift), ROUNDER);
  const size = reals.abs(x);
  // Zeros with their signs, and numbers that the processor may flush to zero, are the library's business.
  const isPlain = reals.compare(size, "ogt", 2 ** -100);
  return {
    k: reals.sub(reals.sub(rounded, ROUNDER), shift),
    factor: alternating(reals, rounded, 1),
    isValid: builder.and(isPlain, reals.compare(size, "olt", ANGLE_LIMIT)),
  };
}

/**
 * By their coefficients, the library's two polynomials have relative errors of at most 4.32 * 2^-30, for results below
 * the root of a half, and 0.67 * 2^-33. Our eight terms stay within 2^-37. Without fused multiply-add, glibc also rounds
 * the multiple of pi that it takes off an argument below 120.
 */
function sineOfFloat(shift: number): Formula {
  return (reals, x) => {
    const { k, factor, isValid } = reduceAngle(reals, x, shift);
    const r = reals.fma(k, -PI.low, reals.fma(k, -PI.high, x));
    const high = reals.mul(r, reals.polynomial(sinSeries(8), reals.mul(r, r)));
    const reduction = reals.select(reals.compare(k, "oeq", 0), 0, 2 ** -45);
    const size = reals.abs(high);
    const relative = reals.select(reals.compare(size, "olt", 0.71), 4.35 * 2 ** -30, 1.5 * 2 ** -33);
    return { high, factor, margin: reals.fma(size, relative, reduction), isValid };
  };
}

/** The library errs by 0.55 ulp, and this by 0.015. Two doubles of pi leave an error of 2^-100 in each period. */
function sineOfDouble(shift: number): Formula {
  const cosSeries = series(5, (power) => (-1n) ** BigInt(power) * factorial(2 * power));
  return (reals, x) => {
    const { k, factor, isValid } = reduceAngle(reals, x, shift);
    const periods = reals.product(k, -PI.high);
    const rough = reals.sum(x, periods.high);
    const r = reals.orderedSum(rough.high, reals.fma(k, -PI.low, reals.add(rough.low, periods.low)));
    const square = reals.product(r.high, r.high);
    const sum = reals.precisePolynomial(sinSeries(12), 3, square.high, square.low);
    const { high, low: error } = reals.product(r.high, sum.high);
    const low = reals.fma(r.low, reals.polynomial(cosSeries, square.high), reals.fma(r.high, sum.low, error));
    return { high, low, factor, margin: reals.fma(reals.abs(k), 2 ** -100, inUlps(reals, high, low, 0.066)), isValid };
  };
}

/** For `float`, then for `double`. The library's `log` errs by 0.521 ulp and its `log2` by 0.55. */
const FORMULAS: Readonly<Record<LibmName, readonly [Formula, Formula]>> = {
  exp: [
    (reals, x) => expOfFloat(reals, x, EXP_OF_FLOAT_ERROR),
    (reals, x) => expOfDouble(reals, x, -0, EXP_OF_DOUBLE_ULPS),
  ],
  exp2: [
    (reals, x) => expOfFloat(reals, reals.mul(x, LN2.high), EXP_OF_FLOAT_ERROR),
    (reals, x) => {
      const t = reals.product(x, LN2.high);
      return expOfDouble(reals, t.high, reals.fma(x, LN2.low, t.low), EXP_OF_DOUBLE_ULPS);
    },
  ],
  log: [logarithmOfFloat(1), logarithmOfDouble(undefined, 0.023)],
  log2: [logarithmOfFloat(LOG2E.high), logarithmOfDouble(LOG2E, 0.052)],
  pow: [powOfFloat, powOfDouble],
  sin: [sineOfFloat(0), sineOfDouble(0)],
  cos: [sineOfFloat(0.5), sineOfDouble(0.5)],
};

/**
 * A function of vectors, and the lanes in which it is sure. Both ends of the margin are rounded: where they agree, the
 * library can give nothing else (Ziv, "Fast evaluation of elementary mathematical functions", 1991).
 */
export function evaluate(reals: Reals, { name, type }: LibmFunction, args: readonly Value[]): Estimate {
  const { builder, width } = reals;
  const [x, y] = args.map((arg) => builder.fpext(arg, vectorType(width, f64)));
  const { high, low, margin, factor, isValid } = FORMULAS[name][Number(type === f64)](reals, x, y);
  const scaled = (real: Value): Value => (factor ? reals.mul(real, factor) : real);
  const [above, below] = low
    ? [reals.add(low, margin), reals.sub(low, margin)].map((end) => reals.add(high, end))
    : [reals.add(high, margin), reals.sub(high, margin)].map((end) => builder.fptrunc(scaled(end), args[0].type));
  const isSure = builder.and(isValid, builder.fcmp("oeq", above, below));
  return { value: low ? scaled(above) : above, isSure, isValid };
}
