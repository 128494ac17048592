// Times set operations against libisl in one run: npm run bench:sets. ONLY=optimiser, inputs or layouts runs one part,
// and OPERATIONS=REGEX the operations whose names match.
// Both sides build their operands afresh, outside the clock, before each run; the least of the runs counts.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sequence } from "../../src/presburger/row.ts";
import { UnboundedError } from "../../src/presburger.ts";
import { buildIsl } from "../../test/presburger/isl.ts";
import type { Case } from "./case.ts";
import { islInputCases } from "./isl-inputs.ts";
import { optimiserCases } from "./optimiser-calls.ts";
import { layoutCases } from "./strided-layouts.ts";

const RUNS = 2;
/** The two sides take turns by so many cases, so that a slow spell of the machine falls on both. */
const BATCH = 200;
/** For each case. One run of each would leave the shortest operations to V8's interpreter. */
const WARMING_MS = 0.2;

interface Timing {
  readonly operation: string;
  /** The length of the operands' text. */
  readonly size: number;
  readonly ours: number;
  readonly theirs: number;
}

const scratch = mkdtempSync(join(tmpdir(), "loopwright-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));
const isl = buildIsl("test/presburger/isl-sets.c", scratch);

function nanoseconds({ prepare }: Case): number {
  const work = prepare();
  const start = performance.now();
  work();
  return 1e6 * (performance.now() - start);
}

/** What `work` gives, or undefined where the optimum asked for does not exist. */
function unlessUnbounded<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof UnboundedError) return undefined;
    throw error;
  }
}

function warmUp({ prepare }: Case): void {
  const [work, end] = [prepare(), performance.now() + WARMING_MS];
  do unlessUnbounded(work);
  while (performance.now() < end);
}

/** Compares plain answers. False where either side has none. */
function tryOut({ request, prepare }: Case, theirs: string): boolean {
  const [ours] = unlessUnbounded(() => [prepare()()]) ?? ["unbounded"];
  const isPlain = ["boolean", "number", "bigint"].includes(typeof ours);
  if (isPlain && theirs !== "error" && String(ours) !== theirs)
    throw new Error(`${request.join(" ")} is ${ours}, but isl says ${theirs}`);
  return theirs !== "error" && ours !== "unbounded";
}

function meanRatio(timings: Timing[]): number {
  const logarithms = timings.reduce((sum, { ours, theirs }) => sum + Math.log(ours / theirs), 0);
  return Number(Math.exp(logarithms / timings.length).toFixed(2));
}

function summary(timings: Timing[]): Record<string, number> {
  const total = (of: (timing: Timing) => number): number => timings.reduce((sum, timing) => sum + of(timing), 0);
  return {
    cases: timings.length,
    "ours, ms": Number((total(({ ours }) => ours) / 1e6).toFixed(1)),
    "isl, ms": Number((total(({ theirs }) => theirs) / 1e6).toFixed(1)),
    "ours/isl, geometric mean": meanRatio(timings),
    "of the largest tenth": meanRatio(
      timings.toSorted((a, b) => b.size - a.size).slice(0, Math.ceil(timings.length / 10)),
    ),
  };
}

function timingsOf(cases: Case[]): Timing[] {
  const answers = isl(
    cases.map(({ request }) => request),
    RUNS,
  );
  return cases.flatMap((each, n): Timing[] => {
    if (!tryOut(each, answers[n].text)) return [];
    const ours = Math.min(...Array.from({ length: RUNS }, () => nanoseconds(each)));
    return [{ operation: each.request[0], size: each.request.join().length, ours, theirs: answers[n].nanoseconds }];
  });
}

function report(title: string, all: Case[]): void {
  const cases = all.filter(({ request }) => request[0].match(process.env.OPERATIONS ?? ""));
  for (const each of cases) warmUp(each);
  const batches = sequence(0, Math.ceil(cases.length / BATCH)).map((at) => cases.slice(at * BATCH, (at + 1) * BATCH));
  const timings = batches.flatMap(timingsOf);
  const operations = [...new Set(timings.map(({ operation }) => operation))];
  const rows = operations.map((name) => [name, summary(timings.filter(({ operation }) => operation === name))]);
  console.log(title);
  console.table(Object.fromEntries([...rows, ["all", summary(timings)]]));
}

const wants = (part: string): boolean => (process.env.ONLY ?? part) === part;
if (wants("inputs")) report("isl's test inputs", islInputCases(process.env.ISL_TESTS ?? "../shared/isl-tests"));
if (wants("layouts")) report("strided layouts", layoutCases());
// Last, because it patches `Polyhedron` to record the calls, after which V8 runs all of it at half the speed.
if (wants("optimiser")) report("the optimiser's calls", await optimiserCases("bench/kernels/c"));
