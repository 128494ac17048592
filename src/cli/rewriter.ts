/** What `cc`, `flang` and `rustc` share. A build runs them for every file, so the optimiser is loaded only when needed. */
import { appendFileSync } from "node:fs";
import { NEWEST_LLVM } from "../ir/dialect.ts";
import type { Rewriter } from "../toolchain/compilation.ts";
import { toBytes } from "../toolchain/raw-bytes.ts";
import type { LoopFlags } from "./loop-flags.ts";
import { HOW_TO_REPORT, printDiagnostic } from "./messages.ts";
import { VERSION_LINE } from "./version.ts";

export const isLoopFlag = (arg: string): boolean => /^--?lw-/.test(arg);
export const isOurs = (arg: string): boolean => isLoopFlag(arg) || arg === "--help";

/** The IR is of an LLVM that is newer than any we know, and has something that we cannot read. */
export class NewerLLVMError extends Error {}

/** `compiler` is its name, for messages. */
export function rewriterFor(
  compiler: string,
  args: readonly string[],
  options: LoopFlags,
): Rewriter & { saveRecords(): void } {
  let hasGivenUp = false;
  const records = new Map<string, string>();
  const giveUp = (dialect: number | undefined): undefined => {
    printDiagnostic(
      `loopwright: warning: this is plain ${compiler}, because it is of LLVM ${dialect} and ${VERSION_LINE} reads ` +
        `LLVM ${NEWEST_LLVM} at most. Update Loopwright, or use an older ${compiler}.`,
    );
    hasGivenUp = true;
  };
  return {
    needsOpenMP: options.parallel === true,
    seesEveryLevel: args.some((arg) => /^-R(pass-missed|everything)/.test(arg)),
    async rewrite(compilation) {
      if (hasGivenUp) return undefined;
      try {
        const { rewriteModule } = await import("./rewrite-module.ts");
        return await rewriteModule(compilation, options, records);
      } catch (error) {
        if (error instanceof NewerLLVMError) return giveUp(compilation.dialect);
        throw error;
      }
    },
    // The compiler writes each record afresh, so ours are added once it has finished.
    saveRecords(): void {
      for (const [file, text] of records) appendFileSync(toBytes(file), text);
    },
    rejected(diagnostics, dialect): void {
      if ((dialect ?? 0) > NEWEST_LLVM) {
        if (!hasGivenUp) giveUp(dialect);
        return;
      }
      options.onInternalError?.(new Error(`LLVM rejected the optimised code:\n${diagnostics}`));
      printDiagnostic("loopwright: warning: the loops stay as written, because LLVM rejected the optimised code:");
      printDiagnostic(`${diagnostics}${HOW_TO_REPORT}`);
    },
  };
}
