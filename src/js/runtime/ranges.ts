/** Interval arithmetic. Rounding is monotonic, so bounds that are computed in doubles hold for doubles. */

export interface Range {
  readonly low: number;
  readonly high: number;
}

export const range = (low: number, high: number): Range => ({ low, high });

export const ZERO = range(0, 0);
export const INT32 = range(-(2 ** 31), 2 ** 31 - 1);
export const UINT32 = range(0, 2 ** 32 - 1);
export const LENGTHS = range(0, INT32.high);
/** Where arithmetic on integers is exact in doubles. */
export const SAFE = range(-Number.MAX_SAFE_INTEGER, Number.MAX_SAFE_INTEGER);
export const FINITE = range(-Number.MAX_VALUE, Number.MAX_VALUE);
export const ANY = range(-Infinity, Infinity);

export const within = (inner: Range, outer: Range): boolean => inner.low >= outer.low && inner.high <= outer.high;
export const holdsZero = ({ low, high }: Range): boolean => low <= 0 && high >= 0;
export const magnitude = ({ low, high }: Range): number => Math.max(-low, high);
export const hull = (a: Range, b: Range): Range => range(Math.min(a.low, b.low), Math.max(a.high, b.high));
export const negated = ({ low, high }: Range): Range => range(-high, -low);
export const sum = (a: Range, b: Range): Range => range(a.low + b.low, a.high + b.high);

/** What two ranges share. If that is nothing the code is dead, and any answer will do. */
export function meet(a: Range, b: Range): Range {
  const both = range(Math.max(a.low, b.low), Math.min(a.high, b.high));
  return both.low <= both.high ? both : range(a.low, a.high);
}

/** For an operation that is monotonic in each operand. */
export function corners(a: Range, b: Range, apply: (x: number, y: number) => number): Range {
  const values = [apply(a.low, b.low), apply(a.low, b.high), apply(a.high, b.low), apply(a.high, b.high)];
  return range(Math.min(...values), Math.max(...values));
}

/** Moves each bound that `grown` has passed out to a limit, so that a search for a fixed point ends. */
export function widen(old: Range, grown: Range): Range {
  const low = [0, INT32.low].find((limit) => limit <= grown.low) ?? SAFE.low;
  const high = [INT32.high, UINT32.high].find((limit) => limit >= grown.high) ?? SAFE.high;
  return range(grown.low < old.low ? low : old.low, grown.high > old.high ? high : old.high);
}

/** A range that other calls are likely to stay in, having seen this one. It keeps zero and the sign apart. */
export function generous(seen: Range, limits: Range): Range {
  const size = magnitude(seen);
  const bound = size <= 16 ? 127 : Math.max(2 ** Math.ceil(Math.log2(size) + 2), 2048) - 1;
  return meet(range(seen.low < 0 ? -bound : Math.min(seen.low, 1), bound), limits);
}
