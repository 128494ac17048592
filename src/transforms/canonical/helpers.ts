/** Inlines the helpers of a function, each tidied first in a private copy, so that the module stays as it is. */

import { DominatorTree, type Loop, LoopInfo } from "../../analysis/index.ts";
import type { IRFunction } from "../../ir/index.ts";
import { preorder } from "../../support/graph/traversal.ts";
import { functionsUsedBy } from "../../target/stack.ts";
import { inlineCall } from "../edit/inline-call.ts";
import { hasInlinableBody, type InlineSite, isInlineSite, sizeOf } from "../edit/inline-legality.ts";
import { arraySlots, bytesOf } from "../edit/slots.ts";
import { WorkingCopy } from "../edit/working-copy.ts";
import { isSearch, mayBeCounted } from "./searches.ts";
import {
  type HelperSummaries,
  inHelpers,
  isArithmetic,
  judgeCalls,
  MAX_CALL_DEPTH,
  reachedWithoutUnwinding,
  summaryOf,
} from "./summaries.ts";

/** In instructions. */
const LIMITS = {
  /** A helper called in a loop, once it is tidied and its own helpers are inlined. */
  inLoop: 1500,
  /** Elsewhere only accessors and the like matter, since they hide the bounds and bases of loops. */
  elsewhere: 40,
  untidyElsewhere: 120,
  /** The nests that helpers bring into one loop. With more, such as the layers of a network, it has little to share. */
  nests: 3,
  /** What one round inlines into one function. */
  growth: 8000,
  /** All helpers that are tidied for one function. */
  work: 20000,
} as const;

/** A helper with larger arrays stays out of a recursive function, whose every level might hold them. LLVM's limit is the same. */
const MOST_BYTES_IN_RECURSION = 1024;

function isRecursive(fn: IRFunction): boolean {
  const calleesOf = (caller: IRFunction): IRFunction[] => (caller.isDeclaration ? [] : functionsUsedBy(caller));
  // It may be a copy, whose calls lead to the original.
  return preorder(calleesOf(fn), calleesOf).some(({ name }) => name === fn.name);
}

interface Helper {
  readonly body: IRFunction;
  readonly size: number;
}

export class HelperInliner {
  /** Null for a function that is not to be inlined. */
  private readonly helpers = new Map<IRFunction, Helper | null>();
  private readonly copies: WorkingCopy[] = [];
  private depth = 0;
  private work = 0;

  /** `tidy` simplifies a function, and calls `inlineInto` on it when it sees fit. */
  constructor(
    private readonly tidy: (fn: IRFunction, inliner: HelperInliner, isHot: boolean) => void,
    private readonly summaries: HelperSummaries,
  ) {}

  /** The calls that are worth inlining, their sizes aside. */
  sitesIn(fn: IRFunction): InlineSite[] {
    return fn.instructions.filter(isInlineSite).filter((call) => summaryOf(call, this.summaries) !== null);
  }

  /** With `isHot`, all of `fn` counts as being in a loop. Returns how many calls were inlined. */
  inlineInto(fn: IRFunction, isHot: boolean): number {
    const sites = this.sitesIn(fn);
    if (sites.length === 0) return 0;
    const loops = isHot || fn.blockCount === 1 ? null : new LoopInfo(new DominatorTree(fn));
    const around = new Set(sites.flatMap(({ block }) => loops?.loopOf(block) ?? []));
    const promising = new Set<Loop | null | undefined>([...around].filter((loop) => this.isPromising(loop)));
    const inLoops = new Set(sites.filter(({ block }) => isHot || promising.has(loops?.loopOf(block))));
    let growth = 0;
    let count = 0;
    for (const call of [...inLoops, ...sites.filter((site) => !inLoops.has(site))]) {
      const helper = this.helperFor(call, inLoops.has(call));
      if (helper === null || growth + helper.size > LIMITS.growth) continue;
      inlineCall(call, helper.body);
      growth += helper.size;
      count++;
    }
    return count;
  }

  /**
   * Whether a loop has a chance of a model once its helpers are inlined. Otherwise copies of them would only be
   * canonicalised for nothing, and their nests planned a second time.
   */
  private isPromising(loop: Loop): boolean {
    const blocks = reachedWithoutUnwinding(loop.header, (block) => loop.contains(block));
    if (judgeCalls(blocks, this.summaries) === "opaque" || loop.preorder().some(isSearch)) return false;
    if (!mayBeCounted(loop) || inHelpers("nests", blocks, this.summaries) > LIMITS.nests) return false;
    const calls = blocks.flatMap(({ instructions }) => instructions.filter(isInlineSite));
    return calls.every(
      (call) => call.calledFunction === null || isArithmetic(call) || this.helperFor(call, true) !== null,
    );
  }

  /** Deletes the private copies. */
  release(): void {
    for (const copy of this.copies) copy.discard();
  }

  private helperFor(call: InlineSite, isInLoop: boolean): Helper | null {
    const callee = call.calledFunction;
    const summary = summaryOf(call, this.summaries);
    if (callee === null || summary === null) return null;
    // What a constructor puts in a local variable, such as an iterator, is known only once it is inlined.
    const mayBeLarge = isInLoop || callee.args[0]?.attributes.has("sret");
    if (!isInLoop && (summary.hasLoop || summary.size > (mayBeLarge ? LIMITS.inLoop : LIMITS.untidyElsewhere)))
      return null;
    if (!this.helpers.has(callee)) {
      if (this.work + summary.size > LIMITS.work || this.depth > MAX_CALL_DEPTH) return null;
      this.work += summary.size;
      this.prepare(callee, isInLoop);
    }
    const helper = this.helpers.get(callee) ?? null;
    if (helper === null || helper.size > (mayBeLarge ? LIMITS.inLoop : LIMITS.elsewhere)) return null;
    if (bytesOf(arraySlots(helper.body)) > MOST_BYTES_IN_RECURSION && isRecursive(call.fn)) return null;
    const personality = call.fn.personality ?? helper.body.personality;
    return personality === (helper.body.personality ?? personality) ? helper : null;
  }

  private prepare(callee: IRFunction, isInLoop: boolean): void {
    this.helpers.set(callee, null);
    if (!hasInlinableBody(callee)) return;
    const copy = new WorkingCopy(callee, false);
    this.copies.push(copy);
    this.depth++;
    this.tidy(copy.fn, this, isInLoop);
    this.depth--;
    this.helpers.set(callee, { body: copy.fn, size: sizeOf(copy.fn) });
  }
}
