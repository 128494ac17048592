/** The loop optimiser as a pass. It works on a copy of each function, and keeps the copy only if a nest was improved. */

import { loopsAnalysis, scalarEvolutionAnalysis } from "../analysis/index.ts";
import { isNamed } from "../analysis/source-names.ts";
import { removeProvenGuards } from "../codegen/entry-guards.ts";
import { alignLoops } from "../codegen/native/alignment.ts";
import { moveAddedSlots } from "../codegen/native/host-frame.ts";
import { Outliner } from "../codegen/native/outline.ts";
import { platformOf } from "../codegen/native/platform.ts";
import { constInt, type GlobalVariable, type IRFunction, i64, type Module } from "../ir/index.ts";
import { moduleUnit, type Pass, type PassContext } from "../pass/index.ts";
import type { LoopOptions } from "../plan/options.ts";
import { type LeftAlone, type Outcome, remarksOf } from "../report/outcome.ts";
import { isLibraryCode } from "../report/sites.ts";
import { InputError } from "../support/located-error.ts";
import { INTERNAL_ERROR, type Remark } from "../support/remark.ts";
import { stage } from "../support/stages.ts";
import { joinSincos } from "../transforms/canonical/sincos.ts";
import { restoreTableBounds } from "../transforms/canonical/table-bounds.ts";
import { type HelperSummaries, hasLoop, mayHaveLoopNest } from "../transforms/canonicalise.ts";
import { WorkingCopy } from "../transforms/edit/working-copy.ts";
import { NestIds } from "../tune/identity.ts";
import { addProbes, canProfile, FunctionProbes } from "../tune/probes.ts";
import { isAllCold, tunedNest } from "../tune/tuning.ts";
import { canonicaliseCopy } from "./canonical-form.ts";
import { improveNests } from "./improve-nests.ts";
import { Rounds } from "./rounds.ts";
import { dissolved, hasUserLoop, leftAlone } from "./survey-loops.ts";

/** How one run of the pass treats a function. */
interface Job {
  readonly options: LoopOptions;
  readonly context: PassContext;
  readonly helpers: HelperSummaries;
  readonly observe: ((outcome: Outcome) => void) | undefined;
  /** Someone wants to hear of the nests that stay as they are, which takes extra work. */
  readonly reportsAll: boolean;
  readonly outliner: Outliner;
  /** Under `-lw-profile`, those of each function so far. */
  readonly probed: FunctionProbes[] | undefined;
}

/** `observe` hears of each nest, before its code changes. */
export function optimiseLoops(options: LoopOptions = {}, observe?: (outcome: Outcome) => void): Pass<Module> {
  const rounds = new Rounds(options.stack);
  return {
    name: "loopwright",
    description: "Reorder, tile and vectorise loop nests",
    unit: moduleUnit,
    run(module, context): boolean {
      const due = rounds.begin(module);
      // The loops of a function that is skipped are not optimised in its callers either.
      const skipped = module.functions.filter((fn) => !fn.isDeclaration && isAmong(fn, options.skip) && hasLoop(fn));
      const helpers: HelperSummaries = new Map(skipped.map((fn) => [fn, null]));
      const hasWork = (fn: IRFunction): boolean =>
        options.processUnprofitable || options.schedules?.hasPlansFor(fn) || mayHaveLoopNest(fn, helpers);
      const probed = options.profile && canProfile(module) ? [] : undefined;
      if (options.profile && !probed) throw new InputError("-lw-profile needs Linux on x86-64 or AArch64");
      const job = {
        options,
        context,
        helpers,
        observe,
        outliner: new Outliner(),
        probed,
        reportsAll: observe !== undefined || probed !== undefined || context.wantsRemarks("missed"),
      };
      // No copy is adopted before all are made, so that a caller inlines its helpers as they were written.
      const copies = due.flatMap((fn) => {
        if (fn.isDeclaration) return [];
        const exclusion = exclusionOf(fn, options);
        if (exclusion === undefined && hasWork(fn) && WorkingCopy.canCopy(fn))
          return improvedCopy(fn, job, false) ?? [];
        if (job.reportsAll && hasUserLoop(fn)) explainSkipped(fn, job, exclusion);
        return [];
      });
      for (const remark of options.schedules?.strays(module) ?? []) context.remark(remark);
      rounds.end(copies);
      if (probed) addProbes(module, probed);
      return copies.length > 0 || probed !== undefined;
    },
  };
}

function isAmong(fn: IRFunction, names: readonly string[] = []): boolean {
  return names.some((name) => isNamed(fn.name, name));
}

function exclusionOf(fn: IRFunction, { only, skip, stack, tuning, schedules }: LoopOptions): LeftAlone | undefined {
  if ((only !== undefined && !isAmong(fn, only)) || isAmong(fn, skip)) return "opted-out";
  if (stack?.on(fn.name) === "as-written") return "opted-out";
  if (fn.attributes.has("optnone")) return "optnone";
  if (tuning && !schedules?.hasPlansFor(fn) && isAllCold(fn, tuning)) return "cold";
  return fn.attributes.has("optsize") || fn.attributes.has("minsize") ? "for-size" : undefined;
}

function explainSkipped(fn: IRFunction, job: Job, exclusion: LeftAlone | undefined): void {
  if (exclusion === undefined && WorkingCopy.canCopy(fn)) {
    improvedCopy(fn, job, true);
    return;
  }
  const probes = job.probed && new FunctionProbes(fn, new NestIds(fn, fn));
  if (probes) job.probed?.push(probes);
  for (const outcome of leftAlone(fn, exclusion ?? "label-address")) {
    job.observe?.(outcome);
    probes?.observe(outcome);
    for (const remark of remarksOf(outcome)) job.context.remark(remark);
  }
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
  { options, context, helpers, observe, reportsAll, outliner, probed }: Job,
  onlyExplains: boolean,
): WorkingCopy | undefined {
  const copy = new WorkingCopy(fn);
  const { countRunsIn } = options;
  // A user's schedule is obeyed, whatever the record says.
  const tuning = options.schedules?.hasPlansFor(fn) ? undefined : options.tuning;
  let probes: FunctionProbes | undefined;
  const seen: Outcome[] = [];
  let remarks: Remark[] = [];
  let improved = false;
  const report = (outcome: Outcome): void => {
    seen.push(outcome);
    if (isLibraryCode(fn) && outcome.result.kind !== "optimised") return;
    remarks.push(...remarksOf(outcome));
    observe?.(outcome);
    probes?.observe(outcome);
  };
  try {
    const platform = platformOf(fn, options);
    stage("canonicalise", () => canonicaliseCopy(copy.fn, platform, helpers));
    const ids = (probed || tuning) && new NestIds(fn, copy.fn);
    probes = probed && ids && new FunctionProbes(fn, ids);
    const analyses = context.analysesOf(copy.fn);
    const fastVersions = improveNests(analyses.get(loopsAnalysis), options, {
      observe: reportsAll || context.wantsRemarks("passed") ? report : undefined,
      onlyExplains,
      findsAllObstacles: observe !== undefined,
      probes,
      tuned: tuning && ids && ((loops) => tunedNest(loops, ids, tuning)),
      platform,
      schedules: onlyExplains ? undefined : options.schedules?.open(fn, analyses.get(loopsAnalysis)),
      counter: countRunsIn === undefined ? undefined : () => runCounter(fn.module, countRunsIn),
    });
    if (fastVersions.length > 0) {
      analyses.invalidate();
      const guards = fastVersions.flatMap(({ entryGuards }) => entryGuards);
      removeProvenGuards(guards, analyses.get(scalarEvolutionAnalysis));
      analyses.invalidate();
      for (const version of fastVersions) stage("emit", () => outliner.outline(version));
      restoreTableBounds(copy.fn);
      alignLoops(copy.fn);
      moveAddedSlots(copy);
      joinSincos(fn.module);
      improved = true;
      options.onChange?.();
    }
    if (reportsAll) dissolved(fn, seen).forEach(report);
    if (probes) probed?.push(probes);
  } catch (error) {
    if (options.schedules && error instanceof InputError) throw error;
    options.onInternalError?.(error);
    if (observe !== undefined) leftAlone(fn, "failed").forEach(observe);
    const reason = error instanceof Error ? error.message : error;
    remarks = [
      {
        kind: "warning",
        name: INTERNAL_ERROR,
        function: fn.name,
        message: `the loops stay as written, because Loopwright failed: ${reason}`,
      },
    ];
  }
  remarks.sort((a, b) => (a.location?.line ?? 0) - (b.location?.line ?? 0));
  for (const remark of remarks) context.remark(remark);
  if (improved) return copy;
  copy.discard();
  return undefined;
}
