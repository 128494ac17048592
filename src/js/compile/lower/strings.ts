/** Reading strings. One of the caller's is a constant until its code units are wanted; then they are copied in. */
import { literal, type Num } from "../numbers/number.ts";
import { readElement } from "./arrays.ts";
import type { KernelEmitter } from "./emitter.ts";
import { listOf, pick } from "./lists.ts";
import { moveInputToMemory } from "./outside.ts";
import type { ArrayValue, JsValue, List } from "./values.ts";

export const isString = (value: JsValue): boolean =>
  value.kind === "text" || value.kind === "character" || (value.kind === "fixed" && typeof value.value === "string");

function unitsOf(e: KernelEmitter, text: JsValue): ArrayValue | List {
  if (text.kind === "text") return text.units;
  if (text.kind === "character") return listOf(e, [text.unit]);
  if (text.kind !== "fixed") return e.refuse("is not a string");
  if (text.input !== undefined) moveInputToMemory(e, text.input);
  return listOf(
    e,
    String(text.value)
      .split("")
      .map((unit) => literal(unit.charCodeAt(0))),
  );
}

export function lengthOfString(e: KernelEmitter, text: JsValue): Num {
  const units = unitsOf(e, text);
  return units.kind === "list" ? literal(units.items.length) : units.length;
}

export function unitAt(e: KernelEmitter, text: JsValue, key: Num): Num {
  const units = unitsOf(e, text);
  const unit = units.kind === "list" ? pick(e, units, key) : readElement(e, units, key);
  return unit.kind === "number" ? unit : e.refuse("is out of bounds");
}

/** The code unit of a string that is known to have just one. */
export function soleUnit(value: JsValue): Num | undefined {
  if (value.kind === "character") return value.unit;
  return value.kind === "fixed" && value.value?.length === 1 ? literal(value.value.charCodeAt(0)) : undefined;
}
