/** Scalar replacement of aggregates: splits stack slots that are accessed at constant offsets, and promotes the parts. */
import { DominatorTree, dominatorsAnalysis } from "../analysis/index.ts";
import type { AllocaInst, IRFunction } from "../ir/index.ts";
import { functionUnit, type Pass } from "../pass/index.ts";
import { counted } from "./counted.ts";
import { takeDeclarations, type Variable } from "./edit/debug.ts";
import { slotSize, staticSlots } from "./edit/slots.ts";
import { promoteSlots } from "./mem2reg.ts";
import { findUses } from "./sroa/accesses.ts";
import { choosePieces } from "./sroa/pieces.ts";
import { rewriteSlot } from "./sroa/rewrite.ts";
import { unmergeLoads } from "./unmerge-loads.ts";

/** Returns how many slots were split or promoted. */
export function replaceAggregates(fn: IRFunction, knownDominators?: DominatorTree): number {
  if (staticSlots(fn).length === 0) return 0;
  const dominators = knownDominators ?? new DominatorTree(fn);
  let count = 0;
  for (let split = 1; split > 0; count += split) {
    count += promoteSlots(fn, dominators);
    split = staticSlots(fn).filter(splitSlot).length;
  }
  return count;
}

function splitSlot(slot: AllocaInst): boolean {
  const size = slotSize(slot);
  if (size === null) return false;
  const uses = findUses(slot, size);
  if ("kind" in uses) return (uses.opcode === "select" || uses.opcode === "phi") && unmergeLoads(uses);
  const pieces = choosePieces(slot, uses);
  if (pieces === null) return false;
  const variables: Variable[] =
    slot.mentions === null ? [] : (takeDeclarations(slot.fn, new Set([slot])).get(slot) ?? []);
  rewriteSlot(slot, uses, pieces, variables);
  return true;
}

export const sroaPass: Pass = {
  name: "sroa",
  description: "Split stack slots into scalars and promote them",
  unit: functionUnit,
  requires: [dominatorsAnalysis],
  preserves: "cfg",
  run: (fn, context) =>
    counted(context, "slots split or promoted", replaceAggregates(fn, context.get(dominatorsAnalysis))),
};
