/**
 * Finds canonical single-entry single-exit regions: the program structure tree of Johnson, Pearson and Pingali (1994),
 * with regions bounded by blocks rather than edges.
 *
 * A region's blocks are those that its entry dominates, without those that its exit does. The exit post-dominates the
 * entry, so the candidates lie on one path up the post-dominator tree, and frontiers show whether an edge crosses the
 * boundary. A canonical region is not a sequence of two others.
 */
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

function isClosed({ dominators, frontiers }: FlowStructure, entry: BasicBlock, exit: BasicBlock): boolean {
  const reachesPastExit = dominators.dominates(entry, exit);
  const isInside = (block: BasicBlock): boolean =>
    dominators.dominates(entry, block) && !dominators.dominates(exit, block);
  for (const target of frontiers.of(entry)) {
    if (target === entry || target === exit) continue;
    // Any other way out of the entry's dominance must start behind the exit.
    if (!reachesPastExit || !frontiers.of(exit).has(target) || predecessorsOf(target).some(isInside)) return false;
  }
  if (!reachesPastExit) return true;
  for (const target of frontiers.of(exit)) {
    if (target !== exit && dominators.properlyDominates(entry, target)) return false;
  }
  return true;
}

/** The exits of the canonical regions by their entry, largest region first. One block with one edge out is no region. */
export function findRegions(flow: FlowStructure, order: readonly BasicBlock[]): Map<BasicBlock, BasicBlock[]> {
  const { dominators, postDominators } = flow;
  const exitsByEntry = new Map<BasicBlock, BasicBlock[]>();
  // Where the longest sequence of regions from a block ends. A region over that block cannot end there or sooner.
  const sequenceEnd = new Map<BasicBlock, BasicBlock>();
  for (const entry of order.toReversed()) {
    const exits: BasicBlock[] = [];
    let exit = postDominators.immediateDominator(entry);
    while (exit !== null) {
      if (isClosed(flow, entry, exit)) exits.push(exit);
      if (!dominators.dominates(entry, exit)) break;
      exit = postDominators.immediateDominator(sequenceEnd.get(exit) ?? exit);
    }
    if (exits.length === 0) continue;
    const furthest = exits[exits.length - 1];
    sequenceEnd.set(entry, sequenceEnd.get(furthest) ?? furthest);
    const successors = successorsOf(entry);
    if (successors.length === 1 && successors[0] === exits[0]) exits.shift();
    if (exits.length > 0) exitsByEntry.set(entry, exits.reverse());
  }
  return exitsByEntry;
}
