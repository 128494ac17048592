/** `printf`'s formats, as in C17 7.21.6.1 and, where that leaves a choice, as glibc prints them. Strings hold bytes. */
import { decompose, divideToEven } from "../host/maths.ts";

/** The arguments that follow the format, in turn. */
export interface Arguments {
  /** The width of `long`, `size_t` and pointers. */
  readonly wordBits: number;
  integer(bits: number): bigint;
  /** With its sign bit, which a NaN would lose as a number. */
  double(): [value: number, isNegative: boolean];
  /** Null for a null pointer. */
  string(limit: number, isWide: boolean): string | null;
  /** Stores an integer where the next argument points. */
  store(value: number, bits: number): void;
  /** Goes on from the argument with this number, as POSIX's `%2$d` asks. */
  seek(position: number): void;
}

const DIRECTIVE = /%(?:(\d+)\$)?([-+ #0']*)(\*(?:\d+\$)?|\d*)(?:\.(\*(?:\d+\$)?|\d*))?(hh|ll|[hljztLq])?(.?)/gs;
const RADICES: Readonly<Record<string, number>> = { d: 10, i: 10, u: 10, o: 8, x: 16, b: 2 };
const NULL = "(null)";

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
  if (style === "g" && !isAlternative && text.includes(".")) text = text.replace(/\.0*$|(?<=[1-9])0+$/, "");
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

const bitsOf = (length: string, args: Arguments): number =>
  ({ "": 32, h: 16, hh: 8, ll: 64, j: 64, L: 64, q: 64 })[length] ?? args.wordBits;

function integerField({ flags, precision, length, style }: Directive, args: Arguments): Field {
  const bits = bitsOf(length, args);
  const isSigned = style === "d" || style === "i";
  const value = (isSigned ? BigInt.asIntN : BigInt.asUintN)(bits, args.integer(Math.max(bits, 32)));
  let text = (value === 0n ? "" : (value < 0n ? -value : value).toString(RADICES[style])).padStart(precision ?? 1, "0");
  const isAlternative = flags.includes("#");
  if (isAlternative && style === "o" && text[0] !== "0") text = `0${text}`;
  const base = isAlternative && /[xb]/.test(style) && value !== 0n ? `0${style}` : "";
  return { prefix: isSigned ? signOf(value < 0n, flags) : base, text, takesZeros: precision === undefined };
}

function floatField({ flags, precision, style }: Directive, [value, isNegative]: [number, boolean]): Field {
  const prefix = signOf(isNegative, flags);
  if (!Number.isFinite(value)) return { prefix, text: Number.isNaN(value) ? "nan" : "inf" };
  const [magnitude, isAlternative] = [Math.abs(value), flags.includes("#")];
  if (style === "a")
    return { prefix: `${prefix}0x`, text: hexadecimal(magnitude, precision, isAlternative), takesZeros: true };
  return { prefix, text: decimal(magnitude, style, precision ?? 6, isAlternative), takesZeros: true };
}

/** Nothing for a directive that the standard does not have. */
function fieldOf(directive: Directive, args: Arguments): Field | undefined {
  const { style, length, precision = Number.POSITIVE_INFINITY } = directive;
  if (style in RADICES) return integerField(directive, args);
  if (/[aefg]/.test(style)) return floatField(directive, args.double());
  if (style === "c") return { text: String.fromCharCode(Number(args.integer(32) & (length === "l" ? 0xffffn : 255n))) };
  if (style === "s") return { text: args.string(precision, length === "l") ?? (precision < NULL.length ? "" : NULL) };
  if (style !== "p") return undefined;
  const address = BigInt.asUintN(args.wordBits, args.integer(args.wordBits));
  return { text: address === 0n ? "(nil)" : `0x${address.toString(16)}` };
}

function padded({ prefix = "", text, takesZeros }: Field, flags: string, width: number): string {
  if (width < 0 || flags.includes("-")) return (prefix + text).padEnd(Math.abs(width));
  return takesZeros && flags.includes("0")
    ? prefix + text.padStart(width - prefix.length, "0")
    : (prefix + text).padStart(width);
}

/** Nothing if a wide character is not ASCII, which is all that the C locale can encode. */
export function format(template: string, args: Arguments): string | undefined {
  const number = (text: string): number => {
    if (text.endsWith("$")) args.seek(Number(text.slice(1, -1)));
    return Number(text.startsWith("*") ? BigInt.asIntN(32, args.integer(32)) : text);
  };
  let [output, copied] = ["", 0];
  for (const match of template.matchAll(DIRECTIVE)) {
    const [whole, position, flags, size, digits, length = "", letter] = match;
    output += template.slice(copied, match.index);
    copied = match.index + whole.length;
    const [width, precision] = [number(size), digits === undefined ? -1 : number(digits)];
    if (position !== undefined) args.seek(Number(position));
    if (letter === "n") {
      args.store(output.length, bitsOf(length, args));
      continue;
    }
    const style = /[ABEFGX]/.test(letter) ? letter.toLowerCase() : letter;
    const field = fieldOf({ flags, precision: precision < 0 ? undefined : precision, length, style }, args);
    if (field === undefined) output += letter === "%" ? letter : whole;
    else if (length === "l" && /[\u0080-\uffff]/.test(field.text)) return undefined;
    else output += style === letter ? padded(field, flags, width) : padded(field, flags, width).toUpperCase();
  }
  return output + template.slice(copied);
}
