/**
 * Three kinds of short loop are unrolled completely. One walks a list on the stack, as `std::min({a, b, c})` does, and
 * the list can then become values. One exchanges the words of two objects, as Rust's `swap` does, and hides which
 * pointers take turns. The last visits a cell's neighbours, which wrap around, and would cut its statements into too
 * many pieces. Other loops stay: those are the model's to reorder.
 */

import { DominatorTree, type Loop, LoopInfo, ScalarEvolution, underlyingObject } from "../../analysis/index.ts";
import {
  type BasicBlock,
  type Instruction,
  type IRFunction,
  isOpcode,
  type PhiInst,
  type Value,
} from "../../ir/index.ts";
import { isCheapToCopy } from "../edit/clone.ts";
import { constantTripsOf } from "./counters.ts";
import type { Unrolling } from "./unroll.ts";

const MAX_USERS = 32;

interface Kind {
  /** Whether a header's phi marks a loop of this kind. */
  readonly marks: (phi: PhiInst) => boolean;
  /** The most times that the header may run. */
  readonly trips: number;
  readonly blocks: number;
  readonly blockSize: number;
  readonly leastDepth: number;
}

function startsInSlot(phi: PhiInst): boolean {
  return phi.type.kind === "ptr" && phi.operandUses.some(({ value }) => isOpcode(underlyingObject(value), "alloca"));
}

function exchangesWords(phi: PhiInst): boolean {
  const isIndexed = (pointer: Value): boolean => isOpcode(pointer, "getelementptr") && pointer.operands.at(-1) === phi;
  const isMove = (store: Instruction): boolean =>
    store.opcode === "store" &&
    isOpcode(store.value, "load") &&
    store.value.type.kind === "ptr" &&
    isIndexed(store.value.pointer);
  const cells = phi.type.kind === "int" ? phi.instructionUsers.filter(isIndexed) : [];
  return cells.length === 2 && cells.every((cell) => cell.instructionUsers.some(isMove));
}

/** Whether a counter starts at -1, and is a term of a remainder. */
function wrapsAround(phi: PhiInst): boolean {
  if (!phi.operands.some((value) => value.kind === "int" && value.isAllOnes)) return false;
  const users = new Set(phi.instructionUsers);
  for (const user of users)
    if (users.size < MAX_USERS && (user.opcode === "add" || user.opcode === "sext"))
      for (const next of user.instructionUsers) users.add(next);
  return [...users].some(({ opcode }) => opcode === "srem" || opcode === "urem");
}

const KINDS: readonly Kind[] = [
  { marks: startsInSlot, trips: 9, blocks: 4, blockSize: 16, leastDepth: 1 },
  { marks: exchangesWords, trips: 9, blocks: 4, blockSize: 16, leastDepth: 1 },
  { marks: wrapsAround, trips: 4, blocks: 32, blockSize: 96, leastDepth: 2 },
];

export function shortLoops(fn: IRFunction): Unrolling[] {
  const marked = fn.blocks.flatMap((header) => {
    const kind = header.first?.opcode === "phi" ? KINDS.find(({ marks }) => header.phis.some(marks)) : undefined;
    return kind === undefined ? [] : [{ header, kind }];
  });
  if (marked.length === 0) return [];
  const loops = new LoopInfo(new DominatorTree(fn));
  const evolution = new ScalarEvolution(loops);
  return marked.flatMap(({ header, kind }) => {
    const loop = loops.loopOf(header);
    if (loop?.header !== header || !loop.isInnermost || loop.blocks.length > kind.blocks) return [];
    const isCheap = (block: BasicBlock): boolean =>
      block.terminator.opcode === "br" && isCheapToCopy(block, kind.blockSize);
    const trips =
      loop.depth >= kind.leastDepth && loop.blocks.every(isCheap) ? evolution.constantTripCount(loop) : null;
    return trips === null || trips > kind.trips ? [] : [{ loop, factor: Number(trips), isComplete: true }];
  });
}

const TINY_COPIES = 9;

/**
 * For code that no later compiler will unroll: the innermost loops over a cell's neighbours or a point's coordinates,
 * each of whose copies then has constant offsets and conditions.
 */
export function tinyLoops(fn: IRFunction, mostTrips: (loop: Loop) => number): Unrolling[] {
  const isTiny = (nest: Loop): boolean => {
    const counts = nest.preorder().map(constantTripsOf);
    return (
      counts.every((count) => count >= 1 && count <= mostTrips(nest)) && counts.reduce((a, b) => a * b) <= TINY_COPIES
    );
  };
  // The header runs once more, to find that its test fails.
  return new LoopInfo(new DominatorTree(fn))
    .preorder()
    .filter(isTiny)
    .map((loop) => ({ loop, factor: constantTripsOf(loop) + 1, isComplete: true }));
}
