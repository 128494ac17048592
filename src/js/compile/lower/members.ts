/** Properties and elements. */

import type { AnyNode } from "acorn";
import { constInt } from "../../../ir/index.ts";
import { ELEMENTS } from "../../runtime/elements.ts";
import { constantOf, literal, type Num } from "../numbers/number.ts";
import { applyOperator } from "../numbers/operators.ts";
import { checkedIndex, readElement, writeElement } from "./arrays.ts";
import type { Emitter } from "./emitter.ts";
import { evaluate, numberOf } from "./expressions.ts";
import { assemble, common, partsOf } from "./merge.ts";
import { readInput } from "./outside.ts";
import { settled } from "./primitives.ts";
import { writeRow } from "./swaps.ts";
import { type JsValue, type List, UNDEFINED } from "./values.ts";

export function keyOf(e: Emitter, node: AnyNode, isComputed: boolean): JsValue {
  return !isComputed && node.type === "Identifier"
    ? { kind: "fixed", value: node.name }
    : settled(e, evaluate(e, node));
}

/** A small table, such as the offsets of a cell's neighbours, is a chain of selects. */
function pick(e: Emitter, { items }: List, key: Num): JsValue {
  const { b } = e;
  const fixed = constantOf(key);
  if (fixed !== undefined) return items[fixed] ?? UNDEFINED;
  if (items.length === 0) return UNDEFINED;
  const index = checkedIndex(e, key, literal(items.length));
  const pattern = items.reduce(common);
  const parts = items
    .map((item) => partsOf(b, item, pattern))
    .reduce((earlier, own, at) => {
      const isThis = b.icmp("eq", index, constInt(index.type, at));
      return own.map((part, position) =>
        part === earlier[position] ? part : b.select(isThis, part, earlier[position]),
      );
    });
  return assemble(pattern, parts);
}

function builtinProperty(owner: string, name: string): JsValue | undefined {
  const holder =
    owner === "Math" ? Math : owner === "Number" ? Number : owner === "Array" ? Array : ELEMENTS.get(owner)?.Class;
  const value: unknown =
    holder && (Object.hasOwn(holder, name) || name === "from" || name === "of") ? Reflect.get(holder, name) : undefined;
  if (typeof value === "number") return literal(value);
  return typeof value === "function" ? { kind: "builtin", name: `${owner}.${name}` } : undefined;
}

function namedProperty(e: Emitter, object: JsValue, name: string): JsValue | undefined {
  switch (object.kind) {
    case "array":
      if (name === "length") return object.length;
      if (object.rows || object.isSubclass) return undefined;
      if (name === "constructor") return { kind: "builtin", name: object.element.Class.name };
      if (name === "byteLength") return applyOperator(e, "*", object.length, literal(object.element.bytes));
      return name === "BYTES_PER_ELEMENT" ? literal(object.element.bytes) : undefined;
    case "list":
      return name === "length" ? literal(object.items.length) : undefined;
    case "record":
      return object.fields.get(name) ?? (name in Object.prototype ? undefined : UNDEFINED);
    case "outside":
      return readInput(e, e.inputs.find(object.input, name), name);
    case "builtin":
      return builtinProperty(object.name, name);
    default:
      return undefined;
  }
}

export function readProperty(e: Emitter, object: JsValue, key: JsValue): JsValue {
  if (object.kind === "unusable") {
    if (object.rowsSoFar && key.kind === "number") return readElement(e, object.rowsSoFar, key);
    const length = key.kind === "fixed" && key.value === "length" ? object.blank?.length : undefined;
    return length ?? e.refuse(`reads from something that ${object.problem}`);
  }
  if (key.kind === "unusable") e.refuse(`has an index that ${key.problem}`);
  if (key.kind === "number" && object.kind === "array") return readElement(e, object, key);
  if (key.kind === "number" && object.kind === "list") return pick(e, object, key);
  return (
    (key.kind === "fixed" ? namedProperty(e, object, String(key.value)) : undefined) ??
    e.refuse("is not a property that can be compiled")
  );
}

export function writeProperty(e: Emitter, object: JsValue, key: JsValue, value: JsValue): void {
  if (object.kind === "unusable") e.refuse(`writes to something that ${object.problem}`);
  if (object.kind !== "array" || key.kind !== "number")
    e.refuse("changes something other than an element of a typed array");
  if (object.rows) writeRow(e, object, key, value);
  else writeElement(e, object, key, numberOf(e, value));
}
