import { createHash } from "node:crypto";

export class Random {
  private count = 0;
  constructor(private readonly seed: number) {}

  below(limit: number) {
    return (
      createHash("md5")
        .update(`${this.seed} ${this.count++}`)
        .digest()
        .readUInt32LE() % limit
    );
  }

  chance(probability: number) {
    return this.below(1000) < 1000 * probability;
  }

  pick<T>(items: readonly T[]) {
    return items[this.below(items.length)];
  }
}
