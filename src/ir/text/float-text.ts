/** Floating-point constants as LLVM reads and writes them. */
import type { ConstantFloat } from "../constants.ts";
import { FLOAT_LITERALS_SINCE } from "../dialect.ts";
import { bitsToDouble, convertBits, doubleToBits, specialBits, writtenNumber, writtenToBits } from "../float-bits.ts";
import type { FloatFormat, FloatType } from "../types.ts";

/** The letter after `0x`, for the formats that have their own notation. */
const LETTERS: Partial<Record<FloatFormat, string>> = {
  half: "H",
  bfloat: "R",
  x86_fp80: "K",
  fp128: "L",
  ppc_fp128: "M",
};

const hex = (digits: string): bigint => BigInt(`0x0${digits}`);

/** A decimal, or the bits in one of the old notations: all that LLVM read before 23. */
const OLD_LITERAL = /^(?:0x[KLMHR]?[\dA-Fa-f]+|[-+]?\d+\.[\deE+-]*)$/;

/** The bits that a literal stood for before LLVM 23, or null unless it was exactly a value of the format. */
export function readOldFloat(literal: string, format: FloatFormat): bigint | null {
  if (!OLD_LITERAL.test(literal)) return null;
  const letter = /^0x([KLMHR])/.exec(literal)?.[1];
  if (letter !== undefined) {
    const digits = literal.slice(3);
    if (letter !== LETTERS[format]) return null;
    if (letter === "H" || letter === "R") return BigInt.asUintN(16, hex(digits));
    if (letter === "K") return digits.length > 20 ? null : (hex(digits.slice(0, 4)) << 64n) | hex(digits.slice(4));
    // The low word comes first.
    const split = digits.length < 16 ? 0 : 16;
    return digits.length > 32 ? null : (hex(digits.slice(split)) << 64n) | hex(digits.slice(0, split));
  }
  if (format === "x86_fp80" || format === "fp128" || format === "ppc_fp128") return null;
  const double = literal.startsWith("0x") ? BigInt(literal) : doubleToBits(Number(literal));
  const bits = convertBits(BigInt.asUintN(64, double), "double", format);
  return convertBits(bits, format, "double") === double ? bits : null;
}

/** The bits of a literal of LLVM 23, which rounds decimals. Null if it does not suit the type, or is out of its range. */
export function readNewFloat(literal: string, { text: format, bits: width }: FloatType): bigint | null {
  if (literal.startsWith("f0x")) return (literal.length - 3) * 4 === width ? hex(literal.slice(3)) : null;
  const isNegative = literal.startsWith("-");
  if (literal.endsWith("inf")) return specialBits(format, isNegative, "inf");
  const nan = /([qs]?)nan(?:\(0x(\w+)\))?/.exec(literal);
  if (nan !== null) return specialBits(format, isNegative, nan[1] === "s" ? "snan" : "nan", hex(nan[2] ?? ""));
  if (!literal.includes(".")) return null;
  const written = writtenNumber(literal);
  const bits = writtenToBits(format, written);
  const underflows = written.digits !== 0n && bits === writtenToBits(format, { ...written, digits: 0n });
  return underflows || bits === specialBits(format, isNegative, "inf") ? null : bits;
}

const digitsOf = (bits: bigint, count: number): string => bits.toString(16).toUpperCase().padStart(count, "0");

export function floatText({ type, bits }: ConstantFloat, llvmVersion: number): string {
  const format = type.text;
  const double = format === "float" || format === "double" ? convertBits(bits, format, "double") : null;
  const value = double === null ? Number.NaN : bitsToDouble(double);
  const decimal = (Object.is(value, -0) ? "-" : "") + value.toExponential(6).replace(/e([-+])(\d)$/, "e$10$2");
  if (Number.isFinite(value) && Number(decimal) === value) return decimal;
  if (llvmVersion >= FLOAT_LITERALS_SINCE) return `f0x${digitsOf(bits, type.bits / 4)}`;
  if (double !== null) return `0x${digitsOf(double, 1)}`;
  const ordered = type.bits === 128 ? (BigInt.asUintN(64, bits) << 64n) | (bits >> 64n) : bits;
  return `0x${LETTERS[format]}${digitsOf(ordered, type.bits / 4)}`;
}
