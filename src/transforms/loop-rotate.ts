/** Turns a loop that tests at the top into a guard and a loop that tests at the bottom. */
import { dominatorsAnalysis, type Loop, type LoopInfo, loopsAnalysis, loopUnit } from "../analysis/index.ts";
import { type BasicBlock, constPoison, type Value } from "../ir/index.ts";
import type { Pass } from "../pass/index.ts";
import { absorbSuccessor, removeEdge } from "./edit/cfg.ts";
import { cloneInstruction, copyAsEnteredFrom, isCheapToCopy } from "./edit/clone.ts";
import { joinCopies } from "./edit/ssa.ts";
import { simplifyLoop, splitInLoops } from "./loop-simplify.ts";

/** How many instructions of the header may be copied for the guard. */
const MAX_HEADER = 16;

/** Says whether anything changed. `loops` and its dominators are kept up to date. */
function rotateLoop(loop: Loop, loops: LoopInfo, maxHeader = MAX_HEADER): boolean {
  const simplified = simplifyLoop(loop, loops);
  const { header } = loop;
  const [preheader, latch, test] = [loop.preheader(), loop.latch(), header.terminator];
  if (preheader === null || latch?.terminator.opcode !== "br" || latch.terminator.condition !== null) return simplified;
  if (test.opcode !== "br" || !loop.isExiting(header) || !isCheapToCopy(header, maxHeader)) return simplified;
  // A loop that was rotated before must not go round again.
  const beforeLatch = latch.size === 1 ? latch.singlePredecessor : null;
  if (beforeLatch !== null && loop.isExiting(beforeLatch)) return simplified;
  let body = loop.contains(test.trueTarget) ? test.trueTarget : test.falseTarget;
  if (!body.hasOneUse) body = splitInLoops(body, [header], "body", loop, loops);

  copyTest(header, preheader);
  forgetHeaderValues(loop);
  const { dominators } = loops;
  for (const child of [...dominators.children(header)]) dominators.setImmediateDominator(child, preheader);
  dominators.remove(header);
  loops.setHeader(loop, body);
  loops.setLoopOf(header, null);
  test.setMetadata("llvm.loop", latch.terminator.getMetadata("llvm.loop"));
  absorbSuccessor(latch);
  simplifyLoop(loop, loops);
  return true;
}

/** Runs the header's first iteration at the end of the preheader, which then bypasses it. */
function copyTest(header: BasicBlock, preheader: BasicBlock): void {
  preheader.terminator.erase();
  const map = copyAsEnteredFrom(preheader, header, preheader);
  const mapped = (value: Value): Value => map.get(value) ?? value;
  const guard = cloneInstruction(header.terminator, map);
  guard.remap(mapped);
  preheader.append(guard);
  for (const target of header.successors)
    for (const phi of target.phis) phi.addIncoming(mapped(phi.incomingValueFor(header)), preheader);
  removeEdge(preheader, header);
  for (const original of header.instructions) if (original.hasUses) joinCopies(original, mapped(original), preheader);
}

/** The header now runs after the body, so the body's debug records may no longer speak of its values. */
function forgetHeaderValues({ header, blocks }: Loop): void {
  if (header.fn.subprogram === null) return;
  const forget = (value: Value): Value | undefined =>
    value.kind === "instruction" && value.parent === header ? constPoison(value.type) : undefined;
  for (const block of blocks)
    if (block !== header) for (let at = block.firstNonPhi; at !== null; at = at.next) at.remap(forget);
}

export const loopRotatePass: Pass<Loop> = {
  name: "loop-rotate",
  description: "Move a loop's test to its bottom",
  unit: loopUnit,
  isLocal: true,
  requires: [loopsAnalysis],
  preserves: [dominatorsAnalysis, loopsAnalysis],
  run: (loop, context) => rotateLoop(loop, context.get(loopsAnalysis)),
};

export const uncopyingLoopRotatePass: Pass<Loop> = {
  ...loopRotatePass,
  name: "loop-rotate<no-header-duplication>",
  run: (loop, context) => rotateLoop(loop, context.get(loopsAnalysis), 0),
};
