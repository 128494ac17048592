/** Gives each loop a preheader, a single latch, and exit blocks that only it leads to. */
import { DominatorTree, dominatorsAnalysis, type Loop, LoopInfo, loopsAnalysis } from "../analysis/index.ts";
import type { BasicBlock, IRFunction } from "../ir/index.ts";
import { functionUnit, type Pass } from "../pass/index.ts";
import { counted } from "./counted.ts";
import { suffixed } from "./edit/make.ts";
import { canSplitEdges, splitPredecessors } from "./edit/split.ts";

/**
 * Returns how many blocks were added. `loops` and its dominators are kept up to date. Unwinding edges and computed
 * jumps cannot be split, so a loop with those may stay short of the form.
 */
export function simplifyLoops(fn: IRFunction, loops = new LoopInfo(new DominatorTree(fn))): number {
  const before = fn.blockCount;
  for (const loop of loops.postorder()) simplifyLoop(loop, loops);
  if (fn.blockCount > before) loops.dominators.recompute();
  return fn.blockCount - before;
}

/** Keeps `loops` up to date, but not the dominators. */
export function simplifyLoop(loop: Loop, loops: LoopInfo): void {
  const split = (target: BasicBlock, sources: BasicBlock[], suffix: string): BasicBlock | null => {
    if (!canSplitEdges(sources, target)) return null;
    const block = splitPredecessors(target, sources, suffixed(target.name, suffix));
    loops.setLoopOf(block, suffix === "preheader" ? loop.parent : loops.commonLoop(sources[0], target));
    return block;
  };
  const header = loop.header;
  if (loop.preheader() === null)
    split(
      header,
      header.predecessors.filter((block) => !loop.contains(block)),
      "preheader",
    );
  for (const exit of loop.exitBlocks()) {
    const sources = exit.predecessors;
    const inside = sources.filter((block) => loop.contains(block));
    if (inside.length < sources.length) split(exit, inside, "loopexit");
  }
  const latches = header.predecessors.filter((block) => loop.contains(block));
  const latch = latches.length > 1 ? split(header, latches, "backedge") : null;
  if (latch === null) return;
  latch.insertAfter(latches[latches.length - 1]);
  for (const { terminator } of latches) {
    const hints = terminator.getMetadata("llvm.loop");
    if (hints !== null) latch.terminator.setMetadata("llvm.loop", hints);
    terminator.setMetadata("llvm.loop", null);
  }
}

export const loopSimplifyPass: Pass = {
  name: "loop-simplify",
  description: "Give loops preheaders, single latches and dedicated exits",
  unit: functionUnit,
  requires: [loopsAnalysis],
  preserves: [dominatorsAnalysis, loopsAnalysis],
  run: (fn, context) => counted(context, "blocks inserted", simplifyLoops(fn, context.get(loopsAnalysis))),
};
