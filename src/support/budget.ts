/**
 * A limit on work, counted in steps so that the outcome does not depend on the machine.
 * A step is about one operation on one constraint row.
 */

/** The work allowed by `withBudget` ran out. Nothing was changed: the same call can be tried with more. */
export class BudgetExceededError extends Error {
  override name = "BudgetExceededError";

  constructor(readonly steps: number) {
    super(`the budget of ${steps} steps is exhausted`);
  }
}

const meter = { spent: 0, limit: Number.POSITIVE_INFINITY, granted: Number.POSITIVE_INFINITY, depth: 0 };

/** Runs the synchronous `work` within `steps`. Budgets nest: what an inner one spends counts against the outer. */
export function withBudget<T>(steps: number, work: () => T): T {
  if (!(steps >= 0)) throw new RangeError(`a budget is a non-negative number of steps, not ${steps}`);
  const { limit, granted } = meter;
  if (meter.spent + steps < limit) {
    meter.limit = meter.spent + steps;
    meter.granted = steps;
  }
  meter.depth++;
  try {
    return work();
  } finally {
    meter.depth--;
    meter.limit = limit;
    meter.granted = granted;
  }
}

/** Two to twenty-five seconds. The hardest operation on isl's test inputs takes a tenth of a second. */
const DEFAULT_STEPS = 50_000_000;

/** For work that can take exponential time: within the default budget, unless some other has been granted. */
export function withDefaultBudget<T>(work: () => T): T {
  return meter.depth > 0 ? work() : withBudget(DEFAULT_STEPS, work);
}

/** What `work` gives, or undefined if a budget that was granted within it ran out. */
export function unlessOverBudget<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof BudgetExceededError && meter.spent <= meter.limit) return undefined;
    throw error;
  }
}

export function spend(steps: number): void {
  meter.spent += steps;
  if (meter.spent > meter.limit) throw new BudgetExceededError(meter.granted);
}

/** A running total: the difference of two readings is the cost of the work between them. */
export function stepsSpent(): number {
  return meter.spent;
}
