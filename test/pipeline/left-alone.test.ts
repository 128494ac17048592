/** What is not on the lists of the canonicaliser and the modeller, what pragmas forbid, and what users skip. */
import { expect, it } from "vitest";
import { isNamed } from "../../src/analysis/source-names.ts";
import { describeWith } from "../helpers/oracles.ts";
import { irOf, optimise } from "./support.ts";

const product = ({ name = "f", type = "double", input = type, outer = "", inner = "", term = "b[k * n + j]" } = {}) => `
  void ${name}(int n, ${type} *c, const ${input} *a, const ${type} *b) {
    ${outer}
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) {
        ${type} s = 0;
        ${inner}
        for (int k = 0; k < n; k++) s += a[i * n + k] * ${term};
        c[i * n + j] = s;
      }
  }`;

const OPTIMISED = /^loop nest optimised/;
const X86 = "--target=x86_64-linux-gnu";
const ARM = "--target=aarch64-linux-gnu";
const saidOf = (source: string, ...flags: string[]) => optimise(irOf(source, X86, ...flags)).said.f;

describeWith(["clang-22"], "a nest", () => {
  it.each([
    ["a function's attribute", "{ nounwind", '{ "novel" nounwind', /the attribute novel/],
    ["a coroutine", "{ nounwind", "{ presplitcoroutine nounwind", /presplitcoroutine/],
    ["a target feature", "+sse2", "+sse2,+novel", /the target feature \+novel/],
    ["an architecture", '"x86_64-', '"novel-', /the architecture novel/],
    ["metadata", /(= load double, ptr %arrayidx, align 8)/, "$1, !novel !0", /the metadata !novel/],
    ["a hint for one access", /(store double \S+ ptr %arrayidx\d+, align 8)/, "$1, !nontemporal !0", /nontemporal/],
    ["a bundle", /(= call double @llvm.fmuladd.*\))/, '$1 [ "novel"() ]', /the operand bundle "novel"/],
    ["a loop's property", "llvm.loop.mustprogress", "llvm.loop.novel", /novel/],
  ])("is left alone for %s that is on no list", (_, from, to, reason) => {
    const ir = irOf(product(), X86);
    expect(optimise(ir).said.f).toMatch(OPTIMISED);
    const after = optimise(ir.replace(from, to));
    expect(after.said.f).toMatch(reason);
    expect(after.ir).not.toContain("phi");
  });

  it.each([
    ["another address space", product({ input: "__seg_gs double" }), [], /address space 256/],
    ["x87 arithmetic", product(), ["-m32", "-march=i686"], /x87 arithmetic/],
    ["long double", product({ type: "long double" }), [], /x86_fp80/],
    ["a round of the program's own", `int round(int);${product({ term: "round(j)" })}`, [], /unknown code|calls round/],
    ["a sqrt of another type", `float sqrt(float);${product({ term: "sqrt(j)" })}`, [], /unknown code|calls sqrt/],
    ["a sum that LLVM would split", product({ term: "b[j * n + k]" }), [ARM], /rounds it otherwise/],
    ["vectorize(disable)", product({ inner: "#pragma clang loop vectorize(disable)" }), [], /vectorize\(disable\)/],
    ["distribute(disable)", product({ inner: "#pragma clang loop distribute(disable)" }), [], /distribute\(disable\)/],
    ["vectorize(enable) on a sum", product({ inner: "#pragma clang loop vectorize(enable)" }), [], /reorder/],
    ["a SIMD reduction", product({ inner: "#pragma omp simd reduction(+: s)" }), ["-fopenmp-simd"], /reorder/],
  ])("is left alone for %s", (_, source, flags, reason) => {
    const said = saidOf(source, ...flags);
    expect(said).toMatch(reason);
    expect(said).not.toMatch(/nest optimised/);
  });

  it.each([
    ["32 bits with SSE2", product(), ["-m32", "-msse2"]],
    ["integers beside an x87", product({ type: "int" }), ["-m32", "-march=i686"]],
    ["a sum down a column on AArch64", product(), [ARM]],
    ["no contraction on AArch64", product({ term: "b[j * n + k]" }), [ARM, "-ffp-contract=off"]],
    ["a pragma on an exact sum", product({ type: "int", inner: "#pragma clang loop vectorize(enable)" }), []],
    ["the newest processors", product(), ["-march=diamondrapids", "-fstack-protector-all", "-fcf-protection", "-pg"]],
    ["Apple's processors", product(), ["--target=arm64-apple-macos", "-mcpu=apple-m4"]],
    ["Windows", product(), ["--target=x86_64-pc-windows-msvc", "-march=znver5"]],
  ])("is optimised with %s", (_, source, flags) => {
    expect(saidOf(source, ...flags)).toMatch(OPTIMISED);
  });

  it("is not jammed along a loop that must stay rolled", () => {
    const isJammed = /unroll-and-jam of i /;
    expect(saidOf(product())).toMatch(isJammed);
    expect(saidOf(product({ outer: "#pragma nounroll" }))).not.toMatch(isJammed);
  });

  it.each([
    ["regular", (pragma: string) => product().replace("for (int j", `\n${pragma}\nfor (int j`)],
    [
      "irregular",
      (pragma: string) => `void f(int n, const double *a, double *out) {
         ${pragma}
         for (int i = 0; i < n; i++) {
           double z = a[i];
           for (int k = 0; k < 100 && z < 5; k++) z = z * 0.999 + 0.01 / (z * z + 1);
           out[i] = z;
         }
       }`,
    ],
  ])("gets one register of lanes along a %s loop that must not be interleaved", (_, source) => {
    const lanesWith = (pragma: string) => Number(/(\d+) lanes/.exec(saidOf(source(pragma), "-march=haswell"))[1]);
    expect(lanesWith("")).toBeGreaterThan(4);
    expect(lanesWith("#pragma clang loop interleave(disable)")).toBe(4);
  });

  it("says so where only the price keeps an irregular loop from lanes", () => {
    const source = `void f(int n, const float *restrict x, const int *restrict lengths, float *restrict medians) {
      for (int i = 0; i < n; i++) {
        float sorted[8];
        for (int k = 0; k < lengths[i]; k++) {
          int at = k;
          for (; at > 0 && sorted[at - 1] > x[i * 8 + k]; at--) sorted[at] = sorted[at - 1];
          sorted[at] = x[i * 8 + k];
        }
        medians[i] = sorted[lengths[i] / 2];
      }
    }`;
    expect(saidOf(source, "-march=haswell")).toMatch(/in lanes would gain too little/);
  });

  it("gets lanes around the searches of C++'s library", () => {
    const source = `#include <algorithm>
      extern "C" void f(int n, int m, const double *table, const double *x, int *out) {
        for (int i = 0; i < n; i++) out[i] = std::lower_bound(table, table + m, x[i]) - table;
      }`;
    expect(optimise(irOf(source, "-xc++"), { processUnprofitable: true }).said.f).toMatch(/lanes along i/);
  });

  it("keeps a test for a constant that an error depends on", () => {
    const check = "for (int r = 0; r < 40; r++) { if (!__builtin_constant_p(r * 2)) not_constant(); c[r] += n; }";
    const source = `_Noreturn void not_constant(void); ${product({ outer: check })}`;
    const { ir, said } = optimise(irOf(source, X86));
    expect(said.f).toMatch(/nest optimised/);
    expect(ir).toMatch(/call i1 @llvm.is.constant/);
  });

  it("is left alone in a funclet, and optimised after one", () => {
    const nest = product().replace(/^[^{]*/, "");
    const head = `void risky(); extern "C" void f(int n, double *c, const double *a, const double *b)`;
    const flags = ["-xc++", "--target=x86_64-pc-windows-msvc"];
    expect(saidOf(`${head} { try { risky(); } catch (...) ${nest} }`, ...flags)).toMatch(/handler or a clean-up/);
    expect(saidOf(`${head} { try { risky(); } catch (...) {} ${nest} }`, ...flags)).toMatch(OPTIMISED);
  });

  it("reads a field in advance only within the granule that tagged memory protects", () => {
    const source = `typedef struct { double gain, offset, knee; } Curve;
      void f(int n, const Curve *s, float *restrict out, const float *in) {
        for (int j = 0; j < n; j++)
          for (int i = 0; i < n; i++) {
            float v = in[i * n + j] * s->gain + s->offset;
            out[i * n + j] = v > 1 ? v * s->knee : v;
          }
      }`;
    const maskOn = (target: string) =>
      /and i64 \S+, (\d+)\n.*icmp uge i64 \S+, 8/.exec(optimise(irOf(source, target)).ir);
    expect([maskOn(X86)?.[1], maskOn(ARM)?.[1]]).toEqual(["4095", "15"]);
  });

  it("is skipped by its source's name, also where it would be inlined", () => {
    const source = `namespace la { template <class T> struct Matrix { static ${product({ name: "times", type: "T" })} }; }
      extern "C" void f(int n, float *c, float *a) { for (int t = 0; t < n; t++) la::Matrix<float>::times(n, c, a, a); }`;
    const ir = irOf(source, "-xc++", X86);
    const count = (options) => Object.values(optimise(ir, options).said).filter((said) => OPTIMISED.test(said)).length;
    expect([{}, { skip: ["Matrix::times"] }, { only: ["times"] }, { skip: ["Matrix"] }].map(count)).toEqual([
      2, 0, 1, 2,
    ]);
  });
});

it.each([
  ["blur", "blur", "lur"],
  ["blur.omp_outlined", "blur", "omp_outlined"],
  ["_ZL4blurPfi", "blur", "Pfi"],
  ["_Z4blurI5ImageEvRT_", "blur<Image>", "Image"],
  ["_ZNK2la6MatrixISt7complexIdELi4EE5timesERKS3_", "la::Matrix::times", "complex::times"],
  ["_ZN12_GLOBAL__N_14stepB5cxx11Ev", "step", "cxx11"],
  ["_ZN4GridC2Ei", "Grid::Grid", "Ei"],
  ["_ZNK4GridmlERKS_", "Grid::operator*", "Grid"],
  ["_ZZ5solvePdENK3$_0clEi", "solve", "cl"],
  ["_ZN5image4blur17h0123456789abcdefE", "image::blur", "image"],
  ["?times@?$Matrix@M@la@@SAXH@Z", "la::Matrix::times", "la"],
  ["_QMgridPrelax", "grid::relax", "grid"],
])("%s is named %s, and not %s", (symbol, right, wrong) => {
  expect([symbol, right, wrong].map((name) => isNamed(symbol, name))).toEqual([true, true, false]);
});
