import { type Module, verifyFunction } from "../../src/ir/index.ts";
import { PassManager } from "../../src/pass/index.ts";
import { optimiseLoops } from "../../src/pipeline/optimise-loops.ts";
import { withNoisyCosts } from "./noisy-costs.ts";
import { randomSchedules } from "./random-schedules.ts";
import type { Case, Verdict } from "./rig.ts";
import { nameOf } from "./runs.ts";
import { strategiesOf } from "./strategies.ts";

export function rethrow(error: unknown): never {
  throw error;
}

/** Optimises one kernel of a module. A crash, an illegal plan and invalid IR are its faults. */
export function optimiseCase(module: Module, { source, options, whim, schedule }: Case): Verdict {
  const verdict: Verdict = { outcomes: [], strategies: [], schedules: [], runs: [] };
  const name = nameOf(source);
  const schedules = schedule === undefined ? undefined : randomSchedules(schedule, verdict.schedules);
  const pass = optimiseLoops(
    {
      processUnprofitable: true,
      versions: ["own"],
      ...options,
      schedules,
      countRunsIn: "optimised_runs",
      onInternalError: rethrow,
    },
    ({ result }) => {
      verdict.outcomes.push(result.kind === "rejected" ? result.reason.kind : result.kind);
      if (result.kind === "optimised") verdict.strategies.push(...strategiesOf(result.optimised, result.scop));
    },
  );
  // The pass is shown this function alone, or it would account for the loops of all the others each time.
  const run = (_, context) => pass.run(Object.create(module, { functions: { value: [module.lookup(name)] } }), context);
  try {
    withNoisyCosts(whim, () => new PassManager().add({ ...pass, run }).run(module));
    for (const fn of module.functions) if (fn.name.split(".")[0] === name) verifyFunction(fn);
  } catch (error) {
    verdict.fault = (error.cause ?? error).stack;
  }
  return verdict;
}
