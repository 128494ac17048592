/** Loops that do nothing unless a condition on data holds which does not change while they run. */
import type { Operation, ScopArray, Statement } from "../scop/model.ts";
import { conjunctsOf, effectsOf, neededBy } from "../scop/operations.ts";
import { type Piece, sharedCount } from "./piece.ts";
import type { LoopPlan } from "./plan.ts";
import type { OperationProfile } from "./profile.ts";

function fixedGuard(piece: Piece, written: ReadonlySet<ScopArray>): OperationProfile | undefined {
  const { statement, profile, counters } = piece;
  const [first, ...others] = effectsOf(statement).map((effect) => {
    const guard = "guard" in effect ? effect.guard : undefined;
    return guard ? conjunctsOf(guard) : [];
  });
  const own = sharedCount(piece) + 1;
  const moving = counters.reduce((bits, row, c) => (row.slice(own).some(Boolean) ? bits | (1 << c) : bits), 0);
  const mayRunEarly = (step: Operation): boolean =>
    step.kind === "load" ? !written.has(step.access.array) : step.kind !== "compute" || step.speculatable;
  return (first ?? [])
    .filter((guard) => others.every((guards) => guards.includes(guard)))
    .flatMap((guard) => profile.operations.find(({ operation }) => operation === guard) ?? [])
    .find(
      (guard) =>
        (guard.counters & moving) === 0 && neededBy(statement.operations, [guard.operation]).every(mayRunEarly),
    );
}

/** For each statement in the loop, a guard of all that it does, if each has one that the loop cannot change. */
export function fixedGuards({ outside }: LoopPlan): Map<Statement, OperationProfile> | undefined {
  const isGuarded = ({ statement }: Piece): boolean =>
    effectsOf(statement).every((step) => "guard" in step && step.guard);
  if (!outside.every(isGuarded)) return undefined;
  const written = new Set(
    outside.flatMap(({ statement }) =>
      statement.operations.flatMap((step) => (step.kind === "store" ? step.access.array : [])),
    ),
  );
  const guards = new Map<Statement, OperationProfile>();
  for (const piece of outside) {
    const guard = fixedGuard(piece, written);
    if (guard === undefined || (guards.get(piece.statement) ?? guard) !== guard) return undefined;
    guards.set(piece.statement, guard);
  }
  return guards;
}
