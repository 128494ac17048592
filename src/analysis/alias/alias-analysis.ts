/** The questions that every alias analysis answers. */
import { hasFixedSize, type Instruction, type MDNode, type MemoryInst, type Value } from "../../ir/index.ts";
import type { ModRef } from "../effects.ts";

export interface MemoryLocation {
  readonly pointer: Value;
  /** In bytes from the pointer. Null stands for any part of its object, before the pointer or after it. */
  readonly size: number | null;
  readonly tbaa?: MDNode | null;
}

/** "must": the same first byte. "partial": a certain overlap from different first bytes. */
export type AliasResult = "no" | "may" | "partial" | "must";

/**
 * A value that both locations depend on is taken to be the same in both. To compare accesses from different
 * iterations of a loop, give a location whose pointer changes in that loop a null size.
 */
export interface AliasAnalysis {
  alias(a: MemoryLocation, b: MemoryLocation): AliasResult;
  /** What `instruction` may do to `location`. */
  modRef(instruction: Instruction, location: MemoryLocation): ModRef;
}

export function locationOf(access: MemoryInst): MemoryLocation {
  const { accessType } = access;
  const size = hasFixedSize(accessType) ? access.fn.module.dataLayout.storeSize(accessType) : null;
  return { pointer: access.pointer, size, tbaa: access.getMetadata("tbaa") };
}
