/** From a front end's unoptimised output to the loops that the polyhedral model is built from. */

import { DominatorTree, LoopInfo } from "../analysis/index.ts";
import type { IRFunction } from "../ir/index.ts";
import { isWrittenBy } from "../target/front-ends.ts";
import { removeDeadValues } from "./adce.ts";
import { promoteCallbacks } from "./canonical/callbacks.ts";
import { unwrapCharacters } from "./canonical/characters.ts";
import { splitComplexProducts } from "./canonical/complex-products.ts";
import { splitFloatPairs } from "./canonical/float-pairs.ts";
import { fixArrayLengths, pinConditionalCalls, settleConstantTests } from "./canonical/front-end-habits.ts";
import { HelperInliner } from "./canonical/helpers.ts";
import { rewriteIdioms } from "./canonical/idioms.ts";
import { countIterators, trustSteps } from "./canonical/iterators.ts";
import { versionLikelySizes } from "./canonical/likely-sizes.ts";
import { type ModeTest, searchAhead } from "./canonical/look-ahead.ts";
import { copyMovedArguments } from "./canonical/moved-arguments.ts";
import { dropPromises, keepPromises, unwrapOptions } from "./canonical/options.ts";
import { foldPowers } from "./canonical/powers.ts";
import { batchPushes } from "./canonical/pushes.ts";
import { alignSections } from "./canonical/sections.ts";
import { type HelperSummaries, hasLoop, summarise } from "./canonical/summaries.ts";
import { forwardSwappedPointers } from "./canonical/swapped-pointers.ts";
import { guardTableBounds } from "./canonical/table-bounds.ts";
import { unknownIn } from "./canonical/understood.ts";
import { markMixedBuffers } from "./canonical/vectoriser-obstacles.ts";
import { eliminateCommonSubexpressions } from "./early-cse.ts";
import { removeUnreachableBlocks } from "./edit/cfg.ts";
import { weighExpectedBranches } from "./edit/weights.ts";
import { simplifyLoops } from "./loop-simplify.ts";
import { type SimplifyCFGOptions, simplifyCFG } from "./simplifycfg.ts";
import { replaceAggregates } from "./sroa.ts";
import { hoistSteps } from "./unrolling/counters.ts";
import { detailLoops } from "./unrolling/details.ts";
import { peelSpentVariables } from "./unrolling/first-iterations.ts";
import { periodicLoops } from "./unrolling/periods.ts";
import { shortLoops } from "./unrolling/short-loops.ts";
import { unrollLoops } from "./unrolling/unroll.ts";

export { mayHaveLoopNest } from "./canonical/prefilter.ts";
export { type HelperSummaries, hasLoop } from "./canonical/summaries.ts";

/** A select keeps a statement in one piece, which is worth more here than the instructions that it wastes. */
const EAGER: SimplifyCFGOptions = { speculation: 16, duplication: 6 };
/** The canonical loops are also what runs when the test on entry fails, as it does with floating-point traps on. */
const NATIVE: SimplifyCFGOptions = { ...EAGER, floatsMayTrap: true, followsLlvm: true };
const MAX_ROUNDS = 10;

interface TargetHooks {
  /** May rewrite calls, and says how many. */
  readonly expand?: (fn: IRFunction) => number;
  readonly hasDefaultArithmetic?: ModeTest | undefined;
  /** LLVM will not see the function. */
  readonly isLastOptimiser?: boolean;
}

/**
 * Inlines helpers, promotes slots, flattens small branches to selects, minima and maxima, merges repeated loads, and
 * leaves loops in `loop-simplify` form, unrotated, and unrolled where the model needs that.
 * Only `fn` changes, apart from the small functions it may add.
 */
export function canonicaliseLoops(
  fn: IRFunction,
  summaries: HelperSummaries = new Map(),
  { expand, hasDefaultArithmetic, isLastOptimiser }: TargetHooks = {},
): void {
  if (unknownIn(fn) !== undefined) return;
  if (isWrittenBy(fn.module, "rustc") && hasLoop(fn)) copyMovedArguments(fn);
  const inliner = new HelperInliner(tidy, summaries);
  try {
    tidy(fn, inliner, false);
    if (promoteCallbacks(fn, (callee) => summarise(callee, summaries) !== null) > 0) tidy(fn, inliner, false);
    if (expand?.(fn)) tidy(fn, inliner, false);
    unrollDetails(fn, inliner);
    if (!isLastOptimiser) foldPowers(fn);
    finishIdioms(fn);
    if (versionLikelySizes(fn) > 0) {
      tidy(fn, inliner, false);
      unrollDetails(fn, inliner);
      removeDeadValues(fn);
      simplifyLoops(fn);
    }
  } finally {
    inliner.release();
  }
  forwardSwappedPointers(fn);
  pinConditionalCalls(fn);
  unrollPeriods(fn);
  const loops = new LoopInfo(new DominatorTree(fn));
  hoistSteps(loops.preorder());
  searchAhead(loops, hasDefaultArithmetic);
  guardTableBounds(fn);
}

/** The same for a function that is in SSA form and has no helpers to inline, as our JavaScript front end makes them. */
export function canonicaliseFlatFunction(fn: IRFunction): void {
  removeUnreachableBlocks(fn);
  removeDeadValues(fn);
  for (let round = 0; round < MAX_ROUNDS; round++) if (!simplify(fn, new DominatorTree(fn), EAGER)) break;
  removeDeadValues(fn);
  simplifyLoops(fn);
}

function simplify(fn: IRFunction, dominators: DominatorTree, options = NATIVE): boolean {
  eliminateCommonSubexpressions(fn, dominators);
  return (fn.blockCount > 1 ? simplifyCFG(fn, options) : 0) + rewriteIdioms(fn) > 0;
}

function unrollDetails(fn: IRFunction, inliner: HelperInliner): void {
  if (!hasLoop(fn) || unrollLoops(fn, detailLoops(fn)) === 0) return;
  simplify(fn, new DominatorTree(fn));
  tidy(fn, inliner, false);
}

/** Of each front end. It leaves loops in `loop-simplify` form. */
function finishIdioms(fn: IRFunction): void {
  if (isWrittenBy(fn.module, "rustc")) finishIterators(fn);
  if (isWrittenBy(fn.module, "flang") && hasLoop(fn) && alignSections(fn) + unwrapCharacters(fn) > 0) settle(fn);
  fixArrayLengths(fn);
  if (settleConstantTests(fn) > 0) settle(fn);
  if (hasLoop(fn) && splitComplexProducts(fn) + splitFloatPairs(fn) > 0) simplify(fn, new DominatorTree(fn));
  removeDeadValues(fn);
  simplifyLoops(fn);
}

function unrollPeriods(fn: IRFunction): void {
  const loops = new LoopInfo(new DominatorTree(fn));
  const periodic = periodicLoops(loops);
  for (const { loop } of periodic) markMixedBuffers(loop, loops);
  unrollLoops(fn, periodic);
}

function settle(fn: IRFunction): void {
  for (let round = 0; round < MAX_ROUNDS; round++)
    if (unwrapOptions(fn) + Number(simplify(fn, new DominatorTree(fn))) === 0) break;
}

function promoteAndSettle(fn: IRFunction): void {
  removeUnreachableBlocks(fn);
  replaceAggregates(fn);
  dropPromises(fn);
  settle(fn);
}

function finishIterators(fn: IRFunction): void {
  if (dropPromises(fn) > 0) settle(fn);
  removeDeadValues(fn);
  for (let round = 0; round < MAX_ROUNDS && peelSpentVariables(fn); round++) settle(fn);
  if (countIterators(fn) > 0) settle(fn);
  if (batchPushes(fn, promoteAndSettle) > 0) promoteAndSettle(fn);
}

function tidy(fn: IRFunction, inliner: HelperInliner, isHot: boolean): void {
  const isRust = isWrittenBy(fn.module, "rustc");
  if (fn.blockCount > 1) removeUnreachableBlocks(fn);
  replaceAggregates(fn);
  // Rust's own library expects much, in the very branches that have to go for its iterators to be counted.
  if (!isRust) weighExpectedBranches(fn);
  let mayInline = true;
  for (let round = 0, changed = true; changed && round < MAX_ROUNDS; round++) {
    const inlined: number = mayInline ? inliner.inlineInto(fn, isHot) : 0;
    if (inlined > 0) removeUnreachableBlocks(fn);
    if (inlined > 0 && isRust) keepPromises(fn);
    const dominators = new DominatorTree(fn);
    replaceAggregates(fn, dominators);
    changed = simplify(fn, dominators);
    if (isRust && trustSteps(fn) + unwrapOptions(fn) > 0) changed = true;
    // A function that was passed to a helper may now be called by name.
    mayInline = inlined > 0 && inliner.sitesIn(fn).length > 0;
    changed ||= mayInline || unrollLoops(fn, shortLoops(fn)) > 0;
  }
}
