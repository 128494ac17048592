/**
 * V8 writes out all that one result needs before it starts on the next. If that is a long chain, as in a polynomial, the
 * processor cannot look past it to the next part of the vector, and waits on each step. Within one result V8 goes
 * breadth first, so the parts are made to depend on each other, by shuffles that move nothing and cost no instruction.
 */
import type { Graph, Node } from "../graph.ts";
import { shuffle } from "./lanes.ts";
import { integerShape } from "./types.ts";

/** Operations, about half as many as a processor holds while they wait. */
const LONG_CHAIN = 16;
/** More chains than this at once would not fit in the registers. */
const TOGETHER = 4;

export function interleaved(g: Graph, parts: readonly Node[]): readonly Node[] {
  if (parts.length < 2 || parts[0].chain < LONG_CHAIN) return parts;
  const tied = (part: Node, other: Node): Node => {
    const node = shuffle(g, integerShape(64), part, other, [0, 1]);
    node.chain = 0;
    return node;
  };
  const result: Node[] = [];
  for (let start = 0; start < parts.length; start += TOGETHER) {
    const group = parts.slice(start, start + TOGETHER);
    const all = group.reduce(tied);
    result.push(all, ...group.slice(1).map((part) => tied(part, all)));
  }
  return result;
}
