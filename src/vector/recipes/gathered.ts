/**
 * A scalar access for each lane, since hardware gathers and scatters are slower on most processors. Only masks need
 * those. The loop over the lanes and the test for a run are priced the same: the one is as fast, the other at its worst.
 */
import { constZero, i8, type Value } from "../../ir/index.ts";
import type { MemoryAccess } from "../memory.ts";
import type { DirectRecipe } from "./recipe.ts";
import { isRolled, loadRolled, storeRolled } from "./rolled.ts";
import { gatherRuns } from "./runs.ts";

function loadEach(memory: MemoryAccess, mask: Value | undefined): Value {
  const { builder, indices } = memory.emitter;
  const { align, type, lanesType } = memory;
  if (isRolled(memory)) return loadRolled(memory, mask);
  if (mask) return builder.maskedLoad(lanesType, memory.allAddresses(), align, mask, constZero(lanesType));
  const addresses = memory.eachAddress();
  return indices.gather(memory.width, (lane) => builder.load(type, addresses[lane], { align }));
}

export const gathered: DirectRecipe = {
  description: "gathered",
  fits: () => true,
  // A load has two ports, and each lane's address takes about as long to work out.
  cost: ({ width, isStore }) => ({ accesses: isStore ? width : 2 * width, shuffles: width }),
  load(memory, mask) {
    const { emitter, rows: places, type, align, location } = memory;
    const laneByLane = (): Value => loadEach(memory, mask);
    if (places === undefined) return laneByLane();
    const addressOf = (row: Value): Value =>
      emitter.builder.gep(i8, row, [emitter.indices.polynomial(location.offset, emitter.indexType(row))]);
    return gatherRuns(emitter, { type, align, places, step: emitter.sizeOf(type), mask, addressOf, laneByLane });
  },
  store(memory, vector, mask) {
    const { builder } = memory.emitter;
    const { align } = memory;
    if (isRolled(memory)) storeRolled(memory, vector, mask);
    else if (mask) builder.maskedStore(vector, memory.allAddresses(), align, mask);
    else
      for (const [lane, address] of memory.eachAddress().entries())
        builder.store(builder.extractElement(vector, lane), address, { align });
  },
};
