/** The lexer's table of names and keywords. A word is decoded once, and carries what the parser knows about it. */
import type { AttributeSet } from "../attributes.ts";
import type { GlobalValue } from "../globals.ts";
import { Flag, type FlagName, OPCODE_INFO, type OpcodeInfo } from "../opcodes.ts";
import { decodeBytes, interned } from "../strings.ts";
import {
  amxType,
  bf16,
  byteType,
  f16,
  f32,
  f64,
  f80,
  f128,
  intType,
  labelType,
  MAX_INT_BITS,
  metadataType,
  mmxType,
  ppcf128,
  ptr,
  type Type,
  tokenType,
  voidType,
} from "../types.ts";
import type { Value } from "../value.ts";

const KEYWORD_TYPES = [
  voidType,
  labelType,
  metadataType,
  tokenType,
  amxType,
  mmxType,
  ptr,
  f16,
  bf16,
  f32,
  f64,
  f80,
  f128,
  ppcf128,
];

export class Word {
  /** Where it first stands unquoted. */
  offset = 0;
  length = 0;
  hash = 0;
  /** Whether the three meanings as a keyword have been filled in. */
  classified = false;
  type: Type | null = null;
  opcode: OpcodeInfo | null = null;
  flag = 0;
  /** What `%word` is in the function being parsed. */
  local: Value | null = null;
  /** What `@word` is. */
  global: GlobalValue | null = null;
  /** What `%word` is as a type. */
  namedType: Type | null = null;

  /** As a parameter's only attribute: by far the commonest list of attributes. */
  aloneOnParameter: AttributeSet | null = null;

  constructor(public text: string) {}

  classify(): void {
    const text = interned(this.text);
    const bits = /^[ib]\d+$/.test(text) ? Number(text.slice(1)) : 0;
    this.text = text;
    this.classified = true;
    this.type =
      bits >= 1 && bits <= MAX_INT_BITS
        ? (text[0] === "i" ? intType : byteType)(bits)
        : (KEYWORD_TYPES.find((type) => type.text === text) ?? null);
    this.opcode = OPCODE_INFO.get(text) ?? null;
    this.flag = Object.hasOwn(Flag, text) ? Flag[text as FlagName] : 0;
  }
}

export class WordTable {
  private readonly byText = new Map<string, Word>();
  /** Open addressing, by the hash of the bytes; at most half full. */
  private slots = new Array<Word | null>(1024).fill(null);
  private used = 0;

  constructor(private readonly bytes: Uint8Array) {}

  named(text: string): Word {
    let word = this.byText.get(text);
    if (word === undefined) {
      word = new Word(text);
      this.byText.set(text, word);
    }
    return word;
  }

  at(offset: number, length: number, hash: number): Word {
    const { bytes, slots } = this;
    const mask = slots.length - 1;
    for (let slot = hash & mask; ; slot = (slot + 1) & mask) {
      const word = slots[slot];
      if (word === null) return this.add(slot, offset, length, hash);
      if (word.hash !== hash || word.length !== length) continue;
      let same = 0;
      while (same < length && bytes[word.offset + same] === bytes[offset + same]) same++;
      if (same === length) return word;
    }
  }

  private add(slot: number, offset: number, length: number, hash: number): Word {
    const word = this.named(decodeBytes(this.bytes.subarray(offset, offset + length)));
    word.offset = offset;
    word.length = length;
    word.hash = hash;
    this.slots[slot] = word;
    if (++this.used * 2 > this.slots.length) this.grow();
    return word;
  }

  private grow(): void {
    const slots = new Array<Word | null>(this.slots.length * 4).fill(null);
    const mask = slots.length - 1;
    for (const word of this.slots) {
      if (word === null) continue;
      let slot = word.hash & mask;
      while (slots[slot] !== null) slot = (slot + 1) & mask;
      slots[slot] = word;
    }
    this.slots = slots;
  }
}
