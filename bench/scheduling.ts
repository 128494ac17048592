// Times dataflow analysis and scheduling against libisl in one run, and compares the bands: npm run bench:scheduling.
// Both sides read their input afresh, outside the clock, before each run; the least of the runs counts.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { computeFlow, computeSchedule } from "../src/presburger.ts";
import { parseScheduleTree } from "../src/schedule/tree/parse.ts";
import {
  buildIslScheduler,
  constraintsOf,
  constraintsTextOf,
  filesIn,
  flowProblemOf,
  flowTextOf,
  islOptionsOf,
  optionsOf,
  shapeOf,
} from "../test/schedule/isl-problems.ts";
import { type Program, programs } from "../test/schedule/programs.ts";

const [WARM_UPS, RUNS] = [10, 5];

interface Input {
  readonly name: string;
  readonly text: string;
}

const scratch = mkdtempSync(join(tmpdir(), "loopwright-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));
const isl = buildIslScheduler("test/schedule/isl-scheduler.c", scratch);
const corpus = process.env.ISL_TESTS ?? "../shared/isl-tests";
const textbook = (textOf: (program: Program) => string): Input[] =>
  Object.entries(programs).map(([name, program]) => ({ name, text: textOf(program) }));

function milliseconds(mode: "flow" | "schedule", text: string): number {
  const solve =
    mode === "flow"
      ? computeFlow.bind(undefined, flowProblemOf(text))
      : computeSchedule.bind(undefined, constraintsOf(text), optionsOf(text));
  const started = performance.now();
  solve();
  return performance.now() - started;
}

function bands(text: string): string {
  const theirs = parseScheduleTree(isl(["schedule", ...islOptionsOf(text)], text));
  const trees = [computeSchedule(constraintsOf(text), optionsOf(text)), theirs];
  return trees.map(({ child }) => shapeOf(child) || "none").join("  against  ");
}

const groups = [
  { title: "flow, isl's tests", mode: "flow", inputs: filesIn(join(corpus, "flow"), ".ai") },
  { title: "flow, textbook loops", mode: "flow", inputs: textbook(flowTextOf) },
  { title: "schedule, isl's tests", mode: "schedule", inputs: filesIn(join(corpus, "schedule"), ".sc") },
  { title: "schedule, textbook loops", mode: "schedule", inputs: textbook(constraintsTextOf) },
] as const;

for (let round = 0; round < WARM_UPS; round++)
  for (const { mode, inputs } of groups) for (const { text } of inputs) milliseconds(mode, text);

for (const { title, mode, inputs } of groups) {
  console.log(`\n${title.padEnd(28)}  ours, ms   isl, ms     ratio`);
  const ratios = inputs.map(({ name, text }) => {
    const ours = Math.min(...Array.from({ length: RUNS }, () => milliseconds(mode, text)));
    const theirs = 1000 * Number(isl([mode, ...islOptionsOf(text)], text, { REPEAT: RUNS }));
    const cells = [ours, theirs, ours / theirs].map((value) => value.toFixed(2).padStart(10)).join("");
    console.log(`${name.padEnd(28)}${cells}  ${mode === "schedule" ? bands(text) : ""}`);
    return ours / theirs;
  });
  const mean = Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);
  console.log(`${"geometric mean".padEnd(48)}${mean.toFixed(2).padStart(10)}`);
}
