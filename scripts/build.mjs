// Bundles the library and the commands into dist/. Chunks are shared, so each class exists once and a
// command loads only the code that it uses.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { precompileCommands } from "./precompile.mjs";

const BUNDLERS = ["vite", "webpack", "rollup", "esbuild"];

/** Compiled kernels are cached under this, so that no other build takes them. */
function digestOfSources() {
  const files = readdirSync("src", { recursive: true }).filter((file) => file.endsWith(".ts"));
  return files
    .sort()
    .reduce((hash, file) => hash.update(readFileSync(`src/${file}`)), createHash("sha256"))
    .digest("hex");
}

rmSync("dist/chunks", { recursive: true, force: true });
const define = { LOOPWRIGHT_BUILD: JSON.stringify(digestOfSources()) };
const common = { bundle: true, format: "esm", platform: "neutral", target: "es2023", logLevel: "warning" };
// By itself, since users' bundlers take it in.
await build({ ...common, entryPoints: ["src/js/runtime/index.ts"], outfile: "dist/runtime.js" });
await build({
  ...common,
  entryPoints: ["src/js/browser/worker.ts"],
  outfile: "dist/browser-worker.js",
  format: "iife",
  platform: "browser",
  minify: true,
});
await build({
  ...common,
  entryPoints: {
    ...Object.fromEntries(BUNDLERS.map((name) => [name, `src/tools/bundlers/${name}.ts`])),
    index: "src/index.ts",
    presburger: "src/presburger.ts",
    register: "src/tools/register.ts",
    hooks: "src/tools/hooks.ts",
    "chunks/kernel-worker": "src/js/node/worker.ts",
    "chunks/main": "src/cli/main.ts",
    loopwright: "src/cli/bin/loopwright.ts",
  },
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  splitting: true,
  packages: "external",
  external: ["node:*"],
  define,
});
// CommonJS gets the same modules, through Node's `require` of an ES module.
for (const name of ["index", "presburger"])
  writeFileSync(`dist/${name}.cjs`, `module.exports = require("./${name}.js");\n`);
for (const name of BUNDLERS) writeFileSync(`dist/${name}.cjs`, `module.exports = require("./${name}.js").default;\n`);
// The installed commands are CommonJS, since starting Node's loader of ES modules is a tenth of a short run.
await build({
  ...common,
  entryPoints: ["src/cli/bin/*.ts"],
  outdir: "dist",
  outExtension: { ".js": ".cjs" },
  format: "cjs",
  platform: "node",
  define: { "import.meta.url": "OWN_URL" },
  banner: { js: 'const OWN_URL = require("node:url").pathToFileURL(__filename);' },
  plugins: [
    {
      name: "main-stays-a-module",
      setup: ({ onResolve }) =>
        onResolve({ filter: /\/main\.ts$/ }, () => ({ path: "./chunks/main.js", external: true })),
    },
  ],
});
await precompileCommands(define);
