/**
 * Starts a command. Builds run `cc` and `opt` thousands of times, and loading them as modules takes twice as long as
 * starting Node. So scripts/precompile.mjs also writes the commands as scripts, with V8's bytecode for each.
 */
import { createRequire } from "node:module";
import type { Script } from "node:vm";

type Main = typeof import("./main.ts");

// Importing node:fs would load Node's streams too.
const require = createRequire(import.meta.url);
const { existsSync, readFileSync }: typeof import("node:fs") = require("node:fs");
const vm: typeof import("node:vm") = require("node:vm");

/** "check" is `opt` without the optimiser, and a quarter of the size. */
export type ScriptName = "commands" | "check";

export const PRECOMPILED_COMMANDS = ["cc", "c++", "flang", "rustc", "opt"];
const CHECKING_FLAGS = ["-", "-S", "-o", "-disable-output", "-passes=verify"];

/**
 * Bytecode suits only the Node that made it, and V8 checks little more than its own version and flags. So a package
 * that was built elsewhere has no file of this name, and the script is compiled as it runs.
 */
export const bytecodeFile = (name: ScriptName): string =>
  `${name}-${process.version}-${process.versions.v8}-${process.platform}-${process.arch}.bytecode`;

/** The script is ASCII. Its value is a function that takes `require` and returns the exports of main.ts. */
export function loadScript(file: URL, cachedData?: Buffer): Main & { script: Script } {
  const script = new vm.Script(readFileSync(file, "latin1"), { filename: file.href, cachedData });
  return { script, main: script.runInThisContext()(require).main };
}

function scriptFor([command, ...args]: readonly string[]): ScriptName | null {
  // A plugin imports the package as modules, and must share its classes with the command.
  if (!PRECOMPILED_COMMANDS.includes(command) || args.some((arg) => arg.includes("-load-pass-plugin"))) return null;
  const onlyChecks = args.every((arg) => (arg.startsWith("-") ? CHECKING_FLAGS.includes(arg) : !arg.endsWith(".wasm")));
  return command === "opt" && onlyChecks ? "check" : "commands";
}

export async function launch(args: readonly string[]): Promise<void> {
  const name = scriptFor(args);
  if (name === null) return (await import("./main.ts")).main(args);
  const bytecode = new URL(bytecodeFile(name), import.meta.url);
  const cachedData = existsSync(bytecode) ? readFileSync(bytecode) : undefined;
  await loadScript(new URL(`${name}.script`, import.meta.url), cachedData).main(args);
  // These commands write synchronously. Left to itself, Node would first take its heap apart.
  if (process.exitCode !== undefined) process.exit();
}
