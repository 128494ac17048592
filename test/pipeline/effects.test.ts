/** What a nest leaves behind besides its arrays: the values that are read after its loops, and `errno`. */
import { expect, it } from "vitest";
import { describeWith, scratchFolder } from "../helpers/oracles.ts";
import { functionOf, shapeOf, transformed } from "../transforms/support.ts";
import { compare, irOf, optimise, outputOf } from "./support.ts";

const LOOPS = [
  "for (k = i; k < p; k += 3)",
  "for (k = i; k <= p; k += 7)",
  "for (k = p; k > i; k -= 3)",
  "for (k = p; k >= 2 * i; k -= 5)",
  "for (k = 3 * i; k < p + j; k += 4)",
  "for (k = i; 3 * k < p; k++)",
  "for (k = i; k < p && k < 2 * j; k += 6)",
  "for (k = j; k > i; k--)",
  "for (k = 2; k < p; k += step)",
];

describeWith(["clang-22"], "after an optimised nest", () => {
  const folder = scratchFolder();

  it("counters, running indices and pointers are right for any step and direction, and for no iterations", () => {
    const kernels = LOOPS.map(
      (loop, at) => `static void f${at}(int n, int p, int step, double *c, long *left) {
        int i = -1, j = -2, k = -3;
        for (i = 0; i < n; i++)
          for (j = 0; j < n; j++) {
            double s = 0;
            const double *walk = a;
            int used = 0;
            ${loop} s += a[k] * *walk, walk += 2, used++;
            c[i * n + j] = s;
            left[i * n + j] = k + 1000 * used + 1000000 * (walk - a);
          }
        printf("%d %d %d", i, j, k);
      }`,
    );
    const { expected, actual, runs } = compare(
      folder,
      `double a[400], c[144]; long left[144];
       ${kernels.join("\n")}
       void (*volatile all[])(int, int, int, double *, long *) = { ${LOOPS.map((_, at) => `f${at}`)} };
       int main(void) {
         for (int f = 0; f < ${LOOPS.length}; f++)
           for (int p = 2; p < 30; p += 3) {
             all[f](12, p, 3, c, left);
             for (int at = 0; at < 144; at++) printf(" %ld", left[at]);
             puts("");
           }
         printf("%lld", runs);
       }`,
      { processUnprofitable: true },
    );
    expect(actual).toEqual(expected);
    expect(runs).toBeGreaterThanOrEqual(LOOPS.length * 10);
  });

  it("the loops that run under floating-point traps keep their arithmetic under its conditions", () => {
    const source = `void f(int n, float *a, float *out) {
      for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) { float x = a[j * n + i]; out[j * n + i] = x == 0 ? 0 : 1 / x; }
    }`;
    const canonical = functionOf(transformed(irOf(source), "canonicalise-loops"));
    expect(shapeOf(canonical)).toMatch(/\| fdiv br \|/);
  });

  it("errno is untouched by calls in branches that were not taken, even once LLVM has been over the code", () => {
    const arms = ["s > 0 ? log(s) : exp(-s * s)", "s > 1 ? log10(s) : s", "s > 0 ? sqrt(s) : 0", "s > 0 ? log2(s) : 1"];
    const kernels = arms.map(
      (arm, at) => `__attribute__((noinline)) void f${at}(int n, double *a, double *b, double *c) {
        for (int i = 0; i < n; i++)
          for (int j = 0; j < n; j++) {
            double s = 0;
            for (int k = 0; k < n; k++) s += a[i * n + k] * b[k * n + j];
            c[i * n + j] = ${arm};
          }
      }`,
    );
    const calls = arms.map((_, at) => `errno = 0; f${at}(n, a, b, c); printf("%d %a\\n", errno, c[1]);`);
    const { expected, actual, runs } = compare(
      folder,
      `#include <errno.h>
       double a[1600], b[1600], c[1600]; volatile int n = 40;
       ${kernels.join("\n")}
       int main(void) {
         for (int i = 0; i < 1600; i++) a[i] = 0.1, b[i] = i % 2 ? 1 : -1;
         ${calls.join("\n")}
         printf("%lld", runs);
       }`,
      {},
      "-O2",
    );
    expect(actual).toEqual(expected);
    expect(runs).toBe(arms.length);
  });

  // Only with a C library that we know can lanes keep `errno` in order by themselves.
  it.each(["x86_64-linux-gnu", "x86_64-pc-linux"])("errno is that of the last call that failed, for %s", (target) => {
    const original = irOf(
      `#include <errno.h>
       #include <math.h>
       #include <stdio.h>
       void columns(int n, int m, double *a) {
         for (int j = 0; j < m; j++)
           for (int i = 0; i < n; i++) a[i * m + j] = i & 1 ? log(a[i * m + j] * 0) : acos(a[i * m + j]);
       }
       void lanes(int n, const double *a, double *b) {
         for (int i = 0; i < n; i++) {
           double x = log(a[i] - 0.5 * (i & 1)) + exp(a[i] * 400);
           for (int k = 0; k < 9 && x < 4; k++) x = x * x + 0.3;
           b[i] = x;
         }
       }
       double a[120], b[120];
       int main(void) {
         for (int at = 0; at < 120; at++) {
           for (int i = 0; i < 120; i++) a[i] = i == at ? 2 : i % 40 == 39 ? NAN : 0.5;
           errno = 0, columns(3, 40, a), printf("%d ", errno);
           for (int i = 0; i < 120; i++) a[i] = i == at ? 2 : i == at + 1 ? -1 : 1;
           errno = 0, lanes(120, a, b), printf("%d\\n", errno);
         }
       }`,
      `--target=${target}`,
      "-fmath-errno",
    );
    const { ir, said } = optimise(original, { processUnprofitable: true, only: ["columns", "lanes"] });
    expect(said.columns).toContain("optimised in columns");
    expect(ir.includes("@loopwright.errno.")).toBe(target.endsWith("gnu"));
    expect(outputOf(folder, ir)).toBe(outputOf(folder, original));
  });
});

describeWith(["clang-22"], "allocated memory", () => {
  const folder = scratchFolder();

  it("may take another type in a nest that reads it at indices from data", () => {
    const { expected, actual, runs } = compare(
      folder,
      `#include <stdlib.h>
       void signs(int n, const float *reals, int *flags, const int *rows) {
         for (int j = 0; j < n - 1; j++)
           for (int i = 0; i < n; i++) flags[i * n + j] = reals[rows[i] * n + j + 1] > 0.5f;
       }
       int rows[40];
       int main(void) {
         float *block = malloc(4 * 1600);
         for (int i = 0; i < 1600; i++) block[i] = i % 3, rows[i % 40] = i * 7 % 40;
         int *outputs[] = {malloc(4 * 1600), (int *)block};
         for (int k = 0; k < 2; k++) {
           signs(40, block, outputs[k], rows);
           for (int i = 0; i < 1600; i++) if (i % 40 < 39) printf("%d\\n", outputs[k][i]);
         }
         printf("%lld", runs);
       }`,
      { only: ["signs"] },
    );
    expect(actual).toEqual(expected);
    expect(runs).toBe(1);
  });
});
