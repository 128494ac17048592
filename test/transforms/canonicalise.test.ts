import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { DominatorTree, LoopInfo, underlyingObject } from "../../src/analysis/index.ts";
import { findLeaks, type IRFunction, isOpcode, parseModule, printModule } from "../../src/ir/index.ts";
import { canonicaliseLoops, mayHaveLoopNest } from "../../src/transforms/canonicalise.ts";
import { WorkingCopy } from "../../src/transforms/edit/working-copy.ts";
import { describeWith, run } from "../helpers/oracles.ts";
import { functionOf, outputOf, passNames, shuffled, transform, unoptimisedIR } from "./support.ts";

const program = (name: string) => join(import.meta.dirname, "programs", name);
const NESTS = ["shortest", "iterators", "lambda", "scopes"];

function canonicalCopy(fn: IRFunction) {
  const copy = new WorkingCopy(fn);
  canonicaliseLoops(copy.fn);
  return copy;
}

describeWith(["clang-15", "clang-22", "opt-22", "lli-22"], "canonicalising clang's output", () => {
  describe.for(["clang-15", "clang-22"])("%s", (clang) => {
    let text: string | undefined;
    const parse = () => {
      text ??= unoptimisedIR(clang, ["-g", program("accessors.cpp")]);
      return parseModule(text);
    };

    it("leaves simplified nests with no helper, temporary or cleanup switch, and valid debug information", () => {
      const module = parse();
      const [shortest, iterators, lambda, scopes] = NESTS.map((name) => {
        const fn = functionOf(module, name);
        expect(mayHaveLoopNest(fn)).toBe(true);
        expect(findLeaks(() => canonicalCopy(fn).adopt()).leaks).toEqual([]);
        const nest = new LoopInfo(new DominatorTree(fn)).topLevel.find((loop) => !loop.isInnermost);
        expect(nest?.preorder().map((loop) => [loop.isSimplified(), loop.isRotated()])).toEqual([
          [true, false],
          [true, false],
        ]);
        const body = nest?.blocks.flatMap((block) => block.instructions) ?? [];
        const slotStores = body.filter(
          (at) => at.opcode === "store" && isOpcode(underlyingObject(at.pointer), "alloca"),
        );
        expect(slotStores.length).toBe(0);
        const names = body.map((at) => (at.opcode === "call" && at.intrinsic) || at.opcode);
        expect(names.filter((name) => /^(call|invoke|switch|lifetime)/.test(name))).toEqual([]);
        return { names, phis: body.filter((at) => at.opcode === "phi").map((phi) => phi.name) };
      });
      expect(shortest.names.filter((name) => name === "select")).toHaveLength(2);
      expect(iterators.names).toEqual(expect.arrayContaining(["smin", "smax"]));
      expect([shortest.phis, lambda.phis, scopes.phis]).toEqual([
        ["row", "column"],
        ["row", "index"],
        ["row", "column"],
      ]);
      // Faulty debug information is dropped with a warning, and the status stays 0.
      expect(run("opt-22", ["-S"], { input: printModule(module) })).toContain("inlinedAt");
    });

    it("leaves no trace of a discarded copy", () => {
      const module = parse();
      const state = () => [printModule(module), module.globalValues.map((value) => value.uses.length)];
      const before = state();
      for (const name of NESTS) canonicalCopy(functionOf(module, name)).discard();
      expect(state()).toEqual(before);
    });
  });

  it.for([
    ["j < n", true],
    ["j < length[i]", true],
    ["j < *length", true],
    ["text[j] != 0", false],
    ["j < n && text[j] != i", false],
  ] as const)("tells a counted loop from a search: %s", ([condition, isNest]) => {
    const source = `void f(int n, int *length, char *text, int *out) {
      for (int i = 0; i < n; i++) for (int j = 0; ${condition}; j++) out[j] += text[j] ? i : 0;
    }`;
    const ir = unoptimisedIR("clang-22", ["-xc", "-"], source);
    for (const text of [ir, transform(ir, "mem2reg")])
      expect(mayHaveLoopNest(functionOf(parseModule(text)))).toBe(isNest);
  });

  it("keeps what a program with exceptions prints", () => {
    const ir = unoptimisedIR("clang-22", ["-g", program("unwinding.cpp")]);
    const expected = outputOf(ir);
    for (const pipeline of ["canonicalise-loops", "inline", "default<O2>", shuffled(passNames, 1).join()]) {
      const output = transform(ir, pipeline, false);
      expect(outputOf(output), pipeline).toBe(expected);
      expect(run("opt-22", ["-S"], { input: output }), pipeline).toContain("inlinedAt");
    }
  });
});

describe("which helpers count", () => {
  const loop = (call: string) => `{
      br label %loop
    loop:
      %i = phi i32 [0, %0], [%next, %loop]
      ${call}
      %next = add i32 %i, 1
      %more = icmp slt i32 %next, 9
      br i1 %more, label %loop, label %end
    end:
      ret void
    }`;
  const others = `declare void @unknown()
    define internal void @check(i32 %i) {
      %bad = icmp slt i32 %i, 0
      br i1 %bad, label %fail, label %pass
    fail:
      call void @unknown()
      unreachable
    pass:
      ret void
    }`;
  const caller = (header: string, body = "store volatile i32 0, ptr null") =>
    functionOf(parseModule(`define void @f() ${loop("call void @g()")}\ndefine ${header} ${loop(body)}\n${others}`));
  const depthAfter = (fn: IRFunction) => {
    canonicaliseLoops(fn);
    return new LoopInfo(new DominatorTree(fn)).preorder().length;
  };

  it.for([
    ["internal void @g()", true],
    ["linkonce_odr void @g()", true],
    ["available_externally void @g()", true],
    ["dso_local void @g()", true],
    ["weak void @g()", false],
    ["internal void @g() noinline", false],
    ['internal void @g() "target-features"="+avx2"', false],
  ] as const)("%s", ([header, inlined]) => {
    expect(mayHaveLoopNest(caller(header))).toBe(inlined);
    expect(depthAfter(caller(header))).toBe(inlined ? 2 : 1);
  });

  it("does not count a nest that calls something unknown, unless on its way out of the program", () => {
    expect(mayHaveLoopNest(caller("internal void @g()", "call void @unknown()"))).toBe(false);
    expect(mayHaveLoopNest(caller("internal void @g()", "call void @check(i32 %i)"))).toBe(true);
  });

  it("leaves a recursive helper alone", () => {
    expect(depthAfter(caller("internal void @g()", "call void @g()"))).toBe(1);
  });
});
