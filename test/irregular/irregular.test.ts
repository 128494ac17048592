import { beforeAll, expect, it } from "vitest";
import { describeWith, scratchFolder } from "../helpers/oracles.ts";
import { Rig, runnableCpus } from "../nests/rig.ts";
import { expectSameBits, kernel, RIG_NEEDS } from "../optimise/kernels.ts";
import { irOf, optimise, outputOf } from "../pipeline/support.ts";
import { generateIrregular } from "./generate.ts";

const each = (name, arrays, body) => kernel(name, arrays, `for (int i = 0; i < n; i++) { ${body} }`);
const REALS = "float *out, const float *a, const float *t";

/** Each is worth doing without being forced. */
const GAINS = {
  "a loop that ends on data": each(
    "escape",
    "int32_t *out, const float *a",
    "float z = 0; int k = 0; while (k < m && z * z < 4) z = z * z + a[i], k++; out[i] = k;",
  ),
  "a loop with no bound, under a condition on the counter": each(
    "halve",
    "int32_t *out, const int32_t *a",
    "unsigned x = a[i], s = 0; if (i > 2) while (x > 1) s = s * 31 + x, x = x & 1 ? x / 4 : x / 2; out[i] = s;",
  ),
  "a return from two loops of a helper": `static float first(float x, int m) {
      for (int j = 0; j < m; j++) for (int k = 0; k < 5; k++) { x = x * x - 0.1f * k; if (x > 1) return j + x; }
      return -x;
    }\n${each("returns", REALS, "out[i] = first(a[i], m);")}`,
  "a search of a table": each(
    "search",
    REALS,
    `int low = 0, high = 40;
     while (high - low > 1) { int middle = (low + high) / 2; if (t[middle] > a[i]) high = middle; else low = middle; }
     out[i] += t[low] * t[low + 1];`,
  ),
  "a sort in a private array": each(
    "sort",
    REALS,
    `float w[5];
     for (int k = 0; k < 5; k++) w[k] = a[i + k];
     for (int k = 1; k < 5; k++) { float key = w[k]; int j = k; for (; j > 0 && w[j - 1] > key; j--) w[j] = w[j - 1]; w[j] = key; }
     out[i] = w[2];`,
  ),
  "a field that is summed while the others are read": `typedef struct { float x, y, density; } Particle;\n${each(
    "densities",
    "float *all",
    `Particle *at = (Particle *)all;
       at[i].density = 0;
       for (int j = 0; j < n; j++) { float d = at[j].x - at[i].x; for (int k = 0; k < m && d * d < 4; k++) d = d * d + at[j].y; at[i].density += d; }`,
  )}`,
  "a coordinate that grows by a step, beforehand": kernel(
    "stepped",
    "int32_t *out, const float *a",
    `float c = -a[0];
     for (int i = 0; i < n; i++, c += 0.013f) { float z = 0; int k = 0; while (k < m && z * z < 4) z = z * z + c, k++; out[i] = k; }
     keep_real(c);`,
  ),
  "a generator that all iterations share": kernel(
    "trials",
    "int32_t *out, const float *a",
    `unsigned seed = m; int total = 0;
     for (int i = 0; i < n; i++) {
       seed = seed * 1664525 + 1013904223;
       float c = (seed >> 8) * 0x1p-24f, z = 0; int k = 0;
       while (k < m && z * z < 4) z = z * z + c, k++;
       total += k;
     }
     keep_integer(seed), keep_integer(total);`,
  ),
  "a histogram with no bound on its index, of another type than its input": each(
    "binned",
    "int32_t *bins, const float *a",
    "float x = a[i]; int k = 0; while (k < m && fabsf(x) < 2) x = x * x * x + a[i], k++; bins[k]++;",
  ),
  "a sum of quotients, afterwards": kernel(
    "integral",
    "const float *a",
    `float sum = 0;
     for (int i = 0; i < n; i++) { float x = i * a[0]; sum += (1 + x * (2 + x * (3 + x))) / (1 + x * x * (5 + x * x)); }
     keep_real(sum);`,
  ),
  "a sum and a histogram, afterwards": kernel(
    "sums",
    "int32_t *bins, const float *a",
    `float sum = 0;
     for (int i = 0; i < n; i++) {
       float x = a[i]; int k = 0;
       for (; k < m && fabsf(x) < 2; k++) x = x * x * x + a[i];
       sum += x, bins[k & 15]++;
     }
     keep_real(sum);`,
  ),
};

describeWith(RIG_NEEDS, "lanes across irregular loops", () => {
  const folder = scratchFolder();
  const flags = [`-march=${runnableCpus().slice(0, 2).at(-1)}`];
  const options = { processUnprofitable: false };
  let rig: Rig;
  beforeAll(() => {
    rig = new Rig(folder);
  });
  const runs = [70, 97, 256].map((n, seed) => ({ sizes: [n, 12], seed }));

  it("keep the bits of each kind", () => {
    const verdicts = rig.check(
      Object.values(GAINS).map((source) => ({ source, runs, options })),
      { flags, level: "-O2" },
    );
    const kinds = Object.keys(GAINS).filter((_, at) => verdicts[at].strategies.includes("irregular"));
    expect(kinds).toEqual(Object.keys(GAINS));
    for (const verdict of verdicts) expectSameBits(verdict);
  });

  it("hand over to the original loop at the tile that looks up what the loop writes", () => {
    const source = each("chase", REALS, "out[i] += t[(int)(i > 150 ? i - 5 + 3 * a[i] : 300 + 9 * a[i])] * a[i];");
    const [verdict] = rig.check([{ source, runs: [{ sizes: [256], overlap: [0, 2, 0] }] }], { flags });
    expect(verdict.strategies).toContain("irregular");
    expectSameBits(verdict);
  });

  it.runIf(flags[0].endsWith("v3"))("leave the errno of the last iteration that sets one", () => {
    const calls = "out[i] = logf(a[i]) + expf(200 * t[i]) + sqrtf(a[i] + t[i]) + asinf(2 * t[i]);";
    const sources = [
      each("errors", REALS, calls),
      each("open_errors", REALS, `${calls} for (int k = 0; k < 9 && out[i] > 1; k++) out[i] *= 0.5f;`),
    ];
    const ties = Array.from({ length: 24 }, (_, seed) => ({ sizes: [40 + seed], seed, data: "ties" }));
    const verdicts = rig.check(
      sources.map((source) => ({ source, runs: ties })),
      { flags, level: "-O2" },
    );
    expect(verdicts[1].strategies).toContain("irregular");
    for (const verdict of verdicts) expectSameBits(verdict);
  });

  it.runIf(flags[0].endsWith("v3"))("take sincos in lanes, and leave the original loop one call of it", () => {
    const body = "float s, c; sincosf(a[i] / t[i], &s, &c); out[i] = s * t[i] - c;";
    const special = [1, 2].map((seed) => ({ sizes: [203], seed, data: "special" }));
    const [verdict] = rig.check([{ source: each("turn", REALS, body), runs: [...runs, ...special] }], { flags });
    expectSameBits(verdict);
    expect(rig.ir).toContain("@loopwright.__sincos_cosf.");
    expect(/^define void @turn\(.*?^}/ms.exec(rig.ir)[0].match(/@\w*sincos\w*/g)).toEqual(["@sincosf"]);
  });

  it("end when a condition on the counters keeps every lane out of a loop with no bound", () => {
    const source = each(
      "kept_out",
      "int32_t *out, const int32_t *a",
      `unsigned s = 0;
       for (int j = i - 3; j < i + 2; j++)
         for (unsigned x = a[i] & 255; x != 0; x >>= 1) { s = s * 31 + x; if (j == p) goto done; }
       done: out[i] = s;`,
    );
    const runs = [-1, 5, 200].map((p) => ({ sizes: [70, 0, p] }));
    const [verdict] = rig.check([{ source, runs }], { flags });
    expect(verdict.strategies).toContain("irregular");
    expectSameBits(verdict);
  });

  it.runIf(runnableCpus().includes("x86-64-v4"))("read narrow entries beside a hole in their table", () => {
    const original = irOf(
      `#include <stdio.h>
       #include <sys/mman.h>
       #define WALK(name, type) void name(int n, const type *table, const int *at, float *restrict out) { \\
         for (int i = 0; i < n; i++) { \\
           float x = 0; \\
           for (int k = 0; k < 30 && x < 100; k++) x = x * 1.1f + table[at[i]] / (k + 1.f); \\
           out[i] = x; \\
         } \\
       }
       typedef unsigned short __attribute__((aligned(1))) Pair;
       WALK(bytes, unsigned char)
       WALK(pairs, Pair)
       int at[256];
       float out[256];
       int main(void) {
         unsigned char *pages = mmap(0, 3 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
         for (int i = 0; i < 3 * 4096; i++) pages[i] = i * 7 + i / 256;
         mprotect(pages + 4096, 4096, PROT_NONE);
         for (int size = 1; size <= 2; size++)
           for (int shift = 0; shift < 4; shift++)
             for (int beyond = 1; beyond <= 5; beyond += 4) {
               int last = (4096 - shift) / size - 1, first = (8192 - shift + size - 1) / size;
               for (int i = 0; i < 256; i++) at[i] = i % 3 ? last - i % 5 : first + i % beyond;
               if (size == 1) bytes(256, pages + shift, at, out);
               else pairs(256, (Pair *)(pages + shift), at, out);
               for (int i = 0; i < 256; i++) printf("%a\\n", out[i]);
             }
       }`,
      "-march=x86-64-v4",
    );
    const { ir } = optimise(original, { only: ["bytes", "pairs"] });
    const loops = ir.split("\ndefine ").filter((text) => /^.*\.loops\(/.test(text));
    expect(loops.map((text) => /masked\.gather\.v\d+i32/.test(text))).toEqual([true, true]);
    expect(outputOf(folder, ir, "-O2")).toBe(outputOf(folder, original));
  });

  it.runIf(flags[0].endsWith("v3"))("keep a debt for idle lanes from call to call, and none for busy ones", () => {
    const original = irOf(
      `#include <stdio.h>
       extern long debt;
       void escape(int n, const float *a, int *restrict out) {
         for (int i = 0; i < n; i++) {
           float z = 0;
           int k = 0;
           while (k < 300 && z * z < 4) z = z * z + a[i], k++;
           out[i] = k;
         }
       }
       float a[128];
       int out[128];
       int main(void) {
         for (int period = 1; period <= 128; period *= 128) {
           for (int i = 0; i < 128; i++) a[i] = i % period ? 3 : 0.1f;
           for (int call = 0; call < 50; call++) escape(128, a, out);
           printf("%d %d %d\\n", out[0], out[127], debt < -32 * 1000);
         }
       }`,
      ...flags,
    );
    const { ir } = optimise(original, { only: ["escape"], versions: ["own"] });
    const exposed = ir.replace(/^@debt = .*/m, "").replaceAll("@debt", "@loopwright.debt");
    expect(outputOf(folder, exposed, "-O2").trim().split("\n")).toEqual(["300 300 0", "300 1 1"]);
  });

  it("stay out of a sparse matrix times a vector", () => {
    const source = each(
      "sparse",
      `${REALS}, const uint8_t *first, const uint8_t *column`,
      "float sum = 0; for (int k = first[i]; k < first[i + 1]; k++) sum += a[k] * t[column[k]]; out[i] = sum;",
    );
    for (const cpu of runnableCpus())
      expectSameBits(rig.check([{ source, runs, options }], { flags: [`-march=${cpu}`] })[0], "original");
  });

  it("are no more than libm's formulas take", () => {
    const source = `#include <math.h>
      void partials(int n, int m, float *out, const float *gain, const float *omega) {
        for (int i = 0; i < n; i++) {
          float sum = 0;
          for (int p = 0; p < m; p++) sum += gain[p] * sinf(omega[p] * i);
          out[i] = sum;
        }
      }`;
    const { ir, said } = optimise(irOf(source, "-march=x86-64-v4"));
    expect(said.partials).toContain("64 lanes along i");
    expect(ir).toContain("@loopwright.sinf.");
  });

  it("stay out of walks along lists and probes of a hash table, whose steps are nothing but gathers", () => {
    const source = `void lists(int n, const int *first, const int *next, const double *c, double *out) {
        for (int i = 0; i < n; i++) { double x = 0; for (int k = first[i]; k >= 0; k = next[k]) x += c[k]; out[i] = x; }
      }
      void probes(int n, unsigned mask, const unsigned *keys, const unsigned *wanted, int *out) {
        for (int i = 0; i < n; i++) {
          unsigned k = wanted[i] * 2654435761u >> 8 & mask;
          while (keys[k] && keys[k] != wanted[i]) k = (k + 1) & mask;
          out[i] = k;
        }
      }`;
    expect(optimise(irOf(source, "-march=x86-64-v4")).ir).not.toContain(".loops");
  });

  it("stay out of loops that count bits, and of a sum that a cheap test may skip", () => {
    const source = `void lengths(int n, const unsigned *a, int *out) {
        for (int i = 0; i < n; i++) { int bits = 0; for (unsigned x = a[i]; x; x >>= 1) bits++; out[i] = bits; }
      }
      void ones(int n, const unsigned *a, int *out) {
        for (int i = 0; i < n; i++) { int bits = 0; for (unsigned x = a[i]; x; x &= x - 1) bits++; out[i] = bits; }
      }
      double sparse(int n, const double *a, const double *b) {
        double s = 0;
        for (int i = 0; i < n; i++) if (a[i] != 0) s += a[i] / (a[i] + b[i]) / (1 + b[i] * b[i]);
        return s;
      }`;
    expect(optimise(irOf(source, "-march=x86-64-v4")).ir).not.toContain(".loops");
  });

  it("stay out of a sum that takes as long as its terms", () => {
    const source = `double b[6], one;
      double series(int n, double x) {
        double s = 0;
        for (int i = 1; i < n; i++) {
          double w = i * x * (i * x);
          s = s + w * (w * (w * (w * (w * (b[5] * w + b[4]) + b[3]) + b[2]) + b[1]) + b[0]) + one;
        }
        return s;
      }`;
    expect(optimise(irOf(source, "-march=x86-64-v4")).ir).not.toContain("series.loops");
  });

  it("stay out of a nest whose inner loop LLVM vectorises", () => {
    const source = `void normalise(int n, int t, double ***cube, double sum) {
      for (int i = 1; i <= n; i++) for (int j = 1; j <= n; j++) cube[t][i][j] /= sum;
    }`;
    expect(optimise(irOf(source, "-march=x86-64-v4")).said.normalise).toMatch(/already good/);
  });

  it("keep the bits of generated loops", () => {
    const builds = [{ flags }, { flags: ["-ffp-contract=off"], target: "wasm32" }];
    const verdicts = builds.flatMap((build, file) =>
      rig.check(
        Array.from({ length: 8 }, (_, at) => generateIrregular(8 * file + at)),
        build,
      ),
    );
    expect(verdicts.flatMap(({ fault }, seed) => (fault ? `seed ${seed}: ${fault}` : []))).toEqual([]);
    expect(verdicts.filter(({ strategies }) => strategies.includes("irregular")).length).toBeGreaterThan(8);
  });
});
