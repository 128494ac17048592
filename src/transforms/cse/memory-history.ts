/** The writes on the way to a point, newest first, so that a load can ask what has happened since an earlier access. */
import { type AliasAnalysis, locationOf, type MemoryLocation, ModRef, mayWrite } from "../../analysis/index.ts";
import type { BasicBlock, Instruction, LoadInst } from "../../ir/index.ts";

/** A load looks back over at most this many writes, and through joins of at most this many blocks. */
const MAX_WRITES = 24;
const MAX_JOINED_BLOCKS = 8;

export interface History {
  readonly earlier: History | null;
  /** A block where paths that left `dominator` meet again, or null for a single write. */
  readonly meeting: { readonly join: BasicBlock; readonly dominator: BasicBlock } | null;
  /** Those of a join are found when they are asked for. Null when they are unknown. */
  writes: readonly Instruction[] | null | undefined;
}

export function afterWrite(earlier: History | null, write: Instruction): History {
  return { earlier, meeting: null, writes: [write] };
}

export function afterJoin(earlier: History | null, join: BasicBlock, dominator: BasicBlock): History {
  return { earlier, meeting: { join, dominator }, writes: undefined };
}

/** Values are not carried into a loop: that would tie its iterations to a register, and hide accesses from the model. */
function writesBetween(dominator: BasicBlock, join: BasicBlock): Instruction[] | null {
  const between = new Set(join.predecessors);
  const writes: Instruction[] = [];
  for (const block of between) {
    if (block === dominator) continue;
    if (block === join || between.size > MAX_JOINED_BLOCKS) return null;
    for (let at = block.first; at !== null; at = at.next) if (mayWrite(at) && writes.push(at) > MAX_WRITES) return null;
    for (const source of block.predecessors) between.add(source);
  }
  return writes;
}

/** Whether what `load` reads is certainly the same `now` as it was `then`. */
export function isUnchanged(
  load: LoadInst,
  then: History | null,
  now: History | null,
  aliases: AliasAnalysis,
): boolean {
  if (then === now) return true;
  let location: MemoryLocation | null = null;
  let budget = MAX_WRITES;
  for (let step = now; step !== then; step = step.earlier) {
    if (step === null) return false;
    if (step.writes === undefined)
      step.writes = step.meeting && writesBetween(step.meeting.dominator, step.meeting.join);
    const { writes } = step;
    if (writes === null) return false;
    budget -= Math.max(writes.length, 1);
    if (budget < 0) return false;
    for (let index = 0; index < writes.length; index++) {
      location ??= locationOf(load);
      if (!writes[index].erased && aliases.modRef(writes[index], location) & ModRef.write) return false;
    }
  }
  return true;
}
