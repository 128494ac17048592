// Writes the commands as scripts, and V8's bytecode for each. src/cli/launch.ts says why, and loads them.
import { isAscii } from "node:buffer";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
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

/** Leaves out the modules that never run from a script: reading it is part of every start. */
const without = (isLeftOut) => ({
  name: "leave-out",
  setup: ({ onResolve }) =>
    onResolve({ filter: /^\./ }, ({ kind, path }) =>
      kind === "dynamic-import" && isLeftOut(path) ? { external: true } : undefined,
    ),
});

async function loadLauncher() {
  const file = "dist/chunks/launcher.mjs";
  await build({ entryPoints: ["src/cli/launch.ts"], format: "esm", outfile: file });
  const launcher = await import(pathToFileURL(file));
  rmSync(file);
  return launcher;
}

export async function precompileCommands() {
  const { bytecodeFile, PRECOMPILED_COMMANDS, loadScript } = await loadLauncher();
  const isOtherCommand = (path) =>
    path.startsWith("./commands/") && !PRECOMPILED_COMMANDS.includes(basename(path, ".ts"));
  const scripts = [
    { name: "commands", flag: "-O3", isLeftOut: isOtherCommand },
    { name: "check", flag: "-passes=verify", isLeftOut: (path) => path !== "./commands/opt.ts" },
  ];
  for (const { name, flag, isLeftOut } of scripts) {
    await build({
      bundle: true,
      platform: "node",
      target: "es2023",
      packages: "external",
      logLevel: "warning",
      entryPoints: ["src/cli/main.ts"],
      outfile: `dist/chunks/${name}.script`,
      format: "cjs",
      banner: { js: '(function (require) { "use strict"; const module = {};' },
      footer: { js: "return module.exports; })" },
      supported: { "dynamic-import": false },
      // Names stay, for stack traces. Comments go, and with them any character that is not ASCII.
      minifyWhitespace: true,
      lineLimit: 120,
      plugins: [without(isLeftOut)],
    });
    const file = inChunks(`${name}.script`);
    if (!isAscii(readFileSync(file))) throw new Error(`${name}.script must be ASCII: escape what is not`);
    const { main, script } = loadScript(file);
    const sample = "dist/chunks/sample.ll";
    writeFileSync(sample, SAMPLE);
    await main(["opt", flag, sample, "-o", sample]);
    rmSync(sample);
    writeFileSync(inChunks(bytecodeFile(name)), script.createCachedData());
  }
}
