/** From a plan to loops that are ready to emit. */

import type { SizeTest } from "../cost/size-tests.ts";
import { type Lowered, lowerPlan } from "../lower/program.ts";
import { findIllegality } from "../plan/legality.ts";
import type { Settings } from "../plan/options.ts";
import type { Plan } from "../plan/plan.ts";
import type { Sizes } from "../plan/trip-counts.ts";
import type { Dependence } from "../scop/dependences.ts";
import type { Scop } from "../scop/model.ts";
import { stage } from "../support/stages.ts";
import { type Vectorised, vectorise } from "../vector/vectorise.ts";

export interface Planned {
  /** The model that the plan is for: the one given, or a rewriting of it with the same effect. */
  readonly scop: Scop;
  readonly dependences: readonly Dependence[];
  readonly plan: Plan;
}

export interface Realised extends Planned, Lowered {
  readonly vectorised: Vectorised;
}

export interface Version extends Realised {
  /** The calls that it is for. Undefined when it is to run at any size. */
  readonly sizeTest: SizeTest | undefined;
  /** The estimated time of the loops as they are written, over its own. */
  gainAt(sizes: Sizes): number;
}

/** Checks the plan, lowers it, and gives its loops their recipes. No IR changes. */
export function realise({ scop, dependences, plan }: Planned, settings: Settings): Realised {
  const fault = stage("check", () => findIllegality(plan, dependences));
  if (fault !== undefined) throw new Error(`the chosen schedule is illegal: ${fault}`);
  const lowered = lowerPlan(scop, plan, settings);
  return {
    scop,
    dependences,
    plan,
    ...lowered,
    vectorised: stage("vectorise", () => vectorise(scop, lowered.program.nest, settings.machine)),
  };
}
