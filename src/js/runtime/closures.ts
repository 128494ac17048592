/** What the free names of a function mean. Its text cannot tell, so whoever knows says so here. */

export interface Closure {
  /**
   * For each free name a getter, which may throw, and a setter if it can be assigned. A private name such as `#x`
   * holds a `PrivateName`, and `super` the object that a method was written in. It has no prototype. Of the names that it lacks, only `Math`, `Array` and the typed arrays'
   * may be taken for the built-in ones.
   */
  readonly names: object;
  /** What the user wrote, where `toString()` shows something else. In built code it is a digest of that. */
  readonly text?: string;
  /** Names the function from run to run: see `transform/survey.ts`. */
  readonly id?: string;
  /** For a class with private members: an instance that has them, and on which none of the class's code has run. Its parents' has. */
  readonly blank?: (newTarget: object) => object;
}

export interface PrivateName {
  get(owner: object): unknown;
  set(owner: object, value: unknown): void;
}

class Target {
  constructor(target: object) {
    // biome-ignore lint/correctness/noConstructorReturn: this is how a private field gets onto another's object
    return target;
  }
}

/** A private field is as invisible as an entry in a `WeakMap`, and far cheaper where closures are made in a loop. */
class Stamp extends Target {
  #closure: Closure | (() => Closure) | undefined;

  static put(fn: object, closure: () => Closure): void {
    (#closure in fn ? fn : new Stamp(fn)).#closure = closure;
  }

  static read(fn: object): Closure | undefined {
    if (!(#closure in fn)) return undefined;
    if (typeof fn.#closure === "function") fn.#closure = fn.#closure();
    return fn.#closure;
  }
}

/** `closure` is called when it is first needed. */
export const stamp: (fn: object, closure: () => Closure) => void = Stamp.put;

let inspect: ((fn: object) => Closure | undefined) | undefined;

/** For an engine that can tell what any function has closed over. */
export function inspectWith(inspector: typeof inspect): void {
  inspect = inspector;
}

export const closureOf = (fn: object): Closure | undefined => Stamp.read(fn) ?? inspect?.(fn);

export function textOf(fn: unknown): string {
  const text = Stamp.read(fn as object)?.text ?? Function.prototype.toString.call(fn);
  // Code is built under V8, and other engines lay out the text of a built-in differently.
  return text.endsWith("[native code]\n}") ? text.replace(/\s+/g, " ") : text;
}

/** Stands for a name whose value cannot be had. */
export const UNKNOWN: unique symbol = Symbol("unknown");

export function valueOfName(names: object | undefined, name: string): unknown {
  try {
    return names !== undefined && name in names ? Reflect.get(names, name) : UNKNOWN;
  } catch {
    return UNKNOWN;
  }
}
