/** The loop optimiser a stage at a time, for those who use it as a library: `findScops` models, and these plan and emit. */
import { emitFastVersion, type Variant } from "../codegen/fast-version.ts";
import { platformOf } from "../codegen/native/platform.ts";
import type { Platform } from "../codegen/platform.ts";
import { printSizeTest } from "../cost/size-tests.ts";
import type { LoopOptions } from "../plan/options.ts";
import { leavesOf } from "../plan/plan.ts";
import { printLoops } from "../plan/print.ts";
import { whyNot } from "../report/outcome.ts";
import type { Scop } from "../scop/model.ts";
import type { ApplyOptions } from "../user-schedules/apply.ts";
import { planNest } from "./plan-nest.ts";

/** What the optimiser would do with a SCoP. It has been checked against the dependences. */
export interface ScopPlan {
  readonly scop: Scop;
  /** Why the loops are best left as they are, if they are. */
  readonly refusal: string | undefined;
  /** The estimated time of the original loops over that of the new, at nominal sizes. */
  readonly gain: number;
  /** @internal */
  readonly variants: readonly Variant[];
  /** @internal */
  readonly platform: Platform;
}

/** Plans for the target of the SCoP's function, with no versions for newer processors. No IR changes. */
export function planScop(scop: Scop, options: LoopOptions = {}): ScopPlan {
  const platform = platformOf(scop.function, { ...options, versions: ["own"] });
  const { result, variants } = planNest(scop, { options, platform });
  return result.kind === "optimised"
    ? { scop, refusal: undefined, gain: result.optimised.gain, variants, platform }
    : { scop, refusal: whyNot(result, scop.function).message, gain: 1, variants, platform };
}

function printVariant({ scop, plan, sizeTest, vectorised }: Variant): string {
  const recipes = leavesOf(plan).flatMap((leaf) =>
    [...(vectorised.proved.get(leaf)?.recipes ?? [])].map(
      ([{ array }, { description }]) => `${array.name} is ${description}\n`,
    ),
  );
  const names = scop.parameters.map(({ name }) => name);
  return `when ${printSizeTest(sizeTest ?? [[]], names)}\n${printLoops(plan)}${[...new Set(recipes)].join("")}`;
}

/** For each version: the sizes that it is for, its loops, and the recipes that span their iterations. */
export function printScopPlan(plan: ScopPlan): string {
  const { refusal, variants } = plan;
  return refusal === undefined ? variants.map(printVariant).join("\n") : `left as written: ${refusal}\n`;
}

/** Writes the new loops into the function, behind the run-time check and beside the original ones. False if it has none. */
export function emitScop(plan: ScopPlan, options: Pick<ApplyOptions, "regions" | "counter"> = {}): boolean {
  const { scop, variants, platform } = plan;
  if (variants.length > 0) emitFastVersion(scop, variants, platform, options.counter, { regions: options.regions });
  return variants.length > 0;
}
