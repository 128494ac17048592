/** The order in which a new array gets its items: from the first on, or, where a loop counts down, from the last. */
import { literal, type Num } from "../numbers/number.ts";
import { applyOperator, compare } from "../numbers/operators.ts";
import type { KernelEmitter } from "./emitter.ts";
import { countOf, memoryOf } from "./growing.ts";
import { Restart } from "./knowledge.ts";
import type { ArrayValue, Growing, Origin } from "./values.ts";

export function nextIndex(e: KernelEmitter, array: Growing): Num {
  const count = countOf(e, array);
  if (!array.origin.isDescending) return count;
  return applyOperator(e, "-", applyOperator(e, "-", memoryOf(e, array).length, literal(1)), count);
}

/** Whether an index seems to fall as the innermost loop goes on. */
function seemsToFall(e: KernelEmitter, { drifts }: Num): boolean {
  const own = [...(drifts?.keys() ?? [])].filter((key) => e.loops.at(-1)?.carries(key));
  return own.some((key) => (e.knowledge.carried.get(key)?.travel.low ?? 0) < 0);
}

/** Guesses that the program's key is the next index. For the first of some that fall, that checks the array's room too. */
export function requireNext(e: KernelEmitter, array: Growing, key: Num, problem: string): void {
  if (array.origin.isDescending === undefined && seemsToFall(e, key)) {
    array.origin.isDescending = true;
    throw new Restart();
  }
  e.guard(compare(e, "===", key, nextIndex(e, array)), "guess", problem);
}

/** For arrays that are pushed to, or that move. */
export function requireAscending(origin: Origin): void {
  const { isDescending } = origin;
  origin.isDescending = false;
  if (isDescending) throw new Restart();
}

/** The array in which to look for an item that it has been given. The key is yet to be checked against its length. */
export function givenPart(e: KernelEmitter, array: Growing, key: Num): ArrayValue {
  const [memory, count] = [memoryOf(e, array), countOf(e, array)];
  if (!array.origin.isDescending) return { ...memory, length: count };
  e.guard(compare(e, ">=", key, applyOperator(e, "-", memory.length, count)), "guess", "is not there yet");
  return memory;
}
