/** The step that `cc`, `flang` and `rustc` put between a compiler's front end and its optimiser. */

import { NEWEST_LLVM } from "../ir/dialect.ts";
import { type Module, parseModule, writeModule } from "../ir/index.ts";
import { PassManager } from "../pass/manager.ts";
import type { LoopOptions } from "../plan/options.ts";
import { InputError, LocatedError } from "../support/located-error.ts";
import type { Remark } from "../support/remark.ts";
import type { StackRestraints } from "../target/stack.ts";
import type { Compilation } from "../toolchain/compilation.ts";
import { isMeasured } from "../toolchain/stack-usage.ts";
import { mayHaveLoopNest } from "../transforms/canonical/prefilter.ts";
import { whileTuned } from "./engine.ts";
import { type LoopFlags, loopOptionsOf } from "./loop-flags.ts";
import { HOW_TO_REPORT, printDiagnostic } from "./messages.ts";
import { showProgress } from "./progress.ts";
import { recordFileOf, recordOf, remarkPrinter, remarksAskedOfClang } from "./remarks.ts";
import { NewerLLVMError } from "./rewriter.ts";

/**
 * The text of the module with its loops optimised, or nothing if they stay as they are. `records` gets the text for the
 * job's optimisation record, by its file. A repeated attempt is silent.
 */
export async function rewriteModule(
  compilation: Compilation,
  flags: LoopFlags,
  records: Map<string, string>,
  stack: StackRestraints,
  isRepeated: boolean,
): Promise<Uint8Array | undefined> {
  const { job, source, dialect, ir } = compilation;
  const interruptibly = <T>(work: () => T): Promise<T> => compilation.interruptibly(() => whileTuned(work));
  // What a newer LLVM has added must show at once, and not as a fault in one function after another.
  const lazy = (dialect ?? 0) <= NEWEST_LLVM;
  const file = `IR of ${source}`;
  const printed = isRepeated ? [] : remarksAskedOfClang(job.args);
  const recordFile = isRepeated ? undefined : recordFileOf(job);
  const isAskedFor = flags.processUnprofitable || flags.profile || (flags.importSchedules ?? flags.exportSchedules);
  const optimise = async (
    text: Uint8Array,
    kinds: readonly Remark["kind"][],
    options: LoopOptions,
  ): Promise<Module | undefined> => {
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
          stack: isMeasured(job) ? stack : undefined,
        })
      : (await import("../pipeline/survey-loops.ts")).surveyLoops();
    const print = remarkPrinter([...printed, "warning"], source);
    const remark = (each: Remark): void => {
      if (!kinds.includes(each.kind)) return;
      print(each);
      if (recordFile !== undefined) records.set(recordFile, (records.get(recordFile) ?? "") + recordOf(each));
    };
    const manager = new PassManager([showProgress(), { remark, remarkKinds: kinds }]).add(pass);
    return (await interruptibly(() => manager.run(module))) ? module : undefined;
  };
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
    const module = await (annotated === undefined
      ? optimise(real, [...asked, "warning"], options)
      : optimise(real, ["warning"], quiet));
    if (module === undefined) return undefined;
    return await interruptibly(() => {
      stack.noteCalls(module);
      const chunks: Buffer[] = [];
      writeModule(module, (chunk) => chunks.push(Buffer.from(chunk)));
      return Buffer.concat(chunks);
    });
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
