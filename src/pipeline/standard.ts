/** The standard pipelines, `-O0` to `-O3`. */
import { parsePipeline } from "../pass/pipeline-syntax.ts";
import type { PassFactory, PassRegistry } from "../pass/registry.ts";
import { InputError } from "../support/located-error.ts";

/** The steps in order, each with the lowest level that runs it. `-O0` runs none. */
const STEPS: readonly (readonly [level: number, passes: string])[] = [
  // The loop optimiser reads loops best as they were written, and canonicalises its own copy of them.
  [2, "loopwright"],
  // Values are invisible while they live in stack slots, and the inliner judges a callee by its tidied size.
  [1, "function(sroa,early-cse,simplifycfg,instsimplify)"],
  // Inlining brings constant arguments, and slots whose address no longer escapes.
  [2, "inline,function(sroa,early-cse)"],
  [1, "function(sccp,instsimplify,simplifycfg)"],
  // Those constants shrink some callers enough to be inlined in turn, and reveal the targets of indirect calls.
  [3, "inline,function(sroa,early-cse,sccp,simplifycfg)"],
  // After rotation a loop's first block is certain to run, so that its loads and stores can move.
  [1, "function(loop-simplify,loop-rotate,licm,indvars)"],
  [1, "function(early-cse,instsimplify,adce,simplifycfg)"],
  [1, "globaldce"],
];

export function standardPipelines(registry: PassRegistry): PassFactory {
  return {
    name: "default",
    description: "A standard pipeline: default<O0> to default<O3>",
    create(parameters) {
      const level = /^O([0-3])$/.exec(parameters.join(";"))?.[1];
      if (level === undefined) throw new InputError("the standard pipelines are default<O0> to default<O3>");
      const steps = STEPS.filter(([lowest]) => lowest <= Number(level));
      return steps.flatMap(([, passes]) => parsePipeline(passes, registry));
    },
  };
}
