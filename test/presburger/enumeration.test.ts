import { describe, expect, it } from "vitest";
import { IntegerSet, PiecewiseAffine, Relation, withBudget } from "../../src/presburger.ts";
import { condition, expression } from "./formulas.ts";
import { layoutText, randomLayout, slotsOf } from "./layouts.ts";
import { cube, Random, rounds } from "./random.ts";

const RADIUS = 2;
const NAMES = ["i", "j", "k"];
const BOX = cube(3, RADIUS);
const named = (point: number[]) => Object.fromEntries(NAMES.map((name, v) => [name, point[v]]));

type Points = number[][];
const keys = (points: Iterable<readonly (number | bigint)[]>) => [...new Set([...points].map(String))].sort();
const has = (points: Points, point: number[]) => points.some((other) => other.every((value, v) => value === point[v]));

function expectPoints(actual: IntegerSet | Relation, expected: Points) {
  expect(keys(actual.points()), String(actual)).toEqual(keys(expected));
}

/** The text of a random condition on `i`, `j` and `k` inside the box, and its points in lexicographic order. */
function randomBody(random: Random) {
  const formula = condition(random, NAMES);
  return {
    body: `${-RADIUS} <= i, j, k <= ${RADIUS} and (${formula.text})`,
    points: BOX.filter((point) => formula.at(named(point))),
  };
}

function randomSet(random: Random) {
  const { body, points } = randomBody(random);
  return { set: IntegerSet.parse(`{ [i, j, k] : ${body} }`), points };
}

function randomRelation(random: Random, head: string) {
  const { body, points } = randomBody(random);
  return { relation: Relation.parse(`${head} : ${body} }`), points };
}

function property(title: string, check: (random: Random) => void) {
  it(title, () => {
    const random = new Random(title.length);
    for (let round = 0; round < rounds(40); round++) check(random);
  });
}

describe("sets and relations, against enumeration", () => {
  property("reads, prints and enumerates in order", (random) => {
    const { set, points } = randomSet(random);
    expect([...set.points()]).toEqual(points);
    const again = IntegerSet.parse(String(set));
    expect(BOX.filter((point) => again.contains(point))).toEqual(points);
    expect(again.isEqual(set)).toBe(true);
    const sample = set.sample();
    expect(sample && has(points, sample.map(Number))).toBe(points.length > 0 ? true : undefined);
  });

  property("unites, intersects, subtracts and compares", (random) => {
    const [a, b] = random.list(2, () => randomSet(random));
    const outside = a.points.filter((point) => !has(b.points, point));
    const inside = a.points.filter((point) => has(b.points, point));
    expectPoints(a.set.union(b.set), [...a.points, ...b.points]);
    expectPoints(a.set.intersect(b.set), inside);
    expectPoints(a.set.subtract(b.set), outside);
    expectPoints(b.set.complement().intersect(a.set), outside);
    expect(a.set.isSubset(b.set)).toBe(outside.length === 0);
    expect(a.set.isDisjoint(b.set)).toBe(inside.length === 0);
    expectPoints(a.set.gist(b.set).intersect(b.set), inside);
  });

  property("coalesces, separates and takes hulls", (random) => {
    const { set, points } = randomSet(random);
    const parts = set.makeDisjoint();
    expect(BOX.map((point) => parts.pieces.filter((piece) => piece.contains(point)).length)).toEqual(
      BOX.map((point) => Number(has(points, point))),
    );
    expectPoints(parts.coalesce(), points);
    expectPoints(set.coalesce(), points);
    const [simple, affine] = [set.simpleHull(), set.affineHull()];
    expect(simple.pieces.length).toBeLessThanOrEqual(1);
    expect(points.every((point) => simple.contains(point) && affine.contains(point))).toBe(true);
    expect([...simple.points()].length).toBeLessThanOrEqual(BOX.length);
  });

  property("projects", (random) => {
    const { relation, points } = randomRelation(random, "{ [i] -> [j, k]");
    expectPoints(
      relation.domain(),
      points.map(([i]) => [i]),
    );
    expectPoints(
      relation.range(),
      points.map(([, j, k]) => [j, k]),
    );
    expectPoints(
      relation.inverse(),
      points.map(([i, j, k]) => [j, k, i]),
    );
    expect(relation.isSingleValued()).toBe(keys(points.map(([i]) => [i])).length === points.length);
  });

  property("composes, and takes differences", (random) => {
    const [a, b] = random.list(2, () => randomRelation(random, "[i] -> { [j] -> [k]"));
    const composed = a.points.flatMap(([n, x, y]) =>
      b.points.filter(([m, z]) => m === n && z === y).map(([, , w]) => [n, x, w]),
    );
    expectPoints(a.relation.applyRange(b.relation), composed);
    expectPoints(
      a.relation.deltas(),
      a.points.map(([n, x, y]) => [n, y - x]),
    );
  });

  property("finds parametric optima", (random) => {
    const inputs = random.between(1, 2);
    const { relation, points } = randomRelation(random, inputs === 1 ? "{ [i] -> [j, k]" : "[i] -> { [j] -> [k]");
    const firsts = (list: Points) =>
      list.filter((point, n) => n === 0 || String(point.slice(0, inputs)) !== String(list[n - 1].slice(0, inputs)));
    expectPoints(relation.lexMin(), firsts(points));
    expectPoints(PiecewiseAffine.lexMax(relation).coalesce().toRelation(), firsts(points.toReversed()));
  });

  property("computes with piecewise expressions", (random) => {
    const [f, g] = random.list(2, () => expression(random, NAMES, 2));
    const [a, b] = [f, g].map(({ text }) => PiecewiseAffine.parse(`{ [i, j, k] -> [(${text})] }`));
    const shuffle = b.concat(PiecewiseAffine.parse("{ [i, j, k] -> [i, j] }"));
    const all = [
      a.add(b, 3),
      a.min(b),
      a.max(b),
      a.floorDiv(3),
      a.mod(5),
      a.pullback(shuffle),
      PiecewiseAffine.parse(String(a)),
    ];
    const negative = a.scale(-1).addConstant(-1).nonNegativeSet();
    for (const point of random.list(20, () => random.pick(BOX))) {
      const [x, y] = [f, g].map(({ at }) => at(named(point)) + 0);
      const expected = [
        x + 3 * y,
        Math.min(x, y),
        Math.max(x, y),
        Math.floor(x / 3),
        ((x % 5) + 5) % 5,
        f.at(named([y, ...point])) + 0,
        x,
      ];
      expect(all.map((each) => each.evaluate(point)?.[0])).toEqual(expected);
      expect(negative.contains(point)).toBe(x < 0);
    }
  });
});

describe("the slots of a strided layout", () => {
  const rangeOf = (layout) => Relation.parse(layoutText(layout)).range();
  const membersOf = (set: IntegerSet, modulus: number) =>
    Array.from({ length: modulus + 2 }, (_, at) => at - 1).filter((slot) => set.contains([slot]));

  it("are found in few steps, even for a large modulus", () => {
    const layout = { sides: [6, 7, 7], strides: [196, 28, 2], modulus: 1024 };
    expect(
      new Set(
        membersOf(
          withBudget(20_000, () => rangeOf(layout)),
          1024,
        ),
      ),
    ).toEqual(slotsOf(layout));
  });

  it("can be complemented and subtracted", () => {
    const random = new Random(3);
    for (let round = 0; round < rounds(12); round++) {
      const modulus = random.pick([64, 100, 256, 1024]);
      const [a, b] = random.list(2, () => randomLayout(random, modulus, 9));
      const [inA, inB] = [a, b].map(slotsOf);
      const all = membersOf(IntegerSet.parse("{ [s] }"), modulus);
      expect(membersOf(rangeOf(a), modulus), layoutText(a)).toEqual(all.filter((slot) => inA.has(slot)));
      expect(membersOf(rangeOf(a).complement(), modulus)).toEqual(all.filter((slot) => !inA.has(slot)));
      expect(membersOf(rangeOf(a).subtract(rangeOf(b)), modulus)).toEqual(
        all.filter((slot) => inA.has(slot) && !inB.has(slot)),
      );
    }
  });
});
