/** Finds instructions and blocks that were created or unlinked, and then neither inserted nor erased. */
import type { BasicBlock } from "./basic-block.ts";
import type { Instruction } from "./instruction-types.ts";

/** Non-null only while `findLeaks` runs its synchronous action. */
let detached: Set<Instruction | BasicBlock> | null = null;

/** @internal */
export function noteDetached(item: Instruction | BasicBlock): void {
  detached?.add(item);
}

export function findLeaks<T>(action: () => T): { result: T; leaks: (Instruction | BasicBlock)[] } {
  const outer = detached;
  const seen = new Set<Instruction | BasicBlock>();
  detached = seen;
  try {
    const result = action();
    return { result, leaks: [...seen].filter((item) => item.parent === null && !item.erased) };
  } finally {
    detached = outer;
  }
}
