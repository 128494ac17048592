/**
 * Cuts a projection into a few cases, in each of which one unknown is a floor of the known variables. Above any one
 * point, the unknowns of a strided layout lie in a thin slab, however many values they take overall. This is Lenstra's
 * branching ("Integer Programming with a Fixed Number of Variables", 1983), with the bounds as functions of the point.
 */
import { thinDirection } from "./basis-reduction.ts";
import { variableImages } from "./floors.ts";
import { abs, add, floorDiv, type Int, neg } from "./int.ts";
import { columnEchelon } from "./lattice.ts";
import type { Polyhedron } from "./polyhedron.ts";
import { negateRow, primitiveRow, type Row, rowsOpposite, sequence, zeros } from "./row.ts";

export interface Slices {
  /** With its unknowns changed, one to one. */
  readonly polyhedron: Polyhedron;
  /** It bounds the first unknown and mentions no other. That unknown is one of the `count` values nearest to it. */
  readonly bound: Row;
  readonly count: Int;
}

/** The polyhedron with other unknowns, of which the first is `direction` of the old ones, give or take a factor. */
export function alongFirstUnknown(polyhedron: Polyhedron, known: number, direction: Row): Polyhedron {
  const { dimension } = polyhedron;
  const change = columnEchelon(dimension - known, [direction]);
  const images = variableImages(dimension, sequence(0, known)).concat(
    change.images.map((image) => zeros(known).concat(image)),
  );
  return polyhedron.preimage(dimension, images);
}

/** Over the unknowns: the axes, and a thin direction of the body that pairs of opposite bounds enclose. */
function directionsOf({ dimension, inequalities }: Polyhedron, known: number): Row[] {
  const unknowns = dimension - known;
  const slabs = inequalities.flatMap((row) => {
    const opposite = inequalities.find((other) => rowsOpposite(row, other, 1));
    return opposite ? [[add(row[0], opposite[0]), ...row.slice(known + 1)]] : [];
  });
  if (columnEchelon(unknowns, slabs).rank === unknowns) return [thinDirection(unknowns, slabs)];
  const all = [...variableImages(unknowns), ...slabs.map((row) => primitiveRow(row.with(0, 0)))];
  const upright = all.flatMap((row) => {
    const lead = row.find((entry) => entry !== 0);
    return lead === undefined ? [] : [lead > 0 ? row : negateRow(row)];
  });
  return [...new Map(upright.map((row) => [String(row), row])).values()];
}

/** The fewest slices that it finds, if any direction has a bounded number. There are no equalities on the unknowns. */
export function fewestSlices(original: Polyhedron, known: number): Slices | undefined {
  let best: Slices | undefined;
  for (const direction of directionsOf(original, known)) {
    const polyhedron = alongFirstUnknown(original, known, direction);
    const shadow = polyhedron.eliminate(sequence(known + 1, polyhedron.dimension - known - 1)).polyhedron;
    for (const bound of shadow.halfSpaces()) {
      const slack = bound[known + 1] === 0 ? undefined : shadow.relaxedMinimum(negateRow(bound));
      if (slack === undefined) continue;
      const count = add(floorDiv(neg(slack), abs(bound[known + 1])), 1);
      if (best === undefined || count < best.count) best = { polyhedron, bound, count };
    }
    if (best?.count === 1) break;
  }
  return best;
}
