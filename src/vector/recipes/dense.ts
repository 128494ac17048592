/** Lanes that lie side by side or nearly so, which whole vectors can load and store. */

import { constNumber, constZero, i1, intType, type Value, vectorType } from "../../ir/index.ts";
import { sequence } from "../../presburger/row.ts";
import type { Machine } from "../../target/machine.ts";
import type { MemoryAccess } from "../memory.ts";
import { gathered } from "./gathered.ts";
import { type DirectRecipe, type LaneShape, registersOf } from "./recipe.ts";

/** Up to this stride, in elements, one wide load and a shuffle beat a load for each lane. */
const WIDEST_SHUFFLED_STRIDE = 4;

/** A vector in the order of memory, which is backwards for a stride of -1. */
function ordered({ emitter, width, stride }: MemoryAccess, vector: Value): Value {
  return stride > 0 ? vector : emitter.builder.shuffleVector(vector, null, sequence(0, width).reverse());
}

function lowestAddress(memory: MemoryAccess): Value {
  return memory.addressOf(memory.stride > 0 ? 0 : memory.width - 1);
}

export const contiguous: DirectRecipe = {
  description: "accessed a vector at a time",
  fits: ({ size, stride }) => Math.abs(stride) === size,
  cost(shape, machine) {
    const registers = registersOf(shape, machine);
    return { accesses: registers, shuffles: shape.stride < 0 ? registers : 0 };
  },
  load(memory, mask) {
    const { builder } = memory.emitter;
    const { align, lanesType } = memory;
    const loaded = mask
      ? builder.maskedLoad(lanesType, lowestAddress(memory), align, ordered(memory, mask), constZero(lanesType))
      : builder.load(lanesType, lowestAddress(memory), { align });
    return ordered(memory, loaded);
  },
  store(memory, vector, mask) {
    const { builder } = memory.emitter;
    const [value, address] = [ordered(memory, vector), lowestAddress(memory)];
    if (mask) builder.maskedStore(value, address, memory.align, ordered(memory, mask));
    else builder.store(value, address, { align: memory.align });
  },
};

/** Lanes such as one channel of some pixels are the low parts of wider lanes. To load those reads past the last. */
export const words: DirectRecipe = {
  description: "cut from wider words",
  fits: ({ access, size, stride, isMasked }, { slackBytes }) =>
    slackBytes > 0 && access.type.kind === "int" && !isMasked && size < stride && (stride === 2 || stride === 4),
  cost: (shape, machine) => ({
    accesses: shape.isStore ? shape.width : spannedRegisters(shape, machine),
    shuffles: 0,
  }),
  load(memory) {
    const { builder } = memory.emitter;
    const wide = vectorType(memory.width, intType(8 * memory.stride));
    return builder.trunc(builder.load(wide, memory.addressOf(0), { align: memory.align }), memory.lanesType);
  },
  store: gathered.store,
};

function hasSmallStride({ size, stride }: LaneShape, elements: number): boolean {
  return stride % size === 0 && stride > size && stride <= elements * size;
}

function spannedRegisters(shape: LaneShape, machine: Machine): number {
  return registersOf({ ...shape, size: shape.stride }, machine);
}

/** Loads all that lies between the first lane and the last, and drops the elements in between. */
export const shuffled: DirectRecipe = {
  description: "loaded whole and shuffled",
  fits(shape, { isLastOptimiser }) {
    // Our own back end has a short sequence only for every second word.
    const widest = isLastOptimiser ? (shape.size === 4 ? 2 : 0) : WIDEST_SHUFFLED_STRIDE;
    return !shape.isStore && !shape.isMasked && hasSmallStride(shape, widest);
  },
  cost: (shape, machine) => ({
    accesses: 2 * spannedRegisters(shape, machine),
    shuffles: spannedRegisters(shape, machine),
  }),
  load(memory) {
    const { builder } = memory.emitter;
    const { width, type, align } = memory;
    const elements = memory.stride / memory.emitter.sizeOf(type);
    const spanned = builder.load(vectorType((width - 1) * elements + 1, type), memory.addressOf(0), { align });
    const lanes = sequence(0, width).map((lane) => lane * elements);
    return builder.shuffleVector(spanned, null, lanes);
  },
  store: gathered.store,
};

/** Spreads the lanes out to their stride, and stores under a mask that leaves the elements in between alone. */
export const spread: DirectRecipe = {
  description: "spread out and stored under a mask",
  // Only where even bytes have masks are masked stores as quick as plain ones, and a load that overlaps one waits.
  fits: (shape, machine) =>
    shape.isStore && !shape.isReread && machine.maskedBits <= 8 && hasSmallStride(shape, WIDEST_SHUFFLED_STRIDE),
  cost: (shape, machine) => ({
    accesses: 1.5 * spannedRegisters(shape, machine),
    shuffles: spannedRegisters(shape, machine),
  }),
  load: gathered.load,
  store(memory, vector, mask) {
    const { builder } = memory.emitter;
    const { width } = memory;
    const elements = memory.stride / memory.emitter.sizeOf(memory.type);
    const lanes = sequence(0, width * elements).map((at) => (at % elements === 0 ? at / elements : width));
    const apart = (value: Value): Value => builder.shuffleVector(value, constZero(value.type), lanes);
    const all = constNumber(vectorType(width, i1), -1);
    builder.maskedStore(apart(vector), memory.addressOf(0), memory.align, apart(mask ?? all));
  },
};
