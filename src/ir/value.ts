/** Values and the use lists that tie them together. */

import type { BasicBlock } from "./basic-block.ts";
import type { Constant, ConstantAggregate, ConstantExpr, InlineAsm } from "./constants.ts";
import type { Argument } from "./function.ts";
import type { GlobalValue } from "./globals.ts";
import type { Instruction } from "./instruction-types.ts";
import { NONE } from "./lists.ts";
import type { MetadataOperand, ValueMetadata } from "./metadata.ts";
import { IRError } from "./misuse.ts";
import type { Type } from "./types.ts";

/** Anything that can be an operand. Narrow it by `kind`. */
export type Value = Instruction | Argument | BasicBlock | Constant | InlineAsm | MetadataOperand;
/** Anything that has operands. */
export type User = Instruction | ConstantAggregate | ConstantExpr | GlobalValue;

export { IRError };

/** One operand of one user, and a link in its value's use list. */
export interface Use {
  readonly user: User;
  /** Which operand of `user` this is. */
  index: number;
  /** Change it with `set`. */
  value: Value;
  /** @internal */ previous: Use | null;
  /** The next use of the same value. */
  next: Use | null;
  set(value: Value): void;
}

/** Shared by all users without operands, and never added to. A new list for each erased one would outlive it. */
const NO_USES: Use[] = NONE.slice();

/** @internal */
export function isLocal({ kind }: Value): boolean {
  return kind === "instruction" || kind === "block" || kind === "argument";
}

function setUse(this: Use, value: Value): void {
  const type = value?.type;
  if (type === undefined) throw new IRError("an operand must be a value");
  // A local operand is a hole of its user's pattern.
  if (type !== this.value.type || !isLocal(this.value)) this.user.leavePattern();
  detach(this);
  this.value = value;
  value.attachUse(this);
}

/** @internal Takes it out of its value's list. */
export function detach(use: Use): void {
  if (use.previous !== null) use.previous.next = use.next;
  else if (use.value.firstUse === use) use.value.firstUse = use.next;
  if (use.next !== null) use.next.previous = use.previous;
  use.previous = use.next = null;
}

/** A literal, not a class: V8 learns that a literal's objects live long, and stops copying them between generations. */
function makeUse(user: UserBase, index: number, value: Value): Use {
  const use: Use = { user: user as User, index, value, previous: null, next: null, set: setUse };
  value.attachUse(use);
  return use;
}

/** The base classes hold no fields: a constructor shared by many shapes would be slow for all of them. */
export abstract class ValueBase {
  abstract readonly type: Type;
  /** The newest use. Always null for constants without operands, which all modules share. */
  abstract firstUse: Use | null;
  /** @internal The metadata that mentions this value. Such a mention is not a use. */
  abstract mentions: ValueMetadata[] | null;

  /** @internal */
  attachUse(use: Use): void {
    const first = this.firstUse;
    use.next = first;
    if (first !== null) first.previous = use;
    this.firstUse = use;
  }

  get hasUses(): boolean {
    return this.firstUse !== null;
  }

  get hasOneUse(): boolean {
    return this.firstUse !== null && this.firstUse.next === null;
  }

  /** A snapshot, oldest first. */
  get uses(): Use[] {
    const uses: Use[] = [];
    for (let use = this.firstUse; use !== null; use = use.next) uses.push(use);
    return uses.reverse();
  }

  /** A snapshot, with one entry for each use. */
  get users(): User[] {
    const users: User[] = [];
    for (let use = this.firstUse; use !== null; use = use.next) users.push(use.user);
    return users.reverse();
  }

  /** The instructions among the users: all of them, for an instruction or an argument. */
  get instructionUsers(): Instruction[] {
    const users: Instruction[] = [];
    for (let use = this.firstUse; use !== null; use = use.next)
      if (use.user.kind === "instruction") users.push(use.user);
    return users.reverse();
  }

  /** Redirects every use, and every mention in debug information. */
  replaceAllUsesWith(replacement: Value): void {
    if ((replacement as ValueBase) === this) return;
    this.replaceUsesWhere(replacement, null);
    this.redirectMentions(replacement);
  }

  replaceUsesWhere(replacement: Value, test: ((use: Use) => boolean) | null): void {
    if (replacement.type !== this.type)
      throw new IRError(`cannot replace a value of type ${this.type} with one of type ${replacement.type}`);
    if (test !== null || (replacement as ValueBase) === this) {
      for (const use of this.uses) if (test?.(use)) use.set(replacement);
      return;
    }
    // Oldest first, so that they keep their order.
    let use = this.firstUse;
    while (use?.next) use = use.next;
    while (use !== null) {
      const newer: Use | null = use.previous;
      use.set(replacement);
      use = newer;
    }
  }

  /** @internal */
  redirectMentions(replacement: Value): void {
    const mentions = this.mentions;
    if (mentions === null) return;
    this.mentions = null;
    for (const mention of mentions) {
      mention.value = replacement;
      replacement.attachMention(mention);
    }
  }

  /** @internal */
  attachMention(mention: ValueMetadata): void {
    if (this.mentions === null) this.mentions = [mention];
    else this.mentions.push(mention);
  }
}

export abstract class UserBase extends ValueBase {
  abstract operandUses: Use[];

  /** @internal An operand has changed in a way that its line of text does not allow for (text/pattern.ts). */
  leavePattern(): void {}

  get operandCount(): number {
    return this.operandUses.length;
  }

  /** A snapshot. */
  get operands(): Value[] {
    const uses = this.operandUses;
    const values = new Array<Value>(uses.length);
    for (let index = 0; index < uses.length; index++) values[index] = uses[index].value;
    return values;
  }

  operand(index: number): Value {
    return this.operandUses[index].value;
  }

  setOperand(index: number, value: Value): void {
    this.operandUses[index].set(value);
  }

  replaceOperand(old: Value, replacement: Value): void {
    for (const use of this.operandUses) if (use.value === old) use.set(replacement);
  }

  /** Lets go of all operands, so that values that use one another can be erased. */
  dropOperands(): void {
    this.hideUses();
    this.operandUses = NO_USES;
    this.leavePattern();
  }

  /** @internal Keeps the operands, but leaves their use lists. */
  hideUses(): void {
    const uses = this.operandUses;
    for (let index = 0; index < uses.length; index++) detach(uses[index]);
  }

  /** @internal */
  appendOperand(value: Value): void {
    const use = makeUse(this, this.operandUses.length, value);
    if (use.index === 0) this.operandUses = [use];
    else this.operandUses.push(use);
    this.leavePattern();
  }

  /** @internal */
  removeOperands(start: number, count: number): void {
    const uses = this.operandUses;
    const end = Math.min(start + count, uses.length);
    for (let index = start; index < end; index++) detach(uses[index]);
    uses.splice(start, count);
    for (let index = start; index < uses.length; index++) uses[index].index = index;
    this.leavePattern();
  }
}

/** @internal */
export function makeUses(user: UserBase, operands: readonly Value[]): Use[] {
  if (operands.length === 0) return NO_USES;
  // Literals again, for the common lengths.
  if (operands.length === 1) return [makeUse(user, 0, operands[0])];
  if (operands.length === 2) return [makeUse(user, 0, operands[0]), makeUse(user, 1, operands[1])];
  if (operands.length === 3)
    return [makeUse(user, 0, operands[0]), makeUse(user, 1, operands[1]), makeUse(user, 2, operands[2])];
  const uses: Use[] = [];
  for (let index = 0; index < operands.length; index++) uses.push(makeUse(user, index, operands[index]));
  // Pushing leaves spare room.
  return uses.slice();
}
