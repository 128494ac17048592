/**
 * Passes vectors from one iteration to the next in registers (predictive commoning). Along a wavefront, most of what
 * a lane loads was loaded or stored a moment ago, by itself or by its neighbour; a shuffle then replaces a gather.
 */

import { type AllocaInst, type Value, vectorType } from "../../ir/index.ts";
import type { StraightLine } from "../../lower/nest.ts";
import { sequence } from "../../presburger/row.ts";
import { type Polynomial, subtract } from "../../scop/polynomial.ts";
import { LANE_VARIABLE } from "../atoms.ts";
import type { Emitter } from "../emitter.ts";
import { areAlike, type Location, type Locator, mayCoincide, moved } from "../locations.ts";
import { type LoopContext, StraightLineEmitter } from "../straight-line.ts";
import type { Use } from "../uses.ts";
import { type LoopRecipe, registersOf } from "./recipe.ts";

export const carried: LoopRecipe = {
  description: "passed on in registers",
  seemsToFit: ({ operation, offset, across, along }, peers) =>
    operation.kind === "load" &&
    peers.some(
      (other) =>
        other.across === across &&
        other.along === along &&
        [0, across, -across].includes(offset + along - other.offset),
    ),
  cost: (shape, machine) => ({ accesses: 1, shuffles: registersOf(shape, machine) }),
};

/** In the next iteration, lane `l` of `load` is what lane `l - shift` of `source` is at the end of this one. */
export interface Carry {
  readonly load: Location;
  readonly source: Location;
  readonly shift: number;
}

function coordinates({ access, offset, subscripts }: Location): readonly (Polynomial | undefined)[] {
  return access.pointer ? subscripts : [offset];
}

function follows(load: Location, source: Location, counter: number, shift: number): boolean {
  if (
    source.owner !== load.owner ||
    source.access.type !== load.access.type ||
    !source.access.pointer !== !load.access.pointer
  )
    return false;
  return coordinates(load).every((next, at) => {
    const now = coordinates(source)[at];
    return next && now && subtract(moved(next, counter, 1), moved(now, LANE_VARIABLE, -shift)).length === 0;
  });
}

/** `counter` is the loop's variable in polynomials, and `uses` are those of its one straight line that are not promoted. */
export function findCarries(locator: Locator, counter: number, uses: readonly Use[]): Carry[] {
  const overwrites = (store: Use, location: Location): boolean =>
    store.location.owner === location.owner &&
    (store.location.key === location.key ? store.isGuarded : mayCoincide(location, store.location));
  const steady = uses.filter(
    ({ location, isGuarded }) =>
      !isGuarded &&
      location.key !== undefined &&
      location.width > 1 &&
      !uses.some((other) => other.isStore && overwrites(other, location)),
  );
  return steady.flatMap((use) => {
    const load = use.location;
    const isFirst = uses.find(({ location }) => areAlike(location, load)) === use;
    if (use.isStore || !isFirst || !locator.isStrided(load)) return [];
    const sources = (shift: number): Carry[] =>
      steady
        .filter(({ location }) => follows(load, location, counter, shift))
        .map(({ location }) => ({ load, source: location, shift }));
    return [0, 1, -1].flatMap(sources).slice(0, 1);
  });
}

export class Carrier {
  private readonly slots: AllocaInst[];

  /** Loads what the first iteration needs; the loop's counter must stand at its first value. */
  constructor(
    private readonly emitter: Emitter,
    context: LoopContext,
    private readonly run: StraightLine,
    private readonly carries: readonly Carry[],
  ) {
    this.slots = carries.map(({ load }) => {
      const slot = emitter.slot(vectorType(load.width, load.access.type), load.owner.name);
      emitter.builder.store(new StraightLineEmitter(emitter, context, run.lanes).read(load, undefined), slot);
      return slot;
    });
  }

  iterate(context: LoopContext): void {
    const { emitter, run, carries, slots } = this;
    const { builder } = emitter;
    const body = new StraightLineEmitter(emitter, context, run.lanes);
    for (const [at, { load, shift }] of carries.entries()) {
      const carried = builder.load(slots[at].allocatedType, slots[at]);
      const open = shift > 0 ? 0 : load.width - 1;
      const fetch = (): Value => new StraightLineEmitter(emitter, context, run.lanes).memory(load).loadOne(open);
      body.know(load, shift === 0 ? carried : builder.insertElement(carried, fetch(), open));
    }
    body.run(run, carries.length === 0);
    for (const [at, { source, shift }] of carries.entries()) {
      const lanes = sequence(-shift, source.width).map((lane) => (lane < source.width ? lane : -1));
      const value = body.lastAt(source);
      builder.store(shift === 0 ? value : builder.shuffleVector(value, null, lanes), slots[at]);
    }
  }
}
