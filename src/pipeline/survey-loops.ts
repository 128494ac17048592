/** Accounts for the loops that the optimiser never looks at, so that every nest gets an answer. */
import { DominatorTree, LoopInfo } from "../analysis/index.ts";
import type { Instruction, IRFunction, Module } from "../ir/index.ts";
import { moduleUnit, type Pass } from "../pass/index.ts";
import { type LeftAlone, type Outcome, remarksOf } from "../report/outcome.ts";
import { isLibraryCode, siteOf } from "../report/sites.ts";
import { hasLoop } from "../transforms/canonicalise.ts";

export function hasUserLoop(fn: IRFunction): boolean {
  return !fn.isDeclaration && !isLibraryCode(fn) && hasLoop(fn);
}

/** The same answer for each nest of a function. */
export function leftAlone(fn: IRFunction, kind: LeftAlone): Outcome[] {
  const nests = hasUserLoop(fn) ? new LoopInfo(new DominatorTree(fn)).topLevel : [];
  return nests.map((loop) => ({ function: fn, loops: [siteOf(loop)], result: { kind } }));
}

/** The nests of `fn` of which its canonical copy has no trace. Only debug information can tell. */
export function dissolved(fn: IRFunction, seen: readonly Outcome[]): Outcome[] {
  const starts = seen.flatMap(({ loops }) => loops.map(({ start }) => start?.line));
  if (starts.includes(undefined)) return [];
  return leftAlone(fn, "dissolved").filter(({ loops: [{ loop, start, lastLine = 0 }] }) => {
    if (start === undefined) return starts.length === 0;
    // Flang does not say where a loop ends.
    const end = loop.blocks.reduce((last, { terminator }) => Math.max(last, lineOf(terminator)), lastLine);
    return starts.every((line = 0) => line < start.line || line > Math.max(end, start.line));
  });
}

const lineOf = ({ debugLoc }: Instruction): number =>
  debugLoc?.nodeField("inlinedAt") ? 0 : (debugLoc?.numberField("line") ?? 0);

/** Stands in for the optimiser in a build below -O2. */
export function surveyLoops(observe?: (outcome: Outcome) => void): Pass<Module> {
  return {
    name: "survey-loops",
    unit: moduleUnit,
    run(module, context): boolean {
      for (const outcome of module.functions.flatMap((fn) => leftAlone(fn, "low-level"))) {
        observe?.(outcome);
        for (const remark of remarksOf(outcome)) context.remark(remark);
      }
      return false;
    },
  };
}
