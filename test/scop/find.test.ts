import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { parseModule } from "../../src/ir/index.ts";
import { functionAnalyses, PassManager } from "../../src/pass/index.ts";
import { findScops, splitScop } from "../../src/scop/find.ts";
import { scopUnit } from "../../src/scop/passes.ts";
import { printScop } from "../../src/scop/print.ts";
import { canonicaliseLoops } from "../../src/transforms/canonicalise.ts";
import { describeWith, scratchFolder } from "../helpers/oracles.ts";
import { irOf, UNOPTIMISED } from "./harness.ts";

const EACH = "for (int i = 0; i < n; i++)";
const BOTH = `${EACH} for (int j = 0; j < m; j++)`;

const MODELS = {
  product: `${BOTH} { double sum = 0; for (int k = 0; k < n; k++) sum += b[i * n + k] * b[k * m + j]; a[i * m + j] = sum; }`,
  nestedSum: `${EACH} { double sum = b[i]; for (int j = 0; j < m; j++) for (int k = 0; k < m; k++) if (k != j + m) sum += b[j * m + k]; a[i] = sum; }`,
  hoisted: `${EACH} { double scaled = 2 * b[i]; for (int j = 0; j < m; j++) a[i * m + j] += scaled; }`,
  hoistedDivision: `${EACH} { double scaled = 2 / b[i]; for (int j = 0; j < m; j++) a[i * m + j] += scaled; }`,
  bothArms: `${BOTH} if (x[j] > 0) a[i * m + j] = b[j]; else if (x[j] < 0) a[i * m + j] = -b[j]; else a[i * m + j] += 1;`,
  minimum: `${EACH} { x[i] = 99; for (int j = 0; j < m; j++) if (i * j < x[i]) x[i] = i * j; }`,
  asserted: `${EACH} { assert(x[i] >= 0); for (int j = 0; j < m; j++) a[i * m + j] += b[j]; }`,
  mayWrite: `${BOTH} if (b[j] > 0) a[i * m + j] = 1;`,
  neighbours: `${BOTH} a[i * m + j] = 0; ${EACH} x[i] = 0; other(); ${BOTH} a[i * m + j] += 1;`,
  reshaped: `${BOTH} a[i * m + j] = b[j]; ${EACH} for (int j = 0; j < n; j++) a[i * n + j] += b[i];`,
  twoRowLengths: `${BOTH} a[i * m + j] = a[i * n + j];`,
  innerRuns: `${EACH} { for (int j = 0; j < m; j++) a[j] += 1; for (int j = 0; j < m; j++) x[j] += 1; other(); for (int j = 0; j < m; j++) a[j] *= 2; }`,
};

const REASONS = {
  call: `${BOTH} other();`,
  volatile: `${BOTH} *(volatile double *)a = 1;`,
  "early-exit": `${EACH} { if (a[i] < 0) break; a[i] = 1; }`,
  "no-bound": "while (a[0] < 100) a[0] *= 2;",
  "wide-counter": `${EACH} for (__int128 j = 0; j < m; j++) a[j] += 1;`,
  "data-bound": `${EACH} for (int j = 0; j < x[i]; j++) a[j] += 1;`,
  "non-affine-bound": `${EACH} for (int j = 0; j < i * m; j++) a[j] += 1;`,
  "changing-pointer": `${EACH} (x[i] ? a : (double *)b)[i] = 1;`,
  "unbounded-index": `${BOTH} a[x[i * m + j]] += b[j];`,
  "conditional-load": `${BOTH} if (b[j] > 0) (*(double **)x)[i] = 1;`,
  "block-operation": `${EACH} memmove(a + i, a, m * sizeof *a);`,
  "error-exit": `${BOTH} { a[j] += 1; assert(a[j] < 9); }`,
  errno: `${BOTH} { a[j] = sqrt(b[j]); x[j] = errno; }`,
  "stack-array": `${EACH} { double row[m]; for (int j = 0; j < m; j++) row[j] = j; a[i] = row[1]; }`,
  "unsupported-type": `${EACH} ((double __attribute__((vector_size(128))) *)a)[i] *= 2;`,
  "too-large": `${EACH} { ${"a[i] += b[x[i]]; x[i]++; ".repeat(400)} }`,
};

describeWith(["clang-22"], "finding SCoPs", () => {
  const folder = scratchFolder();
  const identifier = (name) => `f_${name.replaceAll("-", "_")}`;
  let text = "";
  function moduleOf(name) {
    if (text === "") {
      const functions = Object.entries({ ...MODELS, ...REASONS }).map(
        ([key, body]) => `void ${identifier(key)}(int n, int m, double *a, const double *b, int *x) { ${body} }`,
      );
      writeFileSync(
        join(folder, "nests.c"),
        `#include "driver.h"\n#include <errno.h>\nvoid other(void);\n${functions.join("\n")}`,
      );
      text = irOf(join(folder, "nests.c"), UNOPTIMISED);
    }
    const module = parseModule(text, { lazy: true });
    const fn = module.getFunction(identifier(name));
    canonicaliseLoops(fn);
    return { module, fn };
  }
  function find(name, options = {}) {
    const { fn } = moduleOf(name);
    return findScops(fn, functionAnalyses(fn), options);
  }
  const scalarsOf = (name) =>
    find(name)
      .scops[0].arrays.filter(({ kind }) => kind === "private")
      .map(({ depth }) => depth);
  const operationsOf = (name) => find(name).scops[0].statements.at(-1).operations;
  const nestsOf = ({ scops }) => scops.map(({ extent }) => extent.loops.map(({ depth }) => depth));

  it("models a matrix product with a private sum and recovered rows", () => {
    expect(printScop(find("product").scops[0])).toBe(`parameters: n, m
context: always
arrays: sum (private double, depth 2), b (read), a (written)
S0(i, j): i >= 0 and n >= i + 1 and j >= 0 and m >= j + 1
  sum[i][j] = 0
S1(i, j, k): i >= 0 and n >= i + 1 and j >= 0 and m >= j + 1 and k >= 0 and n >= k + 1
  %0 = sum[i][j]
  %1 = *(b + 8*n*i + 8*k)
  %2 = *(b + 8*m*k + 8*j)
  %3 = fmul(%1, %2)
  %4 = fadd(%0, %3)
  sum[i][j] = %4
S2(i, j): i >= 0 and n >= i + 1 and j >= 0 and m >= j + 1
  %0 = sum[i][j]
  a[i][j] = %0
assume (sizes) 576460752303423488 >= 8*n*m
assume (apart) a[0 .. 8*n*m) and b[0 .. max(8*n*n, 8*n*m))
`);
  });

  it("makes one variable of an accumulator, through nested loops and affine branches", () => {
    expect(scalarsOf("nestedSum")).toEqual([1]);
    expect(find("nestedSum").scops[0].statements).toHaveLength(3);
  });

  it("computes a cheap hoisted value again, and keeps a quotient", () => {
    expect([scalarsOf("hoisted"), scalarsOf("hoistedDivision")]).toEqual([[], [1]]);
  });

  it("does not test an assertion ahead on elements that the original may never read", () => {
    expect(find("asserted").rejected.map(({ reason }) => reason.kind)).toEqual(["error-exit"]);
  });

  it("makes one unguarded store of the arms of a branch", () => {
    expect(
      operationsOf("bothArms")
        .filter(({ kind }) => kind === "store")
        .map(({ guard }) => guard),
    ).toEqual([undefined]);
  });

  it("stores a minimum always, but only to an element that is written anyway", () => {
    const { guard, value } = operationsOf("minimum").at(-1);
    expect([guard, value.instruction.intrinsic]).toEqual([undefined, "smin"]);
    expect(operationsOf("mayWrite").at(-1).guard).toBeDefined();
  });

  it("joins neighbouring nests as far as it can, and can take them apart again", () => {
    const found = find("neighbours");
    expect(nestsOf(found)).toEqual([[1, 1], [1]]);
    expect(nestsOf(splitScop(found.scops[0]))).toEqual([[1], [1]]);
    expect(nestsOf(splitScop(found.scops[1]))).toEqual([[2]]);
  });

  it("does not take rows of another length for parts of one row", () => {
    expect(nestsOf(find("reshaped"))).toEqual([[1], [1]]);
    expect(printScop(find("twoRowLengths").scops[0])).not.toContain("assume (rows)");
  });

  it("finds the runs of inner loops in a nest that it cannot model", () => {
    const found = find("innerRuns");
    expect(nestsOf(found)).toEqual([[2, 2], [2]]);
    expect(found.rejected.map(({ reason }) => reason.message)).toEqual([
      "the loop calls other, which may read or write any memory",
    ]);
  });

  it("gives up when its budget runs out", () => {
    expect(find("product", { budget: 10 }).rejected[0].reason.kind).toBe("too-large");
  });

  it("runs a pass on each SCoP", () => {
    const { module, fn } = moduleOf("neighbours");
    const seen = [];
    const run = (scop) => seen.push(scop.function === fn ? scop.statements.length : 0) < 0;
    new PassManager().add({ name: "count", unit: scopUnit, run }).run(module);
    expect(seen.filter((count) => count > 0)).toEqual([2, 1]);
  });

  it.each(Object.keys(REASONS))("explains %s once, at an instruction of the loop", (kind) => {
    const { rejected } = find(kind);
    expect(rejected.map(({ reason }) => reason.kind)).toEqual([kind]);
    expect(rejected[0].loop.contains(rejected[0].reason.instruction)).toBe(true);
  });
});
