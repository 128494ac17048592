/** Where an access of one statement instance goes, in terms of the new loops. */

import type { Type } from "../ir/index.ts";
import type { Buffer, Instance } from "../lower/nest.ts";
import { sequence } from "../presburger/row.ts";
import { nameExpr } from "../schedule/ast/expressions.ts";
import type { AstExpr } from "../schedule/ast/nodes.ts";
import type { Access, MemoryArray, Operation, Scop } from "../scop/model.ts";
import { isWritable, neededBy } from "../scop/operations.ts";
import {
  add,
  asConstant,
  constant,
  fromRow,
  involves,
  multiply,
  type Polynomial,
  polynomialKey,
  scale,
  stride,
  substitute,
  subtract,
  variable,
  ZERO,
} from "../scop/polynomial.ts";
import type { Machine } from "../target/machine.ts";
import { Atoms, atLane, LANE_VARIABLE } from "./atoms.ts";
import { isStrided } from "./recipes/choice.ts";
import { laneShape } from "./recipes/recipe.ts";

export interface Location {
  readonly instance: Instance;
  readonly access: Access;
  readonly owner: Buffer | MemoryArray;
  /** In bytes. */
  readonly offset: Polynomial;
  readonly subscripts: readonly (Polynomial | undefined)[];
  /** The lanes that it covers: 1 when they all go to one place, or there are none. */
  readonly width: number;
  /** Equal for the same bytes of one owner; undefined when only data can tell. */
  readonly key: string | undefined;
}

export function isBuffer(owner: Buffer | MemoryArray): owner is Buffer {
  return !("kind" in owner);
}

/**
 * Whether the lanes that are off stay within a buffer of the tile's own. A run is skipped if no lane is on, so one of them
 * vouches for the element, unless the lane picks that too.
 */
export function hasRoomForAllLanes({ owner, subscripts }: Location): boolean {
  const isSameInAll = (subscript: Polynomial | undefined): boolean =>
    !!subscript && !involves(subscript, LANE_VARIABLE);
  return isBuffer(owner) && owner.isTileLocal && subscripts.slice(0, -1).every(isSameInAll);
}

export const staysInMemory = ({ owner }: Location): boolean => isBuffer(owner) && owner.staysInMemory === true;

/** Locates the accesses of one SCoP's new loops. It makes no IR. */
export class Locator {
  private readonly parameters: readonly AstExpr[];
  private readonly located = new WeakMap<Instance, Map<Access, Location>[]>();

  constructor(
    readonly scop: Scop,
    readonly machine: Machine,
    readonly atoms = new Atoms(),
  ) {
    this.parameters = scop.parameters.map(({ name }) => nameExpr(name));
  }

  sizeOf(type: Type): number {
    return this.scop.function.module.dataLayout.allocSize(type);
  }

  /** A polynomial over the parameters and an instance's counters, in terms of the new loops. */
  instantiate({ counters }: Instance, polynomial: Polynomial): Polynomial {
    const { parameters, atoms } = this;
    return substitute(polynomial, (index) =>
      atoms.polynomialOf(parameters[index] ?? counters[index - parameters.length]),
    );
  }

  locate(instance: Instance, access: Access, lanes: number): Location {
    const byWidth = this.located.get(instance) ?? [];
    this.located.set(instance, byWidth);
    byWidth[lanes] ??= new Map();
    const location = byWidth[lanes].get(access) ?? this.place(instance, access, lanes);
    byWidth[lanes].set(access, location);
    return location;
  }

  private place(instance: Instance, access: Access, lanes: number): Location {
    const { atoms } = this;
    const place = instance.places.get(access);
    let owner: Location["owner"];
    let offset: Polynomial;
    let subscripts: Location["subscripts"];
    if (place !== undefined) {
      const index = place.index.map((expr) => atoms.polynomialOf(expr));
      const element = index.reduce(
        (sum, next, at) => add(multiply(sum, atoms.polynomialOf(place.buffer.extents[at])), next),
        ZERO,
      );
      [owner, offset, subscripts] = [place.buffer, scale(element, this.sizeOf(place.buffer.type)), index];
    } else if (access.array.kind === "memory") {
      owner = access.array;
      offset = this.instantiate(instance, access.offset);
      subscripts = access.subscripts.map((row) => row && this.instantiate(instance, fromRow(row)));
    } else throw new Error(`the private array ${access.array.name} has no storage`);
    const parts = [offset, ...subscripts];
    const width = parts.some((part) => part && involves(part, LANE_VARIABLE)) ? lanes : 1;
    const isKnown =
      place !== undefined || access.pointer === undefined || (subscripts.length > 0 && !subscripts.includes(undefined));
    const key = isKnown
      ? `${width} ${access.type} ${parts.map((part) => polynomialKey(part ?? ZERO)).join("|")}`
      : undefined;
    return { instance, access, owner, offset, subscripts, width, key };
  }

  /** Whether the lanes are too far apart for a plain vector access. */
  isStrided({ access, offset, width }: Location): boolean {
    const step = Number(asConstant(stride(offset, LANE_VARIABLE)));
    return isStrided(laneShape(access, this.sizeOf(access.type), width, step), this.machine);
  }

  /** What the data-dependent part of an address is computed from; undefined for a part that cannot be computed early. */
  pointerIngredients({ instance, access, owner }: Location): (Polynomial | undefined)[] {
    const of = (operation: Operation): (Polynomial | undefined)[] => {
      if (operation.kind === "index") return [this.instantiate(instance, operation.polynomial)];
      if (operation.kind === "load") {
        const isFixed = !operation.guard && !isWritable(operation.access);
        return [isFixed ? this.instantiate(instance, operation.access.offset) : undefined];
      }
      return operation.kind === "compute" && !operation.speculatable ? [undefined] : [];
    };
    return access.pointer && !isBuffer(owner)
      ? neededBy(instance.piece.statement.operations, [access.pointer]).flatMap(of)
      : [];
  }
}

/** The least and greatest change of a subscript from the first lane to any other, if they are constants. */
function reach(subscript: Polynomial, width: number): [bigint, bigint] | undefined {
  const step = asConstant(stride(subscript, LANE_VARIABLE));
  const last = step === undefined ? undefined : step * BigInt(width - 1);
  return last === undefined ? undefined : last < 0n ? [last, 0n] : [0n, last];
}

/** Whether every lane's `high` is plainly above every lane's `low`. */
function isAbove(high: Polynomial, highWidth: number, low: Polynomial, lowWidth: number): boolean {
  const gap = asConstant(subtract(atLane(high, 0), atLane(low, 0)));
  const [ofHigh, ofLow] = [reach(high, highWidth), reach(low, lowWidth)];
  return gap !== undefined && ofHigh !== undefined && ofLow !== undefined && gap + ofHigh[0] > ofLow[1];
}

/** Whether two locations have one owner and one key. They are then the same bytes, if that key is defined. */
export function areAlike(a: Location, b: Location): boolean {
  return a.owner === b.owner && a.key === b.key;
}

/** Whether a subscript plainly tells two locations of one owner apart, in all their lanes. */
export function areApart(a: Location, b: Location): boolean {
  return a.subscripts.some((first, at) => {
    const second = b.subscripts[at];
    return first && second && (isAbove(first, a.width, second, b.width) || isAbove(second, b.width, first, a.width));
  });
}

/** Whether `other` is past `fixed` when the variable `counter` is `start`, and gets further from it as that grows. */
export function movesAway(fixed: Location, other: Location, counter: number, start: Polynomial): boolean {
  return fixed.subscripts.some((still, at) => {
    const moving = other.subscripts[at];
    const step = moving && asConstant(stride(moving, counter));
    if (still === undefined || moving === undefined || step === undefined) return false;
    const first = substitute(moving, (index) => (index === counter ? start : variable(index)));
    return step > 0n
      ? isAbove(first, other.width, still, fixed.width)
      : isAbove(still, fixed.width, first, other.width);
  });
}

/** The polynomial with one variable moved on by a constant. */
export function moved(polynomial: Polynomial, index: number, by: number): Polynomial {
  return substitute(polynomial, (other) => (other === index ? add(variable(other), constant(by)) : variable(other)));
}

/** Narrows a comparison to `lag` iterations ago of the loop whose variable is `counter`, or to some lanes. */
export interface Occasion {
  readonly counter: number;
  readonly lag: number;
  readonly lanes?: readonly number[] | undefined;
}

/** Whether a lane of `now` may be the same element as a lane of `earlier`. */
export function mayCoincide(now: Location, earlier: Location, occasion?: Occasion): boolean {
  const gaps = now.subscripts.flatMap((first, at) => {
    const second = earlier.subscripts[at];
    if (first === undefined || second === undefined) return [];
    const gap = asConstant(subtract(occasion ? moved(second, occasion.counter, -occasion.lag) : second, first));
    const step = asConstant(stride(first, LANE_VARIABLE));
    return gap === undefined || step === undefined ? [] : [{ gap: Number(gap), step: Number(step) }];
  });
  const others = sequence(0, earlier.width);
  return (occasion?.lanes ?? sequence(0, now.width)).some((lane) =>
    others.some((other) => gaps.every(({ gap, step }) => gap + step * (other - lane) === 0)),
  );
}
