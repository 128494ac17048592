import { expect, it } from "vitest";
import { estimateFrame } from "../../src/analysis/frame-size.ts";
import { parseModule } from "../../src/ir/index.ts";
import { StackRestraints } from "../../src/target/stack.ts";

function overLimit(calls: Record<string, string[]>, frames: Record<string, number>): string[] {
  const names = new Set([...Object.keys(calls), ...Object.values(calls).flat()]);
  const bodyOf = (name: string) => (calls[name] ?? []).map((callee) => `call void @${callee}()\n`).join("");
  return new StackRestraints().tighten(
    parseModule([...names].map((name) => `define void @${name}() {\n${bodyOf(name)}ret void\n}\n`).join("")),
    Object.entries(frames)
      .map(([name, bytes]) => `a.c:3:${name}\t${bytes}\tstatic\n`)
      .join(""),
  );
}

it("counts the frames of the C library in lanes against the fast versions that call them", () => {
  const calls = {
    f: ["f.fast"],
    "f.fast": ["f.loops"],
    "f.loops": ["loopwright.pow.8in256"],
    "loopwright.pow.8in256": ["loopwright.pow.try"],
    g: ["g.fast"],
    "g.fast": ["g.loops"],
  };
  const own = { f: 9000, "f.fast": 40, "f.loops": 2400, "g.fast": 40, "g.loops": 2400 };
  expect(overLimit(calls, own)).toEqual([]);
  expect(overLimit(calls, { ...own, "loopwright.pow.8in256": 900, "loopwright.pow.try": 472 })).toEqual(["f"]);
});

it("counts a thread's share on top of the loops that start it, for every host that shares them", () => {
  const calls = { f: ["f.fast"], g: ["f.fast"], "f.fast": ["f.loops"], "f.loops": ["f.parallel2"] };
  expect(overLimit(calls, { "f.loops.specialized.1": 2000, "f.parallel2": 2300 })).toEqual(["f", "g"]);
});

it("estimates a frame from what is live at once", () => {
  const frameOf = (count: number, between: string) => {
    const each = (line: (at: number) => string) => Array.from({ length: count }, (_, at) => line(at)).join("\n");
    const module = parseModule(`declare void @other()
      define void @f(ptr %p) {
        ${each((at) => `%v${at} = load <16 x float>, ptr %p`)}
        ${between}
        ${each((at) => `store <16 x float> %v${at}, ptr %p`)}
        ret void
      }`);
    return estimateFrame(module.getFunction("f"), { vectorRegisters: 32, vectorBits: 512 });
  };
  expect([frameOf(32, ""), frameOf(42, "")]).toEqual([0, 640]);
  // A call keeps no vector in a register, and the pointer is saved too.
  expect(frameOf(10, "call void @other()")).toBeGreaterThan(640);
});
