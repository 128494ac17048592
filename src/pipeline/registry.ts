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
import { type PassLibrary, PassRegistry } from "../pass/registry.ts";
import { scalarPasses } from "../transforms/passes.ts";

const passes: PassLibrary["passes"] = [
  // In the order of `-print-passes`.
  ...scalarPasses,
  ...regionPrinters,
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
];

export function standardRegistry(): PassRegistry {
  return new PassRegistry().add({ passes, analyses });
}
