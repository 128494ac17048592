/** The loop optimiser as a pass. It works on a copy of each function, and keeps the copy only if a nest was improved. */
import type { IRFunction, Module } from "../ir/index.ts";
import type { LoopOptions } from "../optimise/options.ts";
import { moduleUnit, type Pass, type PassContext } from "../pass/index.ts";
import { canonicaliseLoops, type HelperSummaries, mayHaveLoopNest } from "../transforms/canonicalise.ts";
import { WorkingCopy } from "../transforms/edit/working-copy.ts";

const LEFT_ALONE = ["optnone", "optsize", "minsize"];

export function optimiseLoops(options: LoopOptions = {}): Pass<Module> {
  return {
    name: "loopwright",
    description: "Reorder, tile and vectorise loop nests",
    unit: moduleUnit,
    run(module, context): boolean {
      const helpers: HelperSummaries = new Map();
      let changed = false;
      for (const fn of module) {
        if (!isWanted(fn, options) || !mayHaveLoopNest(fn, helpers) || !WorkingCopy.canCopy(fn)) continue;
        changed = optimiseFunction(fn, options, context) || changed;
      }
      return changed;
    },
  };
}

function isWanted(fn: IRFunction, { only, skip }: LoopOptions): boolean {
  if (fn.isDeclaration || LEFT_ALONE.some((name) => fn.attributes.has(name))) return false;
  return (only?.includes(fn.name) ?? true) && !skip?.includes(fn.name);
}

function optimiseFunction(fn: IRFunction, options: LoopOptions, context: PassContext): boolean {
  const copy = new WorkingCopy(fn);
  let improved = false;
  try {
    canonicaliseLoops(copy.fn);
    improved = improveNests();
  } catch (error) {
    options.onInternalError?.(error);
    const reason = error instanceof Error ? error.message : error;
    const message = `the loops stay as written, because Loopwright failed: ${reason}`;
    context.remark({ kind: "warning", function: fn.name, message });
  }
  if (improved) copy.adopt();
  else copy.discard();
  return improved;
}

/** Not written yet: finding, planning and generating each SCoP goes here. */
function improveNests(): boolean {
  return false;
}
