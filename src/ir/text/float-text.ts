/** Floating-point constants as LLVM reads and writes them. */
import type { ConstantFloat } from "../constants.ts";
import { bitsToDouble, convertBits, doubleToBits } from "../float-bits.ts";
import type { FloatFormat } from "../types.ts";

/** The letter after `0x`, for the formats that have their own notation. */
const LETTERS: Partial<Record<FloatFormat, string>> = {
  half: "H",
  bfloat: "R",
  x86_fp80: "K",
  fp128: "L",
  ppc_fp128: "M",
};

const hex = (digits: string): bigint => BigInt(`0x0${digits}`);

/** The bits that a literal stands for, or null when it is not exactly a value of the format. */
export function readFloat(literal: string, format: FloatFormat): bigint | null {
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

const digitsOf = (bits: bigint, count: number): string => bits.toString(16).toUpperCase().padStart(count, "0");

export function floatText({ type, bits }: ConstantFloat): string {
  const format = type.text;
  if (format !== "float" && format !== "double") {
    const ordered = type.bits === 128 ? (BigInt.asUintN(64, bits) << 64n) | (bits >> 64n) : bits;
    return `0x${LETTERS[format]}${digitsOf(ordered, type.bits / 4)}`;
  }
  const double = convertBits(bits, format, "double");
  const value = bitsToDouble(double);
  const decimal = (Object.is(value, -0) ? "-" : "") + value.toExponential(6).replace(/e([-+])(\d)$/, "e$10$2");
  return Number.isFinite(value) && Number(decimal) === value ? decimal : `0x${digitsOf(double, 1)}`;
}
