import { describe, expect, it } from "vitest";
import { parseModule, printModule } from "../../src/ir/index.ts";
import { PassManager } from "../../src/pass/index.ts";
import { optimiseLoops } from "../../src/pipeline/optimise-loops.ts";
import { compile } from "../../src/wasm/compile.ts";
import { targetWasm } from "../../src/wasm/target.ts";

const LENGTH = 40;

/** Folds `n` elements with `update`, which makes `%next` of `%acc` and `%x`. */
const fold = (type: string, update: string) => `
declare i32 @llvm.smax.i32(i32, i32)
declare i32 @llvm.umin.i32(i32, i32)
declare float @llvm.fmuladd.f32(float, float, float)
define ${type} @fold(i32 %n, ptr %a, ${type} %start) {
entry:
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %i.next, %body ]
  %acc = phi ${type} [ %start, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  %at = getelementptr inbounds ${type}, ptr %a, i32 %i
  %x = load ${type}, ptr %at
  %next = ${update}
  %i.next = add nsw i32 %i, 1
  br label %test
done:
  ret ${type} %acc
}`;

function build(type: string, update: string, optimised: boolean) {
  const module = targetWasm(parseModule(fold(type, update)));
  const rethrow = (error) => {
    throw error;
  };
  if (optimised)
    new PassManager().add(optimiseLoops({ processUnprofitable: true, onInternalError: rethrow })).run(module);
  const hasLanes = new RegExp(`<\\d+ x ${type}>`).test(printModule(module));
  const program = compile(module);
  const address = program.allocate(4 * LENGTH);
  const data = new (type === "i32" ? Int32Array : Float32Array)(program.memory.buffer, address, LENGTH);
  // The floats are small integers, whose sums are exact in any order.
  data.set(data.map((_, at) => (type === "i32" ? Math.imul(at + 1, 0x9e3779b1) | 1 : (at % 7) - 3)));
  const results = Array.from({ length: LENGTH + 1 }, (_, n) => program.exports.fold(n, address, -5));
  return { hasLanes, results };
}

describe("a reduction, for a target with no vectoriser of its own", () => {
  it.each([
    ["i32", "add i32 %acc, %x", true],
    ["i32", "mul i32 %x, %acc", true],
    ["i32", "and i32 %acc, %x", true],
    ["i32", "call i32 @llvm.smax.i32(i32 %acc, i32 %x)", true],
    ["i32", "call i32 @llvm.umin.i32(i32 %acc, i32 %x)", true],
    ["i32", "sub i32 %x, %acc", false],
    ["float", "fadd reassoc float %acc, %x", true],
    ["float", "call reassoc float @llvm.fmuladd.f32(float %x, float %x, float %acc)", true],
    ["float", "fadd float %acc, %x", false],
  ])("%s: %s", (type, update, mayReorder) => {
    const after = build(type, update, true);
    expect(after.hasLanes).toBe(mayReorder);
    expect(after.results).toEqual(build(type, update, false).results);
  });
});
