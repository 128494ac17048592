/** The step that `cc`, `flang` and `rustc` put between a compiler's front end and its optimiser. */

import { NEWEST_LLVM } from "../ir/dialect.ts";
import { type Module, parseModule, writeModuleBytes } from "../ir/index.ts";
import type { Pass } from "../pass/index.ts";
import { PassManager } from "../pass/manager.ts";
import type { LoopOptions } from "../plan/options.ts";
import { InputError, LocatedError } from "../support/located-error.ts";
import type { Remark } from "../support/remark.ts";
import { StackRestraints } from "../target/stack.ts";
import { flagValue, type Job } from "../toolchain/clang-plan.ts";
import type { Compilation, Rewriting } from "../toolchain/compilation.ts";
import { mayHaveLoopNest } from "../transforms/canonical/prefilter.ts";
import { whileTuned } from "./engine.ts";
import { type LoopFlags, loopOptionsOf } from "./loop-flags.ts";
import { HOW_TO_REPORT, printDiagnostic } from "./messages.ts";
import { showProgress } from "./progress.ts";
import { recordOf, remarkPrinter, remarksAskedOfClang, selectsOurRemarks } from "./remarks.ts";
import { NewerLLVMError } from "./rewriter.ts";

interface Optimised {
  readonly module: Module;
  readonly pass: Pass<Module>;
}

function textOf(module: Module): Buffer {
  const chunks: Uint8Array[] = [];
  writeModuleBytes(module, (chunk) => chunks.push(chunk));
  return Buffer.concat(chunks);
}

/** The file in which a job is to record our remarks, under `-fsave-optimization-record`. Only YAML can be added to. */
function recordFileOf(job: Job): string | undefined {
  const isYaml = (flagValue(job, "-opt-record-format") ?? "yaml") === "yaml";
  const isSelected = selectsOurRemarks(flagValue(job, "-opt-record-passes") ?? "");
  return isYaml && isSelected ? flagValue(job, "-opt-record-file") : undefined;
}

/**
 * The module with its loops optimised, or nothing if they stay as they are. `records` gets the text for the job's
 * optimisation record, by its file.
 */
export async function rewriteModule(
  compilation: Compilation,
  flags: LoopFlags,
  records: Map<string, string>,
): Promise<Rewriting | undefined> {
  const { job, source, dialect, ir } = compilation;
  const interruptibly = <T>(work: () => T): Promise<T> => compilation.interruptibly(() => whileTuned(work));
  // What a newer LLVM has added must show at once, and not as a fault in one function after another.
  const lazy = (dialect ?? 0) <= NEWEST_LLVM;
  const file = `IR of ${source}`;
  const printed = remarksAskedOfClang(job.args);
  const recordFile = recordFileOf(job);
  const isAskedFor = flags.processUnprofitable || flags.profile || (flags.importSchedules ?? flags.exportSchedules);
  const stack = new StackRestraints();
  const optimise = async (
    text: Uint8Array,
    kinds: readonly Remark["kind"][],
    options: LoopOptions,
  ): Promise<Optimised | undefined> => {
    const isQuiet = !isAskedFor && !kinds.includes("missed");
    const module = await interruptibly(() => {
      const read = parseModule(text, { file, lazy, llvmVersion: dialect });
      const summaries = new Map();
      return isQuiet && !read.functions.some((fn) => mayHaveLoopNest(fn, summaries)) ? undefined : read;
    });
    // Most files of a project end here, before the optimiser is loaded.
    if (module === undefined) return undefined;
    const pass = compilation.isForSpeed
      ? (await import("../pipeline/optimise-loops.ts")).optimiseLoops({
          ...options,
          stack: compilation.isMeasured ? stack : undefined,
          onChange: compilation.onChange,
        })
      : (await import("../pipeline/survey-loops.ts")).surveyLoops();
    const print = remarkPrinter([...printed, "warning"], source);
    const remark = (each: Remark): void => {
      if (!kinds.includes(each.kind)) return;
      print(each);
      if (recordFile !== undefined) records.set(recordFile, (records.get(recordFile) ?? "") + recordOf(each));
    };
    const manager = new PassManager([showProgress(), { remark, remarkKinds: kinds }]).add(pass);
    return (await interruptibly(() => manager.run(module))) ? { module, pass } : undefined;
  };
  const rewritingOf = async ({ module, pass }: Optimised): Promise<Rewriting> => ({
    ir: await interruptibly(() => textOf(module)),
    async restrain(usage): Promise<Rewriting | undefined> {
      // Probes are added once, and make frames that the real program will not have.
      const hosts = flags.profile ? [] : stack.tighten(module, usage);
      if (hosts.length === 0) return undefined;
      const kind = flags.importSchedules === undefined ? "remark" : "warning";
      for (const host of kind === "warning" || printed.length > 0 ? hosts : []) {
        const remedy = stack.on(host) === "as-written" ? "they stay as written" : "they get smaller register tiles";
        printDiagnostic(`${source}: ${kind}: the new loops of ${host} took over 4 KiB of stack, so ${remedy}`);
      }
      await interruptibly(() => new PassManager([showProgress()]).add(pass).run(module));
      return rewritingOf({ module, pass });
    },
  });
  const asked = recordFile === undefined ? printed : (["passed", "missed"] as const);
  // Remarks and exported schedules speak in the source's names. To add those to the real compilation would change its output.
  const explainsApart = asked.length > 0 || flags.exportSchedules !== undefined;
  try {
    const named = explainsApart || flags.profile ? await compilation.irWithDebugInfo?.() : undefined;
    // A profiled program holds those names itself.
    const [real, annotated] = flags.profile ? [named ?? ir, undefined] : [ir, named];
    const options = await loopOptionsOf(flags);
    if (annotated !== undefined) await optimise(annotated, asked, options);
    const quiet = await loopOptionsOf({ ...flags, exportSchedules: undefined });
    const optimised = await (annotated === undefined
      ? optimise(real, [...asked, "warning"], options)
      : optimise(real, ["warning"], quiet));
    return optimised && (await rewritingOf(optimised));
  } catch (error) {
    // A fault in the user's schedules or flags is theirs to mend. One in the IR that clang wrote is ours.
    const isInIR = error instanceof LocatedError && error.location.file === file;
    if ((flags.importSchedules ?? flags.exportSchedules ?? flags.profile) && error instanceof InputError && !isInIR)
      throw error;
    if (isInIR && !lazy) throw new NewerLLVMError();
    flags.onInternalError?.(error);
    const reason = error instanceof Error ? error.message : error;
    printDiagnostic(
      `${source}: warning: the loops stay as written, because Loopwright failed: ${reason}\n${HOW_TO_REPORT}`,
    );
    return undefined;
  }
}
