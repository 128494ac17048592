/** Names of values: `@global`, `%local` and blocks, any of which may be used before it is defined. */
import { BasicBlock } from "../basic-block.ts";
import { Argument, type IRFunction } from "../function.ts";
import { type GlobalValue, GlobalVariable } from "../globals.ts";
import { spellName } from "../strings.ts";
import { isFirstClass } from "../type-rules.ts";
import { i8, labelType, type Type } from "../types.ts";
import type { Value } from "../value.ts";
import { TypeParser } from "./parse-types.ts";
import type { Word } from "./words.ts";

export type Key = Word | number;
/** A use of something not yet defined. */
interface Mention {
  readonly key: Key;
  readonly offset: number;
}

/** The index of an argument that stands in for a value which is not yet defined. */
const AWAITED = -1;

const isAwaited = (value: Value | null): boolean =>
  value instanceof BasicBlock ? value.parent === null : value instanceof Argument && value.index === AWAITED;

export const spellKey = (key: Key): string => (typeof key === "number" ? String(key) : spellName(key.text));

export class ValueParser extends TypeParser {
  /** The function whose body is being read. */
  protected fn: IRFunction | null = null;
  private readonly numberedGlobals = new Map<number, GlobalValue>();
  private nextGlobalNumber = 0;
  private readonly undefinedGlobals = new Map<GlobalValue, Mention>();
  private readonly numberedLocals: (Value | undefined)[] = [];
  private namedLocals: Word[] = [];
  protected nextLocalNumber = 0;
  /** The first mentions of the names that were used before they were defined. */
  private earlyMentions: Mention[] = [];
  /** Blocks that a `blockaddress` named before their function's body was read. */
  private readonly awaitedBlocks = new Map<GlobalValue, Map<Key, BasicBlock>>();

  protected globalNamed(key: Key): GlobalValue | null {
    return typeof key === "number" ? (this.numberedGlobals.get(key) ?? null) : key.global;
  }

  private nameGlobal(key: Key, value: GlobalValue): void {
    if (typeof key === "number") this.numberedGlobals.set(key, value);
    else key.global = value;
  }

  /** A null type accepts a global of any address space. */
  protected parseGlobal(type: Type | null): GlobalValue {
    if (!this.at("@")) this.expected("a global's name");
    if (type !== null && type.kind !== "ptr") this.fail(`a global is a pointer, not ${type}`);
    const { key } = this;
    let value = this.globalNamed(key);
    if (value === null) {
      if (this.moduleIsRead) this.fail(`@${spellKey(key)} is not defined`);
      value = new GlobalVariable(i8, type?.addressSpace ?? this.module.dataLayout.programAddressSpace);
      this.nameGlobal(key, value);
      this.undefinedGlobals.set(value, { key, offset: this.start });
    }
    if (type !== null && value.type !== type) this.fail(`@${spellKey(key)} has type ${value.type}, not ${type}`);
    this.advance();
    return value;
  }

  /** A null key, like the empty name, takes the next number. */
  protected defineGlobal(name: Key | null, value: GlobalValue, offset: number): void {
    const key = name === null || (typeof name !== "number" && name.text === "") ? this.nextGlobalNumber : name;
    if (typeof key === "number") {
      if (key < this.nextGlobalNumber) this.fail(`expected a number of at least @${this.nextGlobalNumber}`, offset);
      this.nextGlobalNumber = key + 1;
    }
    const earlier = this.globalNamed(key);
    if (earlier !== null) {
      if (!this.undefinedGlobals.delete(earlier)) this.fail(`@${spellKey(key)} is already defined`, offset);
      if (earlier.type !== value.type)
        this.fail(`@${spellKey(key)} has type ${value.type}, but was used as ${earlier.type}`, offset);
      earlier.replaceAllUsesWith(value);
      const blocks = this.awaitedBlocks.get(earlier);
      if (blocks !== undefined) this.awaitedBlocks.set(value, blocks).delete(earlier);
    }
    value.offset = offset;
    this.nameGlobal(key, value);
    this.module.adopt(value, typeof key === "number" ? "" : key.text);
  }

  protected finishGlobals(): void {
    for (const { key, offset } of this.undefinedGlobals.values()) this.fail(`@${spellKey(key)} is not defined`, offset);
    for (const [owner, blocks] of this.awaitedBlocks)
      if (owner.kind !== "function" || owner.isDeclaration)
        for (const block of blocks.values()) this.fail(`@${owner.name} has no blocks`, block.offset);
  }

  protected localNamed(key: Key): Value | null {
    return typeof key === "number" ? (this.numberedLocals[key] ?? null) : key.local;
  }

  private nameLocal(key: Key, value: Value): void {
    if (typeof key === "number") this.numberedLocals[key] = value;
    else {
      key.local = value;
      this.namedLocals.push(key);
    }
  }

  protected parseLocal(type: Type): Value {
    const { key } = this;
    const value = this.localNamed(key) ?? this.awaitLocal(key, type, this.start);
    if (value.type !== type) this.fail(`%${spellKey(key)} has type ${value.type}, not ${type}`);
    this.advance();
    return value;
  }

  protected awaitLocal(key: Key, type: Type, offset: number): Value {
    if (this.fn === null) this.fail("a local name cannot be used outside a function");
    if (!isFirstClass(type)) this.fail(`a value cannot have type ${type}`);
    const placeholder = type === labelType ? new BasicBlock() : new Argument(type, this.fn, AWAITED);
    this.nameLocal(key, placeholder);
    this.earlyMentions.push({ key, offset });
    return placeholder;
  }

  /** The key that a definition really gets: its name, or its number, which must not go backwards. */
  protected claimLocal(name: Key | null, offset: number): Key {
    if (name !== null && typeof name !== "number" && name.text !== "") return name;
    const number = typeof name === "number" ? name : this.nextLocalNumber;
    if (number < this.nextLocalNumber) this.fail(`expected a number of at least %${this.nextLocalNumber}`, offset);
    this.nextLocalNumber = number + 1;
    return number;
  }

  protected defineLocal(key: Key, value: Value, offset: number): void {
    const earlier = this.localNamed(key);
    if (earlier !== null) {
      if (!isAwaited(earlier)) this.fail(`%${spellKey(key)} is already defined`, offset);
      if (earlier.type !== value.type)
        this.fail(`%${spellKey(key)} has type ${value.type}, but was used as ${earlier.type}`, offset);
      earlier.replaceAllUsesWith(value);
    }
    this.nameLocal(key, value);
  }

  protected defineBlock(name: Key | null, offset: number): BasicBlock {
    const key = this.claimLocal(name, offset);
    const earlier = this.localNamed(key);
    const block = earlier instanceof BasicBlock && isAwaited(earlier) ? earlier : new BasicBlock();
    if (block !== earlier) this.defineLocal(key, block, offset);
    if (typeof key === "number") block.parsedNumber = key;
    else block.name = key.text;
    block.offset = offset;
    return block;
  }

  /** The `%block` of `blockaddress(@owner, %block)`. */
  protected parseBlockOf(owner: GlobalValue): BasicBlock {
    if (!this.at("%")) this.expected("a block's name");
    if (owner === this.fn) return this.parseLocal(labelType) as BasicBlock;
    const { key, start } = this;
    this.advance();
    this.module.hasTiedBodies = true;
    if (this.moduleIsRead && (owner.kind !== "function" || owner.isMaterialised)) {
      const blocks = owner.kind === "function" ? owner.blocks : [];
      const found = blocks.find((block) =>
        typeof key === "number" ? block.parsedNumber === key : block.name === key.text,
      );
      return found ?? this.fail(`@${owner.name} has no block %${spellKey(key)}`, start);
    }
    const awaited = this.awaitedBlocks.get(owner) ?? new Map<Key, BasicBlock>();
    const block = awaited.get(key) ?? Object.assign(new BasicBlock(), { offset: start });
    this.awaitedBlocks.set(owner, awaited.set(key, block));
    return block;
  }

  protected enterFunction(fn: IRFunction): void {
    this.fn = fn;
    const awaited = this.awaitedBlocks.get(fn);
    if (awaited === undefined) return;
    for (const [key, block] of awaited) {
      this.nameLocal(key, block);
      this.earlyMentions.push({ key, offset: block.offset });
    }
    this.awaitedBlocks.delete(fn);
  }

  protected checkLocalsDefined(): void {
    for (let index = 0; index < this.earlyMentions.length; index++) {
      const { key, offset } = this.earlyMentions[index];
      if (isAwaited(this.localNamed(key))) this.fail(`%${spellKey(key)} is not defined`, offset);
    }
  }

  protected leaveFunction(): void {
    for (const word of this.namedLocals) word.local = null;
    this.namedLocals = [];
    this.numberedLocals.length = 0;
    this.earlyMentions = [];
    this.nextLocalNumber = this.nesting = 0;
    this.fn = null;
  }
}
