import { newCommand, parseCommandLine } from "./command-line.ts";
import { commands, type ExitStatus } from "./commands.ts";

/** Answers a command line that names no command: with help, the version, or the nearest command's name. */
export async function overview(args: readonly string[]): Promise<ExitStatus> {
  const asked = commands.find(({ name }) => args[0] === "help" && name === args[1]);
  if (asked) return asked.run(["--help"]);
  const program = newCommand("loopwright", [
    "loopwright cc -O3 -march=native matmul.c -o matmul",
    'make CC="loopwright cc" CXX="loopwright c++"',
    "loopwright opt -O3 -S input.ll -o output.ll",
    "loopwright help opt",
  ]).description("Makes plain loops much faster, with the same results to the bit.");
  for (const { name, summary } of commands) program.command(name).description(summary);
  parseCommandLine(program, args.length === 0 ? ["--help"] : args);
  return 0;
}
