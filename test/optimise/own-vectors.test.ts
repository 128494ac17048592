import { expect, it } from "vitest";
import { describeWith, scratchFolder } from "../helpers/oracles.ts";
import { Rig, runnableCpus } from "../nests/rig.ts";
import { expectSameBits, kernel, RIG_NEEDS } from "./kernels.ts";

const TYPES = `typedef float Floats __attribute__((vector_size(16), aligned(4)));
typedef int32_t Ints __attribute__((vector_size(16), aligned(4)));\n`;

const DOTS = kernel(
  "dots",
  "float *c, const float *a, const float *b",
  `for (int i = 0; i < n; i++)
     for (int j = 0; j < m; j++) {
       Floats sum = {0};
       for (int k = 0; k < p; k++) sum += *(Floats *)&a[4 * (i * p + k)] * *(Floats *)&b[4 * (j * p + k)];
       sum += __builtin_shufflevector(sum, sum, 2, 3, 0, 1);
       c[i * m + j] = sum[0] + __builtin_shufflevector(sum, sum, 1, 0, 3, 2)[0];
     }`,
);

const COUNTS = kernel(
  "counts",
  "int32_t *c, const float *a, const float *b",
  `for (int i = 0; i < n; i++)
     for (int j = 0; j < m; j++) {
       Ints place = {0, 1, 2, 3}, *count = (Ints *)&c[4 * (i * m + j)];
       for (int k = 0; k < p; k++, place += 4)
         if (a[i * p + k] != 0) *count ^= place & (*(Floats *)&b[4 * (k * m + j)] > a[i * p + k]);
     }`,
);

const ROWS = kernel(
  "rows",
  "float *c, const float *a, const float *b",
  `for (int i = 0; i < n; i++)
     for (int j = 0; j < m; j += 4)
       for (int k = 0; k < p; k++) *(Floats *)&c[i * m + j] += a[i * p + k] * *(Floats *)&b[k * m + j];`,
);

describeWith(RIG_NEEDS, "loops on the source's own vectors", () => {
  const folder = scratchFolder();

  it("are reordered and jammed, with the same bits", () => {
    const runs = [
      [9, 17, 5],
      [3, 3, 1],
      [19, 8, 9],
    ].map((sizes, seed) => ({ sizes, seed }));
    const cases = [DOTS, COUNTS].map((source) => TYPES + source).map((source) => ({ source, runs }));
    // Rows that end within a vector overlap the next, so the original loops run.
    cases.push({ source: TYPES + ROWS, runs: [12, 10].map((n) => ({ sizes: [9, n, 3] })) });
    const verdicts = new Rig(folder).check(cases, { flags: [`-march=${runnableCpus().at(-1)}`, "-ffp-contract=off"] });
    for (const verdict of verdicts) expectSameBits(verdict, "either");
    expect(verdicts.map(({ runs }) => runs.map(({ optimised }) => optimised))).toEqual([
      [1, 1, 1],
      [1, 1, 1],
      [1, 0],
    ]);
    expect(verdicts[0].strategies).toContain("jam");
  });
});
