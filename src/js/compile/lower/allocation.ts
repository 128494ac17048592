/**
 * Memory for the arrays that a kernel makes. The host hands it out. When a place makes or enlarges an array, the host
 * frees that place's earlier ones, unless a value or a table holds them.
 */
import {
  AttributeSet,
  constFloat,
  constInt,
  Flag,
  f64,
  i8,
  i32,
  ptr,
  type Value,
  voidType,
} from "../../../ir/index.ts";
import { ROW_SITE, SITE_KINDS, TABLE_SITE } from "../../runtime/contract.ts";
import { ENTRY_BYTES } from "../../runtime/results.ts";
import { type Num, resized, toDouble } from "../numbers/number.ts";
import { fieldsIn } from "./arrays.ts";
import type { KernelEmitter } from "./emitter.ts";
import { requireUnguarded } from "./lookups.ts";
import { childrenOf } from "./patterns.ts";
import type { ArrayValue, JsValue } from "./values.ts";

type Unplaced = Omit<ArrayValue, "pointer">;

/** Bytes of all ones make a NaN, which stands for a hole. */
const [ZEROS, HOLES, ANYTHING] = [0, 255, -1];

function arraysIn(value: JsValue): ArrayValue[] {
  if (value.kind === "buffer") return [value.array];
  return value.kind === "array" ? [value] : childrenOf(value).flatMap(arraysIn);
}

/** The bytes of so many items, as a constant and some integers to multiply it by. */
function factorsOf(array: Unplaced, count: Num): [number, Num[]] {
  if (array.layout !== "flat") return [ENTRY_BYTES, [count]];
  return [array.element.bytes * fieldsIn(array), [count, ...array.widths]];
}

/** In a double, which cannot overflow. */
export function bytesOf({ b }: KernelEmitter, array: Unplaced, count: Num): Value {
  const [unit, factors] = factorsOf(array, count);
  return factors.reduce<Value>((product, factor) => b.fmul(product, toDouble(b, factor)), constFloat(f64, unit));
}

function siteOf({ knowledge }: KernelEmitter, { storages: [storage], layout }: Unplaced): Value {
  const number = [...knowledge.storages.values()].indexOf(storage);
  return constInt(i32, SITE_KINDS * number + (layout !== "flat" ? TABLE_SITE : storage.isKept ? ROW_SITE : 0));
}

/** Tells the host which arrays from the same place are still in use, and returns them. */
function keepHeld(e: KernelEmitter, { storages: [storage] }: Unplaced): ArrayValue[] {
  const held = [...e.variables.values(), ...e.pending]
    .flatMap(arraysIn)
    .filter(({ storages }) => storages.includes(storage));
  for (const { pointer } of held) e.callHost("keep", voidType, [pointer]);
  return held;
}

export function allocate(e: KernelEmitter, array: Unplaced): ArrayValue {
  const { b } = e;
  const [storage] = array.storages;
  requireUnguarded(e, [array.length, ...array.widths]);
  const held = keepHeld(e, array);
  const fill = array.layout !== "flat" || array.flavour === "typed" ? ZEROS : storage.mayHaveHoles ? HOLES : ANYTHING;
  const [outermost] = e.loops;
  // Where no iteration sees another's array, one serves them all, if its size allows.
  const isReusable = outermost !== undefined && held.length === 0 && !storage.isKept && !array.origins[0].moves;
  const pointer = e.callHost("allocate", ptr, [
    siteOf(e, array),
    bytesOf(e, array, array.length),
    constInt(i32, isReusable ? ANYTHING : fill),
  ]);
  pointer.returnAttributes = AttributeSet.of("noalias");
  if (isReusable) e.invariantAllocations.push({ call: pointer, before: outermost.before });
  if (isReusable && fill !== ANYTHING) {
    const [unit, factors] = factorsOf(array, array.length);
    const times = (product: Value, factor: Num): Value => b.mul(product, resized(b, factor, i32), { flags: Flag.nsw });
    b.memset(pointer, constInt(i8, fill), factors.reduce(times, constInt(i32, unit)));
  }
  return { ...array, pointer };
}

/** A copy of a full array, which a variable holds, with room for `length` items. */
export function enlarged(e: KernelEmitter, array: ArrayValue, length: Num): ArrayValue {
  keepHeld(e, array);
  const sizes = [array.length, length].map((count) => bytesOf(e, array, count));
  const pointer = e.callHost("grow", ptr, [siteOf(e, array), array.pointer, ...sizes]);
  return { ...array, pointer, length };
}
