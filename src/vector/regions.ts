/**
 * Lanes take both arms of each branch, unless the work that only some of them want is dear. That is gathered into a
 * region, and branched round when no lane wants it (Shin, "Introducing control flow into vectorized code", 2007).
 */
import { assuming, type Fact, includes, includesAll } from "../scop/irregular/conditions.ts";
import { isMarked } from "../scop/irregular/markers.ts";
import type { Operation, ScopArray } from "../scop/model.ts";
import { accessesMemory, inputsOf } from "../scop/operations.ts";
import type { Prices } from "./prices.ts";

export interface Region {
  readonly kind: "region";
  /** It is wanted by the lanes in which all of these hold. */
  readonly facts: readonly Fact[];
  readonly steps: readonly Step[];
  /** What later code reads of it, each with the value that stands for it when it is skipped. Where none does, any will do. */
  readonly results: ReadonlyMap<Operation, Operation | undefined>;
}

export type Step = Operation | Region;

/** In cycles for all the lanes: about what the test costs when it is mispredicted every other time. */
const LEAST_SKIPPED = 16;

/** Where an operation stands: before a region, in it, or after it. */
const [BEFORE, INSIDE, AFTER] = [0, 1, 2];

const guardOf = (operation: Operation): Operation | undefined => ("guard" in operation ? operation.guard : undefined);
const isEffect = (operation: Operation): boolean =>
  operation.kind === "store" || (operation.kind === "compute" && !operation.speculatable);

/** For each operation, the facts that hold in every lane that needs its value or its effect. */
function demandsOf(operations: readonly Operation[]): Map<Operation, readonly Fact[]> {
  const demands = new Map<Operation, readonly Fact[]>();
  const demand = (input: Operation, facts: readonly Fact[]): void =>
    void demands.set(input, demands.get(input)?.filter((fact) => includes(facts, fact)) ?? facts);
  for (const operation of operations.toReversed()) {
    const outer = isEffect(operation) ? [] : (demands.get(operation) ?? []);
    const guard = guardOf(operation);
    const own = assuming(outer, guard);
    demands.set(operation, own);
    if (operation.kind === "select") {
      const { condition, whenTrue, whenFalse } = operation;
      demand(condition, own);
      demand(whenTrue, assuming(own, condition, true));
      demand(whenFalse, assuming(own, condition, false));
    } else {
      // A load's guard and address keep every lane from faulting, also those that do not want the value.
      const needed = operation.kind === "load" ? assuming([], guard) : own;
      for (const input of inputsOf(operation)) demand(input, input === guard ? [] : needed);
    }
  }
  return demands;
}

class RegionFinder {
  private readonly demands: ReadonlyMap<Operation, readonly Fact[]>;
  /** The test before an operation's region counts as its use. */
  private readonly users = new Map<Operation, Operation[]>();
  private readonly arranged = new Set<Operation>();

  constructor(
    operations: readonly Operation[],
    private readonly prices: Prices,
  ) {
    this.demands = demandsOf(operations);
    for (const [user, facts] of this.demands)
      for (const input of [...inputsOf(user), ...facts.map(({ condition }) => condition)])
        this.users.get(input)?.push(user) ?? this.users.set(input, [user]);
  }

  private isNeededOnlyIf(operation: Operation, facts: readonly Fact[]): boolean {
    // A store tests its own mask. The test that ends a loop has to be made whatever its guard.
    const mayBeSkipped = operation.kind !== "store" && !isMarked(operation, "while");
    return mayBeSkipped && includesAll(this.demands.get(operation) ?? [], facts);
  }

  /** The arm that a select comes to where the facts fail. */
  private otherArm(operation: Operation, facts: readonly Fact[]): Operation | undefined {
    if (operation.kind !== "select" || this.isNeededOnlyIf(operation, facts)) return undefined;
    const needs = (holds: boolean): boolean =>
      includesAll(assuming(this.demands.get(operation) ?? [], operation.condition, holds), facts);
    return needs(true) ? operation.whenFalse : needs(false) ? operation.whenTrue : undefined;
  }

  /** Effects keep their order, and so do the accesses to one array. */
  private split(operations: readonly Operation[], facts: readonly Fact[]): Operation[][] | undefined {
    const places = new Map<Operation | ScopArray | "effects", number>();
    for (const operation of operations) {
      const array = accessesMemory(operation) ? [operation.access.array] : [];
      const ordered = [...array, ...(isEffect(operation) ? (["effects"] as const) : [])];
      const inputs = [...inputsOf(operation), ...ordered].map((input) => places.get(input) ?? BEFORE);
      const latest = Math.max(BEFORE, ...inputs);
      const isMember =
        this.prices.inLanes(operation) > 0 || latest === INSIDE
          ? this.isNeededOnlyIf(operation, facts) || (latest === INSIDE && this.otherArm(operation, facts))
          : false;
      const place = isMember ? Math.max(INSIDE, latest) : latest === BEFORE ? BEFORE : AFTER;
      for (const key of [operation, ...ordered]) places.set(key, place);
    }
    if (!facts.every(({ condition }) => places.get(condition) === BEFORE || this.arranged.has(condition)))
      return undefined;
    return [BEFORE, INSIDE, AFTER].map((place) => operations.filter((operation) => places.get(operation) === place));
  }

  /** The facts that spare enough, beyond what stricter ones do, with the most first. */
  private candidates(operations: readonly Operation[], known: readonly Fact[]): (readonly Fact[])[] {
    const groups: { facts: readonly Fact[]; cycles: number }[] = [];
    for (const operation of operations) {
      const facts = this.demands.get(operation) ?? [];
      if (includesAll(known, facts) || !this.isNeededOnlyIf(operation, facts)) continue;
      const group = groups.find((other) => other.facts.length === facts.length && includesAll(other.facts, facts));
      if (group) group.cycles += this.prices.inLanes(operation);
      else groups.push({ facts, cycles: this.prices.inLanes(operation) });
    }
    const dear = groups
      .map(({ facts }) => ({
        facts,
        cycles: groups.reduce((sum, other) => sum + (includesAll(other.facts, facts) ? other.cycles : 0), 0),
      }))
      .filter(({ cycles }) => cycles >= LEAST_SKIPPED);
    const addsEnough = (outer: (typeof dear)[number]): boolean =>
      dear.every(
        (inner) =>
          inner === outer || !includesAll(inner.facts, outer.facts) || outer.cycles - inner.cycles >= LEAST_SKIPPED,
      );
    return dear
      .filter(addsEnough)
      .sort((a, b) => b.cycles - a.cycles)
      .map(({ facts }) => facts);
  }

  private region(inside: readonly Operation[], facts: readonly Fact[]): Region {
    const members = new Set(inside);
    const standIns = new Map<Operation, Operation | undefined>();
    for (const member of inside) {
      const arm = this.otherArm(member, facts);
      standIns.set(member, arm && members.has(arm) ? standIns.get(arm) : arm);
    }
    const results = [...standIns].filter(([member]) => this.users.get(member)?.some((user) => !members.has(user)));
    return { kind: "region", facts, steps: this.arrange(inside, facts), results: new Map(results) };
  }

  /** The `known` facts hold in some lane. */
  arrange(operations: readonly Operation[], known: readonly Fact[]): Step[] {
    for (const facts of this.candidates(operations, known)) {
      const [before, inside = [], after] = this.split(operations, facts) ?? [];
      if (inside.reduce((sum, operation) => sum + this.prices.inLanes(operation), 0) < LEAST_SKIPPED) continue;
      return [...this.arrange(before, known), this.region(inside, facts), ...this.arrange(after, known)];
    }
    for (const operation of operations) this.arranged.add(operation);
    return [...operations];
  }
}

/** The operations in an order to emit them. `guard` holds in some lane. */
export function withRegions(operations: readonly Operation[], guard: Operation | undefined, prices: Prices): Step[] {
  const opening = operations.find((operation) => isMarked(operation, "while"));
  const alive = opening?.kind === "compute" ? [opening.guard, opening.operands[0]] : [];
  const known = [guard, ...alive].reduce((facts: readonly Fact[], condition) => assuming(facts, condition), []);
  return new RegionFinder(operations, prices).arrange(operations, known);
}
