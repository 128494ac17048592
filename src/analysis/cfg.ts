/** A function's control flow as the graph algorithms take it. */
import type { BasicBlock } from "../ir/index.ts";

export function successorsOf(block: BasicBlock): readonly BasicBlock[] {
  return block.successors;
}

export function predecessorsOf(block: BasicBlock): readonly BasicBlock[] {
  return block.predecessors;
}

/** The item that all of `items` are, or null if there is none or they differ. */
export function theOnly<T>(items: readonly T[]): T | null {
  return items.length > 0 && items.every((item) => item === items[0]) ? items[0] : null;
}
