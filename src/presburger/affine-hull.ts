/**
 * The integer affine hull by Karr's method ("Affine Relationships Among Variables of a Program", 1976): start from
 * the equalities of one point, and let each point that breaks one of them show how to mend the others.
 */
import type { Constraints } from "./constraints.ts";
import { guessPoint } from "./guess.ts";
import { type Int, neg } from "./int.ts";
import type { Polyhedron } from "./polyhedron.ts";
import {
  addConstant,
  combineRows,
  evaluateRow,
  negateRow,
  type Point,
  padRow,
  primitiveRow,
  type Row,
  sequence,
  variableRow,
} from "./row.ts";

/**
 * Whether simplified constraints plainly hold at a point with every inequality slack, and one step from it along each
 * axis. Then they hide no equality. False promises nothing.
 */
export function hasRoom({ dimension, equalities, inequalities }: Constraints): boolean {
  const narrowed = inequalities.map((row) => {
    let step: Int = -1;
    for (let i = 1; i < row.length; i++) if (row[i] < step) step = row[i];
    return addConstant(row, step);
  });
  return guessPoint({ dimension, equalities, inequalities: narrowed }) !== undefined;
}

/** The equalities between the first `dimension` variables at all integer points. Undefined when there is no point. */
export function sharedEqualities(dimension: number, polyhedra: readonly Polyhedron[]): Row[] | undefined {
  const origin = polyhedra.find((polyhedron) => !polyhedron.isEmpty())?.sample();
  if (origin === undefined) return undefined;
  const proven: Row[] = [];
  let open: Row[] = sequence(0, dimension).map((v) => variableRow(dimension, v, 1, neg(origin[v])));
  while (open.length > 0) {
    const [row, ...rest] = open;
    const off = pointOff(polyhedra, row);
    if (off === undefined) proven.push(row);
    open = off === undefined ? rest : rest.map((other) => through(off, other, row));
  }
  return proven;
}

function pointOff(polyhedra: readonly Polyhedron[], equality: Row): Point | undefined {
  for (const polyhedron of polyhedra) {
    const row = padRow(equality, polyhedron.dimension);
    const point = polyhedron.counterexample(negateRow(row)) ?? polyhedron.counterexample(row);
    if (point !== undefined) return point;
  }
  return undefined;
}

/** The combination of an equality with the `broken` one that holds at `point`. */
function through(point: Point, equality: Row, broken: Row): Row {
  const error = evaluateRow(equality, point);
  return error === 0 ? equality : primitiveRow(combineRows(evaluateRow(broken, point), equality, neg(error), broken));
}
