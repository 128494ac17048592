/** Depth-first walks over any node type, on an explicit stack so that a graph's depth is no limit. */

/** A graph, given by the nodes one edge away. Pass predecessors instead of successors to walk it backwards. */
export type Edges<N> = (node: N) => readonly N[];

export interface DepthFirstVisitor<N> {
  /** The first arrival at `node`; `parent` is null at a root. */
  enter?(node: N, parent: N | null): void;
  /** An edge to a node that was entered before. */
  revisit?(node: N, from: N): void;
  /** All edges out of `node` have been followed. */
  leave?(node: N, parent: N | null): void;
}

/** Follows edges in the order given. Nodes in `visited` are not entered; those entered are added to it. */
export function depthFirst<N>(
  roots: Iterable<N>,
  edges: Edges<N>,
  visitor: DepthFirstVisitor<N>,
  visited: Set<N> = new Set(),
): void {
  const path: { node: N; targets: readonly N[]; next: number }[] = [];
  const enter = (node: N, parent: N | null): void => {
    visited.add(node);
    visitor.enter?.(node, parent);
    path.push({ node, targets: edges(node), next: 0 });
  };
  for (const root of roots) {
    if (!visited.has(root)) enter(root, null);
    while (path.length > 0) {
      const top = path[path.length - 1];
      if (top.next < top.targets.length) {
        const target = top.targets[top.next++];
        if (visited.has(target)) visitor.revisit?.(target, top.node);
        else enter(target, top.node);
      } else {
        path.pop();
        visitor.leave?.(top.node, path.length > 0 ? path[path.length - 1].node : null);
      }
    }
  }
}

export function preorder<N>(roots: Iterable<N>, edges: Edges<N>, visited?: Set<N>): N[] {
  const order: N[] = [];
  depthFirst(roots, edges, { enter: (node) => order.push(node) }, visited);
  return order;
}

export function postorder<N>(roots: Iterable<N>, edges: Edges<N>, visited?: Set<N>): N[] {
  const order: N[] = [];
  depthFirst(roots, edges, { leave: (node) => order.push(node) }, visited);
  return order;
}

/** Every node comes before its successors, except along edges that close a cycle. */
export function reversePostorder<N>(roots: Iterable<N>, edges: Edges<N>): N[] {
  return postorder(roots, edges).reverse();
}

/** The nodes of a forest, parents first. Cheaper than `preorder`, since no node can be met twice. */
export function treePreorder<N>(roots: readonly N[], children: Edges<N>): N[] {
  const order: N[] = [];
  const pending = roots.toReversed();
  for (let node = pending.pop(); node !== undefined; node = pending.pop()) {
    order.push(node);
    const below = children(node);
    for (let i = below.length - 1; i >= 0; i--) pending.push(below[i]);
  }
  return order;
}

/** The nodes of a forest, children first and siblings in order. */
export function treePostorder<N>(roots: readonly N[], children: Edges<N>): N[] {
  const order: N[] = [];
  const pending = [...roots];
  for (let node = pending.pop(); node !== undefined; node = pending.pop()) {
    order.push(node);
    for (const child of children(node)) pending.push(child);
  }
  return order.reverse();
}
