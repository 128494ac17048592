/** Inlines the helpers of a function, each tidied first in a private copy, so that the module stays as it is. */
import { DominatorTree, LoopInfo } from "../../analysis/index.ts";
import type { IRFunction } from "../../ir/index.ts";
import { explore } from "../edit/cfg.ts";
import { inlineCall } from "../edit/inline-call.ts";
import { hasInlinableBody, type InlineSite, inlinableCallee, isInlineSite, sizeOf } from "../edit/inline-legality.ts";
import { WorkingCopy } from "../edit/working-copy.ts";

/** Limits on inlining, in instructions unless said otherwise. */
export const HELPER_LIMITS = {
  /** A helper called in a loop, as the front end wrote it. */
  rawInLoop: 1500,
  /** The same once tidied, with its own helpers inlined. */
  inLoop: 500,
  /** Elsewhere only accessors and the like matter, since they hide the bounds and bases of loops. */
  rawElsewhere: 120,
  elsewhere: 40,
  /** All that is inlined into one function. */
  growth: 8000,
  /** All helpers that are tidied for one function. */
  work: 20000,
  /** The length of a chain of calls. */
  depth: 16,
} as const;

interface Helper {
  readonly body: IRFunction;
  readonly size: number;
  readonly hasLoop: boolean;
}

export class HelperInliner {
  /** Null for a function that is not to be inlined. */
  private readonly helpers = new Map<IRFunction, Helper | null>();
  private readonly copies: WorkingCopy[] = [];
  private readonly active: string[] = [];
  private readonly recursive = new Set<string>();
  private work = 0;

  /** `tidy` simplifies a function, and calls `inlineInto` on it when it sees fit. */
  constructor(private readonly tidy: (fn: IRFunction, inliner: HelperInliner, isHot: boolean) => void) {}

  /** With `isHot`, all of `fn` counts as being in a loop. Returns how many calls were inlined. */
  inlineInto(fn: IRFunction, isHot: boolean): number {
    const sites = fn.instructions.filter(isInlineSite).filter((call) => inlinableCallee(call) !== null);
    if (sites.length === 0) return 0;
    const loops = isHot || fn.blockCount === 1 ? null : new LoopInfo(new DominatorTree(fn));
    const isInLoop = (call: InlineSite): boolean => isHot || (loops?.loopOf(call.block) ?? null) !== null;
    const inLoops = new Set(sites.filter(isInLoop));
    let growth = 0;
    let count = 0;
    this.active.push(fn.name);
    for (const call of [...inLoops, ...sites.filter((site) => !inLoops.has(site))]) {
      const helper = this.helperFor(call, inLoops.has(call));
      if (helper === null || growth + helper.size > HELPER_LIMITS.growth) continue;
      inlineCall(call, helper.body);
      growth += helper.size;
      count++;
    }
    this.active.pop();
    return count;
  }

  /** Deletes the private copies. */
  release(): void {
    for (const copy of this.copies) copy.discard();
  }

  private helperFor(call: InlineSite, isInLoop: boolean): Helper | null {
    const callee = inlinableCallee(call);
    // A call that ends the program or throws is left as it is: the model knows it for an error exit.
    if (callee === null || call.hasAttribute("noreturn") || call.hasAttribute("cold")) return null;
    const position = this.active.indexOf(callee.name);
    if (position >= 0) for (const name of this.active.slice(position)) this.recursive.add(name);
    if (position >= 0 || this.active.length > HELPER_LIMITS.depth) return null;
    if (!this.helpers.has(callee)) {
      const size = sizeOf(callee);
      if (size > (isInLoop ? HELPER_LIMITS.rawInLoop : HELPER_LIMITS.rawElsewhere)) return null;
      if (this.work + size > HELPER_LIMITS.work || (!isInLoop && hasLoop(callee))) return null;
      this.work += size;
      this.helpers.set(callee, this.prepare(callee, isInLoop));
    }
    const helper = this.helpers.get(callee) ?? null;
    if (helper === null) return null;
    const isWanted = isInLoop
      ? helper.size <= HELPER_LIMITS.inLoop
      : helper.size <= HELPER_LIMITS.elsewhere && !helper.hasLoop;
    const personality = call.fn.personality ?? helper.body.personality;
    return isWanted && personality === (helper.body.personality ?? personality) ? helper : null;
  }

  private prepare(callee: IRFunction, isInLoop: boolean): Helper | null {
    if (!hasInlinableBody(callee)) return null;
    const copy = new WorkingCopy(callee, false);
    this.copies.push(copy);
    const body = copy.fn;
    this.tidy(body, this, isInLoop);
    return this.recursive.has(callee.name) ? null : { body, size: sizeOf(body), hasLoop: hasLoop(body) };
  }
}

export function hasLoop(fn: IRFunction): boolean {
  return fn.blockCount > 1 && explore(fn).headers.size > 0;
}
