/** `printf`'s formats, as in C17 7.21.6.1 and, where that leaves a choice, as glibc prints them. Strings hold bytes. */
import { decompose, divideToEven, isNegative } from "../host/maths.ts";

/** The arguments that follow the format, in turn. */
export interface Arguments {
  /** The width of `long`, `size_t` and pointers. */
  readonly wordBits: number;
  integer(bits: number): bigint;
  double(): number;
  /** Null for a null pointer. */
  string(limit: number): string | null;
}

const DIRECTIVE = /%([-+ #0']*)(\*|\d*)(?:\.(\*|\d*))?(hh|ll|[hljztL])?(.?)/gs;
const RADICES: Readonly<Record<string, number>> = { d: 10, i: 10, u: 10, o: 8, x: 16 };

/** A magnitude times 10^power, rounded exactly. */
function scaled(value: number, power: number): string {
  const [integer, exponent] = decompose(value);
  const factor = (twos: number, tens: number): bigint =>
    (10n ** BigInt(Math.max(tens, 0))) << BigInt(Math.max(twos, 0));
  return String(divideToEven(integer * factor(exponent, power), factor(-exponent, -power)));
}

function withPoint(digits: string, decimals: number, keepsPoint: boolean): string {
  const padded = digits.padStart(decimals + 1, "0");
  const whole = padded.length - decimals;
  return padded.slice(0, whole) + (decimals > 0 || keepsPoint ? "." : "") + padded.slice(whole);
}

/** The first `count` digits, and the power of ten of the first. */
function significant(value: number, count: number): [string, number] {
  if (value === 0) return ["0".repeat(count), 0];
  for (let exponent = Math.floor(Math.log10(value)) - 1; ; exponent++) {
    const digits = scaled(value, count - 1 - exponent);
    if (digits.length <= count) return [digits, exponent];
  }
}

const signed = (exponent: number, width: number): string =>
  (exponent < 0 ? "-" : "+") + String(Math.abs(exponent)).padStart(width, "0");

function hexadecimal(value: number, precision: number | undefined, keepsPoint: boolean): string {
  const [integer, exponent] = decompose(value);
  const decimals = precision ?? (integer % 2n ** 52n).toString(16).padStart(13, "0").replace(/0+$/, "").length;
  const digits = divideToEven(integer << BigInt(4 * decimals), 2n ** 52n).toString(16);
  return `${withPoint(digits, decimals, keepsPoint)}p${signed(value === 0 ? 0 : exponent + 52, 1)}`;
}

function decimal(value: number, style: string, precision: number, isAlternative: boolean): string {
  if (style === "f") return withPoint(scaled(value, precision), precision, isAlternative);
  const count = style === "e" ? precision + 1 : Math.max(precision, 1);
  const [digits, exponent] = significant(value, count);
  const isPlain = style === "g" && exponent >= -4 && exponent < count;
  let text = withPoint(digits, isPlain ? count - 1 - exponent : count - 1, isAlternative);
  if (style === "g" && !isAlternative && text.includes(".")) text = text.replace(/\.?0*$/, "");
  return isPlain ? text : `${text}e${signed(exponent, 2)}`;
}

interface Directive {
  readonly flags: string;
  readonly precision: number | undefined;
  readonly length: string;
  /** In lower case. */
  readonly style: string;
}

/** Zeros that fill the width go between the prefix and the rest. */
interface Field {
  readonly prefix?: string;
  readonly text: string;
  readonly takesZeros?: boolean;
}

function signOf(isMinus: boolean, flags: string): string {
  return isMinus ? "-" : (["+", " "].find((flag) => flags.includes(flag)) ?? "");
}

function integerField({ flags, precision, length, style }: Directive, args: Arguments): Field {
  const bits = { "": 32, h: 16, hh: 8, ll: 64, j: 64 }[length] ?? args.wordBits;
  const isSigned = style === "d" || style === "i";
  const value = (isSigned ? BigInt.asIntN : BigInt.asUintN)(bits, args.integer(Math.max(bits, 32)));
  let text = (value === 0n ? "" : (value < 0n ? -value : value).toString(RADICES[style])).padStart(precision ?? 1, "0");
  const isAlternative = flags.includes("#");
  if (isAlternative && style === "o" && text[0] !== "0") text = `0${text}`;
  const base = isAlternative && style === "x" && value !== 0n ? "0x" : "";
  return { prefix: isSigned ? signOf(value < 0n, flags) : base, text, takesZeros: precision === undefined };
}

function floatField({ flags, precision, style }: Directive, value: number): Field {
  const prefix = signOf(isNegative(value), flags);
  if (!Number.isFinite(value)) return { prefix, text: Number.isNaN(value) ? "nan" : "inf" };
  const [magnitude, isAlternative] = [Math.abs(value), flags.includes("#")];
  if (style === "a")
    return { prefix: `${prefix}0x`, text: hexadecimal(magnitude, precision, isAlternative), takesZeros: true };
  return { prefix, text: decimal(magnitude, style, precision ?? 6, isAlternative), takesZeros: true };
}

function fieldOf(directive: Directive, args: Arguments): Field | undefined {
  const { style, length, precision } = directive;
  if (style in RADICES) return integerField(directive, args);
  if (/[aefg]/.test(style) && length !== "L") return floatField(directive, args.double());
  if (length !== "") return undefined;
  if (style === "c") return { text: String.fromCharCode(Number(args.integer(32) & 255n)) };
  if (style === "s") return { text: args.string(precision ?? Number.POSITIVE_INFINITY) ?? "(null)" };
  if (style !== "p") return undefined;
  const address = BigInt.asUintN(args.wordBits, args.integer(args.wordBits));
  return { text: address === 0n ? "(nil)" : `0x${address.toString(16)}` };
}

export function format(template: string, args: Arguments): string {
  return template.replace(
    DIRECTIVE,
    (whole, flags: string, size: string, digits: string | undefined, length = "", letter = "") => {
      if (letter === "%") return "%";
      const number = (text: string): number => Number(text === "*" ? BigInt.asIntN(32, args.integer(32)) : text);
      const signedWidth = number(size);
      const precision = digits === undefined ? -1 : number(digits);
      const style = /[AEFGX]/.test(letter) ? letter.toLowerCase() : letter;
      const field = fieldOf({ flags, precision: precision < 0 ? undefined : precision, length, style }, args);
      if (field === undefined) throw new WebAssembly.RuntimeError(`printf cannot handle the format '${whole}'`);
      const { prefix = "", text, takesZeros } = field;
      const width = Math.abs(signedWidth);
      let padded = (prefix + text).padStart(width);
      if (signedWidth < 0 || flags.includes("-")) padded = (prefix + text).padEnd(width);
      else if (takesZeros && flags.includes("0")) padded = prefix + text.padStart(width - prefix.length, "0");
      return style === letter ? padded : padded.toUpperCase();
    },
  );
}
