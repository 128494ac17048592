/** Scalar replacement of aggregates: splits stack slots that are accessed at constant offsets, and promotes the parts. */
import { DominatorTree, dominatorsAnalysis } from "../analysis/index.ts";
import type { AllocaInst, IRFunction } from "../ir/index.ts";
import { functionUnit, type Pass } from "../pass/index.ts";
import { counted } from "./counted.ts";
import { describe, partOf, takeDeclarations } from "./edit/debug.ts";
import { slotSize, staticSlots } from "./edit/slots.ts";
import { promoteSlots } from "./mem2reg.ts";
import { findUses } from "./sroa/accesses.ts";
import { choosePieces, isBytes, isPartlyUntyped } from "./sroa/pieces.ts";
import { type Part, rewriteSlot } from "./sroa/rewrite.ts";
import { unmergeLoads } from "./unmerge-loads.ts";

/** Returns how many slots were split or promoted. */
export function replaceAggregates(fn: IRFunction, knownDominators?: DominatorTree): number {
  if (knownDominators === undefined && staticSlots(fn).length === 0) return 0;
  const dominators = knownDominators ?? new DominatorTree(fn);
  let count = 0;
  for (let split = 1; split > 0; count += split) {
    count += promoteSlots(fn, dominators);
    const slots = staticSlots(fn);
    split = slots.length === 0 ? 0 : splitSlots(fn, slots, false) || splitSlots(fn, slots.filter(isBytes), true);
  }
  return count;
}

/**
 * Returns how many slots were split, or relieved of a select or phi. Rust declares every slot as bytes. Unless it
 * `guesses`, one of those waits while some of it is only copied: splitting the other end of the copy will tell its types.
 */
function splitSlots(fn: IRFunction, slots: readonly AllocaInst[], guesses: boolean): number {
  const partsOf = new Map<AllocaInst, Part[]>();
  let unmerged = 0;
  for (const slot of slots) {
    const size = slot.erased ? null : slotSize(slot);
    if (size === null) continue;
    const uses = findUses(slot, size);
    if ("kind" in uses) {
      if ((uses.opcode === "select" || uses.opcode === "phi") && unmergeLoads(uses)) unmerged++;
      continue;
    }
    if ((isBytes(slot) && isPartlyUntyped(uses)) !== guesses) continue;
    const pieces = choosePieces(slot, uses);
    if (pieces !== null) partsOf.set(slot, rewriteSlot(slot, uses, pieces));
  }
  if (partsOf.size === 0) return unmerged;
  const declarations = takeDeclarations(fn, partsOf);
  for (const [slot, parts] of partsOf) {
    for (const variable of declarations.get(slot) ?? [])
      for (const part of parts) {
        const fragment = partOf(variable, part.start, part.end - part.start);
        if (fragment !== null) describe("declare", fragment, part.slot, slot);
      }
    slot.erase();
  }
  return unmerged + partsOf.size;
}

export const sroaPass: Pass = {
  name: "sroa",
  description: "Split stack slots into scalars and promote them",
  unit: functionUnit,
  isLocal: true,
  requires: [dominatorsAnalysis],
  preserves: "cfg",
  run: (fn, context) =>
    counted(context, "slots split or promoted", replaceAggregates(fn, context.get(dominatorsAnalysis))),
};
