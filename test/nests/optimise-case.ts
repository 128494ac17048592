import { type Module, verifyFunction } from "../../src/ir/index.ts";
import { PassManager } from "../../src/pass/index.ts";
import { optimiseLoops } from "../../src/pipeline/optimise-loops.ts";
import { withNoisyCosts } from "./noisy-costs.ts";
import type { Case, Verdict } from "./rig.ts";
import { nameOf } from "./runs.ts";
import { strategiesOf } from "./strategies.ts";

export function rethrow(error: unknown): never {
  throw error;
}

/** Optimises one kernel of a module. A crash, an illegal plan and invalid IR are its faults. */
export function optimiseCase(module: Module, { source, options, whim }: Case): Verdict {
  const verdict: Verdict = { outcomes: [], strategies: [], runs: [] };
  const name = nameOf(source);
  const pass = optimiseLoops(
    { processUnprofitable: true, ...options, only: [name], countRunsIn: "optimised_runs", onInternalError: rethrow },
    ({ result }) => {
      if (result.kind === "opted-out") return;
      verdict.outcomes.push(result.kind === "rejected" ? result.reason.kind : result.kind);
      if (result.kind === "optimised") verdict.strategies.push(...strategiesOf(result.optimised, result.scop));
    },
  );
  try {
    withNoisyCosts(whim, () => new PassManager().add(pass).run(module));
    verifyFunction(module.lookup(name));
  } catch (error) {
    verdict.fault = (error.cause ?? error).stack;
  }
  return verdict;
}
