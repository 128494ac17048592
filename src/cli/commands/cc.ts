import { type Compilation, driveClang } from "../../toolchain/drive-clang.ts";
import { withRawBytes } from "../../toolchain/raw-bytes.ts";
import { expandResponseFiles } from "../../toolchain/response-files.ts";
import { writeToStdout } from "../../toolchain/streams.ts";
import { type CommandLine, parseCommandLine } from "../command-line.ts";
import type { ExitStatus } from "../commands.ts";
import { LOOP_FLAGS, type LoopFlags } from "../loop-flags.ts";
import { HOW_TO_REPORT, printDiagnostic } from "../messages.ts";
import { VERSION_LINE } from "../version.ts";

const COMMAND_LINE: CommandLine<LoopFlags> = {
  usage: "loopwright cc [clang's arguments] [options]",
  description: `Runs clang, and at -O2 and above optimises loop nests on the way. Every flag but --help and those that
start with -lw- is clang's: -help lists them. LOOPWRIGHT_CLANG names the clang to use; by default it is
the newest on PATH.`,
  flags: LOOP_FLAGS,
  examples: [
    "loopwright cc -O3 -march=native matmul.c -o matmul",
    "loopwright cc -O3 -c -Rpass=loopwright -Rpass-missed=loopwright blur.c",
    "loopwright c++ -O2 -lw-parallel solver.cpp -o solver",
    'make CC="loopwright cc" CXX="loopwright c++"',
    "cmake -B build -DCMAKE_C_COMPILER=lwcc -DCMAKE_CXX_COMPILER=lwc++ -DCMAKE_BUILD_TYPE=Release",
  ],
};

const isOurs = (arg: string): boolean => /^--?lw-/.test(arg) || arg === "--help";

/** A build runs this for every file and every link, so whatever only some runs need is loaded by them alone. */
export async function cc(commandLine: readonly string[]): Promise<ExitStatus> {
  const args = expandResponseFiles(withRawBytes(commandLine));
  const options = parseCommandLine(COMMAND_LINE, args.filter(isOurs))?.flags;
  if (options === undefined) return 0;
  const status = await driveClang(
    args.filter((arg) => !isOurs(arg)),
    {
      needsOpenMP: options.parallel === true,
      seesEveryLevel: args.some((arg) => /^-R(pass-missed|everything)/.test(arg)),
      rewrite: async (compilation: Compilation) =>
        (await import("../rewrite-module.ts")).rewriteModule(compilation, options),
      rejected(diagnostics: string): void {
        options.onInternalError?.(new Error(`clang rejected the optimised code:\n${diagnostics}`));
        printDiagnostic(`loopwright: warning: the loops stay as written, because clang rejected the optimised code:`);
        printDiagnostic(`${diagnostics}${HOW_TO_REPORT}`);
      },
    },
  );
  // Clang's own first line stays the first, for the build systems that read it. ccache hashes both.
  if (status === 0 && args.includes("--version")) writeToStdout(`${VERSION_LINE}\n`);
  return status;
}
