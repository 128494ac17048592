/** Every pass and analysis that the text of a pipeline can name. */

import {
  aliasAnalysis,
  basicAliasAnalysis,
  callGraphAnalysis,
  dominatorsAnalysis,
  frontiersAnalysis,
  loopsAnalysis,
  postDominatorsAnalysis,
  regionPrinters,
  regionsAnalysis,
  scalarEvolutionAnalysis,
} from "../analysis/index.ts";
import { dataLayoutAnalysis } from "../pass/data-layout-analysis.ts";
import { type PassLibrary, PassRegistry } from "../pass/registry.ts";
import { verifyPass } from "../pass/verify-passes.ts";
import type { LoopOptions } from "../plan/options.ts";
import { scopsAnalysis } from "../scop/passes.ts";
import { targetAnalysis } from "../target/target-analysis.ts";
import { withParameters } from "../transforms/parameters.ts";
import { scalarPasses } from "../transforms/passes.ts";
import { canonicaliseLoopsPass, printScopsPass } from "./canonical-form.ts";
import { optimiseLoops } from "./optimise-loops.ts";
import { standardPipelines } from "./standard.ts";

const passes: PassLibrary["passes"] = [
  // In the order of `-print-passes`.
  ...scalarPasses.map(withParameters),
  canonicaliseLoopsPass,
  ...regionPrinters,
  printScopsPass,
  verifyPass,
];

const analyses: PassLibrary["analyses"] = [
  // Each gives `require<name>` and `print<name>`.
  dominatorsAnalysis,
  postDominatorsAnalysis,
  frontiersAnalysis,
  loopsAnalysis,
  regionsAnalysis,
  scalarEvolutionAnalysis,
  aliasAnalysis,
  basicAliasAnalysis,
  callGraphAnalysis,
  dataLayoutAnalysis,
  targetAnalysis,
  scopsAnalysis,
];

export function standardRegistry(options: LoopOptions = {}): PassRegistry {
  const registry = new PassRegistry().add({ passes, analyses });
  return registry.add({ passes: [optimiseLoops(options), standardPipelines(registry)] });
}
