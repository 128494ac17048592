/**
 * Promotes stack slots that are only loaded and stored to SSA values (Cytron et al., "Efficiently Computing Static
 * Single Assignment Form and the Control Dependence Graph", 1991), with phis only where the slot is live.
 */

import { DominatorTree, dominatorsAnalysis, successorsOf } from "../analysis/index.ts";
import {
  type AllocaInst,
  type BasicBlock,
  constPoison,
  constUndef,
  type Instruction,
  type IRFunction,
  newMarks,
  type PhiInst,
  type Value,
} from "../ir/index.ts";
import { NONE } from "../ir/lists.ts";
import { functionUnit, type Pass } from "../pass/index.ts";
import { iteratedFrontier } from "../support/graph/frontiers.ts";
import { counted } from "./counted.ts";
import { describe, takeDeclarations, type Variable } from "./edit/debug.ts";
import { prependPhi } from "./edit/make.ts";
import { isLifetimeMarker, markedPointer, staticSlots } from "./edit/slots.ts";
import { removeTrivialPhis } from "./edit/ssa.ts";

interface Slot {
  readonly alloca: AllocaInst;
  readonly writers: BasicBlock[];
  /** The blocks that read it before they write it. */
  readonly readers: BasicBlock[];
  variables: readonly Variable[];
  name: string;
  current: Value;
}

/** The slots that are being promoted, by the marks of their allocas. */
class Slots {
  readonly list: Slot[] = [];
  private readonly firstMark: number;

  constructor(allocas: readonly AllocaInst[]) {
    this.firstMark = newMarks(allocas.length);
    for (let index = 0; index < allocas.length; index++) {
      const alloca = allocas[index];
      const name = alloca.name.endsWith(".addr") ? alloca.name.slice(0, -".addr".length) : alloca.name;
      alloca.mark = this.firstMark + index;
      this.list.push({
        alloca,
        writers: [],
        readers: [],
        variables: NONE,
        name,
        current: constUndef(alloca.allocatedType),
      });
    }
  }

  at(pointer: Value): Slot | undefined {
    return pointer.kind === "instruction" && pointer.mark >= this.firstMark
      ? this.list[pointer.mark - this.firstMark]
      : undefined;
  }

  has(pointer: Value): boolean {
    return this.at(pointer) !== undefined;
  }

  accessedBy(instruction: Instruction): Slot | undefined {
    const { opcode } = instruction;
    if (opcode === "load" || opcode === "store")
      return this.at(instruction.operandUses[opcode === "load" ? 0 : 1].value);
    return opcode === "call" && isLifetimeMarker(instruction) ? this.at(markedPointer(instruction)) : undefined;
  }
}

/** The phis of each block, and the slot that each stands for. */
type Joins = Map<BasicBlock, { readonly phi: PhiInst; readonly slot: Slot }[]>;

function isPromotable(slot: AllocaInst): boolean {
  if (slot.count.kind !== "int" || !slot.count.isOne) return false;
  for (let use = slot.firstUse; use !== null; use = use.next) {
    const user = use.user;
    if (user.kind !== "instruction") return false;
    if (user.opcode === "load" || (user.opcode === "store" && use.index === 1)) {
      if (user.isVolatile || user.accessType !== slot.allocatedType) return false;
    } else if (!isLifetimeMarker(user)) return false;
  }
  return true;
}

/** Promotes every slot that can be, and returns how many. */
export function promoteSlots(fn: IRFunction, knownDominators?: DominatorTree): number {
  let dominators = knownDominators;
  let count = 0;
  // Promoting a slot that held the address of another can free that one.
  for (let slots = staticSlots(fn, isPromotable); slots.length > 0; slots = staticSlots(fn, isPromotable)) {
    dominators ??= new DominatorTree(fn);
    promote(slots, dominators);
    count += slots.length;
  }
  return count;
}

function promote(allocas: readonly AllocaInst[], dominators: DominatorTree): void {
  const fn = dominators.fn;
  const slots = new Slots(allocas);
  if (fn.subprogram !== null) adoptVariables(fn, slots);
  const joins: Joins = new Map();
  if (fn.blockCount > 1) {
    findAccesses(fn, slots);
    for (let index = 0; index < allocas.length; index++) placePhis(slots.list[index], dominators, joins);
  }
  rename(slots, dominators, joins);
  for (let index = 0; index < allocas.length; index++) eraseSlot(allocas[index]);
  if (joins.size > 0) finishPhis(joins, dominators);
}

function adoptVariables(fn: IRFunction, slots: Slots): void {
  for (const [alloca, variables] of takeDeclarations(fn, slots)) {
    const slot = slots.at(alloca);
    if (slot === undefined) continue;
    slot.variables = variables;
    slot.name = variables[0].node.stringField("name") ?? slot.name;
  }
}

/** The accesses that are left are in unreachable blocks. */
function eraseSlot(alloca: AllocaInst): void {
  if (alloca.hasUses) for (const user of alloca.instructionUsers) user.replaceAndErase(constPoison(user.type));
  alloca.erase();
}

function finishPhis(joins: Joins, dominators: DominatorTree): void {
  const phis: PhiInst[] = [];
  for (const entries of joins.values()) for (const { phi } of entries) phis.push(phi);
  if (dominators.size < dominators.fn.blockCount)
    for (const phi of phis)
      for (const source of phi.block.predecessors)
        if (!dominators.isReachable(source)) phi.addIncoming(constPoison(phi.type), source);
  removeTrivialPhis(phis);
}

const endsIn = (blocks: readonly BasicBlock[], block: BasicBlock): boolean =>
  blocks.length > 0 && blocks[blocks.length - 1] === block;

/** The start of a lifetime leaves the slot undefined, so it counts as a write. */
function findAccesses(fn: IRFunction, slots: Slots): void {
  for (let block = fn.firstBlock; block !== null; block = block.next)
    for (let at = block.first; at !== null; at = at.next) {
      const slot = slots.accessedBy(at);
      if (slot === undefined || endsIn(slot.writers, block)) continue;
      if (at.opcode !== "load") {
        if (!endsLifetime(at)) slot.writers.push(block);
      } else if (!endsIn(slot.readers, block)) slot.readers.push(block);
    }
}

function endsLifetime(instruction: Instruction): boolean {
  return instruction.opcode === "call" && instruction.intrinsic === "lifetime.end";
}

/** The blocks on entry to which the slot is live get a mark above the one that is returned. */
function markLiveRange({ writers, readers }: Slot): number {
  const written = newMarks(2);
  const live = written + 1;
  for (let index = 0; index < writers.length; index++) writers[index].mark = written;
  for (let index = 0; index < readers.length; index++) readers[index].mark = live;
  const pending = readers.slice();
  for (let block = pending.pop(); block !== undefined; block = pending.pop())
    for (let use = block.firstUse; use !== null; use = use.next) {
      const source = use.user.kind === "instruction" ? use.user.parent : null;
      if (source === null || source.mark >= written) continue;
      source.mark = live;
      pending.push(source);
    }
  return written;
}

function needsNoPhi({ writers, readers }: Slot, dominators: DominatorTree): boolean {
  if (writers.length !== 1) return readers.length === 0 || writers.length === 0;
  for (let index = 0; index < readers.length; index++)
    if (!dominators.properlyDominates(writers[0], readers[index])) return false;
  return true;
}

function placePhis(slot: Slot, dominators: DominatorTree, joins: Joins): void {
  if (needsNoPhi(slot, dominators)) return;
  const dead = markLiveRange(slot);
  const blocks = iteratedFrontier(dominators, successorsOf, slot.writers, (block) => block.mark > dead);
  for (let index = 0; index < blocks.length; index++) {
    const entry = { phi: prependPhi(blocks[index], slot.alloca.allocatedType, slot.name), slot };
    if (joins.get(blocks[index])?.push(entry) === undefined) joins.set(blocks[index], [entry]);
  }
}

/** The writes on the way down the dominator tree, with the values that they replaced. */
class Writes {
  count = 0;
  private readonly slots: Slot[] = [];
  private readonly earlier: Value[] = [];

  add(slot: Slot, value: Value, position: Instruction | null): void {
    this.slots[this.count] = slot;
    this.earlier[this.count++] = slot.current;
    slot.current = value;
    if (position === null) return;
    for (let index = 0; index < slot.variables.length; index++)
      describe("value", slot.variables[index], value, position);
  }

  undoUntil(count: number): void {
    while (this.count > count) this.slots[--this.count].current = this.earlier[this.count];
  }
}

/** Walks the dominator tree with each slot's current value, undoing a block's writes on leaving its subtree. */
function rename(slots: Slots, dominators: DominatorTree, joins: Joins): void {
  const writes = new Writes();
  const pending = [dominators.fn.entry];
  const writesBefore = [0];
  for (let block = pending.pop(); block !== undefined; block = pending.pop()) {
    writes.undoUntil(writesBefore.pop() ?? 0);
    if (block.first?.opcode === "phi")
      for (const { phi, slot } of joins.get(block) ?? NONE) writes.add(slot, phi, block.firstInsertionPoint);
    renameIn(block, slots, writes);
    if (joins.size > 0) feedPhis(block, joins);
    dominators.pushChildren(block, pending);
    while (writesBefore.length < pending.length) writesBefore.push(writes.count);
  }
}

function renameIn(block: BasicBlock, slots: Slots, writes: Writes): void {
  for (let next = block.first; next !== null; ) {
    const at: Instruction = next;
    next = at.next;
    const slot = slots.accessedBy(at);
    if (slot === undefined) continue;
    if (at.opcode === "load") at.replaceAllUsesWith(slot.current);
    else if (at.opcode === "store") {
      nameAfter(slot, at.value);
      writes.add(slot, at.value, at);
    } else if (!endsLifetime(at)) writes.add(slot, constUndef(slot.alloca.allocatedType), null);
    at.erase();
  }
}

function feedPhis(block: BasicBlock, joins: Joins): void {
  const operandUses = block.last?.operandUses ?? NONE;
  for (let index = 0; index < operandUses.length; index++) {
    const target = operandUses[index].value;
    const entries = target.kind === "block" && target.first?.opcode === "phi" ? (joins.get(target) ?? NONE) : NONE;
    for (let at = 0; at < entries.length; at++) entries[at].phi.addIncoming(entries[at].slot.current, block);
  }
}

/** A value computed only to be put in a variable takes its name, for the sake of remarks. */
function nameAfter({ name }: Slot, value: Value): void {
  if (name === "" || name === "retval") return;
  if (value.kind === "argument") value.name ||= name;
  else if (value.kind === "instruction" && value.opcode !== "alloca" && value.opcode !== "phi" && value.hasOneUse)
    value.name = name;
}

export const mem2regPass: Pass = {
  name: "mem2reg",
  description: "Promote stack slots to SSA values",
  unit: functionUnit,
  isLocal: true,
  requires: [dominatorsAnalysis],
  preserves: "cfg",
  run: (fn, context) => counted(context, "slots promoted", promoteSlots(fn, context.get(dominatorsAnalysis))),
};
