/** Kernels that once came out wrong, shrunk. */
import { beforeAll, expect, it } from "vitest";
import { describeWith, scratchFolder } from "../helpers/oracles.ts";
import { generateIrregular } from "../irregular/generate.ts";
import { Rig, runnableCpus } from "../nests/rig.ts";
import { compare } from "../pipeline/support.ts";
import { expectSameBits, kernel, RIG_NEEDS, SOME_RUNS } from "./kernels.ts";

const KERNELS = {
  "a scratch row that is written back from the last lane": kernel(
    "last_row",
    "uint8_t *row, const uint8_t *b, const uint8_t *c, uint8_t *d",
    `for (int i = 0; i < n; i++) {
       for (int j = 0; j < m; j++) row[j] = 0;
       for (int j = 0; j < m; j++) row[0] = 1 + c[j * m] + b[i * m + j];
       for (int k = 0; k < m; k++) d[i * ld] = row[k];
     }`,
  ),
  "a sum that only the last iteration stores twice": kernel(
    "last_sum",
    "float *sums, float *last, const float *a",
    `for (int j = 0; j < m; j++) {
       float sum = 0;
       for (int i = 0; i < n; i++) sum += a[i * m + j];
       sums[j] = sum;
       if (j == m - 1) last[0] = sum;
     }`,
  ),
  "a value that the last iteration of a loop within lanes stores otherwise": kernel(
    "last_term",
    "uint16_t *out, const uint16_t *a",
    `for (int i = 0; i < n; i++)
       for (int j = i + 1; j < n; j++) {
         float x = (float)a[j] / 3 / 3;
         if (j == n - 1) out[i] = x;
         else out[i] = 1 + (x > -100 && x < 100 ? (int)x : 7);
       }`,
  ),
};

describeWith(RIG_NEEDS, "a statement at the end of a loop finds the values of its own iteration", () => {
  const folder = scratchFolder();
  let rig: Rig;
  beforeAll(() => {
    rig = new Rig(folder);
  });

  it.each(Object.entries(KERNELS))("in %s", (_, source) => {
    const cases = [false, true].flatMap((parallel) =>
      [undefined, 1, 2].map((whim) => ({
        source: source.replace("void ", `void ${parallel}_${whim}_`),
        runs: SOME_RUNS,
        options: { parallel },
        whim,
      })),
    );
    const verdicts = rig.check(cases, { flags: ["-ffp-contract=off"] });
    for (const verdict of verdicts) expectSameBits(verdict);
    expect(verdicts.flatMap(({ strategies }) => strategies)).toContain("lanes");
  });
});

describeWith([...RIG_NEEDS, "clang-15"], "a failed allocation", () => {
  const folder = scratchFolder();
  it("leaves errno as it was, also where LLVM takes malloc to have no effects", () => {
    const source = kernel(
      "product",
      "float *c, const float *a, const float *b",
      `for (int i = 0; i < n; i++)
         for (int j = 0; j < m; j++)
           for (int k = 0; k < p; k++) c[i * m + j] += a[i * p + k] * b[j * p + k];`,
    );
    const runs = [{ sizes: [40, 40, 40], mallocFails: true }];
    const [verdict] = new Rig(folder).check([{ source, runs }], {
      flags: ["-ffp-contract=off"],
      level: "-O3",
      clang: 15,
    });
    expect(verdict.runs).toMatchObject([{ verdict: "same", allocations: 1 }]);
  });
});

describeWith(RIG_NEEDS, "a wavefront", () => {
  const folder = scratchFolder();

  it("reads a carried value again after a store that it has put off", () => {
    const source = kernel(
      "read_twice",
      "float *row, float *old, const float *keep",
      `for (int i = 0; i < n; i++) {
         for (int j = 2; j < m; j++) row[j] = row[j - 1] * old[j] - old[j - 1];
         for (int j = 0; j < m; j++) if (keep[i * m + j] < 0) old[j] = row[j];
       }`,
    );
    const rig = new Rig(folder);
    const verdicts = runnableCpus().flatMap((cpu) =>
      rig.check([{ source, runs: [{ sizes: [40, 70] }] }], { flags: [`-march=${cpu}`, "-ffp-contract=off"] }),
    );
    for (const verdict of verdicts) expectSameBits(verdict);
    expect(verdicts.flatMap(({ strategies }) => strategies)).toContain("wavefront in step");
  });
});

describeWith(RIG_NEEDS, "calls in a nest", () => {
  const folder = scratchFolder();

  it("keep errno beside a local array, and recover infinities in complex products", () => {
    const sources = [
      kernel(
        "roots",
        "double *out, const double *a",
        `for (int i = 0; i < n; i++) {
           double sums[4] = {0};
           for (int j = 0; j < 4; j++) for (int k = 0; k < m; k++) sums[j] += sqrt(a[k * n + i] + j);
           out[i] = sums[0] - sums[3];
         }`,
      ),
      ...["float", "double"].map((type) =>
        kernel(
          `outer_${type}`,
          `${type} *c, const ${type} *a, const ${type} *b`,
          `for (int i = 0; i < n; i++)
             for (int j = 0; j < m; j++) {
               ${type} _Complex x = __builtin_complex(a[i] / (i % 3), a[i] / (i % 2));
               ${type} _Complex product = x * __builtin_complex(b[j], b[j] * (j % 2));
               c[2 * (j * n + i)] = __real__ product;
               c[2 * (j * n + i) + 1] = __imag__ product;
             }`,
        ),
      ),
    ];
    const cases = sources.map((source) => ({ source, runs: SOME_RUNS }));
    const verdicts = new Rig(folder).check(cases, { flags: ["-ffp-contract=off"] });
    for (const verdict of verdicts) expectSameBits(verdict);
    expect(verdicts.filter(({ strategies }) => !strategies.includes("lanes"))).toEqual([]);
  });
});

describeWith(RIG_NEEDS, "a loop that starts at a quotient of an outer counter", () => {
  const folder = scratchFolder();

  it("is refused with a reason", () => {
    const source = kernel(
      "collapsed",
      "double *c, const double *a",
      `for (int x = 0; x < n * m; x++)
         for (int k = x / m; k < n; k++) c[x] += a[k];`,
    );
    const [verdict] = new Rig(folder).check([{ source, runs: SOME_RUNS }], { flags: [] });
    expect(verdict.fault).toBeUndefined();
    expect(verdict.outcomes).toContain("non-affine-bound");
  });
});

describeWith(RIG_NEEDS, "a conditional store that is held in a register", () => {
  const folder = scratchFolder();
  const UPDATES = {
    largest: "if (first || x > best[i]) best[i] = x;",
    read_first: "T old = best[i]; if (first || x > old) best[i] = x;",
    two_stores: "T old = best[i]; if (first) best[i] = x; else if (x > old) best[i] = x;",
    counted: "T old = best[i]; if (first) best[i] = 0; else if (x > 1) best[i] = old + 1;",
  };

  it.each(["float", "int", "uint8_t"])("reaches an array of %s that had no values yet", (type) => {
    const cases = Object.entries(UPDATES).flatMap(([name, update]) =>
      [8, 32].map((length) => ({
        source: kernel(
          `${name}_${length}`,
          `${type} *out, const ${type} *a, int *starts`,
          `typedef ${type} T;
           T best[${length}];
           for (int k = 0; k <= n; k++) starts[k] = k % (m + 1) == 0;
           __asm__ volatile("" ::: "memory");
           for (int i = 0; i < ${length}; i++)
             for (int k = 0; k <= n; k++) { int first = starts[k]; T x = a[k * ${length} + i]; ${update} }
           for (int i = 0; i < ${length}; i++) out[i] = best[i];`,
        ),
        runs: SOME_RUNS,
      })),
    );
    const rig = new Rig(folder);
    const verdicts = runnableCpus().flatMap((cpu) => rig.check(cases, { flags: [`-march=${cpu}`], level: "-O3" }));
    for (const verdict of verdicts) expectSameBits(verdict);
    expect(rig.ir).toMatch(/%stored\b/);
  });
});

describeWith(RIG_NEEDS, "a load from a fixed place in an array that the nest writes", () => {
  const folder = scratchFolder();
  const LAYOUTS = {
    flat: ["double *a", "a[(i) * ld + (j)]"],
    rows: ["double **a", "a[i][j]"],
    planes: ["double ***a", "a[1][i][j]"],
  };
  const PLACES = ["0, 0", "1, 2", "n - 1, m - 1", "n, 1", "n / 2, m"];
  const NESTS = [
    "for (int j = 0; j < m; j++) for (int i = 0; i < n; i++) A(i, j) = A(i, j) * 0.5 + FIXED;",
    "for (int j = 0; j < m; j++) for (int i = 0; i < n; i++) { b[i * ld + j] = FIXED; A(i, j) = i; }",
    "for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) { b[j * ld + i] = A(i, j) + FIXED; A(n - 1, j) = i; }",
  ];

  it.each(Object.entries(LAYOUTS))("sees the stores before it, in %s", (_, [array, element]) => {
    const cases = NESTS.flatMap((nest) => PLACES.map((place) => nest.replace("FIXED", `A(${place})`))).map(
      (nest, at) => ({
        source: kernel(`fixed_${at}`, `${array}, double *b`, `#define A(i, j) ${element}\n${nest}`),
        runs: SOME_RUNS,
        options: { processUnprofitable: true },
      }),
    );
    const verdicts = new Rig(folder).check(cases, { flags: ["-ffp-contract=off"] });
    for (const verdict of verdicts) expectSameBits(verdict, "either");
    const optimised = verdicts.filter(({ runs }) => runs.some((run) => run.optimised > 0));
    expect(optimised.length).toBeGreaterThan(cases.length / 2);
  });
});

describeWith(RIG_NEEDS, "the test on entry", () => {
  const folder = scratchFolder();

  it("loads nothing for a loop that an unsigned comparison keeps from running", () => {
    const source = kernel(
      "step",
      "uint32_t *a, uint32_t *b",
      "uint32_t s = a[0]; int k = 0; while (k < p && s <= k) { s += b[0]; k++; } a[1] = s;",
    );
    const runs = Array.from({ length: 8 }, (_, seed) => ({ sizes: [1, 1, 16], seed }));
    expectSameBits(new Rig(folder).check([{ source, runs }], { flags: [] })[0], "either");
  });
});

describeWith(RIG_NEEDS, "a guarded call that is the same in all lanes", () => {
  const folder = scratchFolder();

  it("leaves no mask behind for the code after it", () => {
    const source = kernel(
      "masks",
      "float *a, const float *b",
      `#define X (b[i] > 0 ? log2f(b[i]) : 1)
       for (int i = 0; i < n; i++)
         for (int j = 0; j <= i; j++) a[i * n + j] = X > 0 ? logf(X) : expf(-X * X);`,
    );
    const cases = [undefined, 11082].map((whim) => ({
      source: source.replace("masks", `masks_${whim}`),
      runs: SOME_RUNS,
      whim,
    }));
    for (const verdict of new Rig(folder).check(cases, { flags: [`-march=${runnableCpus().at(-1)}`] }))
      expectSameBits(verdict, "either");
  });
});

describeWith(RIG_NEEDS, "a store in a loop that never runs", () => {
  const folder = scratchFolder();

  it("cannot change what the test on entry loads", () => {
    const source = kernel(
      "never",
      "double *a, double *b, double *c",
      `for (long i = n + 1l; i < n; i++) a[0] = 1;
       for (long i = 0; i < n; i++) b[i * ld] = 1 + sqrt(c[1]), a[0] = 1;`,
    );
    expectSameBits(new Rig(folder).check([{ source, runs: SOME_RUNS }], { flags: [] })[0], "either");
  });
});

describeWith(RIG_NEEDS, "the test on entry", () => {
  const folder = scratchFolder();

  it("reads no further than the element at which a loop leaves", () => {
    const source = kernel(
      "sentinel",
      "double *c, const double *a, const int32_t *s",
      `for (int i = 0; i < n; i++) {
         if (s[i] < 0) return;
         for (int j = 0; j < m; j++) for (int k = 0; k < p; k++) c[i * m + j] += a[k * m + j];
       }
       keep_integer(1);`,
    );
    const runs = Array.from({ length: 8 }, (_, seed) => ({ sizes: [5000, 9, 3], seed }));
    expectSameBits(new Rig(folder).check([{ source, runs }], { flags: [] })[0], "either");
  });
});

describeWith(RIG_NEEDS, "a condition that the test on entry works out in floating point", () => {
  const folder = scratchFolder();

  it("traps no more than the original, which may not get to it", () => {
    const source = kernel(
      "quotient",
      "int32_t *c, const float *a",
      `for (int i = 0; i < n; i++)
         for (int j = 0; j < m && a[0] / a[1] > 0; j++) c[j * ld + i] += i;`,
    );
    const runs = [0, 9].flatMap((m) => [1, 2].map((seed) => ({ sizes: [20, m], seed, traps: true })));
    expectSameBits(new Rig(folder).check([{ source, runs }], { flags: [] })[0], "either");
  });
});

describeWith(RIG_NEEDS, "a loop whose test has alternatives", () => {
  const folder = scratchFolder();
  const TESTS = [
    "i < n && !(i != 0 && i == 0)",
    "(i != p || i < m) && i < n",
    "(i < m || i != p) && i < n",
    "((i != 2) | (i < m)) & (i < n)",
    "i != n && i != m",
  ];

  it("goes on past the bound of one of them", () => {
    const cases = TESTS.map((test, at) => ({
      source: kernel(
        `either_${at}`,
        "float *a",
        `for (int j = 0; j < m; j++) for (int i = 0; ${test}; i++) a[i * ld + j] += i;`,
      ),
      runs: SOME_RUNS,
    }));
    const verdicts = new Rig(folder).check(cases, { flags: [] });
    for (const verdict of verdicts) expectSameBits(verdict, "either");
    expectSameBits(verdicts.at(-1));
  });
});

describeWith(RIG_NEEDS, "the loops that run while traps are on", () => {
  const folder = scratchFolder();

  it("compare no number that the source does not", () => {
    const source = kernel(
      "missing",
      "int *counts, const float *a, const int *isKnown",
      `for (int j = 0; j < m; j++)
         for (int i = 0; i < n; i++) {
           float x = a[i * m + j];
           counts[j] += isKnown[i] && x > -10 && x < 100;
         }`,
    );
    const rig = new Rig(folder);
    expectSameBits(rig.check([{ source, runs: SOME_RUNS }], { flags: [] })[0]);
    const blocks = /^define [^\n]*@missing\(.*?^}/ms.exec(rig.ir)[0].split("\n\n");
    const compared = blocks.filter((block) => block.includes("fcmp"));
    expect(compared.map((block) => block.match(/fcmp|load/g))).toEqual([["fcmp"], ["fcmp"]]);
  });
});

describeWith([...RIG_NEEDS, "clang-19"], "a load whose guard is worked out in code that may be skipped", () => {
  const folder = scratchFolder();

  it("reads nothing in lanes that have left their loop", () => {
    const build = { flags: ["-march=native", "-ffp-contract=off", "-g"], clang: 19, isPreoptimised: true };
    const [verdict] = new Rig(folder).check([generateIrregular(59184)], build);
    expectSameBits(verdict, "either");
    expect(verdict.runs[0].optimised).toBeGreaterThan(0);
  });
});

describeWith(["clang-22"], "a load that the test on entry makes under a condition", () => {
  const folder = scratchFolder();

  it("is not made in a do-loop's first iteration on the strength of its later ones", () => {
    const source = `__attribute__((noinline)) void f(long n, long m, long p, unsigned *a, unsigned *b) {
        int v = p & 7;
        do
          for (unsigned char i = 0; i < m && (unsigned)(v - m) <= i; i++) a[0] = b[0] * 3 + 5 % (i + 1);
        while ((v += 2) < n);
      }
      int main(void) {
        unsigned a = 1, b = 2;
        f(6, 5, 5, &a, &b), f(4, 68, 5, &a, 0);
        printf("%u\\n%lld", a, runs);
      }`;
    const { expected, actual, runs } = compare(folder, source, { processUnprofitable: true, versions: ["own"] });
    expect([actual, runs]).toEqual([expected, 1]);
  });

  it.each([
    ["in turns", "i", 40, 40, 1],
    ["all over the heap", "i * 17 % N", 40, 40, 1],
    ["all over the heap, and too many for the work", "i * 17 % N", 600, 2, 0],
  ])("finds one shared row among those of tables that lie %s", (_, place, rows, length, fastRuns) => {
    const source = `enum { N = ${rows}, M = ${length} };
      __attribute__((noinline)) void product(int n, int m, unsigned **c, unsigned **a, unsigned **b) {
        for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) for (int k = 0; k < m; k++) c[i][j] += a[i][k] * b[k][j];
      }
      unsigned data[N][3][M], *table[3][N];
      int main(void) {
        for (int shared = -1; shared < 2 * M; shared++) {
          for (int i = 0; i < N; i++) for (int t = 0; t < 3; t++) table[t][i] = data[${place}][t];
          for (int at = 0; at < 3 * N * M; at++) data[at / M / 3][at / M % 3][at % M] = at * at % 13;
          if (shared >= 0) table[1 + shared % 2][shared / 2] = table[0][shared / 2] + (shared % 2 ? 0 : M - 1);
          product(N, M, table[0], table[1], table[2]);
          unsigned hash = 0;
          for (int i = 0; i < N; i++) for (int j = 0; j < M; j++) hash = hash * 31 + table[0][i][j];
          printf("%u\\n", hash);
        }
        printf("%lld", runs);
      }`;
    const options = { processUnprofitable: true, versions: ["own"], only: ["product"] };
    const { expected, actual, runs } = compare(folder, source, options);
    expect([actual, runs]).toEqual([expected, fastRuns]);
  });

  it("is not made on the strength of a comparison that has overflowed", () => {
    const source = `__attribute__((noinline)) void climb(int m, int p, int ld, long a[][m], long steps[][ld], long *out) {
        for (int i = 0; i < p * m; i++) {
          long x = a[i / m][i % m];
          for (int k = 0; k < p && x > 0; k++) x = (unsigned long)x + steps[i % m][i / m];
          out[(2 * (i / m) + 1) * m + i % m] = x;
        }
      }
      int main(void) {
        long out[3];
        climb(1, 1, 1, (long[][1]){{5}}, (long[][1]){{3}}, out);
        climb(1, 1, 1, (long[][1]){{-__LONG_MAX__ - 1}}, 0, out + 1);
        printf("%ld %ld\\n%lld", out[1], out[2], runs);
      }`;
    const options = { processUnprofitable: true, versions: ["own"] };
    const { expected, actual, runs } = compare(folder, source, options);
    expect([actual, runs]).toEqual([expected, 1]);
  });
});

describeWith(RIG_NEEDS, "statements of one loop", () => {
  const folder = scratchFolder();
  const options = { processUnprofitable: true, versions: ["own" as const] };

  it("keep both arms' stores when a condition on the counter, which never holds, leads to one of them", () => {
    const source = kernel(
      "arms",
      "double *f, const double *a",
      `for (int i = 0; i < n; i++)
         if ((i + i) & 1 || f[i] > 0.5) f[i] = a[m];
         else f[i] = 1;`,
    );
    expectSameBits(new Rig(folder).check([{ source, options, runs: SOME_RUNS }], { flags: [] })[0]);
  });

  it("have the first row of a table tested, though its first mention is in a branch that is not taken", () => {
    const source = kernel(
      "first_row",
      "uint8_t **a, uint8_t *out, uint8_t *other, uint8_t *rare",
      `for (int j = p - 1; j >= 0; j--) {
         if (n > 99) rare[j] = a[0][j];
         for (int k = 1; k < m - 1; k++) other[j * m + k] = a[k][j], out[j] = a[0][k] + 1;
       }`,
    );
    const runs = [{ sizes: [9, 16, 8], overlap: [0, 1, -1] }, { sizes: [9, 16, 8] }];
    const [verdict] = new Rig(folder).check([{ source, options, runs }], { flags: [] });
    expect(verdict.fault).toBeUndefined();
    expect(verdict.runs.map(({ optimised }) => optimised)).toEqual([0, 1]);
  });

  it("do not search ahead for a place that turns out not to depend on the search", () => {
    const source = kernel(
      "no_search",
      "uint32_t a[][m]",
      `for (int i = 0; i < p; i++) {
         for (int j = 1; j < n - 1; j++) for (int k = 1; k < m - 1; k++) {}
         for (int j = (n - 1) - 1; j >= 1; j -= 2) a[j][1] = 1;
       }`,
    );
    const [{ fault }] = new Rig(folder).check([{ source, options, runs: SOME_RUNS }], { flags: [], level: "-O2" });
    expect(fault).toBeUndefined();
  });

  it("share no wavefront if they lie far apart along it, since it would visit all that lies between", () => {
    const nest = (at: string) => `for (int i = 0; i < p; i++) {
       if (a[${at}] < 0) b[i] = a[${at}];
       for (int j = 1; j < n - 1; j++) a[j] = (a[j] + a[j - 1]) * 0.3 + a[j + 1];
     }`;
    const cases = ["1", "i + 3"].map((at, number) => ({
      source: kernel(`far${number}`, "double *a, double *b", nest(at)),
      options,
      runs: SOME_RUNS,
    }));
    const verdicts = new Rig(folder).check(cases, { flags: [] });
    for (const verdict of verdicts) expectSameBits(verdict);
    expect(verdicts.map(({ strategies }) => strategies.some((name) => name.startsWith("wavefront")))).toEqual([
      true,
      false,
    ]);
  });
});

describeWith(RIG_NEEDS, "narrowed integers in rows of a fixed length", () => {
  const folder = scratchFolder();

  it("are stored at their own width where one lane is left over", () => {
    const rows = [
      [17, "uint8_t", "int"],
      [33, "int16_t", "int"],
      [17, "int32_t", "int64_t"],
    ];
    const cases = rows.map(([length, narrow, wide]) => ({
      source: kernel(
        `rows_of_${narrow}`,
        `${narrow} *c, const int16_t *a, const int16_t *b`,
        `for (int i = 0; i < n; i++) for (int j = 0; j < ${length}; j++) {
           ${wide} sum = 0;
           for (int k = 0; k < p; k++) sum += (${wide})a[i * p + k] * b[k * ${length} + j];
           c[i * 48 + j] = sum >> 4;
         }`,
      ),
      options: { processUnprofitable: false },
      runs: [{ sizes: [24, 0, 40] }],
    }));
    const flags = [`-march=${runnableCpus().at(-1)}`];
    for (const verdict of new Rig(folder).check(cases, { flags, level: "-O3" })) expectSameBits(verdict);
  });
});

describeWith(RIG_NEEDS, "a sum in partial results", () => {
  const folder = scratchFolder();

  it("reads the values of a tile around it whose loop of lanes has one iteration", () => {
    const source = kernel(
      "one_column",
      "uint32_t *c, const uint32_t *a, const uint32_t *b",
      `for (int j = 0; j < n; j++) for (int k = 0; k < p; k++) if (2 * k == j) {
         uint32_t t = b[j + k] / (a[k] | 1), s = 0;
         for (int l = 0; l < m; l++) s += a[l * p + k] ^ t;
         c[j * p + k] = s;
       }`,
    );
    const [verdict] = new Rig(folder).check([{ source, runs: SOME_RUNS }], { flags: [], target: "wasm32" });
    expectSameBits(verdict);
    expect(verdict.strategies).toEqual(expect.arrayContaining(["lanes", "reduction"]));
  });
});

describeWith(RIG_NEEDS, "a private table that the counter of the lanes subscripts", () => {
  const folder = scratchFolder();

  it("is neither read nor written by the lanes beyond the edge", () => {
    const cases = ["sum = own[j];", "own[j] = b[i];"].map((statement, at) => ({
      source: kernel(
        `own_element${at}`,
        "float *c, const float *a, const float *b",
        `for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) {
           float own[11], sum = 0;
           for (int e = 0; e < 11; e++) own[e] = a[e * ld + j];
           ${statement}
           for (int k = 0; k < 11; k++) sum = sum * own[k] + 1;
           c[i * ld + j] = sum;
         }`,
      ),
      runs: [3, 9, 11].map((m) => ({ sizes: [9, m, 1], ld: 20 })),
    }));
    for (const verdict of new Rig(folder).check(cases, { flags: [`-march=${runnableCpus().at(-1)}`] })) {
      expectSameBits(verdict);
      expect(verdict.strategies).toContain("lanes");
    }
  });
});

describeWith(RIG_NEEDS, "a loop over records that is left to LLVM", () => {
  const folder = scratchFolder();

  it.runIf(runnableCpus().includes("x86-64-v3"))("reads a field after the store to it that a condition guards", () => {
    const source = kernel(
      "guarded_field",
      "int16_t *b, const int32_t *e",
      `for (long j = 0; j < m; j++) {
         int16_t s = b[4 * j + 2] == 0 || b[4 * j + 2] == -1 ? 1 : b[4 * j + 1] / b[4 * j + 2];
         if (e[j]) b[4 * j] = s;
         int16_t product = (uint32_t)b[4 * j + 2] * s;
         b[4 * j + 1] = product > 0 ? s % product : s;
         b[4 * j + 3] = s && (int)j;
         b[4 * j + 2] = b[4 * j];
       }`,
    );
    const build = { flags: ["-march=x86-64-v3"], level: "-O3" };
    expectSameBits(new Rig(folder).check([{ source, runs: [{ sizes: [1, 49] }] }], build)[0]);
  });
});
