/** The second attempt, at loops that hold what the planner cannot use: loops that end on data, look-ups and libm. */

import { type Loop, type LoopInfo, pragmasOf } from "../analysis/index.ts";
import { appraise } from "../cost/irregular.ts";
import { intType } from "../ir/index.ts";
import { leastGainOn, optimiseTwin } from "../optimise/irregular.ts";
import type { Verdict } from "../optimise/optimise.ts";
import type { Settings } from "../plan/options.ts";
import { Exits } from "../scop/flow/exits.ts";
import { MAX_INSTRUCTIONS } from "../scop/flow/extent.ts";
import { screen } from "../scop/flow/screen.ts";
import { Shapes } from "../scop/irregular/shapes.ts";
import { shapesAt, Twin } from "../scop/irregular/twin.ts";
import type { Scop } from "../scop/model.ts";
import { Rejection } from "../scop/reasons.ts";
import { withBudget } from "../support/budget.ts";
import { libmFunctionOf } from "../target/libm.ts";
import type { Machine } from "../target/machine.ts";
import { sumsCostlyTerms } from "../transforms/canonical/vectoriser-obstacles.ts";
import { instructionsOf } from "../transforms/edit/cfg.ts";

export type Optimiser = (scop: Scop, settings: Settings, force: boolean) => Verdict;

/** A twin has more statements than its loop, and their dependences grow as the square of that. */
const MOST_BLOCKS = 120;
/** Each twin has its function analysed a few times over, so a function gets only so many. */
const MOST_CANDIDATES = 24;

/** An outer loop has to promise this much more than one within it, whose lanes are likelier to be many and alike. */
const INNER_PREFERENCE = 1.5;
/** Likewise a loop with work that stays in order. Its lanes pass their values through memory, and wait for that work. */
const UNORDERED_PREFERENCE = 2;

function isIrregular(shapes: Shapes, machine: Machine): boolean {
  return (
    shapes.divergent.size > 0 ||
    shapes.leaders.size > 0 ||
    (shapes.root.isInnermost && sumsCostlyTerms(shapes.root)) ||
    shapes.instructions.some((step) =>
      step.opcode === "load" || step.opcode === "store"
        ? shapes.isScattered(step.pointer) && !shapes.isOrdered(step)
        : shapes.varies(step) && libmFunctionOf(step, machine) !== undefined,
    )
  );
}

function mayHaveTwin(loop: Loop): boolean {
  const isPlain = (inner: Loop): boolean =>
    inner.preheader() !== null && inner.latch() !== null && !pragmasOf(inner).veto;
  if (loop.blocks.length > MOST_BLOCKS || !loop.preorder().every(isPlain)) return false;
  try {
    const instructions = instructionsOf(loop.blocks);
    if (instructions.length > MAX_INSTRUCTIONS) return false;
    screen(instructions);
    return instructions.every(({ type }) => type.kind !== "vector");
  } catch (thrown) {
    if (thrown instanceof Rejection) return false;
    throw thrown;
  }
}

export class IrregularLoops {
  /** In the order to try them: the most promising first. */
  private readonly candidates: Set<Loop>;
  private readonly gains = new Map<Loop, number>();

  constructor(
    loops: LoopInfo,
    isWanted: (loop: Loop) => boolean,
    private readonly machine: Machine,
    force: boolean,
  ) {
    const exits = new Exits(loops);
    const isCandidate = (shapes: Shapes): boolean =>
      shapes.isCounted(shapes.root) &&
      [...shapes.divergent].every((loop) => shapes.exitsOf(loop).length > 0) &&
      isIrregular(shapes, machine) &&
      this.appraised(shapes) > (force ? 0 : leastGainOn(machine));
    const isOrdered = (shapes: Shapes): boolean => shapes.instructions.some((step) => shapes.isOrdered(step));
    const merit = (shapes: Shapes): number =>
      ((this.gains.get(shapes.root) ?? 0) * INNER_PREFERENCE ** shapes.root.depth) /
      (isOrdered(shapes) ? UNORDERED_PREFERENCE : 1);
    const found = (machine.vectorBits > 0 ? loops.postorder() : [])
      .filter(mayHaveTwin)
      .map((loop) => new Shapes(loop, exits))
      .filter((shapes) => isCandidate(shapes) && isWanted(shapes.root))
      .sort((a, b) => merit(b) - merit(a));
    this.candidates = new Set(found.slice(0, MOST_CANDIDATES).map(({ root }) => root));
  }

  private appraised(shapes: Shapes): number {
    const { gain } = appraise(shapes, this.machine);
    this.gains.set(shapes.root, gain);
    return gain;
  }

  isTooDear(loop: Loop): boolean {
    return (
      !this.candidates.has(loop) && (this.gains.get(loop) ?? Number.POSITIVE_INFINITY) <= leastGainOn(this.machine)
    );
  }

  private near(loop: Loop): Loop[] {
    return [...this.candidates].filter((candidate) => candidate.contains(loop) || loop.contains(candidate));
  }

  private bestGainOf(candidates: readonly Loop[]): number {
    return Math.max(0, ...candidates.map((candidate) => this.gains.get(candidate) ?? 0));
  }

  /** The most that a candidate within or around a loop is expected to gain. It is 0 if there is none. */
  prospectFor(loop: Loop): number {
    return this.bestGainOf(this.near(loop));
  }

  /** The same for the candidates around it alone. They take more of the work into lanes, and are entered less often. */
  prospectAround(loop: Loop): number {
    return this.bestGainOf(this.near(loop).filter((candidate) => !loop.contains(candidate)));
  }

  /** Gives up the candidates that share code with a loop. */
  forget(loop: Loop): void {
    for (const candidate of this.near(loop)) this.candidates.delete(candidate);
  }

  passOver(loop: Loop): void {
    this.candidates.delete(loop);
  }

  /** Gives up those strictly within a loop that promise less than its plan. */
  forgetLesser(loop: Loop, gain: number): void {
    for (const inner of this.near(loop))
      if (!inner.contains(loop) && this.bestGainOf([inner]) < gain) this.candidates.delete(inner);
  }

  /** `improve` plans a twin, and says whether it has written a fast version. Afterwards no candidate is left. */
  attempt(hasSoftErrors: boolean, improve: (loop: Loop, twin: Scop, optimise: Optimiser) => boolean): void {
    for (const loop of this.candidates) {
      // The attempts before this one may have touched it.
      const shapes = shapesAt(loop.header);
      const optimise: Optimiser = (scop, settings, force) =>
        withBudget(settings.budget ?? Number.POSITIVE_INFINITY, () =>
          optimiseTwin(scop, appraise(shapes, settings.machine, settings.mostLanes), settings, force),
        );
      const flagType = intType(Math.min(64, this.machine.vectorBits / appraise(shapes, this.machine).register));
      // Where the fast version cannot give up, the run-time check may still be able to bound what it reads.
      const looksUp = shapes.instructions.some((load) => load.opcode === "load" && shapes.isLookedUp(load.pointer));
      for (const mayLookUp of looksUp ? [true, false] : [true]) {
        const twin = new Twin(loop.header, { machine: this.machine, flagType, mayLookUp, hasSoftErrors });
        const scop = twin.model();
        if (scop === undefined || !improve(loop, scop, optimise)) twin.discard();
        else {
          twin.adopt();
          this.forget(loop);
          break;
        }
      }
      this.candidates.delete(loop);
    }
  }
}
