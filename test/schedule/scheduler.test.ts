import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import {
  BudgetExceededError,
  checkSchedule,
  computeSchedule,
  NoScheduleError,
  type ScheduleOptions,
  UnionRelation,
  UnionSet,
  withBudget,
} from "../../src/presburger.ts";
import { timesOf } from "../../src/schedule/dependences/times.ts";
import type { ScheduleTree } from "../../src/schedule/tree/nodes.ts";
import { parseScheduleTree } from "../../src/schedule/tree/parse.ts";
import { printScheduleTree } from "../../src/schedule/tree/print.ts";
import { describeWith, root, scratchFolder, shared } from "../helpers/oracles.ts";
import {
  buildIslScheduler,
  constraintsOf,
  constraintsTextOf,
  filesIn,
  islOptionsOf,
  optionsOf,
  shapeOf,
} from "./isl-problems.ts";
import { compareTimes, conflicts, execute, programs, randomProgram, seeded } from "./programs.ts";

function schedule(domain: string, validity: string, options: ScheduleOptions = {}) {
  const pairs = UnionRelation.parse(validity);
  const tree = computeSchedule({ domain: UnionSet.parse(domain), validity: pairs }, options);
  expect(checkSchedule(tree, pairs)).toBeUndefined();
  return tree;
}

function expectTimes(tree: ScheduleTree, expected: string) {
  const times = timesOf(tree, []).toRelation();
  expect(times.isEqual(UnionRelation.parse(expected).intersectDomain(tree.domain)), String(times)).toBe(true);
}

const coincidence = ({ child }: ScheduleTree) => child.kind === "band" && child.members.map((one) => one.coincident);
const square = "[N] -> { S[i, j] : 0 <= i, j < N }";
const wave = "{ S[i, j] -> S[i + 1, j]; S[i, j] -> S[i, j + 1] }";

describe("computeSchedule", () => {
  it("puts coincident members first", () => {
    const tree = schedule(square, "{ S[i, j] -> S[i + 1, j] }");
    expectTimes(tree, "{ S[i, j] -> [j, i] }");
    expect(coincidence(tree)).toEqual([true, false]);
  });

  it("skews and shifts a stencil into one band", () => {
    const tree = computeSchedule(constraintsOf(constraintsTextOf(programs.jacobi2d)));
    expectTimes(tree, "{ S0[t, y, x] -> [t, 2t + y, 2t + x, 0]; S1[t, y, x] -> [t, 2t + y + 1, 2t + x + 1, 1] }");
  });

  it.each([{ algorithm: "feautrier" }, { outerCoincidence: true }] as const)("makes a wavefront with %o", (options) => {
    expectTimes(schedule(square, wave, options), "{ S[i, j] -> [i + j, i] }");
  });

  it("keeps coefficients and constants within their bounds", () => {
    const steep = "{ S[i, j] -> S[i + 1, j - 5]; S[i, j] -> S[i, j + 1] }";
    expectTimes(schedule(square, steep), "{ S[i, j] -> [i, 5i + j] }");
    expect(shapeOf(schedule(square, steep, { maxCoefficient: 4 }).child)).toBe("1 > 1");
    const [two, ahead] = ["[N] -> { A[i] : 0 <= i < N; B[i] : 0 <= i < N }", "{ A[i] -> B[i - 3] }"];
    expectTimes(schedule(two, ahead), "{ A[i] -> [i, 0]; B[i] -> [i + 3, 1] }");
    expectTimes(schedule(two, ahead, { maxConstant: 2 }), "{ A[i] -> [2 - i, 0]; B[i] -> [-i, 1] }");
  });

  it("does not coalesce short loops", () => {
    const chained = "{ S[i, j] -> S[i, j + 1]; S[i, 7] -> S[i + 1, 0] }";
    expectTimes(schedule("{ S[0:99, 0:7] }", chained), "{ S[i, j] -> [i, j] }");
  });

  it("fuses as it is asked to", () => {
    const chain = constraintsOf(constraintsTextOf(programs.chain));
    const shape = (options: ScheduleOptions) => shapeOf(computeSchedule(chain, options).child);
    expect(shape({})).toBe("3");
    expect(shape({ keepCoincidence: true })).toBe("(3 | 3)");
    expect(shape({ fusion: "none" })).toBe("((2 | 2) | 3 | 3)");
    const [two, all] = ["[N] -> { A[i] : 0 <= i < N; B[i] : 0 <= i < N }", "{ A[i] -> B[j] }"];
    expect(shapeOf(schedule(two, all).child)).toBe("(1 | 1)");
    expect(shapeOf(schedule(two, all, { fusion: "maximal" }).child)).toBe("1");
  });

  it("does not fuse around a statement that must run in between", () => {
    const domain = "[N] -> { A[i] : 0 <= i < N; B[]; C[i] : 0 <= i < N }";
    const validity = UnionRelation.parse("{ A[i] -> C[i]; A[i] -> B[]; B[] -> C[i] }");
    const proximity = UnionRelation.parse("{ A[i] -> C[i] }");
    const tree = computeSchedule({ domain: UnionSet.parse(domain), validity, proximity });
    expectTimes(tree, "{ A[i] -> [0, i]; B[] -> [1, 0]; C[i] -> [2, i] }");
  });

  it("orders a convex relation that needs two levels", () => {
    const both = "[N] -> { S[i, j] -> S[a, b] : a >= i and a + b > i + j }";
    expect(shapeOf(schedule(square, both, { algorithm: "feautrier" }).child)).toBe("1 > 1");
  });

  it("schedules a program whose coalesced dependences have vertices that run backwards", () => {
    const constraints = constraintsOf(constraintsTextOf(randomProgram(seeded(1567))));
    expect(checkSchedule(computeSchedule(constraints, { fusion: "maximal" }), constraints.validity)).toBeUndefined();
  });

  it("turns interleaved statements into one loop around a sequence", () => {
    const two = "[N] -> { A[i] : 0 <= i < N; B[i] : 0 <= i < N }";
    const tree = schedule(two, "{ A[i] -> B[i]; B[i] -> A[i + 1] }", { algorithm: "feautrier" });
    expectTimes(tree, "{ A[i] -> [i, 0]; B[i] -> [i, 1] }");
  });

  it("takes strides, empty domains, huge constants and pairs of an instance with itself", () => {
    expectTimes(schedule("{ S[i] : i mod 3 = 0 }", "{ S[i] -> S[j] : j <= i }"), "{ S[i] -> [-i] }");
    expect(schedule("{ }", "{ S[i] -> S[i + 1] }").child.kind).toBe("leaf");
    const far = "100000000000000000000";
    expectTimes(
      schedule("{ A[i]; B[i] }", `{ A[i] -> B[i - ${far}]; B[i] -> A[i + ${far} + 1] }`),
      `{ A[i] -> [i, 0]; B[i] -> [i + ${far}, 1] }`,
    );
  });

  it("schedules a long pipeline and a deep nest within a modest budget", () => {
    const stages = Array.from({ length: 100 }, (_, k) => k);
    const domain = `[N] -> { ${stages.map((k) => `S${k}[i, j] : 0 <= i, j < N`).join("; ")} }`;
    const links = `{ ${stages.map((k) => `S${k}[i, j] -> S${k + 1}[i, j]`).join("; ")} }`;
    expect(shapeOf(withBudget(1e8, () => schedule(domain, links)).child)).toMatch(/^\(?2/);
    const counters = stages.slice(0, 14).map((k) => `i${k}`);
    const deep = `[N] -> { S[${counters}] : 0 <= ${counters} < N }`;
    expect(shapeOf(withBudget(1e8, () => schedule(deep, `{ S[${counters}] -> S[${counters} + 1] }`)).child)).toBe("14");
  });

  it("refuses a cycle, bad options and work beyond the budget", () => {
    expect(() => schedule("{ A[]; B[] }", "{ A[] -> B[]; B[] -> A[] }")).toThrow(NoScheduleError);
    expect(() => schedule("{ S[0:9] }", "{ S[i] -> S[9 - i] }")).toThrow("validity constraints among S");
    expect(() => schedule(square, wave, { maxCoefficient: 0 })).toThrow(RangeError);
    expect(() => withBudget(50, () => schedule(square, wave))).toThrow(BudgetExceededError);
  });

  it("keeps every conflicting pair of a random program in order", () => {
    const choices: ScheduleOptions[] = [
      {},
      { algorithm: "feautrier" },
      { fusion: "maximal" },
      { fusion: "none", maxCoefficient: 1, maxConstant: 0 },
      { outerCoincidence: true, keepCoincidence: true },
    ];
    for (let seed = 0; seed < Number(process.env.SCHEDULE_RUNS ?? 40); seed++) {
      const source = randomProgram(seeded(seed));
      const constraints = constraintsOf(constraintsTextOf(source));
      const tree = computeSchedule(constraints, choices[seed % choices.length]);
      expect(checkSchedule(tree, constraints.validity), `seed ${seed}`).toBeUndefined();
      const { members } = timesOf(tree, []);
      const at = ({ statement, point }: { statement: number; point: number[] }) =>
        members
          .find(({ space }) => space.input.name === `S${statement}`)
          ?.evaluate(point)
          ?.map(Number) ?? [];
      const ordered = conflicts(execute(source, [4])).every(([first, last]) => compareTimes(at(first), at(last)) < 0);
      expect(ordered, `seed ${seed}`).toBe(true);
    }
  });
});

describeWith(["shared", "clang-22", "/usr/include/isl/schedule.h"], "computeSchedule against isl", () => {
  const folder = scratchFolder();
  let isl: ReturnType<typeof buildIslScheduler>;
  beforeAll(() => {
    isl = buildIslScheduler(join(root, "test/schedule/isl-scheduler.c"), folder);
  });
  const deepest = ({ child }: ScheduleTree) => Math.max(0, ...(shapeOf(child).match(/\d+/g) ?? []).map(Number));

  function compare({ name, text }: { name: string; text: string }) {
    const constraints = constraintsOf(text);
    const ours = computeSchedule(constraints, optionsOf(text));
    const theirs = parseScheduleTree(isl(["schedule", ...islOptionsOf(text)], text));
    expect(isl(["valid"], `${text}\f${printScheduleTree(ours)}`), name).toBe("valid");
    expect(checkSchedule(ours, constraints.validity, constraints.coincidence), name).toBeUndefined();
    // isl puts a loop of constants around statements that have no loops; we use a sequence.
    if (name !== "feautrier_compressed") expect(deepest(ours), name).toBeGreaterThanOrEqual(deepest(theirs));
  }

  it("gives each of isl's test inputs a valid schedule, with bands as deep", () => {
    const files = filesIn(join(shared, "isl-tests/schedule"), ".sc");
    expect(files.length).toBeGreaterThan(20);
    files.forEach(compare);
  });

  it("does the same for textbook loops", () => {
    for (const [name, program] of Object.entries(programs)) compare({ name, text: constraintsTextOf(program) });
  });

  it("is refused by the oracle when a loop is reversed", () => {
    const reversed = `domain: "${square}"\nchild: { schedule: "[{ S[i, j] -> [(i)] }, { S[i, j] -> [(-j)] }]" }`;
    expect(isl(["valid"], `domain: "${square}"\nvalidity: "${wave}"\n\f${reversed}`)).toBe("invalid");
  });
});
