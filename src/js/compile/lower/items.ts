/**
 * Objects in arrays. Those of the caller's are taken apart into a column for each field that is used, so that they
 * can run in lanes. New ones lie one after another.
 */
import { constInt, Flag, i32, type Value } from "../../../ir/index.ts";
import { range } from "../../runtime/ranges.ts";
import { integer } from "../numbers/number.ts";
import { isTruthy } from "../numbers/operators.ts";
import { loadAt, readElement, storeAt } from "./arrays.ts";
import type { KernelEmitter } from "./emitter.ts";
import { store } from "./growing.ts";
import { isFresh, noteChange } from "./identities.ts";
import { Restart } from "./knowledge.ts";
import { tryWritingOut } from "./list-loops.ts";
import { listOf, pick } from "./lists.ts";
import { callAccessor, readInherited, stepTo } from "./objects.ts";
import { givenValue, moveInputToMemory, readInput } from "./outside.ts";
import { settled } from "./primitives.ts";
import { requireCurrent } from "./swaps.ts";
import { type ArrayValue, bool, type Instance, type Item, type JsValue, MIXED, type RecordLayout } from "./values.ts";

/** The index has been checked against a length of at most `most`. */
export function itemAt(
  { b }: KernelEmitter,
  objects: Item["objects"],
  array: Item["array"],
  index: Value,
  most: number,
): Item {
  return {
    kind: "item",
    objects,
    array,
    index: integer(b.trunc(index, i32, { flags: Flag.nsw }), range(0, Math.max(most - 1, 0))),
  };
}

/** For when the objects of a short array have to be in memory after all. */
export function requireColumns(e: KernelEmitter, objects: number): void {
  if (e.inputs.list[objects]?.shape.kind !== "list") return;
  moveInputToMemory(e, objects);
  e.refuse("is one of some objects that are too unlike each other");
}

/** The objects of a short array, such as the layers of a network, may differ in their sizes. Each has inputs of its own. */
function pickField(e: KernelEmitter, objects: number, item: Item, key: string): JsValue | undefined {
  const list = givenValue(e, objects, "");
  if (list.kind !== "list") return undefined;
  const inputs = list.items.flatMap((object) =>
    object.kind === "outside" && !e.additions.has(object.input) ? e.inputs.find(stepTo(object.input, key)) : [],
  );
  const isPlain =
    inputs.length === list.items.length && inputs.every((input) => e.inputs.list[input].shape.kind !== "accessor");
  const field = isPlain
    ? pick(
        e,
        listOf(
          e,
          inputs.map((input) => readInput(e, input, key)),
        ),
        item.index,
      )
    : MIXED;
  if (field.kind !== "unusable") return field;
  if (isPlain && inputs.some((input) => e.inputs.list[input].shape.kind !== "object"))
    tryWritingOut(e, item.index, list);
  requireColumns(e, objects);
  return field;
}

export function layoutOf(e: KernelEmitter, { fields: bindings, lineage }: Instance): RecordLayout {
  const fields = [...bindings].flatMap(([key, binding]): RecordLayout["fields"] => {
    const kind = e.variables.get(binding)?.kind;
    if (kind === "number" || kind === "tagged" || kind === "boolean")
      return [[key, kind === "boolean" ? kind : "number"]];
    return kind === undefined
      ? []
      : e.refuse("puts an object in an array, and its fields are not all numbers and booleans");
  });
  if (fields.length === 0) e.refuse("puts an empty object in an array");
  const { layouts } = e.knowledge;
  const id = JSON.stringify([fields, lineage]);
  const layout = layouts.get(id) ?? { fields, lineage, isChanged: false, isShared: false, mayRepeat: false };
  layouts.set(id, layout);
  return layout;
}

/** The array as one of numbers or booleans, and the index in it of one field of an object. */
function fieldAt(
  { b }: KernelEmitter,
  array: ArrayValue,
  layout: RecordLayout,
  index: Value,
  field: number,
): [ArrayValue, Value] {
  const start = b.mul(b.trunc(index, i32), constInt(i32, layout.fields.length), { flags: Flag.nsw });
  const flavour = `${layout.fields[field][1]}s` as const;
  return [{ ...array, flavour, objects: undefined }, b.add(start, constInt(i32, field), { flags: Flag.nsw })];
}

/** The index has been checked. */
export function storeObject(e: KernelEmitter, array: ArrayValue, index: Value, object: Instance): void {
  if (!isFresh(e, object)) e.refuse("may put one object in an array twice");
  noteChange(e, object);
  const layout = layoutOf(e, object);
  Object.assign(object, { isCopied: true, storedAs: layout });
  for (const [field, [key]] of layout.fields.entries()) {
    const binding = object.fields.get(key);
    storeAt(e, ...fieldAt(e, array, layout, index, field), settled(e, (binding && e.variables.get(binding)) ?? MIXED));
  }
}

/** Says that the objects of a layout are copied from now on. */
function share(e: KernelEmitter, layout: RecordLayout, mayRepeat: boolean): void {
  if (layout.isChanged) e.refuse("moves objects that it has made and changes");
  if (layout.isShared && (layout.mayRepeat || !mayRepeat)) return;
  Object.assign(layout, { isShared: true, mayRepeat });
  throw new Restart();
}

/** Stores an object that is in an array already: one of the caller's by its index, and a new one by its fields. */
export function storeItemOf(e: KernelEmitter, array: ArrayValue, index: Value, item: Item): void {
  const { objects } = item;
  if (item.missing) e.guard(e.b.icmp("sge", item.index.ir, constInt(item.index.ir.type, 0)), "fault", "is no object");
  if (typeof objects === "number") {
    storeAt(e, { ...array, flavour: "numbers", objects: undefined }, index, item.index);
    return;
  }
  share(e, objects, !item.isUnique);
  for (const [field, [key]] of objects.fields.entries())
    storeAt(e, ...fieldAt(e, array, objects, index, field), readItem(e, item, key));
}

/** The column of a field, if the objects have one each, and in any case its input. */
function columnOf(e: KernelEmitter, objects: number, key: string): [number, ArrayValue | undefined] {
  const index = e.inputs.column(stepTo(objects, key));
  const { shape } = e.inputs.list[index];
  if (shape.kind === "unusable") e.refuse(`differs from one object to the next, or ${shape.problem}`);
  const [column, all] = [index, objects].map((input) => givenValue(e, input, input === index ? key : ""));
  return [index, column.kind === "array" && all.kind === "array" ? { ...column, length: all.length } : undefined];
}

function requirePresent(e: KernelEmitter, { index, missing }: Item): void {
  if (missing) e.guard(e.b.icmp("sge", index.ir, constInt(index.ir.type, 0)), "throw", "is not an object");
}

export function readItem(e: KernelEmitter, item: Item, key: string): JsValue {
  const { objects, array, index } = item;
  requirePresent(e, item);
  if (typeof objects === "number") {
    const picked = pickField(e, objects, item, key);
    if (picked) return picked;
    const [input, column] = columnOf(e, objects, key);
    if (column) return readElement(e, column, index);
    return callAccessor(e, input, item, key) ?? readInput(e, input, key);
  }
  const field = objects.fields.findIndex(([name]) => name === key);
  if (field < 0 || array === undefined) return readInherited(e, objects.lineage, item, key);
  requireCurrent(e, array);
  const number = loadAt(e, ...fieldAt(e, array, objects, index.ir, field));
  return objects.fields[field][1] === "boolean" ? bool(isTruthy(e, number)) : number;
}

export function writeItem(e: KernelEmitter, item: Item, key: string, value: JsValue): void {
  const { objects, array, index } = item;
  const problem = "changes an object in an array, other than by a number or a boolean in a field that has one";
  requirePresent(e, item);
  if (typeof objects === "number") {
    requireColumns(e, objects);
    const [input, column] = columnOf(e, objects, key);
    if (e.inputs.list[input].isUniform) moveInputToMemory(e, input);
    if (column?.widths.length === 0) store(e, column, index, value);
    else if (!callAccessor(e, input, item, key, value)) e.refuse(problem);
    return;
  }
  const field = objects.fields.findIndex(([name]) => name === key);
  if (field < 0 || array === undefined) e.refuse(problem);
  if (!objects.isChanged) {
    objects.isChanged = true;
    throw new Restart();
  }
  requireCurrent(e, array);
  storeAt(e, ...fieldAt(e, array, objects, index.ir, field), settled(e, value));
}
