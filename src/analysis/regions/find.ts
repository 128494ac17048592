/**
 * Finds canonical single-entry single-exit regions: the program structure tree of Johnson, Pearson and Pingali (1994),
 * with regions bounded by blocks rather than edges.
 *
 * A region's blocks are those that its entry dominates, without those that its exit does. The exit post-dominates the
 * entry, so the candidates lie on one path up the post-dominator tree, and frontiers show whether an edge crosses the
 * boundary. A canonical region is not a sequence of two others.
 */

import { BlockTable } from "../../ir/block-table.ts";
import type { BasicBlock } from "../../ir/index.ts";
import type { Dominance } from "../../support/graph/dominance.ts";
import { predecessorsOf, successorsOf } from "../cfg.ts";
import type { DominanceFrontier } from "../dominators.ts";

/** The analyses of a function, or of one single-entry single-exit part of it. */
export interface FlowStructure {
  readonly dominators: Dominance<BasicBlock>;
  readonly postDominators: Dominance<BasicBlock>;
  readonly frontiers: DominanceFrontier;
}

/** Whether no edge leaves the blocks between `entry` and `exit` for a third, nor enters them from behind the exit. */
function isClosed({ dominators, frontiers }: FlowStructure, entry: BasicBlock, exit: BasicBlock): boolean {
  const reachesPastExit = dominators.dominates(entry, exit);
  for (const target of frontiers.of(entry)) {
    if (target === entry || target === exit) continue;
    // Any other way out of the entry's dominance must start behind the exit.
    if (!reachesPastExit) return false;
    for (const source of predecessorsOf(target)) {
      if (dominators.dominates(entry, source) && !dominators.dominates(exit, source)) return false;
    }
  }
  if (!reachesPastExit) return true;
  for (const target of frontiers.of(exit)) {
    if (target !== exit && dominators.properlyDominates(entry, target)) return false;
  }
  return true;
}

/**
 * For each of `blocks`, which are in dominator preorder, the exits of the canonical regions that start there, smallest
 * region first. One block with one edge out is no region.
 */
export function findRegions(flow: FlowStructure, blocks: readonly BasicBlock[]): (readonly BasicBlock[])[] {
  const { dominators, postDominators } = flow;
  const none: BasicBlock[] = [];
  const exitsByEntry = blocks.map(() => none);
  // Where the longest sequence of regions from a block ends. A region over that block cannot end there or sooner.
  const sequenceEnd = new BlockTable<BasicBlock>();
  for (let index = blocks.length - 1; index >= 0; index--) {
    const entry = blocks[index];
    const successors = successorsOf(entry);
    let end: BasicBlock | null = null;
    let exit = postDominators.immediateDominator(entry);
    while (exit !== null) {
      const furthest: BasicBlock = sequenceEnd.get(exit) ?? exit;
      if (successors.length === 1 && successors[0] === exit) end = furthest;
      else if (isClosed(flow, entry, exit)) {
        if (exitsByEntry[index] === none) exitsByEntry[index] = [exit];
        else exitsByEntry[index].push(exit);
        end = furthest;
      }
      exit = dominators.dominates(entry, exit) ? postDominators.immediateDominator(furthest) : null;
    }
    if (end !== null) sequenceEnd.set(entry, end);
  }
  return exitsByEntry;
}
