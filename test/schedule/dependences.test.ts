import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import {
  checkSchedule,
  computeDependences,
  computeFlow,
  computeSchedule,
  type Flow,
  IntegerSet,
  UnionRelation,
  UnionSet,
} from "../../src/presburger.ts";
import { parseScheduleTree } from "../../src/schedule/tree/parse.ts";
import { describeWith, root, scratchFolder, shared } from "../helpers/oracles.ts";
import { accessesOf, buildIslScheduler, filesIn, flowProblemOf, flowTextOf, notationOf } from "./isl-problems.ts";
import { execute, programs, randomProgram, seeded } from "./programs.ts";

const relation = (text: string) => UnionRelation.parse(text);
const runs = Number(process.env.SCHEDULE_RUNS ?? 30);

function expectEqual(actual: UnionRelation, expected: string, label = "") {
  expect(actual.isEqual(relation(expected)), `${label}: ${actual} is not ${expected}`).toBe(true);
}

/** isl prints the four relations in quotes, in this order. */
function expectFlow(flow: Flow, printed: string, label: string) {
  const expected = [...printed.matchAll(/"([^"]*)"/g)];
  for (const [i, part] of [flow.mustDependence, flow.mayDependence, flow.mustNoSource, flow.mayNoSource].entries())
    expectEqual(part, expected[i][1], label);
}

describe("computeDependences", () => {
  it("equals a trace of the cells in random programs", () => {
    const four = IntegerSet.parse("[N] -> { : N = 4 }");
    let pairs = 0;
    for (let seed = 0; seed < runs; seed++) {
      const source = randomProgram(seeded(seed));
      const traced = { flow: new Set<string>(), anti: new Set<string>(), output: new Set<string>() };
      const cells = new Map<string, { writer?: string; readers: string[] }>();
      for (const { statement, point, reads, write } of execute(source, [4])) {
        const self = `S${statement}[${point.slice(1)}]`;
        for (const cell of reads) {
          const { writer, readers = [] } = cells.get(cell) ?? {};
          if (writer) traced.flow.add(`${writer} ${self}`);
          cells.set(cell, { writer, readers: [...readers, self] });
        }
        const { writer, readers = [] } = cells.get(write) ?? {};
        if (writer) traced.output.add(`${writer} ${self}`);
        for (const reader of readers) if (reader !== self) traced.anti.add(`${reader} ${self}`);
        cells.set(write, { writer: self, readers: reads.includes(write) ? [self] : [] });
      }
      const computed = computeDependences(accessesOf(source));
      for (const kind of ["flow", "anti", "output"] as const) {
        const listed = computed[kind].intersectParameters(four).members.flatMap((member) => {
          const { input, output, firstOutput } = member.space;
          return [...member.points()].map(
            (p) => `${input.name}[${p.slice(1, firstOutput)}] ${output.name}[${p.slice(firstOutput)}]`,
          );
        });
        expect(listed.sort(), `${kind}, seed ${seed}`).toEqual([...traced[kind]].sort());
        pairs += listed.length;
      }
    }
    expect(pairs).toBeGreaterThan(1000);
  });

  const sum = {
    schedule: relation("{ Init[] -> [0, 0]; Add[i] -> [1, i] : 0 <= i < 9; Use[] -> [2, 0] }"),
    writes: relation("{ Init[] -> s[] }"),
    reads: relation("{ Add[i] -> x[i]; Use[] -> s[] }"),
    reductions: relation("{ Add[i] -> s[] }"),
  };

  it("frees a reduction's updates from each other, but not from what surrounds them", () => {
    const { flow, anti, output, reduction, liveIn } = computeDependences(sum);
    expectEqual(flow, "{ Init[] -> Add[0:8]; Add[0:8] -> Use[]; Init[] -> Use[] }");
    expectEqual(anti.union(output), "{ }");
    expectEqual(reduction, "{ Add[i] -> Add[j] : 0 <= i < j < 9 }");
    expectEqual(liveIn, "{ Add[i] -> x[i] : 0 <= i < 9 }");
  });

  it("keeps the order of updates whose partial results are read", () => {
    const { flow, anti } = computeDependences({ ...sum, reads: relation("{ Add[4] -> s[] }") });
    expectEqual(flow, "{ Init[] -> Add[0:8]; Add[0:3] -> Add[4] }");
    expectEqual(anti, "{ Add[4] -> Add[5:8] }");
  });

  it("lets no may-write hide an earlier access", () => {
    const { flow, output } = computeDependences({ ...sum, reductions: undefined, mayWrites: sum.reductions });
    expectEqual(flow, "{ Init[] -> Use[]; Add[0:8] -> Use[] }");
    expectEqual(output, "{ Init[] -> Add[0:8]; Add[i] -> Add[j] : 0 <= i < j < 9 }");
  });

  it("finds the same dependences under a schedule computed from them", () => {
    for (const program of [programs.cholesky, programs.fdtd]) {
      const accesses = accessesOf(program);
      const { flow, anti, output } = computeDependences(accesses);
      const domain = UnionSet.parse(notationOf(program).domain);
      const schedule = computeSchedule({ domain, validity: flow.union(anti).union(output) });
      expect(computeDependences({ ...accesses, schedule }).flow.isEqual(flow)).toBe(true);
    }
  });

  it("refuses a schedule that gives an instance two times", () => {
    expect(() => computeDependences({ ...sum, schedule: relation("{ Add[i] -> [0:1] }") })).toThrow(
      "more than one time",
    );
  });
});

describe("checkSchedule", () => {
  const domain = 'domain: "[N] -> { S[i, j] : 0 <= i, j < N; T[i] : 0 <= i < N }"';
  const check = (child: string, pairs: string) =>
    checkSchedule(parseScheduleTree(`${domain}\nchild: ${child}`), relation(pairs));
  const band = (rows: string[], rest = "") =>
    `{ schedule: "[${rows.map((row) => `{ S[i, j] -> [(${row})]; T[i] -> [(i)] }`)}]", ${rest} }`;
  const branch = (kind: string, ...filters: string[]) =>
    `{ ${kind}: [${filters.map((one) => `{ filter: "{ ${one} }" }`)}] }`;
  const diagonal = "{ S[i, j] -> S[i + 1, j - 1] }";
  const feeds = "{ S[i, j] -> T[i] }";

  it.each([
    [undefined, band(["i", "j"]), diagonal],
    ["order", band(["j", "i"]), diagonal],
    ["permutable", band(["i", "j"], "permutable: 1"), diagonal],
    [undefined, band(["i + j", "i"], "permutable: 1, coincident: [1, 0]"), diagonal],
    ["coincident", band(["i", "i + j"], "permutable: 1, coincident: [1, 1]"), diagonal],
    ["order", band(["floor(i/4)", "floor(j/4)", "i", "j"]), diagonal],
    [undefined, band(["floor(i/4)", "floor((i + j)/4)", "i", "j"]), diagonal],
    [undefined, "leaf", diagonal],
    ["order", "leaf", "{ S[i, j] -> S[i, j - 1] }"],
    ["order", band(["i"]), feeds],
    [undefined, band(["i"], `child: ${branch("sequence", "S[i, j]", "T[i]")}`), feeds],
    ["order", branch("sequence", "T[i]", "S[i, j]"), feeds],
    ["order", branch("set", "S[i, j]", "T[i]"), feeds],
    ["order", branch("sequence", "S[i, j] : j < 5", "T[i]", "S[i, j] : j >= 5"), feeds],
    ["missing", branch("sequence", "S[i, j] : j < 5", "T[i]"), feeds],
  ])("reports %s for %s", (kind, child, pairs) => {
    expect(check(child, pairs)?.kind).toBe(kind);
  });

  it("names the pairs at fault", () => {
    const violation = check(branch("sequence", "S[i, j] : j < 5", "T[i]", "S[i, j] : j >= 5"), feeds);
    if (violation?.kind !== "order") throw new Error("expected a fault of order");
    expectEqual(new UnionRelation([violation.pairs]), "[N] -> { S[i, j] -> T[i] : 0 <= i < N and 5 <= j < N }");
  });

  it("looks through an expansion", () => {
    const tree = parseScheduleTree(`
      domain: "{ G[0:9] }"
      child:
        schedule: "[{ G[i] -> [(i)] }]"
        child:
          contraction: "{ A[i] -> G[i]; B[i] -> G[i] }"
          expansion: "{ G[i] -> A[i]; G[i] -> B[i] }"
          child: ${branch("sequence", "A[i]", "B[i]")}`);
    expect(checkSchedule(tree, relation("{ A[i] -> B[i]; B[i] -> A[i + 1] }"))).toBeUndefined();
    expect(checkSchedule(tree, relation("{ A[i] -> B[i - 1] }"))?.kind).toBe("order");
  });
});

describeWith(["shared"], "computeFlow on isl's test inputs", () => {
  it("gives the expected results", () => {
    const folder = join(shared, "isl-tests/flow");
    const files = filesIn(folder, ".ai");
    expect(files.length).toBeGreaterThan(30);
    for (const { name, text } of files)
      expectFlow(computeFlow(flowProblemOf(text)), readFileSync(join(folder, `${name}.flow`), "utf8"), name);
  });
});

describeWith(["clang-22", "/usr/include/isl/flow.h"], "computeFlow against isl", () => {
  const folder = scratchFolder();

  it("agrees on textbook loops, and on random ones with strides, may-sources and kills", () => {
    const isl = buildIslScheduler(join(root, "test/schedule/isl-scheduler.c"), folder);
    const texts = Object.values(programs).map(flowTextOf);
    for (let seed = 0; seed < runs; seed++) {
      const { reads, writes, schedule } = accessesOf(randomProgram(seeded(seed)));
      const only = (set: string) => writes.intersectDomain(UnionSet.parse(set));
      const must = only("{ S0[i]; S0[i, j] : j mod 2 = 0; S0[i, j, k]; S2[i, j] }");
      const kill = only("{ S1[i]; S2[i, j, k] }");
      const may = writes.subtract(must).subtract(kill);
      texts.push(
        `sink: "${reads}"\nmust_source: "${must}"\nmay_source: "${may}"\nkill: "${kill}"\nschedule_map: "${schedule}"`,
      );
    }
    for (const text of texts) expectFlow(computeFlow(flowProblemOf(text)), isl(["flow"], text), text);
  });
});
