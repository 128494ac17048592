// Times each kernel of bench/kernels/js as it is and through kernel(), copying included, and compares every value.
// Each runs in a process of its own, with no cache, so that its first calls meet a cold compiler.
// Usage: [KERNELS=js-plain] [PERCENT=SIZE] npm run bench:js -- [NAME ...]
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { kernel } from "../dist/index.js";
import { data } from "./kernels/js/data.mjs";

process.env.LOOPWRIGHT_CACHE = "off";

const folder = new URL(`kernels/${process.env.KERNELS ?? "js"}/`, import.meta.url);

function timed(fn, args) {
  const started = performance.now();
  const returned = fn(...args);
  return { time: performance.now() - started, outcome: [returned, args] };
}

const CALLS = 10;
const PERCENT = Number(process.env.PERCENT ?? 100);
const sum = (times) => times.reduce((total, time) => total + time);

/** The first calls, on copies of the function that the engine has not seen. They take turns, so that noise meets both alike. */
async function coldCalls(name) {
  const [asWritten, { default: copy, inputs }] = await Promise.all(
    [1, 2].map((n) => import(new URL(`${name}.mjs?${n}`, folder))),
  );
  const ways = [asWritten.default, kernel(copy)].map((fn) => ({ fn, inputs, times: [] }));
  for (let call = 0; call < CALLS; call++)
    for (const way of call % 2 ? ways.toReversed() : ways) {
      const { time, outcome } = timed(way.fn, inputs(data(PERCENT)));
      way.times.push(time);
      way.outcome = outcome;
    }
  return ways;
}

async function measure(name) {
  const [engine, ours] = await coldCalls(name);
  await ours.fn.prepare(...ours.inputs(data(PERCENT)));
  const warm = [0, 1, 2].map(() => timed(ours.fn, ours.inputs(data(PERCENT))));
  if (![ours, ...warm].every(({ outcome }) => isDeepStrictEqual(outcome, engine.outcome)))
    throw new Error(`${name} gives other values`);
  const [before, after] = [engine.times, warm.map(({ time }) => time)].map((times) => Math.min(...times));
  return {
    "engine, ms": before,
    "kernel, ms": after,
    "speed-up": before / after,
    "first ten calls": sum(engine.times) / sum(ours.times),
  };
}

/** The nanoseconds that the wrapper adds to a call on tiny arrays. */
async function overhead() {
  const { default: plain, inputs } = await import(new URL("../js/matmul.mjs", folder));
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
