/** The loop optimiser as a pass. It works on a copy of each function, and keeps the copy only if a nest was improved. */
import { constInt, type GlobalVariable, type IRFunction, i64, type Module } from "../ir/index.ts";
import type { LoopOptions } from "../optimise/options.ts";
import { moduleUnit, type Pass, type PassContext } from "../pass/index.ts";
import { type Outcome, remarkOf } from "../report/outcome.ts";
import type { Remark } from "../support/remark.ts";
import { unrollPeriods } from "../scop/periods.ts";
import { canonicaliseLoops, type HelperSummaries, mayHaveLoopNest } from "../transforms/canonicalise.ts";
import { WorkingCopy } from "../transforms/edit/working-copy.ts";
import { improveNests } from "./improve-nests.ts";

const LEFT_ALONE = ["optnone", "optsize", "minsize"];

/** `observe` hears of each nest, before its code changes. */
export function optimiseLoops(options: LoopOptions = {}, observe?: (outcome: Outcome) => void): Pass<Module> {
  return {
    name: "loopwright",
    description: "Reorder, tile and vectorise loop nests",
    unit: moduleUnit,
    run(module, context): boolean {
      const helpers: HelperSummaries = new Map();
      const hasWork = (fn: IRFunction): boolean => options.processUnprofitable === true || mayHaveLoopNest(fn, helpers);
      const wanted = module.functions.filter((fn) => isWanted(fn, options) && hasWork(fn) && WorkingCopy.canCopy(fn));
      // No copy is adopted before all are made, so that a caller inlines its helpers as they were written.
      const copies = wanted.flatMap((fn) => improvedCopy(fn, options, context, observe) ?? []);
      for (const copy of copies) copy.adopt();
      return copies.length > 0;
    },
  };
}

function isWanted(fn: IRFunction, { only, skip }: LoopOptions): boolean {
  if (fn.isDeclaration || LEFT_ALONE.some((name) => fn.attributes.has(name))) return false;
  return (only?.includes(fn.name) ?? true) && !skip?.includes(fn.name);
}

function runCounter(module: Module, name: string): GlobalVariable {
  const known = module.getGlobal(name);
  if (known !== null) return known;
  const counter = module.addGlobal(name, i64, constInt(i64, 0));
  counter.linkage = "weak";
  return counter;
}

function improvedCopy(
  fn: IRFunction,
  options: LoopOptions,
  context: PassContext,
  observe?: (outcome: Outcome) => void,
): WorkingCopy | undefined {
  const copy = new WorkingCopy(fn);
  const { countRunsIn } = options;
  let remarks: Remark[] = [];
  let improved = false;
  try {
    canonicaliseLoops(copy.fn);
    unrollPeriods(copy.fn);
    improved = improveNests(copy.fn, context.analysesOf(copy.fn), options, {
      observe(outcome: Outcome): void {
        remarks.push(remarkOf(outcome));
        observe?.(outcome);
      },
      counter: countRunsIn === undefined ? undefined : () => runCounter(fn.module, countRunsIn),
    });
  } catch (error) {
    options.onInternalError?.(error);
    const reason = error instanceof Error ? error.message : error;
    remarks = [
      {
        kind: "warning",
        function: fn.name,
        message: `the loops stay as written, because Loopwright failed: ${reason}`,
      },
    ];
  }
  for (const remark of remarks) context.remark(remark);
  if (improved) return copy;
  copy.discard();
  return undefined;
}
