/** What passes and analyses declare about each other. The planner and the cache read declarations only through here. */
import { PassError } from "./errors.ts";
import type { Analysis, AnalysisGroup, AnalysisKey, Preserved, Unit } from "./types.ts";

export type AnyAnalysis = Analysis<unknown, unknown>;

/** The implementation chosen for each group. A group that is absent has its default. */
export type Implementations = ReadonlyMap<AnalysisGroup, AnyAnalysis>;

/** A pass or an analysis, as a user of analyses. */
export interface Client {
  readonly name: string;
  readonly unit: Unit<unknown>;
  readonly requires?: readonly AnalysisKey[] | undefined;
  readonly requiresTransitive?: readonly AnalysisKey[] | undefined;
}

export function isGroup<Result>(key: AnalysisKey<Result>): key is AnalysisGroup<Result> {
  return "defaultImplementation" in key;
}

export function resolve<Result>(key: AnalysisKey<Result>, chosen: Implementations): Analysis<Result, unknown> {
  if (!isGroup(key)) return key;
  // An analysis is chosen only for the group that its `implements` names, which has its result type.
  return (chosen.get(key) as Analysis<Result, unknown> | undefined) ?? key.defaultImplementation();
}

export function requirementsOf(client: Client): readonly AnalysisKey[] {
  const { requires = [], requiresTransitive } = client;
  return requiresTransitive === undefined ? requires : [...requires, ...requiresTransitive];
}

/** Whatever works on loops may use the analysis that lists them without saying so. */
export function declares(client: Client, key: AnalysisKey): boolean {
  const { requires, requiresTransitive, unit } = client;
  if (requires?.includes(key) || requiresTransitive?.includes(key)) return true;
  return unit.level === "inner" && unit.requires?.includes(key) === true;
}

/** Whether `analysis` is promised to outlive a change. It is still dropped when a result that it holds on to is. */
export function survives(analysis: AnyAnalysis, preserved: Preserved = []): boolean {
  if (preserved === "all" || analysis.immutable) return true;
  if (preserved === "cfg") return analysis.cfgOnly === true;
  return preserved.some(
    (key) => key === analysis || key === analysis.implements || (key === "cfg" && analysis.cfgOnly),
  );
}

export function cycleError(open: readonly AnyAnalysis[], again: AnyAnalysis): PassError {
  const names = [...open.slice(open.indexOf(again)), again].map((analysis) => `'${analysis.name}'`);
  return new PassError(`analyses require each other in a cycle: ${names.join(" -> ")}`);
}

export function levelError(user: string, unit: Unit<unknown>, analysis: AnyAnalysis): PassError {
  const advice = unit.level === "module" ? "; ask context.analysesOf(fn) for the results of one function" : "";
  return new PassError(
    `${user} works on a ${unit.name}, so it cannot require the ${analysis.unit.name} analysis '${analysis.name}'${advice}`,
  );
}
