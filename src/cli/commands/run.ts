import { readSync } from "node:fs";
import { isatty } from "node:tty";
import { type Module, parseModule, verifyModule } from "../../ir/index.ts";
import { PassManager } from "../../pass/manager.ts";
import { parsePipeline } from "../../pass/pipeline-syntax.ts";
import { standardRegistry } from "../../pipeline/registry.ts";
import { InputError } from "../../support/located-error.ts";
import { writeToStderr, writeToStdout } from "../../toolchain/streams.ts";
import { unoptimisedIR } from "../../toolchain/unoptimised-ir.ts";
import { runMain } from "../../wasm/libc/main.ts";
import type { World } from "../../wasm/libc/process.ts";
import { asWasm } from "../../wasm/target.ts";
import { type CommandLine, choice, type Flag, parseCommandLine } from "../command-line.ts";
import type { ExitStatus } from "../commands.ts";
import { readInput } from "../files.ts";
import { LOOP_FLAGS, type LoopFlags, loopOptionsOf } from "../loop-flags.ts";
import { remarkPrinter } from "../remarks.ts";

interface Flags extends LoopFlags {
  readonly level: string;
  readonly folders: readonly string[];
  readonly macros: readonly string[];
}

function forClang(name: string, operand: string, help: string): Flag<readonly string[]> {
  return { names: [name], operand, help, parse: (value, earlier = []) => [...earlier, `-${name}`, value] };
}

const COMMAND_LINE: CommandLine<Flags> = {
  usage: "loopwright run [options] file [--] [arguments]",
  description:
    "Runs a program's main function as WebAssembly, with a small C library. The file is LLVM IR, which runs as it is,\n" +
    "or C or C++, which needs clang and runs at -O2. The exit status is the program's.",
  flags: {
    level: choice("O", ["0", "1", "2", "3"], "run a standard pipeline first"),
    folders: forClang("I", "folder", "look for headers here too"),
    macros: forClang("D", "macro", "define a macro"),
    ...LOOP_FLAGS,
  },
  examples: [
    "loopwright run program.ll",
    "loopwright run -O3 program.ll",
    "loopwright run -DSIZE=100 program.c -- --verbose",
  ],
};

const SOURCE_FILE = /\.(c|i|cc|cpp|cxx|c\+\+|C)$/;
/** Some systems turn these on, and they call functions that our library lacks. */
const UNHARDENED = ["-U_FORTIFY_SOURCE", "-fno-stack-protector"];

async function load(path: string, { folders = [], macros = [] }: Partial<Flags>): Promise<Module> {
  const text = readInput(path);
  if (SOURCE_FILE.test(path)) {
    const [{ ir, dialect }] = await unoptimisedIR([...UNHARDENED, ...folders, ...macros, "--", path]);
    return parseModule(ir, { file: `IR of ${path}`, llvmVersion: dialect });
  }
  const module = parseModule(text, { file: path === "-" ? "<stdin>" : path });
  verifyModule(module);
  return module;
}

function worldOf(args: readonly string[]): World {
  const buffer = new Uint8Array(65536);
  return {
    args,
    environment: process.env,
    isInteractive: isatty(1),
    read: () => buffer.subarray(0, readSync(0, buffer)),
    write: (stream, bytes) => (stream === "stdout" ? writeToStdout : writeToStderr)(bytes),
  };
}

export async function run(args: readonly string[]): Promise<ExitStatus> {
  const parsed = parseCommandLine(COMMAND_LINE, args);
  if (parsed === undefined) return 0;
  const { flags, operands } = parsed;
  const [path] = operands;
  if (path === undefined) throw new InputError("run needs a file: loopwright run program.ll");
  const module = await load(path, flags);
  const passes = parsePipeline(
    `default<O${flags.level ?? (SOURCE_FILE.test(path) ? 2 : 0)}>`,
    standardRegistry(await loopOptionsOf(flags)),
  );
  asWasm(module, () =>
    new PassManager([{ remark: remarkPrinter(["warning"], path), remarkKinds: ["warning"] }])
      .add(...passes)
      .run(module),
  );
  try {
    return runMain(module, worldOf(operands));
  } catch (error) {
    const isTrap =
      error instanceof WebAssembly.RuntimeError || (error instanceof RangeError && /call stack/.test(error.message));
    if (!isTrap) throw error;
    const place = /^\s*at (\S+?)(?:\.loop\d+)? \(wasm:/m.exec(error.stack ?? "")?.[1];
    throw new InputError(`${path} stopped${place === undefined ? "" : ` in ${place}`}: ${error.message}`);
  }
}
