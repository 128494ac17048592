import { parseModule, verifyModule } from "../../src/index.ts";
import { runMain } from "../../src/wasm/libc/main.ts";
import { run } from "../helpers/oracles.ts";

export function moduleOf(ir: string) {
  const module = parseModule(ir, { file: "test.ll" });
  verifyModule(module);
  return module;
}

/** What a module's `main` prints as WebAssembly. */
export function outputOf(module) {
  let output = "";
  const write = (_, bytes) => {
    output += Buffer.from(bytes).toString();
  };
  const world = { args: ["test"], environment: {}, isInteractive: false, read: () => new Uint8Array(0), write };
  const status = runMain(module, world);
  return status === 0 ? output : `${output}exit status ${status}`;
}

export const nativeOutputOf = (ir: string, options = {}) => run("lli-22", ["-O0"], { input: ir, ...options });

export const compiledIR = (args: string[], options = {}) =>
  run("clang-22", ["-w", "-S", "-emit-llvm", "-o", "-", ...args], options);

/** The numbers of a range such as "1-100" in an environment variable. */
export function seedsFrom(variable: string, otherwise: string) {
  const [first, last = first] = (process.env[variable] ?? otherwise).split("-").map(Number);
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}
