// Bundles the library and the commands into dist/. Chunks are shared, so each class exists once and a
// command loads only the code that it uses.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { build } from "esbuild";
import { precompileCommands } from "./precompile.mjs";

const executables = readdirSync("src/cli/bin").map((file) => [file.replace(/\.ts$/, ""), `src/cli/bin/${file}`]);

/** Compiled kernels are cached under this, so that no other build takes them. */
function digestOfSources() {
  const files = readdirSync("src", { recursive: true }).filter((file) => file.endsWith(".ts"));
  return files
    .sort()
    .reduce((hash, file) => hash.update(readFileSync(`src/${file}`)), createHash("sha256"))
    .digest("hex");
}

rmSync("dist/chunks", { recursive: true, force: true });
await build({
  entryPoints: {
    index: "src/index.ts",
    presburger: "src/presburger.ts",
    register: "src/tools/register.ts",
    hooks: "src/tools/hooks.ts",
    "chunks/kernel-worker": "src/js/node/kernel-worker.ts",
    ...Object.fromEntries(executables),
  },
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "neutral",
  target: "es2023",
  packages: "external",
  external: ["node:*"],
  define: { LOOPWRIGHT_BUILD: JSON.stringify(digestOfSources()) },
  logLevel: "warning",
});
await precompileCommands();
