/** Keeps a memory location that a loop updates in a register: loaded before the loop, stored at its exits. */
import { type DominatorTree, type Loop, ModRef } from "../../analysis/index.ts";
import { type BasicBlock, IRBuilder, type LoadInst, type StoreInst, sameValue } from "../../ir/index.ts";
import { eraseIfDead } from "../edit/erase.ts";
import { isAlwaysLoadable } from "../edit/speculate.ts";
import { isPadBlock } from "../edit/split.ts";
import { SSAUpdater } from "../edit/ssa.ts";
import type { LoopMemory } from "./loop-memory.ts";

type Access = LoadInst | StoreInst;

/** Returns how many locations were promoted. */
export function promoteLocations(
  loop: Loop,
  preheader: BasicBlock,
  memory: LoopMemory,
  dominators: DominatorTree,
): number {
  const exits = loop.exitBlocks();
  if (!memory.alwaysContinues || exits.length === 0 || exits.some(isPadBlock) || !loop.hasDedicatedExits()) return 0;
  // Another thread that waits for the value must not be kept waiting.
  if (memory.accesses.some((at) => at.opcode === "fence" || at.opcode === "cmpxchg" || at.opcode === "atomicrmw"))
    return 0;
  let count = 0;
  for (const store of memory.accesses) {
    if (store.opcode !== "store" || store.erased || !store.isSimple || !loop.isInvariant(store.pointer)) continue;
    // No write is added: this one comes before every exit.
    if (!exits.every((exit) => dominators.dominates(store.block, exit))) continue;
    const touching = memory.touching(store, ModRef.readwrite);
    const group = touching?.filter(
      (at): at is Access =>
        (at.opcode === "load" || at.opcode === "store") &&
        at.isSimple &&
        at.accessType === store.accessType &&
        sameValue(at.pointer, store.pointer),
    );
    if (group === undefined || group.length !== touching?.length || !group.includes(store)) continue;
    // Type tags tell accesses apart, so what does not alias one of the group might alias another.
    if (
      group.some(
        (at) => at.getMetadata("tbaa") !== store.getMetadata("tbaa") || at.align !== store.align || hasScopes(at),
      )
    )
      continue;
    if (!group.some((at) => memory.certain.has(at)) && !(memory.speculates && isAlwaysLoadable(store.pointer, store)))
      continue;
    promote(group, store, preheader, exits);
    count++;
  }
  return count;
}

function hasScopes(access: Access): boolean {
  return access.getMetadata("noalias") !== null || access.getMetadata("alias.scope") !== null;
}

/** `group` is in the order of the loop's blocks and instructions. */
function promote(
  group: readonly Access[],
  model: StoreInst,
  preheader: BasicBlock,
  exits: readonly BasicBlock[],
): void {
  const { pointer, accessType, align } = model;
  const tag = model.getMetadata("tbaa");
  const initial = new IRBuilder(preheader.terminator).load(accessType, pointer, { name: "promoted", align });
  initial.setMetadata("tbaa", tag);
  const updater = new SSAUpdater(accessType, "promoted");
  updater.define(preheader, initial);
  for (const access of group) if (access.opcode === "store") updater.define(access.block, access.value);
  for (const exit of exits) {
    const builder = new IRBuilder(exit.firstInsertionPoint ?? exit.terminator);
    builder.store(updater.valueAtStart(exit), pointer, { align }).setMetadata("tbaa", tag);
  }
  // A stored value may be one of the loads, so they are replaced only once every phi has its operands.
  // Meanwhile each holds its value as its operand, where it follows any replacement.
  for (const [index, access] of group.entries()) {
    const previous = group[index - 1];
    if (access.opcode === "load")
      access.setOperand(
        0,
        previous?.parent === access.parent ? previous.operand(0) : updater.valueAtStart(access.block),
      );
  }
  updater.finish();
  for (const access of group) if (access.opcode === "load") access.replaceAllUsesWith(access.operand(0));
  for (const access of group) access.erase();
  eraseIfDead(initial);
}
