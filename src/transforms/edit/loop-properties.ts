/** Writes `llvm.loop` metadata. */
import { type Instruction, type MDNode, mdTuple } from "../../ir/index.ts";

/** The loop keeps the properties that it has, and gets an identity of its own. */
export function addLoopProperties(backEdge: Instruction, properties: readonly MDNode[]): void {
  const known = backEdge.getMetadata("llvm.loop")?.operands.slice(1) ?? [];
  const identity = mdTuple([], true);
  identity.operands = [identity, ...known, ...properties];
  backEdge.setMetadata("llvm.loop", identity);
}
