/** The calls of `pow` that LLVM replaces give what clang's own optimised code gives, whichever loops run. */
import { expect, it } from "vitest";
import { describeWith, scratchFolder } from "../helpers/oracles.ts";
import { runnableCpus } from "../nests/rig.ts";
import { irOf, optimise, outputOf } from "../pipeline/support.ts";

const KNOWN = [
  "pow(x, 2)",
  "pow(x, -1)",
  "pow(x, 0.5)",
  "pow(i * 77, 0.5)",
  "pow(2, x)",
  "pow(8, x)",
  "powf(0.25f, x)",
  "pow(10, x)",
];
/** LLVM learns `y` only as it inlines the function. */
const LATE = { "pow(x, y)": [2, -1, 0.5, 1.7], "pow(y, x)": [8, 3] };
const ORDINARY_LATE_CALLS = 2;

const loop = (name: string, term: string) => `
  static void ${name}(int n, double y) {
    for (int i = 0; i < n; i++) { double x = in[i]; out[i] = ${term} * exp(-x); }
  }`;
const calls = [
  ...KNOWN.map((term) => [term, 0] as const),
  ...Object.entries(LATE).flatMap(([term, values]) => values.map((y) => [term, y] as const)),
];
const SOURCE = `#include <math.h>
  #include <stdio.h>
  long long runs;
  double in[20000], out[20000];
  volatile int count = 20000;
  ${calls.map(([term], at) => loop(`f${at}`, term)).join("")}
  static void show(void) {
    unsigned long hash = 0;
    for (int i = 0; i < sizeof out; i++) hash = hash * 31 + ((unsigned char *)out)[i];
    printf("%lx\\n", hash);
  }
  ${calls.map(([, y], at) => `void call${at}(void (*then)(void)) { f${at}(count, ${y}); then(); }`).join("\n")}
  int main(void) {
    for (int i = 0; i < 20000; i++) in[i] = 0.0012345 * (i + 1);
    ${calls.map((_, at) => `call${at}(show);`).join(" ")}
    printf("%lld", runs);
  }`;

describeWith(["clang-22"], "powers with a special argument", () => {
  const folder = scratchFolder();

  it.runIf(runnableCpus().includes("x86-64-v3")).each(["-fmath-errno", "-fno-math-errno"])("under %s", (flag) => {
    const original = irOf(SOURCE, "-march=x86-64-v3", flag);
    const only = calls.map((_, at) => `f${at}`);
    const { ir } = optimise(original, { countRunsIn: "runs", only, processUnprofitable: true });
    const [expected, actual] = [original, ir].map((text) => outputOf(folder, text, "-O2").split("\n"));
    expect(Number(actual.pop())).toBe(KNOWN.length + ORDINARY_LATE_CALLS);
    expect(actual).toEqual(expected.slice(0, -1));
  });

  it("stay where the program has an exp2 of its own", () => {
    const source = `int exp2(int); double pow(double, double);
      int f(int n, double *a) { for (int i = 0; i < n; i++) a[i] = pow(2, a[i]); return exp2(n); }`;
    const { ir, said } = optimise(irOf(source), { processUnprofitable: true });
    expect(said.f).toMatch(/^loop nest optimised/);
    expect(ir).not.toMatch(/call double @exp2/);
  });
});
