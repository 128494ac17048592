/** C's mathematical functions, from JavaScript's. Those that are not exactly rounded may differ in the last bit. */

type MathFunction = (...args: number[]) => number;

/** A finite number as an integer times a power of two. */
export function decompose(value: number): [bigint, number] {
  const [bits] = new BigUint64Array(Float64Array.of(value).buffer);
  const exponent = Number((bits >> 52n) & 0x7ffn);
  const magnitude = BigInt.asUintN(52, bits) | (exponent === 0 ? 0n : 1n << 52n);
  return [bits >> 63n === 0n ? magnitude : -magnitude, Math.max(exponent, 1) - 1075];
}

/** `numerator / denominator` to the nearest integer, with ties to even. Neither is negative. */
export function divideToEven(numerator: bigint, denominator: bigint): bigint {
  const quotient = numerator / denominator;
  const excess = 2n * (numerator % denominator) - denominator;
  return excess > 0n || (excess === 0n && quotient % 2n === 1n) ? quotient + 1n : quotient;
}

/** `integer * 2^exponent`, rounded once to a double, or to a float. */
function compose(integer: bigint, exponent: number, isFloat: boolean): number {
  if (integer < 0n) return -compose(-integer, exponent, isFloat);
  const [precision, least] = isFloat ? [24, -149] : [53, -1074];
  const dropped = Math.max(0, integer.toString(2).length - precision, least - exponent);
  return Number(divideToEven(integer, 1n << BigInt(dropped))) * 2 ** (exponent + dropped);
}

function fusedMultiplyAdd(a: number, b: number, c: number, isFloat: boolean): number {
  if (!Number.isFinite(a) || !Number.isFinite(b) || a === 0 || b === 0) return a * b + c;
  if (!Number.isFinite(c)) return c;
  const [[x, xScale], [y, yScale], [z, zScale]] = [a, b, c].map(decompose);
  const scale = Math.min(xScale + yScale, zScale);
  const sum = ((x * y) << BigInt(xScale + yScale - scale)) + (z << BigInt(zScale - scale));
  return sum === 0n ? 0 : compose(sum, scale, isFloat);
}

function ldexp(value: number, exponent: number): number {
  if (value === 0 || !Number.isFinite(value)) return value;
  const [integer, scale] = decompose(value);
  return compose(integer, scale + Math.max(-2200, Math.min(exponent, 2200)), false);
}

export const isNegative = (value: number): boolean => value < 0 || Object.is(value, -0);
const round = (value: number): number => (isNegative(value) ? -Math.round(-value) : Math.round(value));
const rint = (value: number): number => (Math.abs(value % 1) === 0.5 ? 2 * round(value / 2) : round(value));
const pow = (base: number, exponent: number): number =>
  base === 1 || (base === -1 && Math.abs(exponent) === Number.POSITIVE_INFINITY) ? 1 : base ** exponent;

function remainder(a: number, b: number): number {
  const size = Math.abs(b);
  let rest = Math.abs(a) % (2 * size);
  // Halfway between two quotients, the even one wins: 0 or 2.
  if (2 * rest > size) rest -= 2 * (rest - size) >= size ? 2 * size : size;
  return isNegative(a) ? -rest : rest;
}

const AS_IN_JAVASCRIPT =
  "acos acosh asin asinh atan atan2 atanh cbrt ceil cos cosh exp expm1 floor hypot log log10 log1p log2 sin sinh sqrt tan tanh trunc";
const OTHERS: Readonly<Record<string, MathFunction>> = {
  fabs: Math.abs,
  pow,
  powi: pow,
  exp2: (value) => 2 ** value,
  exp10: (value) => 10 ** value,
  fmod: (a, b) => a % b,
  remainder,
  fma: (a, b, c) => fusedMultiplyAdd(a, b, c, false),
  fmaf: (a, b, c) => fusedMultiplyAdd(a, b, c, true),
  fmin: (a, b) => (b < a || Number.isNaN(a) ? b : a),
  fmax: (a, b) => (b > a || Number.isNaN(a) ? b : a),
  fdim: (a, b) => (a <= b ? 0 : a - b),
  copysign: (a, b) => (isNegative(b) ? -Math.abs(a) : Math.abs(a)),
  ldexp,
  scalbn: ldexp,
  round,
  rint,
  nearbyint: rint,
};

/** A function on floats is that on doubles: the engine rounds its result. */
export function mathFunction(name: string): MathFunction | undefined {
  if (Object.hasOwn(OTHERS, name)) return OTHERS[name];
  if (AS_IN_JAVASCRIPT.split(" ").includes(name)) return Reflect.get(Math, name);
  return /[^f]f$/.test(name) ? mathFunction(name.slice(0, -1)) : undefined;
}
