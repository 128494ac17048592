/**
 * Unrolls two kinds of short loop. One walks a list on the stack, as `std::min({a, b, c})` does, and the list can then
 * become values. The other visits a cell's neighbours, which wrap around, and would cut its statements into too many
 * pieces. Other loops stay: those are the model's to reorder.
 */
import {
  DominatorTree,
  type Loop,
  LoopInfo,
  mayUnroll,
  ScalarEvolution,
  underlyingObject,
} from "../../analysis/index.ts";
import { type BasicBlock, type IRFunction, isOpcode, type PhiInst, type Value } from "../../ir/index.ts";
import { cloneBlocks, isCheapToCopy, type ValueMap } from "../edit/clone.ts";
import { closeValues } from "../lcssa.ts";
import { simplifyLoop } from "../loop-simplify.ts";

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
  { marks: wrapsAround, trips: 4, blocks: 32, blockSize: 96, leastDepth: 2 },
];

/** Returns how many loops were unrolled. Their tests are left for simplification to fold. */
export function unrollShortLoops(fn: IRFunction): number {
  const marked = fn.blocks.flatMap((header) => {
    const kind = header.first?.opcode === "phi" ? KINDS.find(({ marks }) => header.phis.some(marks)) : undefined;
    return kind === undefined ? [] : [{ header, kind }];
  });
  if (marked.length === 0) return 0;
  const loops = new LoopInfo(new DominatorTree(fn));
  const evolution = new ScalarEvolution(loops);
  const walks = marked.flatMap(({ header, kind }) => {
    const loop = loops.loopOf(header);
    if (loop?.header !== header || !loop.isInnermost || !mayUnroll(loop) || loop.blocks.length > kind.blocks) return [];
    const isCheap = (block: BasicBlock): boolean =>
      block.terminator.opcode === "br" && isCheapToCopy(block, kind.blockSize);
    const trips =
      loop.depth >= kind.leastDepth && loop.blocks.every(isCheap) ? evolution.constantTripCount(loop) : null;
    return trips === null || trips > kind.trips ? [] : [{ loop, trips: Number(trips) }];
  });
  // Peeling leaves the analyses stale, so all loops are prepared first.
  for (const { loop } of walks) simplifyLoop(loop, loops);
  closeValues(
    walks.flatMap(({ loop }) => loop.blocks.flatMap((block) => block.instructions)),
    loops,
  );
  for (const { loop, trips } of walks) {
    const [preheader, latch, exits] = [loop.preheader(), loop.latch(), loop.exitBlocks()];
    if (preheader === null || latch === null) continue;
    let entering = preheader;
    for (let trip = 0; trip < trips; trip++) entering = peel(loop, entering, latch, exits);
  }
  return walks.length;
}

/** Puts a copy of one iteration between `entering` and the loop, and returns the copy's latch. */
function peel(
  { header, blocks }: Loop,
  entering: BasicBlock,
  latch: BasicBlock,
  exits: readonly BasicBlock[],
): BasicBlock {
  const map: ValueMap = new Map();
  const copies = cloneBlocks(blocks, header.fn, map, header);
  const copyOf = (block: BasicBlock): BasicBlock => copies[blocks.indexOf(block)];
  const mapped = (value: Value): Value => map.get(value) ?? value;
  const [first, last] = [copyOf(header), copyOf(latch)];
  for (const phi of exits.flatMap((exit) => exit.phis))
    for (const { value, block } of phi.incoming)
      if (blocks.includes(block)) phi.addIncoming(mapped(value), copyOf(block));
  for (const phi of header.phis) {
    phi.removeIncoming(entering);
    phi.addIncoming(mapped(phi.incomingValueFor(latch)), last);
  }
  for (const phi of first.phis) phi.removeIncoming(last);
  last.terminator.replaceOperand(first, header);
  last.terminator.setMetadata("llvm.loop", null);
  entering.terminator.replaceOperand(header, first);
  return last;
}
