// Times set operations against libisl in one run: npm run bench:sets. ONLY=optimiser, inputs or layouts runs one part.
// Both sides build their operands afresh, outside the clock, before each run; the least of the runs counts.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { UnboundedError } from "../../src/presburger.ts";
import { buildIsl } from "../../test/presburger/isl.ts";
import type { Case } from "./case.ts";
import { islInputCases } from "./isl-inputs.ts";
import { optimiserCases } from "./optimiser-calls.ts";
import { layoutCases } from "./strided-layouts.ts";

const RUNS = 3;

interface Timing {
  readonly operation: string;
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

/** Warms our side up and compares plain answers. False where the optimum asked for does not exist. */
function tryOut({ request, prepare }: Case, theirs: string): boolean {
  try {
    const ours = prepare()();
    const isPlain = ["boolean", "number", "bigint"].includes(typeof ours);
    if (isPlain && String(ours) !== theirs) throw new Error(`${request.join(" ")} is ${ours}, but isl says ${theirs}`);
    return theirs !== "error";
  } catch (error) {
    if (error instanceof UnboundedError) return false;
    throw error;
  }
}

function summary(timings: Timing[]): Record<string, number> {
  const total = (of: (timing: Timing) => number): number => timings.reduce((sum, timing) => sum + of(timing), 0);
  const meanRatio = Math.exp(total(({ ours, theirs }) => Math.log(ours / theirs)) / timings.length);
  return {
    cases: timings.length,
    "ours, ms": Number((total(({ ours }) => ours) / 1e6).toFixed(1)),
    "isl, ms": Number((total(({ theirs }) => theirs) / 1e6).toFixed(1)),
    "ours/isl, geometric mean": Number(meanRatio.toFixed(2)),
  };
}

function report(title: string, cases: Case[]): void {
  const answers = isl(
    cases.map(({ request }) => request),
    RUNS,
  );
  const usable = cases.map((each, n) => tryOut(each, answers[n].text));
  const timings = cases.flatMap((each, n): Timing[] => {
    if (!usable[n]) return [];
    const ours = Math.min(...Array.from({ length: RUNS }, () => nanoseconds(each)));
    return [{ operation: each.request[0], ours, theirs: answers[n].nanoseconds }];
  });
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
