/**
 * Is it ever slower, and how well does the cost model foresee it? Times nests beside clang.
 *
 *     npm run bench:losses -- FIRST COUNT [CLANG FLAGS]         generated nests at random sizes; prints each call under 0.9
 *     npm run bench:losses -- written [NAME...] [CLANG FLAGS]   the loops of written.c; prints each call
 *
 * As a control, the calls that fall back also run clang's own code at another address. The timings run under the command
 * in `PIN`, such as `taskset -c 1`.
 */
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Random } from "../../test/nests/random.ts";
import { generateNest, type Nest } from "./generate.ts";
import { type Call, LOSS, lineOf, Rig, type Row } from "./measure.ts";
import { WRITTEN_CALLS } from "./written.ts";

const SIZES = [1, 2, 3, 4, 5, 7, 8, 9, 15, 17, 24, 33, 48, 64, 100, 200, 512, 1000, 4000, 100_000];
const DENSITIES = [1, 0.5, 0.1, 0.01, 0.001];
const CALLS_PER_NEST = 4;
const NESTS_PER_FILE = 25;

function callOf({ name, types, depth, isGuarded }: Nest, random: Random): Call {
  for (;;) {
    const [n, m, p] = [random.pick(SIZES), random.pick(SIZES), depth > 2 ? random.pick(SIZES) : 1];
    const elements = Math.max(n * (m + p), m * p) + 1;
    if (elements <= 2e6 && n * m * p <= 1e7)
      return { name, types, sizes: { n, m, p }, density: isGuarded ? random.pick(DENSITIES) : 1, elements };
  }
}

function describe({ call, gain, theirs, isSame, predicted, control }: Row): string {
  const path = predicted !== undefined ? `predicted ${predicted.toFixed(2)}` : control ? "fell back" : "left alone";
  return `${lineOf(call)}: ${isSame ? `${gain.toFixed(2)}x in ${theirs.toExponential(1)} s, ${path}` : "WRONG RESULT"}`;
}

function generated(rig: Rig, first: number, count: number): Row[] {
  if (count <= 0) return [];
  const seeds = Array.from({ length: Math.min(count, NESTS_PER_FILE) }, (_, at) => first + at);
  const nests = seeds.map(generateNest);
  const headers = ["math", "stdint", "stdlib"].map((name) => `#include <${name}.h>\n`);
  const calls = nests.flatMap((nest, at) => {
    const random = new Random(-1 - seeds[at]);
    return Array.from({ length: CALLS_PER_NEST }, () => callOf(nest, random));
  });
  const rows = rig.measure([...headers, ...nests.map(({ source }) => source)].join(""), calls);
  for (const [at, row] of rows.entries())
    if (row.gain < LOSS || !row.isSame)
      console.log(`${describe(row)}\n${nests[Math.floor(at / CALLS_PER_NEST)].source.split("\n")[2]}`);
  return [...rows, ...generated(rig, first + seeds.length, count - seeds.length)];
}

function written(rig: Rig, names: readonly string[]): Row[] {
  const isWanted = (name: string): boolean => names.length === 0 || names.includes(name);
  // Clang drops a static function that nothing calls.
  const source = readFileSync("bench/losses/written.c", "utf8").replace(/^NEST\((\w+)/gm, (head, name: string) =>
    isWanted(name) ? head : `static ${head}`,
  );
  const rows = rig.measure(
    source,
    WRITTEN_CALLS.filter(({ name }) => isWanted(name)),
  );
  for (const row of rows) console.log(describe(row));
  return rows;
}

function summarise(rows: readonly Row[]): void {
  const gains = rows.map(({ gain }) => gain);
  const errors = rows
    .flatMap(({ gain, predicted }) => (predicted ? Math.abs(Math.log(predicted / gain)) : []))
    .sort((a, b) => a - b);
  const error = (share: number): string => Math.exp(errors[Math.floor(share * errors.length)]).toFixed(2);
  const percent = (limit: number): string =>
    ((100 * gains.filter((gain) => gain < limit).length) / rows.length).toFixed(2);
  const mean = Math.exp(gains.reduce((sum, gain) => sum + Math.log(gain), 0) / rows.length);
  console.log(
    `calls=${rows.length} optimised=${errors.length} over_clang=${mean.toFixed(2)}`,
    `percent_under_0.9=${percent(LOSS)} percent_under_0.8=${percent(0.8)} worst=${Math.min(...gains).toFixed(2)}`,
    `prediction_off_by_median=${error(0.5)} by_90th_percentile=${error(0.9)}`,
  );
  const fellBack = rows.flatMap(({ gain, control }) => (control === undefined ? [] : { gain, control }));
  const losses = (key: "gain" | "control"): number => fellBack.filter((row) => row[key] < LOSS).length;
  console.log(`fell_back=${fellBack.length} under_0.9=${losses("gain")} clang_moved_under_0.9=${losses("control")}`);
}

const args = process.argv.slice(2);
const flags = args.filter((arg) => arg.startsWith("-"));
const [first = "0", ...rest] = args.filter((arg) => !arg.startsWith("-"));
const folder = mkdtempSync(join(tmpdir(), "loopwright-losses-"));
try {
  const rig = new Rig(folder, flags.length > 0 ? flags : ["-march=native"]);
  const rows = first === "written" ? written(rig, rest) : generated(rig, Number(first), Number(rest[0] ?? 100));
  summarise(rows);
  if (rows.some(({ isSame }) => !isSame)) process.exitCode = 1;
} finally {
  rmSync(folder, { recursive: true, force: true });
}
