/**
 * A wide gather or scatter as a loop over its lanes, through a slot on the stack. It takes as long as the lanes written
 * out. But of those a tile has thousands, whose addresses LLVM takes seconds to hoist and then has to spill.
 */
import { arrayType, constInt, constZero, i1, i8, i64, intType, type Value } from "../../ir/index.ts";
import { markFinished } from "../loop-hints.ts";
import type { MemoryAccess } from "../memory.ts";

/** Fewer are about as short written out. */
const LEAST_LANES = 32;
const UNROLLING = 4;

export function isRolled({ emitter, width, type, isEvenlySpaced }: MemoryAccess): boolean {
  // A vector of booleans is packed into bits.
  const isAddressable = type.kind !== "int" || type.bits === 8 * emitter.sizeOf(type);
  return width >= LEAST_LANES && isEvenlySpaced && isAddressable && !emitter.machine.isLastOptimiser;
}

function slotFor({ emitter, width, type }: MemoryAccess): Value {
  return emitter.spillSlot(arrayType(width * emitter.sizeOf(type), i8), 0);
}

function forEachLane(memory: MemoryAccess, mask: Value | undefined, copy: (element: Value, lane: Value) => void): void {
  const { emitter, width, type } = memory;
  const { builder } = emitter;
  const [first, distance] = [memory.addressOf(0), memory.distance()];
  const bits = mask && builder.bitcast(builder.freeze(mask), intType(width));
  const [zero, last, one] = [0, width - 1, 1].map((value) => constInt(i64, value));
  const latch = emitter.repeat("lane", zero, last, one, (lane) => {
    const move = (): void => {
      const offset = builder.mul(builder.sextOrTrunc(lane, distance.type), distance);
      copy(builder.gep(i8, first, [offset]), builder.gep(type, slotFor(memory), [lane]));
    };
    if (bits) emitter.branch(builder.trunc(builder.lshr(bits, builder.zextOrTrunc(lane, bits.type)), i1), move);
    else move();
  });
  markFinished(latch, mask ? "never" : UNROLLING);
}

export function loadRolled(memory: MemoryAccess, mask: Value | undefined): Value {
  const { builder } = memory.emitter;
  const { type, align, lanesType } = memory;
  const slot = slotFor(memory);
  if (mask) builder.store(constZero(lanesType), slot, { align: 64 });
  forEachLane(memory, mask, (element, lane) => builder.store(builder.load(type, element, { align }), lane));
  return builder.load(lanesType, slot, { align: 64 });
}

export function storeRolled(memory: MemoryAccess, vector: Value, mask: Value | undefined): void {
  const { builder } = memory.emitter;
  const { type, align } = memory;
  builder.store(vector, slotFor(memory), { align: 64 });
  forEachLane(memory, mask, (element, lane) => builder.store(builder.load(type, lane), element, { align }));
}
