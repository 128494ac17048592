/** Where a backward walk must start to reach every node: the roots of a post-dominator tree. */
import { depthFirst, type Edges, preorder } from "./traversal.ts";

/**
 * The nodes without successors, and one node of each endless cycle that leads nowhere else. Any node of such a cycle
 * would do. We take the one LLVM takes, so that post-dominators and regions agree with its: the last one that a
 * forward walk finds when it prefers later nodes.
 */
export function sinks<N>(nodes: readonly N[], successors: Edges<N>, predecessors: Edges<N>): N[] {
  const ends = nodes.filter((node) => successors(node).length === 0);
  const covered = new Set<N>();
  depthFirst(ends, predecessors, {}, covered);
  if (covered.size === nodes.length) return ends;

  const positions = new Map(nodes.map((node, index) => [node, index]));
  const laterFirst = (a: N, b: N): number => (positions.get(b) ?? 0) - (positions.get(a) ?? 0);
  const candidates: N[] = [];
  for (const start of nodes) {
    if (covered.has(start)) continue;
    const ahead = preorder([start], (node) => successors(node).toSorted(laterFirst));
    const furthest = ahead[ahead.length - 1];
    candidates.push(furthest);
    depthFirst([furthest], predecessors, {}, covered);
  }

  // A candidate can lead only to later ones, and is not needed if it does.
  covered.clear();
  const needed = candidates.reverse().filter((candidate) => preorder([candidate], predecessors, covered).length > 0);
  return ends.concat(needed.reverse());
}
