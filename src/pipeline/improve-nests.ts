/** Takes each loop nest of a canonical function through the optimiser, and says what became of it. */

import { DominatorTree, type Loop, LoopInfo, pragmasOf } from "../analysis/index.ts";
import { emitFastVersion, type FastVersion, type Variant } from "../codegen/fast-version.ts";
import { enginePlatform, type Platform, settingsFor } from "../codegen/platform.ts";
import type { Probe } from "../codegen/versioning/flow.ts";
import type { BasicBlock, GlobalVariable, IRFunction, Value } from "../ir/index.ts";
import type { FunctionSchedules } from "../plan/given.ts";
import type { LoopOptions, TunedNest } from "../plan/options.ts";
import type { Piece } from "../plan/piece.ts";
import { busiestLeaf, leavesOf } from "../plan/plan.ts";
import type { Outcome, Result } from "../report/outcome.ts";
import { type LoopSite, siteOf } from "../report/sites.ts";
import { type FoundScops, type ScopOptions, scopsAmong, splitScop } from "../scop/find.ts";
import { takesChunks } from "../scop/flow/chunks.ts";
import type { Access, Scop } from "../scop/model.ts";
import { accessesMemory } from "../scop/operations.ts";
import { failsFor, parametersAt } from "../scop/preconditions.ts";
import { stage } from "../support/stages.ts";
import { atFullWidth } from "../target/stack.ts";
import type { FunctionProbes } from "../tune/probes.ts";
import { IrregularLoops, type Optimiser } from "./irregular-loops.ts";
import { furtherObstacles } from "./obstacles.ts";
import { type PlannedNest, planNest } from "./plan-nest.ts";

/** A plan that gains less waits to see whether lanes across an irregular loop will do, if those promise more. */
const LEAST_FINAL_GAIN = 2;

/** The parts of a nest pay for their checks on every iteration around them, which their estimates leave out. */
const LEAST_GAIN_OF_PARTS = 1.1;

export interface NestHooks {
  /** Hears of each nest, before its code changes. */
  readonly observe?: ((outcome: Outcome) => void) | undefined;
  /** Nothing is planned or changed: the function is here only to have its faults named. */
  readonly onlyExplains?: boolean;
  /** A refused nest is told with all its obstacles, which takes several more attempts at it. */
  readonly findsAllObstacles?: boolean;
  /** The arguments of a typical call. A nest whose run-time check they would fail is taken in smaller parts. */
  readonly example?: ReadonlyMap<Value, bigint> | undefined;
  /** About what an integer is in that call, or NaN. Plans are then made for its sizes. */
  readonly estimate?: ((value: Value) => number) | undefined;
  /** Whether an inner loop, if it comes to be taken by itself, is left to the caller. */
  readonly isLeft?: (loop: Loop) => boolean;
  /** An integer that counts the runs of optimised code. */
  readonly counter?: (() => GlobalVariable) | undefined;
  /** Where the code is to run, if not in a WebAssembly engine. */
  readonly platform?: Platform;
  readonly schedules?: FunctionSchedules | undefined;
  readonly probes?: FunctionProbes | undefined;
  /** What a tuning record says of some neighbouring nests. */
  readonly tuned?: ((loops: readonly Loop[]) => TunedNest | undefined) | undefined;
}

/** A subscript that an outer loop looks up is unknown in the whole nest, but is a parameter of the loops inside. */
function hidesInnerNest({ statements }: Scop): boolean {
  const accesses = statements.flatMap(({ operations }) => operations.filter(accessesMemory));
  return (
    statements.some(({ loops }) => loops.length > 2) &&
    accesses.some(({ access }) => access.subscripts.includes(undefined))
  );
}

/** The planner loads such lanes one by one, through pointers of their own. Look-ups are cheaper. */
function gathersInLanes(result: Result): boolean {
  if (result.kind !== "optimised") return false;
  const { plan, vectorised } = result.optimised;
  const piece = busiestLeaf(plan);
  const { profile, steps, packed } = piece;
  const counter = steps.find(({ role }) => role.kind === "lanes")?.counter;
  const isAlone = (access: Access): boolean =>
    !packed.includes(access) && !vectorised.proved.get(piece)?.recipes.has(access);
  const pointers = profile.operations.flatMap(
    ({ operation }) => (operation.kind === "load" && isAlone(operation.access) && operation.access.pointer) || [],
  );
  return profile.operations.some(
    ({ operation, counters }) => counter !== undefined && pointers.includes(operation) && (counters >> counter) & 1,
  );
}

/** The loops of the source that a plan runs in lanes, with all that they hold. A twin could only do the same, and gather. */
function takenInLanes(result: Result): Loop[] {
  if (result.kind !== "optimised" || gathersInLanes(result)) return [];
  const { plan, vectorised } = result.optimised;
  const leaves = leavesOf(plan);
  const lanesOf = (piece: Piece): Loop | undefined => {
    const counter = piece.steps.find(({ role }) => role.kind === "lanes")?.counter;
    return vectorised.proved.get(piece)?.hasLanes ? piece.statement.loops[counter ?? -1]?.loop : undefined;
  };
  const holds = (loop: Loop, { statement }: Piece): boolean => statement.loops.some((around) => around.loop === loop);
  return [...new Set(leaves.flatMap((piece) => lanesOf(piece) ?? []))].filter((loop) =>
    leaves.every((piece) => !holds(loop, piece) || lanesOf(piece) === loop),
  );
}

/** Nothing is to take the place of a user's schedule. */
function gainOf(result: Result): number {
  if (result.kind !== "optimised") return 1;
  return result.optimised.origin === undefined ? result.optimised.gain : Number.POSITIVE_INFINITY;
}

class NestImprover {
  private readonly planned = new Map<Scop, PlannedNest>();
  readonly fastVersions: FastVersion[] = [];
  private readonly platform: Platform;
  readonly search: ScopOptions;
  /** Made before any code changes. */
  private readonly sites = new Map<BasicBlock, LoopSite>();
  /** The nests that have no answer yet, and what to say if they get none. */
  private readonly unreported: Map<Loop, Result>;
  private readonly irregular: IrregularLoops;
  /** The answers that hold unless an irregular loop in or around their nests is improved. */
  private readonly waiting: { readonly loops: readonly Loop[]; readonly result: Result }[] = [];

  constructor(
    private readonly fn: IRFunction,
    private readonly options: LoopOptions,
    private readonly hooks: NestHooks,
    nests: readonly Loop[],
    loops: LoopInfo,
  ) {
    this.unreported = new Map(nests.map((nest) => [nest, { kind: "single-loop" }]));
    for (const nest of hooks.observe ? nests : []) {
      const site = siteOf(nest);
      for (const loop of nest.preorder()) this.sites.set(loop.header, loop === nest ? site : siteOf(loop, site));
    }
    this.platform = hooks.platform ?? enginePlatform(fn);
    // A single loop is best left to LLVM's vectoriser, where there is one.
    const takesAll = options.processUnprofitable || this.platform.host.isLastOptimiser || hooks.schedules?.hasPlans;
    this.search = { minimumDepth: takesAll ? 1 : 2 };
    const isOurs = (loop: Loop): boolean =>
      !hooks.onlyExplains && !hooks.schedules?.hasPlans && (hooks.tuned?.([loop])?.verdict ?? "hot") === "hot";
    const [{ machine }] = this.platform.processorsFor();
    this.irregular = new IrregularLoops(loops, isOurs, atFullWidth(machine), options.processUnprofitable ?? false);
  }

  improve({ scops, rejected }: FoundScops): void {
    const further = this.hooks.findsAllObstacles ? furtherObstacles(rejected) : undefined;
    for (const { loop, reason } of rejected)
      this.report([loop], {
        kind: "rejected",
        reason,
        further: further?.get(loop) ?? [],
        isTooDear: this.irregular.isTooDear(loop),
      });
    for (const scop of scops) {
      const { loops } = scop.extent;
      const { example, schedules } = this.hooks;
      if (loops.length === 1 && loops[0].parent && this.hooks.isLeft?.(loops[0])) continue;
      if (example && (loops.length > 1 || loops[0].children.length > 0) && failsFor(scop.preconditions, example)) {
        if (loops.length === 1) this.report(loops, { kind: "unmet", scop });
        this.improve(splitScop(scop, this.search));
        continue;
      }
      if (schedules?.isGivenInParts(scop)) {
        this.improve(splitScop(scop, this.search));
        continue;
      }
      const { verdict = "hot" } = this.hooks.tuned?.(loops) ?? {};
      if (verdict !== "hot" && !schedules?.has(scop)) {
        this.report(loops, { kind: verdict, scop });
        continue;
      }
      const { result, variants } = this.planVariants(scop);
      const inner = result.kind === "optimised" && hidesInnerNest(scop) ? splitScop(scop, this.search) : undefined;
      if (
        inner?.scops.length &&
        inner.scops.every((part) => gainOf(this.planVariants(part).result) > LEAST_GAIN_OF_PARTS * gainOf(result))
      ) {
        this.improve(inner);
        continue;
      }
      const isTooLarge =
        result.kind === "rejected" ||
        (result.kind === "over-budget" && loops[0].children.some(({ isInnermost }) => !isInnermost));
      const hasParts = loops.length > 1 || isTooLarge || (result.kind === "already-good" && hidesInnerNest(scop));
      if (result.kind !== "optimised" && result.kind !== "too-small" && hasParts) {
        if (loops.length === 1 && this.unreported.has(loops[0])) this.unreported.set(loops[0], result);
        this.improve(splitScop(scop, this.search));
      } else {
        for (const loop of takenInLanes(result)) this.irregular.passOver(loop);
        const prospect = Math.max(...loops.map((loop) => this.irregular.prospectFor(loop)));
        const rival = Math.max(Math.min(LEAST_FINAL_GAIN, prospect), this.irregular.prospectAround(loops[0]));
        const isGood =
          result.kind === "optimised" &&
          (this.options.parallel || (gainOf(result) >= rival && !gathersInLanes(result)));
        for (const loop of isGood ? loops : []) this.irregular.forget(loop);
        for (const loop of result.kind === "optimised" ? loops : []) this.irregular.forgetLesser(loop, gainOf(result));
        if (!this.report(loops, result) && variants.length > 0) continue;
        const settings = settingsFor(this.options, this.platform, this.platform.processorsFor(scop)[0]);
        schedules?.record(scop, settings, result.kind === "optimised" ? result.optimised : undefined);
        if (variants.length > 0) this.generate(scop, variants);
      }
    }
  }

  private generate(scop: Scop, variants: readonly Variant[]): void {
    const { counter, probes } = this.hooks;
    const emit = (probe?: Probe): FastVersion =>
      stage("emit", () => emitFastVersion(scop, variants, this.platform, counter?.(), { probe }));
    this.fastVersions.push(probes ? probes.around(scop, emit) : emit());
  }

  /** Tries the irregular loops, and then gives the answers that waited for that. */
  improveIrregular(): void {
    const improved: Loop[] = [];
    this.irregular.attempt(this.hooks.example !== undefined, (loop, twin, optimise) => {
      const { result, variants } = this.planVariants(twin, optimise);
      if (result.kind !== "optimised") return false;
      this.irregular.forget(loop);
      this.report([loop], result);
      this.generate(twin, variants);
      improved.push(loop);
      return true;
    });
    const isLeft = (loop: Loop): boolean => !improved.some((done) => done.contains(loop) || loop.contains(done));
    const partsLeft = (loop: Loop): readonly Loop[] => {
      if (isLeft(loop)) return [loop];
      return improved.includes(loop) ? [] : loop.children.flatMap(partsLeft);
    };
    for (const { loops, result } of this.waiting.splice(0)) {
      const left = result.kind === "optimised" ? loops.flatMap(partsLeft) : loops.filter(isLeft);
      if (left.length > 0 && result.kind !== "optimised") this.report(left, result);
      else if (left.length > 0) {
        // The function has changed since they were modelled.
        for (const parent of new Set(left.map((loop) => loop.parent))) {
          const now = new LoopInfo(new DominatorTree(this.fn));
          const siblings = left.filter((loop) => loop.parent === parent);
          this.improve(
            scopsAmong(
              now,
              this.search,
              siblings.flatMap(({ header }) => now.loopOf(header) ?? []),
            ),
          );
        }
      }
    }
  }

  /** False if the answer has to wait. */
  private report(loops: readonly Loop[], result: Result): boolean {
    for (const loop of loops) this.unreported.delete(loop);
    // An optimised part speaks for the nest around it.
    for (let around = loops[0].parent; around !== null && result.kind === "optimised"; around = around.parent)
      this.unreported.delete(around);
    // The loop for all other sizes speaks for a version that came to nothing.
    if (result.kind !== "optimised" && pragmasOf(loops[0]).likelySize !== undefined) return true;
    if (loops.some((loop) => this.irregular.prospectFor(loop) > 0)) {
      this.waiting.push({ loops, result });
      return false;
    }
    this.hooks.observe?.({
      function: this.fn,
      loops: loops.map((loop) => this.sites.get(loop.header) ?? siteOf(loop)),
      result,
    });
    return true;
  }

  /** The search passes over loops that are too shallow. */
  reportSkipped(): void {
    for (const [loop, result] of this.unreported) this.report([loop], result);
  }

  private planVariants(scop: Scop, optimise?: Optimiser): PlannedNest {
    const { options, platform, hooks } = this;
    if (hooks.onlyExplains) return { result: { kind: "unpromising", scop }, variants: [] };
    const sizes = hooks.estimate
      ? parametersAt(scop.preconditions, hooks.estimate)
      : hooks.tuned?.(scop.extent.loops)?.sizes;
    const planned =
      this.planned.get(scop) ?? planNest(scop, { options, platform, optimise, schedules: hooks.schedules, sizes });
    this.planned.set(scop, planned);
    return planned;
  }
}

/** Gives the fast versions that it has written into the function. */
export function improveNests(loops: LoopInfo, options: LoopOptions, hooks: NestHooks = {}): FastVersion[] {
  const nests = loops.topLevel.flatMap((nest) => (takesChunks(nest) ? nest.children : [nest]));
  const improver = new NestImprover(loops.fn, options, hooks, nests, loops);
  improver.improve(scopsAmong(loops, improver.search));
  improver.improveIrregular();
  hooks.schedules?.close();
  improver.reportSkipped();
  return improver.fastVersions;
}
