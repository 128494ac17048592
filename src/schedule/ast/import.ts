/** Brings the sets and functions of a schedule tree into pieces. */
import type { BasicSet } from "../../presburger/basic-set.ts";
import type { Floor } from "../../presburger/floors.ts";
import type { IntegerSet } from "../../presburger/integer-set.ts";
import type { PiecewiseAffine } from "../../presburger/piecewise-affine.ts";
import type { Relation } from "../../presburger/relation.ts";
import type { Row } from "../../presburger/row.ts";
import { type Space, Tuple } from "../../presburger/space.ts";
import { InputError } from "../../support/located-error.ts";
import type { Rows } from "./constraints.ts";
import { divisionRows, Form, floorOf, HIDDEN, hiddenVariable, namedVariable, PARAMETER } from "./form.ts";
import { type ScanPiece, settle } from "./piece.ts";

/** A piece with no constraints, to be built upon. */
export function blankPiece(time: readonly Form[]): ScanPiece {
  return { statement: Tuple.none, rows: [], counters: [], time, quotients: [], hiddenCount: 0 };
}

/** The piece as an instance of `statement`, with new hidden variables for counters. */
export function withNewCounters(piece: ScanPiece, statement: Tuple): ScanPiece {
  const counters = statement.labels.map((_, i) => Form.of(hiddenVariable(piece.hiddenCount + i)));
  return { ...piece, statement, counters, hiddenCount: piece.hiddenCount + counters.length };
}

function formOf(row: Row, images: readonly Form[]): Form {
  let form = Form.integer(row[0]);
  for (let i = 1; i < row.length; i++) if (row[i] !== 0) form = form.plus(images[i - 1], row[i]);
  return form;
}

/** Appends a form for each floor to `images`, and returns the piece with their definitions. */
function defineFloors(start: ScanPiece, floors: readonly Floor[], images: Form[]): ScanPiece {
  let piece = start;
  for (const { numerator, denominator: divisor } of floors) {
    const dividend = formOf(numerator, images);
    let value = piece.quotients.find((known) => known.divisor === divisor && known.dividend.equals(dividend))?.value;
    if (value === undefined && dividend.level === HIDDEN) {
      value = Form.of(hiddenVariable(piece.hiddenCount));
      const quotients = [...piece.quotients, { dividend, divisor, value }];
      piece = { ...piece, quotients, hiddenCount: piece.hiddenCount + 1 };
    }
    value ??= floorOf(dividend, divisor);
    piece = { ...piece, rows: piece.rows.concat(divisionRows(value, { dividend, divisor })) };
    images.push(value);
  }
  return piece;
}

function imagesOf({ parameters }: Space, dimensions: readonly Form[]): Form[] {
  return parameters.map((name) => Form.of(namedVariable(name, PARAMETER))).concat(dimensions);
}

/** Not settled yet, so forms in the piece's hidden variables stay valid. */
function constrain(piece: ScanPiece, set: BasicSet, variables: readonly Form[]): ScanPiece {
  if (set.polyhedron.isUniverse()) return piece;
  const images = [...variables];
  const defined = defineFloors(piece, set.floors, images);
  return { ...defined, rows: defined.rows.concat(set.polyhedron.halfSpaces().map((row) => formOf(row, images))) };
}

function disjointParts(set: IntegerSet | Relation): readonly BasicSet[] {
  return set.pieces.length > 1 ? set.coalesce().makeDisjoint().pieces : set.pieces;
}

/** Disjoint parts of the piece, in which `dimensions` are a point of `set`. */
export function intersect(piece: ScanPiece, set: IntegerSet | Relation, dimensions: readonly Form[]): ScanPiece[] {
  if (set.pieces.length === 1 && set.pieces[0].polyhedron.isUniverse()) return [piece];
  const variables = imagesOf(set.space, dimensions);
  return disjointParts(set).flatMap((part) => settle(constrain(piece, part, variables)));
}

/** A set of parameters, or of parameters and outer dimensions, as disjoint conjunctions. */
export function casesOf(set: IntegerSet, time: readonly Form[], role: string): Rows[] {
  if (set.tuple !== Tuple.none) requireSize(set.tuple, time.length, role);
  return intersect(blankPiece(time), set, time.slice(0, set.tuple.size)).map(({ rows }) => rows);
}

export function requireSize(tuple: Tuple, size: number, role: string): void {
  if (tuple.size !== size) throw new InputError(`${role} has ${tuple.size} dimensions where the schedule has ${size}`);
}

/** Parts of the piece, each with the value of `schedule` added to its `time`. */
export function applySchedule(piece: ScanPiece, schedule: PiecewiseAffine): ScanPiece[] {
  const variables = imagesOf(schedule.space, piece.counters);
  return schedule.pieces.flatMap(({ domain, values: [value] }) => {
    const images = [...variables];
    const defined = defineFloors(constrain(piece, domain, variables), value.floors, images);
    const timed = { ...defined, time: [...piece.time, formOf(value.row, images)] };
    return defined === piece ? [timed] : settle(timed);
  });
}
