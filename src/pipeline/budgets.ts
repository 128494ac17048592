/** How much planning a nest may take: the more it may gain, the more. */

import { isLargeNest } from "../plan/strategies/ensemble.ts";
import { MAX_INSTRUCTIONS } from "../scop/flow/extent.ts";
import type { Scop, Statement } from "../scop/model.ts";
import { accessesMemory } from "../scop/operations.ts";
import { involves } from "../scop/polynomial.ts";

/** For each stage of one nest: about two seconds of work. */
const FULL_BUDGET = 600_000;
/** Without reuse the gain is at most that of lanes. A softmax over rows takes 125,000. */
const STREAMING_BUDGET = 200_000;
/** A loop of at most so many iterations stays in the cache, and so does what it would share. */
const SHORT_TRIPS = 16;

/** Whether a long loop comes back to the same elements, as in a matrix product or a time loop. */
function hasReuse({ domain, loops, operations }: Statement): boolean {
  const isShort = (variable: number): boolean =>
    domain.inequalities.some(
      (row) => row[0] < SHORT_TRIPS && row.every((entry, at) => at === 0 || entry === (at === variable + 1 ? -1 : 0)),
    );
  const long = loops.map((_, depth) => domain.dimension - loops.length + depth).filter((counter) => !isShort(counter));
  const offsets = operations
    .filter(accessesMemory)
    .flatMap(({ access }) => (access.array.kind === "memory" ? [access.offset] : []));
  return long.length > 1 && offsets.some((offset) => long.some((counter) => !involves(offset, counter)));
}

export function budgetFor(scop: Scop): number {
  if (scop.extent.instructions.length > MAX_INSTRUCTIONS) return FULL_BUDGET;
  return !isLargeNest(scop) && scop.statements.some(hasReuse) ? FULL_BUDGET : STREAMING_BUDGET;
}
