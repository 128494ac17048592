/** Taking items off a new array, as from a stack or a queue. */
import { constInt, f64, i32 } from "../../../ir/index.ts";
import { LENGTHS, meet, range } from "../../runtime/ranges.ts";
import { literal, type Num } from "../numbers/number.ts";
import { applyOperator } from "../numbers/operators.ts";
import { addressOf } from "./arrays.ts";
import type { KernelEmitter } from "./emitter.ts";
import { countOf, isTable, letGrow, memoryOf } from "./growing.ts";
import { noteChange } from "./identities.ts";
import { Restart } from "./knowledge.ts";
import { requireAscending } from "./order.ts";
import { useTable } from "./rows.ts";
import type { Growing, JsValue } from "./values.ts";

/** A row or an object that lay in the array itself would be overwritten by the next, while the program still has it. */
function shrinkable(e: KernelEmitter, array: JsValue): Growing {
  if (array.kind !== "growing" || !array.origin.grows) letGrow(e, array);
  const { origin } = array;
  if (origin.depth > 0 && !isTable(origin)) useTable(e, [origin], "takes a row off an array of three dimensions");
  if (array.place && origin.home) useTable(e, [origin.home], "shortens a row of an array of three dimensions");
  if (origin.depth === 0 && origin.type.flavour === "objects")
    e.refuse("takes an object that it has made off an array");
  origin.isSparse = false;
  requireAscending(origin);
  noteChange(e, array);
  return array;
}

function requireMoving({ origin }: Growing): void {
  if (origin.moves) return;
  origin.moves = true;
  throw new Restart();
}

/** `length` is at least 0, and at most the array's. */
export function shorten(e: KernelEmitter, given: JsValue, length: Num): void {
  const array = shrinkable(e, given);
  // What a loop adds says nothing of how many items the array holds at once.
  const around = [...e.loops];
  e.lastChecks.push(() => {
    if (array.additions.some((loops) => loops.some((loop) => around.includes(loop)))) requireMoving(array);
  });
  e.variables.set(array.count, { ...length, ...meet(length, LENGTHS), signed: undefined, mayBeMinusZero: false });
}

/** The array has an item. Its memory starts one further on, by a double or by a table's entry, which is as long. */
export function dropFirst(e: KernelEmitter, given: JsValue): void {
  const array = shrinkable(e, given);
  requireMoving(array);
  const memory = memoryOf(e, array);
  const less = (x: Num): Num => applyOperator(e, "-", { ...x, ...meet(x, range(1, LENGTHS.high)) }, literal(1));
  const pointer = addressOf(e, f64, memory.pointer, constInt(i32, 1));
  e.variables.set(array.memory, { ...memory, pointer, length: less(memory.length) });
  e.variables.set(array.count, less(countOf(e, array)));
}
