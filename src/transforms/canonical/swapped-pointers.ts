/**
 * A time loop that swaps two pointers in memory, as `std::swap` does with two vectors, gets a phi for each. They are
 * then like local variables that take turns. The stores stay, so only writes by others could tell the difference.
 */

import {
  BasicAliasAnalysis,
  DominatorTree,
  type Loop,
  LoopInfo,
  locationOf,
  ModRef,
  mayWrite,
} from "../../analysis/index.ts";
import { IRBuilder, type IRFunction, i8, isOpcode, type LoadInst, type StoreInst, type Value } from "../../ir/index.ts";
import { constantOffset } from "../edit/address.ts";
import { instructionsOf } from "../edit/cfg.ts";
import { prependPhi } from "../edit/make.ts";
import { isAlwaysLoadable } from "../edit/speculate.ts";

const MAX_WRITES = 100;

/** A store, and the load whose value it stores. */
interface Move {
  readonly store: StoreInst;
  readonly load: LoadInst;
}

function isSameCell(a: LoadInst | StoreInst, b: LoadInst | StoreInst): boolean {
  const [first, second] = [a, b].map(({ pointer }) => constantOffset(pointer, a.fn.module.dataLayout));
  return a.accessType === b.accessType && first.base === second.base && first.offset === second.offset;
}

/** The pairs of pointers that the last block of a loop exchanges. */
function swapsIn(loop: Loop): Move[][] {
  const moves = (loop.latch()?.instructions ?? []).flatMap((store) => {
    if (store.opcode !== "store" || !store.isSimple || store.value.type.kind !== "ptr") return [];
    const load = store.value;
    const isMove = isOpcode(load, "load") && load.isSimple && load.block === store.block;
    const isFixed = loop.isInvariant(constantOffset(store.pointer, store.fn.module.dataLayout).base);
    return isMove && isFixed && isAlwaysLoadable(store.pointer, store) ? [{ store, load }] : [];
  });
  return moves.flatMap((first, at) => {
    const second = moves
      .slice(at + 1)
      .find(({ store, load }) => isSameCell(store, first.load) && isSameCell(load, first.store));
    return second?.load.comesBefore(first.store) ? [[first, second]] : [];
  });
}

function forward(loop: Loop, swap: readonly Move[], loads: readonly LoadInst[]): void {
  const [preheader, latch] = [loop.preheader() ?? loop.header, swap[0].store.block];
  const builder = new IRBuilder(preheader.terminator);
  const phis = swap.map(({ store }) => prependPhi(loop.header, store.accessType, ""));
  for (const [at, { store }] of swap.entries()) {
    const { base, offset } = constantOffset(store.pointer, store.fn.module.dataLayout);
    const cell: Value = offset === 0 ? base : builder.gep(i8, base, [offset]);
    phis[at].addIncoming(builder.load(store.accessType, cell, { align: store.align ?? undefined }), preheader);
    phis[at].addIncoming(phis[1 - at], latch);
  }
  for (const load of loads) {
    if (load.erased || (load.block === latch && swap[0].store.comesBefore(load))) continue;
    const at = swap.findIndex(({ store }) => isSameCell(store, load));
    if (at >= 0) load.replaceAndErase(phis[at]);
  }
}

/** Loops must be in `loop-simplify` form. If the two cells of a swap are one, the phis are equal and still right. */
export function forwardSwappedPointers(fn: IRFunction): void {
  const isMove = (store: Value): boolean =>
    isOpcode(store, "store") && store.value.type.kind === "ptr" && isOpcode(store.value, "load");
  if (!fn.instructions.some(isMove)) return;
  for (const loop of new LoopInfo(new DominatorTree(fn)).preorder()) {
    const swaps = loop.isInnermost || !loop.isSimplified() ? [] : swapsIn(loop);
    if (swaps.length === 0) continue;
    const instructions = instructionsOf(loop.blocks);
    const writes = instructions.filter(mayWrite);
    if (writes.length > MAX_WRITES) continue;
    const aliases = new BasicAliasAnalysis(fn);
    const isAlone = (swap: readonly Move[]): boolean =>
      writes.every(
        (write) =>
          swap.some(({ store }) => store === write) ||
          swap.every(({ store }) => (aliases.modRef(write, locationOf(store)) & ModRef.write) === 0),
      );
    const loads = instructions.filter((load): load is LoadInst => load.opcode === "load" && load.isSimple);
    for (const swap of swaps.filter(isAlone)) forward(loop, swap, loads);
  }
}
