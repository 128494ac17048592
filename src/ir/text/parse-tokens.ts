/**
 * The parser is one object, built up in layers: tokens, types, constants, metadata, attributes, operands,
 * calls, instructions, bodies, globals, the module. This layer has the helpers that all of them use.
 */
import { llvmVersionIn, NEWEST_LLVM } from "../dialect.ts";
import { Module, type ModuleSource } from "../module.ts";
import { Lexer, type Token } from "./lexer.ts";

/** How deeply types, constants and inline metadata may nest. */
export const MAX_NESTING = 256;
const MAX_ALIGNMENT = 2 ** 32;
const IDENT = /(?:Apple )?[cf]lang version [\d.]+/;

export class TokenParser extends Lexer {
  protected readonly module = new Module();
  /** The range of versions whose spellings the text has shown so far. */
  protected oldestVersion = 0;
  protected newestVersion = Infinity;
  protected nesting = 0;
  private producer: number | null | undefined;

  constructor(
    source: ModuleSource,
    /** The version that the caller gave. */
    protected readonly givenVersion: number | undefined,
  ) {
    super(source);
    this.module.source = source;
  }

  protected needsVersion(version: number): void {
    if (version <= this.oldestVersion) return;
    this.oldestVersion = version;
    if (this.givenVersion === undefined) this.module.llvmVersion = Math.max(this.module.llvmVersion, version);
  }

  protected writtenBefore(version: number): void {
    this.newestVersion = Math.min(this.newestVersion, version - 1);
  }

  /** Whether an LLVM newer than we know wrote the text, so that an unknown keyword is no mistake. */
  protected get isFromTheFuture(): boolean {
    return (this.statedVersion ?? 0) > NEWEST_LLVM;
  }

  protected mayBeFrom(version: number): boolean {
    return (this.statedVersion ?? version) >= version;
  }

  /** What the caller says, or else the compiler that names itself in the text. */
  private get statedVersion(): number | null {
    if (this.givenVersion !== undefined) return this.givenVersion;
    if (this.producer === undefined) {
      this.producer = null;
      const decoder = new TextDecoder();
      const step = 1 << 24;
      for (let at = 0; at < this.bytes.length && this.producer === null; at += step)
        this.producer = llvmVersionIn(decoder.decode(this.bytes.subarray(at, at + step + 64)).match(IDENT)?.[0] ?? "");
    }
    return this.producer;
  }

  /** A method, so that the compiler does not narrow `token` across calls that change it. */
  protected at(token: Token): boolean {
    return this.token === token;
  }

  protected atWord(text: string): boolean {
    return this.token === "word" && this.word.text === text;
  }

  protected take(token: Token): boolean {
    if (this.token !== token) return false;
    this.advance();
    return true;
  }

  protected takeWord(text: string): boolean {
    if (!this.atWord(text)) return false;
    this.advance();
    return true;
  }

  protected takeOneOf<W extends string>(choices: readonly W[]): W | null {
    if (this.token !== "word") return null;
    const index = (choices as readonly string[]).indexOf(this.word.text);
    if (index < 0) return null;
    this.advance();
    return choices[index];
  }

  protected expected(what: string): never {
    return this.fail(`expected ${what}${this.token === "end" ? ", but the file ends" : ""}`);
  }

  protected expect(token: Token): void {
    if (!this.take(token)) this.expected(`"${token}"`);
  }

  protected expectWord(text: string): void {
    if (!this.takeWord(text)) this.expected(`"${text}"`);
  }

  protected parseWord(what: string): string {
    const { text } = this.word;
    return this.take("word") ? text : this.expected(what);
  }

  protected parseString(): string {
    if (this.token !== "string") this.expected("a string");
    const text = this.decode(this.start + 1, this.position - 1);
    this.advance();
    return text;
  }

  /** The value of `u0xFF` or `s0xFF`, when the token is one. */
  protected hexadecimal(): bigint | null {
    const { text } = this.word;
    if (this.token !== "word" || text[1] !== "0" || !/^[us]0x[\dA-Fa-f]+$/.test(text)) return null;
    const value = BigInt(text.slice(1));
    return text[0] === "u" ? value : BigInt.asIntN(value.toString(2).length, value);
  }

  /** A number when that is exact. */
  protected parseInteger(): number | bigint {
    let value: number | bigint = this.number;
    if (this.token !== "integer" || this.isLong) {
      value = this.token === "integer" ? BigInt(this.digits) : (this.hexadecimal() ?? this.expected("an integer"));
      if (Number.isSafeInteger(Number(value))) value = Number(value);
    }
    this.advance();
    return value;
  }

  protected parseUnsigned(limit = 2 ** 32 - 1): number {
    const { start } = this;
    const value = this.parseInteger();
    if (value < 0 || value > limit) this.fail(`expected an integer from 0 to ${limit}`, start);
    return Number(value);
  }

  protected parseAlignment(): number {
    const { start } = this;
    const parenthesised = this.take("(");
    const align = this.parseUnsigned(MAX_ALIGNMENT);
    if (align === 0 || (align & (align - 1)) !== 0) this.fail("an alignment must be a power of two", start);
    if (parenthesised) this.expect(")");
    return align;
  }

  /** Items separated by commas, from after the opening token to after `close`. */
  protected parseList<T>(close: Token, parseItem: () => T): T[] {
    const items: T[] = [];
    if (this.take(close)) return items;
    this.descend();
    do items.push(parseItem());
    while (this.take(","));
    this.nesting--;
    if (!this.take(close)) this.expected(`"," or "${close}"`);
    return items;
  }

  /** The caller takes one from `nesting` when it comes back up. */
  protected descend(): void {
    if (++this.nesting > MAX_NESTING) this.fail(`nested more than ${MAX_NESTING} deep`);
  }

  protected check(fault: string | null, offset: number): void {
    if (fault !== null) this.fail(fault, offset);
  }
}
