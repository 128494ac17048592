import { expect, it } from "vitest";
import { describeWith, scratchFolder } from "../helpers/oracles.ts";
import { Rig, runnableCpus } from "../nests/rig.ts";
import { expectSameBits, kernel, RIG_NEEDS } from "./kernels.ts";

const eliminate = (x) => `
  for (int q = 0; q < 3; q++) {
    double inverse = 1 / (2 + block[${x}][q][q]);
    for (int j = 0; j < 3; j++) block[${x}][q][j] *= inverse, carry[${x}][q][j] *= inverse;
    r[3 * ${x} + q] *= inverse;
    for (int i = 0; i < 3; i++)
      if (i != q) {
        double f = block[${x}][i][q];
        for (int j = 0; j < 3; j++) block[${x}][i][j] -= f * block[${x}][q][j], carry[${x}][i][j] -= f * carry[${x}][q][j];
        r[3 * ${x} + i] -= f * r[3 * ${x} + q];
      }
  }`;

/** Each line has a system of small blocks to solve, in two arrays of scratch that all lines share. */
const LINES = kernel(
  "lines",
  "double *rhs, const double *state, double block[][3][3], double carry[][3][3]",
  `for (int l = 0; l < n; l++) {
     double *r = rhs + 3 * l * m;
     for (int x = 0; x < m; x++)
       for (int i = 0; i < 3; i++)
         for (int j = 0; j < 3; j++) block[x][i][j] = state[3 * (l * m + x) + i] / 8, carry[x][i][j] = state[3 * (l * m + x) + j];
     ${eliminate(0)}
     for (int x = 1; x < m; x++) {
       for (int i = 0; i < 3; i++)
         for (int j = 0; j < 3; j++) for (int k = 0; k < 3; k++) block[x][i][j] -= carry[x][i][k] * carry[x - 1][k][j];
       ${eliminate("x")}
     }
   }`,
);

const SIX = [0, 1, 2, 3, 4, 5];
const forEachEntry = (write) => SIX.flatMap((i) => SIX.map((j) => write(i, j))).join("\n");

/** The same with blocks of six, and no loops over them. It is too long for the usual limit on a model. */
const WRITTEN_OUT = kernel(
  "written_out",
  "double *rhs, const double *state, double block[][6][6]",
  `for (int l = 0; l < n; l++) {
     ${forEachEntry((i, j) => `block[0][${i}][${j}] = state[l * m] / ${2 + i + j};`)}
     for (int x = 1; x < m; x++) {
       double f, s = state[l * m + x];
       ${forEachEntry((i, j) => `block[x][${i}][${j}] = s + ${SIX.map((k) => `block[x - 1][${i}][${k}] * block[x - 1][${k}][${j}] / 64`).join(" - ")};`)}
       ${forEachEntry((q, i) => (i === q ? "" : `f = block[x][${i}][${q}] / 8; ${SIX.map((j) => `block[x][${i}][${j}] -= f * block[x][${q}][${j}];`).join(" ")}`))}
     }
     rhs[l] = ${SIX.map((i) => `block[m - 1][${i}][${i}]`).join(" + ")};
   }`,
);

const THOMAS = kernel(
  "thomas",
  "double *u, const double *k, double *c, double *d, double *pivot",
  `for (int j = 0; j < n; j++) {
     double *r = u + j * ld;
     c[0] = k[j * ld], d[0] = r[0];
     for (int i = 1; i < m; i++) {
       *pivot = 1 / (2 + k[j * ld + i] * c[i - 1]);
       c[i] = -k[j * ld + i] * *pivot, d[i] = (r[i] + d[i - 1]) * *pivot;
     }
     r[m - 1] = d[m - 1];
     for (int i = m - 2; i >= 0; i--) r[i] = d[i] - c[i] * r[i + 1];
   }`,
);

describeWith(RIG_NEEDS, "a large nest of independent problems", () => {
  const folder = scratchFolder();

  it.runIf(runnableCpus().length > 1)("runs them as lanes, and leaves the shared scratch as the last one does", () => {
    const runs = [
      [16, 1],
      [21, 5],
      [3, 9],
    ].map((sizes, seed) => ({ sizes, seed }));
    const [verdict] = new Rig(folder).check([{ source: LINES, runs }], { flags: [`-march=${runnableCpus().at(-1)}`] });
    expect(verdict.outcomes).toEqual(["optimised"]);
    expect(verdict.strategies).toEqual(expect.arrayContaining(["lanes", "privatisation"]));
    expectSameBits(verdict);
  });

  it.runIf(runnableCpus().length > 1)("takes a formula of thousands of operations, within the stack", () => {
    const runs = [
      [16, 2],
      [21, 5],
    ].map((sizes, seed) => ({ sizes, seed, isConfined: true }));
    const build = { flags: [`-march=${runnableCpus().at(-1)}`], level: "-O2" };
    const [verdict] = new Rig(folder).check([{ source: WRITTEN_OUT, runs }], build);
    expect(verdict.strategies).toEqual(expect.arrayContaining(["lanes", "privatisation", "reloads"]));
    expectSameBits(verdict);
  });
});

describeWith(RIG_NEEDS, "a sweep whose ends stand outside its loops", () => {
  const folder = scratchFolder();

  it("gets private scratch and a private temporary, except where its lines are too short to fill them", () => {
    const runs = [40, 2, 1, 0].map((length, seed) => ({ sizes: [19, length], seed }));
    const options = { processUnprofitable: true, versions: ["own" as const] };
    const [verdict] = new Rig(folder).check([{ source: THOMAS, options, runs }], { flags: [] });
    expect(verdict.strategies).toContain("privatisation");
    expectSameBits(verdict, "either");
    expect(verdict.runs.map(({ optimised }) => optimised)).toEqual([1, 1, 0, 0]);
  });
});
