import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import { InputError } from "../../support/located-error.ts";
import { buildModule } from "../../tools/build-module.ts";
import { type CommandLine, parseCommandLine, text } from "../command-line.ts";
import type { ExitStatus } from "../commands.ts";
import { readInput, writeOutput } from "../files.ts";
import { printDiagnostic } from "../messages.ts";

const COMMAND_LINE: CommandLine<{ output: string; record: string }> = {
  usage: "loopwright build [options] <module> -o <file>",
  description: `Compiles the functions that say "use kernel", and writes the module with their WebAssembly inside, and a
source map. The project's own modules that it imports are bundled with it; packages are not.`,
  flags: {
    output: text("o", "file", "where to write the module"),
    record: text("record", "file", "the record of 'loopwright tune'; by default the nearest loopwright-kernels.json"),
  },
  examples: ["loopwright tune -- node app.mjs", "loopwright build app.mjs -o dist/app.mjs"],
};

export async function build(args: readonly string[]): Promise<ExitStatus> {
  const parsed = parseCommandLine(COMMAND_LINE, args);
  if (parsed === undefined) return 0;
  const { output, record } = parsed.flags;
  const [file] = parsed.operands;
  if (parsed.operands.length !== 1 || file === "-" || output === undefined || output === "-")
    throw new InputError("build reads one file and writes another: loopwright build app.mjs -o out.mjs");
  const source = readInput(file).toString();
  if (record !== undefined) readInput(record);
  const { files, warnings, inputs } = await buildModule(source, file, output, { record });
  if (existsSync(output) && inputs.some((input) => existsSync(input) && realpathSync(input) === realpathSync(output)))
    throw new InputError(`'${output}' is one of the sources, and would be lost`);
  for (const warning of warnings) printDiagnostic(warning);
  mkdirSync(dirname(output), { recursive: true });
  for (const { path, contents } of files) writeOutput(path, (write) => write(contents));
  return 0;
}
