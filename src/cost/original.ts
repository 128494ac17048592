/** The loops as they are written, priced as their own compiler will treat them: what every plan has to beat. */

import { wholeStatements } from "../plan/piece.ts";
import type { Plan } from "../plan/plan.ts";
import { type Profile, profileStatements } from "../plan/profile.ts";
import { inOrder } from "../plan/strategies/in-order.ts";
import type { Sizes } from "../plan/trip-counts.ts";
import { computeDependences, type Dependence } from "../scop/dependences.ts";
import type { Scop } from "../scop/model.ts";
import { isRangeTest } from "../scop/operations.ts";
import type { Machine } from "../target/machine.ts";
import type { Weighted } from "./cost-model.ts";
import { Estimate } from "./estimate.ts";
import { asVectoriserSees } from "./llvm.ts";
import { Pricer } from "./pricer.ts";
import { asSimplified } from "./simplified.ts";
import { Traffic } from "./traffic.ts";

/** How often the conditions on data may hold: always, by chance, for about one lane of a vector, and one point of a register tile. */
const DENSITIES = [1, 0.5, 0.06, 0.004];
/** Where they change the time by less than this factor, one density stands for all. It is about the error of the model. */
const TELLING_SPREAD = 1.4;

export class Original {
  /** Nothing says how much of the work the source's branches skip, so a plan has to hold its own at each of these. */
  readonly densities: readonly number[];
  /** LLVM's vectors hide its conditions at the nominal sizes. Short loops run as scalar code, which branches. */
  private readonly hidesBranches: boolean;
  private readonly plan: Plan;
  private readonly pricer: Pricer;
  private readonly known = new Map<Sizes, number[]>();

  constructor(
    written: Scop,
    profiles: readonly Profile[],
    dependences: readonly Dependence[],
    machine: Machine,
    nominal: Sizes,
  ) {
    const scop = machine.isLastOptimiser ? written : asSimplified(written);
    this.plan = inOrder(
      wholeStatements(scop, scop === written ? profiles : profileStatements(scop), nominal),
      asVectoriserSees(scop === written ? dependences : computeDependences(scop)),
    );
    this.pricer = new Pricer(scop, { machine, isSource: true, mayOverlap: scop.preconditions.separations.length > 0 });
    const [full, idle] = [1, 0].map((density) => new Estimate(this.pricer, { ...nominal, density }).working(this.plan));
    // A kernel is timed against its function as it runs, which catches the calls that skip most of their work.
    this.densities = full <= TELLING_SPREAD * idle ? [nominal.density] : machine.isJustInTime ? [1] : DENSITIES;
    const hasGuards = scop.statements.some(({ operations }) =>
      operations.some((step) => "guard" in step && step.guard && !isRangeTest(step.guard)),
    );
    this.hidesBranches = hasGuards && this.densities.length === 1 && !machine.isJustInTime;
  }

  /** At each density. */
  cycles(sizes: Sizes): readonly number[] {
    const known = this.known.get(sizes);
    if (known !== undefined) return known;
    const traffic = new Traffic(this.pricer.locality, sizes);
    const at = (density: number): number => new Estimate(this.pricer, { ...sizes, density }, traffic).warm(this.plan);
    const cycles = this.densities.map((density) =>
      Math.min(at(density), this.hidesBranches ? TELLING_SPREAD * at(0) : Number.POSITIVE_INFINITY),
    );
    this.known.set(sizes, cycles);
    return cycles;
  }

  /** The densities, weighted so that the planner minimises the mean of its time over the original's. */
  weighted(sizes: Sizes): Weighted[] {
    const cycles = this.cycles(sizes);
    return this.densities.map((density, at) => ({
      sizes: { ...sizes, density },
      weight: Math.max(1, cycles[0]) / Math.max(1, cycles[at]) / cycles.length,
    }));
  }
}
