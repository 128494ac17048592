/**
 * Unrolls the short loops that walk a list on the stack, as `std::min({a, b, c})` does, so that the list can become
 * values. Loops that index a local array stay: those are the model's to reorder.
 */
import { DominatorTree, type Loop, LoopInfo, ScalarEvolution, underlyingObject } from "../../analysis/index.ts";
import { type BasicBlock, type IRFunction, isOpcode, type PhiInst, type Value } from "../../ir/index.ts";
import { cloneBlocks, isCheapToCopy, type ValueMap } from "../edit/clone.ts";
import { closeValues } from "../lcssa.ts";
import { simplifyLoop } from "../loop-simplify.ts";

const MAX_TRIPS = 9;
const MAX_BLOCKS = 4;
const MAX_BLOCK_SIZE = 16;

function startsInSlot(phi: PhiInst): boolean {
  return phi.type.kind === "ptr" && phi.operandUses.some(({ value }) => isOpcode(underlyingObject(value), "alloca"));
}

/** Returns how many loops were unrolled. Their tests are left for simplification to fold. */
export function unrollListWalks(fn: IRFunction): number {
  const headers = fn.blocks.filter((block) => block.first?.opcode === "phi" && block.phis.some(startsInSlot));
  if (headers.length === 0) return 0;
  const loops = new LoopInfo(new DominatorTree(fn));
  const evolution = new ScalarEvolution(loops);
  const walks = headers.flatMap((header) => {
    const loop = loops.loopOf(header);
    if (loop?.header !== header || !loop.isInnermost || loop.blocks.length > MAX_BLOCKS) return [];
    if (!loop.blocks.every((block) => block.terminator.opcode === "br" && isCheapToCopy(block, MAX_BLOCK_SIZE)))
      return [];
    const trips = evolution.constantTripCount(loop);
    return trips === null || trips > MAX_TRIPS ? [] : [{ loop, trips: Number(trips) }];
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
