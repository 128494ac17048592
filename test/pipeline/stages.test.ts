/** The optimiser a stage at a time: what each prints, and that together they keep the bits. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { loopsAnalysis } from "../../src/analysis/index.ts";
import { parseModule, printModule, verifyModule } from "../../src/ir/index.ts";
import { functionUnit, PassManager } from "../../src/pass/index.ts";
import { parsePipeline } from "../../src/pass/pipeline-syntax.ts";
import { standardRegistry } from "../../src/pipeline/registry.ts";
import { emitScop, planScop, printScopPlan } from "../../src/pipeline/stages.ts";
import { findScops } from "../../src/scop/find.ts";
import { describeWith, root, scratchFolder } from "../helpers/oracles.ts";
import { irOf, outputOf } from "./support.ts";

const passes = (text: string) => parsePipeline(text, standardRegistry());

function printed(source: string) {
  const module = parseModule(irOf(source, "--target=x86_64-linux-gnu", "-march=x86-64-v3"));
  new PassManager().add(...passes("canonicalise-loops")).run(module);
  const before = printModule(module);
  let text = "";
  new PassManager([{ write: (part) => (text += part) }]).add(...passes("print<scops>")).run(module);
  expect(printModule(module)).toBe(before);
  return text;
}

describeWith(["clang-22"], "the stages", () => {
  const folder = scratchFolder();

  it("print the model of a loop that ends on data", () => {
    const text = printed(`
      void f(int n, int *count, const float *c) {
        for (int i = 0; i < n; i++) {
          float z = 0;
          int k = 0;
          for (; k < 500 && z * z < 4; k++) z = z * z + c[i];
          count[i] = k;
        }
      }`);
    expect(text).toMatch(/^No SCoP in 'f' at for.cond: .*\n(.*\n)*Irregular SCoP in 'f' at for.cond\nparameters: n/);
    expect(text).toContain("count (written)");
  });

  it("print the model of a loop that calls sincos", () => {
    const text = printed(`
      void sincos(double, double *, double *);
      void f(int n, double *y, const double *x) {
        for (int i = 0; i < n; i++) {
          double s, c;
          sincos(x[i], &s, &c);
          y[i] = s * c;
        }
      }`);
    expect(text).toMatch(/^SCoP in 'f' at for.cond/);
  });

  it("model, plan and emit a product with the same bits", () => {
    const original = irOf(`
      #include <stdio.h>
      double a[70 * 70], c[70 * 70];
      long long runs;
      void f(int n, double *c, const double *a) {
        for (int i = 0; i < n; i++)
          for (int j = 0; j < n; j++)
            for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * a[k * n + j];
      }
      int main(void) {
        for (int i = 0; i < 70 * 70; i++) a[i] = 1.0 / (i + 1);
        f(70, c, a);
        for (int i = 0; i < 70 * 70; i++) printf("%a ", c[i]);
        printf("\\n%lld", runs);
      }`);
    const module = parseModule(original);
    const plans: string[] = [];
    const byStages = {
      name: "by-stages",
      unit: functionUnit,
      requires: [loopsAnalysis],
      run(fn, context) {
        if (fn.name !== "f") return false;
        const plan = planScop(findScops(fn, context).scops[0]);
        plans.push(printScopPlan(plan));
        return emitScop(plan, { counter: module.getGlobal("runs") });
      },
    };
    new PassManager().add(...passes("canonicalise-loops"), byStages).run(module);
    verifyModule(module);
    expect(plans).toEqual([expect.stringMatching(/^when .*lanes/s)]);
    const [values] = outputOf(folder, original).split("\n");
    expect(outputOf(folder, printModule(module))).toBe(`${values}\n1`);
  });
});

describeWith(["clang-22"], "the architecture page", () => {
  const read = (file: string) => readFileSync(join(root, file), "utf8");

  it("shows the model and the plan that its example really gets", () => {
    const module = parseModule(irOf(read("examples/product.c"), "-march=x86-64-v3"));
    const dumps: string[] = [];
    const plan = {
      name: "plan",
      unit: functionUnit,
      requires: [loopsAnalysis],
      run(fn, context) {
        const [when, loops] = printScopPlan(planScop(findScops(fn, context).scops[0])).split(/^(?=for )/m);
        dumps.push(when, loops);
        return false;
      },
    };
    const write = (text: string) => dumps.push(text);
    new PassManager([{ write }]).add(...passes("canonicalise-loops,print<scops>"), plan).run(module);
    expect(dumps).toHaveLength(3);
    const shown = read("docs/architecture.md")
      .split(/^```\w*\n/m)
      .map((block) => block.trim());
    expect(dumps.map((dump) => dump.trim()).filter((dump) => !shown.includes(dump))).toEqual([]);
  });
});
