/**
 * Lanes along a reduction that may be reordered: each lane keeps a partial result, and they are joined at the end.
 * This is for targets whose compiler does not do it for us.
 */
import type { Constant } from "../ir/index.ts";
import { nameExpr } from "../schedule/ast/expressions.ts";
import type { AstExpr } from "../schedule/ast/nodes.ts";
import type { Access, Operation } from "../scop/model.ts";
import { identityOf, joining, type Reduction, reductionOf } from "../scop/reductions.ts";
import { atMost, exprOf, isLinearIn, mentions, minus, plus, roundDown } from "./expressions.ts";
import { inLanes } from "./lockstep.ts";
import { type Buffer, blockOf, type Instance, LANE, type Loop, type Nest, type Place } from "./nest.ts";

/** One accumulator, and the instances that clear, update and join its partial results. */
class Partials {
  private readonly buffer: Buffer;

  constructor(
    private readonly instance: Instance,
    private readonly reduction: Reduction,
    private readonly identity: Constant,
    width: number,
  ) {
    this.buffer = {
      name: "partial",
      type: identity.type,
      extents: [exprOf(width)],
      scope: Number.POSITIVE_INFINITY,
      isTileLocal: false,
    };
  }

  private with(operations: readonly Operation[] | undefined, accesses: readonly Access[], lane: AstExpr): Instance {
    const { piece, places } = this.instance;
    const place: Place = { buffer: this.buffer, index: [lane] };
    return {
      ...this.instance,
      piece: operations ? { ...piece, statement: { ...piece.statement, operations } } : piece,
      places: new Map([...places, ...accesses.map((access) => [access, place] as const)]),
    };
  }

  clear(): Instance {
    const value: Operation = { kind: "invariant", type: this.identity.type, value: this.identity };
    const access = { ...this.reduction.store.access, pointer: undefined };
    return this.with([value, { kind: "store", access, value }], [access], nameExpr(LANE));
  }

  update(): Instance {
    return this.with(undefined, [this.reduction.load.access, this.reduction.store.access], nameExpr(LANE));
  }

  join(lane: AstExpr): Instance {
    const { load, store } = this.reduction;
    const partial: Operation = { ...load, access: { ...load.access } };
    const joined = joining(this.reduction, load, partial);
    return this.with([load, partial, joined, { ...store, value: joined }], [partial.access], lane);
  }
}

/** The loop on `width` lanes, if each of its statements updates one fixed accumulator. */
export function withPartialResults(loop: Loop, width: number): Nest | undefined {
  const { body, iterator, lower, upper } = loop;
  if (body.kind !== "straight") return undefined;
  const all: Partials[] = [];
  for (const instance of body.instances) {
    const reduction = reductionOf(instance.piece.statement);
    const identity = reduction && identityOf(reduction);
    if (
      reduction === undefined ||
      identity === undefined ||
      reduction.load.access.pointer ||
      reduction.store.access.pointer
    )
      return undefined;
    const moving = instance.counters.map((counter) => mentions(counter, iterator));
    const moves = reduction.store.access.subscripts.some((row) =>
      moving.some((isMoving, at) => isMoving && row?.[1 + instance.piece.parameters + at] !== 0),
    );
    if (moves || !instance.counters.every((counter) => isLinearIn(counter, iterator))) return undefined;
    all.push(new Partials(instance, reduction, identity, width));
  }
  const lanes = { width, edge: [], active: [] };
  const updates: Loop = { ...loop, body: { kind: "straight", instances: all.map((partials) => partials.update()) } };
  const lastStart = minus(upper, width - 1);
  const lane = `${iterator}_lane`;
  const joins: Nest = { kind: "straight", instances: all.map((partials) => partials.join(nameExpr(lane))) };
  const full = blockOf([
    { kind: "straight", instances: all.map((partials) => partials.clear()), lanes },
    {
      ...loop,
      upper: lastStart,
      step: exprOf(width),
      body: inLanes(updates, nameExpr(iterator), { ...lanes }, false),
      plan: undefined,
      part: "tile",
    },
    { ...loop, iterator: lane, lower: exprOf(0), upper: exprOf(width - 1), body: joins, plan: undefined, part: "edge" },
  ]);
  const rest: Loop = { ...loop, lower: plus(lower, roundDown(plus(minus(upper, lower), 1), width)), part: "edge" };
  const isLong = atMost(lower, lastStart);
  return { kind: "if", condition: isLong, body: blockOf([full, rest]), otherwise: { ...loop, part: "edge" } };
}
