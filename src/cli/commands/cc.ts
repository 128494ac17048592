import { driveClang } from "../../toolchain/drive-clang.ts";
import { CLANG, type Driver, FLANG } from "../../toolchain/find-compiler.ts";
import { withRawBytes } from "../../toolchain/raw-bytes.ts";
import { expandResponseFiles } from "../../toolchain/response-files.ts";
import { writeToStdout } from "../../toolchain/streams.ts";
import { type CommandLine, parseCommandLine } from "../command-line.ts";
import type { ExitStatus } from "../commands.ts";
import { LOOP_FLAGS, type LoopFlags } from "../loop-flags.ts";
import { isLoopFlag, isOurs, rewriterFor } from "../rewriter.ts";

const CC: CommandLine<LoopFlags> = {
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

const FORTRAN: CommandLine<LoopFlags> = {
  usage: "loopwright flang [flang's arguments] [options]",
  description: `Runs flang, and at -O2 and above optimises loop nests on the way. Every flag but --help and those that
start with -lw- is flang's: -help lists them. LOOPWRIGHT_FLANG names the flang to use; by default it is
the newest on PATH.`,
  flags: LOOP_FLAGS,
  examples: [
    "loopwright flang -O3 -march=native solver.f90 -o solver",
    'make FC="loopwright flang"',
    "cmake -B build -DCMAKE_Fortran_COMPILER=lwflang -DCMAKE_Fortran_FLAGS=-O3",
  ],
};

export const cc = (args: readonly string[]): Promise<ExitStatus> => standIn(CLANG, CC, args);
export const flang = (args: readonly string[]): Promise<ExitStatus> => standIn(FLANG, FORTRAN, args);

async function standIn(driver: Driver, command: CommandLine<LoopFlags>, given: readonly string[]): Promise<ExitStatus> {
  const all = expandResponseFiles(withRawBytes(given));
  const args = all.filter((arg) => !isOurs(arg));
  // Most command lines have no flag of ours and no preprocessed file, and need not wait for this to load.
  const carrier = all.some((arg) => isLoopFlag(arg) || /\.ii?$/.test(arg))
    ? await import("../carried-flags.ts")
    : undefined;
  const ours = [...(carrier?.carriedFlags(args, all.filter(isLoopFlag)) ?? []), ...all.filter(isOurs)];
  const options = parseCommandLine(command, ours)?.flags;
  if (options === undefined) return 0;
  const listsDependencies = driver === CLANG && args.some((arg) => /^-(Wp,-)?MM?D?(,|$)/.test(arg));
  const rewriter = rewriterFor(driver.name, args, options);
  const status = await driveClang(
    driver,
    [...(carrier && listsDependencies ? carrier.dependencyFlags(ours) : []), ...args],
    {
      ...rewriter,
      trailer: carrier && ours.length > 0 ? () => carrier.trailerOf(ours) : undefined,
    },
  );
  if (status === 0) rewriter.saveRecords();
  // The compiler's own first line stays the first, for the build systems that read it. ccache hashes both.
  if (status === 0 && args.includes("--version")) writeToStdout(`${(await import("../build-line.ts")).buildLine()}\n`);
  return status;
}
