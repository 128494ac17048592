/** The optimiser's one entry: from the model of a SCoP to checked new loops, or to why there are none. */
import { descendants, isThreaded } from "../lower/nest.ts";
import { type Lowered, lowerPlan } from "../lower/program.ts";
import { isAlwaysTooSmall, type SizeTest, sizeTestOf } from "../lower/worthwhile.ts";
import type { GivenPlan } from "../plan/given.ts";
import { findIllegality } from "../plan/legality.ts";
import type { Settings } from "../plan/options.ts";
import { isLockstep, leavesOf, type Plan } from "../plan/plan.ts";
import { type Planned, planScop } from "../plan/planner.ts";
import { withOwnAccumulators } from "../rewrite/own-accumulator.ts";
import { withOwnerComputes } from "../rewrite/owner-computes.ts";
import { withPivotBlocks } from "../rewrite/pivot-blocks.ts";
import { withPrivateScratch } from "../rewrite/privatise.ts";
import { withWindowsSliding } from "../rewrite/slide-windows.ts";
import { withHeavyWorkApart } from "../rewrite/split-heavy.ts";
import { withReductionsTurned } from "../rewrite/turn-reductions.ts";
import { withoutHandTiling } from "../rewrite/untile.ts";
import { computeDependences, type Dependence } from "../scop/dependences.ts";
import type { Scop } from "../scop/model.ts";

/** The model is rough, so a smaller estimated gain is as likely to be a loss. */
const LEAST_GAIN = 1.3;

export interface Optimised extends Lowered {
  readonly kind: "optimised";
  /** The model that the plan is for: the one given, or a rewriting of it with the same effect. */
  readonly scop: Scop;
  readonly plan: Plan;
  /** The file that the plan came from, if it is a user's. */
  readonly origin?: string;
  readonly dependences: readonly Dependence[];
  /** The estimated time of the loops as they are written, over that of the plan. */
  readonly gain: number;
  /** Undefined when the new loops are to run at any size. */
  readonly sizeTest: SizeTest | undefined;
}

export type Verdict = Optimised | { readonly kind: "already-good" | "too-small" };

/** Whether a nest runs in step along a loop that a private copy of an array has freed, or along any if there is none. */
function usesFreedom(scop: Scop, original: Scop, plan: Plan): boolean {
  const depths = scop.arrays.flatMap((array) =>
    array.kind === "private" && !original.arrays.includes(array) ? [array.depth] : [],
  );
  return leavesOf(plan).some(
    ({ steps, statement }) =>
      statement.loops.length > 1 &&
      steps.some(
        ({ role, counter }) => isLockstep(role) && (depths.length === 0 || (counter ?? 0) < Math.max(...depths)),
      ),
  );
}

/** The best plan for the SCoP, or for one of its rewritings. */
function choose(written: Scop, settings: Settings): Pick<Optimised, "scop" | "dependences"> & Planned {
  const known = new Map<Scop, Dependence[]>();
  const analyse = (scop: Scop): Dependence[] =>
    known.get(scop) ?? known.set(scop, computeDependences(scop)).get(scop) ?? [];
  const planned = (scop: Scop): ReturnType<typeof choose> => ({
    scop,
    dependences: analyse(scop),
    ...planScop(scop, analyse(scop), settings),
  });
  const orTurned = (upright: ReturnType<typeof choose>): ReturnType<typeof choose> => {
    const form = withReductionsTurned(upright.scop, upright.dependences);
    const turned = form === upright.scop ? upright : planned(form);
    const better = upright.cycles / turned.cycles;
    return better > LEAST_GAIN ? { ...turned, gain: upright.gain * better } : upright;
  };
  const plain = orTurned(planned(withWindowsSliding(withoutHandTiling(written, analyse))));
  const { scop, dependences } = plain;
  const blocked =
    settings.mayAllocate && !settings.machine.isJustInTime ? withPivotBlocks(scop, settings.tileSize) : scop;
  if (blocked !== scop) {
    // As written, the blocks are already as fast as the best plan without them.
    const inBlocks = planned(blocked);
    if (inBlocks.gain > LEAST_GAIN) return { ...inBlocks, gain: inBlocks.gain * plain.gain };
  }
  const withScratch = (): Scop[] => [
    withPrivateScratch(scop, analyse),
    withHeavyWorkApart(scop, dependences),
    withOwnAccumulators(scop, dependences),
  ];
  const rewritten = [withOwnerComputes(scop, analyse), ...(settings.mayAllocate ? withScratch() : [])]
    .filter((form) => form !== scop)
    .map(planned);
  // Each gain is against its own form as written, since the nominal sizes differ between the forms.
  return rewritten.reduce(
    (best, other) => (other.gain > LEAST_GAIN * best.gain && usesFreedom(other.scop, scop, other.plan) ? other : best),
    plain,
  );
}

/** A user's plan is carried out whatever it costs, and at any size. */
export function lowerGiven(given: GivenPlan, settings: Settings): Optimised {
  return { kind: "optimised", ...given, gain: 1, sizeTest: undefined, ...lowerPlan(given.scop, given.plan, settings) };
}

export function optimiseScop(original: Scop, settings: Settings, force: boolean): Verdict {
  if (original.statements.length === 0) return { kind: "too-small" };
  const { scop, dependences, plan, gain } = choose(original, settings);
  const sizeTest = force ? undefined : sizeTestOf(scop, plan, settings.machine);
  if (sizeTest !== undefined && isAlwaysTooSmall(sizeTest)) return { kind: "too-small" };
  // With no optimiser after us, the new loops always gain: they have no checks and no index arithmetic to redo.
  // Nor does the cost model see what clamps and remainders cost the source, since the model has none left.
  const isStraightened = original.statements.some((statement) => statement.isStraightened);
  const pays = force || gain >= LEAST_GAIN || settings.machine.isLastOptimiser || isStraightened;
  if (!pays && !settings.parallel) return { kind: "already-good" };
  const fault = findIllegality(plan, dependences);
  if (fault !== undefined) throw new Error(`the chosen schedule is illegal: ${fault}`);
  const lowered = lowerPlan(scop, plan, settings);
  if (!pays && !descendants(lowered.outline).some(isThreaded)) return { kind: "already-good" };
  return { kind: "optimised", scop, plan, dependences, gain, sizeTest, ...lowered };
}
