/**
 * A test on entry moves the loops of its host, and a short loop that comes to straddle a cache line loses up to a quarter.
 * On a Zen 5, starting them on a line cut the calls that fall back and lose a tenth from 2% to 0.8%; on half a line, to 1.2%.
 */
import { DominatorTree, LoopInfo, pragmasOf } from "../../analysis/index.ts";
import { constInt, type IRFunction, i32, mdTuple } from "../../ir/index.ts";
import { architectureOf } from "../../target/architecture.ts";
import { addLoopProperties } from "../../transforms/edit/loop-properties.ts";

const LINE_BYTES = 64;

/** LLVM heeds this from version 18 on. */
export function alignLoops(host: IRFunction): void {
  if (architectureOf(host.module) !== "x86-64") return;
  const alignment = mdTuple(["llvm.loop.align", constInt(i32, LINE_BYTES)]);
  for (const loop of new LoopInfo(new DominatorTree(host)).preorder()) {
    const latch = loop.latch();
    if (latch !== null && !pragmasOf(loop).isAligned) addLoopProperties(latch.terminator, [alignment]);
  }
}
