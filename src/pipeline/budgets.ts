/** How much planning a nest may take: the more it may gain, the more. */
import type { Scop, Statement } from "../scop/model.ts";

/** For each stage of one nest: under a second of work. */
const FULL_BUDGET = 600_000;
/** Enough for a few statements in two loops, as in a transposition or a matrix times a vector. */
const SMALL_BUDGET = 100_000;
/** A shallow nest with more has little reuse to find, and planning takes the square of their number. */
const MOST_SHALLOW_STATEMENTS = 16;
/** A loop of at most so many iterations stays in the cache, and so does what it would share. */
const SHORT_TRIPS = 16;

/** How many of a statement's loops may be long. */
function longLoopsOf({ domain, loops }: Statement): number {
  const first = domain.dimension - loops.length;
  const isShort = (variable: number): boolean =>
    domain.inequalities.some(
      (row) => row[0] < SHORT_TRIPS && row.every((entry, at) => at === 0 || entry === (at === variable + 1 ? -1 : 0)),
    );
  return loops.filter((_, depth) => !isShort(first + depth)).length;
}

export function budgetFor({ statements }: Scop): number {
  const depth = Math.max(0, ...statements.map(longLoopsOf));
  return depth === 0 || (depth <= 2 && statements.length > MOST_SHALLOW_STATEMENTS) ? SMALL_BUDGET : FULL_BUDGET;
}
