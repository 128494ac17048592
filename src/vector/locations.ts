/** Where an access of one statement instance goes, in terms of the new loops. */

import type { Buffer, Instance } from "../lower/nest.ts";
import { loadsAsWords } from "../plan/lane-accesses.ts";
import { sequence } from "../presburger/row.ts";
import { nameExpr } from "../schedule/ast/expressions.ts";
import type { Access, MemoryArray, Operation } from "../scop/model.ts";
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
import type { Emitter } from "./emitter.ts";
import { atLane, LANE_VARIABLE } from "./indices.ts";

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

/** A polynomial over the parameters and an instance's counters, in terms of the new loops. */
export function instantiate({ scop, indices }: Emitter, { counters }: Instance, polynomial: Polynomial): Polynomial {
  const { parameters } = scop;
  return substitute(polynomial, (index) =>
    indices.polynomialOf(counters[index - parameters.length] ?? nameExpr(parameters[index].name)),
  );
}

export function locate(emitter: Emitter, instance: Instance, access: Access, lanes: number): Location {
  const { indices } = emitter;
  const place = instance.places.get(access);
  let owner: Location["owner"];
  let offset: Polynomial;
  let subscripts: Location["subscripts"];
  if (place !== undefined) {
    const index = place.index.map((expr) => indices.polynomialOf(expr));
    const element = index.reduce(
      (sum, next, at) => add(multiply(sum, indices.polynomialOf(place.buffer.extents[at])), next),
      ZERO,
    );
    [owner, offset, subscripts] = [place.buffer, scale(element, emitter.sizeOf(place.buffer.type)), index];
  } else if (access.array.kind === "memory") {
    owner = access.array;
    offset = instantiate(emitter, instance, access.offset);
    subscripts = access.subscripts.map((row) => row && instantiate(emitter, instance, fromRow(row)));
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

/** Whether the lanes are not side by side in memory. */
export function isGather(emitter: Emitter, { access, offset, width }: Location): boolean {
  const step = Math.abs(Number(asConstant(stride(offset, LANE_VARIABLE))));
  const size = emitter.sizeOf(access.type);
  return width > 1 && step !== size && !loadsAsWords(emitter.machine, size, step);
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

/** What the data-dependent part of an address is computed from. Undefined stands for a part that is not safe to compute early. */
export function pointerIngredients(
  emitter: Emitter,
  { instance, access, owner }: Location,
): (Polynomial | undefined)[] {
  const of = (operation: Operation): (Polynomial | undefined)[] => {
    if (operation.kind === "index") return [instantiate(emitter, instance, operation.polynomial)];
    if (operation.kind === "load")
      return [
        operation.guard || isWritable(operation.access)
          ? undefined
          : instantiate(emitter, instance, operation.access.offset),
      ];
    return operation.kind === "compute" && !operation.speculatable ? [undefined] : [];
  };
  return access.pointer && !isBuffer(owner)
    ? neededBy(instance.piece.statement.operations, [access.pointer]).flatMap(of)
    : [];
}
