/** Cuts LLVM's text into tokens. It works on bytes, so no input meets the engine's limit on the length of a string. */
import type { ModuleSource } from "../module.ts";
import { errorAt } from "../source.ts";
import { decodeBytes } from "../strings.ts";
import { Byte, CLASSES, Class, Each, markZero } from "./characters.ts";
import { Word, WordTable } from "./words.ts";

const PUNCTUATION = ["=", ",", "*", "[", "]", "{", "}", "<", ">", "(", ")", "|", ":"] as const;
/** A sigil stands for the name or number after it: "%" is `%x` or `%3`. "!" alone is "bang". */
type Sigil = "%" | "@" | "$" | "!" | "#" | "^";
export type Token =
  (typeof PUNCTUATION)[number] | Sigil | "bang" | "word" | "label" | "string" | "integer" | "float" | "end";

const code = (character: string): number => character.charCodeAt(0);

/** Negative enough that a pair of digits which includes it is negative too. */
const NOT_HEX = -256;
const HEX_VALUES = new Int16Array(256).fill(NOT_HEX);
for (const digit of "0123456789abcdefABCDEF") HEX_VALUES[code(digit)] = Number.parseInt(digit, 16);
const SINGLES = new Array<Token | null>(256).fill(null);
for (const token of [...PUNCTUATION, "%", "@", "$", "!", "#", "^"] as const) SINGLES[code(token)] = token;

/** Numbers of up to this many digits fit the engine's small integers. One larger would slow the field for good. */
const SHORT_DIGITS = 9;
const MAX_NUMBER = 2 ** 32 - 1;
/** The longest name, number or string, other than the bytes of `c"..."`. */
const MAX_TOKEN_BYTES = 1 << 26;
const FLOAT = /^(?:[-+]?0x[\dA-Fa-f]+\.[\dA-Fa-f]*[pP][-+]?\d+|0x[KLMHR]?[\dA-Fa-f]+|[-+]?\d+\.\d*(?:[eE][-+]?\d+)?)/;
/** Unless a label such as `-inf:` starts so. */
const SPECIAL_FLOAT = /^[-+](?:inf|qnan|s?nan\(0x[\dA-Fa-f]+\))(?![-\w$.:])/;
const ALSO_IN_FLOATS = [..."+():"].map(code);
const NUMBERED = new Word("");

export class Lexer {
  protected token: Token = "end";
  /** Where the token starts. */
  protected start = 0;
  /** A keyword, or the name in a label or after a sigil. */
  protected word = NUMBERED;
  /** An integer, or the number in a label or after a sigil. */
  protected number = 0;
  /** Whether an integer is in `digits` instead. */
  protected isLong = false;
  /** The spelling of a float or a long integer. */
  protected digits = "";
  /** Where the token ends. */
  protected position = 0;
  /** Where the token before it ended. */
  protected previousEnd = 0;
  protected readonly bytes: Uint8Array;
  /** The same, to read four at a time. */
  protected readonly view: DataView;
  protected readonly words: WordTable;

  constructor(protected readonly source: ModuleSource) {
    // A plain view: the methods of Node's Buffer are slower.
    this.bytes = new Uint8Array(source.bytes.buffer, source.bytes.byteOffset, source.bytes.length);
    this.view = new DataView(source.bytes.buffer, source.bytes.byteOffset, source.bytes.length);
    this.words = new WordTable(this.bytes);
  }

  protected fail(reason: string, offset = this.start): never {
    throw errorAt(this.source, offset, reason);
  }

  /** Whether a label or a sigil has a number rather than a name. */
  protected get isNumbered(): boolean {
    return this.word === NUMBERED;
  }

  protected seek(offset: number): void {
    this.position = offset;
    this.advance();
  }

  protected advance(): void {
    const bytes = this.bytes;
    let at = this.position;
    this.previousEnd = at;
    while (at < bytes.length) {
      const kind = CLASSES[bytes[at]];
      if (kind === Class.Blank) at++;
      else if (kind === Class.Comment) at = this.commentEnd(at);
      else break;
    }
    this.start = at;
    this.token = at < bytes.length ? this.scan(bytes[at], at) : "end";
  }

  private commentEnd(at: number): number {
    const bytes = this.bytes;
    if (bytes[at] === Byte.Semicolon) {
      let end = at;
      while (end < bytes.length && bytes[end] !== Byte.Newline && bytes[end] !== Byte.Return) end++;
      return end;
    }
    if (bytes[at + 1] !== Byte.Star) this.fail("unexpected character", at);
    for (let end = at + 3; end < bytes.length; end++)
      if (bytes[end] === Byte.Slash && bytes[end - 1] === Byte.Star) return end + 1;
    return this.fail("this comment is never closed", at);
  }

  private classAt(at: number): number {
    return at < this.bytes.length ? CLASSES[this.bytes[at]] : Class.Other;
  }

  private scan(byte: number, at: number): Token {
    const kind = CLASSES[byte];
    if (kind === Class.Digit || ((byte === Byte.Minus || byte === Byte.Plus) && this.classAt(at + 1) === Class.Digit))
      return this.scanNumber(at);
    if ((byte === Byte.Minus || byte === Byte.Plus) && this.scanFloat(at, SPECIAL_FLOAT)) return "float";
    const single = SINGLES[byte];
    if (kind === Class.Name) {
      this.scanName(at);
      if (this.takeColon()) return "label";
      if (single === "$") return this.scanSigil(single, at);
      if (!this.word.classified) this.word.classify();
      return "word";
    }
    if (byte === Byte.Quote) {
      this.scanString(at);
      if (!this.takeColon()) return "string";
      this.word = this.quotedName(at, this.position - 1);
      return "label";
    }
    if (single === null) this.fail("unexpected character");
    if (single === "%" || single === "!" || single === "@" || single === "#" || single === "^")
      return this.scanSigil(single, at);
    this.position = at + 1;
    return single;
  }

  private takeColon(): boolean {
    if (this.position >= this.bytes.length || this.bytes[this.position] !== Byte.Colon) return false;
    this.position++;
    return true;
  }

  protected scanName(from: number): void {
    const bytes = this.bytes;
    let at = from;
    let hash = 0;
    for (; at < bytes.length; at++) {
      const byte = bytes[at];
      if (CLASSES[byte] > Class.Name) break;
      hash = Math.imul(hash ^ byte, 0x01000193);
    }
    this.position = at;
    this.checkLength(from, at);
    this.word = this.words.at(from, at - from, (hash ^ (hash >>> 15)) & 0x3fffffff);
  }

  private checkLength(from: number, end: number): void {
    if (end - from > MAX_TOKEN_BYTES) this.fail(`a name, number or string may have at most ${MAX_TOKEN_BYTES} bytes`);
  }

  /** Says whether the number is short enough to be in `number`. */
  protected scanDigits(from: number): boolean {
    const bytes = this.bytes;
    let at = from;
    let value = 0;
    for (; at < bytes.length && CLASSES[bytes[at]] === Class.Digit; at++)
      value = (Math.imul(value, 10) + bytes[at] - Byte.Zero) & 0x3fffffff;
    this.position = at;
    this.number = value;
    this.word = NUMBERED;
    return at - from <= SHORT_DIGITS;
  }

  private readLongNumber(from: number, end: number): void {
    this.number = Number(this.decode(from, end));
    if (this.number > MAX_NUMBER) this.fail("this number is too large");
  }

  private scanSigil(sigil: Sigil, at: number): Token {
    const kind = this.classAt(at + 1);
    if (kind === Class.Digit) {
      if (!this.scanDigits(at + 1)) this.readLongNumber(at + 1, this.position);
    } else if (sigil === "!") return this.scanMetadataName(at);
    else if (kind === Class.Name) this.scanName(at + 1);
    else if (this.bytes[at + 1] === Byte.Quote) {
      this.scanString(at + 1);
      this.word = this.quotedName(at + 1, this.position);
    } else this.fail(`expected a name or a number after "${sigil}"`);
    return sigil;
  }

  private scanMetadataName(at: number): Token {
    let end = at + 1;
    if (this.classAt(end) === Class.Name) {
      this.scanName(end);
      end = this.position;
    }
    this.position = end;
    if (this.bytes[end] !== Byte.Backslash) return end === at + 1 ? "bang" : "!";
    while (this.classAt(end) <= Class.Name || this.bytes[end] === Byte.Backslash) end++;
    this.position = end;
    this.word = this.words.named(this.decode(at + 1, end));
    return "!";
  }

  private scanNumber(at: number): Token {
    const bytes = this.bytes;
    const signed = CLASSES[bytes[at]] !== Class.Digit;
    this.isLong = !this.scanDigits(signed ? at + 1 : at);
    const end = this.position;
    if (this.classAt(end) === Class.Name || (signed && bytes[end] === Byte.Colon)) {
      const token = this.scanNumberWithLetters(at);
      if (token !== null) return token;
    } else if (this.takeColon()) {
      if (this.isLong) this.readLongNumber(at, end);
      return "label";
    }
    if (bytes[at] === Byte.Minus) this.number = 0 - this.number;
    if (this.isLong) this.digits = this.decode(at, end);
    return "integer";
  }

  /** A label such as `1a:`, a float, or null for an integer that a keyword follows at once, as in `[4x i8]`. */
  private scanNumberWithLetters(at: number): Token | null {
    let end = this.position;
    while (this.classAt(end) <= Class.Name) end++;
    if (this.bytes[end] === Byte.Colon) {
      this.scanName(at);
      this.takeColon();
      return "label";
    }
    if (this.bytes[this.position] !== Byte.Dot && this.number !== 0) return null;
    return this.scanFloat(at, FLOAT) ? "float" : null;
  }

  /** Takes what `pattern` matches at `at`, if anything. */
  private scanFloat(at: number, pattern: RegExp): boolean {
    let end = at;
    while (this.classAt(end) <= Class.Name || ALSO_IN_FLOATS.includes(this.bytes[end])) end++;
    const float = pattern.exec(this.decode(at, end));
    if (float === null) return false;
    this.digits = float[0];
    this.position = at + float[0].length;
    return true;
  }

  private scanString(at: number): void {
    this.position = this.bytes.indexOf(Byte.Quote, at + 1) + 1;
    if (this.position === 0) this.fail("this string is never closed", at);
  }

  private quotedName(from: number, end: number): Word {
    const text = this.decode(from + 1, end - 1);
    if (text.includes("\0")) this.fail("a name cannot contain a NUL character");
    return this.words.named(text);
  }

  protected decode(from: number, end: number): string {
    this.checkLength(from, end);
    const raw = this.bytes.subarray(from, end);
    return decodeBytes(raw.includes(Byte.Backslash) ? this.unescape(from, end) : raw);
  }

  /** A copy, with `\\` and `\XX` replaced. */
  protected unescape(from: number, end: number): Uint8Array {
    const bytes = this.bytes;
    const result = new Uint8Array(end - from);
    const hex = (at: number): number => (at < end ? HEX_VALUES[bytes[at]] : NOT_HEX);
    let length = 0;
    for (let at = from; at < end; at++) {
      const escaped = bytes[at] === Byte.Backslash ? hex(at + 1) * 16 + hex(at + 2) : NOT_HEX;
      result[length++] = escaped >= 0 ? escaped : bytes[at];
      if (escaped >= 0) at += 2;
      else if (bytes[at] === Byte.Backslash && bytes[at + 1] === Byte.Backslash) at++;
    }
    return result.subarray(0, length);
  }

  private nextDelimiter(from: number): number {
    const { bytes, view } = this;
    const end = bytes.length;
    let at = from;
    for (; at + 4 <= end; at += 4) {
      const four = view.getInt32(at, true);
      const marks =
        // ";" and "{" differ in this bit alone.
        markZero((four | (0x40 * Each.Byte)) ^ (Byte.OpenBrace * Each.Byte)) |
        markZero(four ^ (Byte.CloseBrace * Each.Byte)) |
        markZero(four ^ (Byte.Quote * Each.Byte)) |
        markZero(four ^ (Byte.Slash * Each.Byte));
      if ((marks & (0x80 * Each.Byte)) !== 0) break;
    }
    while (at < end && CLASSES[bytes[at]] < Class.Comment) at++;
    return at;
  }

  /** Moves past the `}` that matches the current `{`, without making tokens. */
  protected skipBraces(): void {
    const bytes = this.bytes;
    let at = this.position;
    for (let depth = 1; depth > 0; ) {
      at = this.nextDelimiter(at);
      if (at >= bytes.length) this.fail('expected "}" at the end of the function', at);
      const byte = bytes[at];
      if (byte === Byte.Semicolon || byte === Byte.Slash) at = this.commentEnd(at);
      else if (byte === Byte.Quote) {
        this.scanString(at);
        at = this.position;
      } else {
        depth += byte === Byte.OpenBrace ? 1 : -1;
        at++;
      }
    }
    this.seek(at);
  }
}
