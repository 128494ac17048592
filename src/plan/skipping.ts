/** Statements that do nothing unless a condition on data holds, and loops in which that condition does not change. */
import { isMarked } from "../scop/irregular/markers.ts";
import type { Operation, ScopArray, Statement } from "../scop/model.ts";
import { conjunctsOf, effectsOf, neededBy } from "../scop/operations.ts";
import { countersMovedBy, lockstepOf, type Piece, sharedCount } from "./piece.ts";
import type { LoopPlan } from "./plan.ts";
import type { OperationProfile } from "./profile.ts";

/** The conditions that each effect of a statement needs, the strongest first. */
function guardsOfAll(statement: Statement): Operation[] {
  const [first = [], ...others] = effectsOf(statement).map((effect) => {
    const guard = "guard" in effect ? effect.guard : undefined;
    return guard ? conjunctsOf(guard) : [];
  });
  return first.filter((guard) => others.every((guards) => guards.includes(guard)));
}

function fixedGuard(piece: Piece, written: ReadonlySet<ScopArray>): OperationProfile | undefined {
  const { statement, profile, counters } = piece;
  const own = sharedCount(piece) + 1;
  const moving = counters.reduce((bits, row, c) => (row.slice(own).some(Boolean) ? bits | (1 << c) : bits), 0);
  const mayRunEarly = (step: Operation): boolean =>
    step.kind === "load" ? !written.has(step.access.array) : step.kind !== "compute" || step.speculatable;
  return guardsOfAll(statement)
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

/** So many operations take longer than a test of the mask, and its share of mispredictions. */
const LEAST_SKIPPED = 32;

const commonGuards = new WeakMap<Statement, Operation | undefined>();

/** A guard of all that a long statement does. Its lanes branch around it when that holds in none of them. */
export function commonGuardOf(statement: Statement): Operation | undefined {
  if (!commonGuards.has(statement)) {
    const { operations } = statement;
    // The test that ends a loop on data has to be made whatever its guard.
    const guards = operations.some((step) => isMarked(step, "while")) ? [] : guardsOfAll(statement);
    const spares = (guard: Operation): boolean =>
      operations.length - neededBy(operations, [guard]).length >= LEAST_SKIPPED;
    commonGuards.set(statement, guards.find(spares));
  }
  return commonGuards.get(statement);
}
