/** Flags as LLVM's tools take them: a long one has one dash or two. */
import { Command, CommanderError, InvalidArgumentError } from "commander";
import { InputError } from "../support/located-error.ts";
import { didYouMean } from "../support/suggest.ts";
import { VERSION_LINE } from "./version.ts";

const withOneDash = (text: string): string => text.replace(/(^|[\s'])--(?=[a-z])/g, "$1-");

/** Declare its long flags with two dashes. Its help shows them with one. */
export function newCommand(name: string, examples: readonly string[]): Command {
  return new Command(name)
    .version(VERSION_LINE, "--version", "print the version")
    .helpOption("-h, --help", "print this help")
    .addHelpText("after", `\nExamples:\n${examples.map((line) => `  ${line}`).join("\n")}`)
    .configureHelp({ optionTerm: ({ flags }) => withOneDash(flags).replace(/(-[\w-]{2,}) </, "$1=<") })
    .configureOutput({ outputError: () => {} })
    .exitOverride();
}

/** Parses `args` into `command`. Returns false if they only asked for help or the version, which is then printed. */
export function parseCommandLine(command: Command, args: readonly string[]): boolean {
  try {
    command.parse(withTwoDashes(command, args), { from: "user" });
    return true;
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return false;
    if (error.code === "commander.help") throw new InputError("name one of these commands");
    throw new InputError(withOneDash(error.message.replace(/^error: /, "")));
  }
}

function withTwoDashes(command: Command, args: readonly string[]): string[] {
  const options = command.createHelp().visibleOptions(command);
  const words: string[] = [];
  for (let index = 0; index < args.length; index++) {
    const arg = args[index];
    if (arg === "--" || (command.commands.length > 0 && !arg.startsWith("-"))) return [...words, ...args.slice(index)];
    const name = /^--?([^=]+)/.exec(arg)?.[1];
    const long = options.find((option) => option.long === `--${name}`);
    const short = options.find(({ short, required }) => short && (required ? arg.startsWith(short) : arg === short));
    // `-opt-bisect-limt=3` is a slip of the pen, not `-o pt-bisect-limt=3`.
    const joinedValue = /^-(\w=|[A-Z])/.test(arg) || arg.length === 2;
    if (name === undefined) words.push(arg);
    else if (long) words.push(arg.replace(/^--?/, "--"));
    else if (short && joinedValue) words.push(...(arg[2] === "=" ? [arg.slice(0, 2), arg.slice(3)] : [arg]));
    else {
      const known = options.map((option) => withOneDash(option.long ?? option.short ?? ""));
      throw new InputError(`unknown option '${arg}'${didYouMean(`-${name}`, known)}`);
    }
    const valueFollows = long ? long.required && !arg.includes("=") : short?.required && arg.length === 2;
    if (valueFollows && index + 1 < args.length) words.push(args[++index]);
  }
  return words;
}

/** A parser for a flag's value: a whole number from `least` up. */
export function integerFrom(least: number): (text: string) => number {
  return (text) => {
    if (/^-?\d{1,15}$/.test(text) && Number(text) >= least) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number, ${least} or more.`);
  };
}

/** A parser for a flag that takes names with commas between them, and may be given again. */
export function commaList(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, ...text.split(",").filter((name) => name !== "")];
}
