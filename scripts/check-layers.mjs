// A folder of src/ imports only from the folders before it, and only the last three touch Node.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";

const layers = [
  "support",
  "presburger",
  "schedule",
  "ir",
  "pass",
  "target",
  "analysis",
  "transforms",
  "scop",
  "rewrite",
  "plan",
  "lower",
  "vector",
  "cost",
  "optimise",
  "codegen",
  "report",
  "user-schedules",
  "tune",
  "pipeline",
  "wasm",
  "js",
  "tools",
  "toolchain",
  "cli",
];
const nodeLayers = ["tools", "toolchain", "cli"];
// The package's entry points stand directly in src/: they may use all that runs in a browser.
const entryRank = layers.indexOf(nodeLayers[0]) - 0.5;
const rankOf = (file) => (file.includes(sep) ? layers.indexOf(file.split(sep)[0]) : entryRank);

/** Built kernels ship with js/runtime and what it imports, which must be no part of the compiler. */
const SHIPPED = ["js/runtime/", "target/sandbox.ts", "wasm/memory.ts", "wasm/host/heap.ts"];
const isShipped = (file) => SHIPPED.some((start) => file.replaceAll(sep, "/").startsWith(start));

function faultsOf(file) {
  if (rankOf(file) < 0) return ["its folder is not a known layer"];
  const imports = readFileSync(join("src", file), "utf8")
    .replace(/^import type .* from "node:.*/gm, "")
    .matchAll(/\b(?:from |import\(|^import )"([^"]+)"/gm);
  return [...imports].flatMap(([, path]) => {
    if (isShipped(file) && !(path.startsWith(".") && isShipped(join(dirname(file), path))))
      return [`${path} is no part of the kernels' runtime`];
    if (path.startsWith("node:")) return rankOf(file) > entryRank ? [] : [`${path} is not there in a browser`];
    const upwards = path.startsWith(".") && rankOf(join(dirname(file), path)) > rankOf(file);
    return upwards ? [`${path} belongs to a later layer`] : [];
  });
}

const files = readdirSync("src", { recursive: true }).filter((file) => file.endsWith(".ts"));
const faults = files.flatMap((file) => faultsOf(file).map((fault) => `src/${file}: ${fault}`));
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
