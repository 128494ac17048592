/** What compiled code takes for granted about one value of the caller's. Looking runs none of the caller's code. */

import { isInWorkspace } from "./arena.ts";
import { textOf, UNKNOWN } from "./closures.ts";
import { type Element, elementOf, isTypedArray, lengthOf, type TypedArray } from "./elements.ts";
import { INT32, type Range, range, within } from "./ranges.ts";

/** Rows lie end to end, or are reached through a table of addresses, which for ragged ones is followed by lengths. */
export type RowLayout = "flat" | "table" | "ragged";

export interface ArrayShape {
  readonly kind: "array";
  readonly element: Element;
  readonly length: Range;
  readonly rows: { readonly layout: RowLayout; readonly width: Range } | undefined;
  readonly isSubclass: boolean;
}

export type Shape =
  | ArrayShape
  | { readonly kind: "integer"; readonly range: Range }
  | { readonly kind: "real" | "object" }
  | { readonly kind: "constant"; readonly value: number | boolean | string | null | undefined }
  | { readonly kind: "list"; readonly length: number }
  | { readonly kind: "function"; readonly text: string }
  | { readonly kind: "unusable"; readonly problem: string };

export const MAX_LIST_LENGTH = 64;
/** Stands for a property whose value only the caller's code could tell. */
const ACCESSOR = Symbol("accessor");

const unusable = (problem: string): Shape => ({ kind: "unusable", problem });
const exactly = (value: number): Range => range(value, value);

let proxyTest: ((value: unknown) => boolean) | undefined;

/** The language has no such test. Node has one; elsewhere `propertyOf` notices a proxy that changes what is read. */
export function isProxy(value: unknown): boolean {
  proxyTest ??= globalThis.process?.getBuiltinModule?.("util").types.isProxy ?? ((): boolean => false);
  return proxyTest(value);
}

export const isImageData = (value: object): value is ImageData =>
  typeof ImageData === "function" && Object.getPrototypeOf(value) === ImageData.prototype;

export function propertyOf(object: object, key: string | number): unknown {
  for (let holder: object | null = object; holder !== null; holder = Object.getPrototypeOf(holder)) {
    if (isProxy(holder)) return ACCESSOR;
    const own = Object.getOwnPropertyDescriptor(holder, key);
    if (own === undefined) continue;
    if (holder !== object && isImageData(object)) return Reflect.get(object, key);
    return "value" in own && Object.is(own.value, Reflect.get(object, key)) ? own.value : ACCESSOR;
  }
  return Reflect.get(object, key) === undefined ? undefined : ACCESSOR;
}

function isDetached(buffer: ArrayBuffer): boolean {
  try {
    new Uint8Array(buffer, 0, 0);
    return false;
  } catch {
    return true;
  }
}

function arrayShape(array: TypedArray, element: Element): Shape {
  const { buffer } = array;
  const length = lengthOf(array);
  if (Object.prototype.toString.call(buffer) !== "[object ArrayBuffer]") return unusable("is in shared memory");
  if (Reflect.get(buffer, "resizable")) return unusable("has a resizable buffer");
  if (length === 0 && isDetached(buffer as ArrayBuffer)) return unusable("has a detached buffer");
  if (Object.hasOwn(array, "length") || array.length !== length) return unusable("has a length of its own making");
  if (length > INT32.high) return unusable("is too long for WebAssembly's memory");
  const isSubclass = Object.getPrototypeOf(array) !== element.Class.prototype;
  return { kind: "array", element, length: exactly(length), rows: undefined, isSubclass };
}

function rowsShape(rows: readonly unknown[], element: Element): Shape {
  let [low, high, isPlaced] = [Infinity, 0, false];
  for (let at = 0; at < rows.length; at++) {
    const row: unknown = Object.getOwnPropertyDescriptor(rows, at)?.value;
    const shape = isTypedArray(row) && elementOf(row) === element ? arrayShape(row, element) : undefined;
    if (shape?.kind !== "array" || shape.isSubclass)
      return unusable("has rows that are not all plain typed arrays of one type");
    [low, high] = [Math.min(low, shape.length.low), Math.max(high, shape.length.high)];
    isPlaced ||= isTypedArray(row) && isInWorkspace(row);
  }
  const layout = low < high ? "ragged" : isPlaced ? "table" : "flat";
  return {
    kind: "array",
    element,
    length: exactly(rows.length),
    rows: { layout, width: range(low, high) },
    isSubclass: false,
  };
}

function objectShape(value: object): Shape {
  if (isProxy(value)) return unusable("is a proxy");
  if (isTypedArray(value)) return arrayShape(value, elementOf(value) as Element);
  if (ArrayBuffer.isView(value)) return unusable("is not an array of numbers");
  if (!Array.isArray(value)) return { kind: "object" };
  if (Object.getPrototypeOf(value) !== Array.prototype) return unusable("is not a plain array");
  const element = elementOf(propertyOf(value, 0));
  const rows = element && rowsShape(value, element);
  if (rows?.kind === "array") return rows;
  if (value.length > MAX_LIST_LENGTH)
    return rows ?? unusable(`is a plain array of more than ${MAX_LIST_LENGTH} elements: use a typed array`);
  return Object.keys(value).length === value.length ? { kind: "list", length: value.length } : unusable("has holes");
}

export function shapeOf(value: unknown, isConstant: boolean): Shape {
  if (typeof value === "number" && !isConstant)
    return Object.is(value | 0, value) ? { kind: "integer", range: exactly(value) } : { kind: "real" };
  if (typeof value === "function") return { kind: "function", text: textOf(value) };
  if (typeof value === "symbol" || typeof value === "bigint")
    return unusable(
      value === ACCESSOR || value === UNKNOWN
        ? "comes from a getter or a proxy, or has no value yet"
        : `is a ${typeof value}`,
    );
  if (typeof value === "object" && value !== null) return objectShape(value);
  return { kind: "constant", value: value as number | boolean | string | null | undefined };
}

/** Whether code that was compiled for one shape is right for another. Code for reals is right, but slow, for integers. */
export function admits(wide: Shape, shape: Shape, isExact: boolean): boolean {
  switch (wide.kind) {
    case "integer":
      return shape.kind === "integer" && within(shape.range, wide.range);
    case "real":
      return shape.kind === "real" || (shape.kind === "integer" && !isExact);
    case "array":
      return (
        shape.kind === "array" &&
        shape.element === wide.element &&
        shape.isSubclass === wide.isSubclass &&
        within(shape.length, wide.length) &&
        shape.rows?.layout === wide.rows?.layout &&
        (!shape.rows || !wide.rows || within(shape.rows.width, wide.rows.width))
      );
    default:
      return (
        shape.kind === wide.kind && Object.values(wide).every((part, at) => Object.is(part, Object.values(shape)[at]))
      );
  }
}

/** The least and the greatest element of some integer arrays, and zero. */
export function contentsOf(arrays: readonly TypedArray[]): Range {
  let [low, high] = [0, 0];
  for (const array of arrays)
    for (let at = 0; at < array.length; at++) {
      const value = array[at];
      if (value > high) high = value;
      if (value < low) low = value;
    }
  return range(low, high);
}
