/** The latency that each iteration of a loop adds, found by timing a few iterations on a machine of unlimited width. */
import { strideAlong } from "../plan/piece.ts";
import type { ScopArray } from "../scop/model.ts";
import { accessesMemory } from "../scop/operations.ts";
import type { Machine } from "../target/machine.ts";
import { type Body, placeOf } from "./body.ts";
import { costOf } from "./operations.ts";

/** From a store to a load of the same element, beyond what a register would take. A vector that straddles two lines is not forwarded. */
const FORWARDING_LATENCY = { scalar: 3, vector: 12 };
/** Enough for a chain that skips an iteration or two to show. */
const TIMED_ITERATIONS = 4;

export function recurrence({ items, column, lanes }: Body, machine: Machine): number {
  const ready = new Map<ScopArray, Map<number, number>>();
  const steps = items.map(({ piece, times }) =>
    piece.profile.operations.map(({ operation, inputs, address, bits }) => {
      const latency = times * costOf(operation, bits, machine).latency;
      if (!accessesMemory(operation) || address === undefined) return { inputs, latency, memory: undefined };
      const written = ready.get(operation.access.array) ?? new Map<number, number>();
      ready.set(operation.access.array, written);
      const [place, step] = [placeOf(address), strideAlong(piece, address.strides, column)];
      const isVector = lanes && Math.abs(strideAlong(piece, address.strides, lanes.column)) === address.size;
      const forwarding = step === 0 ? 0 : FORWARDING_LATENCY[isVector ? "vector" : "scalar"];
      return { inputs, latency, memory: { written, place, step, forwarding, isStore: operation.kind === "store" } };
    }),
  );
  let finish = 0;
  let previous = 0;
  for (let iteration = 0; iteration < TIMED_ITERATIONS; iteration++) {
    previous = finish;
    for (const operations of steps) {
      const done: number[] = [];
      for (const { inputs, latency, memory } of operations) {
        let time = inputs.reduce((latest, input) => Math.max(latest, done[input]), 0) + latency;
        if (memory !== undefined) {
          const place = memory.place + iteration * memory.step;
          if (memory.isStore) memory.written.set(place, time + memory.forwarding);
          else time = Math.max(time, memory.written.get(place) ?? 0);
        }
        done.push(time);
        finish = Math.max(finish, time);
      }
    }
  }
  return finish - previous;
}
