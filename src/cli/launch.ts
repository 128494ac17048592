/**
 * Starts a command. Builds run `cc` and `opt` thousands of times, and loading them as modules takes twice as long as
 * starting Node. So scripts/build.mjs also writes the commands as one script, with V8's bytecode for it.
 */
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { Script } from "node:vm";

type Main = typeof import("./main.ts");

export const PRECOMPILED_COMMANDS = ["cc", "c++", "opt"];

/**
 * Bytecode suits only the Node that made it, and V8 checks little more than its own version and flags. So a package
 * that was built elsewhere has no file of this name, and the script is compiled as it runs.
 */
export const BYTECODE_FILE = `commands-${process.version}-${process.versions.v8}-${process.platform}-${process.arch}.bytecode`;
export const SCRIPT_FILE = "commands.script";

/** The script's value is a function that takes `require` and returns the exports of main.ts. */
export function loadScript(file: URL, cachedData?: Buffer): Main & { script: Script } {
  const script = new Script(readFileSync(file, "utf8"), { filename: file.href, cachedData });
  return { script, main: script.runInThisContext()(createRequire(file)).main };
}

export async function launch(args: readonly string[]): Promise<void> {
  const bytecode = new URL(BYTECODE_FILE, import.meta.url);
  // A plugin imports the package as modules, and must share its classes with the command.
  const standsAlone = PRECOMPILED_COMMANDS.includes(args[0]) && !args.some((arg) => arg.includes("-load-pass-plugin"));
  const { main } = standsAlone
    ? loadScript(new URL(SCRIPT_FILE, import.meta.url), existsSync(bytecode) ? readFileSync(bytecode) : undefined)
    : await import("./main.ts");
  await main(args);
}
