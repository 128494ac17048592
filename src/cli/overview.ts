import { InputError } from "../support/located-error.ts";
import { didYouMean } from "../support/suggest.ts";
import { parseCommandLine } from "./command-line.ts";
import { commands, type ExitStatus } from "./commands.ts";

/** Answers a command line that starts with no command: with help, the version, or the nearest command's name. */
export async function overview(args: readonly string[]): Promise<ExitStatus> {
  const [word = "--help"] = args[0] === "help" ? args.slice(1) : args;
  const asked = commands.find(({ name }) => name === word);
  if (asked) return asked.run(["--help"]);
  const summaries = commands.map(({ name, summary }) => `\n  ${name.padEnd(10)}${summary}`).join("");
  const program = {
    usage: "loopwright <command> [options]",
    description: `Makes plain loops much faster, with the same results to the bit.\n\nCommands:${summaries}`,
    flags: {},
    examples: [
      "loopwright cc -O3 -march=native matmul.c -o matmul",
      'make CC="loopwright cc" CXX="loopwright c++"',
      "loopwright opt -O3 -S input.ll -o output.ll",
      "loopwright help opt",
    ],
  };
  if (parseCommandLine(program, [word]) === undefined) return 0;
  const names = commands.map(({ name }) => name);
  throw new InputError(
    `unknown command '${word}'${didYouMean(word, names) || `; the commands are ${names.join(", ")}`}`,
  );
}
