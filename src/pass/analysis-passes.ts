/** The passes that stand for an analysis in a pipeline: `require<name>`, `print<name>`, `verify<name>` and `invalidate<name>`. */
import { PassError } from "./errors.ts";
import { functionAnalyses } from "./manager.ts";
import { type AnyAnalysis, isGroup } from "./requirements.ts";
import type { AnalysisKey, AnyPass, Pass } from "./types.ts";
import { functionUnit } from "./units.ts";

const defaultOf = (key: AnalysisKey): AnyAnalysis => (isGroup(key) ? key.defaultImplementation() : key);

/** Computes an analysis at this place. If it implements a group, it answers for that group from here on. */
export function requireAnalysis(key: AnalysisKey): AnyPass {
  return {
    name: `require<${key.name}>`,
    unit: defaultOf(key).unit,
    requires: [key],
    selects: isGroup(key) ? undefined : key,
    preserves: "all",
    mandatory: true,
    run: () => false,
  };
}

export function printAnalysis(key: AnalysisKey): AnyPass {
  const { print, unit } = defaultOf(key);
  if (print === undefined) throw new PassError(`analysis '${key.name}' has no 'print'`);
  return {
    name: `print<${key.name}>`,
    unit,
    requires: [key],
    preserves: "all",
    mandatory: true,
    run(subject, context): boolean {
      context.write(print(context.get(key), subject));
      return false;
    },
  };
}

/** Checks that the result at hand, which passes have kept up to date, is what computing it again gives. */
export function verifyAnalysis(key: AnalysisKey): AnyPass {
  const { equals, unit } = defaultOf(key);
  if (equals === undefined || unit !== functionUnit) throw new PassError(`analysis '${key.name}' cannot be verified`);
  const pass: Pass = {
    name: `verify<${key.name}>`,
    unit: functionUnit,
    requires: [key],
    preserves: "all",
    mandatory: true,
    run(fn, context): boolean {
      if (!equals(context.get(key), functionAnalyses(fn).get(key))) throw new Error("a fresh result differs");
      return false;
    },
  };
  return pass;
}

/** Drops all results for a function, and for its module, but those of `kept`. */
export function invalidateAnalyses(name: string, kept: readonly AnalysisKey[]): Pass {
  return {
    name: `invalidate<${name}>`,
    unit: functionUnit,
    preserves: kept,
    mandatory: true,
    run(fn, context): boolean {
      context.analysesOf(fn).invalidate(kept);
      return false;
    },
  };
}

/** Those of `keys` that are neither `key` nor in one group with it. */
export function unrelatedTo(key: AnalysisKey, keys: Iterable<AnalysisKey>): AnalysisKey[] {
  const groupOf = (each: AnalysisKey): AnalysisKey => (isGroup(each) ? each : (each.implements ?? each));
  return [...keys].filter((other) => groupOf(other) !== groupOf(key));
}
