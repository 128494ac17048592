import { expect, it } from "vitest";
import { StackRestraints } from "../../src/target/stack.ts";

it("counts the frames of the C library in lanes against a fast version's stack", () => {
  const usage = (...frames: [string, number][]) =>
    frames.map(([name, bytes]) => `a.ll:${name}\t${bytes}\tstatic\n`).join("");
  const own = usage(["f.fast", 40], ["f.loops.libm", 2400], ["g.fast", 40], ["g.loops", 2400]);
  const helpers = usage(["loopwright.pow.8in256.ordered", 900], ["loopwright.pow.try", 472]);
  expect(new StackRestraints().tighten(own)).toEqual([]);
  expect(new StackRestraints().tighten(own + helpers)).toEqual(["f"]);
});

it("counts a thread's share on top of the loops that start it", () => {
  const usage = "a.ll:f.loops\t2000\tstatic\na.ll:f.parallel2\t2300\tstatic\n";
  expect(new StackRestraints().tighten(usage)).toEqual(["f"]);
});
