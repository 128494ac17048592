// Writes the commands as one script, and V8's bytecode for it. src/cli/launch.ts says why, and loads them.
import { rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";

const inChunks = (name) => pathToFileURL(`dist/chunks/${name}`);

/** V8 compiles a function when it is first called, so the bytecode holds what a run on this has used. */
const SAMPLE = `define i32 @f(i32 %x) {
  %slot = alloca i32, align 4
  store i32 %x, ptr %slot, align 4
  %y = load i32, ptr %slot, align 4
  %z = add nsw i32 %y, 1
  ret i32 %z
}
`;

/** Leaves out the commands that never run from the script: reading it is part of every start. */
const only = (commands) => ({
  name: "only-some-commands",
  setup: ({ onResolve }) =>
    onResolve({ filter: /^\.\/commands\// }, ({ path }) =>
      commands.includes(basename(path, ".ts")) ? undefined : { external: true },
    ),
});

export async function precompileCommands() {
  const launcher = await build({ entryPoints: ["src/cli/launch.ts"], format: "esm", write: false });
  const { BYTECODE_FILE, PRECOMPILED_COMMANDS, SCRIPT_FILE, loadScript } = await import(
    `data:text/javascript,${encodeURIComponent(launcher.outputFiles[0].text)}`
  );
  await build({
    bundle: true,
    platform: "node",
    target: "es2023",
    packages: "external",
    logLevel: "warning",
    entryPoints: ["src/cli/main.ts"],
    outfile: `dist/chunks/${SCRIPT_FILE}`,
    format: "cjs",
    banner: { js: '(function (require) { "use strict"; const module = {};' },
    footer: { js: "return module.exports; })" },
    supported: { "dynamic-import": false },
    // Names stay, for stack traces. Comments go, and with them characters that would make it a slower kind of string.
    minifyWhitespace: true,
    lineLimit: 120,
    plugins: [only(PRECOMPILED_COMMANDS)],
  });
  const { main, script } = loadScript(inChunks(SCRIPT_FILE));
  const sample = "dist/chunks/sample.ll";
  writeFileSync(sample, SAMPLE);
  await main(["opt", "-O3", sample, "-o", sample]);
  rmSync(sample);
  writeFileSync(inChunks(BYTECODE_FILE), script.createCachedData());
}
