/**
 * Any control-flow graph as nested loops in which all other branches lead forwards. A strongly connected component is a
 * loop; without the edges to its entries, it falls into components again (Steensgaard, "Sequentializing Program
 * Dependence Graphs for Irreducible Programs", 1993). A loop with several entries starts with a jump to the right one,
 * so no code is copied.
 */
import { stronglyConnectedComponents } from "../../support/graph/components.ts";
import type { Block } from "../graph.ts";

export class Loop {
  items: Item[] = [];
  constructor(readonly entries: readonly Block[]) {}
}

export type Item = Block | Loop;

export interface Nesting {
  readonly items: readonly Item[];
  /** The loop of which a block is an entry. */
  readonly entered: ReadonlyMap<Block, Loop>;
}

export function nest(entry: Block): Nesting {
  const entered = new Map<Block, Loop>();
  const top = new Loop([entry]);
  const pending: [Loop, ReadonlySet<Block> | null][] = [[top, null]];
  for (const [parent, members] of pending) {
    const successors = (block: Block): Block[] =>
      block.exit.edges
        .map(({ target }) => target)
        .filter((target) => !entered.has(target) && (members === null || members.has(target)))
        // The search then leaves the first successor last, which puts it next in line.
        .reverse();
    const reached = new Set<Block>();
    parent.items = stronglyConnectedComponents(parent.entries, successors).map((component): Item => {
      const targets = component.flatMap(successors);
      const isLoop = component.length > 1 || targets.includes(component[0]);
      const item = isLoop ? new Loop(component.filter((block) => reached.has(block))) : component[0];
      for (const target of targets) reached.add(target);
      if (item instanceof Loop) {
        for (const block of item.entries) entered.set(block, item);
        pending.push([item, new Set(component)]);
      }
      return item;
    });
  }
  return { items: top.items, entered };
}
