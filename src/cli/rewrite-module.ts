/** The step that `cc` puts between clang's front end and its optimiser. */
import { type Module, parseModule, writeModule } from "../ir/index.ts";
import { PassManager } from "../pass/manager.ts";
import { optimiseLoops } from "../pipeline/optimise-loops.ts";
import { surveyLoops } from "../pipeline/survey-loops.ts";
import type { LoopOptions } from "../plan/options.ts";
import type { Remark } from "../support/remark.ts";
import { hasFullDebugInfo, optimisesForSpeed } from "../toolchain/compile-job.ts";
import type { Compilation } from "../toolchain/drive-clang.ts";
import { interruptibly } from "../toolchain/interruptible.ts";
import { tuneEngineForNests } from "./engine.ts";
import { HOW_TO_REPORT, printDiagnostic } from "./messages.ts";
import { showProgress } from "./progress.ts";
import { remarkPrinter, remarksAskedOfClang } from "./remarks.ts";

/** The text of the module with its loops optimised, or nothing if they stay as they are. */
export async function rewriteModule(compilation: Compilation, options: LoopOptions): Promise<Uint8Array | undefined> {
  const { job, source, dialect, ir } = compilation;
  const optimise = (text: Uint8Array, kinds: readonly Remark["kind"][]): Module | undefined => {
    const module = parseModule(text, { file: `IR of ${source}`, lazy: true, llvmVersion: dialect });
    const manager = new PassManager([showProgress(), { remark: remarkPrinter(kinds, source), remarkKinds: kinds }]);
    return manager.add(optimisesForSpeed(job) ? optimiseLoops(options) : surveyLoops()).run(module)
      ? module
      : undefined;
  };
  await tuneEngineForNests(ir);
  const asked = remarksAskedOfClang(job.args);
  // Remarks speak in the source's names. To add those to the real compilation would change its output.
  const explainsApart = asked.length > 0 && !hasFullDebugInfo(job);
  try {
    const annotated = explainsApart ? await compilation.irWithDebugInfo() : undefined;
    if (annotated !== undefined) await interruptibly(() => optimise(annotated, asked));
    const module = await interruptibly(() =>
      optimise(ir, annotated === undefined ? [...asked, "warning"] : ["warning"]),
    );
    if (module === undefined) return undefined;
    const chunks: Buffer[] = [];
    writeModule(module, (chunk) => chunks.push(Buffer.from(chunk)));
    return Buffer.concat(chunks);
  } catch (error) {
    options.onInternalError?.(error);
    const reason = error instanceof Error ? error.message : error;
    printDiagnostic(
      `${source}: warning: the loops stay as written, because Loopwright failed: ${reason}\n${HOW_TO_REPORT}`,
    );
    return undefined;
  }
}
