/**
 * Tells which calls can become plain code, without copying or changing anything. A helper that goes on to call
 * something unknown, or that searches, would end a SCoP whether it is inlined or not, so it is left alone.
 */

import { DominatorTree, LoopInfo, mayWrite, predecessorsOf } from "../../analysis/index.ts";
import { type BasicBlock, type IRFunction, isOpcode, type Value } from "../../ir/index.ts";
import { preorder } from "../../support/graph/traversal.ts";
import { errnoEffect, locatesErrno, multipliesComplex } from "../../target/library-calls.ts";
import { explore } from "../edit/cfg.ts";
import { type InlineSite, inlinableCallee, isInlineSite, sizeOf } from "../edit/inline-legality.ts";
import { isSearch } from "./searches.ts";
import { unknownIn } from "./understood.ts";

/** The longest chain of calls that is followed. */
export const MAX_CALL_DEPTH = 24;
/** The largest helper, in instructions as the front end wrote them. */
const MAX_HELPER_SIZE = 1500;

/** Of a helper whose calls, error exits aside, can all become plain code. */
export interface Summary {
  readonly size: number;
  /** Whether it or one of its helpers has a loop. */
  readonly hasLoop: boolean;
}

/** Null for a function that is no such helper. Share one between the functions of a module, so that each is read once. */
export type HelperSummaries = Map<IRFunction, Summary | null>;

export function hasLoop(fn: IRFunction): boolean {
  return fn.blockCount > 1 && explore(fn).headers.size > 0;
}

export function summaryOf(call: InlineSite, summaries: HelperSummaries, depth = 0): Summary | null {
  const callee = inlinableCallee(call);
  if (callee === null || call.hasAttribute("noreturn") || depth > MAX_CALL_DEPTH) return null;
  let summary = summaries.get(callee);
  if (summary === undefined) {
    // A recursive call finds this.
    summaries.set(callee, null);
    const size = sizeOf(callee);
    const isBarred = size > MAX_HELPER_SIZE || unknownIn(callee) !== undefined;
    const calls = isBarred ? "opaque" : judgeCalls(returningBlocks(callee), summaries, depth + 1);
    const loops = calls !== "opaque" && hasLoop(callee) ? new LoopInfo(new DominatorTree(callee)).preorder() : [];
    summary =
      calls === "opaque" || loops.some(isSearch) ? null : { size, hasLoop: calls === "loops" || loops.length > 0 };
    summaries.set(callee, summary);
  }
  return summary;
}

/** The blocks on the ways from the entry to a return, without unwinding. */
function returningBlocks(fn: IRFunction): BasicBlock[] {
  if (fn.blockCount === 1) return fn.entry.terminator.opcode === "ret" ? [fn.entry] : [];
  const normal = reachedWithoutUnwinding(fn.entry, () => true);
  const returns = normal.filter((block) => block.terminator.opcode === "ret");
  const returning = new Set(preorder(returns, predecessorsOf));
  return normal.filter((block) => returning.has(block));
}

export function reachedWithoutUnwinding(start: BasicBlock, isInside: (block: BasicBlock) => boolean): BasicBlock[] {
  return preorder([start], ({ terminator }) =>
    (terminator.opcode === "invoke" ? [terminator.normalTarget] : terminator.successors).filter(isInside),
  );
}

/** Whether the calls in `blocks` become plain code, bring loops with them, or include one that stays unknown. */
export function judgeCalls(
  blocks: readonly BasicBlock[],
  summaries: HelperSummaries,
  depth = 0,
): "plain" | "loops" | "opaque" {
  let bringsLoops = false;
  for (const block of blocks)
    for (let at = block.first; at !== null; at = at.next) {
      if (!isInlineSite(at) || at.intrinsic !== null) continue;
      const summary = summaryOf(at, summaries, depth);
      if (summary === null && !mayBePlain(at)) return "opaque";
      bringsLoops ||= summary?.hasLoop ?? false;
    }
  return bringsLoops ? "loops" : "plain";
}

function mayBePlain(call: InlineSite): boolean {
  if (!mayWrite(call)) return true;
  if (call.opcode === "call" && (errnoEffect(call) !== undefined || locatesErrno(call) || multipliesComplex(call)))
    return true;
  // A function held in a parameter or a local variable may turn out to be a known helper.
  const { callee } = call;
  return callee.kind === "argument" || (isOpcode(callee, "load") && isLocal(callee.pointer));
}

/** A slot, or the target of a reference that is held in one. */
function isLocal(pointer: Value): boolean {
  return isOpcode(isOpcode(pointer, "load") ? pointer.pointer : pointer, "alloca");
}
