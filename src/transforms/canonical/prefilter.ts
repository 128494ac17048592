import { DominatorTree, type Loop, LoopInfo } from "../../analysis/index.ts";
import type { IRFunction } from "../../ir/index.ts";
import { plainlyJumpsOnlyForwards } from "../../ir/text/unparsed.ts";
import { isSearch, mayBeCounted } from "./searches.ts";
import { type HelperSummaries, hasLoop, judgeCalls, reachedWithoutUnwinding } from "./summaries.ts";
import { stopsVectoriser, sumsCostlyTerms } from "./vectoriser-obstacles.ts";

/**
 * Whether `fn` is worth copying and canonicalising: once its helpers are inlined it will have a loop within a loop,
 * or one that LLVM cannot vectorise, with no unknown call in it, and no search of text or of a list.
 */
export function mayHaveLoopNest(fn: IRFunction, summaries: HelperSummaries = new Map()): boolean {
  if (fn.isDeclaration || plainlyJumpsOnlyForwards(fn) || !hasLoop(fn)) return false;
  const isNest = (loop: Loop): boolean => {
    const calls = judgeCalls(
      reachedWithoutUnwinding(loop.header, (block) => loop.contains(block)),
      summaries,
    );
    if (calls === "opaque" || !mayBeCounted(loop)) return false;
    const isBeyondLlvm = calls === "loops" || !loop.isInnermost || stopsVectoriser(loop) || sumsCostlyTerms(loop);
    return isBeyondLlvm && !loop.preorder().some(isSearch);
  };
  // A loop around an opaque one is opaque too, so the lowest two levels decide.
  const loops = new LoopInfo(new DominatorTree(fn)).postorder();
  return loops.some((loop) => loop.children.every((child) => child.isInnermost) && isNest(loop));
}
