import { describe, expect, it } from "vitest";
import { Polyhedron } from "../../src/presburger/polyhedron.ts";
import { evaluateRow, sequence, variableRow } from "../../src/presburger/row.ts";
import { Tableau } from "../../src/presburger/tableau.ts";
import { dot, generatorsOf } from "../../src/schedule/scheduler/generators.ts";
import { outermostBand } from "../../src/schedule/scheduler/outermost-band.ts";
import { BudgetExceededError, withBudget } from "../../src/support/budget.ts";
import { positional, spell } from "./positional.ts";
import { conflicts, execute, type Program, program, programs, randomProgram, seeded } from "./programs.ts";

function bandOf(source: Program, { outerLoops = 0, bounds = {} } = {}) {
  const { parameters, statements, dependences } = positional(source);
  const placed = statements.map((statement) => ({
    ...statement,
    scheduled: sequence(parameters, outerLoops).map((v) => variableRow(parameters + statement.dimensions, v)),
  }));
  return outermostBand(parameters, placed, dependences, bounds);
}

function spelled(source: Program, options = {}) {
  const band = bandOf(source, options);
  return source.statements
    .map(({ counters }, s) => `(${band.map(({ rows }) => spell(rows[s], [...source.parameters, ...counters]))})`)
    .join(" ");
}

describe("outermostBand", () => {
  it.each([
    ["jacobi2d", "(t,2t+y,2t+x) (t,2t+y+1,2t+x+1)"],
    ["heat3d", "(t,2t+z,2t+y,2t+x) (t,2t+z+1,2t+y+1,2t+x+1)"],
    ["seidel", "(t,t+y,2t+y+x)"],
    ["fdtd", "(t,t,t+x) (t,t+y,t+x) (t,t+y,t+x) (t,t+y+1,t+x+1)"],
    ["luKij", "(k,i,k) (k,i,j)"],
    ["luIjk", "(i,j,k) (i,j,j) (i,j,k)"],
    ["cholesky", "(i,j,k) (i,j,j) (i,k,k) (i,i,i)"],
    ["editDistance", "(i,j)"],
    ["floyd", "(k)"],
  ] as const)("schedules %s as %s", (name, expected) => {
    expect(spelled(programs[name])).toBe(expected);
  });

  it("starts below the loops that are already scheduled", () => {
    expect(spelled(programs.jacobi2d, { outerLoops: 1 })).toBe("(y,x) (y+1,x+1)");
    expect(spelled(programs.seidel, { outerLoops: 1 })).toBe("(y,y+x)");
  });

  it("marks the members along which no dependence moves", () => {
    expect(bandOf(programs.sweeps).map((member) => member.coincident)).toEqual([false, true]);
  });

  it("keeps an initialisation with the loops of its sum", () => {
    const product = program("N", "for i 0 N\n for j 0 N\n  c[i,j] =\n  for k 0 N\n   c[i,j] = c[i,j]");
    expect(spelled(product)).toBe("(i,j,0) (i,j,k)");
  });

  it("interchanges a consumer rather than wait for its whole producer", () => {
    const transposed = program("N", "for i 0 N\n for j 0 N\n  a[i,j] =\nfor i 0 N\n for j 0 N\n  b[i,j] = a[j,i]");
    expect(spelled(transposed)).toBe("(i,j) (j,i)");
  });

  it("reverses a loop when nothing else is permutable", () => {
    const leftwards = program("N", "for i 0 N\n for j 0 N\n  a[i,j] = a[i-1,j+3]");
    expect(spelled(leftwards)).toBe("(i,3i+j)");
    expect(spelled(leftwards, { bounds: { maxCoefficient: 2 } })).toBe("(i,-j)");
  });

  it("draws on the budget", () => {
    const { parameters, statements, dependences } = positional(programs.fdtd);
    const within = (steps: number) => withBudget(steps, () => outermostBand(parameters, statements, dependences));
    expect(() => within(500)).toThrow(BudgetExceededError);
    expect(within(20_000)).toHaveLength(3);
  });

  it("runs no conflicting pair of a random program backwards", () => {
    let members = 0;
    for (let seed = 0; seed < Number(process.env.SCHEDULE_RUNS ?? 100); seed++) {
      const source = randomProgram(seeded(seed));
      const pairs = conflicts(execute(source, [4]));
      for (const { rows, coincident } of bandOf(source)) {
        members++;
        const at = ({ statement, point }: (typeof pairs)[0][0]) => evaluateRow(rows[statement], point);
        const holds = pairs.every(([first, last]) => (coincident ? at(first) === at(last) : at(first) <= at(last)));
        expect(holds, `seed ${seed}`).toBe(true);
      }
    }
    expect(members).toBeGreaterThan(100);
  });
});

describe("generatorsOf", () => {
  it("gives the same minima as the simplex method", () => {
    const next = seeded(1);
    let bounded = 0;
    for (let run = 0; run < 400; run++) {
      const dimension = 1 + next(5);
      const row = () => sequence(0, dimension + 1).map((i) => (i === 0 ? next(9) - 1 : next(5) - 2));
      const polyhedron = Polyhedron.of(dimension, sequence(0, next(2)).map(row), sequence(0, next(12)).map(row));
      const { rays, lines } = generatorsOf(polyhedron, polyhedron.inequalities);
      const tableau = Tableau.over(dimension);
      const feasible = polyhedron.halfSpaces().every((one) => tableau.addInequality(one));
      expect(rays.length > 0).toBe(feasible);
      if (!feasible) continue;
      const form = row();
      const values = rays.map((ray) => Number(dot(form, ray)) / Number(ray[0])).filter((value) => !Number.isNaN(value));
      const least = lines.some((line) => dot(form, line) !== 0) ? -Infinity : Math.min(...values);
      const expected = tableau.minimise(form);
      expect(least).toBe(expected ? Number(expected[1]) / Number(expected[0]) : -Infinity);
      if (expected) bounded++;
    }
    expect(bounded).toBeGreaterThan(50);
  });

  it("describes a larger polyhedron rather than list the vertices of a large box", () => {
    const sides = sequence(0, 24).flatMap((v) => [variableRow(24, v), variableRow(24, v, -1, 9)]);
    const { rays } = generatorsOf(Polyhedron.of(24, [], sides), sides);
    expect(rays.length).toBeLessThan(1300);
    expect(rays.some((ray) => ray[0] === 0)).toBe(true);
  });
});
