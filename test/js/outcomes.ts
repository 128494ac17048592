/** Comparing what two functions do, with or without a test runner. */
import { isDeepStrictEqual } from "node:util";

/** A function with exactly this text, which the test runner's own transpiler has not touched. */
export const parsed = (source, scope = {}) =>
  new Function(...Object.keys(scope), `return (${source})`)(...Object.values(scope));

export function outcomeOf(fn, args) {
  try {
    const returned = fn(...args);
    return { returned, which: args.indexOf(returned), args };
  } catch (thrown) {
    return { thrown, args };
  }
}

/** Typed arrays become plain ones, since Node compares their bytes and so tells one NaN from another. */
export function plain(value) {
  if (ArrayBuffer.isView(value)) return [value.constructor.name, ...value];
  if (value instanceof Error) return String(value);
  if (typeof value !== "object" || value === null) return typeof value === "function" ? String(value) : value;
  return Array.isArray(value) ? value.map(plain) : Object.entries(value).map(plain);
}

export const same = (a, b) => isDeepStrictEqual(plain(a), plain(b));
