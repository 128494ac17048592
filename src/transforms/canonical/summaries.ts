/**
 * Tells which calls can become plain code, without copying or changing anything. A helper that goes on to call
 * something unknown, or that searches, would end a SCoP whether it is inlined or not, so it is left alone.
 */

import { DominatorTree, type Loop, LoopInfo, mayWrite, predecessorsOf } from "../../analysis/index.ts";
import { type BasicBlock, type IRFunction, isOpcode, type Value } from "../../ir/index.ts";
import { preorder } from "../../support/graph/traversal.ts";
import { isElementary } from "../../target/libm.ts";
import { errnoEffect, isSincos, locatesErrno, multipliesComplex } from "../../target/library-calls.ts";
import { explore } from "../edit/cfg.ts";
import { type InlineSite, inlinableCallee, isInlineSite, sizeOf } from "../edit/inline-legality.ts";
import { isIndirectCall, likelyTargets, UNEXPECTED } from "./callbacks.ts";
import { isPush } from "./push-calls.ts";
import { isSearch } from "./searches.ts";
import { unknownIn } from "./understood.ts";
import { setsErrno } from "./vectoriser-obstacles.ts";

/** The longest chain of calls that is followed. */
export const MAX_CALL_DEPTH = 24;
/** The largest helper, in instructions as the front end wrote them. */
const MAX_HELPER_SIZE = 4000;

/** In a helper with its own helpers. Code with more is a parser or an interpreter, not arithmetic. */
const MAX_BRANCHES = 120;

/** Of a helper whose calls, error exits aside, can all become plain code. */
export interface Summary {
  readonly size: number;
  /** Whether it or one of its helpers has a loop, or calls a function such as `exp` or `sqrt`, which LLVM does not vectorise. */
  readonly hasLoop: boolean;
  /** How many loops with loops in them it has, with its helpers. Those are optimised where they stand. */
  readonly nests: number;
  /** How many conditional branches, likewise. */
  readonly branches: number;
}

/** Null for a function that is no such helper. Share one between the functions of a module, so that each is read once. */
export type HelperSummaries = Map<IRFunction, Summary | null>;

export function hasLoop(fn: IRFunction): boolean {
  return fn.blockCount > 1 && explore(fn).headers.size > 0;
}

export function summaryOf(call: InlineSite, summaries: HelperSummaries, depth = 0): Summary | null {
  const callee = inlinableCallee(call);
  return callee === null || call.hasAttribute("noreturn") ? null : summarise(callee, summaries, depth);
}

export function summarise(callee: IRFunction, summaries: HelperSummaries, depth = 0): Summary | null {
  if (depth > MAX_CALL_DEPTH) return null;
  let summary = summaries.get(callee);
  if (summary === undefined) {
    // A recursive call finds this.
    summaries.set(callee, null);
    const size = sizeOf(callee);
    summary = size > MAX_HELPER_SIZE || unknownIn(callee) !== undefined ? null : read(callee, size, summaries, depth);
    summaries.set(callee, summary);
  }
  return summary;
}

function read(callee: IRFunction, size: number, summaries: HelperSummaries, depth: number): Summary | null {
  const blocks = returningBlocks(callee);
  const calls = judgeCalls(blocks, summaries, depth + 1);
  if (calls === "opaque") return null;
  const loops = hasLoop(callee) ? new LoopInfo(new DominatorTree(callee)).preorder() : [];
  const branches = branchesIn(blocks, summaries);
  if (branches > MAX_BRANCHES || loops.some(isSearch)) return null;
  const own = loops.filter(({ depth, isInnermost }) => depth === 1 && !isInnermost).length;
  return {
    size,
    hasLoop: calls === "loops" || loops.length > 0,
    nests: own + inHelpers("nests", blocks, summaries),
    branches,
  };
}

/** The total over the calls of helpers that have been summarised. */
export function inHelpers(
  count: "nests" | "branches",
  blocks: readonly BasicBlock[],
  summaries: HelperSummaries,
): number {
  const calls = blocks.flatMap(({ instructions }) => instructions.filter(isInlineSite));
  return calls.reduce(
    (sum, { calledFunction }) => sum + ((calledFunction && summaries.get(calledFunction)?.[count]) ?? 0),
    0,
  );
}

function branchesIn(blocks: readonly BasicBlock[], summaries: HelperSummaries): number {
  const own = blocks.reduce(
    (sum, { terminator }) => sum + (terminator.opcode === "invoke" ? 0 : Math.max(0, terminator.successors.length - 1)),
    0,
  );
  return own + inHelpers("branches", blocks, summaries);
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
      bringsLoops ||= isElementary(at) || setsErrno(at);
      if (!isInlineSite(at) || at.intrinsic !== null) continue;
      const summary = summaryOf(at, summaries, depth);
      if (summary === null && !isArithmetic(at) && !mayCallHelper(at, summaries, depth)) return "opaque";
      bringsLoops ||= summary?.hasLoop ?? false;
    }
  return bringsLoops ? "loops" : "plain";
}

/** Whether a call that is not inlined may still be part of a model. */
export function isArithmetic(call: InlineSite): boolean {
  if (call.intrinsic !== null || !mayWrite(call) || call.attributes.string(UNEXPECTED) !== null) return true;
  if (isPush(call) || isSincos(call)) return true;
  return call.opcode === "call" && (errnoEffect(call) !== undefined || locatesErrno(call) || multipliesComplex(call));
}

/** For a loop whose helpers have been inlined. */
export function callsOnlyArithmetic(loop: Loop): boolean {
  const blocks = reachedWithoutUnwinding(loop.header, (block) => loop.contains(block));
  return blocks.every(({ instructions }) => instructions.filter(isInlineSite).every(isArithmetic));
}

function mayCallHelper(call: InlineSite, summaries: HelperSummaries, depth: number): boolean {
  // A function held in a parameter or a local variable may turn out to be a known helper.
  const { callee } = call;
  if (callee.kind === "argument" || (isOpcode(callee, "load") && isLocal(callee.pointer))) return true;
  return isIndirectCall(call) && likelyTargets(call, (fn) => summarise(fn, summaries, depth) !== null).length > 0;
}

/** A slot, or the target of a reference that is held in one. */
function isLocal(pointer: Value): boolean {
  return isOpcode(isOpcode(pointer, "load") ? pointer.pointer : pointer, "alloca");
}
