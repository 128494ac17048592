/** The flags of `opt` that watch the pass manager at work. All of them report on standard error. */
import { type Command, Option } from "commander";
import type { Instrumentation } from "../pass/instrumentation.ts";
import { bisectPasses, countStatistics, timePasses } from "../pass/instruments/counters.ts";
import { dumpIR } from "../pass/instruments/dumps.ts";
import { TRACE_LEVELS, type TraceLevel, tracePasses } from "../pass/instruments/trace.ts";
import { verifyEach } from "../pass/instruments/verify-each.ts";
import type { PassRegistry } from "../pass/registry.ts";
import type { Remark } from "../support/remark.ts";
import { commaList, integerFrom } from "./command-line.ts";
import { writeToStderr as write } from "./messages.ts";
import { showProgress } from "./progress.ts";
import { remarkPrinter, selectsOurRemarks } from "./remarks.ts";

interface Flags {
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

export function addInstrumentationFlags(command: Command): void {
  command
    .optionsGroup("Watching the passes:")
    .addOption(new Option("--debug-pass <level>", "show the plan and how it is carried out").choices(TRACE_LEVELS))
    .option("--time-passes", "report the time of each pass and analysis")
    .option("--stats", "report what the passes counted")
    .option("--print-before <passes>", "print the IR before these passes", commaList)
    .option("--print-after <passes>", "print the IR after these passes", commaList)
    .option("--print-before-all", "print the IR before every pass")
    .option("--print-after-all", "print the IR after every pass")
    .option("--print-changed", "print the IR after every pass that changed it")
    .option("--filter-print-funcs <names>", "print only these functions", commaList)
    .option(
      "--opt-bisect-limit <count>",
      "number the runs of passes, and skip those past this (-1: none)",
      integerFrom(-1),
    )
    .option("--verify-each", "after each pass, check the IR and what the pass claims")
    .option("--pass-remarks <regex>", "if it matches 'loopwright', say which loops were optimised")
    .option("--pass-remarks-missed <regex>", "if it matches 'loopwright', say why the others were not");
}

export function instrumentationOf(command: Command, registry: PassRegistry, file: string): Instrumentation[] {
  const flags = command.opts<Flags>();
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
  const hooks: Instrumentation[] = [
    showProgress(),
    { write, remark: remarkPrinter(kinds, file) },
    dumpIR(dumps, write),
  ];
  if (flags.debugPass) hooks.push(tracePasses(flags.debugPass, write));
  if (flags.optBisectLimit !== undefined) hooks.push(bisectPasses(flags.optBisectLimit, write));
  if (flags.verifyEach) hooks.push(verifyEach());
  if (flags.timePasses) hooks.push(timePasses(write));
  if (flags.stats) hooks.push(countStatistics(write));
  return hooks;
}
