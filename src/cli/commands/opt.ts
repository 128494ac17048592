import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { type Command, Option } from "commander";
import { IRError, type Module, parseModule, verifyModule, writeModule } from "../../ir/index.ts";
import { PassManager } from "../../pass/manager.ts";
import { parsePipeline } from "../../pass/pipeline-syntax.ts";
import { listPasses, type PassLibrary, PassRegistry } from "../../pass/registry.ts";
import { verifyPass } from "../../pass/verify-passes.ts";
import { InputError } from "../../support/located-error.ts";
import { newCommand, parseCommandLine } from "../command-line.ts";
import type { ExitStatus } from "../commands.ts";
import { readInput, writeOutput } from "../files.ts";
import { addInstrumentationFlags, instrumentationOf } from "../instrumentation-flags.ts";
import { addLoopFlags, loopOptionsOf } from "../loop-flags.ts";

interface Flags {
  readonly o: string;
  readonly O?: string;
  readonly passes?: string;
  readonly disableOutput?: boolean;
  readonly disableVerify?: boolean;
  readonly printPasses?: boolean;
  readonly loadPassPlugin?: readonly string[];
}

const EXAMPLES = [
  "loopwright opt -O3 -S input.ll -o output.ll",
  "loopwright opt -passes=verify -disable-output input.ll",
  "loopwright opt -passes='function(sroa,loop(licm)),print<loops>' -disable-output input.ll",
  "loopwright opt -load-pass-plugin=./my-passes.mjs -passes=my-pass -verify-each -S input.ll",
];

function describeCommand(): Command {
  const command = newCommand("loopwright opt", EXAMPLES)
    .description("Reads LLVM IR as text, runs passes over it, and writes it as text.")
    .argument("[file]", "the IR to read; standard input if it is absent or '-'")
    .option("-o <file>", "where to write", "-")
    .option("-S", "write text, as is done in any case")
    .addOption(new Option("-O <level>", "run a standard pipeline").choices(["0", "1", "2", "3"]))
    .option("-p, --passes <pipeline>", "the passes to run, in LLVM's syntax")
    .option("--print-passes", "list the passes and analyses")
    .option("--load-pass-plugin <file>", "add a JavaScript module's passes", (file, files: string[] = []) => [
      ...files,
      file,
    ])
    .option("--disable-output", "write no IR")
    .option("--disable-verify", "check neither the input nor the output");
  addInstrumentationFlags(command);
  addLoopFlags(command);
  return command;
}

export async function opt(args: readonly string[]): Promise<ExitStatus> {
  const command = describeCommand();
  if (!parseCommandLine(command, args)) return 0;
  const flags = command.opts<Flags>();
  if (flags.O !== undefined && flags.passes !== undefined) {
    throw new InputError(
      `give -O${flags.O} or -passes, not both: write -passes='default<O${flags.O}>,${flags.passes}'`,
    );
  }
  const pipeline = flags.O === undefined ? (flags.passes ?? "") : `default<O${flags.O}>`;
  // Reading and checking IR should not wait for the optimiser's code to load.
  const onlyChecks = (pipeline === "" || pipeline === "verify") && !flags.printPasses;
  const registry = onlyChecks
    ? new PassRegistry().add({ passes: [verifyPass] })
    : (await import("../../pipeline/registry.ts")).standardRegistry(loopOptionsOf(command));
  for (const file of flags.loadPassPlugin ?? []) registry.add(await loadPlugin(file));
  if (flags.printPasses) {
    process.stdout.write(listPasses(registry));
    return 0;
  }
  const passes = parsePipeline(pipeline, registry);
  const [path = "-"] = command.args;
  const file = path === "-" ? "<stdin>" : path;
  const manager = new PassManager(instrumentationOf(command, registry, file)).add(...passes);
  const module = parseModule(await readInput(path), { file });
  if (!flags.disableVerify && passes[0] !== verifyPass) verifyModule(module);
  if (manager.run(module) && !flags.disableVerify) verifyOutput(module);
  if (!flags.disableOutput) writeOutput(flags.o, (write) => writeModule(module, write));
  return 0;
}

function verifyOutput(module: Module): void {
  try {
    verifyModule(module);
  } catch (error) {
    if (!(error instanceof InputError || error instanceof IRError)) throw error;
    throw new InputError(`a pass left invalid IR; -verify-each tells which\n${error.message}`);
  }
}

/** A plugin exports `passes`, `analyses` or both. */
async function loadPlugin(file: string): Promise<PassLibrary> {
  const plugin: PassLibrary = await import(pathToFileURL(resolve(file)).href).catch((error: Error) => {
    throw new InputError(`cannot load the plugin '${file}': ${error.message}`);
  });
  const lists = [plugin.passes, plugin.analyses].filter((list) => list !== undefined);
  const isEntry = (entry: object | undefined): boolean => {
    const { name, unit, run, create, defaultImplementation }: Record<string, unknown> = { ...entry };
    return typeof name === "string" && typeof (create ?? defaultImplementation ?? (unit && run)) === "function";
  };
  if (lists.length === 0 || !lists.every((list) => Array.isArray(list) && list.every(isEntry))) {
    throw new InputError(
      `the plugin '${file}' must export 'passes' or 'analyses': arrays of objects with a name, a unit and run`,
    );
  }
  return plugin;
}
