/** What compiled code takes for granted about one value of the caller's. Looking runs none of the caller's code. */

import { isInWorkspace } from "./arena.ts";
import { probeFor } from "./backing.ts";
import { textOf } from "./closures.ts";
import { DOUBLE, type Element, elementOf, isTypedArray, lengthOf, type TypedArray, UNIT } from "./elements.ts";
import { Accessor, elementAt, isProxy } from "./properties.ts";
import { INT32, type Range, range, within } from "./ranges.ts";

/** Rows lie end to end, or are reached through a table that has the address and the length of each. */
export type RowLayout = "flat" | "table" | "ragged";

/**
 * What an array, or each of its innermost rows, is in JavaScript: a typed array, one whose methods may be its own, a
 * string, or a plain array of numbers, booleans or objects. Plain numbers and booleans are held as doubles. So are
 * the indices in a new array of `references` to the caller's objects.
 */
export type Flavour = "typed" | "subclass" | "text" | "numbers" | "booleans" | "objects" | "references";

export interface ArrayShape {
  readonly kind: "array";
  readonly element: Element;
  readonly flavour: Flavour;
  /** Its length, then that of its rows, of their rows, and so on. */
  readonly sizes: readonly Range[];
  readonly layout: RowLayout;
  /** It starts with a hole, as `new Array(n)` does that is passed in to be filled. Holes are held as NaN. */
  readonly hasHoles: boolean;
}

export type Shape =
  | ArrayShape
  | { readonly kind: "integer"; readonly range: Range }
  | { readonly kind: "real" | "object" | "accessor" }
  | { readonly kind: "constant"; readonly value: number | boolean | string | null | undefined }
  | { readonly kind: "list"; readonly length: number }
  | { readonly kind: "function"; readonly text: string }
  /** The very same object as an earlier input. */
  | { readonly kind: "twin"; readonly of: number }
  | { readonly kind: "unusable"; readonly problem: string };

export const MAX_LIST_LENGTH = 64;
const MAX_DIMENSIONS = 4;
/** Rows can be shared, so that a small structure has very many. */
const MAX_ROWS = 2 ** 24;

const unusable = (problem: string): Shape => ({ kind: "unusable", problem });
const exactly = (value: number): Range => range(value, value);

function isDetached(buffer: ArrayBufferLike): boolean {
  try {
    new Uint8Array(buffer, 0, 0);
    return false;
  } catch {
    return true;
  }
}

function problemWith(array: TypedArray): string | undefined {
  const { buffer } = array;
  const length = lengthOf(array);
  if (Reflect.get(buffer, "resizable") || Reflect.get(buffer, "growable")) return "has a resizable buffer";
  if (length === 0 && isDetached(buffer)) return "has a detached buffer";
  if (Object.hasOwn(array, "length") || array.length !== length) return "has a length of its own making";
  return length > INT32.high ? "is too long for WebAssembly's memory" : undefined;
}

const isPlainArray = (value: unknown): value is unknown[] =>
  !isProxy(value) && Array.isArray(value) && Object.getPrototypeOf(value) === Array.prototype;

const isObject = (value: unknown): boolean =>
  typeof value === "object" && value !== null && !isProxy(value) && !Array.isArray(value) && !ArrayBuffer.isView(value);

function itemsOf(arrays: readonly unknown[][]): unknown[] {
  const items = [];
  const backingOf = probeFor(arrays.length * arrays[0].length);
  for (const array of arrays) {
    const isBoxed = backingOf(array) === "values";
    for (let at = 0; at < array.length; at++) items.push(isBoxed ? array[at] : elementAt(array, at));
  }
  return items;
}

/** Plain numbers are told from the first one. The others are looked at when they are copied, if they are. */
function arrayShape(value: unknown): Shape {
  const sizes: Range[] = [];
  for (let level = [value]; sizes.length < MAX_DIMENSIONS; level = itemsOf(level as unknown[][])) {
    const [element, isText] = [elementOf(level[0]), typeof level[0] === "string"];
    let [low, high, total, isPlaced, isSubclass] = [Infinity, 0, 0, false, false];
    let sample: unknown = 0;
    for (const row of level) {
      if (isText ? typeof row !== "string" : element ? elementOf(row) !== element : !isPlainArray(row))
        return unusable(sizes.length > 0 ? "has rows that are not all of one type" : "is not a plain array");
      if (element && isTypedArray(row)) {
        const problem = problemWith(row);
        if (problem !== undefined) return unusable(problem);
        isSubclass ||= Object.getPrototypeOf(row) !== element.Class.prototype;
        isPlaced ||= isInWorkspace(row);
      }
      const { length } = row as unknown[];
      if (total === 0 && length > 0 && !element && !isText) sample = elementAt(row as unknown[], 0);
      [low, high, total] = [Math.min(low, length), Math.max(high, length), total + length];
    }
    sizes.push(range(low, high));
    if (low < high && sizes.length > 2) break;
    const layout = low < high ? "ragged" : isPlaced && sizes.length === 2 ? "table" : "flat";
    const hasHoles = sizes.length === 1 && sample === undefined && !(0 in (value as object));
    const shape = (flavour: Flavour, held = DOUBLE): Shape => ({
      kind: "array",
      element: held,
      flavour,
      sizes,
      layout,
      hasHoles,
    });
    if (element) return shape(isSubclass ? "subclass" : "typed", element);
    if (isText) return shape("text", UNIT);
    if (typeof sample === "number" || typeof sample === "boolean")
      return shape(typeof sample === "number" ? "numbers" : "booleans");
    if (hasHoles) return shape("numbers");
    if (sample === undefined) return unusable("has holes, or getters");
    if (total > MAX_ROWS || low < high) break;
    if (sizes.length === 1 && isObject(sample))
      return itemsOf(level as unknown[][]).every(isObject) ? shape("objects") : unusable("has items of several types");
  }
  return unusable("has too many rows, or rows of rows that differ in length");
}

/** A number may be wanted as a constant, and a string or a short plain array as an array in memory. */
export function shapeOf(value: unknown, wanted?: Shape["kind"]): Shape {
  if (typeof value === "number" && wanted !== "constant")
    return Object.is(value | 0, value) ? { kind: "integer", range: exactly(value) } : { kind: "real" };
  if (typeof value === "symbol" || typeof value === "bigint")
    return unusable(
      typeof value === "symbol" ? "is a symbol, or comes from a proxy, or has no value yet" : "is a bigint",
    );
  if (typeof value === "string" && wanted === "array") return arrayShape(value);
  if (Object(value) !== value)
    return { kind: "constant", value: value as number | boolean | string | null | undefined };
  if (isProxy(value)) return unusable("is a proxy");
  if (typeof value === "function") return { kind: "function", text: textOf(value) };
  if (ArrayBuffer.isView(value))
    return isTypedArray(value) ? arrayShape(value) : unusable("is not an array of numbers");
  if (!Array.isArray(value)) return { kind: value instanceof Accessor ? "accessor" : "object" };
  if (wanted === "array" || value.length > MAX_LIST_LENGTH || !isPlainArray(value)) return arrayShape(value);
  return [...Array(value.length).keys()].some((at) => !Object.hasOwn(value, at))
    ? unusable("has holes")
    : { kind: "list", length: value.length };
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
        shape.flavour === wide.flavour &&
        shape.layout === wide.layout &&
        shape.hasHoles === wide.hasHoles &&
        shape.sizes.length === wide.sizes.length &&
        shape.sizes.every((size, at) => within(size, wide.sizes[at]))
      );
    default:
      return (
        shape.kind === wide.kind && Object.values(wide).every((part, at) => Object.is(part, Object.values(shape)[at]))
      );
  }
}

/** The rows that lie `depth` levels down in a value that has such an array's shape. */
export function rowsOf<T = TypedArray>(value: unknown, depth: number): readonly T[] {
  if (depth < 2) return (depth === 0 ? [value] : value) as T[];
  const rows: T[] = [];
  for (const outer of rowsOf<T[]>(value, depth - 1)) for (let at = 0; at < outer.length; at++) rows.push(outer[at]);
  return rows;
}

export const innermostRows = <T = TypedArray>(value: unknown, { sizes }: ArrayShape): readonly T[] =>
  rowsOf<T>(value, sizes.length - 1);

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
