/**
 * `npm run nests -- FIRST COUNT` checks the generated kernels of that many seeds, and prints the failures, a line for each
 * file and a tally.
 * `npm run nests -- shrink SEED...` prints the smallest kernel that fails as each of those does.
 * With `SCHEDULES=1` in the environment, each nest gets a random user's schedule.
 * With `EVERY=N`, seed s stands for seed N * s - 1, which picks the kernels that only every Nth seed gets.
 * With `IRREGULAR=1`, the kernels are those of test/irregular, which cannot be shrunk.
 */

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { generateIrregular } from "../irregular/generate.ts";
import { buildFor, generate } from "./generate.ts";
import { withKnownSizes } from "./known-sizes.ts";
import { Rig, runnableCpus, type Verdict } from "./rig.ts";
import { shrink } from "./shrink.ts";
import { tally } from "./tally.ts";

/** Seeds to a file. They share its build. */
const BATCH = 50;

function buildOf(seed: number) {
  const build = buildFor(Math.floor(seed / BATCH), [...runnableCpus(), "native", "wasm32", "wasm32"]);
  // In a plan for the sandbox, lanes that are off read a table's start, which a guard page would not allow.
  return process.env.IRREGULAR ? { ...build, planFor: undefined } : build;
}

function caseOf(number: number) {
  const { EVERY, IRREGULAR, SCHEDULES } = process.env;
  const seed = EVERY ? Number(EVERY) * number - 1 : number;
  const kernel = IRREGULAR ? generateIrregular(seed) : { ...generate(seed), schedule: SCHEDULES ? number : undefined };
  return withKnownSizes(kernel, seed);
}

function check(rig: Rig, first: number, count: number) {
  const verdicts: Verdict[] = [];
  while (verdicts.length < count) {
    const start = first + verdicts.length;
    const seeds = Array.from(
      { length: Math.min(BATCH - (start % BATCH), count - verdicts.length) },
      (_, at) => start + at,
    );
    for (const [at, verdict] of rig.check(seeds.map(caseOf), buildOf(start)).entries()) {
      if (verdict.fault) console.log(`seed ${seeds[at]}: ${verdict.fault.split("\n", 3).join("\n")}`);
      verdicts.push(verdict);
    }
    const { failed, tookOptimisedPath, runs, optimisedRuns, openRuns } = tally(verdicts.slice(-seeds.length));
    const figures = { failed, tookOptimisedPath, runs, optimisedRuns, openRuns, ...buildOf(start) };
    console.log(`seeds ${start} to ${seeds.at(-1)}: ${JSON.stringify(figures)}`);
  }
  console.log(JSON.stringify(tally(verdicts)));
  return verdicts.every(({ fault }) => fault === undefined);
}

function explain(rig: Rig, seed: number) {
  const [kernel, build] = [caseOf(seed), buildOf(seed)];
  const [{ fault }] = rig.check([kernel], build);
  if (fault === undefined) return true;
  const shrunk = shrink(rig, kernel, fault, build);
  console.log(
    `seed ${seed} ${JSON.stringify({ ...build, ...kernel.options, whim: kernel.whim })}\n${shrunk.source}${shrunk.schedules.join("")}${shrunk.fault}\n`,
  );
  return false;
}

const folder = mkdtempSync(join(tmpdir(), "loopwright-nests-"));
try {
  const rig = new Rig(folder);
  const [first = "0", ...rest] = process.argv.slice(2);
  const passed =
    first === "shrink"
      ? rest.map((seed) => explain(rig, Number(seed)))
      : [check(rig, Number(first), Number(rest[0] ?? 1000))];
  process.exitCode = passed.every(Boolean) ? 0 : 1;
} finally {
  rmSync(folder, { recursive: true });
}
