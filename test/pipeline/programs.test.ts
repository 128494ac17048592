/** The shapes of real programs' hot loops: each takes its fast version where it may, and keeps its bits. */

import { expect, it } from "vitest";
import { findScops, functionAnalyses, printModule } from "../../src/index.ts";
import { describeWith, scratchFolder } from "../helpers/oracles.ts";
import { functionOf, transformed } from "../transforms/support.ts";
import { compare, irOf, optimise } from "./support.ts";

const DATA = `#include <errno.h>
  #include <string.h>
  #define KERNEL __attribute__((noinline)) void
  float x[6000], y[6000], z[6000];
  static void show(void) {
    unsigned hash = errno, bits;
    for (int i = 0; i < 6000; i++) memcpy(&bits, y + i, 4), hash = hash * 31 + (y[i] == y[i] ? bits : 1);
    printf("%d %x\\n", errno, hash);
  }
  static void reset(void) {
    errno = 0;
    for (int i = 0; i < 6000; i++) x[i] = i % 17 + 0.3f, y[i] = i % 5, z[i] = 1.f / (i % 7 + 1);
  }`;

describeWith(["clang-22"], "from real programs,", () => {
  const folder = scratchFolder();
  /** Makes each call on fresh data, and gives how many took a fast version. */
  const runsOf = (kernel: string, calls: string[], options = {}) => {
    const main = `int main(void) { ${calls.map((call) => `reset(); ${call}; show();`).join("\n")} printf("%lld", runs); }`;
    const { expected, actual, runs } = compare(folder, `${DATA}\n${kernel}\n${main}`, { only: ["f"], ...options });
    expect(actual).toEqual(expected);
    return runs;
  };
  const FORCED = { processUnprofitable: true };

  it("a single loop calls pow once, unless that has an error to report in its turn", () => {
    const kernel = `KERNEL f(int n, const float *keep, int t) {
      for (int i = 0; i < n; i++) y[i] -= z[i] / sqrtf(x[i]) / (1 - powf(*keep, t));
    }`;
    const calls = ["0.9f}, 3", "0.f}, 3", "0.5f}, 1000", "2.f}, 1000"].flatMap((rest) =>
      ["", "x[7] = -1,"].map((spoil) => `${spoil} f(6000, &(float){${rest})`),
    );
    expect(runsOf(kernel, calls)).toBe(4);
  });

  it("a single loop reads its size and its arrays once, unless it overwrites them", () => {
    const kernel = `struct Image { unsigned char *to, *from; int size; } image;
      KERNEL f(struct Image *p) { for (int i = 0; i < p->size; i++) p->to[i] = p->from[i] >> 1 & 63; }`;
    const call = (to: string) => `image = (struct Image){(void *)${to}, (void *)x, 24000}; f(&image)`;
    expect(runsOf(kernel, [call("y"), `${call("&image.size").replace("(void *)x", "memset(z, 0, 99)")}`])).toBe(1);
  });

  it("a loop's step is not read where a test on an unsigned number keeps the original from it", () => {
    const kernel = `KERNEL f(int n, const unsigned *first, const unsigned *step) {
      unsigned s = first[0];
      for (int k = 0; k < n && s <= k; k++) s += step[0];
      y[0] = s;
    }`;
    expect(runsOf(kernel, ["f(9, &(unsigned){1u << 31}, 0)", "f(9, &(unsigned){0}, &(unsigned){2})"], FORCED)).toBe(1);
  });

  it("a single loop that LLVM can vectorise is not even copied", () => {
    const source =
      "struct V { float *p; int n; }; void f(struct V *v) { for (int i = 0; i < v->n; i++) v->p[i] *= 2; }";
    expect(optimise(irOf(source)).said.f).toMatch(/single loop/);
  });

  it("a callback is inlined where it is one of the file's functions", () => {
    const kernel = `struct Net { float (*squash)(float); };
      static float soft(float v) { return v / (1 + fabsf(v)); }
      static float ramp(float v) { return v > 900 ? v : 0; }
      static float loud(float v) { printf("%a\\n", v); return v; }
      KERNEL f(int n, const struct Net *net) {
        for (int i = 0; i < n; i++) {
          float sum = 0;
          for (int k = 0; k < n; k++) sum += x[i * n + k] * z[k];
          y[i] = net->squash(sum);
        }
      }`;
    const calls = ["soft", "ramp", "loud", "cosf"].map((name) => `f(70, &(struct Net){${name}})`);
    expect(runsOf(kernel, [...calls, "f(0, 0)"], FORCED)).toBe(3);
  });

  it("pixels whose size is a variable have a model for three and four bytes", () => {
    const kernel = `KERNEL f(int height, int width, int channels) {
        const unsigned char *in = (unsigned char *)x;
        unsigned char *out = (unsigned char *)y;
        for (int row = 0; row < height; row++)
          for (int at = 0; at < width; at++)
            for (int c = 0; c < channels; c++)
              out[(row * width + at) * channels + c] = in[(row * width + at) * channels + c] * 0.7f + 20;
      }
      int sizes[] = { 1, 3, 4, 5 };`;
    const runsFor = (at: number) => runsOf(kernel, [`f(9, 70, sizes[${at}])`]);
    expect([0, 1, 2, 3].map(runsFor)).toEqual([0, 1, 1, 0]);
  });

  it("a size too narrow for its likely value, or from a nest that has versions, gets none", () => {
    const kernel = `KERNEL f(int n, int moves, int step) {
        const unsigned char *in = (unsigned char *)x;
        int bytes = moves > 0, i;
        for (int row = 0; row < n; row++)
          for (int at = 0; at < n; at++) {
            const unsigned char *pixel = in + (row * n + at) * bytes;
            y[row * n + at] = pixel[0] + pixel[1] * 2 + pixel[2];
          }
        for (i = 0; i < n; i++)
          for (int j = 0; j < n; j++) for (int k = 0; k < n; k++) y[i * n + j] += x[i * n + k] * x[(k + j) * step];
        for (int l = 0; l < n; l++)
          for (int j = 0; j < n; j++) for (int k = 0; k < n; k++) y[l * n + j] += x[l * n + k] * x[k * i];
      }`;
    expect(runsOf(kernel, ["f(40, 0, 1)", "f(40, 1, 2)", "f(1, 1, 1)"], FORCED)).toBeGreaterThan(3);
  });

  it("tiles whose size is a variable have a model for the likely sizes", () => {
    const kernel = `int tile;
      KERNEL f(int n) {
        int ii, jj = -1;
        for (ii = 0; ii < n; ii += tile)
          for (jj = 0; jj < n; jj += tile)
            for (int i = ii; i < (ii + tile < n ? ii + tile : n); i++)
              for (int j = jj; j < (jj + tile < n ? jj + tile : n); j++) y[j * n + i] += x[i * n + j];
        y[0] = ii + jj;
      }`;
    const runsFor = (tile: number) => runsOf(kernel, [`tile = ${tile}; f(70)`], FORCED);
    // The other sizes have a fast version for one tile at a time.
    expect([32, 35].map(runsFor)).toEqual([1, 4]);
  });

  it.each([
    ["a count", "for (int t = 0; t < taps[i]; t++) sum += x[j * 100 + first[i] + t] * z[i * 8 + t];"],
    ["two ends", "for (int t = first[i]; t <= last[i]; t++) sum += x[j * 100 + t] * *w++;"],
  ])("a loop bounded by %s from tables runs to the greatest, unless they differ widely", (_, loop) => {
    const kernel = `int first[30], last[30], taps[30];
      KERNEL f(int h, int n) {
        for (int j = 0; j < h; j++)
          for (int i = 0; i < n; i++) {
            float sum = 0, *w = z + i * 8;
            ${loop}
            y[j * n + i] = sum;
          }
      }
      static void fill(int most) {
        for (int i = 0; i < 30; i++) first[i] = 2 * i, taps[i] = i == 7 ? most : 2 + i % 3, last[i] = first[i] + taps[i] - 1;
      }`;
    const calls = ["fill(5); f(19, 30)", "fill(2); f(3, 11)", "fill(0); f(3, 11)", "fill(30); f(19, 30)"];
    expect(runsOf(kernel, calls, FORCED)).toBe(2);
    const f = functionOf(
      transformed(irOf(`float x[6000], y[6000], z[6000]; ${kernel.replace("KERNEL", "void")}`), "canonicalise-loops"),
    );
    expect(findScops(f, functionAnalyses(f)).rejected).toEqual([]);
  });

  it("butterflies between buffers that take turns get the lanes that LLVM does not give them", () => {
    const kernel = `KERNEL f(int steps, int n, float *now, float *next) {
      for (int t = 0; t < steps; t++) {
        for (int i = 0; i < n; i++) next[2 * i] = now[i] + now[i + n], next[2 * i + 1] = now[i] - now[i + n];
        float *old = now;
        now = next, next = old;
      }
    }`;
    expect(runsOf(kernel, ["f(5, 1000, x, y)"])).toBe(1);
  });

  it("a branch that is said to be unlikely stays one in the original loops, with its weights", () => {
    const source = `int f(int n, const int *a) {
      int best = 0, at = 0;
      for (int i = 0; i < n; i++) if (__builtin_expect(a[i] > best, 0)) best = a[i], at = i;
      return at;
    }`;
    const ir = printModule(transformed(irOf(source), "canonicalise-loops"));
    expect(ir).not.toContain(" select ");
    expect(ir).toMatch(/"branch_weights", i32 1, i32 2000/);
  });

  it("neighbours chosen by ?: in three dimensions are cut only along the rows", () => {
    const kernel = `KERNEL f(int nx, int ny, int nz, float *now, float *next) {
      for (int s = 0; s < 4; s++) {
        for (int k = 0; k < nz; k++) for (int j = 0; j < ny; j++) for (int i = 0; i < nx; i++) {
          int at = i + j * nx + k * nx * ny;
          next[at] = 0.1f * (now[i == 0 ? at : at - 1] + now[i == nx - 1 ? at : at + 1] + now[j == 0 ? at : at - nx] +
            now[j == ny - 1 ? at : at + nx] + now[k == 0 ? at : at - nx * ny] + now[k == nz - 1 ? at : at + nx * ny]);
        }
        float *spare = now; now = next; next = spare;
      }
    }`;
    const sizes = ["37, 5, 3", "1, 4, 4", "9, 1, 2", "2, 2, 1"];
    expect(
      runsOf(
        kernel,
        sizes.map((size) => `f(${size}, y, x)`),
        FORCED,
      ),
    ).toBe(4);
  });

  it("a helper's nest is planned once, unless the loop around its call can join it", () => {
    const source = (other: string) => `void log_it(int);
      static void times(int n, float *y, const float *m, const float *x) {
        for (int i = 0; i < n; i++) { float s = 0; for (int k = 0; k < n; k++) s += m[i * n + k] * x[k]; y[i] = s; }
      }
      void f(int n, float *y, const float *m, const float *x) {
        for (int b = 0; b < n; b++) { times(n, y + b * n, m, x + b * n); ${other} }
        for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) printf("%f", y[i * n + j]);
        for (int i = 0; i < 2; i++) for (int j = 0; j < 2; j++) y[i + j]++;
      }`;
    const saidOf = (other: string) => optimise(irOf(`int printf(const char *, ...);${source(other)}`)).said.f;
    expect(saidOf("")).toMatch(/nest optimised/);
    expect(saidOf("log_it(b);")).not.toMatch(/nest optimised/);
  });
});
