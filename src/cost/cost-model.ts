/** The costs that guide the planner. */

import type { Costs } from "../plan/costs.ts";
import { isTiled } from "../plan/piece.ts";
import type { Plan } from "../plan/plan.ts";
import type { Sizes } from "../plan/trip-counts.ts";
import { Estimate } from "./estimate.ts";
import type { Pricer } from "./pricer.ts";
import { outermostPieces, Traffic } from "./traffic.ts";

// Neither is measured: each only has to rank plans, and does so as wanted on the benchmark kernels.

/** A plan should have the scratch for calls with loops this many times as long. For each that it lacks, it counts as slower. */
const HEADROOM = { lengths: [32, 8, 2], penalty: 2 };
/** Earlier candidates are simpler, and a later one has to be better by this share. */
const CLEARLY_BETTER = 0.03;

/** Sizes, and how much a cycle at them counts. Those of one model differ only in density. */
export interface Weighted {
  readonly sizes: Sizes;
  readonly weight: number;
}

export class CostModel implements Costs {
  private readonly estimates: readonly Estimate[];
  private readonly larger: readonly Traffic[];
  private readonly known = new Map<Plan, number>();

  constructor(
    private readonly pricer: Pricer,
    private readonly points: readonly Weighted[],
    largest: readonly number[],
  ) {
    const traffic = new Traffic(pricer.locality, points[0].sizes);
    this.estimates = points.map(({ sizes }) => new Estimate(pricer, sizes, traffic));
    this.larger = HEADROOM.lengths.map((times) => {
      const values = points[0].sizes.values.map((value, at) => Math.min(largest[at], times * value));
      return new Traffic(pricer.locality, { values, density: 1 });
    });
  }

  private mean(cycles: (estimate: Estimate) => number): number {
    return this.estimates.reduce((sum, estimate, at) => sum + this.points[at].weight * cycles(estimate), 0);
  }

  private scratchPenalty(plan: Plan): number {
    if (!this.overflowsScratch(plan)) return 1;
    const { scratchBytes } = this.pricer;
    const lacking = this.larger.filter((traffic) => traffic.scratch(plan) > scratchBytes).length;
    return HEADROOM.penalty ** lacking * Math.max(1, this.estimates[0].traffic.scratch(plan) / scratchBytes);
  }

  cycles(plan: Plan): number {
    if (plan.kind === "sequence") return plan.children.reduce((sum, child) => sum + this.cycles(child), 0);
    const cycles = this.known.get(plan) ?? this.mean((each) => each.cold(plan)) * this.scratchPenalty(plan);
    this.known.set(plan, cycles);
    return cycles;
  }

  computing(plan: Plan): number {
    return this.mean((estimate) => estimate.working(plan));
  }

  waitsForMemory(plan: Plan): boolean {
    return this.mean((estimate) => estimate.cold(plan)) > 2 * this.computing(plan);
  }

  overflowsScratch(plan: Plan): boolean {
    return this.larger[0].scratch(plan) > this.pricer.scratchBytes;
  }

  cheapest(plans: readonly Plan[], by: "cycles" | "computing" = "cycles"): Plan {
    if (plans.length === 1) return plans[0];
    const costs = plans.map((plan) => this[by](plan));
    // Inside a tile the data is mostly in the cache already, so the wait for it should not hide what jammed rows save.
    // Where masks are cheap they lose more than that, since only one of the rows is aligned.
    const isCached = this.pricer.author.machine.maskedBits > 8 && isTiled(outermostPieces(plans[0])[0]);
    const scale = isCached ? this.computing(plans[0]) : Number.POSITIVE_INFINITY;
    const isBetter = (cost: number, best: number): boolean => cost < best - CLEARLY_BETTER * Math.min(best, scale);
    return plans[costs.reduce((best, cost, at) => (isBetter(cost, costs[best]) ? at : best), 0)];
  }
}
