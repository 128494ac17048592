/**
 * Starts a command. Builds run `cc` and `opt` thousands of times, and loading them as modules takes twice as long as
 * starting Node. So scripts/precompile.mjs also writes their modules as scripts, with V8's bytecode for each. A run
 * loads only those that it reaches: what stands behind an `await import()` costs nothing until then.
 */
import { createRequire } from "node:module";

type Main = typeof import("./main.ts");

// Importing node:fs would load Node's streams too.
const require = createRequire(import.meta.url);
const { existsSync, readFileSync }: typeof import("node:fs") = require("node:fs");
const { join }: typeof import("node:path") = require("node:path");
const { fileURLToPath }: typeof import("node:url") = require("node:url");
const { Script }: typeof import("node:vm") = require("node:vm");

export const PRECOMPILED_COMMANDS = ["cc", "c++", "flang", "rustc", "opt"];

/**
 * Bytecode suits only the Node that made it, and V8 checks little more than its own version and flags. So a package
 * that was built elsewhere has no file of this name, and the script is compiled as it runs.
 */
export const bytecodeFile = (script: string): string =>
  `${script}-${process.version}-${process.versions.v8}-${process.platform}-${process.arch}.bytecode`;

const SCRIPTS = fileURLToPath(new URL("chunks/scripts", import.meta.url));
const loaded = new Map<string, unknown>();

/** A script is ASCII. Its value is a function that takes this one and returns its exports. */
function load(name: string): unknown {
  if (!name.startsWith("./")) return require(name);
  if (!loaded.has(name)) {
    const filename = join(SCRIPTS, name);
    const bytecode = bytecodeFile(filename);
    const cachedData = existsSync(bytecode) ? readFileSync(bytecode) : undefined;
    loaded.set(name, new Script(readFileSync(filename, "latin1"), { filename, cachedData }).runInThisContext()(load));
  }
  return loaded.get(name);
}

export async function launch(args: readonly string[]): Promise<void> {
  // A plugin imports the package as modules, and must share its classes with the command.
  if (!PRECOMPILED_COMMANDS.includes(args[0]) || args.some((arg) => arg.includes("-load-pass-plugin")))
    return (await import("./main.ts")).main(args);
  await (load("./main.script") as Main).main(args);
  // These commands write synchronously. Left to itself, Node would first take its heap apart.
  if (process.exitCode !== undefined) process.exit();
}
