/** The latency that each iteration of a loop adds, found by timing a few iterations on a machine of unlimited width. */

import { strideAlong } from "../plan/piece.ts";
import type { OperationProfile } from "../plan/profile.ts";
import type { Access, ScopArray } from "../scop/model.ts";
import { accessesMemory } from "../scop/operations.ts";
import { costOf } from "../vector/operation-costs.ts";
import { type Author, type Body, placeOf } from "./body.ts";
import { extremumOf } from "./llvm.ts";

/**
 * From a store to a load of the same element, beyond what a register would take. A vector that straddles two lines is not
 * forwarded. Fitted to the recurrences of `bench/losses` on Zen 5.
 */
const FORWARDING_LATENCY = { scalar: 3, sum: 9, vector: 12 };
/** On a wavefront each lane waits for its neighbour: a shuffle across the register, which takes 3 to 5, and a blend for the first lane. */
const SHIFT_LATENCY = 6;
/** Enough for a chain that skips an iteration or two to show. */
const TIMED_ITERATIONS = 4;
/** Of one instruction for the smaller or larger of two numbers, on Zen 5. */
const EXTREMUM_LATENCY = 2;

/** What a conditional update leaves where its condition fails. */
function oldValueOf(
  operations: readonly OperationProfile[],
  { operation, inputs }: OperationProfile,
): number[] | undefined {
  if (operation.kind !== "select") return undefined;
  const old = inputs.slice(1).filter((at) => operations[at].operation.kind === "load");
  return old.length === 1 && inputs.some((at) => !old.includes(at) && operations[at].isConditional) ? old : undefined;
}

/** With `isIdle`, of code that branches around its conditional updates, and finds that none is wanted. */
export function recurrence(
  { items, column, lanes }: Pick<Body, "items" | "column" | "lanes">,
  { machine, mayOverlap, isSource }: Author,
  isIdle = false,
): number {
  const stored = items.flatMap(({ piece }) =>
    piece.statement.operations.flatMap((step) => (step.kind === "store" ? step.access.array : [])),
  );
  // The source keeps a sum in a register only if no other store may change it.
  const isReloaded = ({ array }: Access): boolean =>
    mayOverlap === true &&
    array.kind === "memory" &&
    stored.some((other) => other !== array && other.kind === "memory");
  const ready = new Map<ScopArray, Map<number, number>>();
  const steps = items.map(({ piece, times }) =>
    piece.profile.operations.map((profile) => {
      const { operation, inputs, address, bits } = profile;
      const values = extremumOf(piece.profile.operations, profile);
      if (values) return { inputs: values, latency: times * EXTREMUM_LATENCY, memory: undefined };
      const old = isIdle ? oldValueOf(piece.profile.operations, profile) : undefined;
      if (old || (isIdle && "guard" in operation && operation.guard))
        return { inputs: old ?? [], latency: 0, memory: undefined };
      const latency = times * costOf(operation, bits, machine).latency;
      if (!accessesMemory(operation) || address === undefined) return { inputs, latency, memory: undefined };
      const written = ready.get(operation.access.array) ?? new Map<number, number>();
      ready.set(operation.access.array, written);
      const [place, step] = [placeOf(address), strideAlong(piece, address.strides, column)];
      const isVector = lanes && Math.abs(strideAlong(piece, address.strides, lanes.column)) === address.size;
      const isSum = step === 0 && operation.access.type.kind === "float" && isReloaded(operation.access);
      // LLVM passes an element on to the next iteration in a register.
      const isPassedOn = step === 0 || (isSource && !machine.isLastOptimiser && !isReloaded(operation.access));
      const forwarding = isSum
        ? FORWARDING_LATENCY.sum
        : isPassedOn
          ? 0
          : FORWARDING_LATENCY[isVector ? "vector" : "scalar"];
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
  const isWavefront = lanes && items[0].piece.steps.some(({ role }) => role.kind === "lanes" && !role.parallel);
  return finish - previous + (isWavefront ? SHIFT_LATENCY : 0);
}
