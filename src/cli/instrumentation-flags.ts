/** The flags of `opt` that watch the pass manager at work. All of them report on standard error. */
import type { Instrumentation } from "../pass/instrumentation.ts";
import { bisectPasses, countStatistics, timePasses } from "../pass/instruments/counters.ts";
import { dumpIR } from "../pass/instruments/dumps.ts";
import { TRACE_LEVELS, type TraceLevel, tracePasses } from "../pass/instruments/trace.ts";
import { verifyEach } from "../pass/instruments/verify-each.ts";
import type { PassRegistry } from "../pass/registry.ts";
import type { Remark } from "../support/remark.ts";
import { writeToStderr as write } from "../toolchain/streams.ts";
import { choice, type FlagTable, integer, list, text, toggle } from "./command-line.ts";
import { showProgress } from "./progress.ts";
import { remarkPrinter, selectsOurRemarks } from "./remarks.ts";

export interface InstrumentationFlags {
  readonly debugPass?: TraceLevel;
  readonly timePasses?: boolean;
  readonly stats?: boolean;
  readonly printBefore?: readonly string[];
  readonly printAfter?: readonly string[];
  readonly printBeforeAll?: boolean;
  readonly printAfterAll?: boolean;
  readonly printChanged?: boolean;
  readonly filterPrintFuncs?: readonly string[];
  readonly optBisectLimit?: number;
  readonly verifyEach?: boolean;
  readonly passRemarks?: string;
  readonly passRemarksMissed?: string;
}

export const INSTRUMENTATION_FLAGS: FlagTable<InstrumentationFlags> = {
  debugPass: choice("debug-pass", TRACE_LEVELS, "show the plan and its course"),
  timePasses: toggle("time-passes", "report the time of each pass and analysis"),
  stats: toggle("stats", "report what the passes counted"),
  printBefore: list("print-before", "passes", "print the IR before these passes"),
  printAfter: list("print-after", "passes", "print the IR after these passes"),
  printBeforeAll: toggle("print-before-all", "print the IR before every pass"),
  printAfterAll: toggle("print-after-all", "print the IR after every pass"),
  printChanged: toggle("print-changed", "print the IR after every pass that changed it"),
  filterPrintFuncs: list("filter-print-funcs", "names", "print only these functions"),
  optBisectLimit: integer("opt-bisect-limit", "count", -1, "number the runs of passes, and skip those past this"),
  verifyEach: toggle("verify-each", "after each pass, check the IR and what the pass claims"),
  passRemarks: text("pass-remarks", "regex", "if it matches 'loopwright', say which loops were optimised"),
  passRemarksMissed: text("pass-remarks-missed", "regex", "if it matches 'loopwright', say why the others were not"),
};

/** Whether a flag asks for more than the sums at the end. */
export const watchesEachStep = (flags: InstrumentationFlags): boolean =>
  Object.keys(flags).some((name) => name in INSTRUMENTATION_FLAGS && name !== "timePasses" && name !== "stats");

export function instrumentationOf(
  flags: InstrumentationFlags,
  registry: PassRegistry,
  file: string,
): Instrumentation[] {
  const known = (names: readonly string[] = []): string[] =>
    names.flatMap((name) => registry.lookUp(name)).map((pass) => pass.name);
  const dumps = {
    before: flags.printBeforeAll ? "all" : known(flags.printBefore),
    after: flags.printAfterAll ? "all" : known(flags.printAfter),
    changed: flags.printChanged,
    functions: flags.filterPrintFuncs,
  } as const;
  const kinds: Remark["kind"][] = ["warning"];
  if (selectsOurRemarks(flags.passRemarks)) kinds.push("passed");
  if (selectsOurRemarks(flags.passRemarksMissed)) kinds.push("missed");
  const hooks: Instrumentation[] = [showProgress(), { write, remark: remarkPrinter(kinds, file), remarkKinds: kinds }];
  if (dumps.changed || dumps.before.length > 0 || dumps.after.length > 0) hooks.push(dumpIR(dumps, write));
  if (flags.debugPass) hooks.push(tracePasses(flags.debugPass, write));
  if (flags.optBisectLimit !== undefined) hooks.push(bisectPasses(flags.optBisectLimit, write));
  if (flags.verifyEach) hooks.push(verifyEach());
  if (flags.timePasses) hooks.push(timePasses(write));
  if (flags.stats) hooks.push(countStatistics(write));
  return hooks;
}
