/**
 * Is it ever slower, and how well does the cost model foresee it? Times generated nests beside clang at random sizes,
 * types and densities. Usage: npm run bench:losses -- FIRST COUNT [CLANG FLAGS]. It prints each call under 0.9.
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

interface Call {
  readonly nest: Nest;
  readonly sizes: Readonly<Record<string, number>>;
  readonly density: number;
  readonly elements: number;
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

function measure(seeds: readonly number[]): { gain: number; predicted: number | undefined }[] {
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
  clang(...flags, "-shared", path("ours.ll"), "-lm", "-o", path("ours.so"));
  const calls = nests.flatMap((nest, at) => {
    const random = new Random(-1 - seeds[at]);
    return Array.from({ length: CALLS_PER_NEST }, () => callOf(nest, random));
  });
  const lines = calls.map(({ nest, sizes, density, elements }) =>
    [nest.name, ...nest.types, ...Object.values(sizes), density, elements].join(" "),
  );
  const times = run(path("driver"), [path("theirs.so"), path("ours.so")], lines.join("\n")).split("\n");
  return calls.map((call, at) => {
    const [theirs, ours, same] = times[at].split(" ").map(Number);
    const [gain, predicted] = [(theirs + ALLOWED_SECONDS) / ours, predictedFor(call, plans.get(call.nest.name))];
    const verdict = `${gain.toFixed(2)}x in ${theirs.toExponential(1)} s, ${predicted ? `predicted ${predicted.toFixed(2)}` : plans.has(call.nest.name) ? "fell back" : "left alone"}`;
    if (gain < 0.9 || !same)
      console.log(`${lines[at]}: ${same ? verdict : "WRONG RESULT"}\n${call.nest.source.split("\n")[2]}`);
    if (!same) process.exitCode = 1;
    return { gain, predicted };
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
} finally {
  rmSync(folder, { recursive: true, force: true });
}
