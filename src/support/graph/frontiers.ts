/** Dominance frontiers: the nodes where a node's dominance ends. */

import type { Dominance } from "./dominance.ts";
import type { Place } from "./place.ts";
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

let searches = 0;

function enqueue<N>(byDepth: Map<number, Place<N>[]>, place: Place<N>): void {
  if (byDepth.get(place.depth)?.push(place) === undefined) byDepth.set(place.depth, [place]);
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
  const search = ++searches;
  const byDepth = new Map<number, Place<N>[]>();
  let deepest = -1;
  for (const node of definitions) {
    const place = tree.numberedPlace(node);
    if (place === null) continue;
    enqueue(byDepth, place);
    deepest = Math.max(deepest, place.depth);
  }

  const frontier: Place<N>[] = [];
  for (let depth = deepest; byDepth.size > 0; depth--) {
    const pending = byDepth.get(depth);
    if (pending === undefined) continue;
    for (let place = pending.pop(); place !== undefined; place = pending.pop()) {
      if (place.walkedIn === search) continue;
      place.walkedIn = search;
      const targets = successors(place.node as N);
      for (let index = 0; index < targets.length; index++) {
        const target = isLive(targets[index]) ? tree.numberedPlace(targets[index]) : null;
        if (target === null || target.depth > depth || target.foundIn === search) continue;
        target.foundIn = search;
        frontier.push(target);
        enqueue(byDepth, target);
      }
      for (let child = place.firstChild; child !== null; child = child.next)
        if (isLive(child.node as N)) pending.push(child);
    }
    byDepth.delete(depth);
  }
  return frontier.sort((a, b) => a.first - b.first).map(({ node }) => node as N);
}
