/** Finds the SCoPs of a function: the longest runs of neighbouring loop nests that can be modelled together. */

import { type Loop, type LoopInfo, loopsAnalysis, pragmasOf } from "../analysis/index.ts";
import { type BasicBlock, type Instruction, IRError, type IRFunction } from "../ir/index.ts";
import type { Analyses } from "../pass/index.ts";
import { BudgetExceededError, withBudget } from "../support/budget.ts";
import { stage } from "../support/stages.ts";
import { isEmitted } from "../transforms/canonical/footprints.ts";
import { isBatched } from "../transforms/canonical/push-calls.ts";
import { type Unknown, unknownIn } from "../transforms/canonical/understood.ts";
import { stopsVectoriser } from "../transforms/canonical/vectoriser-obstacles.ts";
import { buildScop } from "./build.ts";
import { takesChunks } from "./flow/chunks.ts";
import { Exits } from "./flow/exits.ts";
import { Extent, MAX_INSTRUCTIONS } from "./flow/extent.ts";
import { blocksInFunclets } from "./flow/funclets.ts";
import type { Scop } from "./model.ts";
import { SourceNames } from "./names.ts";
import { type Reason, Rejection } from "./reasons.ts";

export interface ScopOptions {
  /** The steps that modelling one candidate may take. */
  readonly budget?: number;
  /** Loops are not modelled unless their run of siblings has a nest at least this deep, or LLVM cannot vectorise them. */
  readonly minimumDepth?: number;
  /** @internal The loops within one that cannot be modelled are not tried. */
  readonly keepsWhole?: boolean;
}

export interface RejectedLoop {
  readonly loop: Loop;
  readonly reason: Reason;
}

export interface FoundScops {
  /** In the order in which they run. Any of them can be versioned, one after another. */
  readonly scops: readonly Scop[];
  /** Each fault once, with the outermost loop that it keeps out. */
  readonly rejected: readonly RejectedLoop[];
}

const DEFAULT_BUDGET = 300_000;
/** The most nests that are put in one SCoP, so that the work on a function grows as its length does. */
const MAX_NESTS = 12;
/**
 * In instructions. Larger neighbours are modelled apart: their own work outweighs what they could share, and a joint
 * plan that came to nothing would have to be made again for each. In the benchmarks they have at most 100.
 */
const MAX_JOINT_SIZE = 250;
const MAX_BLOCKS_BETWEEN = 64;
/** The most loops that a `switch` may choose between. One call runs only one of them, but all would be planned. */
const MAX_ALTERNATIVES = 4;

/** The `switch` that has each of many loops in a case of its own. */
function switchBetween(loops: readonly Loop[]): Instruction | undefined {
  const choices = loops.flatMap((loop) => loop.preheader()?.singlePredecessor?.terminator ?? []);
  return choices.find(
    (choice) => choice.opcode === "switch" && choices.filter((other) => other === choice).length > MAX_ALTERNATIVES,
  );
}

/** A version and the loops for all other sizes see their arrays in different shapes, so no model holds both. */
function surroundsVersion(nest: Loop): boolean {
  const isVersion = (loop: Loop): boolean => pragmasOf(loop).likelySize !== undefined;
  return !isVersion(nest) && nest.preorder().some(isVersion);
}

function depthOf(loop: Loop): number {
  return loop.preorder().reduce((deepest, inner) => Math.max(deepest, inner.depth), 0) - loop.depth + 1;
}

function sizeOf(loops: readonly Loop[]): number {
  return loops.flatMap(({ blocks }) => blocks).reduce((size, block) => size + block.instructions.length, 0);
}

class Finder {
  readonly scops: Scop[] = [];
  readonly rejected: RejectedLoop[] = [];
  private readonly exits: Exits;
  private readonly names: SourceNames;
  private readonly unknown: Unknown | undefined;
  private readonly inFunclets: ReadonlySet<BasicBlock>;

  constructor(
    loops: LoopInfo,
    private readonly options: ScopOptions,
    private readonly claimed: Set<BasicBlock>,
  ) {
    this.exits = new Exits(loops);
    this.names = new SourceNames(loops.fn);
    this.unknown = unknownIn(loops.fn);
    this.inFunclets = blocksInFunclets(loops.fn);
  }

  /** Looks at sibling loops, and within those that cannot be modelled. */
  search(siblings: readonly Loop[]): void {
    const pending = this.runsOf(siblings).reverse();
    for (let run = pending.pop(); run !== undefined; run = pending.pop()) {
      const isShallow = run.every((loop) => depthOf(loop) < (this.options.minimumDepth ?? 1));
      if (isShallow && run.length > 1) pending.push(...run.map((loop) => [loop]).reverse());
      if (isShallow && (run.length > 1 || !stopsVectoriser(run[0]))) continue;
      const reason = this.attempt(run);
      if (reason === undefined) continue;
      if (run.length > 1) pending.push(...splitAt(run, reason, this.exits.loops).reverse());
      else {
        const [loop] = run;
        const isKnown = this.rejected.some(
          (outer) => outer.loop.contains(loop) && outer.reason.instruction === reason.instruction,
        );
        const isOurs =
          takesChunks(loop) ||
          isBatched(reason.instruction) ||
          loop.preorder().some((inner) => inner !== loop && isEmitted(inner, "ahead"));
        if (!isKnown && !isOurs) this.rejected.push({ loop, reason });
        if (!this.options.keepsWhole) pending.push(...this.runsOf(loop.children).reverse());
      }
    }
  }

  /** Splits siblings where one does not simply follow another. */
  private runsOf(siblings: readonly Loop[]): Loop[][] {
    const runs: Loop[][] = [];
    for (const loop of siblings.filter((sibling) => !isEmitted(sibling, "footprint"))) {
      const run = runs.at(-1);
      const isShort = run !== undefined && run.length < MAX_NESTS && sizeOf([...run, loop]) <= MAX_JOINT_SIZE;
      if (isShort && this.leadsOn(run[run.length - 1], loop)) run.push(loop);
      else runs.push([loop]);
    }
    return runs;
  }

  private leadsOn(first: Loop, second: Loop): boolean {
    const end = this.exits.endOf(first);
    const reached = new Set(end === undefined ? [] : [end]);
    for (const block of reached) {
      if (block === second.header) return true;
      if (reached.size > MAX_BLOCKS_BETWEEN) break;
      if (this.exits.loops.loopOf(block) === first.parent && block !== first.parent?.header)
        for (const next of this.exits.successors(block)) reached.add(next);
    }
    return false;
  }

  /** Rejects loops for where they stand, or for their pragmas. */
  private screen(run: readonly Loop[]): void {
    if (this.unknown) throw new Rejection("not-understood", this.unknown.instruction, this.unknown.what);
    const versioned = run.find(surroundsVersion);
    if (versioned !== undefined) throw new Rejection("has-versions", versioned.header.terminator);
    for (const loop of run.flatMap((nest) => nest.preorder())) {
      const { terminator } = loop.header;
      if (this.inFunclets.has(loop.header)) throw new Rejection("funclet", terminator);
      const dispatch = switchBetween(loop.children);
      if (dispatch !== undefined) throw new Rejection("too-large", dispatch);
      const { veto } = pragmasOf(loop);
      if (veto !== undefined) throw new Rejection("pragma", terminator, veto);
    }
  }

  private attempt(run: readonly Loop[]): Reason | undefined {
    try {
      this.screen(run);
      const extent = new Extent(run, this.exits);
      if (extent.blocks.some((block) => block !== extent.entry && this.claimed.has(block)))
        throw new Rejection("tangled-flow", extent.entry.terminator);
      this.scops.push(
        withBudget(
          this.options.budget ?? DEFAULT_BUDGET * Math.max(1, extent.instructions.length / MAX_INSTRUCTIONS),
          () => stage("model", () => buildScop(extent, this.names, this.claimed)),
        ),
      );
      for (const block of extent.blocks.slice(1)) this.claimed.add(block);
      return undefined;
    } catch (thrown) {
      if (thrown instanceof BudgetExceededError) return new Rejection("too-large", run[0].header.terminator).reason;
      if (thrown instanceof Rejection) return thrown.reason;
      throw thrown;
    }
  }
}

/** Sets the nest at fault apart. If the fault lies between nests, cuts there, and otherwise in the middle. */
function splitAt(run: readonly Loop[], { instruction, kind }: Reason, { dominators }: LoopInfo): Loop[][] {
  const faulty = kind === "too-large" ? -1 : run.findIndex((loop) => loop.contains(instruction));
  if (faulty >= 0)
    return [run.slice(0, faulty), [run[faulty]], run.slice(faulty + 1)].filter((part) => part.length > 0);
  const next = run.findIndex(({ header }) => dominators.dominates(instruction.block, header));
  const cut = next > 0 ? next : run.length >> 1;
  return [run.slice(0, cut), run.slice(cut)];
}

/** Loops must have preheaders, single latches and dedicated exits, as `loop-simplify` leaves them. */
export function findScops(fn: IRFunction, analyses: Analyses, options: ScopOptions = {}): FoundScops {
  const loops = analyses.get(loopsAnalysis);
  if (loops.fn !== fn) throw new IRError(`these are the analyses of @${loops.fn.name}, not of @${fn.name}`);
  return scopsAmong(loops, options);
}

/** @internal */
export function scopsAmong(loops: LoopInfo, options: ScopOptions, nests: readonly Loop[] = loops.topLevel): FoundScops {
  const finder = new Finder(loops, options, new Set());
  finder.search(nests);
  return { scops: finder.scops, rejected: finder.rejected };
}

/**
 * Smaller SCoPs to take the place of one: each of its nests alone, or if it is one nest, the loops within that.
 * Other SCoPs of the function may have been versioned meanwhile.
 * @internal
 */
export function splitScop({ extent, preconditions }: Scop, options: ScopOptions = {}): FoundScops {
  const finder = new Finder(
    extent.exits.loops,
    options,
    new Set([...preconditions.claimed].filter((block) => block === extent.entry || !extent.hasBlock(block))),
  );
  if (extent.loops.length === 1) finder.search(extent.loops[0].children);
  else for (const loop of extent.loops) finder.search([loop]);
  return { scops: finder.scops, rejected: finder.rejected };
}
