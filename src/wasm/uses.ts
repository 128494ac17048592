/** Which nodes of a body are needed, and where. */
import type { Block, Body, Edge, Node } from "./graph.ts";

/** Fills in `uses`, `escapes` and `isPassed`. `observe` hears of each use by code that is needed. */
export function countUses({ blocks }: Body, observe?: (node: Node, user: Block, edge?: Edge) => void): void {
  const use = (node: Node, block: Block, edge?: Edge): void => {
    node.uses++;
    if (node.home !== block) node.escapes = true;
    if (edge !== undefined) node.isPassed = true;
    observe?.(node, block, edge);
  };
  // Backwards, so that all users of a node have been seen before it is.
  for (const block of blocks.toReversed()) {
    for (const operand of block.exit.operands) use(operand, block);
    for (const edge of block.exit.edges) for (const value of edge.values) use(value, block, edge);
    for (let index = block.nodes.length - 1; index >= 0; index--) {
      const node = block.nodes[index];
      if (node.uses > 0 || node.role === "effect") for (const arg of node.args) use(arg, block);
    }
  }
}

function forget(node: Node): void {
  node.uses = 0;
  node.local = -1;
  node.escapes = node.isPassed = node.isComputed = false;
}

/** Undoes counting and encoding, since a node can belong to a function and to the loops outlined from it. */
export function forgetUses({ params, blocks }: Body): void {
  params.forEach(forget);
  for (const block of blocks) {
    block.params.forEach(forget);
    for (const node of block.nodes) {
      forget(node);
      node.results.forEach(forget);
    }
  }
}
