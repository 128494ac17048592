/** What an analysis has learnt so far, and the bounds on how deeply its questions may nest. */
import type { Scev, ScevRecurrence, Sign } from "./expressions.ts";

/** A trip count may ask for a value, that for a range, that for another trip count. Deeper than this, we give up. */
const MAX_NESTING = 40;
/** Each nested hypothesis can double the work. */
const MAX_HYPOTHESES = 8;

interface Provisional {
  /** Null for a failure, which anything might have caused. */
  readonly result: Scev | null;
  forget(): void;
}

export class Facts {
  private readonly exact = { signed: new Set<Scev>(), unsigned: new Set<Scev>() };
  private provisional: Provisional[] = [];
  private nesting = 0;
  private hypotheses = 0;

  /** Records that in no iteration that runs has the recurrence passed an end of its type, read by `sign`. */
  markExact(recurrence: ScevRecurrence, sign: Sign): void {
    this.exact[sign].add(recurrence);
  }

  isExact(recurrence: ScevRecurrence, sign: Sign): boolean {
    return this.exact[sign].has(recurrence);
  }

  /** The answer, or null if questions are nested too deeply already. */
  nested<T>(answer: () => T): T | null {
    if (this.nesting >= MAX_NESTING) return null;
    this.nesting++;
    try {
      return answer();
    } finally {
      this.nesting--;
    }
  }

  /** Says that `cache` now holds `result`, so that it can be forgotten if it rests on a hypothesis. */
  note<K>(cache: Map<K, unknown>, key: K, result: Scev | null): void {
    if (this.hypotheses > 0) this.provisional.push({ result, forget: () => cache.delete(key) });
  }

  /**
   * Runs `solve` while a phi stands for itself. What is learnt meanwhile is true, but once the phi is solved there is a
   * better form for each result that `isOutdated` finds it in.
   */
  supposing<T>(solve: () => T | null, isOutdated: (result: Scev, solution: T | null) => boolean): T | null {
    if (this.hypotheses >= MAX_HYPOTHESES) return null;
    const start = this.provisional.length;
    this.hypotheses++;
    const solution = solve();
    this.hypotheses--;
    for (const entry of this.provisional.splice(start)) {
      if (entry.result === null ? solution !== null : isOutdated(entry.result, solution)) entry.forget();
      else if (this.hypotheses > 0) this.provisional.push(entry);
    }
    return solution;
  }
}
