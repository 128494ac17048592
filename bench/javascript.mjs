// Times each kernel of bench/kernels/js as it is and through kernel(), copying included, and compares every value.
// Each runs in a process of its own, so that its first call pays for a cold compiler.
// Usage: npm run bench:js -- [NAME ...]
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { kernel } from "../dist/index.js";
import { data } from "./kernels/js/data.mjs";

const folder = new URL("kernels/js/", import.meta.url);

function timed(fn, args) {
  const started = performance.now();
  const returned = fn(...args);
  return { time: performance.now() - started, outcome: [returned, args] };
}

async function measure(name) {
  const { default: plain, inputs } = await import(new URL(`${name}.mjs`, folder));
  const fast = kernel(plain);
  const rounds = [0, 1, 2].map(() => {
    const [expected, actual] = [plain, fast].map((fn) => timed(fn, inputs(data())));
    if (!isDeepStrictEqual(actual.outcome, expected.outcome)) throw new Error(`${name} gives other values`);
    return [expected.time, actual.time];
  });
  const [engine, ours] = [0, 1].map((who) => Math.min(...rounds.map((round) => round[who])));
  return {
    "engine, ms": engine,
    "kernel, ms": ours,
    "speed-up": engine / ours,
    "first call": rounds[0][0] / rounds[0][1],
  };
}

/** The nanoseconds that the wrapper adds to a call on tiny arrays. */
async function overhead() {
  const { default: plain, inputs } = await import(new URL("matmul.mjs", folder));
  const args = inputs({ ...data(), size: () => 2 });
  const calls = 200_000;
  const repeat = (fn) => {
    for (let call = 0; call < calls; call++) fn(...args);
  };
  const [engine, ours] = [plain, kernel(plain)].map((fn) => Math.min(...[0, 1, 2].map(() => timed(repeat, [fn]).time)));
  return ((ours - engine) / calls) * 1e6;
}

const words = process.argv.slice(2);
if (words[0] === "--one") console.log(JSON.stringify(await measure(words[1])));
else {
  const all = readdirSync(folder).map((file) => file.replace(".mjs", ""));
  const rounded = (_, value) => (typeof value === "number" ? Number(value.toPrecision(3)) : value);
  const inChild = (name) =>
    JSON.parse(execFileSync(process.execPath, [fileURLToPath(import.meta.url), "--one", name]), rounded);
  const rows = (words.length > 0 ? words : all.filter((name) => name !== "data")).map((name) => [name, inChild(name)]);
  console.table(Object.fromEntries(rows));
  const mean = Math.exp(rows.reduce((sum, [, row]) => sum + Math.log(row["speed-up"]), 0) / rows.length);
  console.log(`geometric mean ${mean.toFixed(1)}; a tiny call takes ${(await overhead()).toFixed(0)} ns more`);
}
