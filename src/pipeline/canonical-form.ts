/** The form of a function that the loop optimiser reads, for its target, and the models that the optimiser makes of that. */
import { DominatorTree, type Loop, LoopInfo } from "../analysis/index.ts";
import { platformOf } from "../codegen/native/platform.ts";
import type { Platform } from "../codegen/platform.ts";
import type { CallInst, IRFunction } from "../ir/index.ts";
import { blockUnit, functionUnit, type Pass } from "../pass/index.ts";
import { scopsAmong } from "../scop/find.ts";
import { printFound } from "../scop/passes.ts";
import { printScop } from "../scop/print.ts";
import { hasLanesFor } from "../target/libm.ts";
import { splitSincos } from "../transforms/canonical/sincos.ts";
import { canonicaliseLoops, type HelperSummaries } from "../transforms/canonicalise.ts";
import { WorkingCopy } from "../transforms/edit/working-copy.ts";
import { IrregularLoops } from "./irregular-loops.ts";

function splitSincosFor(fn: IRFunction, platform: Platform): number {
  // Without lanes for them, the two parts would each call it.
  const hasLanes = ({ args: [angle] }: CallInst): boolean =>
    platform.processorsFor().every(({ machine }) => hasLanesFor("sin", angle.type, fn.module, machine));
  return splitSincos(fn, hasLanes);
}

/** For a working copy, which cannot be linked until `joinSincos` has run. */
export function canonicaliseCopy(fn: IRFunction, platform: Platform, helpers?: HelperSummaries): void {
  const {
    hasDefaultArithmetic,
    host: { isLastOptimiser },
  } = platform;
  canonicaliseLoops(fn, helpers, {
    expand: (own) => splitSincosFor(own, platform),
    hasDefaultArithmetic,
    isLastOptimiser,
  });
}

export const canonicaliseLoopsPass: Pass = {
  name: "canonicalise-loops",
  description: "Bring a function to the form that the loop optimiser reads",
  unit: functionUnit,
  run(fn): boolean {
    canonicaliseLoops(fn, undefined, { hasDefaultArithmetic: platformOf(fn, {}).hasDefaultArithmetic });
    return true;
  },
};

function printModels(copy: IRFunction): string {
  const platform = platformOf(copy, {});
  if (splitSincosFor(copy, platform) > 0) canonicaliseCopy(copy, platform);
  const loops = new LoopInfo(new DominatorTree(copy));
  const regular = printFound(scopsAmong(loops, {}), copy);
  const names = new Map(loops.postorder().map((loop) => [loop, blockUnit.describe(loop.header)]));
  const twins = new Map<Loop, string>();
  new IrregularLoops(loops, () => true, platform.processorsFor()[0].machine, false).attempt(false, (loop, twin) => {
    if (!twins.has(loop)) twins.set(loop, `Irregular SCoP in '${copy.name}' at ${names.get(loop)}\n${printScop(twin)}`);
    return false;
  });
  return [regular, ...twins.values()].join("");
}

/** Beside the analysis's models, it prints those that exist only in a working copy: of `sincos`, and of irregular loops. */
export const printScopsPass: Pass = {
  name: "print<scops>",
  description: "Print each model that the loop optimiser would make, and why the other nests have none",
  unit: functionUnit,
  preserves: "all",
  mandatory: true,
  run(fn, context): boolean {
    if (!WorkingCopy.canCopy(fn)) {
      context.write(`No SCoP in '${fn.name}': it takes the address of a label\n`);
      return false;
    }
    const copy = new WorkingCopy(fn);
    try {
      context.write(printModels(copy.fn));
    } finally {
      copy.discard();
    }
    return false;
  },
};
