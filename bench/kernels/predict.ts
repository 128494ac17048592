/** What the cost model expects of a program's nests, at the sizes that a run of it really has. */
import { passes } from "../../src/cost/size-tests.ts";
import { parseModule, printModule } from "../../src/ir/index.ts";
import type { Optimised } from "../../src/optimise/optimise.ts";
import { PassManager } from "../../src/pass/manager.ts";
import { optimiseLoops } from "../../src/pipeline/optimise-loops.ts";
import type { Sizes } from "../../src/plan/trip-counts.ts";
import type { RankedNest } from "../../src/tune/comparison.ts";
import { NestIds } from "../../src/tune/identity.ts";

/** Undefined where the call takes the original loops. */
export function predictedGain(optimised: Optimised | undefined, sizes: Sizes): number | undefined {
  const versions = optimised ? [optimised, ...optimised.others] : [];
  return versions.find(({ sizeTest }) => sizeTest === undefined || passes(sizeTest, sizes))?.gainAt(sizes);
}

export interface Probed {
  /** The optimised module, with the probes that `loopwright tune` reads. */
  readonly ir: string;
  /** Of all that `tune` found outside `main`, each nest by its share of the original time. */
  gainOf(nests: readonly RankedNest[]): number;
}

export function withProbes(unoptimised: string): Probed {
  const module = parseModule(unoptimised);
  const plans = new Map<string, Optimised>();
  const ids = new Map<string, NestIds>();
  const pass = optimiseLoops({ profile: true }, ({ function: copy, loops, result }) => {
    const own = ids.get(copy.name) ?? new NestIds(module.getFunction(copy.name) ?? copy, copy);
    ids.set(copy.name, own);
    if (result.kind === "optimised") plans.set(own.of(loops.map(({ loop }) => loop)), result.optimised);
  });
  new PassManager([]).add(pass).run(module);
  const gainOf = (nests: readonly RankedNest[]): number => {
    let [before, after] = [0, 0];
    for (const { id, share, parameterValues: values } of nests.filter((nest) => nest.function !== "main")) {
      before += share;
      after += share / ((values && predictedGain(plans.get(id), { values, density: 0.5 })) ?? 1);
    }
    return before > 0 ? before / after : 1;
  };
  return { ir: printModule(module), gainOf };
}
