/**
 * What one round of lowering hands to the next. A round takes the types at the tops of loops and the contents of
 * arrays for granted, and corrects them where it finds otherwise. The first round to correct nothing is sound.
 */

import { DOUBLE } from "../../runtime/elements.ts";
import type { Range } from "../../runtime/ranges.ts";
import type { Refusal } from "../../runtime/refusal.ts";
import type { Closure, JsValue, Origin, RecordLayout, Storage } from "./values.ts";

/** A variable that a loop changes. */
export interface Carried {
  /** Covers what the back edge brings. Only its type and facts count. Undefined while `travel` bounds it. */
  readonly seen: JsValue | undefined;
  /** How far an integer can get from its first value. */
  readonly travel: Range;
  readonly growths: number;
}

/** Thrown to drop a round, when something is learnt that changes how values are held. */
export class Restart {
  /** With `resetsInputs`, the inputs are found anew, and so all that names one is forgotten. */
  constructor(readonly resetsInputs: boolean = false) {}
}

export class Knowledge {
  readonly carried: Map<string, Carried> = new Map();
  readonly storages: Map<string, Storage> = new Map();
  /** The operations whose results are taken to be 32-bit integers, and checked. */
  readonly guesses: Set<string> = new Set();
  /** The loops in which rows are swapped. */
  readonly swappingLoops: Set<string> = new Set();
  /** The loops that walk a list of unlike items, with its length. */
  readonly writtenOut: Map<string, number> = new Map();
  readonly layouts: Map<string, RecordLayout> = new Map();
  /** The branches that cannot be compiled, at which the code gives up instead. */
  readonly abandoned: Map<string, Refusal> = new Map();
  /** The private methods of classes, by their keys. */
  readonly privateMethods: Map<string, Closure> = new Map();
  private readonly origins = new Map<string, Origin>();
  isSettled = false;
  /** False once a value that a `throw` may guard turns out to bound a loop or to size an array. */
  mayDeferThrows = true;
  private guessesUsed = 0;

  constructor(readonly mayGuess: boolean) {}

  startRound(): void {
    // A new guess makes types narrower, which correcting them never would.
    if (this.guesses.size > this.guessesUsed) this.carried.clear();
    this.guessesUsed = this.guesses.size;
    this.isSettled = true;
  }

  restart({ resetsInputs }: Restart): void {
    for (const known of [this.carried, this.storages, this.swappingLoops]) known.clear();
    if (resetsInputs)
      for (const known of [this.origins, this.layouts, this.abandoned, this.privateMethods]) known.clear();
  }

  /** The copies of a loop that is written out share one, unless their types differ. */
  origin(place: string): Origin {
    const site = place.replace(/#\d+/g, "");
    const isCautious = !this.mayGuess;
    const origin = this.origins.get(site) ?? {
      type: { element: DOUBLE, flavour: "numbers" },
      depth: 0,
      isTyped: false,
      isInMemory: false,
      grows: false,
      moves: isCautious,
      isTable: isCautious,
      isDescending: undefined,
      isSparse: isCautious ? false : undefined,
      rows: new Set(),
      home: undefined,
      widest: [],
    };
    this.origins.set(site, origin);
    return origin;
  }

  /** Sets a flag of a storage, which the code before may have gone by. */
  flag(storage: Storage, name: "isSwapped" | "mayHaveHoles" | "isSparse" | "isViewed" | "isKept"): void {
    if (!storage[name]) this.isSettled = false;
    storage[name] = true;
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
      rows: new Set<Storage>(),
      contents: undefined,
      growths: 0,
    };
    this.storages.set(key, storage);
    return storage;
  }
}
