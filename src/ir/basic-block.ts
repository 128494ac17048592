import { ConstantExpr, constInt, constPoison } from "./constants.ts";
import type { IRFunction } from "./function.ts";
import { type Instruction, isExceptionPad, type PhiInst, type Terminator } from "./instruction-types.ts";
import { noteDetached } from "./leaks.ts";
import { NONE } from "./lists.ts";
import type { DebugRecord, ValueMetadata } from "./metadata.ts";
import { checkedName, expectKind } from "./misuse.ts";
import type { Spelling } from "./text/local-names.ts";
import { i32, labelType, type Type } from "./types.ts";
import { IRError, type Use, ValueBase } from "./value.ts";

/** The room left between neighbours' `order`, so that most insertions need no renumbering. */
const ORDER_GAP = 64;
let blocksMade = 0;

/** A list of instructions. Its users are the terminators that lead to it and any `blockaddress` of it. */
export class BasicBlock extends ValueBase {
  readonly kind = "block";
  readonly type: Type = labelType;
  /** @internal */ hint: string;
  firstUse: Use | null = null;
  /** Null while it is in no function. */
  parent: IRFunction | null = null;
  previous: BasicBlock | null = null;
  next: BasicBlock | null = null;
  first: Instruction | null = null;
  last: Instruction | null = null;
  /** The number of instructions. */
  size = 0;
  erased = false;
  /** @internal */ mentions: ValueMetadata[] | null = null;
  /** @internal Records left behind by the last instruction, waiting for the next one. */
  trailingRecords: readonly DebugRecord[] = NONE;
  /** @internal */ ordered = true;
  /** @internal See marks.ts. */ mark = 0;
  /** @internal How many blocks were made before it. */ readonly serial: number = blocksMade++;
  /** @internal Where the parser found it, or -1. */ offset = -1;
  /** @internal How the printer last wrote it. */ spelling: Spelling | null = null;
  /** @internal Its number in the text it came from, or -1. */ parsedNumber = -1;

  /** A block in no function. `IRFunction.addBlock` makes one in place. */
  constructor(name = "") {
    super();
    this.hint = checkedName(name);
    noteDetached(this);
  }

  /** A hint, or "". The printer makes names unique. */
  get name(): string {
    return this.hint;
  }

  set name(name: string) {
    this.hint = checkedName(name);
  }

  /** `parent`, for a block known to be in a function. */
  get fn(): IRFunction {
    if (this.parent === null) throw new IRError(`the block "${this.name}" is in no function`);
    return this.parent;
  }

  /** A snapshot. For speed, follow `first` and `next` instead. */
  get instructions(): Instruction[] {
    const instructions: Instruction[] = [];
    for (let at = this.first; at !== null; at = at.next) instructions.push(at);
    return instructions;
  }

  /** Safe under any change: yields the instructions that were here at the start and still are. */
  *[Symbol.iterator](): IterableIterator<Instruction> {
    for (const instruction of this.instructions) if (instruction.parent === this) yield instruction;
  }

  get hasTerminator(): boolean {
    return this.last?.info.class === "terminator";
  }

  /** Throws while the block has none. */
  get terminator(): Terminator {
    const { last } = this;
    if (last?.info.class !== "terminator") throw new IRError(`the block "${this.name}" has no terminator`);
    return last as Terminator;
  }

  /** A snapshot. */
  get phis(): PhiInst[] {
    const phis: PhiInst[] = [];
    for (let at = this.first; at?.opcode === "phi"; at = at.next) phis.push(at);
    return phis;
  }

  get firstNonPhi(): Instruction | null {
    let at = this.first;
    while (at?.opcode === "phi") at = at.next;
    return at;
  }

  /** The first instruction that ordinary ones may be put before: past the phis and any exception pad. */
  get firstInsertionPoint(): Instruction | null {
    const at = this.firstNonPhi;
    return at !== null && isExceptionPad(at) ? at.next : at;
  }

  /** A snapshot, with one entry for each edge. */
  get successors(): BasicBlock[] {
    return this.last?.successors ?? [];
  }

  /** A snapshot, with one entry for each edge. */
  get predecessors(): BasicBlock[] {
    const blocks: BasicBlock[] = [];
    for (let use = this.firstUse; use !== null; use = use.next)
      if (use.user.kind === "instruction" && use.user.parent !== null) blocks.push(use.user.parent);
    return blocks.reverse();
  }

  /** The source of the only edge that leads here, or null. */
  get singlePredecessor(): BasicBlock | null {
    let found: BasicBlock | null = null;
    for (let use = this.firstUse; use !== null; use = use.next) {
      if (use.user.kind !== "instruction" || use.user.parent === null) continue;
      if (found !== null) return null;
      found = use.user.parent;
    }
    return found;
  }

  /** The target of the only edge that leaves, or null. */
  get singleSuccessor(): BasicBlock | null {
    const successors = this.successors;
    return successors.length === 1 ? successors[0] : null;
  }

  /** Whether a `blockaddress` names it. */
  get isAddressTaken(): boolean {
    for (let use = this.firstUse; use !== null; use = use.next) if (use.user.kind === "expr") return true;
    return false;
  }

  append(instruction: Instruction): void {
    this.insert(instruction, null);
  }

  /** Puts an instruction before `position`, or at the end for null, taking it from where it was. */
  insert(instruction: Instruction, position: Instruction | null): void {
    expectKind(instruction, "instruction", "what is inserted");
    if (instruction === position) return;
    if (instruction.erased) throw new IRError(`cannot insert an erased ${instruction.opcode} instruction`);
    if (position !== null && position.parent !== this) throw new IRError("the position is not in this block");
    if (instruction.parent !== null) instruction.parent.remove(instruction);
    const previous = position === null ? this.last : position.previous;
    instruction.parent = this;
    this.join(previous, instruction);
    this.join(instruction, position);
    this.size++;
    const low = previous === null ? 0 : previous.order;
    instruction.order = position === null || !this.ordered ? low + ORDER_GAP : low + ((position.order - low) >>> 1);
    if (instruction.order === low) this.ordered = false;
    if (position === null && this.trailingRecords.length > 0 && instruction.opcode !== "phi") {
      instruction.debugRecords = [...this.trailingRecords, ...instruction.debugRecords];
      this.trailingRecords = NONE;
    }
  }

  /** @internal */
  remove(instruction: Instruction): void {
    const { next, debugRecords } = instruction;
    if (debugRecords.length > 0) {
      if (next === null) this.trailingRecords = [...debugRecords, ...this.trailingRecords];
      else next.debugRecords = [...debugRecords, ...next.debugRecords];
      instruction.debugRecords = NONE;
    }
    this.join(instruction.previous, next);
    instruction.parent = instruction.previous = instruction.next = null;
    this.size--;
    noteDetached(instruction);
  }

  private join(earlier: Instruction | null, later: Instruction | null): void {
    if (earlier === null) this.first = later;
    else earlier.next = later;
    if (later === null) this.last = earlier;
    else later.previous = earlier;
  }

  /** Moves `start` and all after it in another block to before `position` here, debug records included. Leaves phis' blocks alone. */
  takeTail(start: Instruction, position: Instruction | null = null): void {
    if (start.parent === this) throw new IRError("the instructions are already in this block");
    for (let at: Instruction | null = start; at !== null; ) {
      const moved: Instruction = at;
      const records = moved.debugRecords;
      at = moved.next;
      moved.debugRecords = NONE;
      moved.unlink();
      moved.debugRecords = records;
      this.insert(moved, position);
    }
  }

  /** @internal */
  ensureOrdered(): void {
    if (this.ordered) return;
    let order = 0;
    for (let at = this.first; at !== null; at = at.next) at.order = order += ORDER_GAP;
    this.ordered = true;
  }

  /** Puts it before `position`, taking it from where it was, if anywhere. */
  insertBefore(position: BasicBlock): void {
    position.fn.insertBlock(this, position);
  }

  insertAfter(position: BasicBlock): void {
    position.fn.insertBlock(this, position.next);
  }

  /** Takes it out of its function, to be inserted elsewhere. */
  unlink(): void {
    this.parent?.removeBlock(this);
  }

  /** Deletes it and its instructions; see `eraseBlocks`. */
  erase(): void {
    if (this.firstUse !== null) eraseBlocks([this]);
    else {
      dropAllOperands(this);
      demolish(this);
    }
  }
}

/**
 * Deletes blocks that may refer to one another, but that no other block leads to. Remaining uses of their
 * instructions become poison. The phis of their successors are the caller's business.
 */
export function eraseBlocks(blocks: Iterable<BasicBlock>): void {
  const doomed = new Set(blocks);
  for (const block of doomed)
    if (block.predecessors.some((predecessor) => !doomed.has(predecessor)))
      throw new IRError(`cannot erase the block "${block.name}", which is still a branch target`);
  for (const block of doomed) dropAllOperands(block);
  for (const block of doomed) demolish(block);
}

function dropAllOperands(block: BasicBlock): void {
  for (let at = block.first; at !== null; at = at.next) at.dropOperands();
}

function demolish(block: BasicBlock): void {
  for (let at = block.first; at !== null; at = block.first) {
    if (at.hasUses) at.replaceAllUsesWith(constPoison(at.type));
    at.debugRecords = NONE;
    at.erase();
  }
  // Nothing can jump to the address of a block that is gone, but it must stay distinct from null.
  if (block.hasUses) for (const user of block.users) if (user.kind === "expr") retireBlockAddress(user);
  block.unlink();
  block.erased = true;
}

function retireBlockAddress(address: ConstantExpr): void {
  address.replaceAllUsesWith(new ConstantExpr("inttoptr", address.type, [constInt(i32, 1)]));
  address.dropOperands();
}
