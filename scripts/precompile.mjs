// Writes the commands' modules as scripts, and V8's bytecode for each. src/cli/launch.ts says why, and loads them.
import { isAscii } from "node:buffer";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";
import { build, transform } from "esbuild";

const FOLDER = "dist/chunks/scripts";

async function loadLauncher() {
  const file = "dist/chunks/launcher.mjs";
  await build({ entryPoints: ["src/cli/launch.ts"], format: "esm", outfile: file });
  const launcher = await import(pathToFileURL(file));
  rmSync(file);
  return launcher;
}

/** The other commands never run from scripts, and would cut the code that they share into more chunks. */
const keepingOnly = (commands) => ({
  name: "keep-only",
  setup: ({ onResolve }) =>
    onResolve({ filter: /^\.\/commands\// }, ({ path }) =>
      commands.includes(basename(path, ".ts")) ? undefined : { external: true },
    ),
});

/**
 * A chunk as a function that takes `load` and returns its exports. Imports become plain variables, where CommonJS would
 * call a getter at each use. That is right because chunks form no cycle, and no module exports a `let`.
 */
async function asScript(chunk) {
  const body = chunk
    .replace(
      /^import ({[^}]*}) from (".*");$/gm,
      (_, names, path) => `var ${names.replaceAll(" as ", ": ")} = load(${path});`,
    )
    .replace(/^import (?:\* as )?([\w$]+) from (".*");$/gm, "var $1 = load($2);")
    .replace(/^import (".*");$/gm, "load($1);")
    .replace(/\bimport\((".*?")\)/g, "Promise.resolve($1).then(load)")
    .replace(/^export ({[^}]*});$/m, (_, names) => `return ${names.replace(/(\S+) as ([\w$]+)/g, "$2: $1")};`);
  // Names stay, for stack traces. Comments go, and with them any character that is not ASCII.
  const options = { minifyWhitespace: true, lineLimit: 120, target: "es2023" };
  return (await transform(`(function (load) { "use strict"; ${body} })`, options)).code;
}

/** V8 compiles a function when it is first called, and a short run would spend a sixth of its time on that. */
function bytecodeOfEveryFunction(source, filename) {
  setFlagsFromString("--no-lazy");
  const script = new Script(source, { filename });
  // Bytecode is accepted only under the flags with which it was saved.
  setFlagsFromString("--lazy");
  return script.createCachedData();
}

export async function precompileCommands(define) {
  const { bytecodeFile, PRECOMPILED_COMMANDS } = await loadLauncher();
  const { outputFiles } = await build({
    entryPoints: ["src/cli/main.ts"],
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "es2023",
    packages: "external",
    logLevel: "warning",
    outdir: FOLDER,
    outExtension: { ".js": ".script" },
    write: false,
    define,
    plugins: [keepingOnly(PRECOMPILED_COMMANDS)],
  });
  mkdirSync(FOLDER);
  for (const { path, text } of outputFiles) {
    const script = await asScript(text);
    if (!isAscii(Buffer.from(script))) throw new Error(`${path} must be ASCII: escape what is not`);
    writeFileSync(path, script);
    writeFileSync(bytecodeFile(path), bytecodeOfEveryFunction(script, basename(path)));
  }
}
