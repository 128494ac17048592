/** Seeded randomness for the property tests. `SETS_ROUNDS` multiplies their length and `SETS_SEED` changes their cases. */
export class Random {
  private state: number;

  constructor(seed: number) {
    this.state = (seed + 7919 * Number(process.env.SETS_SEED ?? 0)) >>> 0;
  }

  /** An integer from `low` to `high`, both included. */
  between(low: number, high: number) {
    this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0;
    const mixed = Math.imul(this.state ^ (this.state >>> 15), 0x2c1b3c6d) >>> 0;
    return low + Math.floor((mixed / 2 ** 32) * (high - low + 1));
  }

  pick<T>(options: readonly T[]) {
    return options[this.between(0, options.length - 1)];
  }

  list<T>(length: number, make: (index: number) => T) {
    return Array.from({ length }, (_, index) => make(index));
  }
}

export function rounds(count: number) {
  return count * Number(process.env.SETS_ROUNDS ?? 1);
}

/** The points of the cube `[-radius, radius]^dimension`, in lexicographic order. */
export function cube(dimension: number, radius: number): number[][] {
  if (dimension === 0) return [[]];
  const side = Array.from({ length: 2 * radius + 1 }, (_, i) => i - radius);
  return cube(dimension - 1, radius).flatMap((point) => side.map((value) => [...point, value]));
}
