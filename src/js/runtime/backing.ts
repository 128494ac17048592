/**
 * How V8 holds an array's elements. The language can rule out a getter only element by element, at 20 ns each. V8 keeps
 * an array in a dictionary as soon as one element is an accessor or is read-only, so any other backing rules out both at once.
 */

/** Unboxed numbers, or values of any type. Either may have holes, through which nothing is inherited. */
export type Backing = "numbers" | "values";

/** Undefined where nothing is known. The array must not be a proxy. */
export type Probe = (array: readonly unknown[]) => Backing | undefined;

/** Getting the probe from the cache takes as long as checking so many elements. */
const WORTH_ASKING = 2 ** 16;
/** Making sure of the probe takes as long as checking so many. */
const FEWEST = 32;
const WITH_GETTER = Object.defineProperty([0.5], 0, { get: undefined });

const unknown: Probe = () => undefined;
let probe: Probe | undefined;
let load: (() => Probe) | undefined;
let checked = 0;

/** Without a way to get one, as in a browser or in built code, each element is checked. */
export function probeWith(loader: () => Probe): void {
  load = loader;
}

/** Whether it tells these apart. One whose bytecode has been collected throws, since it cannot be parsed again. */
function works(candidate: Probe | undefined): boolean {
  try {
    return candidate?.([0.5]) === "numbers" && candidate(WITH_GETTER) === undefined;
  } catch {
    return false;
  }
}

/** An object lists its indices before its other keys. */
const inheritsElements = (): boolean =>
  Array.prototype.length > 0 ||
  Object.getPrototypeOf(Array.prototype) !== Object.prototype ||
  /^\d/.test(Object.getOwnPropertyNames(Object.prototype)[0]);

/** For plain arrays with so many elements in all, until any of the caller's code runs. */
export function probeFor(elements: number): Probe {
  checked += elements;
  if (!load || elements < FEWEST || checked < WORTH_ASKING || probe === unknown || inheritsElements()) return unknown;
  if (!works(probe))
    try {
      probe = load();
      if (!works(probe)) probe = unknown;
    } catch {
      probe = unknown;
    }
  return probe as Probe;
}
