/**
 * Replacing pairs of pieces by one (after Verdoolaege, "Integer Set Coalescing", 2015).
 *
 * The candidate for a pair is made of the constraints of each that hold for the other, and, where one piece lies
 * flat against the other, of its constraints tilted to take the other in. An exact test then accepts or refuses it.
 */

import { withDefaultBudget } from "../support/budget.ts";
import { flatMap } from "../support/flat-map.ts";
import { BasicSet, defineFloors } from "./basic-set.ts";
import { halfSpacesOf } from "./constraints.ts";
import { FloorList, sameFloors } from "./floors.ts";
import { abs, type Int, neg } from "./int.ts";
import { Polyhedron } from "./polyhedron.ts";
import {
  addConstant,
  combineRows,
  complementRow,
  evaluateRow,
  negateRow,
  primitiveRow,
  type Row,
  variableRow,
} from "./row.ts";
import { loadTableau } from "./sample.ts";
import { Tableau } from "./tableau.ts";

/** A piece's constraints, sorted by whether they hold throughout the other piece. */
interface Side {
  readonly polyhedron: Polyhedron;
  readonly valid: readonly Row[];
  readonly cutting: readonly Row[];
}

/** Of branch and bound. A proof that takes more is given up, and the pair stays apart. */
const NODES = 8;

function holds(polyhedron: Polyhedron, row: Row): boolean {
  return polyhedron.quicklyImplies(row, NODES);
}

export function coalescePieces(pieces: readonly BasicSet[]): BasicSet[] {
  return withDefaultBudget(() => {
    const done: BasicSet[] = [];
    for (const piece of pieces) {
      if (piece.isEmpty()) continue;
      let current = piece.removeRedundant();
      let position = done.length;
      for (let i = done.length - 1; i >= 0; i--) {
        const merged = mergePair(done[i], current);
        if (merged === undefined) continue;
        current = merged;
        done.splice(i, 1);
        position = Math.min(position, i);
        i = done.length;
      }
      done.splice(position, 0, current);
    }
    return done;
  });
}

function hasFloorsOf(piece: BasicSet, other: BasicSet): boolean {
  if (other.floors.length === 0 || sameFloors(piece.floors, other.floors)) return true;
  if (other.floors.length > piece.floors.length) return false;
  const list = new FloorList(piece.variables, piece.floors);
  list.adopt(other.floors);
  return list.floors.length === piece.floors.length;
}

function isWithin(piece: BasicSet, other: BasicSet): boolean {
  const point = piece.sample();
  if (point !== undefined && !other.contains(point)) return false;
  const { own, theirs } = piece.align(other);
  return halfSpacesOf(theirs).every((row) => holds(own, row));
}

/** One piece with the points of both, if one is found. */
export function mergePair(first: BasicSet, second: BasicSet): BasicSet | undefined {
  // With floors that each lacks, one piece for both would need them all, and is seldom found.
  if (!hasFloorsOf(first, second) && !hasFloorsOf(second, first))
    return isWithin(second, first) ? first : isWithin(first, second) ? second : undefined;
  const { list, own, theirs } = first.align(second);
  const space = defineFloors(Polyhedron.universe(list.variables), list);
  const other = sameFloors(list.floors, second.floors)
    ? second.polyhedron
    : space.add(theirs.equalities, theirs.inequalities);
  const a = classify(own, other);
  if (a?.cutting.length === 0) return first;
  const b = a && classify(other, own);
  if (a === undefined || b === undefined) return undefined;
  if (b.cutting.length === 0) return second;
  let hull = space.add([], a.valid.concat(b.valid));
  if (!isUnion(hull, a, b)) {
    const tilted = tiltAround(a, b).concat(tiltAround(b, a));
    if (tilted.length === 0) return undefined;
    hull = hull.add([], tilted);
    if (!isUnion(hull, a, b)) return undefined;
  }
  return BasicSet.withFloors(list.floors, hull).removeRedundant();
}

/** Undefined when a constraint leaves a gap between the two. */
function classify(polyhedron: Polyhedron, other: Polyhedron): Side | undefined {
  const valid: Row[] = [];
  const cutting: Row[] = [];
  if (other.isEmpty()) return { polyhedron, valid, cutting };
  const rows = polyhedron.halfSpaces();
  // Most pairs lie apart, and only a row that a point of the other is beyond can show it.
  const point = other.sample() ?? [];
  for (const row of rows)
    if (evaluateRow(row, point) < -1 && holds(other, complementRow(addConstant(row, 1)))) return undefined;
  for (const row of rows) (holds(other, row) ? valid : cutting).push(row);
  return { polyhedron, valid, cutting };
}

/** Whether all of `hull` that is outside the first piece is inside the second. */
function isUnion(hull: Polyhedron, a: Side, b: Side): boolean {
  hull.isQuicklyEmpty(NODES);
  return a.cutting.every((row) => {
    const outside = hull.addInequality(complementRow(row));
    return outside.isQuicklyEmpty(NODES) || b.cutting.every((other) => holds(outside, other));
  });
}

function largestCoefficient(rows: readonly Row[]): Int {
  let largest: Int = 0;
  for (const row of rows) for (let i = 1; i < row.length; i++) if (abs(row[i]) > largest) largest = abs(row[i]);
  return largest;
}

/**
 * If `flat` lies in a hyperplane next to `body`, its constraints turned about that hyperplane until they hold for
 * `body` too. Those that would have larger coefficients than either piece are left out.
 */
function tiltAround(body: Side, flat: Side): Row[] {
  const height = body.cutting
    .map((row) => addConstant(row, 1))
    .find((row) => holds(flat.polyhedron, negateRow(row)) && holds(flat.polyhedron, row));
  if (height === undefined) return [];
  // The least `row / height` over the body is a linear program on the cone over it, cut at height 1.
  const { dimension, equalities, inequalities } = body.polyhedron;
  const homogeneous = (row: Row): Row => [0, ...row];
  const cone = loadTableau(Tableau.over(dimension + 1), {
    dimension: dimension + 1,
    equalities: [...equalities.map(homogeneous), [-1, ...height]],
    inequalities: [...inequalities.map(homogeneous), variableRow(dimension + 1, 0)],
  });
  const limit = largestCoefficient(body.polyhedron.halfSpaces().concat(flat.polyhedron.halfSpaces()));
  const tilted = flatMap(flat.cutting, (row) => {
    const slope = cone?.minimise(homogeneous(row));
    return slope === undefined ? [] : [primitiveRow(combineRows(slope[0], row, neg(slope[1]), height))];
  });
  return [height, ...tilted.filter((row) => largestCoefficient([row]) <= limit)];
}
