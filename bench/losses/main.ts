/**
 * Is it ever slower, and how well does the cost model foresee it? Times generated nests beside clang at random sizes,
 * types and densities. Usage: npm run bench:losses -- FIRST COUNT [CLANG FLAGS]. It prints each call under 0.9.
 * As a control, the calls that fall back also run clang's own code at another address.
 */
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseModule, printModule } from "../../src/ir/index.ts";
import type { Optimised } from "../../src/optimise/optimise.ts";
import { PassManager } from "../../src/pass/manager.ts";
import { optimiseLoops } from "../../src/pipeline/optimise-loops.ts";
import { Random } from "../../test/nests/random.ts";
import { predictedGain } from "../kernels/predict.ts";
import { generateNest, type Nest } from "./generate.ts";

const SIZES = [1, 2, 3, 4, 5, 7, 8, 9, 15, 17, 24, 33, 48, 64, 100, 200, 512, 1000, 4000, 100_000];
const DENSITIES = [1, 0.5, 0.1, 0.01, 0.001];
const CALLS_PER_NEST = 4;
const NESTS_PER_FILE = 25;
/** What the test on entry may add to a call. */
const ALLOWED_SECONDS = 5e-9;
/** About the length of the test on entry, by which it moves the original loops. */
const MOVED_BYTES = 32;

interface Call {
  readonly nest: Nest;
  readonly sizes: Readonly<Record<string, number>>;
  readonly density: number;
  readonly elements: number;
}

interface Row {
  readonly gain: number;
  readonly predicted: number | undefined;
  /** For a call that falls back, the gain of clang's own code after it was moved. */
  readonly control: number | undefined;
}

function callOf(nest: Nest, random: Random): Call {
  for (;;) {
    const [n, m, p] = [random.pick(SIZES), random.pick(SIZES), nest.depth > 2 ? random.pick(SIZES) : 1];
    const elements = Math.max(n * (m + p), m * p) + 1;
    if (elements <= 2e6 && n * m * p <= 1e7)
      return { nest, sizes: { n, m, p }, density: nest.isGuarded ? random.pick(DENSITIES) : 1, elements };
  }
}

function predictedFor({ sizes, density }: Call, optimised: Optimised | undefined): number | undefined {
  return predictedGain(optimised, {
    values: optimised?.scop.parameters.map(({ name }) => sizes[name[0]]) ?? [],
    density,
  });
}

const [first = "0", count = "100", ...given] = process.argv.slice(2);
// Code that we leave alone then lies alike in both, and the luck of its placement is not counted as ours.
const flags = ["-O3", "-fPIC", "-falign-functions=64", ...(given.length > 0 ? given : ["-march=native"])];
const folder = mkdtempSync(join(tmpdir(), "loopwright-losses-"));
const path = (name: string): string => join(folder, name);
const run = (program: string, args: readonly string[], input?: string): string =>
  execFileSync(program, args, { input, encoding: "utf8", maxBuffer: 1 << 28 });
const clang = (...args: string[]): string => run(process.env.LOOPWRIGHT_CLANG ?? "clang-22", args);

function measure(seeds: readonly number[]): Row[] {
  const nests = seeds.map(generateNest);
  const headers = ["math", "stdint", "stdlib"].map((name) => `#include <${name}.h>\n`);
  writeFileSync(path("nests.c"), [...headers, ...nests.map(({ source }) => source)].join(""));
  const raw = ["-fno-discard-value-names", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm"];
  const module = parseModule(clang(...flags, ...raw, path("nests.c"), "-o", "-"));
  const plans = new Map<string, Optimised>();
  const pass = optimiseLoops({}, ({ function: { name }, result }) => {
    if (result.kind === "optimised") plans.set(name, result.optimised);
  });
  new PassManager([]).add(pass).run(module);
  writeFileSync(path("ours.ll"), printModule(module));
  clang(...flags, "-shared", path("nests.c"), "-lm", "-o", path("theirs.so"));
  const padding = `-fpatchable-function-entry=${MOVED_BYTES},${MOVED_BYTES}`;
  clang(...flags, padding, "-shared", path("nests.c"), "-lm", "-o", path("moved.so"));
  clang(...flags, "-shared", path("ours.ll"), "-lm", "-o", path("ours.so"));
  const calls = nests.flatMap((nest, at) => {
    const random = new Random(-1 - seeds[at]);
    return Array.from({ length: CALLS_PER_NEST }, () => callOf(nest, random));
  });
  const lines = calls.map(({ nest, sizes, density, elements }) =>
    [nest.name, ...nest.types, ...Object.values(sizes), density, elements].join(" "),
  );
  const predictions = calls.map((call) => predictedFor(call, plans.get(call.nest.name)));
  const fallsBack = calls.map(({ nest }, at) => plans.has(nest.name) && predictions[at] === undefined);
  const timed = (library: string, input: readonly string[]): number[][] =>
    run(path("driver"), [path("theirs.so"), path(library)], input.join("\n"))
      .split("\n")
      .map((line) => line.split(" ").map(Number));
  const gainOf = ([theirs, ours]: readonly number[]): number => (theirs + ALLOWED_SECONDS) / ours;
  const times = timed("ours.so", lines);
  const controls = timed(
    "moved.so",
    lines.filter((_, at) => fallsBack[at]),
  ).map(gainOf);
  return calls.map((call, at) => {
    const [theirs, , same] = times[at];
    const [gain, predicted] = [gainOf(times[at]), predictions[at]];
    const verdict = `${gain.toFixed(2)}x in ${theirs.toExponential(1)} s, ${predicted ? `predicted ${predicted.toFixed(2)}` : fallsBack[at] ? "fell back" : "left alone"}`;
    if (gain < 0.9 || !same)
      console.log(`${lines[at]}: ${same ? verdict : "WRONG RESULT"}\n${call.nest.source.split("\n")[2]}`);
    if (!same) process.exitCode = 1;
    return { gain, predicted, control: fallsBack[at] ? controls.shift() : undefined };
  });
}

try {
  clang("-O2", "bench/losses/driver.c", "-ldl", "-o", path("driver"));
  const seeds = Array.from({ length: Number(count) }, (_, at) => Number(first) + at);
  const rows = seeds.flatMap((_, at) =>
    at % NESTS_PER_FILE === 0 ? measure(seeds.slice(at, at + NESTS_PER_FILE)) : [],
  );
  const errors = rows
    .flatMap(({ gain, predicted }) => (predicted ? Math.abs(Math.log(predicted / gain)) : []))
    .sort((a, b) => a - b);
  const error = (share: number): string => Math.exp(errors[Math.floor(share * errors.length)]).toFixed(2);
  const percent = (limit: number): string =>
    ((100 * rows.filter(({ gain }) => gain < limit).length) / rows.length).toFixed(2);
  const mean = Math.exp(rows.reduce((sum, { gain }) => sum + Math.log(gain), 0) / rows.length);
  console.log(
    `nests=${seeds.length} calls=${rows.length} optimised=${errors.length} over_clang=${mean.toFixed(2)}`,
    `percent_under_0.9=${percent(0.9)} percent_under_0.8=${percent(0.8)} worst=${Math.min(...rows.map(({ gain }) => gain)).toFixed(2)}`,
    `prediction_off_by_median=${error(0.5)} by_90th_percentile=${error(0.9)}`,
  );
  const fellBack = rows.flatMap(({ gain, control }) => (control === undefined ? [] : { gain, control }));
  const losses = (key: "gain" | "control"): number => fellBack.filter((row) => row[key] < 0.9).length;
  console.log(`fell_back=${fellBack.length} under_0.9=${losses("gain")} clang_moved_under_0.9=${losses("control")}`);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
