/** The typed arrays that hold numbers. */
import type { Range } from "./ranges.ts";

export type TypedArray =
  | Int8Array
  | Uint8Array
  | Uint8ClampedArray
  | Int16Array
  | Uint16Array
  | Int32Array
  | Uint32Array
  | Float32Array
  | Float64Array;

export interface ArrayClass<T extends TypedArray = TypedArray> {
  new (length: number): T;
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): T;
  readonly BYTES_PER_ELEMENT: number;
  readonly name: string;
  readonly prototype: { set(source: ArrayLike<number>): void };
}

export interface Element extends Range {
  readonly Class: ArrayClass;
  readonly bytes: number;
}

const element = (Class: ArrayClass, low: number, high: number): [string, Element] => [
  Class.name,
  { Class, low, high, bytes: Class.BYTES_PER_ELEMENT },
];

export const ELEMENTS: ReadonlyMap<string, Element> = new Map([
  element(Int8Array, -128, 127),
  element(Uint8Array, 0, 255),
  element(Uint8ClampedArray, 0, 255),
  element(Int16Array, -32768, 32767),
  element(Uint16Array, 0, 65535),
  element(Int32Array, -(2 ** 31), 2 ** 31 - 1),
  element(Uint32Array, 0, 2 ** 32 - 1),
  element(Float32Array, -Infinity, Infinity),
  element(Float64Array, -Infinity, Infinity),
]);

/** How the numbers of a plain array are held, and the code units of a string. */
export const DOUBLE: Element = ELEMENTS.get("Float64Array") as Element;
export const UNIT: Element = ELEMENTS.get("Uint16Array") as Element;

const getterOf = (key: PropertyKey): (() => unknown) =>
  Object.getOwnPropertyDescriptor(Object.getPrototypeOf(Int8Array.prototype), key)?.get as () => unknown;
const [readTag, readLength] = [getterOf(Symbol.toStringTag), getterOf("length")];

/** Undefined for all but a real typed array of numbers. It runs none of the value's own code. */
export const elementOf = (value: unknown): Element | undefined => ELEMENTS.get(readTag.call(value) as string);

export const isTypedArray = (value: unknown): value is TypedArray => elementOf(value) !== undefined;

/** 0 for a `DataView`. */
export const lengthOf = (view: ArrayBufferView): number =>
  readTag.call(view) === undefined ? 0 : (readLength.call(view) as number);
