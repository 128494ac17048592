/** Dominance frontiers: the nodes where a node's dominance ends. */
import type { Dominance } from "./dominance.ts";
import type { Table } from "./table.ts";
import type { Edges } from "./traversal.ts";

/**
 * Finds the non-empty frontiers (Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm", 2001). An edge's target
 * is in the frontier of each node from the edge's source up to, but without, the target's immediate dominator.
 */
export function addFrontiers<N>(tree: Dominance<N>, predecessors: Edges<N>, frontiers: Table<N, N[]>): void {
  for (const target of tree.preorder()) {
    const stop = tree.immediateDominator(target);
    for (const source of predecessors(target)) {
      if (source === stop || !tree.isReachable(source)) continue;
      for (let node: N | null = source; node !== null && node !== stop; node = tree.immediateDominator(node)) {
        const frontier = frontiers.get(node);
        if (frontier === undefined) frontiers.set(node, [target]);
        else if (frontier[frontier.length - 1] === target) break;
        else frontier.push(target);
      }
    }
  }
}

/**
 * The iterated frontier of `definitions`, which is where their phis go, without building any frontier (Sreedhar and
 * Gao, "A Linear Time Algorithm for Placing φ-Nodes", 1995). `isLive` says where the value is live on entry. The walk keeps
 * to those nodes, since a definition reaches its uses through no others, and so costs only as much as the live range.
 * The result is in the tree's preorder.
 */
export function iteratedFrontier<N>(
  tree: Dominance<N>,
  successors: Edges<N>,
  definitions: Iterable<N>,
  isLive: (node: N) => boolean = () => true,
): N[] {
  const byDepth = new Map<number, N[]>();
  const enqueue = (node: N, depth: number): void => {
    if (byDepth.get(depth)?.push(node) === undefined) byDepth.set(depth, [node]);
  };
  let deepest = -1;
  for (const node of definitions) {
    if (!tree.isReachable(node)) continue;
    enqueue(node, tree.depth(node));
    deepest = Math.max(deepest, tree.depth(node));
  }

  const frontier = new Set<N>();
  const walked = new Set<N>();
  for (let depth = deepest; byDepth.size > 0; byDepth.delete(depth--)) {
    const pending = byDepth.get(depth) ?? [];
    for (let node = pending.pop(); node !== undefined; node = pending.pop()) {
      if (walked.has(node)) continue;
      walked.add(node);
      for (const target of successors(node)) {
        const targetDepth = tree.depth(target);
        if (targetDepth > depth || frontier.has(target) || !isLive(target)) continue;
        frontier.add(target);
        enqueue(target, targetDepth);
      }
      tree.pushChildren(node, isLive, pending);
    }
  }
  return [...frontier].sort((a, b) => tree.preorderIndex(a) - tree.preorderIndex(b));
}
