// Times each kernel of bench/kernels/js as it is and through kernel(), copying included, and compares every value.
// Each runs in a process of its own, with no cache, so that its first calls meet a cold compiler.
// With --cold it times only the first ten calls together, each way in ROUNDS new processes in turn, and takes the best.
// Usage: [KERNELS=js-plain] [PERCENT=SIZE] [ROUNDS=5] npm run bench:js -- [--cold] [NAME ...]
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
const ROUNDS = Number(process.env.ROUNDS ?? 5);
const sum = (times) => times.reduce((total, time) => total + time);

const load = (name) => import(new URL(`${name}.mjs`, folder));
const inChild = (...words) => JSON.parse(execFileSync(process.execPath, [fileURLToPath(import.meta.url), ...words]));

async function firstCalls(name, way) {
  const { default: plain, inputs } = await load(name);
  const fn = way === "kernel" ? kernel(plain) : plain;
  return sum(Array.from({ length: CALLS }, () => timed(fn, inputs(data(PERCENT))).time));
}

function cold(name) {
  const rounds = Array.from({ length: ROUNDS }, () => ["engine", "kernel"].map((way) => inChild("--first", name, way)));
  return [0, 1].map((way) => Math.min(...rounds.map((times) => times[way])));
}

async function warm(name) {
  const { default: plain, inputs } = await load(name);
  const fast = kernel(plain);
  await fast.prepare(...inputs(data(PERCENT)));
  const rounds = [0, 1, 2, 3].map(() => [plain, fast].map((fn) => timed(fn, inputs(data(PERCENT)))));
  if (!rounds.every(([engine, ours]) => isDeepStrictEqual(ours.outcome, engine.outcome)))
    throw new Error(`${name} gives other values`);
  return [0, 1].map((way) => Math.min(...rounds.map((round) => round[way].time)));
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

const [mode, ...rest] = process.argv.slice(2);
if (mode === "--warm") console.log(JSON.stringify(await warm(...rest)));
else if (mode === "--first") console.log(await firstCalls(...rest));
else {
  const all = readdirSync(folder).flatMap((file) => (file === "data.mjs" ? [] : file.replace(".mjs", "")));
  const named = process.argv.slice(2).filter((word) => word !== "--cold");
  const rounded = (value) => Number(value.toPrecision(3));
  const rows = (named.length > 0 ? named : all).map((name) => {
    const [engine, ours] = mode === "--cold" ? cold(name) : inChild("--warm", name);
    return [name, { "engine, ms": rounded(engine), "kernel, ms": rounded(ours), "speed-up": rounded(engine / ours) }];
  });
  console.table(Object.fromEntries(rows));
  const mean = Math.exp(sum(rows.map(([, row]) => Math.log(row["speed-up"]))) / rows.length);
  console.log(`geometric mean ${mean.toFixed(2)}; a tiny call takes ${(await overhead()).toFixed(0)} ns more`);
}
