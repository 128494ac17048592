/** Subtraction of basic sets: what is outside a conjunction fails a first constraint, which gives disjoint parts. */

import { withDefaultBudget } from "../support/budget.ts";
import { flatMap } from "../support/flat-map.ts";
import { BasicSet } from "./basic-set.ts";
import { halfSpacesOf } from "./constraints.ts";
import { sameFloors } from "./floors.ts";
import { complementRow, lastVariable, type Row } from "./row.ts";

function subtractOne(set: BasicSet, removed: BasicSet): BasicSet[] {
  if (isPlainlyInside(set, removed)) return [];
  const { list, own, theirs } = set.align(removed);
  if (own.isEmpty()) return [];
  if (own.add(theirs.equalities, theirs.inequalities).isEmpty()) return [set];
  // A part keeps the floors of the rows before its own, so those with the fewest floors go first.
  const depth = (row: Row): number => Math.max(lastVariable(row), set.variables - 1);
  const cutting = halfSpacesOf(theirs)
    .filter((row) => !own.implies(row))
    .sort((a, b) => depth(a) - depth(b));
  const parts: BasicSet[] = [];
  let inside = own;
  for (const row of cutting) {
    const outside = inside.addInequality(complementRow(row));
    if (outside.isEmpty()) continue;
    parts.push(BasicSet.withFloors(list.floors, outside));
    inside = inside.addInequality(row);
  }
  return parts;
}

/** The non-empty, disjoint parts of `set` outside all of `removed`, found one at a time. */
function* partsOutside(set: BasicSet, removed: readonly BasicSet[]): Generator<BasicSet> {
  const pending = set.isEmpty() ? [] : [{ part: set, next: 0 }];
  for (let item = pending.pop(); item !== undefined; item = pending.pop()) {
    if (item.next === removed.length) yield item.part;
    else
      for (const part of subtractOne(item.part, removed[item.next]).reverse())
        pending.push({ part, next: item.next + 1 });
  }
}

export function subtractPieces(pieces: readonly BasicSet[], removed: readonly BasicSet[]): BasicSet[] {
  return withDefaultBudget(() => flatMap(pieces, (piece) => [...partsOutside(piece, removed)]));
}

/** This is cheap, and false promises nothing. */
export function isPlainlyInside(piece: BasicSet, other: BasicSet): boolean {
  return sameFloors(piece.floors, other.floors) && piece.polyhedron.statesAll(other.polyhedron);
}

export function isInside(piece: BasicSet, other: BasicSet): boolean {
  const point = piece.sample();
  if (point === undefined || piece === other) return true;
  if (!other.contains(point)) return false;
  const { own, theirs } = piece.align(other);
  return own.isSubsetOf(theirs);
}

export function isCovered(piece: BasicSet, cover: readonly BasicSet[]): boolean {
  return withDefaultBudget(() => {
    const point = piece.sample();
    if (point === undefined) return true;
    const near = cover.filter((other) => other.contains(point));
    if (near.some((other) => isInside(piece, other))) return true;
    return near.length > 0 && cover.length > 1 && partsOutside(piece, cover).next().done === true;
  });
}

export function disjointPieces(pieces: readonly BasicSet[]): BasicSet[] {
  return withDefaultBudget(() => flatMap(pieces, (piece, i) => subtractPieces([piece], pieces.slice(0, i))));
}

/** The non-empty intersections of a piece of each list. */
export function intersectPieces(first: readonly BasicSet[], second: readonly BasicSet[]): BasicSet[] {
  return withDefaultBudget(() => {
    const pieces: BasicSet[] = [];
    for (const a of first)
      for (const b of second.some((other) => isPlainlyInside(a, other)) ? [a] : second) {
        const both = a === b ? a : a.intersect(b);
        if (!both.isEmpty()) pieces.push(both);
      }
    return pieces;
  });
}
