/** From a seed to a kernel, the options to optimise it with and the runs to try it on. */

import { oddLoops } from "./odd-loops.ts";
import { Random } from "./random.ts";
import type { Build, Case } from "./rig.ts";
import { arraysOf, MODES, type Run } from "./runs.ts";
import { SHAPES } from "./shapes.ts";
import { failingCalls, lineSolver, longFormula, pixels, privateTable, stridedViews, upwind } from "./simulations.ts";
import { type Line, printLines } from "./syntax.ts";
import { Writer } from "./writer.ts";

export interface Generated extends Case {
  readonly lines: readonly Line[];
  /** The same kernel with another name and body. */
  readonly print: (name: string, lines: readonly Line[]) => string;
}

const EDGES = [2, 3, 4, 5, 6, 7, 8, 9, 11, 13, 15, 16, 17, 19, 24, 31, 32, 33, 37, 48, 63, 64, 65, 70, 97, 129, 140];
/** Seven plain, one with short rows, three with an empty or tiny size, and three that overlap. */
const KINDS_OF_RUN = 14;
const MOST_INSTANCES = 25_000;
/** The first run is large enough to cross cache tiles and panels of the usual sizes. */
const MOST_INSTANCES_ONCE = 250_000;
/** Now and then a run has sizes far apart, and is large enough that its scratch would not fit the limit. */
const LOPSIDED = [1, 2, 3, 9, 700, 2100, 9000, 70_000];
const MOST_INSTANCES_EVER = 5_000_000;

const ODD_SHARE = 0.1;
const THIN_PERIOD = 11;

/** One seed in so many has each of these. A long formula takes seconds. */
const BY_SEED = [
  [299, longFormula],
  [23, lineSolver],
  [29, failingCalls],
  [31, upwind],
  [37, stridedViews],
  [41, pixels],
  [43, privateTable],
] as const;

const edgesUpTo = (largest: number) => EDGES.filter((size) => size <= largest);

/** Sizes at which the loops, given as the sizes that they run to, do a bounded amount of work. */
function sizesFor(random: Random, nests: readonly string[][], choices: readonly number[], most: number): number[] {
  const sizes = { n: 0, m: 0, p: 0 };
  for (const name in sizes) sizes[name] = random.pick(choices);
  for (const nest of nests)
    while (nest.reduce((work, size) => work * (sizes[size] ?? 4), 1) > most) {
      const name = random.pick(nest.filter((size) => size in sizes));
      sizes[name] = Math.ceil(sizes[name] * 0.7);
    }
  return Object.values(sizes);
}

function runsFor(random: Random, source: string, writer: Writer): Run[] {
  const arrays = arraysOf(source);
  const largest = writer.arrays.some(({ rank }) => rank > 2) ? 24 : Number.POSITIVE_INFINITY;
  return Array.from({ length: 2 * KINDS_OF_RUN }, (_, count): Run => {
    const at = count % KINDS_OF_RUN;
    const isLopsided = count === 1 && largest > 24 && random.chance(0.2);
    const sizes = isLopsided
      ? sizesFor(random, writer.nests, LOPSIDED, random.chance(0.15) ? MOST_INSTANCES_EVER : MOST_INSTANCES_ONCE)
      : sizesFor(
          random,
          writer.nests,
          edgesUpTo(at >= 10 ? 19 : largest).slice(count === 0 ? -4 : 0),
          count === 0 ? MOST_INSTANCES_ONCE : MOST_INSTANCES,
        );
    if (at >= 8 && at < 11) sizes[at - 8] = random.pick([0, 0, 1, 1, writer.sizeType === "int" ? -2 : 2]);
    const most = Math.max(...sizes, 8);
    const ld = at === 7 ? most : 2 * most + random.between(4, 9);
    const pairs = arrays.flatMap((a, first) =>
      arrays.flatMap((b, second) => (first < second && a.type === b.type ? [[first, second]] : [])),
    );
    const overlaps = at >= 11 && pairs.length > 0 && !source.includes("restrict");
    const gap = random.pick([
      0,
      0,
      1,
      -1,
      3,
      ld,
      -ld,
      sizes[0],
      sizes[1],
      sizes[0] * sizes[1],
      sizes[0] * sizes[1] - 1,
    ]);
    return {
      sizes,
      ld,
      seed: random.between(0, 1e6),
      data: random.pick(["ordinary", "ordinary", "ordinary", "special", "ties"]),
      overlap: overlaps ? [...random.pick(pairs), gap] : undefined,
      rowStride: at === 13 ? random.pick([0, 1, most - 1]) : random.pick([ld, ld, -ld]),
      mode: count === 5 || count === 18 ? random.pick(MODES.slice(1)) : undefined,
      traps: count === 6 || count === 20 || count === 3,
      isInterrupted: count < 3 || count === 16,
      isConfined: count % 2 === 0 || count === 1,
      mallocFails: count === 19,
    };
  });
}

export function generate(seed: number): Generated {
  const random = new Random(seed);
  const spelling = new Random(~seed);
  const writer = new Writer(random, spelling, seed % THIN_PERIOD === THIN_PERIOD - 1);
  const shape = () => random.weighted(...SHAPES.map(([weight, write]) => [weight, () => write(writer)]));
  const isOdd = spelling.chance(ODD_SHARE);
  const own = BY_SEED.find(([period]) => seed % period === period - 1)?.[1];
  const body = [
    ...(random.chance(0.2) ? random.times(1, 2, () => writer.scalar()[0]) : []),
    ...(own?.(writer) ?? (isOdd ? oddLoops(writer) : shape())),
    ...(random.chance(0.12) ? shape() : []),
  ];
  const lines = [...writer.declarations, ...body, ...writer.epilogue()];
  const qualifier = random.chance(0.15) ? "restrict " : "";
  const parameters = [
    ...["n", "m", "p", "ld"].map((name) => `${writer.sizeType} ${name}`),
    ...writer.arrays.map((array) => array.declaration(qualifier)),
  ];
  const print = (name, block) =>
    `void ${name}(${parameters.join(", ")}) {\n${printLines(block)}}\n`.replace(
      /#([A-J])(\d)/g,
      (_, array, dimension) => writer.arrays.find((one) => one.name === array).length(Number(dimension)),
    );
  const source = print(`nest${seed}`, lines);
  const options = {
    processUnprofitable: random.chance(0.93),
    tileSize: random.pick([undefined, 1, 2, 3, 4, 4, 5, 8, 8, 16]),
    l1Bytes: random.pick([undefined, undefined, 1024, 4096]),
    l2Bytes: random.pick([undefined, undefined, 1024, 8192, 65536]),
    parallel: random.chance(0.2),
    // Of two versions only one can run here, so few kernels pay for both.
    versions: seed % 16 === 3 ? ["avx2", "avx512"] : [["own"], ["own"], ["avx2"], ["avx512"]][seed % 4],
  };
  return {
    source,
    options,
    whim: random.chance(0.5) ? seed : undefined,
    runs: runsFor(random, source, writer),
    lines,
    print,
  };
}

/** How the kernels of one file are compiled. Those of each even seed are finished as users would finish them. */
export function buildFor(seed: number, cpus: readonly string[]): Build {
  const random = new Random(seed);
  const clang = random.pick([22, 22, 22, 19, 15]);
  if (seed % 2 === 0) {
    const cpu = random.pick(cpus.filter((name) => name !== "wasm32"));
    return {
      flags: [`-march=${cpu}`, ...(random.chance(0.2) ? ["-g"] : [])],
      level: random.pick(["-O2", "-O3"]),
      clang,
    };
  }
  const cpu = random.pick(cpus);
  const isPreoptimised = random.chance(0.2);
  if (cpu === "wasm32") return { flags: ["-ffp-contract=off"], target: cpu, isPreoptimised };
  // LLVM's passes take a multiply-add of constants apart, and so change its bits by themselves.
  const contracts = !isPreoptimised && random.chance(0.5);
  const extras = ["-fno-math-errno", "-g", "-fwrapv", "-fno-strict-aliasing"].filter(() => random.chance(0.2));
  return {
    flags: [`-march=${cpu}`, `-ffp-contract=${contracts ? "on" : "off"}`, ...extras],
    clang,
    isPreoptimised,
    planFor: cpu === "x86-64" ? random.pick([undefined, "wasm32", "wasm32"]) : undefined,
  };
}
