/** The optimiser's remarks, in the terms of a JavaScript function. */
import { type Outcome, remarkedLoops, remarkText, type Verdict, whyNot } from "../../report/outcome.ts";
import { busiestIn, summarise } from "../../report/summary.ts";
import type { Place } from "../runtime/refusal.ts";

import type { LoopReport } from "../runtime/variant.ts";

/** Whether its nests run several iterations at once, without which the engine's own code may be as good. */
export function isSureToGain({ result }: Outcome): boolean {
  if (result.kind !== "optimised") return false;
  return result.scop.extent.loops.every(
    (nest) =>
      busiestIn(result.optimised, nest)?.steps.some(({ role }) => role.kind === "lanes" || role.kind === "jam") ?? true,
  );
}

export function loopReportsOf(outcome: Outcome, start: Place): LoopReport[] {
  const { result } = outcome;
  return remarkedLoops(outcome).map((at) => {
    const verdict: Verdict =
      result.kind === "optimised"
        ? { message: summarise(result.optimised, result.scop.extent.loops[at], ({ name }) => name) }
        : whyNot(result, outcome.function);
    const location = verdict.cause ?? outcome.loops[at].start;
    const place = location ? { function: location.file ?? "", line: location.line, column: location.column } : start;
    return { ...place, optimised: result.kind === "optimised", message: remarkText(result, verdict) };
  });
}
