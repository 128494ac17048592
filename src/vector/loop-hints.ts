/** What LLVM is told about a loop of ours. */
import { type BrInst, constInt, i32, mdTuple } from "../ir/index.ts";
import { addLoopProperties } from "../transforms/edit/loop-properties.ts";

export type Unrolling = "never" | "if-constant" | number;

/** Tells LLVM not to vectorise a loop that is in its final shape, and how far to unroll it. */
export function markFinished(latch: BrInst, unrolling: Unrolling): void {
  const names = { never: "disable", "if-constant": "runtime.disable" };
  const hint =
    typeof unrolling === "number"
      ? mdTuple(["llvm.loop.unroll.count", constInt(i32, unrolling)])
      : mdTuple([`llvm.loop.unroll.${names[unrolling]}`]);
  addLoopProperties(latch, [mdTuple(["llvm.loop.isvectorized", constInt(i32, 1)]), hint]);
}
