/** Strongly connected components by the path-based method (Gabow, "Path-based depth-first search", 2000). */
import { depthFirst, type Edges } from "./traversal.ts";

/**
 * The components reachable from `roots`, in topological order: every edge between two of them leads to the later one.
 * Within a component, nodes are in order of discovery.
 */
export function stronglyConnectedComponents<N>(roots: Iterable<N>, successors: Edges<N>): N[][] {
  const components: N[][] = [];
  const open: N[] = [];
  const positionInOpen = new Map<N, number>();
  // Positions in `open` where a component may yet turn out to start.
  const starts: number[] = [];
  depthFirst(roots, successors, {
    enter(node: N): void {
      positionInOpen.set(node, open.length);
      starts.push(open.length);
      open.push(node);
    },
    revisit(node: N): void {
      const position = positionInOpen.get(node) ?? open.length;
      while (starts[starts.length - 1] > position) starts.pop();
    },
    leave(node: N): void {
      const start = starts[starts.length - 1];
      if (open[start] !== node) return;
      starts.pop();
      const component = open.splice(start);
      for (const member of component) positionInOpen.delete(member);
      components.push(component);
    },
  });
  return components.reverse();
}
