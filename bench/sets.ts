// Times set operations against libisl in one run: npm run bench:sets -- [part of a name].
// Both sides read their operands afresh, outside the clock, before each run; the least of the runs counts.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { UnboundedError, UnionRelation, UnionSet } from "../src/presburger.ts";
import { readCorpus } from "../test/presburger/corpus.ts";
import { buildIsl } from "../test/presburger/isl.ts";
import { prepare } from "../test/presburger/operations.ts";

const RUNS = 3;

type Request = readonly string[];

function corpusRequests(): Request[] {
  const { domains, dependences, schedules } = readCorpus(process.env.ISL_TESTS ?? "../shared/isl-tests");
  const each = (kind: string, methods: string[], ...operands: string[]) =>
    methods.map((method) => [`${kind}.${method}`, ...operands]);
  return [
    ...domains.flatMap((text) => {
      const hull = String(UnionSet.parse(text).simpleHull());
      const first = String(
        UnionSet.parse(text).map((set) =>
          set.withPieces(set.pieces.slice(0, 1).map((piece) => piece.removeRedundant())),
        ),
      );
      return [
        ...each("set", ["parse", "coalesce", "affineHull", "simpleHull", "lexMin", "parameterSet"], text),
        ...each("set", ["gist", "isEqual"], text, hull),
        ...each("set", ["subtract", "intersect"], hull, first),
      ];
    }),
    ...dependences.flatMap((text) => [
      ...each("relation", ["deltas", "isSingleValued"], text),
      ...each("relation", ["applyRange"], text, text),
    ]),
    ...schedules.flatMap((text) => [
      ...each("relation", ["parse", "coalesce", "domain", "range", "lexMax"], text),
      ...each("relation", ["applyRange"], text, String(UnionRelation.parse(text).inverse())),
    ]),
  ];
}

/** Nanoseconds, or undefined where the optimum asked for does not exist. */
function timeOurs(request: Request): number | undefined {
  const work = prepare(request);
  const start = process.hrtime.bigint();
  try {
    work();
  } catch (error) {
    if (error instanceof UnboundedError) return undefined;
    throw error;
  }
  return Number(process.hrtime.bigint() - start);
}

const geometricMean = (values: number[]): number =>
  Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);

function report(title: string, all: Request[], isl: ReturnType<typeof buildIsl>): void {
  const requests = all.filter(([operation]) => `${title} ${operation}`.includes(process.argv[2] ?? ""));
  if (requests.length === 0) return;
  const theirs = isl(requests, RUNS);
  const warmUp = requests.map(timeOurs);
  const cases = requests.flatMap((request, n) =>
    warmUp[n] === undefined || theirs[n].text === "error"
      ? []
      : {
          request,
          ours: Math.min(...Array.from({ length: RUNS }, () => timeOurs(request) ?? 0)),
          isl: theirs[n].nanoseconds,
        },
  );
  const summary = (some: typeof cases) => ({
    cases: some.length,
    "ours, ms": Number((some.reduce((sum, each) => sum + each.ours, 0) / 1e6).toFixed(1)),
    "isl, ms": Number((some.reduce((sum, each) => sum + each.isl, 0) / 1e6).toFixed(1)),
    "ours/isl, geometric mean": Number(geometricMean(some.map((each) => each.ours / each.isl)).toFixed(2)),
  });
  const operations = [...new Set(cases.map(({ request }) => request[0]))];
  const rows = operations.map((operation) => [
    operation,
    summary(cases.filter(({ request }) => request[0] === operation)),
  ]);
  console.log(title);
  console.table(Object.fromEntries([...rows, ["all", summary(cases)]]));
}

const folder = mkdtempSync(join(tmpdir(), "loopwright-bench-"));
try {
  const isl = buildIsl("test/presburger/isl-sets.c", folder);
  report("isl's test inputs", corpusRequests(), isl);
} finally {
  rmSync(folder, { recursive: true });
}
