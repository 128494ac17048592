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
});
