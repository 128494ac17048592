import { describe, expect, it } from "vitest";
import { toInt } from "../../src/presburger/int.ts";
import { Polyhedron } from "../../src/presburger/polyhedron.ts";
import { combineRows, evaluateRow, type Row, variableRow } from "../../src/presburger/row.ts";
import { BudgetExceededError, withBudget } from "../../src/support/budget.ts";
import { cube, Random, rounds } from "./random.ts";

const RADIUS = 3;

function randomRow(random: Random, dimension: number) {
  const size = random.pick([1, 2, 7]);
  return [random.between(-4, 9), ...random.list(dimension, () => random.between(-size, size))];
}

function randomPolytope(random: Random, dimension: number) {
  const box = random.list(2 * dimension, (i) => variableRow(dimension, i >> 1, i % 2 ? 1 : -1, RADIUS));
  const rows = (count: number) => random.list(count, () => randomRow(random, dimension));
  return Polyhedron.of(dimension, rows(random.pick([0, 0, 0, 1, 2])), [...rows(random.between(0, 5)), ...box]);
}

const pointsOf = (polyhedron: Polyhedron) =>
  cube(polyhedron.dimension, RADIUS + 1).filter((point) => polyhedron.contains(point));

function forPolytopes(check: (polytope: Polyhedron, points: number[][], random: Random) => void) {
  const random = new Random(1);
  for (let round = 0; round < rounds(400); round++) {
    const polytope = randomPolytope(random, random.between(1, 3));
    check(polytope, pointsOf(polytope), random);
  }
}

describe("a polyhedron, against enumeration", () => {
  it("finds a point, and the least one", () => {
    forPolytopes((polytope, points) => {
      expect(polytope.lexMin()).toEqual(points[0] ?? "empty");
      const sample = polytope.sample();
      expect(sample && polytope.contains(sample)).toBe(points.length > 0 ? true : undefined);
      expect(polytope.removeRedundant().lexMin()).toEqual(points[0] ?? "empty");
    });
  });

  it("optimises and decides implication", () => {
    forPolytopes((polytope, points, random) => {
      const row = randomRow(random, polytope.dimension);
      const values = points.map((point) => Number(evaluateRow(row, point)));
      expect(polytope.minimum(row)).toBe(points.length > 0 ? Math.min(...values) : "empty");
      expect(polytope.maximum(row)).toBe(points.length > 0 ? Math.max(...values) : "empty");
      expect(polytope.implies(row)).toBe(values.every((value) => value >= 0));
    });
  });

  it("keeps its points when simplified", () => {
    forPolytopes((polytope, points, random) => {
      expect(pointsOf(polytope.removeRedundant())).toEqual(points);
      const context = randomPolytope(random, polytope.dimension);
      expect(pointsOf(polytope.gist(context).intersect(context))).toEqual(
        points.filter((point) => context.contains(point)),
      );
      const hull = polytope.affineHull();
      expect(points.every((point) => hull.contains(point))).toBe(true);
      if (points.length === 1) expect(pointsOf(hull)).toEqual(points);
    });
  });

  it("says when a shadow is exact", () => {
    forPolytopes((polytope, points) => {
      const { polyhedron, exact } = polytope.projectOut(0, 1);
      const projected = new Set(points.map((point) => String(point.slice(1))));
      const shadow = new Set(pointsOf(polyhedron).map(String));
      expect([...projected].filter((point) => !shadow.has(point))).toEqual([]);
      if (exact) expect(shadow).toEqual(projected);
    });
  });

  it("gives the same answers after a huge shear into an unbounded space", () => {
    forPolytopes((polytope, points, random) => {
      const dimension = polytope.dimension + random.between(0, 1);
      const images: Row[] = random.list(dimension, (v) => variableRow(dimension, v));
      for (let shear = 0; shear < 3; shear++) {
        const [a, b] = random.list(2, () => random.between(0, dimension - 1));
        if (a !== b)
          images[a] = combineRows(1, images[a], toInt(random.pick([5n, -1000003n, 2n ** 60n + 1n])), images[b]);
      }
      const sheared = polytope.preimage(dimension, images.slice(0, polytope.dimension));
      const sample = withBudget(1e7, () => sheared.sample());
      expect(sample && sheared.contains(sample)).toBe(points.length > 0 ? true : undefined);
    });
  });
});

it("finds the least point of integer programs on which cuts alone creep", () => {
  const random = new Random(2);
  for (let round = 0; round < rounds(12); round++) {
    const dimension = 5;
    const total = [0, 1, ...random.list(dimension - 1, () => -1)];
    const rows = random.list(5, () => [
      random.between(-3000, 0),
      0,
      ...random.list(dimension - 1, () => random.between(-150, 300)),
    ]);
    const signs = random.list(dimension, (v) => variableRow(dimension, v));
    // With no stated bound on the total, the minimum is found by another method, one variable at a time.
    const expected = Polyhedron.of(dimension, [total], [...signs.slice(1), ...rows]).lexMin();
    expect(Polyhedron.of(dimension, [total], [...signs, ...rows]).lexMin()).toEqual(expected);
  }
});

it("takes rows in any mix of numbers and bigints, and refuses others", () => {
  const line = Polyhedron.of(2, [[0n, 2n, -1n]], [[-(2 ** 60), 1, 0n]]);
  expect(line.minimum([0n, 0n, 1n])).toBe(2n ** 61n);
  expect(() => line.addInequality([0.5, 1, 0])).toThrow(RangeError);
  expect(() => line.addInequality([0, 1])).toThrow("has 3 entries, not 2");
});

describe("a budget", () => {
  const thin = () =>
    Polyhedron.of(
      2,
      [],
      [
        [-27, 11, 13],
        [45, -11, -13],
        [10, 7, -9],
        [4, -7, 9],
      ],
    );

  it("stops the work with a typed error, and leaves the polyhedron usable", () => {
    const polyhedron = thin();
    expect(() => withBudget(10, () => polyhedron.isEmpty())).toThrow(BudgetExceededError);
    expect(polyhedron.isEmpty()).toBe(true);
  });

  it("cannot be raised from inside", () => {
    expect(() => withBudget(10, () => withBudget(1e9, () => thin().isEmpty()))).toThrow("budget of 10 steps");
  });
});
