/**
 * Immediate dominators by Semi-NCA (Georgiadis, "Linear-Time Algorithms for Dominators and Related Problems", 2005).
 *
 * Semidominators come from path compression, as in Lengauer and Tarjan's method. A node's immediate dominator is then
 * the nearest dominator of its spanning-tree parent that is numbered no higher than its semidominator.
 */
import type { Table } from "./table.ts";
import type { Edges } from "./traversal.ts";

/** Nodes are numbered from 1 in preorder; 0 is a virtual node with an edge to every root. */
interface SpanningTree<N> {
  readonly nodes: N[];

  readonly parent: number[];
  /** Incoming edges outside the tree, as linked lists: `firstEdge` by node, the other two by edge, -1 at the end. */
  readonly firstEdge: number[];
  readonly nextEdge: number[];
  readonly edgeSource: number[];
}

function spanningTree<N>(roots: readonly N[], successors: Edges<N>, numbers: Table<N, number>): SpanningTree<N> {
  const tree: SpanningTree<N> = { nodes: [], parent: [0], firstEdge: [-1], nextEdge: [], edgeSource: [] };
  const targets = roots.toReversed();
  const sources = roots.map(() => 0);
  for (let node = targets.pop(); node !== undefined; node = targets.pop()) {
    const source = sources.pop() ?? 0;
    const known = numbers.get(node);
    if (known !== undefined) {
      tree.nextEdge.push(tree.firstEdge[known]);
      tree.firstEdge[known] = tree.edgeSource.push(source) - 1;
      continue;
    }
    const number = tree.nodes.push(node);
    numbers.set(node, number);
    tree.parent.push(source);
    tree.firstEdge.push(-1);
    const next = successors(node);
    for (let i = next.length - 1; i >= 0; i--) {
      targets.push(next[i]);
      sources.push(number);
    }
  }
  return tree;
}

function semidominators<N>({ parent, firstEdge, nextEdge, edgeSource }: SpanningTree<N>): number[] {
  const semi = parent.slice();
  const ancestor = parent.slice();
  // The least semidominator on the tree path from a finished node up to, but without, its `ancestor`.
  const least = parent.slice();
  const path: number[] = [];
  for (let node = parent.length - 1; node > 0; node--) {
    for (let edge = firstEdge[node]; edge >= 0; edge = nextEdge[edge]) {
      const source = edgeSource[edge];
      if (source <= node) {
        semi[node] = Math.min(semi[node], source);
        continue;
      }
      for (let step = source; ancestor[step] > node; step = ancestor[step]) path.push(step);
      for (let step = path.pop(); step !== undefined; step = path.pop()) {
        least[step] = Math.min(least[step], least[ancestor[step]]);
        ancestor[step] = ancestor[ancestor[step]];
      }
      semi[node] = Math.min(semi[node], least[source]);
    }
    least[node] = semi[node];
  }
  return semi;
}

export interface ImmediateDominators<N> {
  /** The reachable nodes in depth-first preorder, so each after its dominators. Node `n` is `nodes[n - 1]`. */
  readonly nodes: readonly N[];

  /** By number: that of the immediate dominator, or 0 when no single node dominates. */
  readonly dominators: readonly number[];
}

/** Fills `numbers`, which must be empty, with the number of each node. */
export function immediateDominators<N>(
  roots: readonly N[],
  successors: Edges<N>,
  numbers: Table<N, number>,
): ImmediateDominators<N> {
  const tree = spanningTree(roots, successors, numbers);
  const semi = semidominators(tree);
  const dominators = tree.parent;
  for (let node = 1; node < dominators.length; node++) {
    while (dominators[node] > semi[node]) dominators[node] = dominators[dominators[node]];
  }
  return { nodes: tree.nodes, dominators };
}
