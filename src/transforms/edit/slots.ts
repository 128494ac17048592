/** Stack slots and the markers of their lifetimes. */
import { type AllocaInst, type CallInst, hasFixedSize, type IRFunction, type Value } from "../../ir/index.ts";

/** Whether the slot is made once, on entry, with a known size and no special role in calls. */
export function isStaticSlot(slot: AllocaInst): boolean {
  return slot.flags === 0 && slot.count.kind === "int" && slot.parent === slot.fn.entry;
}

export function staticSlots(fn: IRFunction, test?: (slot: AllocaInst) => boolean): AllocaInst[] {
  const slots: AllocaInst[] = [];
  for (let at = fn.entry.first; at !== null; at = at.next)
    if (at.opcode === "alloca" && isStaticSlot(at) && (test === undefined || test(at))) slots.push(at);
  return slots;
}

/** In bytes; null when it is known only at run time. */
export function slotSize(slot: AllocaInst): number | null {
  if (slot.count.kind !== "int" || !hasFixedSize(slot.allocatedType)) return null;
  return slot.fn.module.dataLayout.allocSize(slot.allocatedType) * Number(slot.count.unsigned);
}

/** Those that may stay in memory once LLVM has promoted what it can. */
export function arraySlots(fn: IRFunction): AllocaInst[] {
  const isArray = ({ allocatedType: { kind }, count }: AllocaInst): boolean =>
    kind === "array" || kind === "struct" || (count.kind === "int" && !count.isOne);
  return staticSlots(fn, isArray);
}

export const bytesOf = (slots: readonly AllocaInst[]): number =>
  slots.reduce((sum, slot) => sum + (slotSize(slot) ?? 0), 0);

export function isLifetimeMarker(value: Value): boolean {
  if (value.kind !== "instruction" || value.opcode !== "call") return false;
  const name = value.intrinsic;
  return name === "lifetime.start" || name === "lifetime.end";
}

export function markedPointer(marker: CallInst): Value {
  return marker.operand(marker.argCount - 1);
}
