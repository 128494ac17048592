/** Reading the caller's objects without running any of the caller's code. */

/** Stands for a property that has a getter or a setter. */
export class Accessor {
  constructor(
    readonly get: unknown,
    readonly set: unknown,
  ) {}
}

/** Stands for a value that cannot be had. */
export const HIDDEN: unique symbol = Symbol("hidden");

let proxyTest: ((value: unknown) => boolean) | undefined;

/** The language has no such test. Node has one; elsewhere `propertyOf` notices a proxy that changes what is read. */
export function isProxy(value: unknown): boolean {
  proxyTest ??= globalThis.process?.getBuiltinModule?.("util").types.isProxy ?? ((): boolean => false);
  return proxyTest(value);
}

export const isImageData = (value: object): value is ImageData =>
  typeof ImageData === "function" && Object.getPrototypeOf(value) === ImageData.prototype;

/** Undefined for an accessor. */
export const ownValue = (object: object, key: PropertyKey): unknown =>
  Object.getOwnPropertyDescriptor(object, key)?.value;

export function propertyOf(object: object, key: PropertyKey): unknown {
  for (let holder: object | null = object; holder !== null; holder = Object.getPrototypeOf(holder)) {
    if (isProxy(holder)) return HIDDEN;
    const own = Object.getOwnPropertyDescriptor(holder, key);
    if (own === undefined) continue;
    if (holder !== object && isImageData(object)) return Reflect.get(object, key);
    if (!("value" in own)) return new Accessor(own.get, own.set);
    return Object.is(own.value, Reflect.get(object, key)) ? own.value : HIDDEN;
  }
  return Reflect.get(object, key) === undefined ? undefined : HIDDEN;
}

/** An object with more is no set of options. */
export const MAX_KEYS = 32;

/** A key that starts with `#` would be taken for a private name. */
export function keysOf(object: object): string | typeof HIDDEN {
  const keys = Object.keys(object);
  const isPlain = keys.length <= MAX_KEYS && !keys.some((key) => key[0] === "#" || key === "__proto__");
  return isPlain && Object.getOwnPropertySymbols(object).length === 0 ? JSON.stringify(keys) : HIDDEN;
}

/** Unlike a descriptor, its answer is no new object, and so it takes half the time. */
const lookUpGetter: (this: object, key: number) => unknown = Reflect.get(Object.prototype, "__lookupGetter__");

/**
 * Undefined for a hole, and for a getter. Where one `array[at]` meets arrays of doubles and of objects, V8 boxes the doubles
 * for good, and their owner slows. The method is named in full, since V8 then inlines it, which saves 30 ns.
 */
export const elementAt = (array: readonly unknown[], at: number): unknown =>
  lookUpGetter.call(array, at) === undefined ? Array.prototype.at.call(array, at) : undefined;

const natives = new WeakMap<object, string | undefined>();

/** The name of a function of the engine's own. A bound function or a proxy has none. */
export function nativeName(fn: unknown): string | undefined {
  if (typeof fn !== "function") return undefined;
  if (!natives.has(fn))
    natives.set(
      fn,
      /^function (?:get )?(\S+)\(\) \{\s*\[native code\]\s*\}$/.exec(Function.prototype.toString.call(fn))?.[1],
    );
  return natives.get(fn);
}
