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
  if (significand === 0n) return sign;
  const top = BigInt(significand.toString(2).length - 1);
  const biased = (exponent || 1n) - ones(fromExponent - 1n) - fromFraction + top + ones(toExponent - 1n);
  // The leading bit, and any carry from rounding, add themselves to the exponent field.
  const magnitude =
    biased > 0n
      ? ((biased - 1n) << toFraction) + shiftRounding(significand, top - toFraction)
      : shiftRounding(significand, top - toFraction + 1n - biased);
  return sign | (magnitude < infinity ? magnitude : infinity);
}

const QUIET_NAN = 0x7ff8n << 48n;

/** The bits of the value of `format` nearest to `value`. */
export function numberToBits(format: FloatFormat, value: number): bigint {
  const bits = Number.isNaN(value) ? QUIET_NAN : doubleToBits(value);
  if (format === "ppc_fp128") return bits;
  if (format !== "x86_fp80") return convertBits(bits, "double", format);
  const packed = convertBits(bits, "double", "x86_fp79");
  const head = packed >> 63n;
  return (head << 64n) | ((head & 0x7fffn) === 0n ? 0n : 1n << 63n) | (packed & ones(63n));
}

/** Exact for formats of up to 64 bits, and the nearest double for wider ones. */
export function bitsToNumber(format: FloatFormat, bits: bigint): number {
  if (format === "ppc_fp128") return bitsToDouble(bits & ones(64n)) + bitsToDouble(bits >> 64n);
  if (format !== "x86_fp80") return bitsToDouble(convertBits(bits, format, "double"));
  return bitsToDouble(convertBits(((bits >> 64n) << 63n) | (bits & ones(63n)), "x86_fp79", "double"));
}
