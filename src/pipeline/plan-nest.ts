/** Plans one model for each processor that its fast version is built for. */
import type { Variant } from "../codegen/fast-version.ts";
import { type Platform, settingsFor } from "../codegen/platform.ts";
import { claimedBuffers } from "../codegen/scratch.ts";
import { lowerGiven, optimiseScop } from "../optimise/optimise.ts";
import type { Version } from "../optimise/version.ts";
import { type FunctionSchedules, GIVEN_BUDGET } from "../plan/given.ts";
import type { LoopOptions, Settings } from "../plan/options.ts";
import type { Result } from "../report/outcome.ts";
import type { Scop } from "../scop/model.ts";
import { BudgetExceededError, withBudget } from "../support/budget.ts";
import { budgetFor } from "./budgets.ts";
import type { Optimiser } from "./irregular-loops.ts";

/** Plans for calls of different shapes. Each costs about as much code and compile time as a version for a processor. */
const MOST_VERSIONS = 3;

export interface PlannedNest {
  readonly result: Result;
  /** None unless it was optimised. */
  readonly variants: readonly Variant[];
}

export interface Planning {
  readonly options: LoopOptions;
  readonly platform: Platform;
  readonly optimise?: Optimiser | undefined;
  readonly schedules?: FunctionSchedules | undefined;
  /** The parameters' values in recorded calls. */
  readonly sizes?: readonly number[] | undefined;
}

function planWith(scop: Scop, settings: Settings, { options, optimise = optimiseScop, schedules }: Planning): Result {
  try {
    const given = schedules?.planFor(scop, settings);
    const verdict = given
      ? withBudget(GIVEN_BUDGET, () => lowerGiven(given, settings))
      : optimise(
          scop,
          { ...settings, budget: options.budget ?? budgetFor(scop) },
          options.processUnprofitable ?? false,
        );
    if (verdict.kind !== "optimised") return { kind: verdict.kind, scop };
    const claims = ({ program }: Version): boolean =>
      claimedBuffers(program.nest, scop.function.module.dataLayout).length > 0;
    return !settings.mayAllocate && [verdict, ...verdict.others].some(claims)
      ? { kind: "needs-heap", scop }
      : { kind: "optimised", scop, optimised: verdict };
  } catch (error) {
    if (error instanceof BudgetExceededError) return { kind: "over-budget", scop };
    throw error;
  }
}

/** The best processor speaks for the nest. What does not pay on one is not tried for a lesser. */
export function planNest(scop: Scop, planning: Planning): PlannedNest {
  const { options, platform, sizes } = planning;
  const results: Result[] = [];
  const variants: Variant[] = [];
  const processors = platform.processorsFor(scop);
  const typical =
    sizes?.length === scop.parameters.length ? sizes.map((size) => (size > 0 ? size : undefined)) : undefined;
  for (const processor of processors) {
    const mostVersions = processor.machine.isJustInTime || processors.length > 1 ? 1 : MOST_VERSIONS;
    const result = planWith(scop, { ...settingsFor(options, platform, processor), mostVersions, typical }, planning);
    results.push(result);
    if (result.kind !== "optimised") break;
    for (const version of [result.optimised, ...result.optimised.others]) variants.push({ ...version, processor });
  }
  return { result: results[0], variants };
}
