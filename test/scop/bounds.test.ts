import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { constInt, i32 } from "../../src/ir/index.ts";
import { Bounds } from "../../src/scop/algebra/bounds.ts";
import { delinearise } from "../../src/scop/algebra/delinearise.ts";
import { Symbols } from "../../src/scop/algebra/symbols.ts";
import { floorDivide, plus } from "../../src/scop/algebra/terms.ts";
import { add, constant, multiply, scale, subtract, variable } from "../../src/scop/polynomial.ts";

/** Parameters n and m, counters i and j, and a way to evaluate any polynomial in them. */
function setting() {
  const symbols = new Symbols();
  const [n, m] = [0, 1].map((at) =>
    variable(symbols.define({ kind: "invariant", value: constInt(i32, at), width: 32, signed: true })),
  );
  const [i, j] = ["i", "j"].map((name, depth) => variable(symbols.define({ kind: "counter", depth, name })));
  const valueAt = (polynomial, point) => {
    const symbol = (id) => {
      const { kind, operands, dividend, divisor } = symbols.definition(id);
      if (operands) return BigInt(Math[kind](...operands.map((operand) => Number(valueAt(operand, point)))));
      if (!dividend) return BigInt(point[id]);
      const [top, bottom] = [valueAt(dividend, point), valueAt(divisor, point)];
      return kind === "quotient" ? floorDivide(top, bottom) : top - bottom * floorDivide(top, bottom);
    };
    return polynomial.reduce(
      (sum, { coefficient, variables }) => sum + variables.reduce((product, id) => product * symbol(id), coefficient),
      0n,
    );
  };
  const holds = (constraints, point) => constraints.every((constraint) => valueAt(constraint, point) >= 0n);
  const pointsOf = (domain, sizes) =>
    Array.from({ length: 400 }, (_, at) => [...sizes, (at % 20) - 4, Math.floor(at / 20) - 4]).filter((point) =>
      holds(domain, point),
    );
  const below = (a, b) => plus(subtract(b, a), -1);
  const box = [i, below(i, n), j, below(j, m)];
  const domains = [
    box,
    [i, below(i, n), j, below(j, i)],
    [...box, subtract(j, i)],
    [i, below(i, n), j, below(add(i, scale(j, 2)), m)],
    [...box, below(add(i, j), n)],
  ];
  return { symbols, bounds: new Bounds(symbols, () => undefined), n, m, i, j, domains, valueAt, holds, pointsOf };
}

const size = fc.integer({ min: -2, max: 8 });
const small = fc.integer({ min: -3, max: 3 });

describe("the bounds of a polynomial over a domain", () => {
  it("hold at every point, whenever what they assume does", () => {
    const { symbols, bounds, n, m, i, j, domains, valueAt, holds, pointsOf } = setting();
    const half = symbols.division("quotient", add(i, j), constant(2));
    const terms = [
      i,
      j,
      multiply(i, m),
      multiply(j, n),
      multiply(i, j),
      multiply(j, j),
      half,
      symbols.extreme("min", [j, n]),
      multiply(j, subtract(m, n)),
    ];
    let checked = 0;
    fc.assert(
      fc.property(
        fc.array(fc.tuple(fc.constantFrom(...terms), small), { maxLength: 3 }),
        fc.constantFrom(...domains),
        size,
        size,
        (sum, domain, ...sizes) => {
          const polynomial = add(...sum.map(([term, factor]) => scale(term, factor)));
          const upper = bounds.upper(polynomial, domain);
          if (upper === undefined || !holds(upper.assuming, sizes)) return;
          for (const point of pointsOf(domain, sizes)) {
            expect(valueAt(polynomial, point)).toBeLessThanOrEqual(valueAt(upper.value, sizes));
            checked++;
          }
        },
      ),
      { seed: 1, numRuns: 400 },
    );
    expect(checked).toBeGreaterThan(1000);
  });

  it("are reached by a flat subscript in a box and in a triangle", () => {
    const { bounds, m, i, j, domains, valueAt, pointsOf } = setting();
    const index = add(multiply(i, m), j);
    for (const domain of domains.slice(0, 3)) {
      const values = pointsOf(domain, [5, 7]).map((point) => Number(valueAt(index, point)));
      const found = [bounds.lower(index, domain), bounds.upper(index, domain)].map(({ value }) =>
        Number(valueAt(value, [5, 7])),
      );
      expect(found).toEqual([Math.min(...values), Math.max(...values)]);
    }
  });
});

describe("recovered subscripts", () => {
  it("are equal exactly when the addresses are, whenever what they assume holds", () => {
    const { bounds, m, i, j, domains, valueAt, holds, pointsOf } = setting();
    const lengths = [m, plus(m, 1), scale(m, 2), constant(16), constant(3)];
    const access = fc.tuple(
      fc.constantFrom(i, j, plus(i, 1), constant(0)),
      fc.constantFrom(j, i, plus(j, -1), subtract(plus(m, -1), j)),
    );
    let twoDimensional = 0;
    fc.assert(
      fc.property(
        fc.constantFrom(...lengths),
        fc.array(access, { minLength: 1, maxLength: 3 }),
        fc.constantFrom(...domains),
        size,
        size,
        (length, places, domain, ...sizes) => {
          const offsets = places.map(([row, column]) => scale(add(multiply(row, length), column), 4));
          const { dimensions, assuming } = delinearise(
            bounds,
            offsets.map((offset) => ({ offset, size: 4, domain, guarantees: [] })),
            [],
          );
          if (!holds(assuming, sizes) || dimensions.flat().includes(undefined)) return;
          const pairs = pointsOf(domain, sizes).flatMap((point) =>
            offsets.map((offset, at) => [
              valueAt(offset, point),
              dimensions.map((dimension) => valueAt(dimension[at], point)).join(),
            ]),
          );
          const distinct = (keyOf) => new Set(pairs.map(keyOf)).size;
          expect([distinct(([address]) => address), distinct(([, subscripts]) => subscripts)]).toEqual([
            distinct(String),
            distinct(String),
          ]);
          if (dimensions.length > 1 && pairs.length > 1) twoDimensional++;
        },
      ),
      { seed: 2, numRuns: 400 },
    );
    expect(twoDimensional).toBeGreaterThan(30);
  });
});
