/**
 * A time loop that swaps two pointers in memory, as `std::swap` and `mem::swap` do with two vectors, gets a phi for
 * each. They are then like local variables that take turns. The stores stay, so only writes by others could tell the
 * difference.
 */

import { argumentHas } from "../../analysis/effects.ts";
import {
  BasicAliasAnalysis,
  DominatorTree,
  isFunctionLocal,
  type Loop,
  LoopInfo,
  locationOf,
  ModRef,
  mayWrite,
  predecessorsOf,
  underlyingObject,
  underlyingObjects,
} from "../../analysis/index.ts";
import { isCapturedBy } from "../../analysis/pointers.ts";
import {
  type Argument,
  type AttributeSet,
  type Instruction,
  IRBuilder,
  type IRFunction,
  i8,
  isCallLike,
  isOpcode,
  type LoadInst,
  type PhiInst,
  ptr,
  type StoreInst,
  type Type,
  type Use,
  type Value,
} from "../../ir/index.ts";
import { preorder } from "../../support/graph/traversal.ts";
import { constantOffset } from "../edit/address.ts";
import { instructionsOf } from "../edit/cfg.ts";
import { prependPhi } from "../edit/make.ts";
import { isAlwaysLoadable } from "../edit/speculate.ts";

const MAX_WRITES = 100;
/** How many functions are followed. `push` hands its vector down through about five. */
const MAX_HOLDERS = 16;

/** A store, and the load whose value it stores. */
interface Move {
  readonly store: StoreInst;
  readonly load: LoadInst;
}

/** A word that is moved as a pointer may be read as a length. */
function isSameCell(a: LoadInst | StoreInst, b: LoadInst | StoreInst): boolean {
  const layout = a.fn.module.dataLayout;
  const [first, second] = [a, b].map(({ pointer }) => constantOffset(pointer, layout));
  const isWord = ({ accessType: type }: LoadInst | StoreInst): boolean => type === ptr || type === layout.intPtrType();
  const isAlike = a.accessType === b.accessType || (isWord(a) && isWord(b));
  return isAlike && first.base === second.base && first.offset === second.offset;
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

/** The contents of the two cells, read as `type`. */
function phisFor(loop: Loop, swap: readonly Move[], type: Type): PhiInst[] {
  const [preheader, latch] = [loop.preheader() ?? loop.header, swap[0].store.block];
  const builder = new IRBuilder(preheader.terminator);
  const phis = swap.map(() => prependPhi(loop.header, type, ""));
  for (const [at, { store }] of swap.entries()) {
    const { base, offset } = constantOffset(store.pointer, store.fn.module.dataLayout);
    const cell: Value = offset === 0 ? base : builder.gep(i8, base, [offset]);
    phis[at].addIncoming(builder.load(type, cell, { align: store.align ?? undefined }), preheader);
    phis[at].addIncoming(phis[1 - at], latch);
  }
  return phis;
}

function forward(loop: Loop, swap: readonly Move[], loads: readonly LoadInst[]): void {
  const [{ store: first }] = swap;
  const cellOf = (load: LoadInst): number => swap.findIndex(({ store }) => isSameCell(store, load));
  const own = loads.filter(
    (load) => !load.erased && !(load.block === first.block && first.comesBefore(load)) && cellOf(load) >= 0,
  );
  // Lengths are exchanged as numbers. LLVM would lose what it knows of them on the way through pointers.
  const isMoved = (load: LoadInst): boolean => load.hasOneUse && swap.some((move) => move.load === load);
  const read = own.filter((load) => !isMoved(load));
  const type = read[0]?.type ?? first.accessType;
  if (read.some((load) => load.type !== type)) return;
  const phis = phisFor(loop, swap, type);
  for (const load of read) load.replaceAndErase(phis[cellOf(load)]);
  for (const { store, load } of swap.filter((move) => !move.load.erased)) {
    store.value = phis[cellOf(load)];
    load.erase();
  }
}

/** Whether a callee keeps no more of an argument than its address, or the right to read through it. */
function isLentToRead({ user, index }: Use): boolean {
  const keepsLittle = (attributes: AttributeSet): boolean =>
    attributes.get("captures")?.args.every(({ terms }) => terms.every((term) => term !== "provenance")) ?? false;
  return isCallLike(user) && index < user.argCount && argumentHas(user, index, keepsLittle);
}

/** For a debugger, rustc copies each parameter to a slot that the program never reads. */
const isSpill = ({ user }: Use): boolean =>
  isOpcode(user, "store") && isOpcode(user.pointer, "alloca") && user.pointer.hasOneUse;

/** The parameter that an argument becomes, in a body that is sure to be the one that runs. */
function parameterFor({ user, index }: Use): Argument | undefined {
  const callee = isCallLike(user) && index < user.argCount ? user.calledFunction : null;
  if (callee === null || callee.isDeclaration || callee.isInterposable) return undefined;
  callee.materialise();
  return callee.args[index];
}

/** Whether, until the loop ends, no pointer in memory can be used to write to a local object. Its destructor comes later. */
function isPrivateUntil(loop: Loop, object: Value): boolean {
  const earlier = new Set(preorder([loop.header], predecessorsOf));
  const holders = new Set([object]);
  const counts = (use: Use): boolean => {
    const { user } = use;
    const isLater = user.kind === "instruction" && user.fn === loop.header.fn && !earlier.has(user.block);
    if (isLater || isLentToRead(use) || isSpill(use)) return false;
    const parameter = parameterFor(use);
    if (parameter === undefined || parameter.parent === loop.header.fn) return true;
    return holders.add(parameter).size > MAX_HOLDERS;
  };
  for (const holder of holders) if (isCapturedBy(holder, counts)) return false;
  return isFunctionLocal(object);
}

const isThroughLoadedPointer = (write: Instruction): boolean =>
  write.opcode === "store" &&
  write.isSimple &&
  underlyingObjects(write.pointer).every((base) => isOpcode(base, "load"));

function mayOverlapPartly(swap: readonly Move[], aliases: BasicAliasAnalysis): boolean {
  const [a, b] = swap.map(({ store }) => locationOf(store));
  return swap.some(({ store }) => store.align < (a.size ?? 0)) && aliases.alias(a, b) !== "no";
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
      !mayOverlapPartly(swap, aliases) &&
      swap.every(({ store }) => {
        const isPrivate = isPrivateUntil(loop, underlyingObject(store.pointer));
        return writes.every(
          (write) =>
            swap.some((move) => move.store === write) ||
            (isPrivate && isThroughLoadedPointer(write)) ||
            (aliases.modRef(write, locationOf(store)) & ModRef.write) === 0,
        );
      });
    const loads = instructions.filter((load): load is LoadInst => load.opcode === "load" && load.isSimple);
    for (const swap of swaps.filter(isAlone)) forward(loop, swap, loads);
  }
}
