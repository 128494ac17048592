// Bundles the library and the commands into dist/. Chunks are shared, so each class exists once and a
// command loads only the code that it uses.
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { bundleKernel } from "./bundle-kernel.mjs";
import { precompileCommands } from "./precompile.mjs";

const executables = readdirSync("src/cli/bin").map((file) => [file.replace(/\.ts$/, ""), `src/cli/bin/${file}`]);

const withKernelApart = {
  name: "kernel-apart",
  setup: ({ onResolve }) =>
    onResolve({ filter: /^\.\/js\/index\.ts$/ }, () => ({ path: "./kernel.js", external: true })),
};

rmSync("dist/chunks", { recursive: true, force: true });
await build({
  entryPoints: { library: "src/index.ts", presburger: "src/presburger.ts", ...Object.fromEntries(executables) },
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
  plugins: [withKernelApart],
});
const kernelExports = await bundleKernel("src/js/index.ts", "dist/kernel.js");
// With no code of its own, so that a bundler which is asked for kernel() can pass the library over.
writeFileSync(
  "dist/index.js",
  `export { ${kernelExports.join(", ")} } from "./kernel.js";\nexport * from "./library.js";\n`,
);
await precompileCommands();
