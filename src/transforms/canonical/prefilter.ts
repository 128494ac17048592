/** Tells, without copying or changing anything, which functions are worth canonicalising. */
import { DominatorTree, type Loop, LoopInfo } from "../../analysis/index.ts";
import type { BasicBlock, IRFunction } from "../../ir/index.ts";
import { inlinableCallee, isInlineSite, sizeOf } from "../edit/inline-legality.ts";
import { HELPER_LIMITS, hasLoop } from "./helpers.ts";

/** What is known of helpers. Share one between the functions of a module, so that each helper is read once. */
export type HelperSummaries = Map<IRFunction, boolean>;

/** Whether `fn` has a loop within a loop, or will have once its helpers are inlined. */
export function mayHaveLoopNest(fn: IRFunction, summaries: HelperSummaries = new Map()): boolean {
  if (fn.isDeclaration || !hasLoop(fn)) return false;
  const isNest = (loop: Loop): boolean => !loop.isInnermost || callsLoop(loop.blocks, summaries, 0);
  return new LoopInfo(new DominatorTree(fn)).topLevel.some(isNest);
}

function callsLoop(blocks: readonly BasicBlock[], summaries: HelperSummaries, depth: number): boolean {
  for (const block of blocks)
    for (let at = block.first; at !== null; at = at.next) {
      const callee = isInlineSite(at) ? inlinableCallee(at) : null;
      if (callee !== null && bringsLoop(callee, summaries, depth)) return true;
    }
  return false;
}

function bringsLoop(helper: IRFunction, summaries: HelperSummaries, depth: number): boolean {
  const known = summaries.get(helper);
  if (known !== undefined || depth > HELPER_LIMITS.depth) return known ?? false;
  summaries.set(helper, false);
  const brings =
    sizeOf(helper) <= HELPER_LIMITS.rawInLoop && (hasLoop(helper) || callsLoop(helper.blocks, summaries, depth + 1));
  summaries.set(helper, brings);
  return brings;
}
