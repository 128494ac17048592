/** Loops that do nothing unless a condition on data holds which does not change while they run. */
import type { Operation, ScopArray, Statement } from "../scop/model.ts";
import { conjunctsOf, effectsOf, neededBy } from "../scop/operations.ts";
import { countersMovedBy, lockstepOf, type Piece, sharedCount } from "./piece.ts";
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

export interface Skipping {
  /** For each statement in the loop, a guard of all that it does. */
  readonly guards: ReadonlyMap<Statement, Operation>;
  /** Which of the iterations in step have conditions of their own. */
  readonly byRow: boolean;
  readonly byLane: boolean;
  /** The guards, if they all have one value: inside the loop it is then known to be true. */
  readonly assumed: ReadonlySet<Operation> | undefined;
}

/** The values of a guard's counters. */
function argumentsOf(piece: Piece, { counters }: OperationProfile): string {
  return piece.counters
    .flatMap((row, c) => (counters & (1 << c) ? String(row.slice(0, sharedCount(piece) + 1)) : []))
    .join(";");
}

/** How the loop can be skipped, if each of its statements has a guard that the loop cannot change. */
export function skippingOf({ outside }: LoopPlan): Skipping | undefined {
  const isGuarded = ({ statement }: Piece): boolean =>
    effectsOf(statement).every((step) => "guard" in step && step.guard);
  if (!outside.every(isGuarded)) return undefined;
  const written = new Set(
    outside.flatMap(({ statement }) =>
      statement.operations.flatMap((step) => (step.kind === "store" ? step.access.array : [])),
    ),
  );
  const found = outside.flatMap((piece) => {
    const guard = fixedGuard(piece, written);
    return guard ? { piece, guard } : [];
  });
  const guards = new Map(found.map(({ piece, guard }) => [piece.statement, guard.operation]));
  if (
    found.length < outside.length ||
    found.some(({ piece, guard }) => guards.get(piece.statement) !== guard.operation)
  )
    return undefined;
  const [byRow, byLane] = (["jam", "lanes"] as const).map((kind) =>
    found.some(({ piece, guard }) => {
      const column = lockstepOf(piece, kind)?.column;
      return column !== undefined && guard.counters & countersMovedBy(piece, column);
    }),
  );
  const values = new Set(found.map(({ piece, guard }) => `${guard.identity} ${argumentsOf(piece, guard)}`));
  return {
    guards,
    byRow,
    byLane,
    assumed: values.size === 1 && !byRow && !byLane ? new Set(guards.values()) : undefined,
  };
}
