/** Single polyhedra that contain a union of pieces. */
import { flatMap } from "../support/flat-map.ts";
import type { BasicSet } from "./basic-set.ts";
import { neg } from "./int.ts";
import { Polyhedron } from "./polyhedron.ts";
import { addConstant, padRow, type Row, rowsEqual } from "./row.ts";

/** The equalities between the variables that hold at every point of every piece. */
export function affineHullOf(variables: number, pieces: readonly BasicSet[]): Polyhedron {
  return Polyhedron.affineHullOf(
    variables,
    pieces.map((piece) => piece.polyhedron),
  );
}

/** The pieces' constraints, each shifted until it holds for all of them, and the equalities that they share. */
export function simpleHullOf(variables: number, pieces: readonly BasicSet[]): Polyhedron {
  if (pieces.length === 1 && pieces[0].floors.length === 0) return pieces[0].polyhedron;
  const present = pieces.filter((piece) => !piece.isEmpty());
  const shadows = present.map((piece) => piece.withoutFloors().removeRedundant());
  const bounds: Row[] = [];
  const tried: Row[] = [];
  for (const own of flatMap(shadows, (shadow) => shadow.halfSpaces())) {
    if (tried.some((other) => rowsEqual(own, other, 1))) continue;
    tried.push(own);
    const bound = shiftedOver(own, present, shadows);
    if (bound !== undefined) bounds.push(bound);
  }
  return affineHullOf(variables, present).add([], bounds).removeRedundant();
}

/** The row with the least constant, from its own up, for which it holds on all the pieces. */
function shiftedOver(start: Row, pieces: readonly BasicSet[], shadows: readonly Polyhedron[]): Row | undefined {
  let row = start;
  for (const [at, { polyhedron }] of pieces.entries()) {
    if (shadows[at].states(row)) continue;
    const least = polyhedron.minimum(padRow(row, polyhedron.dimension));
    if (typeof least === "string") return undefined;
    if (least < 0) row = addConstant(row, neg(least));
  }
  return row;
}
