import { DominatorTree, type Loop, LoopInfo } from "../../analysis/index.ts";
import type { IRFunction } from "../../ir/index.ts";
import { isSearch } from "./searches.ts";
import { type HelperSummaries, hasLoop, judgeCalls, reachedWithoutUnwinding } from "./summaries.ts";

/**
 * Whether `fn` is worth copying and canonicalising: once its helpers are inlined it will have a loop within a loop,
 * with no unknown call in either, and neither ending on what it finds in memory.
 */
export function mayHaveLoopNest(fn: IRFunction, summaries: HelperSummaries = new Map()): boolean {
  if (fn.isDeclaration || !hasLoop(fn)) return false;
  const isNest = (loop: Loop): boolean => {
    const calls = judgeCalls(
      reachedWithoutUnwinding(loop.header, (block) => loop.contains(block)),
      summaries,
    );
    return (calls === "loops" || (calls === "plain" && !loop.isInnermost)) && !loop.preorder().some(isSearch);
  };
  // A loop around an opaque one is opaque too, so the lowest two levels decide.
  const loops = new LoopInfo(new DominatorTree(fn)).postorder();
  return loops.some((loop) => loop.children.every((child) => child.isInnermost) && isNest(loop));
}
