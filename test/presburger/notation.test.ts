import { join } from "node:path";
import { describe, expect, it } from "vitest";
import {
  BudgetExceededError,
  IntegerSet,
  LocatedError,
  PiecewiseAffine,
  Relation,
  UnboundedError,
  UnionAffine,
  UnionRelation,
  UnionSet,
  withBudget,
} from "../../src/presburger.ts";
import { describeWith, shared } from "../helpers/oracles.ts";
import { readCorpus } from "./corpus.ts";

const set = IntegerSet.parse;

describe("printing", () => {
  it.each([
    ["[n] -> { S[i, j] : i >= 0 and n > i and j = i + 1 }", "[n] -> { S[i, i + 1] : 0 <= i < n }"],
    ["{ [i] : exists a : i = 3a + 1 }", "{ [i] : i mod 3 = 1 }"],
    ["{ [i] : floor(i/4) <= 2 }", "{ [i] : i <= 11 }"],
    ["{ [i, j] : j = floor(floor(i/4)/8) }", "{ [i, j] : i - 31 <= 32j <= i }"],
    ["{ A[[i] -> B[i]] }", "{ A[[i] -> B[i]] }"],
    ["{ [i] : 2i = 1 }", "{ [i] : false }"],
    ["[n] -> { : true }", "[n] -> { : }"],
    ["{ [9007199254740993] }", "{ [9007199254740993] }"],
    ["\uFEFF{ é[i] :\r\n  i > 0 # positive\r\n}\r\n", "{ é[i] : i >= 1 }"],
  ])("%s", (text, printed) => {
    expect(String(set(text))).toBe(printed);
  });

  it("writes a band's schedule as it reads it", () => {
    const text = "[n] -> S[{ A[i] -> [(floor(i/4))]; B[] -> [(n)] }, { A[i] -> [(i)] : i > n }]";
    const { name, members } = UnionAffine.parseList(text);
    expect(UnionAffine.printList(members, name)).toBe(text);
  });
});

describe("simplifying", () => {
  it.each([
    ["{ [i] : 0 <= i <= 4 or 5 <= i <= 9 }", "{ [i] : 0 <= i <= 9 }"],
    ["{ [i] : i mod 2 = 0 or i mod 2 = 1 }", "{ [i] }"],
    ["{ [0, 0]; [1, 1]; [2, 2] }", "{ [i0, i0] : 0 <= i0 <= 2 }"],
    ["{ [i, j] : 0 <= j <= i <= 9; [10, j] : 0 <= j <= 10 }", "{ [i, j] : i <= 10 and 0 <= j <= i }"],
    ["{ [i] : i = 0 or i = 2 }", "{ [0]; [2] }"],
  ])("coalesces %s", (text, printed) => {
    expect(String(set(text).coalesce())).toBe(printed);
  });

  it("drops what the context says", () => {
    const context = set("[n] -> { [i] : 0 <= i and i mod 4 = 0 }");
    expect(String(set("[n] -> { [i] : 0 <= i < n and i mod 2 = 0 }").gist(context))).toBe("[n] -> { [i] : i < n }");
  });

  it("shifts constraints outwards for a simple hull", () => {
    expect(String(set("{ [i] : 0 <= i <= 2 or 7 <= i <= 9 }").simpleHull())).toBe("{ [i] : 0 <= i <= 9 }");
  });
});

describe("unions", () => {
  const writes = UnionRelation.parse("[n] -> { S[i] -> A[i] : 0 <= i < n; T[] -> B[] }");

  it("pairs members by their tuples and parameters by their names", () => {
    const reads = UnionRelation.parse("[m, n] -> { U[j] -> A[j + m]; U[j] -> C[j] }");
    const expected = UnionRelation.parse("[m, n] -> { S[i] -> U[i - m] : 0 <= i < n }");
    expect(writes.applyRange(reads.inverse()).isEqual(expected)).toBe(true);
    expect([writes.isSingleValued(), reads.isSingleValued(), reads.isInjective()]).toEqual([true, false, true]);
    expect(String(writes.subtractRange(UnionSet.parse("{ A[i] }")))).toBe("[n] -> { T[] -> B[] }");
  });

  it("wraps and unwraps", () => {
    const tagged = writes.domainMap();
    expect(tagged.domain().unwrap().isEqual(writes)).toBe(true);
    expect(writes.rangeMap().range().isEqual(writes.range())).toBe(true);
    expect(tagged.curry().rangeFactorDomain().isEqual(writes)).toBe(true);
  });

  it("pulls sets and functions back", () => {
    const tile = UnionAffine.parse("{ S[i] -> G[floor(i/4)] }");
    expect(String(tile.preimage(UnionSet.parse("{ G[1]; H[] }")))).toBe("{ S[i] : 4 <= i <= 7 }");
    expect(String(UnionAffine.parse("{ G[t] -> [2t] }").pullback(tile))).toBe("{ S[i] -> [(2*floor(i/4))] }");
  });
});

describe("faults", () => {
  it.each([
    ["{ [i] : i < n }", "1:13: error: 'n' is not a parameter"],
    ["{ [i, j] :\n  i * j > 0 }", "2:5: error: a product of two variables"],
    ["{ [i] : i mod 0 = 0 }", "1:11: error: division by zero"],
    ["{ [i] : i > }", "1:13: error: expected an expression, but found '}'"],
    ["{ [i] : i }", "1:9: error: expected a condition"],
    ["{ [i] : i > 0", "1:14: error: expected ';' or '}', but the text ends"],
    ["{ [i] } x", "1:9: error: expected the end"],
    ["{ [i] -> [j] }", "1:3: error: expected a set"],
    ["{ A[i]; B[i] }", "1:9: error: this is in another space"],
    ["[n, n] -> { [] }", "1:5: error: the parameter 'n' is listed twice"],
    ["{ [i] : i ≤ 3 }", "1:11: error: expected ';' or '}', but found '≤'"],
    ["", "1:1: error: expected '{'"],
  ])("locates the fault in %j", (text, message) => {
    expect(() => set(text, "a.isl")).toThrow(LocatedError);
    expect(() => set(text, "a.isl")).toThrow(`a.isl:${message}`);
  });

  it("refuses deep nesting, and takes long sums and conjunctions", () => {
    for (const open of ["(", "-", "not ", "floor("])
      expect(() => set(`{ [i] : ${open.repeat(1e5)}`)).toThrow("nested more than");
    expect(String(set(`{ [i] : ${"i + ".repeat(2e4)}0 > 0${" and i < 9".repeat(2e4)} }`))).toBe(
      "{ [i] : 1 <= i <= 8 }",
    );
  });

  it("refuses too many variables, wherever they are declared", () => {
    const names = Array.from({ length: 20000 }, (_, i) => `x${i}`);
    for (const text of [`{ [${names}] }`, `[${names}] -> { [] }`, `{ [] : exists ${names} : true }`])
      expect(() => set(text)).toThrow("more than 2000 variables");
  });

  it("gives typed errors for what has no answer", () => {
    expect(() => Relation.parse("{ [i] -> [j] : j < i }").lexMin()).toThrow(UnboundedError);
    expect(() => [...set("{ [i] : i < 0 }").points()]).toThrow(UnboundedError);
    expect(() => set("{ A[i] }").union(set("{ B[i] }"))).toThrow("the spaces { A[1] } and { B[1] } differ");
    expect(() => PiecewiseAffine.parse("{ [i] -> [j] }")).toThrow("must be an expression of its inputs");
  });

  it("stops an exponential input when the budget runs out", () => {
    const names = Array.from({ length: 40 }, (_, i) => `x${i}`);
    expect(() => withBudget(1e5, () => set(`{ [${names}] : ${names} != 0 }`))).toThrow(BudgetExceededError);
  });
});

describeWith(["shared"], "isl's own test inputs", () => {
  it("survive printing, reading and coalescing", () => {
    const { domains, dependences, schedules } = readCorpus(join(shared, "isl-tests"));
    for (const [type, texts] of [
      [UnionSet, domains],
      [UnionRelation, [...dependences, ...schedules]],
    ] as const) {
      expect(texts.length).toBeGreaterThan(100);
      for (const text of texts) {
        const union = type.parse(text);
        expect(type.parse(String(union.coalesce())).isEqual(union), text).toBe(true);
      }
    }
  });
});

it("samples, lists and projects a union", () => {
  const union = UnionSet.parse("[n] -> { E[i] : 2i = 1; A[i] : 0 <= i < n <= 2; B[] : n = 7 }");
  const projected = union.projectOutParameters(["n"]);
  const spelt = ({ space, point }) => `${space.output.name}[${point}]`;
  expect(projected.parameters).toEqual([]);
  expect([...projected.points()].map(spelt)).toEqual(["A[0]", "A[1]", "B[]"]);
  expect(["A[0]", "A[1]", "B[]"]).toContain(spelt(projected.sample()));
  expect(UnionSet.parse("{ E[i] : 2i = 1 }").sample()).toBeUndefined();
});
