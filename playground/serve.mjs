// Bundles the playground into playground/dist, after which the folder is a static site, and serves it.
import { fileURLToPath } from "node:url";
import { context } from "esbuild";

const folder = fileURLToPath(new URL(".", import.meta.url));
const options = {
  absWorkingDir: folder,
  entryPoints: ["page.js", "worker.js"],
  outdir: "dist",
  bundle: true,
  format: "esm",
};
const bundler = await context({ ...options, minify: true, logLevel: "warning" });
await bundler.rebuild();
const { port } = await bundler.serve({ servedir: folder, host: "127.0.0.1" });
console.log(`The playground is at http://127.0.0.1:${port}/`);
