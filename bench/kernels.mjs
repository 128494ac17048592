// Builds the kernels of kernels/c with clang, Polly and Loopwright, and prints each one's best time on one
// thread, the speed-up over each peer, the one that the cost model predicted, the compile times, and whether the
// result has the same bits as clang's.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join, parse } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { InvalidArgumentError, program } from "commander";
import { buildSync } from "esbuild";
import { drawChart } from "./kernels/chart.mjs";

const near = (path) => fileURLToPath(new URL(path, import.meta.url));
const home = near("kernels/c");
const kernelsIn = (folder) =>
  readdirSync(folder)
    .filter((file) => !file.startsWith("harness"))
    .map((file) => [parse(file).name, join(folder, file)]);
const [regular, irregular] = [home, near("kernels/irregular")].map((folder) => new Map(kernelsIn(folder)));
const sources = new Map([...regular, ...irregular]);

function positive(text) {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Expected a positive integer.");
  return Number(text);
}

program
  .name("npm run bench --")
  .argument("[kernels...]", "names of files in bench/kernels/c or irregular (default: all of c)")
  .option("--march <cpu>", "the processor to compile for; -march=CPU works too", "native")
  .option("--rounds <count>", "interleaved runs, of which the fastest counts", positive, 3)
  .option("--size <percent>", "scales every extent", positive, 100)
  .option("--no-polly", "compare with clang alone")
  .option("--chart <file>", "where to draw the results (default for a full native run: docs/kernels.svg)")
  .parse(process.argv.map((word) => word.replace(/^-march=/, "--march=")));
const options = program.opts();
const kernels = program.args.length > 0 ? program.args.map((word) => parse(word).name) : [...regular.keys()];
for (const name of kernels) if (!sources.has(name)) program.error(`error: no kernel '${name}' in ${home}`);
if (options.chart && !options.polly) program.error("error: the chart needs Polly's times");

const clang = process.env.LOOPWRIGHT_CLANG ?? "clang-22";
const polly = [clang, "-mllvm", "-polly"];
const peers = {
  clang: [clang],
  ...(options.polly && { polly, stripmine: [...polly, "-mllvm", "-polly-vectorizer=stripmine"] }),
};
const command = [process.execPath, near("../dist/loopwright.js")];
const loopwright = [...command, "cc"];
const flags = ["-O3", `-march=${options.march}`, "-I", home];
const compilers = { ...peers, loopwright };
const awkwardSizes = [0, 1, 7, 33, 51];

const scratch = mkdtempSync(join(tmpdir(), "loopwright-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));
const harness = join(scratch, "harness.o");
// The package does not export the cost model.
const predictor = join(scratch, "predict.mjs");
buildSync({ entryPoints: [near("kernels/predict.ts")], bundle: true, format: "esm", outfile: predictor });
const { withProbes } = await import(pathToFileURL(predictor));

function run([file, ...words], variables) {
  const env = { ...process.env, LOOPWRIGHT_CLANG: clang, OMP_NUM_THREADS: "1", OPENBLAS_NUM_THREADS: "1" };
  return execFileSync(file, words, {
    encoding: "utf8",
    timeout: 300_000,
    maxBuffer: 1 << 28,
    stdio: "pipe",
    env: { ...env, ...variables },
  });
}

/** Builds the program `name` and returns the seconds that compiling took, without linking. */
function build(name, compiler, source, libraries = []) {
  const object = join(scratch, `${name}.o`);
  const started = performance.now();
  run([...compiler, ...flags, "-c", source, "-o", object]);
  const seconds = (performance.now() - started) / 1000;
  run([clang, object, harness, "-lm", "-lstdc++", ...libraries, "-o", join(scratch, name)]);
  return seconds;
}

function execute(name, size) {
  const [hash, seconds] = run([join(scratch, name)], { SIZE: String(size) }).split(" ");
  // The harness prints microseconds, and a ratio needs a time above zero.
  return { hash, seconds: Math.max(Number(seconds), 1e-6) };
}

/** A run under `tune` finds each nest's sizes and its share of the time. */
function predict(source) {
  const raw = ["-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm"];
  const { ir, gainOf } = withProbes(run([clang, ...flags, ...raw, source, "-o", "-"]));
  writeFileSync(join(scratch, "probed.ll"), ir);
  build("probed", [clang, "-w"], join(scratch, "probed.ll"));
  // The harness prints its time, which `tune` would report as a difference.
  const quietly = ["sh", "-c", '"$0" >/dev/null', join(scratch, "probed")];
  const tune = [...command, "tune", "--json", "-o", join(scratch, "record.json"), "--", ...quietly];
  return gainOf(JSON.parse(run(tune, { SIZE: String(options.size) })).nests);
}

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

function measure(kernel) {
  const source = sources.get(kernel);
  const compile = mapValues(compilers, (compiler, name) => build(name, compiler, source));
  // Small sizes would otherwise take the original loops, and check nothing.
  build("forced", [...loopwright, "-lw-process-unprofitable"], source);
  const rounds = Array.from({ length: options.rounds }, () =>
    mapValues(compilers, (_, name) => execute(name, options.size)),
  );
  const agreesAt = (size) =>
    new Set(["clang", "loopwright", "forced"].map((name) => execute(name, size).hash)).size === 1;
  return {
    kernel,
    compile,
    predicted: predict(source),
    time: mapValues(compilers, (_, name) => Math.min(...rounds.map((round) => round[name].seconds))),
    same: rounds.every((round) => round.loopwright.hash === round.clang.hash) && awkwardSizes.every(agreesAt),
  };
}

function printOpenBlas({ time }) {
  if (spawnSync(clang, ["-E", "-I", home, near("kernels/openblas.c")], { stdio: "ignore" }).status !== 0) {
    console.log("  OpenBLAS is skipped: its headers are not installed");
    return;
  }
  build("openblas", [clang], near("kernels/openblas.c"), ["-lopenblas"]);
  const seconds = Math.min(...Array.from({ length: options.rounds }, () => execute("openblas", options.size).seconds));
  console.log(
    `  OpenBLAS takes ${seconds.toFixed(4)} s; Loopwright ${(time.loopwright / seconds).toFixed(2)} times that`,
  );
}

const geometricMean = (values) => Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
const over = (names) => (result) => Math.min(...names.map((name) => result.time[name])) / result.time.loopwright;
const peerNames = Object.keys(peers);
const columns = [
  { title: "clang, s", digits: 4, of: (result) => result.time.clang },
  { title: "ours, s", digits: 4, of: (result) => result.time.loopwright },
  ...peerNames.map((name) => ({ title: `× ${name}`, digits: 2, of: over([name]) })),
  { title: "× best", digits: 2, of: over(peerNames) },
  { title: "predicted", digits: 2, of: (result) => result.predicted },
  { title: "cc clang, s", digits: 2, of: (result) => result.compile.clang },
  ...(options.polly ? [{ title: "cc polly, s", digits: 2, of: (result) => result.compile.polly }] : []),
  { title: "cc ours, s", digits: 2, of: (result) => result.compile.loopwright },
];

function printLine(first, cells, last) {
  console.log(`${first.padEnd(18)}${cells.map((cell) => cell.padStart(12)).join("")}  ${last}`);
}

function printMeans(label, results, last) {
  const cells = columns.map(({ of, digits }) => geometricMean(results.map(of)).toFixed(digits));
  printLine(label, cells, last);
}

function writeChart(file, results) {
  const rows = results
    .map(({ kernel, time }) => ({
      name: kernel,
      ours: time.clang / time.loopwright,
      polly: time.clang / Math.min(time.polly, time.stripmine),
    }))
    .sort((a, b) => b.ours - a.ours);
  const mean = (key) => geometricMean(rows.map((row) => row[key]));
  const summary = { name: "geometric mean", ours: mean("ours"), polly: mean("polly") };
  const title = `Speed-up over ${clang} -O3 -march=${options.march}, one thread of ${cpus()[0].model.trim()}`;
  writeFileSync(file, drawChart([summary, ...rows], title));
  console.log(`chart: ${file}`);
}

run([clang, "-O2", "-c", join(home, "harness.c"), "-o", harness]);
printLine(
  "kernel",
  columns.map((column) => column.title),
  "bits",
);
const results = kernels.map((kernel) => {
  const result = measure(kernel);
  printMeans(kernel, [result], result.same ? "same" : "WRONG");
  if (kernel === "matmul-flat") printOpenBlas(result);
  return result;
});
const wrong = results.filter((result) => !result.same).length;
printMeans("geometric mean", results, `${wrong} wrong`);

const behind = results.filter((result) => over(peerNames)(result) < 2).map((result) => result.kernel);
if (behind.length > 0) console.log(`under twice the best peer: ${behind.join(", ")}`);
console.log(`lowest speed-up over clang: ${Math.min(...results.map(over(["clang"]))).toFixed(2)}`);
const errorOf = (result) => Math.exp(Math.abs(Math.log(result.predicted / over(["clang"])(result))));
const byError = results.toSorted((a, b) => errorOf(a) - errorOf(b));
const errorAt = (share) => errorOf(byError[Math.floor(share * (byError.length - 1))]).toFixed(2);
console.log(
  `predictions are off by ${errorAt(0.5)} in the median, ${errorAt(0.9)} at the 90th percentile,`,
  `and ${errorAt(1)} for ${byError.at(-1).kernel}`,
);

const isFullRun = program.args.length === 0 && options.polly && options.march === "native" && options.size === 100;
const chart = options.chart ?? (isFullRun ? near("../docs/kernels.svg") : undefined);
if (chart && wrong === 0) writeChart(chart, results);
process.exitCode = wrong > 0 ? 1 : 0;
