/**
 * Flags as LLVM's tools take them: a long one has one dash or two. Neither commander nor `util.parseArgs` reads those,
 * and loading commander alone costs half as much as starting Node.
 */
import { InputError } from "../support/located-error.ts";
import { didYouMean } from "../support/suggest.ts";
import { writeToStdout } from "../toolchain/streams.ts";
import { VERSION_LINE } from "./version.ts";

export interface Flag<Value> {
  /** Without dashes. The first is the one that messages use. */
  readonly names: readonly string[];
  /** What the help calls its value, if it takes one. */
  readonly operand?: string;
  readonly help: string;
  /** Its value names a file or a folder, which it reads or writes. Compilers' caches have to know. */
  readonly path?: "input" | "output";
  /** `earlier` is the value so far, when the flag is given again. A bad `text` is an `InputError`. */
  parse(text: string, earlier: Value | undefined): Value;
}

/** A flag for each field of `Values`. */
export type FlagTable<Values> = { readonly [Field in keyof Values]-?: Flag<NonNullable<Values[Field]>> };

export function toggle(name: string, help: string): Flag<boolean> {
  return { names: [name], help, parse: () => true };
}

export function text(name: string, operand: string, help: string): Flag<string> {
  return { names: [name], operand, help, parse: (value) => value };
}

/** Names with commas between them. The flag may be given again. */
export function list(name: string, operand: string, help: string): Flag<readonly string[]> {
  return {
    names: [name],
    operand,
    help,
    parse: (value, earlier = []) => [...earlier, ...value.split(",").filter(Boolean)],
  };
}

export function integer(name: string, operand: string, least: number, help: string): Flag<number> {
  const parse = (value: string): number => {
    if (/^-?\d{1,15}$/.test(value) && Number(value) >= least) return Number(value);
    throw new InputError(`-${name} must be a whole number, ${least} or more, not '${value}'`);
  };
  return { names: [name], operand, help, parse };
}

export function choice<Word extends string>(name: string, words: readonly Word[], help: string): Flag<Word> {
  const parse = (value: string): Word => {
    const word = words.find((each) => each === value);
    if (word === undefined) throw new InputError(`-${name} must be one of ${words.join(", ")}, not '${value}'`);
    return word;
  };
  return { names: [name], operand: "level", help: `${help}: ${words.join(", ")}`, parse };
}

export interface CommandLine<Values> {
  /** As in "loopwright opt [options] [file]". */
  readonly usage: string;
  readonly description: string;
  readonly flags: FlagTable<Values>;
  readonly examples: readonly string[];
}

const COMMON_FLAGS: FlagTable<{ help: boolean; version: boolean }> = {
  help: { ...toggle("help", "print this help"), names: ["help", "h"] },
  version: toggle("version", "print the version"),
};

/** The flags that were given, and the other words. Nothing if they asked for help or the version, which is printed. */
export function parseCommandLine<Values>(
  command: CommandLine<Values>,
  args: readonly string[],
): { flags: Partial<Values>; operands: string[] } | undefined {
  const table: [string, Flag<unknown>][] = Object.entries({ ...command.flags, ...COMMON_FLAGS });
  const byName = new Map(table.flatMap((entry) => entry[1].names.map((name) => [name, entry])));
  const values: Record<string, unknown> = {};
  const operands: string[] = [];
  const rest = args.toReversed();
  for (let arg = rest.pop(); arg !== undefined; arg = rest.pop()) {
    // A capital letter takes its value with nothing between, as in -O2.
    const [, name, joined] = /^-([A-Z])([^=].*)$/s.exec(arg) ?? /^--?([^=]+)(?:=(.*))?$/s.exec(arg) ?? [];
    if (arg === "--") operands.push(...rest.splice(0).reverse());
    else if (name === undefined) operands.push(arg);
    else {
      const [field, flag] = byName.get(name) ?? [];
      if (field === undefined || flag === undefined) {
        throw new InputError(
          `unknown option '${arg}'${didYouMean(
            `-${name}`,
            [...byName.keys()].map((known) => `-${known}`),
          )}`,
        );
      }
      if (flag.operand === undefined && joined !== undefined) throw new InputError(`-${name} takes no value`);
      const value = flag.operand === undefined ? "" : (joined ?? rest.pop());
      if (value === undefined) throw new InputError(`-${name} needs a value: -${name}=<${flag.operand}>`);
      values[field] = flag.parse(value, values[field]);
    }
  }
  if (values.help)
    writeToStdout(
      helpOf(
        command,
        table.map(([, flag]) => flag),
      ),
    );
  else if (values.version) writeToStdout(`${VERSION_LINE}\n`);
  // Each field was made by the flag that the table has for it.
  else return { flags: values as Partial<Values>, operands };
  return undefined;
}

function helpOf(
  { usage, description, examples }: Omit<CommandLine<unknown>, "flags">,
  flags: readonly Flag<unknown>[],
): string {
  const termOf = ({ names, operand }: Flag<unknown>): string =>
    names.map((name) => (operand ? `-${name}${name.length > 1 ? "=" : " "}<${operand}>` : `-${name}`)).join(", ");
  const options = flags.map((flag) => `  ${termOf(flag).padEnd(29)} ${flag.help}\n`).join("");
  return `Usage: ${usage}\n\n${description}\n\nOptions:\n${options}\nExamples:\n${examples.map((line) => `  ${line}\n`).join("")}`;
}
