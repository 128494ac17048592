/** Gives each loop a preheader, a single latch, and exit blocks that only it leads to. */
import { DominatorTree, dominatorsAnalysis, type Loop, LoopInfo, loopsAnalysis } from "../analysis/index.ts";
import type { BasicBlock, IRFunction } from "../ir/index.ts";
import { functionUnit, type Pass } from "../pass/index.ts";
import { counted } from "./counted.ts";
import { suffixed } from "./edit/make.ts";
import { canSplitEdges, splitPredecessors } from "./edit/split.ts";

/** Returns how many loops changed. `loops` and its dominators are kept up to date. */
export function simplifyLoops(fn: IRFunction, loops = new LoopInfo(new DominatorTree(fn))): number {
  return loops.postorder().filter((loop) => simplifyLoop(loop, loops)).length;
}

/** Unwinding edges and computed jumps cannot be split, so a loop with those may stay short of the form. */
export function simplifyLoop(loop: Loop, loops: LoopInfo): boolean {
  const { header } = loop;
  const before = header.fn.blockCount;
  const isInside = (block: BasicBlock): boolean => loop.contains(block);
  const entering = header.predecessors.filter((block) => !isInside(block));
  if (loop.preheader() === null && canSplitEdges(entering, header))
    splitInLoops(header, entering, "preheader", loop.parent, loops);
  for (const exit of loop.exitBlocks()) {
    const sources = exit.predecessors;
    const inside = sources.filter(isInside);
    if (inside.length < sources.length && canSplitEdges(inside, exit))
      splitInLoops(exit, inside, "loopexit", loops.commonLoop(header, exit), loops);
  }
  const latches = header.predecessors.filter(isInside);
  if (latches.length > 1 && canSplitEdges(latches, header)) {
    const latch = splitInLoops(header, latches, "backedge", loop, loops);
    latch.insertAfter(latches[latches.length - 1]);
    for (const { terminator } of latches) {
      const hints = terminator.getMetadata("llvm.loop");
      if (hints !== null) latch.terminator.setMetadata("llvm.loop", hints);
      terminator.setMetadata("llvm.loop", null);
    }
  }
  return header.fn.blockCount > before;
}

/** Like `splitPredecessors`, but puts the new block in `owner` and in the dominator tree. */
export function splitInLoops(
  target: BasicBlock,
  sources: readonly BasicBlock[],
  suffix: string,
  owner: Loop | null,
  loops: LoopInfo,
): BasicBlock {
  const { dominators } = loops;
  const block = splitPredecessors(target, sources, suffixed(target.name, suffix));
  loops.setLoopOf(block, owner);
  const reachable = sources.filter((source) => dominators.isReachable(source));
  dominators.setImmediateDominator(
    block,
    reachable.reduce((a, b) => dominators.nearestCommonDominator(a, b) ?? a),
  );
  if (target.predecessors.every((source) => source === block || dominators.dominates(target, source)))
    dominators.setImmediateDominator(target, block);
  return block;
}

export const loopSimplifyPass: Pass = {
  name: "loop-simplify",
  description: "Give loops preheaders, single latches and dedicated exits",
  unit: functionUnit,
  isLocal: true,
  requires: [loopsAnalysis],
  preserves: [dominatorsAnalysis, loopsAnalysis],
  run: (fn, context) => counted(context, "loops changed", simplifyLoops(fn, context.get(loopsAnalysis))),
};
