// Bundles the library and the commands into dist/. Chunks are shared, so each class exists once and a
// command loads only the code that it uses.
import { readdirSync, rmSync } from "node:fs";
import { build } from "esbuild";
import { precompileCommands } from "./precompile.mjs";

const executables = readdirSync("src/cli/bin").map((file) => [file.replace(/\.ts$/, ""), `src/cli/bin/${file}`]);

rmSync("dist/chunks", { recursive: true, force: true });
await build({
  entryPoints: { index: "src/index.ts", presburger: "src/presburger.ts", ...Object.fromEntries(executables) },
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "neutral",
  target: "es2023",
  packages: "external",
  external: ["node:*"],
  logLevel: "warning",
});
await precompileCommands();
