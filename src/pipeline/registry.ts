/** Every pass and analysis that the text of a pipeline can name. */
import { type PassLibrary, PassRegistry } from "../pass/registry.ts";
import { scalarPasses } from "../transforms/passes.ts";

const passes: PassLibrary["passes"] = [
  // In the order of `-print-passes`.
  ...scalarPasses,
];

const analyses: PassLibrary["analyses"] = [
  // Each gives `require<name>` and `print<name>`.
];

export function standardRegistry(): PassRegistry {
  return new PassRegistry().add({ passes, analyses });
}
