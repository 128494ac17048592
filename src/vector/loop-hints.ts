/** What LLVM is told about a loop of ours. */
import { type BrInst, constInt, i32, type MDNode, mdTuple } from "../ir/index.ts";

export type Unrolling = "never" | "if-constant" | number;

export function attachHints(latch: BrInst, hints: readonly MDNode[]): void {
  const identity = mdTuple([null, ...hints], true);
  identity.operands[0] = identity;
  latch.setMetadata("llvm.loop", identity);
}

/** Tells LLVM not to vectorise a loop that is in its final shape, and how far to unroll it. */
export function markFinished(latch: BrInst, unrolling: Unrolling): void {
  const names = { never: "disable", "if-constant": "runtime.disable" };
  const hint =
    typeof unrolling === "number"
      ? mdTuple(["llvm.loop.unroll.count", constInt(i32, unrolling)])
      : mdTuple([`llvm.loop.unroll.${names[unrolling]}`]);
  attachHints(latch, [mdTuple(["llvm.loop.isvectorized", constInt(i32, 1)]), hint]);
}
