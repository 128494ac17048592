/** Conversions between JavaScript numbers and the bits of LLVM's floating-point formats. */
import type { FloatFormat } from "./types.ts";

const view = new DataView(new ArrayBuffer(8));

export function doubleToBits(value: number): bigint {
  view.setFloat64(0, value);
  return view.getBigUint64(0);
}

export function bitsToDouble(bits: bigint): number {
  view.setBigUint64(0, bits);
  return view.getFloat64(0);
}

type IeeeFormat = Exclude<FloatFormat, "ppc_fp128" | "x86_fp80"> | "x86_fp79";

/** Exponent and fraction widths. `x86_fp79` is x86_fp80 without its explicit leading bit. */
const WIDTHS: Record<IeeeFormat, readonly [bigint, bigint]> = {
  half: [5n, 10n],
  bfloat: [8n, 7n],
  float: [8n, 23n],
  double: [11n, 52n],
  x86_fp79: [15n, 63n],
  fp128: [15n, 112n],
};

const ones = (count: bigint): bigint => (1n << count) - 1n;

/** Shifts right, rounding to nearest with ties to even. A negative count shifts left. */
function shiftRounding(value: bigint, count: bigint): bigint {
  if (count <= 0n) return value << -count;
  return (value + ones(count - 1n) + ((value >> count) & 1n)) >> count;
}

/** Converts between IEEE formats, rounding to nearest. A NaN keeps its sign and the top of its payload. */
export function convertBits(bits: bigint, from: IeeeFormat, to: IeeeFormat): bigint {
  if (from === to) return bits;
  const [fromExponent, fromFraction] = WIDTHS[from];
  const [toExponent, toFraction] = WIDTHS[to];
  const sign = (bits >> (fromExponent + fromFraction)) << (toExponent + toFraction);
  const exponent = (bits >> fromFraction) & ones(fromExponent);
  const fraction = bits & ones(fromFraction);
  const infinity = ones(toExponent) << toFraction;
  if (exponent === ones(fromExponent)) {
    const payload = fraction << (toFraction - fromFraction);
    return sign | infinity | (payload === 0n && fraction !== 0n ? 1n << (toFraction - 1n) : payload);
  }
  const significand = exponent === 0n ? fraction : fraction | (1n << fromFraction);
  return sign | rounded(significand, (exponent || 1n) - ones(fromExponent - 1n) - fromFraction, to);
}

const bitLength = (value: bigint): bigint => BigInt(value.toString(2).length);

/** The bits of the value nearest to `significand * 2^power`, which is not negative. */
function rounded(significand: bigint, power: bigint, format: IeeeFormat): bigint {
  if (significand === 0n) return 0n;
  const [exponent, fraction] = WIDTHS[format];
  const top = bitLength(significand) - 1n;
  const biased = power + top + ones(exponent - 1n);
  if (biased < -fraction) return 0n;
  if (biased >= ones(exponent)) return ones(exponent) << fraction;
  // The leading bit, and any carry from rounding, add themselves to the exponent field.
  return biased > 0n
    ? ((biased - 1n) << fraction) + shiftRounding(significand, top - fraction)
    : shiftRounding(significand, top - fraction + 1n - biased);
}

function withLeadingBit(packed: bigint): bigint {
  const head = packed >> 63n;
  return (head << 64n) | ((head & 0x7fffn) === 0n ? 0n : 1n << 63n) | (packed & ones(63n));
}

const signOf = (format: IeeeFormat, isNegative: boolean): bigint =>
  BigInt(isNegative) << (WIDTHS[format][0] + WIDTHS[format][1]);

/** A number as it is written: `digits * 2^twos * 10^tens`. */
export interface WrittenNumber {
  readonly isNegative: boolean;
  readonly digits: bigint;
  readonly twos: number;
  readonly tens: number;
}

/** More than any format has, with room for the bits that decide the rounding. */
const QUOTIENT_BITS = 120n;
/** Ten to this power is beyond every format, and so is its reciprocal. */
const FARTHEST_TENS = 5000;

/** The bits of the value of `format` nearest to a number of any length. It is rounded once. */
export function writtenToBits(format: FloatFormat, { isNegative, digits, twos, tens }: WrittenNumber): bigint {
  const scale = 10n ** BigInt(Math.min(Math.abs(tens), FARTHEST_TENS + (tens < 0 ? digits.toString().length : 0)));
  const [numerator, denominator] = tens < 0 ? [digits, scale] : [digits * scale, 1n];
  const shift = QUOTIENT_BITS + bitLength(denominator);
  const quotient = ((numerator << shift) / denominator) | BigInt((numerator << shift) % denominator !== 0n);
  const power = BigInt(twos) - shift;
  const signed = (to: IeeeFormat, value: bigint, by = power): bigint =>
    signOf(to, isNegative !== value < 0n) | rounded(value < 0n ? -value : value, by, to);
  if (format === "x86_fp80") return withLeadingBit(signed("x86_fp79", quotient));
  if (format !== "ppc_fp128") return signed(format, quotient);
  // LLVM rounds to 106 bits, and then parts them into a double and its remainder.
  const dropped = bitLength(quotient) - 106n;
  const whole = shiftRounding(quotient, dropped);
  const head = shiftRounding(whole, 53n) << 53n;
  const tail = whole === head ? 0n : signed("double", whole - head, power + dropped);
  return (tail << 64n) | signed("double", head, power + dropped);
}

/** Infinity, or a NaN with as much of `payload` as fits below its quiet bit. */
export function specialBits(
  format: FloatFormat,
  isNegative: boolean,
  kind: "inf" | "nan" | "snan",
  payload = 0n,
): bigint {
  const ieee = format === "x86_fp80" ? "x86_fp79" : format === "ppc_fp128" ? "double" : format;
  const [exponent, fraction] = WIDTHS[ieee];
  const quiet = 1n << (fraction - 1n);
  const low = kind === "inf" ? 0n : kind === "nan" ? quiet | (payload % quiet) : payload % quiet || quiet >> 1n;
  const bits = signOf(ieee, isNegative) | (ones(exponent) << fraction) | low;
  return format === "x86_fp80" ? withLeadingBit(bits) : bits;
}

const QUIET_NAN = 0x7ff8n << 48n;

/** The bits of the value of `format` nearest to `value`. */
export function numberToBits(format: FloatFormat, value: number): bigint {
  const bits = Number.isNaN(value) ? QUIET_NAN : doubleToBits(value);
  if (format === "ppc_fp128") return bits;
  if (format !== "x86_fp80") return convertBits(bits, "double", format);
  return withLeadingBit(convertBits(bits, "double", "x86_fp79"));
}

/** Exact for formats of up to 64 bits, and the nearest double for wider ones. */
export function bitsToNumber(format: FloatFormat, bits: bigint): number {
  if (format === "ppc_fp128") return bitsToDouble(bits & ones(64n)) + bitsToDouble(bits >> 64n);
  if (format !== "x86_fp80") return bitsToDouble(convertBits(bits, format, "double"));
  return bitsToDouble(convertBits(((bits >> 64n) << 63n) | (bits & ones(63n)), "x86_fp79", "double"));
}

const NUMBER = /^[-+]?(?:0x([\da-f]*)\.?([\da-f]*)p?|(\d*)\.?(\d*)e?)([-+]?\d*)$/i;
/** An exponent is cut to this, which no count of digits in a string makes up for. */
const LARGEST_EXPONENT = 2 ** 40;

/** Takes apart a well-formed decimal or hexadecimal number in C's notation. */
export function writtenNumber(text: string): WrittenNumber {
  const [, hexWhole, hexFraction, whole, fraction, power] = NUMBER.exec(text) ?? [];
  const exponent = Math.max(-LARGEST_EXPONENT, Math.min(Number(power), LARGEST_EXPONENT));
  const isNegative = text.startsWith("-");
  return hexWhole === undefined
    ? { isNegative, digits: BigInt(whole + fraction), twos: 0, tens: exponent - fraction.length }
    : { isNegative, digits: BigInt(`0x${hexWhole}${hexFraction}`), twos: exponent - 4 * hexFraction.length, tens: 0 };
}
