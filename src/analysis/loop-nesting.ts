/**
 * Finds natural loops and their nesting (after Tarjan, "Testing Flow Graph Reducibility", 1974).
 *
 * A header dominates one of its predecessors. Its loop is what a backward walk from those predecessors meets before
 * the header. Inner headers go first, and a walk steps over a finished loop in one move.
 */
import type { BasicBlock } from "../ir/index.ts";
import type { Dominance } from "../support/graph/dominance.ts";
import { predecessorsOf } from "./cfg.ts";

export interface LoopNesting {
  /** Each header, before those it encloses. */
  readonly headers: readonly BasicBlock[];
  /** The header of the innermost loop around a block, other than a loop that the block heads itself. */
  readonly enclosingHeader: ReadonlyMap<BasicBlock, BasicBlock>;
}

/** Blocks outside `dominators` are ignored. */
export function findLoopNesting(dominators: Dominance<BasicBlock>, edgesInto = predecessorsOf): LoopNesting {
  const headers: BasicBlock[] = [];
  const enclosingHeader = new Map<BasicBlock, BasicBlock>();
  // A union-find forest whose roots are the outermost headers so far.
  const mergedInto = new Map<BasicBlock, BasicBlock>();
  const outermost = (block: BasicBlock): BasicBlock => {
    let root = block;
    for (let above = mergedInto.get(root); above !== undefined; above = mergedInto.get(root)) root = above;
    for (let step = block; step !== root; ) {
      const above = mergedInto.get(step) ?? root;
      mergedInto.set(step, root);
      step = above;
    }
    return root;
  };

  for (const header of dominators.preorder().reverse()) {
    const pending = edgesInto(header).filter(
      (from) => dominators.isReachable(from) && dominators.dominates(header, from),
    );
    if (pending.length > 0) headers.push(header);
    for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
      const block = outermost(next);
      if (block === header || !dominators.isReachable(block)) continue;
      enclosingHeader.set(block, header);
      mergedInto.set(block, header);
      for (const from of edgesInto(block)) pending.push(from);
    }
  }
  return { headers: headers.reverse(), enclosingHeader };
}
