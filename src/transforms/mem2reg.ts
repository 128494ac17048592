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
  type PhiInst,
  type Value,
} from "../ir/index.ts";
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
  for (
    let slots = staticSlots(fn).filter(isPromotable);
    slots.length > 0;
    slots = staticSlots(fn).filter(isPromotable)
  ) {
    dominators ??= new DominatorTree(fn);
    promote(slots, dominators);
    count += slots.length;
  }
  return count;
}

function promote(allocas: readonly AllocaInst[], dominators: DominatorTree): void {
  const fn = dominators.fn;
  const slots = new Map<Value, Slot>();
  for (const alloca of allocas) {
    const name = alloca.name.replace(/\.addr$/, "");
    slots.set(alloca, {
      alloca,
      writers: [],
      readers: [],
      variables: [],
      name,
      current: constUndef(alloca.allocatedType),
    });
  }
  for (const [alloca, variables] of takeDeclarations(fn, slots)) {
    const slot = slots.get(alloca);
    if (slot === undefined) continue;
    slot.variables = variables;
    slot.name = variables[0].node.stringField("name") ?? slot.name;
  }
  const joins: Joins = new Map();
  if (fn.blockCount > 1) {
    findAccesses(fn, slots);
    for (const slot of slots.values()) placePhis(slot, dominators, joins);
  }
  rename(slots, dominators, joins);

  // What is left is in unreachable blocks.
  for (const alloca of allocas) {
    if (alloca.hasUses) for (const user of alloca.instructionUsers) user.replaceAndErase(constPoison(user.type));
    alloca.erase();
  }
  const phis = [...joins.values()].flatMap((entries) => entries.map(({ phi }) => phi));
  if (dominators.size < fn.blockCount)
    for (const phi of phis)
      for (const source of phi.block.predecessors)
        if (!dominators.isReachable(source)) phi.addIncoming(constPoison(phi.type), source);
  removeTrivialPhis(phis);
}

function accessedSlot(instruction: Instruction, slots: ReadonlyMap<Value, Slot>): Slot | undefined {
  const { opcode } = instruction;
  if (opcode === "load" || opcode === "store")
    return slots.get(instruction.operandUses[opcode === "load" ? 0 : 1].value);
  return opcode === "call" && isLifetimeMarker(instruction) ? slots.get(markedPointer(instruction)) : undefined;
}

/** The start of a lifetime leaves the slot undefined, so it counts as a write. */
function findAccesses(fn: IRFunction, slots: ReadonlyMap<Value, Slot>): void {
  for (let block = fn.firstBlock; block !== null; block = block.next)
    for (let at = block.first; at !== null; at = at.next) {
      const slot = accessedSlot(at, slots);
      if (slot === undefined || slot.writers.at(-1) === block) continue;
      if (at.opcode !== "load") {
        if (!endsLifetime(at)) slot.writers.push(block);
      } else if (slot.readers.at(-1) !== block) slot.readers.push(block);
    }
}

function endsLifetime(instruction: Instruction): boolean {
  return instruction.opcode === "call" && instruction.intrinsic === "lifetime.end";
}

function placePhis(slot: Slot, dominators: DominatorTree, joins: Joins): void {
  const { writers, readers } = slot;
  if (readers.length === 0 || writers.length === 0) return;
  if (writers.length === 1 && readers.every((block) => dominators.properlyDominates(writers[0], block))) return;
  const written = new Set(writers);
  const live = new Set(readers);
  for (const block of live)
    for (let use = block.firstUse; use !== null; use = use.next) {
      const source = use.user.kind === "instruction" ? use.user.parent : null;
      if (source !== null && !written.has(source)) live.add(source);
    }
  for (const block of iteratedFrontier(dominators, successorsOf, writers, (block) => live.has(block))) {
    const entry = { phi: prependPhi(block, slot.alloca.allocatedType, slot.name), slot };
    if (joins.get(block)?.push(entry) === undefined) joins.set(block, [entry]);
  }
}

/** Walks the dominator tree with each slot's current value, undoing a block's writes on leaving its subtree. */
function rename(slots: ReadonlyMap<Value, Slot>, dominators: DominatorTree, joins: Joins): void {
  const changed: Slot[] = [];
  const earlier: Value[] = [];
  let writes = 0;
  const write = (slot: Slot, value: Value, position: Instruction | null): void => {
    changed[writes] = slot;
    earlier[writes++] = slot.current;
    slot.current = value;
    if (position !== null) for (const variable of slot.variables) describe("value", variable, value, position);
  };
  const pending: (BasicBlock | number)[] = [dominators.fn.entry];
  for (let block = pending.pop(); block !== undefined; block = pending.pop()) {
    if (typeof block === "number") {
      for (; writes > block; writes--) changed[writes - 1].current = earlier[writes - 1];
      continue;
    }
    pending.push(writes);
    if (block.first?.opcode === "phi")
      for (const { phi, slot } of joins.get(block) ?? []) write(slot, phi, block.firstInsertionPoint);
    for (let next = block.first; next !== null; ) {
      const at: Instruction = next;
      next = at.next;
      const slot = accessedSlot(at, slots);
      if (slot === undefined) continue;
      if (at.opcode === "load") at.replaceAllUsesWith(slot.current);
      else if (at.opcode === "store") {
        nameAfter(slot, at.value);
        write(slot, at.value, at);
      } else if (!endsLifetime(at)) write(slot, constUndef(slot.alloca.allocatedType), null);
      at.erase();
    }
    if (joins.size > 0)
      for (const successor of block.successors)
        if (successor.first?.opcode === "phi")
          for (const { phi, slot } of joins.get(successor) ?? []) phi.addIncoming(slot.current, block);
    for (const child of dominators.children(block)) pending.push(child);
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
