import { IRError, type Module, parseModule, verifyModule, writeModuleBytes } from "../../ir/index.ts";
import { PassManager } from "../../pass/manager.ts";
import { parsePipeline } from "../../pass/pipeline-syntax.ts";
import { listPasses, PassRegistry } from "../../pass/registry.ts";
import { streamModule } from "../../pass/stream.ts";
import { verifyPass } from "../../pass/verify-passes.ts";
import { InputError } from "../../support/located-error.ts";
import { writeToStdout } from "../../toolchain/streams.ts";
import { asWasm } from "../../wasm/target.ts";
import { type CommandLine, choice, list, parseCommandLine, text, toggle } from "../command-line.ts";
import type { ExitStatus } from "../commands.ts";
import { whileTuned, whileTunedToParse, whileTunedToStream } from "../engine.ts";
import { readInput, writeOutput } from "../files.ts";
import {
  INSTRUMENTATION_FLAGS,
  type InstrumentationFlags,
  instrumentationOf,
  watchesEachStep,
} from "../instrumentation-flags.ts";
import { LOOP_FLAGS, type LoopFlags, loopOptionsOf } from "../loop-flags.ts";

/** By LLVM's words for the styles. */
const REGION_PRINTERS = { none: "print<regions>", bb: "print<regions;blocks>", rn: "print<regions;elements>" };

interface Flags extends InstrumentationFlags, LoopFlags {
  readonly output: string;
  readonly asText: boolean;
  readonly asWasm: boolean;
  readonly level: string;
  readonly passes: string;
  readonly printPasses: boolean;
  readonly regionStyle: keyof typeof REGION_PRINTERS;
  readonly plugins: readonly string[];
  readonly disableOutput: boolean;
  readonly disableVerify: boolean;
}

const COMMAND_LINE: CommandLine<Flags> = {
  usage: "loopwright opt [options] [file]",
  description: "Reads LLVM IR as text, from a file or standard input, runs passes over it, and writes it as text.",
  flags: {
    output: text("o", "file", "where to write; standard output by default"),
    asText: toggle("S", "write text, which is the default"),
    asWasm: toggle("emit-wasm", "write a WebAssembly module; the default if the output's name ends in .wasm"),
    level: choice("O", ["0", "1", "2", "3"], "run a standard pipeline"),
    passes: { ...text("passes", "list", "the passes to run, in LLVM's syntax"), names: ["passes", "p"] },
    printPasses: toggle("print-passes", "list the passes and analyses"),
    regionStyle: choice(
      "print-region-style",
      ["none", "bb", "rn"],
      "what print<regions> lists: nothing, blocks or elements",
    ),
    plugins: list("load-pass-plugin", "file", "add the passes of a JavaScript module"),
    disableOutput: toggle("disable-output", "write no IR"),
    disableVerify: toggle("disable-verify", "check neither the input nor the output"),
    ...INSTRUMENTATION_FLAGS,
    ...LOOP_FLAGS,
  },
  examples: [
    "loopwright opt -O3 -S input.ll -o output.ll",
    "loopwright opt -O3 input.ll -o output.wasm",
    "loopwright opt -passes=verify -disable-output input.ll",
    "loopwright opt -passes='function(sroa,loop(licm)),print<loops>' -disable-output input.ll",
    "loopwright opt -load-pass-plugin=./my-passes.mjs -passes=my-pass -verify-each -S input.ll",
  ],
};

export async function opt(args: readonly string[]): Promise<ExitStatus> {
  const parsed = parseCommandLine(COMMAND_LINE, args);
  if (parsed === undefined) return 0;
  const { flags, operands } = parsed;
  if (operands.length > 1) throw new InputError(`opt reads one file, but was given '${operands.join("', '")}'`);
  if (flags.level !== undefined && flags.passes !== undefined) {
    throw new InputError(
      `give -O${flags.level} or -passes, not both: write -passes='default<O${flags.level}>,${flags.passes}'`,
    );
  }
  const pipeline = flags.level === undefined ? (flags.passes ?? "") : `default<O${flags.level}>`;
  const registry = await registryFor(pipeline, flags);
  if (flags.plugins)
    for (const plugin of await (await import("../plugins.ts")).loadPlugins(flags.plugins)) registry.add(plugin);
  if (flags.printPasses) {
    writeToStdout(listPasses(registry));
    return 0;
  }
  const styled = pipeline.replaceAll(REGION_PRINTERS.none, REGION_PRINTERS[flags.regionStyle ?? "none"]);
  const passes = parsePipeline(styled, registry);
  const [path = "-"] = operands;
  const file = path === "-" ? "<stdin>" : path;
  const manager = new PassManager(instrumentationOf(flags, registry, file)).add(...passes);
  const input = readInput(path);
  const { output = "-" } = flags;
  const isWasm = flags.asWasm ?? (!flags.asText && output.endsWith(".wasm"));
  const emitWasm = isWasm ? (await import("../../wasm/emit.ts")).emitWasm : undefined;
  const local = pipeline === "verify" ? [] : passes;
  if (!isWasm && !flags.plugins && !watchesEachStep(flags) && local.every((pass) => pass.isLocal)) {
    const options = {
      passes: local,
      instrumentation: instrumentationOf(flags, registry, file),
      verifies: !flags.disableVerify || pipeline === "verify",
      prints: !flags.disableOutput,
    };
    const chunks = whileTunedToStream(() => streamModule(input, options));
    if (chunks !== null) {
      if (options.prints) writeOutput(output, (write) => chunks.forEach(write));
      return 0;
    }
  }
  whileTuned(() => {
    const module = whileTunedToParse(() => parseModule(input, { file }));
    if (!flags.disableVerify && passes[0] !== verifyPass) verifyModule(module);
    const changed = isWasm ? asWasm(module, () => manager.run(module)) : manager.run(module);
    if (changed && !flags.disableVerify) verifyOutput(module);
    if (flags.disableOutput) return;
    const binary = emitWasm?.(module, { consume: true });
    writeOutput(output, (write) => (binary === undefined ? writeModuleBytes(module, write) : write(binary)));
  });
  return 0;
}

/** A run should not wait for the code of passes that it does not name. */
async function registryFor(pipeline: string, flags: Partial<Flags>): Promise<PassRegistry> {
  const registry = new PassRegistry().add({ passes: [verifyPass] });
  if (!flags.printPasses && !flags.plugins && !watchesEachStep(flags)) {
    if (pipeline === "" || pipeline === "verify") return registry;
    const { scalarPasses, withParameters } = await import("../../transforms/passes.ts");
    registry.add({ passes: scalarPasses.map(withParameters) });
    const names = pipeline.match(/(?<=^|[\s,(])[^\s,()<]+/g) ?? [];
    if (names.every((name) => registry.passes.has(name) || registry.units.has(name))) return registry;
  }
  return (await import("../../pipeline/registry.ts")).standardRegistry(await loopOptionsOf(flags));
}

function verifyOutput(module: Module): void {
  try {
    verifyModule(module);
  } catch (error) {
    if (!(error instanceof InputError || error instanceof IRError)) throw error;
    throw new InputError(`a pass left invalid IR; -verify-each tells which\n${error.message}`);
  }
}
