/** How many times faster than the original a plan is expected to be, in a call of some size. */

import { leavesOf, type Plan } from "../plan/plan.ts";
import type { Sizes } from "../plan/trip-counts.ts";
import { type Machine, STACK_SCRATCH_BYTES } from "../target/machine.ts";
import { Estimate } from "./estimate.ts";
import type { Original } from "./original.ts";
import type { Pricer } from "./pricer.ts";
import { outermostPieces, Traffic } from "./traffic.ts";

/** What stands between a plan's estimate and a real gain. */
interface Terms {
  /** The model is rough, so a smaller estimated gain is as likely to be a loss. */
  readonly margin: number;
  /** For the run-time check and the call. */
  readonly entryCycles: number;
  /** For claiming and releasing scratch. */
  readonly claimCycles: number;
  /** A nest that takes less is not worth planning. */
  readonly leastCycles: number;
}

/**
 * With no optimiser after us the new loops cannot lose to the old, and their check replaces one on every access. The native
 * margin is the median error of `bench/losses`, and the cycles are those of its smallest calls on Zen 5.
 */
export function termsOf({ isLastOptimiser }: Machine): Terms {
  return isLastOptimiser
    ? { margin: 1, entryCycles: 20, claimCycles: 0, leastCycles: 80 }
    : { margin: 1.3, entryCycles: 100, claimCycles: 100, leastCycles: 1600 };
}

/** For each row that the run-time check has to look up and compare with the other arrays. An estimate: some thirty instructions. */
const INSPECTING_CYCLES = 10;
/** A plan's gains at other densities count in full if it loses at none, and not at all if it falls to this at one: just under the 0.9 that counts as a loss. */
const LEAST_AT_ANY_DENSITY = 0.85;
/** Threads are counted as two, since the machine is not known. Waking one through the kernel takes about 5 µs. */
const WAKING_CYCLES = 20_000;

export interface Priced {
  readonly plan: Plan;
  readonly pricer: Pricer;
  readonly isThreaded: boolean;
}

/** The geometric mean over the densities, or nearer the worst if that is a loss. It is 0 where the plan cannot run. */
export function gainAt(sizes: Sizes, { plan, pricer, isThreaded }: Priced, original: Original): number {
  const { entryCycles, claimCycles } = termsOf(pricer.author.machine);
  const cycles = original.cycles(sizes);
  // The entry alone takes as long.
  if (Math.max(...cycles) <= entryCycles) return Math.max(1, cycles[0]) / (cycles[0] + entryCycles);
  const traffic = new Traffic(pricer.locality, sizes);
  if (traffic.scratch(plan) > pricer.scratchBytes) return 0;
  const claims = traffic.scratch(plan) > STACK_SCRATCH_BYTES || leavesOf(plan).some(({ packed }) => packed.length > 0);
  const entry =
    entryCycles + (claims ? claimCycles : 0) + INSPECTING_CYCLES * traffic.rowsOfTables(outermostPieces(plan));
  const gains = cycles.map((before, at) => {
    const alone = new Estimate(pricer, { ...sizes, density: original.densities[at] }, traffic).warm(plan);
    return before / (entry + (isThreaded ? Math.min(alone, alone / 2 + WAKING_CYCLES) : alone));
  });
  const worst = Math.min(...gains);
  const mean = gains.reduce((a, b) => a * b) ** (1 / gains.length);
  const trust = Math.min(1, (worst - LEAST_AT_ANY_DENSITY) / (1 - LEAST_AT_ANY_DENSITY));
  return trust <= 0 ? worst : worst * (mean / worst) ** trust;
}
