import { describe, expect, it } from "vitest";
import { IntegerSet, Relation, UnionRelation, UnionSet, withBudget } from "../../src/presburger.ts";
import { spend, withDefaultBudget } from "../../src/support/budget.ts";

describe("a set or relation in one space", () => {
  const [one, many] = [IntegerSet.parse("{ [i] : 4 <= i <= 6 }"), UnionSet.parse("{ A[0]; [5] }")];
  const [map, maps] = [Relation.parse("{ [i] -> [i + 1] }"), UnionRelation.parse("{ [i] -> [2i]; A[i] -> B[i] }")];
  const shared = ["union", "intersect", "subtract", "gist", "isSubset", "isEqual", "isDisjoint"];
  const pairs = [
    [[one, many], [one, many], shared],
    [
      [map, maps],
      [map, maps],
      [...shared, "applyRange", "applyDomain", "rangeProduct", "flatRangeProduct"],
    ],
    [[one, many], [map, maps], ["apply"]],
    [
      [map, maps],
      [one, many],
      ["intersectDomain", "intersectRange", "subtractDomain", "subtractRange", "gistDomain"],
    ],
  ];

  it("meets a union from either side, as the union of itself alone", () => {
    for (const [[single, union], [operand, operands], methods] of pairs)
      for (const method of methods) {
        expect(String(single[method](operands)), method).toBe(String(single.toUnion()[method](operands)));
        expect(String(union[method](operand)), method).toBe(String(union[method](operand.toUnion())));
      }
    expect(String(one.subtract(many))).toBe("{ [4]; [6] }");
    expect(one.apply(maps)).toBeInstanceOf(UnionSet);
  });

  it("takes text for an operand, as a union does", () => {
    for (const [owners, operands, methods] of pairs)
      for (const method of methods)
        for (const [at, owner] of owners.entries()) {
          const text = String(operands[at]);
          expect(String(owner[method](text)), method).toBe(String(owner[method](operands[at].constructor.parse(text))));
        }
  });
});

it("has a budget by default, which any other replaces", () => {
  const work = () => withDefaultBudget(() => spend(1e9));
  expect(work).toThrow("the budget of 50000000 steps is exhausted");
  expect(() => withBudget(Number.POSITIVE_INFINITY, work)).not.toThrow();
});
