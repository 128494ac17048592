/** Drops the test before a new loop where scalar evolution proves that the loop runs. */
import type { ScalarEvolution } from "../analysis/index.ts";
import { type BrInst, IRBuilder, isOpcode } from "../ir/index.ts";

export function removeProvenGuards(guards: readonly BrInst[], evolution: ScalarEvolution): void {
  const isProven = ({ condition, block }: BrInst): boolean =>
    condition !== null &&
    isOpcode(condition, "icmp") &&
    evolution.isKnownPredicate(condition.predicate, evolution.get(condition.lhs), evolution.get(condition.rhs), block);
  // The block that a guard skips to has no phis: values pass through stack slots until they are promoted.
  for (const guard of guards.filter(isProven)) {
    new IRBuilder(guard).br(guard.trueTarget);
    guard.erase();
  }
}
