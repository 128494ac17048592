import { expandArgumentFiles, RustcCommandLine } from "../../toolchain/rust/command-line.ts";
import { driveRustc } from "../../toolchain/rust/drive-rustc.ts";
import { writeToStdout } from "../../toolchain/streams.ts";
import { type CommandLine, parseCommandLine } from "../command-line.ts";
import type { ExitStatus } from "../commands.ts";
import { LOOP_FLAGS, type LoopFlags } from "../loop-flags.ts";
import { printDiagnostic } from "../messages.ts";
import { isOurs, rewriterFor } from "../rewriter.ts";

const COMMAND_LINE: CommandLine<LoopFlags> = {
  usage: "loopwright rustc [rustc's arguments] [options]",
  description: `Runs rustc, and at opt-level 2 and 3 optimises loop nests on the way. Every flag is rustc's but --help,
-Rpass=loopwright, -Rpass-missed=loopwright and those that start with -lw-. It needs a clang of rustc's
LLVM on PATH. LOOPWRIGHT_RUSTC names the rustc to use.`,
  flags: LOOP_FLAGS,
  examples: [
    "loopwright rustc -C opt-level=3 -C target-cpu=native matmul.rs",
    "RUSTC_WRAPPER=lwrustc cargo build --release",
  ],
};

/** Cargo gives a wrapper the compiler as its first argument. */
const COMPILER = /(^|[/\\])(rustc(-[\w.]+)?|clippy-driver)(\.exe)?$/;

const isRemarkFlag = (arg: string): boolean => /^-Rpass(-missed)?(=|$)/.test(arg);

export async function rustc(given: readonly string[]): Promise<ExitStatus> {
  const program = COMPILER.test(given[0] ?? "") && !given[0].endsWith(".rs") ? given[0] : undefined;
  const all = expandArgumentFiles(given.slice(program === undefined ? 0 : 1));
  const options = parseCommandLine(COMMAND_LINE, all.filter(isOurs))?.flags;
  if (options === undefined) return 0;
  const args = all.filter((arg) => !isOurs(arg) && !isRemarkFlag(arg));
  const status = await driveRustc(program, args, {
    ...rewriterFor("rustc", all, options),
    remarkFlags: all.filter(isRemarkFlag),
    lacksClang: (source, version) =>
      printDiagnostic(
        `${source}: warning: the loops stay as written, because Loopwright needs clang ${version} for this rustc. ` +
          "Put it on PATH or name it in LOOPWRIGHT_CLANG.",
      ),
  });
  // Cargo builds anew when the answer to -vV changes. Build scripts parse the short answer, so that stays as it is.
  const isVerbose = args.some((arg) => /^(--verbose|-V?vV?)$/.test(arg));
  if (status === 0 && isVerbose && new RustcCommandLine(args).asksForVersion)
    writeToStdout(`wrapper: ${(await import("../build-line.ts")).buildLine()}\n`);
  return status;
}
