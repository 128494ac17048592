/** `strtol`, `strtod` and their kin (C17 7.22.1), in the C locale. */
import { bitsToNumber, convertBits, specialBits, writtenNumber, writtenToBits } from "../../ir/float-bits.ts";
import { Errno, type Library, type Process } from "./process.ts";

const DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz";
/** With more digits than this, leading zeros aside, a number overflows in every base. */
const MOST_DIGITS = 64;
/** It takes an unclosed `nan(...` too, so that `Process.match` sees how far it has looked. */
const FLOAT =
  /^[-+]?(?:0x(?:[\da-f]+\.?[\da-f]*|\.[\da-f]+)(?:p[-+]?\d+)?|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf(?:inity)?|nan(?:\(\w*\)?)?)/i;
const LEAST_NORMAL = { float: 2 ** -126, double: 2 ** -1022 };

const digitsIn = (radix: number): string => `[${DIGITS.slice(0, radix)}]+`;

/** Its groups are the sign, then the digits after `0x`, after `0b`, after `0` and after nothing. */
function integerPattern(base: number, takesBinary: boolean): RegExp {
  const prefixed = (prefix: string, radix: number, applies: boolean): string =>
    applies ? `${prefix}(${digitsIn(radix)})` : "(?!)()";
  const forms = [
    prefixed("0x", 16, base === 0 || base === 16),
    prefixed("0b", 2, takesBinary && (base === 0 || base === 2)),
    prefixed("(?=0)", 8, base === 0),
    prefixed("", base || 10, true),
  ];
  return new RegExp(`^([-+]?)(?:${forms.join("|")})`, "i");
}

export function numberFunctions(process: Process): Library {
  const afterSpace = (start: number): number => start + (process.match(start, /^[ \t-\r]*/)?.[0].length ?? 0);
  const parseInteger = (bits: number, isSigned: boolean, takesBinary = false): Library[string] => {
    const patterns: RegExp[] = [];
    return (start, end = 0, base = 10): bigint => {
      if (base < 0 || base === 1 || base > 36) return process.fail(Errno.EINVAL, 0n);
      patterns[base] ??= integerPattern(base, takesBinary);
      const from = afterSpace(start);
      const [whole, sign, ...forms] = process.match(from, patterns[base]) ?? [];
      if (end !== 0) process.store(end, whole === undefined ? start : from + whole.length);
      const form = forms.findIndex((digits) => digits !== undefined);
      const radix = BigInt([16, 2, 8][form] ?? (base || 10));
      let magnitude = 0n;
      for (const digit of (forms[form] ?? "").replace(/^0+/, "").slice(0, MOST_DIGITS + 1))
        magnitude = magnitude * radix + BigInt(Number.parseInt(digit, 36));
      const isLeast = isSigned && sign === "-";
      const limit = (1n << BigInt(isSigned ? bits - 1 : bits)) - (isLeast ? 0n : 1n);
      if (magnitude > limit) return process.fail(Errno.ERANGE, isLeast ? -limit : limit);
      return sign === "-" ? -magnitude : magnitude;
    };
  };
  const parseReal =
    (format: "float" | "double") =>
    (start: number, end = 0): number => {
      const from = afterSpace(start);
      const text = process.match(from, FLOAT)?.[0].replace(/\(\w*$/, "");
      if (end !== 0) process.store(end, text === undefined ? start : from + text.length);
      if (text === undefined) return 0;
      if (/^[-+]?[in]/i.test(text))
        return bitsToNumber(format, specialBits(format, text[0] === "-", /^.?i/i.test(text) ? "inf" : "nan"));
      // JavaScript reads a decimal as a double just as well.
      const quick = format === "double" ? Number(text.replace(/x/i, "?")) : Number.NaN;
      if (Number.isFinite(quick) && Math.abs(quick) >= LEAST_NORMAL.double) return quick;
      const written = writtenNumber(text);
      const bits = writtenToBits(format, written);
      const value = bitsToNumber(format, bits);
      const isInexact = (): boolean =>
        written.digits !== 0n &&
        (value === 0 || convertBits(bits, format, "fp128") !== writtenToBits("fp128", written));
      const isOutOfRange = !Number.isFinite(value) || (Math.abs(value) < LEAST_NORMAL[format] && isInexact());
      return isOutOfRange ? process.fail(Errno.ERANGE, value) : value;
    };
  const widths = { l: 8 * process.wordBytes, ll: 64 };
  const integers = Object.entries(widths).flatMap(([suffix, bits]) => [
    [`ato${suffix}`, parseInteger(bits, true)],
    ...["", "u"].flatMap((sign) => [
      [`strto${sign}${suffix}`, parseInteger(bits, sign === "")],
      [`__isoc23_strto${sign}${suffix}`, parseInteger(bits, sign === "", true)],
    ]),
  ]);
  const strtod = parseReal("double");
  return {
    ...Object.fromEntries(integers),
    atoi: parseInteger(widths.l, true),
    strtod,
    atof: strtod,
    strtof: parseReal("float"),
  };
}
