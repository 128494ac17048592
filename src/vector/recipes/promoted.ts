/**
 * Scalar promotion. Keeps in registers what a loop reads or updates at a fixed address: it is loaded before the loop and, if changed,
 * stored after it. That adds no access, because only what the loop certainly makes is moved: where the loop may not
 * have stored at all, the store after it is conditional too.
 */

import { type AllocaInst, constZero, i1, intType, type Type, type Value, vectorType } from "../../ir/index.ts";
import { atMost, fixedIn } from "../../lower/expressions.ts";
import {
  descendants,
  isThreaded,
  type Lanes,
  type Loop,
  type Nest,
  type StraightLine,
  straightLinesOf,
} from "../../lower/nest.ts";
import { isFreshIn } from "../../lower/private-arrays.ts";
import { mayOverlapWithin } from "../../plan/overlap.ts";
import { nameExpr } from "../../schedule/ast/expressions.ts";
import type { AstCondition, AstExpr } from "../../schedule/ast/nodes.ts";
import type { Operation } from "../../scop/model.ts";
import { haveSameSubscripts } from "../../scop/operations.ts";
import { asConstant } from "../../scop/polynomial.ts";
import { endsOnData } from "../divergence.ts";
import type { Emitter } from "../emitter.ts";
import { areAlike, areApart, isBuffer, type Location, type Locator, movesAway } from "../locations.ts";
import { type LoopContext, StraightLineEmitter } from "../straight-line.ts";
import { uniformAmong } from "../uniform.ts";
import { type Use, usesOf } from "../uses.ts";
import type { Motion } from "./recipe.ts";

/** The planner's guess. A conditional access waits in a register only if the loop reads its element anyway. */
export function seemsPromotable({ operation, isGuarded, along }: Motion, peers: readonly Motion[]): boolean {
  const isAlwaysRead = (other: Motion): boolean =>
    !other.shape.isStore && !other.isGuarded && haveSameSubscripts(other.operation.access, operation.access);
  return along === 0 && (!isGuarded || peers.some(isAlwaysRead));
}

export interface Promoted {
  readonly location: Location;
  readonly lanes: Lanes | undefined;
  /**
   * Comparing with memory afterwards is free inside the loop, but memory that nothing has written has no bits to
   * compare. So where a store may be the first, the loop records that it happened.
   */
  readonly stored: "never" | "always" | "if changed" | "if recorded";
  /** It is a variable of the tiles that the loop runs, and each of them starts it afresh. So it needs no memory at all. */
  readonly isFresh: boolean;
  /** The loop may never touch it in some lanes, so each is loaded only when it first does. */
  readonly isLazy: boolean;
}

export interface Promotion {
  /** Unless all of these hold, the loop does nothing. */
  readonly conditions: readonly AstCondition[];
  readonly promoted: readonly Promoted[];
}

export class PromotionFinder {
  private readonly uses = new Map<StraightLine, Use[]>();
  private readonly overlaps = new Map<string, boolean>();
  private readonly numbers = new Map<object, number>();

  /** `assumed` are the guards that hold throughout the loops that it is asked about. */
  constructor(
    private readonly locator: Locator,
    private readonly assumed?: ReadonlySet<Operation>,
  ) {}

  usesIn(run: StraightLine): Use[] {
    const uses = this.uses.get(run) ?? usesOf(this.locator, run, this.assumed);
    this.uses.set(run, uses);
    return uses;
  }

  /** Whether the loop starts beyond a fixed location, and moves away from it. */
  private isLeftBehind({ iterator, lower }: Loop, fixed: Location, other: Location): boolean {
    const { atoms } = this.locator;
    const counter = atoms.variableOf(nameExpr(iterator));
    const starts = lower.kind === "max" ? lower.operands : [lower];
    return starts.some((start) => movesAway(fixed, other, counter, atoms.polynomialOf(start)));
  }

  private mayOverlap(loop: Loop, a: Location, b: Location): boolean {
    if (areApart(a, b) || this.isLeftBehind(loop, a, b)) return false;
    if (loop.plan === undefined || isBuffer(a.owner)) return true;
    const number = (part: object): number =>
      this.numbers.get(part) ?? this.numbers.set(part, this.numbers.size).size - 1;
    const key = [loop.plan, a.instance.piece, a.access, b.instance.piece, b.access].map(number).join();
    const [first, second] = [a, b].map(({ instance, access }) => ({ piece: instance.piece, access }));
    const overlaps = this.overlaps.get(key) ?? mayOverlapWithin(loop.plan, first, second);
    this.overlaps.set(key, overlaps);
    return overlaps;
  }

  /** `outer` are the locations that the loops around it have promoted. */
  find(loop: Loop, outer: readonly Location[]): Promotion {
    if (descendants(loop).some(isThreaded)) return { conditions: [], promoted: [] };
    const isFixed = fixedIn(loop);
    const { conditions, core } = alwaysReached(loop.body, isFixed);
    const certainRuns = new Set(
      (core.kind === "block" ? core.children : [core]).filter(
        (node) => node.kind === "straight" && !node.lanes?.active.length,
      ),
    );
    const isCertain = ({ run, isGuarded, location }: Use): boolean =>
      (certainRuns.has(run) && !isGuarded) ||
      (isBuffer(location.owner) && location.owner.isTileLocal && asConstantPlace(location));

    const isDivergent = endsOnData(loop);
    // In a loop that ends on data every access has a guard. A plain vector is as quick to load again as its mask to test.
    const mayWait = ({ location, isStore }: Use): boolean =>
      isDivergent && !isBuffer(location.owner) && location.width > 1 && (isStore || this.locator.isStrided(location));

    const uses = straightLinesOf(loop)
      .flatMap((run) => this.usesIn(run))
      .filter(({ location }) => !outer.some((other) => areAlike(other, location)));
    const promoted: Promoted[] = [];
    const seen = new Set<Use>();
    for (const use of [...uses.filter(isCertain), ...uses.filter(mayWait)]) {
      const { location, run } = use;
      if (seen.has(use) || location.key === undefined) continue;
      const isLazy = !isCertain(use);
      const peers = uses.filter((other) => other.location.owner === location.owner);
      const same = peers.filter((other) => other.location.key === location.key);
      for (const other of same) seen.add(other);
      if (
        ![location.offset, ...location.subscripts, ...this.locator.pointerIngredients(location)].every(
          (part) => part !== undefined && this.locator.atoms.termsOf(part).every(isFixed),
        )
      )
        continue;
      const stores = same.filter(({ isStore }) => isStore);
      const edge = location.width > 1 ? (run.lanes?.edge ?? []) : [];
      const isUniformInLanes = (other: Use): boolean => other.location.width === 1 && other.run.lanes !== undefined;
      const hasBits = isComparable(location.access.type) && stores.every(({ needsOldValue }) => needsOldValue);
      const perhaps = hasBits && !isLazy ? "if changed" : "if recorded";
      const stored = stores.length === 0 ? "never" : stores.some(isCertain) ? "always" : perhaps;
      if (stores.some(isUniformInLanes) || (isLazy && location.access.pointer)) continue;
      const rivals = peers.filter((other) => !same.includes(other) && (other.isStore || stores.length > 0));
      if (rivals.some((other) => same.some((own) => this.mayOverlap(loop, own.location, other.location)))) continue;
      const { owner, width } = location;
      const isFresh = isBuffer(owner) && loop.plan !== undefined && isFreshIn(loop.plan, owner);
      if (!isFresh && !edge.every(isFixed)) continue;
      const lanes = width > 1 ? { width, edge, active: [] } : undefined;
      promoted.push({ location, lanes, stored: isFresh ? "never" : stored, isFresh, isLazy });
    }
    const variables = promoted.flatMap(({ location, lanes, isFresh }) => (isFresh && lanes ? location : []));
    const uniform = uniformAmong(this.locator, loop, variables);
    return {
      conditions: promoted.some(({ isFresh }) => !isFresh) ? conditions : [],
      promoted: promoted.map((one) => (uniform.includes(one.location) ? { ...one, lanes: undefined } : one)),
    };
  }
}

function asConstantPlace({ subscripts }: Location): boolean {
  return subscripts.slice(0, -1).every((subscript) => subscript !== undefined && asConstant(subscript) !== undefined);
}

/** What each iteration gets to, through loops and branches that are the same on all of them, and when it does. */
function alwaysReached(
  body: Nest,
  isFixed: (expr: AstExpr | AstCondition) => boolean,
): { conditions: AstCondition[]; core: Nest } {
  const conditions: AstCondition[] = [];
  let core = body;
  while (core.kind === "loop" || (core.kind === "if" && core.otherwise === undefined)) {
    const condition = core.kind === "loop" ? atMost(core.lower, core.upper) : core.condition;
    if (!isFixed(condition)) break;
    conditions.push(condition);
    core = core.body;
  }
  return { conditions, core };
}

function isComparable({ kind, text }: Type): boolean {
  return kind === "int" || text === "float" || text === "double";
}

/** Whether the bits differ. It is frozen for the lanes that were unwritten and have stayed so. */
function differ(emitter: Emitter, a: Value, b: Value): Value {
  const { builder } = emitter;
  const element = a.type.kind === "vector" ? a.type.element : a.type;
  const integer = element.kind === "int" ? element : intType(8 * emitter.sizeOf(element));
  const bits = a.type.kind === "vector" ? vectorType(a.type.length, integer) : integer;
  return builder.freeze(builder.icmp("ne", builder.bitcast(a, bits), builder.bitcast(b, bits)));
}

/** Loads the promoted locations, emits the loop with slots standing in for them, and stores those that it changed. */
export function withPromoted(
  emitter: Emitter,
  outer: LoopContext,
  promoted: readonly Promoted[],
  emitLoop: (context: LoopContext) => void,
): void {
  const { builder } = emitter;
  const [storedLanes, heldLanes] = [new Map(outer.storedLanes), new Map(outer.heldLanes)];
  const slots = promoted.map(({ location, lanes, stored, isFresh, isLazy }) => {
    const { type } = location.access;
    const slot = emitter.slot(lanes ? vectorType(lanes.width, type) : type, location.owner.name);
    if (isFresh) return slot;
    const access = new StraightLineEmitter(emitter, outer, lanes);
    const noLanes = (name: string): AllocaInst => {
      const record = emitter.slot(lanes ? vectorType(lanes.width, i1) : i1, name);
      builder.store(constZero(record.allocatedType), record);
      return record;
    };
    builder.store(isLazy ? constZero(slot.allocatedType) : access.read(location, undefined), slot);
    if (isLazy) heldLanes.set(slot, noLanes("held"));
    if (stored === "if recorded") storedLanes.set(slot, noLanes("stored"));
    // The next tile starts by waiting for its accumulators, unless they were asked for a tile earlier.
    const isLocal = isBuffer(location.owner) && location.owner.isTileLocal;
    if (stored !== "never" && !isLocal && lanes?.edge.length === 0) access.memory(location).prefetch();
    return slot;
  });
  const slotOf = (wanted: Location): AllocaInst | undefined =>
    slots[promoted.findIndex(({ location }) => areAlike(location, wanted))] ?? outer.slotOf(wanted);
  emitLoop({ ...outer, slotOf, storedLanes, heldLanes, fresh: slots.filter((_, at) => promoted[at].isFresh) });
  for (const [at, { location, lanes, stored }] of promoted.entries()) {
    if (stored === "never") continue;
    const access = new StraightLineEmitter(emitter, outer, lanes);
    const value = builder.load(slots[at].allocatedType, slots[at]);
    const record = storedLanes.get(slots[at]);
    const guard =
      stored === "if changed"
        ? differ(emitter, value, access.read(location, undefined))
        : record && builder.load(record.allocatedType, record);
    access.write(location, value, guard);
  }
}
