/** Single polyhedra that contain a union of pieces. */
import type { BasicSet } from "./basic-set.ts";
import { type Int, neg } from "./int.ts";
import { Polyhedron } from "./polyhedron.ts";
import { padRow, type Row } from "./row.ts";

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
  const directions = new Map<string, Row>();
  for (const piece of present) {
    for (const row of piece.withoutFloors().halfSpaces()) directions.set(String(row.slice(1)), row.with(0, 0));
  }
  const bounds = [...directions.values()].flatMap((row) => {
    let lowest: Int | undefined;
    for (const { polyhedron } of present) {
      const least = polyhedron.minimum(padRow(row, polyhedron.dimension));
      if (typeof least === "string") return [];
      if (lowest === undefined || least < lowest) lowest = least;
    }
    return lowest === undefined ? [] : [row.with(0, neg(lowest))];
  });
  return affineHullOf(variables, present).add([], bounds).removeRedundant();
}
