/** Kernels in the form that the rig of test/nests runs, and what the tests ask of its verdicts. */
import { expect } from "vitest";
import type { Verdict } from "../nests/rig.ts";

export const RIG_NEEDS = ["clang-22", "ld.lld-22"];

export function kernel(name: string, arrays: string, body: string, sizeType = "int") {
  const sizes = ["n", "m", "p", "ld"].map((size) => `${sizeType} ${size}`);
  return `void ${name}(${sizes.join(", ")}, ${arrays}) {\n${body}\n}\n`;
}

export const MATMUL = kernel(
  "matmul",
  "double *c, const double *a, const double *b",
  `for (int i = 0; i < n; i++)
     for (int j = 0; j < m; j++) {
       double sum = 0;
       for (int k = 0; k < p; k++) sum += a[i * p + k] * b[k * m + j];
       c[i * m + j] = sum;
     }`,
);

export const DISTANCES = kernel(
  "distances",
  "double *d, const double *x, const double *y",
  `for (long i = 0; i < n; i++)
     for (long j = 0; j < m; j++) {
       double sum = 0;
       for (long k = 0; k < p; k++) {
         double delta = x[i * p + k] - y[j * p + k];
         sum += delta * delta;
       }
       d[i * m + j] = sqrt(sum);
     }`,
  "long",
);

export const DENSE_LAYER = kernel(
  "dense",
  "float *y, const float *x, const float *w, const float *bias",
  `for (int b = 0; b < n; b++) {
     const float *row = x + b * p;
     for (int o = 0; o < m; o++) {
       const float *weights = w + o * p;
       float value = bias[o];
       for (int i = 0; i < p; i++) value += row[i] * weights[i];
       y[b * m + o] = value > 0 ? value : 0;
     }
   }`,
);

export const JACOBI = kernel(
  "jacobi",
  "float *a, float *b",
  `for (int t = 0; t < p; t++) {
     for (int i = 1; i < n - 1; i++)
       for (int j = 1; j < m - 1; j++)
         b[i * m + j] = 0.25f * (a[(i - 1) * m + j] + a[(i + 1) * m + j] + a[i * m + j - 1] + a[i * m + j + 1]);
     for (int i = 1; i < n - 1; i++)
       for (int j = 1; j < m - 1; j++)
         a[i * m + j] = 0.25f * (b[(i - 1) * m + j] + b[(i + 1) * m + j] + b[i * m + j - 1] + b[i * m + j + 1]);
   }`,
);

export const LU = kernel(
  "lu",
  "double a[][n]",
  `for (int k = 0; k < n; k++)
     for (int i = k + 1; i < n; i++) {
       a[i][k] /= a[k][k];
       for (int j = k + 1; j < n; j++) a[i][j] -= a[i][k] * a[k][j];
     }`,
);

export const EDIT_DISTANCE = kernel(
  "edit_distance",
  "int *d, const uint8_t *x, const uint8_t *y",
  `for (int i = 1; i < n; i++)
     for (int j = 1; j < m; j++) {
       int gap = MIN(d[(i - 1) * m + j], d[i * m + j - 1]) + 1, swap = d[(i - 1) * m + j - 1] + (x[i] != y[j]);
       d[i * m + j] = MIN(gap, swap);
     }`,
);

export const SCRATCH_ROW = kernel(
  "scratch_row",
  "double *a, const double *b, double *row",
  `for (int i = 0; i < n; i++) {
     for (int j = 0; j < m; j++) {
       row[j] = 0;
       for (int k = 0; k < m; k++) row[j] += a[i * m + k] * b[k * m + j];
     }
     for (int j = 0; j < m; j++) a[i * m + j] = row[j];
   }`,
);

/** Below, at and above the edges of vectors and of tiles, none of them empty. */
export const SOME_RUNS = [
  [3, 3, 1],
  [4, 5, 2],
  [8, 16, 4],
  [9, 17, 5],
  [19, 33, 9],
  [37, 70, 11],
  [66, 35, 3],
].map((sizes, seed) => ({ sizes, seed }));

/** Each run gave the original's bits, by the path named. */
export function expectSameBits({ fault, runs }: Verdict, path: "optimised" | "original" | "either" = "optimised") {
  expect(fault).toBeUndefined();
  expect(runs.length).toBeGreaterThan(0);
  const isOnPath = ({ optimised }) => path === "either" || optimised > 0 === (path === "optimised");
  expect(runs.filter((run) => run.verdict !== "same" || !isOnPath(run))).toEqual([]);
}
