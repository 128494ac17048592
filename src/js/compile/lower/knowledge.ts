/**
 * What one round of lowering hands to the next. A round takes the types at the tops of loops and the contents of
 * arrays for granted, and corrects them where it finds otherwise. The first round to correct nothing is sound.
 */
import type { Range } from "../../runtime/ranges.ts";
import type { JsValue, Storage } from "./values.ts";

/** A variable that a loop changes. */
export interface Carried {
  /** Covers what the back edge brings. Only its type and facts count. Undefined while `travel` bounds it. */
  readonly seen: JsValue | undefined;
  /** How far an integer can get from its first value. */
  readonly travel: Range;
  readonly growths: number;
}

export class Knowledge {
  readonly carried: Map<string, Carried> = new Map();
  readonly storages: Map<string, Storage> = new Map();
  /** The operations whose results are taken to be 32-bit integers, and checked. */
  readonly guesses: Set<string> = new Set();
  /** The loops in which rows are swapped. */
  readonly swappingLoops: Set<string> = new Set();
  isSettled = false;
  private guessesUsed = 0;

  constructor(readonly mayGuess: boolean) {}

  startRound(): void {
    // A new guess makes types narrower, which correcting them never would.
    if (this.guesses.size > this.guessesUsed) this.carried.clear();
    this.guessesUsed = this.guesses.size;
    this.isSettled = true;
  }

  guess(sites: readonly string[] = []): void {
    for (const site of this.mayGuess ? sites : []) this.guesses.add(site);
    if (this.guesses.size > this.guessesUsed) this.isSettled = false;
  }

  storage(key: string, input?: number): Storage {
    const storage = this.storages.get(key) ?? {
      input,
      isRead: false,
      isWritten: false,
      contents: undefined,
      growths: 0,
    };
    this.storages.set(key, storage);
    return storage;
  }
}
