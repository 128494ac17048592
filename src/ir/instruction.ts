/** What all instructions have in common: their place in a block, operands, flags and metadata. */

import type { BasicBlock } from "./basic-block.ts";
import { constPoison } from "./constants.ts";
import type { IRFunction } from "./function.ts";
import type { Details } from "./instruction-node.ts";
import type { Instruction } from "./instruction-types.ts";
import { noteDetached } from "./leaks.ts";
import { NONE } from "./lists.ts";
import {
  type Attachment,
  type DebugRecord,
  findAttachment,
  type MDNode,
  MetadataOperand,
  remapMetadata,
  type ValueMetadata,
  withAttachment,
} from "./metadata.ts";
import { checkedName, expectKind } from "./misuse.ts";
import { Flag, type FlagName, type Opcode, type OpcodeInfo, POISON_FLAGS } from "./opcodes.ts";
import type { Spelling } from "./text/local-names.ts";
import type { Pattern } from "./text/pattern.ts";
import type { Type } from "./types.ts";
import { IRError, makeUses, type Use, UserBase, type Value } from "./value.ts";

const ERASED = -1;

export abstract class InstructionBase extends UserBase {
  readonly kind = "instruction";
  readonly opcode: Opcode;
  /** The opcode's row in the table. */
  readonly info: OpcodeInfo;
  readonly type: Type;
  /** @internal */ hint = "";
  firstUse: Use | null = null;
  operandUses: Use[];
  /** Null while it is in no block. */
  parent: BasicBlock | null = null;
  previous: Instruction | null = null;
  next: Instruction | null = null;
  /** Bits of `Flag`. */
  flags = 0;
  /** The `!dbg` attachment, a `DILocation`. */
  debugLoc: MDNode | null = null;
  /** The other attachments. */
  attachments: readonly Attachment[] = NONE;
  /** The records that stand just before it. They stay in that place when it is moved or erased. */
  debugRecords: readonly DebugRecord[] = NONE;
  /** @internal */ mentions: ValueMetadata[] | null = null;
  /** @internal Increases along a block whose `ordered` is set. */ order = 0;
  /** @internal See marks.ts. */ mark = 0;
  /** @internal Where the parser found it, or -1. */ offset = -1;
  /** @internal How the printer last wrote it. */ spelling: Spelling | null = null;
  /** @internal An alignment, a predicate or an operation, as the opcode needs. */ detail: number | string = 0;
  /** @internal The allocated, source or function type. */ detailType: Type | null = null;
  /** @internal */ details: Details = null;
  /** @internal What it has in common with the other lines of text like its own. */ pattern: Pattern | null = null;

  /** @internal */
  constructor(info: OpcodeInfo, type: Type, operands: readonly Value[]) {
    super();
    this.opcode = info.opcode;
    this.info = info;
    this.type = type;
    this.operandUses = makeUses(this, operands);
    noteDetached(this.self);
  }

  private get self(): Instruction {
    return this as InstructionBase as Instruction;
  }

  /** @internal */
  override leavePattern(): void {
    this.pattern = null;
  }

  /** A hint, or "". The printer makes names unique. */
  get name(): string {
    return this.hint;
  }

  set name(name: string) {
    this.hint = checkedName(name);
  }

  /** `parent`, for an instruction known to be in a block. */
  get block(): BasicBlock {
    if (this.parent === null) throw new IRError(`this ${this.opcode} instruction is in no block`);
    return this.parent;
  }

  get fn(): IRFunction {
    return this.block.fn;
  }

  get erased(): boolean {
    return this.order === ERASED;
  }

  get isTerminator(): boolean {
    return this.info.class === "terminator";
  }

  /** One for each edge, in operand order; none unless it is a terminator. */
  get successors(): BasicBlock[] {
    const uses = this.operandUses;
    // Most are branches, and a list that is pushed to starts with room for seventeen.
    if (this.opcode === "br" && (uses.length === 1 || uses.length === 3)) {
      const first = uses[uses.length === 1 ? 0 : 1].value;
      const last = uses[uses.length - 1].value;
      if (first.kind === "block" && last.kind === "block") return uses.length === 1 ? [first] : [first, last];
    }
    const blocks: BasicBlock[] = [];
    for (let index = 0; index < uses.length; index++) {
      const { value } = uses[index];
      if (value.kind === "block") blocks.push(value);
    }
    return blocks;
  }

  /** Leaves phis alone, as does `replaceOperand(oldBlock, newBlock)`. */
  setSuccessor(index: number, block: BasicBlock): void {
    this.operandUses.filter((use) => use.value.kind === "block")[index].set(block);
  }

  hasFlag(name: FlagName): boolean {
    return (this.flags & Flag[name]) === Flag[name];
  }

  setFlag(name: FlagName, on = true): void {
    if (Flag[name] === undefined) throw new IRError(`there is no flag ${name}`);
    this.flags = on ? this.flags | Flag[name] : this.flags & ~Flag[name];
  }

  dropPoisonFlags(): void {
    this.flags &= ~POISON_FLAGS;
  }

  getMetadata(name: string): MDNode | null {
    return name === "dbg" ? this.debugLoc : findAttachment(this.attachments, name);
  }

  /** Null removes the attachment. */
  setMetadata(name: string, node: MDNode | null): void {
    if (node !== null) expectKind(node, "node", "an attachment");
    if (name === "dbg") this.debugLoc = node;
    else if (node !== null || this.attachments.length > 0)
      this.attachments = withAttachment(this.attachments, name, node);
  }

  /** Whether it is earlier than `other`, which is in the same block. Takes constant time, amortised. */
  comesBefore(other: Instruction): boolean {
    this.block.ensureOrdered();
    return this.order < other.order;
  }

  /** Puts it before `position`, taking it from where it was, if anywhere. */
  insertBefore(position: Instruction): void {
    position.block.insert(this.self, position);
  }

  insertAfter(position: Instruction): void {
    position.block.insert(this.self, position.next);
  }

  /** Takes it out of its block, to be inserted elsewhere. It keeps its operands and uses. */
  unlink(): void {
    this.parent?.remove(this.self);
  }

  /** Deletes it. It must have no uses but its own. */
  erase(): void {
    for (let use = this.firstUse; use !== null; use = use.next)
      if (use.user !== this.self)
        throw new IRError(`cannot erase this ${this.opcode} instruction, which is still used`);
    this.parent?.remove(this.self);
    this.dropOperands();
    if (this.mentions !== null) this.redirectMentions(constPoison(this.type));
    this.order = ERASED;
  }

  /** Redirects its uses to `replacement`, then erases it. */
  replaceAndErase(replacement: Value): void {
    this.replaceAllUsesWith(replacement);
    this.erase();
  }

  /** A copy in no block, with the same operands, name, flags and attachments, but no debug records. */
  abstract clone(): InstructionBase;

  /** Maps its operands, a phi's blocks, and the values in its debug records. Where `map` gives undefined, they stay. */
  remap(map: (value: Value) => Value | undefined): void {
    const mapped = (value: Value): Value => map(value) ?? value;
    for (let index = 0; index < this.operandUses.length; index++) {
      const use = this.operandUses[index];
      const old = use.value;
      const value = old.kind === "metadata" ? new MetadataOperand(remapMetadata(old.metadata, mapped)) : mapped(old);
      if (value !== old) use.set(value);
    }
    const self = this.self;
    if (self.opcode === "phi")
      for (const [index, block] of self.incomingBlocks.entries()) {
        const target = mapped(block);
        if (target.kind === "block") self.setIncomingBlock(index, target);
      }
    if (this.debugRecords.length > 0)
      this.debugRecords = this.debugRecords.map(({ name, operands }) => ({
        name,
        operands: operands.map((operand) => remapMetadata(operand, mapped)),
      }));
  }
}
