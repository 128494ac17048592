/** Finds instructions and blocks that were created or unlinked, and then neither inserted nor erased. */
import type { BasicBlock } from "./basic-block.ts";
import type { Instruction } from "./instruction-types.ts";

type Detached = Set<Instruction | BasicBlock>;

/** Non-null only while `findLeaks` runs its synchronous action. */
let detached: Detached | null = null;

/** @internal */
export function noteDetached(item: Instruction | BasicBlock): void {
  detached?.add(item);
}

function trackingInto<T>(seen: Detached | null, action: () => T): T {
  const outer = detached;
  detached = seen;
  try {
    return action();
  } finally {
    detached = outer;
  }
}

/** @internal For what is not meant to be inserted, such as the placeholders of a body that is parsed during a pass. */
export function withoutLeakTracking<T>(action: () => T): T {
  return trackingInto(null, action);
}

export function findLeaks<T>(action: () => T): { result: T; leaks: (Instruction | BasicBlock)[] } {
  const seen: Detached = new Set();
  const result = trackingInto(seen, action);
  return { result, leaks: [...seen].filter((item) => item.parent === null && !item.erased) };
}
