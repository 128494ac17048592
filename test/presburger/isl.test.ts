import { join } from "node:path";
import { beforeAll, expect, it } from "vitest";
import {
  BudgetExceededError,
  IntegerSet,
  PiecewiseAffine,
  UnionRelation,
  UnionSet,
  withBudget,
} from "../../src/presburger.ts";
import { describeWith, root, scratchFolder } from "../helpers/oracles.ts";
import { condition } from "./formulas.ts";
import { buildIsl, ISL_NEEDS } from "./isl.ts";
import { prepare } from "./operations.ts";
import { Random, rounds } from "./random.ts";

const HUGE = [2n ** 53n - 1n, 2n ** 53n + 1n, 2n ** 64n + 13n, 10n ** 25n, 94906267n];

/** Comparisons with a constant, a coefficient or a divisor beyond 2^53. */
function hugeCondition(random: Random, names: string[]) {
  const huge = () => random.pick(HUGE) + BigInt(random.between(-2, 2));
  const comparison = () => {
    const [x, y] = random.list(2, () => random.pick(names));
    const operator = random.pick(["<=", ">=", "<", ">"]);
    return random.pick([
      `${x} - 2${y} ${operator} ${huge()}`,
      `${huge()}${x} + ${y} ${operator} ${random.between(-9, 9)}`,
      `${x} ${operator} ${huge()}${y} - ${huge()}`,
      `${x} mod ${huge()} ${operator} ${random.between(0, 5)}`,
    ]);
  };
  return `(${comparison()} and ${comparison()}) or ${comparison()}`;
}

const SHAPES = {
  set: { head: "[n] -> { S[i, j]", bounds: "-n <= i <= n + 9 and i - 20 <= j <= 2n" },
  relation: { head: "[n] -> { S[i] -> S[j]", bounds: "-n <= j <= n + i" },
};

const BINARY = ["union", "intersect", "subtract", "isSubset", "isEqual"];
const OPERATIONS = [
  ...["parse", "isEmpty", "coalesce", "lexMin", "lexMax", "parameterSet", ...BINARY].map((name) => `set.${name}`),
  ...[
    "inverse",
    "domain",
    "range",
    "deltas",
    "lexMin",
    "lexMax",
    "isSingleValued",
    "applyRange",
    "applyDomain",
    "rangeProduct",
  ].map((name) => `relation.${name}`),
];

describeWith(ISL_NEEDS, "sets and relations, against isl", () => {
  const folder = scratchFolder();
  let ask: (requests: string[][]) => string[];
  beforeAll(() => {
    const isl = buildIsl(join(root, "test/presburger/isl-sets.c"), folder);
    ask = (requests) => isl(requests).map(({ text }) => text);
  });

  /** Both libraries must find the two results equal. A few cases may be too hard for one of them. */
  function expectAgreement(requests: string[][]) {
    const theirs = ask(requests);
    const checks: string[][] = [];
    let settled = 0;
    for (const [n, request] of requests.entries()) {
      if (theirs[n] === "error") continue;
      try {
        withBudget(2e6, () => {
          const ours = prepare(request)();
          if (typeof ours === "boolean") return expect(String(ours), request.join("\n")).toBe(theirs[n]);
          const [kind, type] = ours instanceof UnionRelation ? ["relation", UnionRelation] : ["set", UnionSet];
          expect(type.parse(String(ours)).isEqual(type.parse(theirs[n])), request.join("\n")).toBe(true);
          checks.push([`${kind}.isEqual`, String(ours), theirs[n]]);
        });
        settled++;
      } catch (error) {
        if (!(error instanceof BudgetExceededError)) throw error;
      }
    }
    const verdicts = ask(checks);
    expect(checks.filter((_, n) => verdicts[n] === "false")).toEqual([]);
    expect(settled).toBeGreaterThanOrEqual(0.9 * requests.length);
    expect(verdicts.filter((verdict) => verdict === "true").length).toBeGreaterThanOrEqual(0.9 * checks.length);
  }

  function randomRequests(operation: string, count: number, body: (random: Random, names: string[]) => string) {
    const random = new Random(operation.length);
    const [kind, method] = operation.split(".");
    const { head, bounds } = SHAPES[kind];
    const operand = () =>
      `${head} : ${method.startsWith("lex") ? `${bounds} and ` : ""}(${body(random, ["n", "i", "j"])}) }`;
    const operands = BINARY.includes(method) || /^apply|Product/.test(method) ? 2 : 1;
    return random.list(rounds(count), () => [operation, ...random.list(operands, operand)]);
  }

  it.each(OPERATIONS)("%s", (operation) => {
    expectAgreement(
      randomRequests(operation, 12, (random, names) => condition(random, names, random.between(1, 2)).text),
    );
  });

  it.each(OPERATIONS)("%s beyond 2^53", (operation) => {
    expectAgreement(randomRequests(operation, 10, hugeCondition));
  });

  it("complements, finds affine hulls and minimises", () => {
    const random = new Random(5);
    const texts = random.list(
      rounds(40),
      (n) =>
        `{ [i, j, k] : ${n % 4 === 0 ? hugeCondition(random, ["i", "j"]) : condition(random, ["i", "j", "k"], 1).text} and 0 <= 2i + j <= ${n % 3} and k >= j }`,
    );
    const objective = "{ [i, j, k] -> [(3k + floor((i - j)/2))] }";
    const answers = ask(
      texts.flatMap((text) => [
        ["one.complement", text],
        ["one.affineHull", text],
        ["one.minimum", text, objective],
      ]),
    );
    for (const [n, text] of texts.entries()) {
      const [complement, hull, minimum] = answers.slice(3 * n);
      const set = IntegerSet.parse(text);
      expect(set.complement().isEqual(IntegerSet.parse(complement)), text).toBe(true);
      expect(set.affineHull().isEqual(IntegerSet.parse(hull)), text).toBe(true);
      const least = set.minimum(PiecewiseAffine.parse(objective).pieces[0].values[0]);
      expect(String(least), text).toBe({ "-infty": "unbounded", NaN: "empty" }[minimum] ?? minimum);
    }
  });

  it("reads the corners of the notation alike", () => {
    const texts = [
      "{ [i, j] : j = 2i mod 3 }",
      "{ [i, j] : j = -i mod 3 }",
      "{ [i, j] : j = 2 * i % 3 }",
      "{ [i, j] : j = i * 2 + i // 3 }",
      "{ [i, j] : j = 2*i//3 }",
      "{ [i, j] : j = [i/3] - ceil(i/2) + floord(i, 5) }",
      "{ [i, j] : 2j = i/2 }",
      "{ [i, j] : i, j <<= 2, 3 }",
      "{ [i, j] : i, j >> j, 3 }",
      "{ [i, i', i] : i > 0 implies i' < 0 }",
      "{ [i, j] : i > 0 && j > 0 || i < -3 & j < i }",
      "{ [i, j] : not i > 0 and j > 0 }",
      "{ [i] : exists a = floor(i/3), b : i = 3a + 2b and 0 <= b <= 1 }",
      "{ [i] : exists (a : i = 2a) and i > 0 }",
      "{ [i] : not exists a : i = 3a }",
      "{ [i, (i > 0 ? i : -i)] }",
      "[n = 0:9] -> { A[i = 0:n, 3:, :4, *]; B[n]; C[] : false }",
      "{ N[[a] -> B[b, a + 1]] : a < b; [[] -> []] }",
      "[n] -> { : n mod 2 = 1 }",
    ];
    expect(ask(texts.map((text) => ["set.parse", text]))).not.toContain("error");
    expectAgreement(texts.map((text) => ["set.parse", text]));
  });
});
