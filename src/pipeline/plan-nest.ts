/** Plans one model for each processor that its fast version is built for. */

import type { Variant } from "../codegen/fast-version.ts";
import { type Platform, settingsFor } from "../codegen/platform.ts";
import { claimedBuffers } from "../codegen/scratch.ts";
import { lowerGiven, optimiseScop } from "../optimise/optimise.ts";
import type { Version } from "../optimise/version.ts";
import { type FunctionSchedules, GIVEN_BUDGET } from "../plan/given.ts";
import { isLongFormula } from "../plan/lanes.ts";
import type { LoopOptions, Settings } from "../plan/options.ts";
import type { Result } from "../report/outcome.ts";
import type { Scop } from "../scop/model.ts";
import { Rejection } from "../scop/reasons.ts";
import { BudgetExceededError, withBudget } from "../support/budget.ts";
import { stage } from "../support/stages.ts";
import { atFullWidth, withSmallTiles } from "../target/stack.ts";
import { budgetFor } from "./budgets.ts";
import type { Optimiser } from "./irregular-loops.ts";

/** Plans for calls of different shapes. Each costs about as much code and compile time as a version for a processor. */
const MOST_VERSIONS = 3;

/** Wider vectors add little to a nest that gains less, and LLVM takes a tenth of a second for each thousand lines. */
const LEAST_GAIN_OF_SECOND_PROCESSOR = 4;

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
    if (verdict.kind === "too-large")
      return {
        kind: "rejected",
        reason: new Rejection("too-large", scop.extent.loops[0].header.terminator).reason,
        further: [],
      };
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

/** A plan that would spill too much is made again, with smaller register tiles. A user's is left to the driver. */
function planWithinStack(scop: Scop, settings: Settings, planning: Planning): Result {
  const { machine } = settings;
  const { fitsStack } = planning.platform;
  const result = planWith(scop, settings, planning);
  if (result.kind !== "optimised" || fitsStack === undefined || result.optimised.origin !== undefined) return result;
  const { optimised } = result;
  const fits = (version: Version): boolean => stage("frame", () => fitsStack(version, machine));
  if (fits(optimised)) return { ...result, optimised: { ...optimised, others: optimised.others.filter(fits) } };
  // A twin is quick to plan again, and its gathers want the full width, so it takes fewer vectors of that.
  const { lanes = 0, register = 0 } = optimised.prospect ?? {};
  if (lanes > register) return planWithinStack(scop, { ...settings, mostLanes: lanes / 2 }, planning);
  if (machine.isShortOfStack) return { kind: "needs-stack", scop };
  return planWithinStack(scop, { ...settings, machine: withSmallTiles(machine) }, planning);
}

/** Whether the version for a newer processor stays, where an older one's would run there too. */
function isWorthItsCode(result: Result, { processUnprofitable, versions }: LoopOptions): boolean {
  if (result.kind !== "optimised") return false;
  const isAskedFor = processUnprofitable === true || versions !== undefined || result.optimised.origin !== undefined;
  return isAskedFor || result.optimised.gain >= LEAST_GAIN_OF_SECOND_PROCESSOR;
}

/** The best processor that is kept speaks for the nest. What does not pay on one is not tried for a lesser. */
export function planNest(scop: Scop, planning: Planning): PlannedNest {
  const { options, platform, sizes } = planning;
  // A second version of a long formula would take several seconds more.
  const processors = platform.processorsFor(scop).slice(isLongFormula(scop.statements) && !options.versions ? -1 : 0);
  const typical =
    sizes?.length === scop.parameters.length ? sizes.map((size) => (size > 0 ? size : undefined)) : undefined;
  let planned: PlannedNest | undefined;
  for (const processor of processors) {
    const mostVersions = processor.machine.isJustInTime || processors.length > 1 ? 1 : MOST_VERSIONS;
    const machine = planning.optimise ? atFullWidth(processor.machine) : processor.machine;
    const settings = { ...settingsFor(options, platform, { machine }), mostVersions, typical };
    const result = planWithinStack(scop, settings, planning);
    if (result.kind !== "optimised") return planned ?? { result, variants: [] };
    const variants = [result.optimised, ...result.optimised.others].map((version) => ({ ...version, processor }));
    planned =
      planned && isWorthItsCode(planned.result, options)
        ? { result: planned.result, variants: [...planned.variants, ...variants] }
        : { result, variants };
  }
  return planned as PlannedNest;
}
