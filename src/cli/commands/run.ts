import { once } from "node:events";
import { isatty } from "node:tty";
import { isMainThread, Worker, workerData } from "node:worker_threads";
import { type Module, parseModule, verifyModule } from "../../ir/index.ts";
import { PassManager } from "../../pass/manager.ts";
import { parsePipeline } from "../../pass/pipeline-syntax.ts";
import { standardRegistry } from "../../pipeline/registry.ts";
import { InputError } from "../../support/located-error.ts";
import { readSomeStdin, writeToStderr, writeToStdout } from "../../toolchain/streams.ts";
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
/** Hardening, and the inline <ctype.h> of macOS, call functions that our library lacks. */
const PLAIN_LIBRARY = ["-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=0", "-fno-stack-protector", "-D_DONT_USE_CTYPE_INLINE_"];
/**
 * Calls nest on the engine's own stack, which in Node's main thread holds a tenth of what a native program's 8 MiB do.
 * So the command starts anew in a thread with room for as many of the engine's frames, which are larger.
 */
const ENGINE_STACK_MEBIBYTES = 128;

interface Text {
  readonly ir: Uint8Array;
  readonly dialect?: number;
}

async function textOf(path: string, { folders = [], macros = [] }: Partial<Flags>): Promise<Text> {
  const ir = readInput(path);
  return SOURCE_FILE.test(path)
    ? (await unoptimisedIR([...PLAIN_LIBRARY, ...folders, ...macros, "--", path]))[0]
    : { ir };
}

function load(path: string, { ir, dialect }: Text): Module {
  if (SOURCE_FILE.test(path)) return parseModule(ir, { file: `IR of ${path}`, llvmVersion: dialect });
  const module = parseModule(ir, { file: path === "-" ? "<stdin>" : path });
  verifyModule(module);
  return module;
}

function worldOf(args: readonly string[]): World {
  const buffer = new Uint8Array(65536);
  return {
    args,
    environment: process.env,
    isInteractive: isatty(1),
    read: () => buffer.subarray(0, readSomeStdin(buffer)),
    write: (stream, bytes) => (stream === "stdout" ? writeToStdout : writeToStderr)(bytes),
  };
}

export async function run(args: readonly string[]): Promise<ExitStatus> {
  const parsed = parseCommandLine(COMMAND_LINE, args);
  if (parsed === undefined) return 0;
  const { flags, operands } = parsed;
  const [path] = operands;
  if (path === undefined) throw new InputError("run needs a file: loopwright run program.ll");
  if (isMainThread) {
    const resourceLimits = { stackSizeMb: ENGINE_STACK_MEBIBYTES };
    const options = { argv: ["run", ...args], workerData: await textOf(path, flags), resourceLimits };
    return (await once(new Worker(process.argv[1], options), "exit"))[0];
  }
  const module = load(path, workerData);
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
    if (error instanceof RangeError && /Out of memory/.test(error.message))
      throw new InputError(
        "the memory was refused. Node reserves 10 GiB of addresses for it: raise 'ulimit -v', or set " +
          "NODE_OPTIONS=--disable-wasm-trap-handler",
      );
    const isTrap =
      error instanceof WebAssembly.RuntimeError || (error instanceof RangeError && /call stack/.test(error.message));
    if (!isTrap) throw error;
    const place = /^\s*at (\S+?)(?:\.loop\d+)? \(wasm:/m.exec(error.stack ?? "")?.[1];
    throw new InputError(`${path} stopped${place === undefined ? "" : ` in ${place}`}: ${error.message}`);
  }
}
