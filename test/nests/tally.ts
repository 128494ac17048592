/** What a number of generated kernels came to. */
import { isFault, type Verdict } from "./rig.ts";

export function tally(verdicts: readonly Verdict[]) {
  const count = (namesOf: (verdict: Verdict) => string[]) => {
    const counts: Record<string, number> = {};
    for (const name of verdicts.flatMap((verdict) => [...new Set(namesOf(verdict))]))
      counts[name] = (counts[name] ?? 0) + 1;
    return counts;
  };
  const runs = verdicts.flatMap((verdict) => verdict.runs).filter(({ verdict }) => verdict !== "undefined");
  return {
    kernels: verdicts.length,
    failed: verdicts.filter(({ fault }) => fault).length,
    tookOptimisedPath: verdicts.filter((one) =>
      one.runs.some(({ verdict, optimised }) => verdict === "same" && optimised > 0),
    ).length,
    runs: runs.length,
    optimisedRuns: runs.filter(({ optimised }) => optimised > 0).length,
    openRuns: runs.filter(({ verdict }) => verdict === "open").length,
    faults: count((one) => one.runs.filter(isFault).map(({ verdict }) => verdict.replace(/ \d.*/, ""))),
    outcomes: count(({ outcomes }) => outcomes),
    strategies: count(({ strategies }) => strategies),
  };
}
