import fc from "fast-check";
import { beforeAll, describe, expect, it } from "vitest";
import { measureAt } from "../../src/cost/samples.ts";
import { benefitOf, fitSizeTests, passes } from "../../src/cost/size-tests.ts";
import { describeWith, scratchFolder } from "../helpers/oracles.ts";
import { Rig } from "../nests/rig.ts";
import { expectSameBits, kernel, LU, MATMUL, RIG_NEEDS } from "./kernels.ts";

describe("the thresholds that are fitted to estimated gains", () => {
  const [n, m] = [
    [0, 1, 0],
    [0, 0, 1],
  ];
  const measures = [[n, m], [n], [m]];
  const ladder = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48];
  const grid = ladder.flatMap((rows) => ladder.map((columns) => ({ values: [rows, columns], density: 1 })));
  const fit = (...plans) =>
    fitSizeTests(
      measures,
      grid.map((sizes) => ({
        values: measures.map((measure) => measureAt(measure, sizes)),
        benefits: plans.map((gain) => benefitOf(gain(...sizes.values), 1.3)),
      })),
    );

  it("pass just the calls that gain, where each loop needs some length", () => {
    const length = fc.constantFrom(...ladder.slice(0, 8));
    const property = fc.property(length, length, (leastRows, leastColumns) => {
      const gains = (rows, columns) => rows >= leastRows && columns >= leastColumns;
      const [test] = fit((rows, columns) => (gains(rows, columns) ? 4 : 0.5));
      expect(grid.map((sizes) => passes(test, sizes))).toEqual(grid.map(({ values }) => gains(...values)));
    });
    fc.assert(property, { seed: 1, numRuns: 30 });
  });

  it("send each call to the better of two plans", () => {
    const [wide, thin] = fit(
      (_, columns) => (columns >= 8 ? 10 : 0.6),
      (rows) => (rows >= 4 ? 3 : 0.6),
    );
    const choiceAt = (...values) => [wide, thin].findIndex((test) => passes(test, { values, density: 1 }));
    expect([choiceAt(32, 32), choiceAt(32, 2), choiceAt(2, 2)]).toEqual([0, 1, -1]);
  });
});

describeWith(RIG_NEEDS, "plans at the sizes of real calls", () => {
  const folder = scratchFolder();
  let rig: Rig;
  beforeAll(() => {
    rig = new Rig(folder);
  });
  const check = (source, runs, cpu = "x86-64-v3") =>
    rig.check([{ source, runs, options: { processUnprofitable: false } }], {
      flags: ["-ffp-contract=off", `-march=${cpu}`],
    })[0];
  const overRows = (name, arrays, term) =>
    kernel(
      name,
      `int *out, ${arrays}`,
      `for (int r = 0; r < n; r++) { int sum = 0; for (int i = 0; i < 128; i++) ${term}; out[r] = sum; }`,
    );

  it.each([
    [
      "absolute differences",
      overRows("sad", "const uint8_t *t, const uint8_t *q", "sum += __builtin_abs(t[r * 128 + i] - q[i])"),
    ],
    ["widening products", overRows("dots", "const int16_t *t, const int16_t *q", "sum += t[r * 128 + i] * q[i]")],
    ["a count", overRows("count", "const uint16_t *t", "if (t[r * 128 + i] > 30000) sum++")],
    [
      "roots of squares",
      kernel(
        "roots",
        "float *c, const float *a, const float *b",
        `for (int i = 0; i < n; i++)
           for (int j = 0; j < m; j++) c[i * m + j] = sqrtf((a[i * m + j] - b[j]) * (a[i * m + j] - b[j]));`,
      ),
    ],
    [
      "a recurrence that a condition may break",
      kernel(
        "broken_chains",
        "double *c, const double *a",
        `for (int i = 0; i < n; i++)
           for (int j = 1; j < m; j++) if (a[i * m + j] != 0) c[i * m + j] = (a[i * m + j] + c[i * m + j - 1]) / 3;`,
      ),
    ],
    [
      "rows that a zero skips",
      kernel(
        "skip_zeros",
        "double *c, const double *a, const double *b",
        `for (int i = 0; i < n; i++)
           for (int k = 0; k < p; k++)
             if (a[i * p + k] != 0) for (int j = 0; j < m; j++) c[i * m + j] += a[i * p + k] * b[k * m + j];`,
      ),
    ],
  ])("leave to LLVM what it does as well: %s", (_, source) => {
    const verdict = check(source, [{ sizes: [64, 64, 64] }]);
    expect(verdict.outcomes).toEqual(["already-good"]);
  });

  it("leave alone what LLVM narrows, takes for a reduction, or does without a loop", () => {
    const eachRow = (start, step, result = "s") =>
      `for (int i = 0; i < n; i++) { ${start}; for (int j = 0; j < m; j++) ${step}; c[i] = ${result}; }`;
    const eachByte = (from, value) =>
      `for (int i = 0; i < n; i++) for (int j = ${from}; j < m; j++) c[i * m + j] = ${value};`;
    const bodies = {
      largest_byte: eachRow("uint8_t s = 0", "if (a[i * m + j] > s) s = a[i * m + j]"),
      any_differs: eachRow("_Bool s = 0", "if (a[i * m + j] != b[j]) s = 1"),
      last_match: eachRow("int s = -1", "if (a[i * m + j] == b[i]) s = j"),
      last_only: eachRow("int s = 0", "s = a[j * n + i] * b[i]"),
      closed_form: eachRow("int s = 0", "s += a[i] * j + b[i]"),
      always_zero: eachRow("int s = 0", "{ int v = a[j * n + i] > b[j]; if (v > s) s = v; }", "s >> 3"),
      threshold: eachByte(0, "a[i * m + j] > b[j] ? 255 : 0"),
      pixel_before: eachByte(4, "a[i * m + j] + c[i * m + j - 4]"),
      swap_channels:
        "for (int i = 0; i < n; i++) for (int k = 0; k < 4; k++) c[4 * i + k] = a[4 * i + (k == 3 ? 3 : 2 - k)];",
    };
    const cases = Object.entries(bodies).map(([name, body]) => ({
      source: kernel(name, "uint8_t *c, const uint8_t *a, const uint8_t *b", body),
      runs: [],
      options: { processUnprofitable: false },
    }));
    const verdicts = rig.check(cases, { flags: ["-march=x86-64-v4"] });
    for (const { outcomes } of verdicts) expect(outcomes.join()).toMatch(/^(already-good|too-small)$/);
  });

  it.each([
    "a[i] * log(a[0] * a[0] + 2)",
    "a[i] / sqrt(n)",
    "c[i - 1] * exp(-0.01 * m) + a[i]",
    "a[i] > 0 ? a[i] * tanh(0.1 * m) : 0",
  ])("make the fixed call in %s seldom, where LLVM makes it in each iteration", (term) => {
    const source = kernel("fixed_call", "double *c, const double *a", `for (int i = 1; i < n; i++) c[i] = ${term};`);
    expectSameBits(check(source, [{ sizes: [1000, 3] }]));
  });

  it("leave an exact maximum under a branch to LLVM's vectoriser", () => {
    const source = kernel(
      "masked_maxima",
      "int32_t *c, const int32_t *a, const int32_t *b",
      `for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) if (a[i * m + j] != 0) {
         int most = 0;
         for (int k = 0; k < p; k++) most = MAX(most, b[i * p + k] ^ b[j * p + k]);
         c[i * m + j] = most;
       }`,
    );
    expectSameBits(check(source, [{ sizes: [16, 20, 512] }]), "original");
  });

  it("fall back where the rows that lanes would store to share a set of the cache", () => {
    const source = kernel(
      "smooth_rows",
      "float *c, const float *a",
      "for (int i = 0; i < n; i++) for (int j = 1; j < m; j++) c[i * m + j] = 0.5f * c[i * m + j - 1] + a[i * m + j];",
    );
    const verdict = check(
      source,
      [1000, 1024, 2048].map((m) => ({ sizes: [16, m] })),
    );
    expectSameBits(verdict, "either");
    expect(verdict.runs.map(({ optimised }) => optimised)).toEqual([1, 0, 0]);
  });

  it("leave a pass with variable strides to LLVM, which has a vector loop for those of 1", () => {
    const source = kernel(
      "scaled_sum",
      "float *c, const float *a",
      "for (int j = 0; j < m; j++) for (int i = 0; i < n; i++) c[j * ld + i * p] += 2 * a[j * ld + i * p];",
    );
    expectSameBits(check(source, [{ sizes: [100, 100, 1] }]), "original");
  });

  it("give a product with variable strides a version for those of 1, and keep the bits at others", () => {
    const source = kernel(
      "strided_product",
      "float *c, const float *a, const float *b",
      `for (int i = 0; i < m; i++) for (int k = 0; k < m; k++) for (int j = 0; j < n; j++)
         c[i * ld + j * p] += a[i * ld + k * p] * b[k * ld + j * p];`,
    );
    const verdict = check(
      source,
      [1, 2, 0].map((p) => ({ sizes: [64, 40, p], ld: 130 })),
    );
    expectSameBits(verdict, "either");
    expect(verdict.runs[0].optimised).toBe(1);
    expect(verdict.outcomes).toEqual(["optimised", "optimised"]);
  });

  it("reach a version that stands in a loop with much else", () => {
    const pass =
      "for (int i = 0; i < m; i++) d[i] = d[i] * a[i] + b[i] * b[i + 1] - b[i + 2] * b[i + 3] + a[i + 1] * t;";
    const source = kernel(
      "stepped_product",
      "float *c, float *d, const float *a, const float *b",
      `for (int t = 0; t < 20; t++) {
         for (int i = 0; i < m; i++) for (int k = 0; k < m; k++) for (int j = 0; j < n; j++)
           c[i * ld + j * p] += a[i * ld + k * p] * b[k * ld + j * p];
         ${pass.repeat(5)}
       }`,
    );
    const verdict = check(source, [{ sizes: [64, 40, 1], ld: 130 }]);
    expectSameBits(verdict);
    expect(verdict.outcomes).toContain("has-versions");
  });

  it("take no row length for a stride of 1, though only the outer loop shows what it is", () => {
    const source = kernel(
      "down_columns",
      "float *c, const float *a, const float *b",
      `for (int j = 0; j < m; j++) for (int i = 0; i < n; i++) {
         float sum = 0;
         for (int t = 0; t < p; t++) sum += b[t] * a[(i + t) * ld + j];
         c[i * ld + j] = sum;
       }`,
    );
    expectSameBits(check(source, [{ sizes: [200, 64, 9], ld: 64 }]));
  });

  it("give sums of columns a second plan, and keep the bits by either", () => {
    const source = kernel(
      "centre_columns",
      "double *c, const double *a",
      `for (int j = 0; j < m; j++) {
         double sum = 0;
         for (int i = 0; i < n; i++) sum += a[i * m + j];
         for (int i = 0; i < n; i++) c[i * m + j] = a[i * m + j] - sum / n;
       }`,
    );
    const verdict = check(source, [{ sizes: [2, 2000] }, { sizes: [300, 300] }]);
    expect(verdict.strategies).toContain("further plans");
    expectSameBits(verdict);
  });

  it("take lanes along a row whose pointer is read under a condition", () => {
    const source = kernel(
      "neighbours",
      "int **out, int **in",
      `for (int y = 1; y < n - 1; y++)
         for (int x = 1; x < m - 1; x++) {
           int count = in[y - 1][x] + in[y + 1][x - 1] + in[y + 1][x + 1];
           out[y][x] = count == 3 || (count == 2 && in[y][x]);
         }`,
    );
    expect(check(source, [], "x86-64-v4").strategies).toContain("lanes");
  });

  it("take a small elimination whose source reloads its factor", () => {
    expectSameBits(check(LU, [{ sizes: [100] }]));
  });

  it("keep the bits of a convolution with any number of filters", () => {
    const source = kernel(
      "filter_bank",
      "float *out, const float *in, const float *weights",
      `for (int f = 0; f < n; f++)
         for (int y = 0; y < m; y++)
           for (int x = 0; x < m; x++) {
             float sum = 0;
             for (int c = 0; c < p; c++)
               for (int t = 0; t < 3; t++) sum += in[(c * m + y) * (m + 2) + x + t] * weights[(f * p + c) * 3 + t];
             out[(f * m + y) * m + x] = sum;
           }`,
    );
    const runs = Array.from({ length: 20 }, (_, at) => ({ sizes: [at + 1, 19, 3] }));
    const [verdict] = rig.check([{ source, runs }], { flags: ["-ffp-contract=off", "-march=x86-64-v3"] });
    expect(verdict.strategies).toContain("two heights");
    expectSameBits(verdict);
  });

  it("fall back when a loop is empty or too short, however long the others", () => {
    const runs = [
      [0, 900, 900],
      [900, -3, 900],
      [1, 1, 9000],
    ].map((sizes) => ({ sizes }));
    expectSameBits(check(MATMUL, runs), "original");
  });
});

it("puts a threshold between two neighbouring sizes at a whole number", () => {
  const samples = [60, 64, 65, 90].map((size) => ({ values: [1, size], benefits: [size > 64 ? 1 : -1] }));
  const [[thresholds]] = fitSizeTests([[[1, 0]], [[0, 1]]], samples);
  expect(thresholds.at(-1).least).toBe(65);
});
