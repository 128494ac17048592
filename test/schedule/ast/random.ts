import fc from "fast-check";

/** A seeded source of choices. */
export class Dice {
  private readonly rolls: number[];
  private next = 0;

  constructor(seed: number) {
    this.rolls = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 600 });
  }

  between(low: number, high: number) {
    return low + (this.rolls[this.next++ % this.rolls.length] % (high - low + 1));
  }

  pick<T>(choices: readonly T[]) {
    return choices[this.between(0, choices.length - 1)];
  }

  oneIn(count: number) {
    return this.between(1, count) === 1;
  }
}
