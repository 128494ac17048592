/** A guess at the work of a call. Calls of one size class share their timings. It runs none of the caller's code. */
import { lengthOf } from "./elements.ts";
import { isImageData, isProxy, ownValue } from "./properties.ts";

const MAX_PROPERTIES = 32;
const BITS = 64;

function elementsIn(value: unknown, depth: number): number {
  if (typeof value === "string") return value.length;
  if (typeof value !== "object" || value === null) return 0;
  if (ArrayBuffer.isView(value)) return lengthOf(value);
  if (depth === 0 || isProxy(value)) return 0;
  if (Array.isArray(value)) return value.length * (1 + elementsIn(ownValue(value, 0), depth - 1));
  let count = 0;
  const keys = Object.keys(value);
  if (keys.length < 2 && isImageData(value)) return value.data.length;
  for (let at = 0; at < keys.length && at < MAX_PROPERTIES; at++)
    count += elementsIn(ownValue(value, keys[at]), depth - 1);
  return count;
}

const bitsOf = (count: number): number => 32 - Math.clz32(Math.min(count, 2 ** 31));

export class Sizer {
  /** For so many calls, objects are taken to be as they were: looking into them would cost a short call too much. */
  trust = 0;
  private inObjects = 0;

  /** The number of bits in the count of elements, and in the product of the integers. */
  classOf(self: unknown, args: readonly unknown[]): number {
    let elements = 0;
    let product = 1;
    const looks = this.trust-- <= 0;
    if (looks) this.inObjects = self === globalThis ? 0 : elementsIn(self, 3);
    for (let at = 0; at < args.length; at++) {
      const arg = args[at];
      if (typeof arg === "number") product *= arg > 1 && Number.isInteger(arg) ? arg : 1;
      else if (ArrayBuffer.isView(arg)) elements += lengthOf(arg);
      else if (looks) this.inObjects += elementsIn(arg, 3);
    }
    return bitsOf(elements + this.inObjects) * BITS + bitsOf(product);
  }
}

export const bitsOfClass = (sizeClass: number): [elements: number, product: number] => [
  elementBits(sizeClass),
  sizeClass % BITS,
];

export const classOfBits = ([elements, product]: readonly [number, number]): number => elements * BITS + product;

export const elementBits = (sizeClass: number): number => Math.floor(sizeClass / BITS);

/** The bits of the larger of a class's two measures. */
export const bitsIn = (sizeClass: number): number => Math.max(elementBits(sizeClass), sizeClass % BITS);

/** With so little, handing the arrays over takes about as long as the engine needs for the whole call. */
export const isSmall = (sizeClass: number): boolean => bitsIn(sizeClass) <= 10;
