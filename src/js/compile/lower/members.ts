/** Properties and elements. */

import type { AnyNode, MemberExpression } from "acorn";
import { ELEMENTS } from "../../runtime/elements.ts";
import { literal, type Num } from "../numbers/number.ts";
import { isTyped, readElement } from "./arrays.ts";
import { byteLengthOf, placeInBuffer } from "./buffers.ts";
import { callLibrary } from "./calls.ts";
import type { KernelEmitter } from "./emitter.ts";
import { evaluate } from "./expressions.ts";
import { lengthOf, readGrowing, store } from "./growing.ts";
import { readItem, writeItem } from "./items.ts";
import { Restart } from "./knowledge.ts";
import { pick } from "./lists.ts";
import { isPrivate, readField, readFrom, writeField, writeOutside } from "./objects.ts";
import { nameOfKey } from "./outside.ts";
import { settled } from "./primitives.ts";
import { isString, lengthOfString, unitAt } from "./strings.ts";
import { type ArrayValue, type Growing, type JsValue, type List, type Origin, UNDEFINED } from "./values.ts";

export function keyOf(e: KernelEmitter, node: AnyNode, isComputed: boolean): JsValue {
  if (node.type === "PrivateIdentifier") {
    const { surroundings } = e.scope;
    const name = surroundings === "library" ? undefined : e.inputs.named(surroundings, `#${node.name}`);
    return {
      kind: "fixed",
      value: `#${e.inputs.original(name ?? e.refuse("is private to a class whose source was not seen"))}`,
    };
  }
  const key: JsValue =
    !isComputed && node.type === "Identifier" ? { kind: "fixed", value: node.name } : settled(e, evaluate(e, node));
  return key.kind === "fixed" && isPrivate(String(key.value)) ? e.refuse("is not supported") : key;
}

/** `arguments` is held as a list, but has none of an array's other properties. */
export function memberKeyOf(e: KernelEmitter, { object, property, computed }: MemberExpression): JsValue {
  const key = keyOf(e, property, computed);
  const isOfArguments = object.type === "Identifier" && object.name === "arguments";
  return isOfArguments && key.kind === "fixed" && key.value !== "length" ? e.refuse("is not supported") : key;
}

export const isArray = (value: JsValue): value is Extract<JsValue, { kind: "array" | "growing" | "list" }> =>
  value.kind === "array" || value.kind === "growing" || value.kind === "list";

/** Notes that the code takes a method or an accessor of an array or a string for the built-in one, or for absent. */
export function relyOn(e: KernelEmitter, object: JsValue, key: string, isAbsent = false): void {
  const typed = isTyped(object) ? (object.flavour === "subclass" ? "" : object.element.Class.name) : undefined;
  const className = typed ?? (isString(object) ? "String" : "Array");
  e.methods.set(`${className}.${key}`, isAbsent ? [className, key, true] : [className, key]);
}

export function requireIterable(e: KernelEmitter, value: JsValue): asserts value is ArrayValue | Growing | List {
  if (!isArray(value))
    e.refuse(value.kind === "unusable" ? value.problem : "goes through something other than an array");
  relyOn(e, value, "values");
}

function builtinProperty(owner: string, name: string): JsValue | undefined {
  if ("Object.prototype.toString.".startsWith(`${owner}.${name}.`))
    return { kind: "builtin", name: `${owner}.${name}` };
  const holder = ELEMENTS.get(owner)?.Class ?? { Math, Number, Array, ArrayBuffer, Object }[owner];
  const value: unknown =
    holder && (Object.hasOwn(holder, name) || name === "from" || name === "of") ? Reflect.get(holder, name) : undefined;
  if (typeof value === "number") return literal(value);
  return typeof value === "function" ? { kind: "builtin", name: `${owner}.${name}` } : undefined;
}

function typedProperty(e: KernelEmitter, array: ArrayValue, name: string): JsValue | undefined {
  if (name === "BYTES_PER_ELEMENT") return array.flavour === "typed" ? literal(array.element.bytes) : undefined;
  relyOn(e, array, name);
  if (name === "buffer") return { kind: "buffer", array };
  if (name === "byteOffset") return placeInBuffer(e, array, name);
  if (name === "byteLength") return byteLengthOf(e, array);
  return name === "constructor" && array.flavour === "typed"
    ? { kind: "builtin", name: array.element.Class.name }
    : undefined;
}

/** Whether a key is neither an index nor a property that such arrays have. */
const isForeign = (array: JsValue, key: string): boolean =>
  /^[a-z_$]/i.test(key) && !(key in (isTyped(array) ? array.element.Class.prototype : Array.prototype));

function namedProperty(e: KernelEmitter, object: JsValue, name: string): JsValue | undefined {
  if (isString(object)) return name === "length" ? lengthOfString(e, object) : undefined;
  // As in `matrix.elements || matrix`.
  if (isArray(object) && isForeign(object, name)) {
    relyOn(e, object, name, true);
    return UNDEFINED;
  }
  if (isArray(object) && !isTyped(object) && name === "constructor") {
    relyOn(e, object, name);
    return { kind: "builtin", name: "Array" };
  }
  switch (object.kind) {
    case "array":
    case "growing":
      return name === "length" ? lengthOf(e, object) : isTyped(object) ? typedProperty(e, object, name) : undefined;
    case "list":
      return name === "length" ? literal(object.items.length) : undefined;
    case "buffer":
      return name === "byteLength" ? placeInBuffer(e, object.array, name) : undefined;
    case "object":
    case "record":
      return readField(e, object, name);
    case "item":
      return readItem(e, object, name);
    case "outside":
    case "closure":
      return object.input === undefined ? undefined : readFrom(e, object.input, object, name);
    case "builtin":
      return builtinProperty(object.name, name);
    case "number":
    case "boolean":
      // As in a test of whether something is a matrix or a size.
      return name in Object(0) || name in Object(false) || isPrivate(name) ? undefined : UNDEFINED;
    default:
      return undefined;
  }
}

/** The new arrays that a value was read from before anything was stored in them. */
const untyped = new WeakMap<JsValue, readonly Origin[]>();

function indexed(e: KernelEmitter, object: JsValue, key: Num): JsValue | undefined {
  if (object.kind === "list") return pick(e, object, key);
  if (object.kind === "outside") {
    const name = nameOfKey(e, key);
    return name === undefined ? undefined : namedProperty(e, object, name);
  }
  if (isString(object)) return { kind: "character", unit: unitAt(e, object, key) };
  if (object.kind !== "array" && object.kind !== "growing") return undefined;
  const value = object.kind === "array" ? readElement(e, object, key) : readGrowing(e, object, key);
  const origins = object.kind === "array" ? object.origins : [object.origin];
  if (!isTyped(object) && origins.length > 0 && (value.kind === "number" || value.kind === "tagged"))
    untyped.set(value, origins);
  return value;
}

/** An array that is indexed twice holds rows, even if the store that would tell comes later in its loop. */
function guessRows(object: JsValue): void {
  const origins = untyped.get(object)?.filter(({ isTyped: isKnown, depth }) => !isKnown && depth === 0) ?? [];
  for (const origin of origins) origin.depth = 1;
  if (origins.length > 0) throw new Restart();
}

export function readProperty(e: KernelEmitter, object: JsValue, key: JsValue): JsValue {
  if (object.kind === "unusable") e.refuse(`reads from something that ${object.problem}`);
  if (key.kind === "unusable") e.refuse(`has an index that ${key.problem}`);
  guessRows(object);
  const value =
    key.kind === "number"
      ? indexed(e, object, key)
      : key.kind === "fixed"
        ? namedProperty(e, object, String(key.value))
        : undefined;
  return value ?? e.refuse("is not a property that can be compiled");
}

export function writeProperty(e: KernelEmitter, object: JsValue, key: JsValue, value: JsValue): void {
  if (object.kind === "unusable") e.refuse(`writes to something that ${object.problem}`);
  guessRows(object);
  if (key.kind === "number") store(e, object, key, value);
  else if (key.kind !== "fixed") e.refuse("has a key that is neither a number nor a name");
  else if (key.value === "length" && isArray(object) && !isTyped(object)) callLibrary(e, "truncate", [object, value]);
  else if (object.kind === "object") writeField(e, object, String(key.value), value);
  else if (object.kind === "item") writeItem(e, object, String(key.value), value);
  else if ((object.kind === "outside" || object.kind === "closure") && object.input !== undefined)
    writeOutside(e, object.input, object, String(key.value), value);
  else
    e.refuse(
      object.kind === "record"
        ? "changes an object that is one of several"
        : "changes a property that cannot be compiled",
    );
}
