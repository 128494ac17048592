import { beforeAll, describe, expect, it } from "vitest";
import { describeWith, scratchFolder } from "../helpers/oracles.ts";
import { Rig, runnableCpus, type Verdict } from "../nests/rig.ts";
import { EDIT_DISTANCE, expectSameBits, JACOBI, kernel, LU, RIG_NEEDS, SCRATCH_ROW, SOME_RUNS } from "./kernels.ts";

/** Each strategy, and a kernel that should get it. */
const CHOICES: [string | RegExp, string][] = [
  ["time tiles", JACOBI],
  ["triangular blocks", LU],
  [
    "panels",
    kernel(
      "after_the_pivot",
      "double *a",
      `for (int k = 0; k < n; k++)
         for (int j = 0; j < n - k - 1; j++)
           for (int i = 0; i < n - k - 1; i++) a[(k + 1 + j) * ld + k + 1 + i] -= a[(k + 1 + j) * ld + k] * a[k * ld + k + 1 + i];`,
    ),
  ],
  [/^wavefront/, EDIT_DISTANCE],
  [
    "wavefront in step",
    kernel(
      "one_row",
      "uint32_t *row, const uint8_t *x, const uint8_t *y",
      `for (int i = 1; i < n; i++) {
         uint32_t diagonal = row[0];
         row[0] = i;
         for (int j = 1; j < m; j++) {
           uint32_t above = row[j];
           row[j] = MIN(MIN(above, row[j - 1]) + 1, diagonal + (x[i] != y[j]));
           diagonal = above;
         }
       }`,
    ),
  ],
  [
    "wavefront in step",
    kernel(
      "two_rows",
      "uint32_t *old, uint32_t *row, const uint8_t *x, const uint8_t *y",
      `for (int i = 1; i < n; i++) {
         row[0] = i;
         for (int j = 1; j < m; j++) row[j] = MIN(MIN(old[j], row[j - 1]) + 1, old[j - 1] + (x[i] != y[j]));
         for (int j = 0; j < m; j++) old[j] = row[j];
       }`,
    ),
  ],
  [
    "wavefront in step",
    kernel(
      "each_pair_once",
      "double *body",
      `for (int i = 0; i < m; i++)
         for (int j = i + 1; j < m; j++) {
           double gap = body[2 * i] - body[2 * j], force = gap / (1 + gap * gap);
           body[2 * i + 1] += force;
           body[2 * j + 1] -= force;
         }`,
    ),
  ],
  [
    "owner computes",
    kernel(
      "polynomial_product",
      "double *c, const double *a, const double *b",
      "for (int i = 0; i < m; i++) for (int j = 0; j < n; j++) c[i + j] += a[i] * b[j];",
    ),
  ],
  [
    "sums in place",
    kernel(
      "cholesky_by_sums",
      "double *l, const double *a",
      `for (int i = 0; i < n; i++)
         for (int j = 0; j <= i; j++) {
           double sum = a[i * ld + j];
           for (int k = 0; k < j; k++) sum -= l[i * ld + k] * l[j * ld + k];
           l[i * ld + j] = i == j ? sum * sum + 1 : sum / l[j * ld + j];
         }`,
    ),
  ],
  [
    "pivot blocks",
    kernel(
      "paths_with_first_leg",
      "float *d",
      `for (int k = 0; k < MIN(n, m); k++)
         for (int i = 0; i < n; i++) {
           float first = d[i * ld + k];
           for (int j = 0; j < m; j++) d[i * ld + j] = MIN(d[i * ld + j], first + d[k * ld + j]) * 0.75f;
         }`,
    ),
  ],
  [
    "narrow integers",
    kernel(
      "sharpen_bytes",
      "uint8_t *out, int8_t *least, const uint8_t *in, const int8_t *v",
      `for (int j = 0; j < m; j++)
         for (int i = 0; i < n; i++) {
           int sharp = (5 * in[i * ld + j + 1] - in[i * ld + j] - 2 * in[i * ld + j + 2]) >> 1;
           out[i * ld + j] = sharp < 0 ? 0 : sharp > 255 ? 255 : sharp;
           int x = v[i * ld + j], size = x < -127 ? 127 : x < 0 ? -x : x;
           least[j] = size < least[j] || in[i * ld + j] > 200 ? size : least[j];
         }`,
    ),
  ],
  [
    "assumed guards",
    kernel(
      "rows_that_count",
      "float *y, const float *a, const float *w",
      `for (int i = 0; i < n; i++) {
         if (w[i] < 0.25f) continue;
         for (int j = 0; j < m; j++) y[j] += a[i * ld + j] * w[i];
       }`,
    ),
  ],
  [
    "own accumulators",
    kernel(
      "best_splits",
      "uint32_t t[][m]",
      `for (int i = m - 1; i >= 0; i--)
         for (int j = i + 1; j < m; j++) {
           t[i][j] = MAX(t[i][j], t[i][j - 1]);
           for (int k = i + 1; k < j; k++) t[i][j] = MAX(t[i][j], t[i][k] + t[k + 1][j]);
         }`,
    ),
  ],
  [
    "speculation",
    kernel(
      "closest_pair",
      "int32_t *pair, const float *x, const float *y",
      `float least = 9;
       for (int i = 0; i < n; i++)
         for (int j = 0; j < m; j++) {
           float gap = (x[i] - y[j]) * (x[i] - y[j]);
           if (gap < least) least = gap, pair[0] = i, pair[1] = j;
         }
       keep_real(least);`,
    ),
  ],
  [
    "accumulators apart",
    kernel(
      "residual",
      "float u[][m]",
      `float most = 0;
       for (int i = 1; i < n - 1; i++)
         for (int j = 1; j < m - 1; j++) {
           float next = 0.25f * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
           most = __builtin_fmaxf(most, fabsf(next - u[i][j]));
           u[i][j] = next;
         }
       keep_real(most);`,
    ),
  ],
  ["privatisation", SCRATCH_ROW],
  [
    "streaming blocks",
    kernel(
      "column_sums",
      "float *sums, const float *a",
      "for (int j = 0; j < m; j++) for (int i = 0; i < n; i++) sums[j] += a[i * m + j];",
    ),
  ],
  [
    /^(lanes|cache tiles)$/,
    kernel(
      "transpose",
      "float *b, const float *a",
      "for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) b[j * n + i] = a[i * m + j];",
    ),
  ],
  [
    "row blocks",
    kernel(
      "normal_equations",
      "double *y, double *t, const double *a, const double *x",
      `for (int i = 0; i < n; i++) {
         t[i] = 0;
         for (int j = 0; j < m; j++) t[i] += a[i * m + j] * x[j];
         for (int j = 0; j < m; j++) y[j] += a[i * m + j] * t[i];
       }`,
    ),
  ],
  [
    "split at a point",
    kernel(
      "row_operations",
      "uint32_t d[][m]",
      `for (int k = 0; k < MIN(n, m); k++)
         for (int i = 0; i < n; i++)
           for (int j = 0; j < m; j++) d[i][j] ^= d[i][k] & d[k][j];`,
    ),
  ],
  [
    "row panels",
    kernel(
      "scaled_product",
      "double *c, const double *a, const double *b",
      `for (int i = 0; i < n; i++)
         for (int k = 0; k < p; k++)
           for (int j = 0; j < m; j++) c[i * m + j] += 0.3 * a[i * p + k] * b[k * m + j];`,
    ),
  ],
  [
    "time tiles",
    kernel(
      "red_black_rows",
      "double u[][m]",
      `for (int t = 0; t < n; t++)
         for (int colour = 0; colour < 2; colour++)
           for (int i = 1; i < n - 1; i++)
             for (int j = 1 + (i + colour) % 2; j < m - 1; j += 2)
               u[i][j] = 0.25 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);`,
    ),
  ],
  [
    "straightened",
    kernel(
      "red_cells",
      "double u[][m]",
      `for (int i = 1; i < n - 1; i++)
         for (int j = 1; j < m - 1; j++)
           if ((i + j) % 2 == 0) u[i][j] = 0.25 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);`,
    ),
  ],
  [
    "straightened",
    kernel(
      "periodic_laplacian",
      "float out[][m], const float u[][m]",
      `for (int i = 0; i < n; i++)
         for (int j = 0; j < m; j++)
           out[i][j] = u[(i + 1) % n][j] + u[(i + n - 1) % n][j] + u[i][(j + 1) % m] + u[i][(j + m - 1) % m];`,
    ),
  ],
  [
    "straightened",
    kernel(
      "neighbours_on_a_torus",
      "uint8_t *counts, const uint8_t *alive",
      `for (int y = 0; y < n; y++)
         for (int x = 0; x < m; x++) {
           int count = 0;
           for (int dy = -1; dy <= 1; dy++)
             for (int dx = -1; dx <= 1; dx++)
               if (dy || dx) count += alive[(y + dy + n) % n * m + (x + dx + m) % m];
           counts[y * m + x] = count;
         }`,
    ),
  ],
  [
    "turned reductions",
    kernel(
      "total_by_columns",
      "uint32_t *total, const uint32_t *a",
      `uint32_t sum = 0;
       for (int j = 0; j < m; j++)
         for (int i = 0; i < n; i++) sum += a[i * m + j] * (j + 1);
       *total = sum;`,
    ),
  ],
  [
    "sliding windows",
    kernel(
      "moving_sum",
      "float *sums, const float *x",
      `for (int i = 0; i < m; i++) {
         float sum = 0;
         for (int j = MAX(0, i - n); j <= MIN(m - 1, i + n); j++) sum += x[j];
         sums[i] = sum;
       }`,
    ),
  ],
  [
    "pivot blocks",
    kernel(
      "whole_elimination",
      "uint32_t d[][n]",
      `for (int k = 0; k < n; k++)
         for (int i = 0; i < n; i++)
           for (int j = 0; j < n; j++) d[i][j] += d[i][k] * (d[k][j] ^ d[k][k]);`,
    ),
  ],
  [
    "pivot blocks",
    kernel(
      "shortest_paths",
      "uint32_t d[][n]",
      `for (int k = 0; k < n; k++)
         for (int i = 0; i < n; i++)
           for (int j = 0; j < n; j++)
             if (d[i][k] + d[k][j] < d[i][j]) d[i][j] = d[i][k] + d[k][j];`,
    ),
  ],
  [
    /^(jam|lanes)$/,
    kernel(
      "triangular_product",
      "double *c, const double *a, const double *b",
      `for (int i = 0; i < n; i++)
         for (int j = 0; j < m; j++)
           for (int k = j; k < MIN(m, i + j); k++) c[i * m + j] += a[i * m + k] * b[k * m + j];`,
    ),
  ],
  [
    "prefetched rows",
    kernel(
      "vertical_filter",
      "float *out, const float *in, const float *taps",
      `for (int j = 0; j < m; j++)
         for (int i = 0; i < n - p; i++) {
           float sum = 0;
           for (int t = 0; t < p; t++) sum += taps[t] * in[(i + t) * m + j];
           out[i * m + j] = sum;
         }`,
    ),
  ],
  [
    "lanes",
    kernel(
      "guarded_division",
      "int *q, float *r, const int *a, const int16_t *d",
      `for (int j = 0; j < m; j++)
         for (int i = 0; i < n; i++) {
           int divisor = d[i * m + j] & 3;
           if (divisor != 0) q[j] += a[i * m + j] / divisor;
           if (a[i * m + j] > 0) r[j] += sqrtf(a[i * m + j]);
         }`,
    ),
  ],
];

describeWith(RIG_NEEDS, "each strategy", () => {
  const folder = scratchFolder();

  describe.each(runnableCpus())("for %s", (cpu) => {
    let verdicts: Verdict[];
    beforeAll(() => {
      // The choice is made with tiles of their real size; small ones then put many edges within reach of small runs.
      const cases = CHOICES.flatMap(([, source]) => [
        { source, runs: SOME_RUNS },
        { source: source.replace("void ", "void small_"), runs: SOME_RUNS, options: { tileSize: 4 } },
      ]);
      verdicts = new Rig(folder).check(cases, { flags: [`-march=${cpu}`, "-ffp-contract=off"] });
    });

    it.each(CHOICES.map(([name], at) => [name, at]))("%s: is chosen, and keeps the bits", (name, at) => {
      const [real, small] = verdicts.slice(2 * at);
      expect(real.strategies).toContainEqual(expect.stringMatching(name));
      expectSameBits(real);
      expectSameBits(small);
    });
  });

  it("leaves a padded window counted from its edge", () => {
    const source = kernel(
      "padded_filter",
      "float *y, const float *x, const float *taps",
      `for (int i = 0; i < m; i++) {
         float sum = 0;
         for (int t = 0; t < n; t++)
           if (i + t - 2 >= 0 && i + t - 2 < m) sum += x[i + t - 2] * taps[t];
         y[i] = sum;
       }`,
    );
    const [verdict] = new Rig(folder).check([{ source, runs: SOME_RUNS }], { flags: [] });
    expect(verdict.strategies).not.toContain("sliding windows");
    expectSameBits(verdict);
  });
});
