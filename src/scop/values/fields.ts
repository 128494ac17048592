/** Fields that are read only under a condition on data, in a struct that is certainly there. */

import { mayWrite } from "../../analysis/index.ts";
import type { BasicBlock, Instruction, LoadInst } from "../../ir/index.ts";
import { areLoadsWatched } from "../../target/architecture.ts";
import { isHint } from "../../target/library-calls.ts";
import { protectionBytes } from "../../target/understood.ts";
import type { Extent } from "../flow/extent.ts";
import type { Pointee } from "./places.ts";

/** How many instructions before an extent are searched. */
const MAX_LOOK_BACK = 200;

/** What certainly runs before the extent, back to the last call that might free memory. */
function leadIn({ entry }: Extent): Instruction[] {
  const found: Instruction[] = [];
  let at: Instruction | null = entry.terminator;
  for (
    ;
    at !== null && found.length < MAX_LOOK_BACK;
    at = at.previous ?? at.block.singlePredecessor?.terminator ?? null
  ) {
    if (at.opcode === "invoke" || (at.opcode === "call" && mayWrite(at) && !isHint(at))) break;
    found.push(at);
  }
  return found;
}

/**
 * By how many bytes the field of `load` ends after the last field of its struct that is certainly accessed by the end
 * of `block`: none if it lies before that, and undefined if there is no such field.
 */
export function overhangOf(
  extent: Extent,
  load: LoadInst,
  block: BasicBlock,
  placeOf: (access: Instruction) => Pointee | undefined,
): number | undefined {
  const own = placeOf(load);
  if (own === undefined || !own.isFixed || own.byteRange.start < 0) return undefined;
  const earlier = [...leadIn(extent), ...extent.instructions.filter((other) => extent.dominates(other.block, block))];
  const ends = earlier.flatMap((access) => {
    const other = placeOf(access);
    if (other?.root !== own.root || !other.isFixed || other.byteRange.start < 0) return [];
    return Math.max(own.byteRange.end, other.byteRange.end) <= Math.max(own.structBytes, other.structBytes)
      ? [other.byteRange.end]
      : [];
  });
  const overhang = Math.max(0, own.byteRange.end - Math.max(...ends));
  return overhang < protectionBytes(load.fn.module) && !areLoadsWatched(load.fn) ? overhang : undefined;
}
