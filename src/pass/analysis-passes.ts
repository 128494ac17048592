/** The passes that stand for an analysis in a pipeline: `require<name>`, `print<name>` and `invalidate<all>`. */
import { PassError } from "./errors.ts";
import { type AnyAnalysis, isGroup } from "./requirements.ts";
import type { AnalysisKey, AnyPass } from "./types.ts";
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

export const invalidateAll: AnyPass = {
  name: "invalidate<all>",
  description: "Drop every cached result",
  unit: functionUnit,
  mandatory: true,
  run: () => true,
};
