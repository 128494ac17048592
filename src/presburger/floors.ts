/** Floor divisions as extra variables. They follow the ordinary variables, and each depends only on what precedes it. */
import { spend } from "../support/budget.ts";
import { add, exactDiv, floorDiv, gcd, type Int, mul, neg, sub } from "./int.ts";
import {
  addConstant,
  combineRows,
  composeRow,
  divideRow,
  evaluateRow,
  lastVariable,
  negateRow,
  type Point,
  padRow,
  type Row,
  rowGcd,
  rowsEqual,
  sequence,
  variableRow,
  zeros,
} from "./row.ts";

/** `floor(numerator / denominator)`. The numerator's row ends just before the floor's own variable. */
export interface Floor {
  readonly numerator: Row;
  readonly denominator: Int;
}

/** The two inequalities `0 <= numerator - denominator * q < denominator` of each floor `q`. */
export function floorBounds(floors: readonly Floor[], dimension: number): Row[] {
  const rows: Row[] = [];
  for (const { numerator, denominator } of floors) {
    const remainder = zeros(dimension + 1);
    for (let i = 0; i < numerator.length; i++) remainder[i] = numerator[i];
    remainder[numerator.length] = neg(denominator);
    const room = negateRow(remainder);
    room[0] = add(room[0], sub(denominator, 1));
    rows.push(remainder, room);
  }
  return rows;
}

/** The point followed by the values of the floors there. */
export function extendPoint(point: Point, floors: readonly Floor[]): Point {
  const values = point.slice();
  for (const { numerator, denominator } of floors) values.push(floorDiv(evaluateRow(numerator, values), denominator));
  return values;
}

export function sameFloors(a: readonly Floor[], b: readonly Floor[]): boolean {
  return (
    a.length === b.length &&
    a.every((floor, i) => floor.denominator === b[i].denominator && rowsEqual(floor.numerator, b[i].numerator))
  );
}

/** The rows `x[targets[v]]` over `dimension` variables; zero for a target of -1. */
export function variableImages(dimension: number, targets: readonly number[] = sequence(0, dimension)): Row[] {
  return targets.map((target) => variableRow(dimension, target, target < 0 ? 0 : 1));
}

/** Drops the floors that `rows` do not need. `shrink` rewrites a row for the floors that are left. */
export function pruneFloors(
  variables: number,
  floors: readonly Floor[],
  rows: readonly Row[],
): { floors: readonly Floor[]; shrink: (row: Row) => Row } {
  const used = floors.map((_, k) => rows.some((row) => (row[variables + k + 1] ?? 0) !== 0));
  for (let k = floors.length - 1; k > 0; k--) {
    if (used[k]) for (let j = 0; j < k; j++) used[j] ||= floors[k].numerator[variables + j + 1] !== 0;
  }
  const dimension = variables + floors.length;
  if (!used.includes(false)) return { floors, shrink: (row) => padRow(row, dimension) };
  const keep = (row: Row): Row => row.filter((_, i) => i <= variables || used[i - variables - 1]);
  return {
    floors: floors
      .filter((_, k) => used[k])
      .map(({ numerator, denominator }) => ({ numerator: keep(numerator), denominator })),
    shrink: (row) => keep(padRow(row, dimension)),
  };
}

/**
 * A growing list of distinct floors over fixed variables. A row made earlier is shorter than one made later;
 * `pad` brings it up to date.
 */
export class FloorList {
  readonly floors: Floor[];

  constructor(
    readonly variables: number,
    floors: readonly Floor[] = [],
  ) {
    this.floors = floors.slice();
  }

  get dimension(): number {
    return this.variables + this.floors.length;
  }

  pad(row: Row): Row {
    return padRow(row, this.dimension);
  }

  /** `a * first + b * second`, for rows of any age. */
  combine(a: Int, first: Row, b: Int, second: Row): Row {
    return combineRows(a, this.pad(first), b, second);
  }

  /**
   * A row equal to `floor(row / denominator)`. Floors are stored in one form, so that equal ones are shared:
   * no common factor, coefficients in `(-d/2, d/2]` with the first positive, and the constant in `[0, d)`.
   */
  floor(row: Row, denominator: Int): Row {
    spend(1 + this.floors.length);
    const common = gcd(rowGcd(row, 1), denominator);
    const divisor = exactDiv(denominator, common);
    const reduced = this.pad(divideRow(row, common));
    if (divisor === 1) return reduced;
    const half = floorDiv(sub(divisor, 1), 2);
    const whole = reduced.slice();
    const rest = reduced.slice();
    let leading: Int = 0;
    for (let i = 0; i < reduced.length; i++) {
      if (reduced[i] === 0) continue;
      whole[i] = floorDiv(i === 0 ? reduced[i] : add(reduced[i], half), divisor);
      rest[i] = sub(reduced[i], mul(divisor, whole[i]));
      if (i > 0 && leading === 0 && mul(2, rest[i]) !== divisor) leading = rest[i];
    }
    if (leading < 0)
      return this.combine(-1, this.floor(addConstant(negateRow(rest), sub(divisor, 1)), divisor), 1, whole);
    return this.combine(1, this.properFloor(rest, divisor), 1, whole);
  }

  /** Brings in another list's floors, given what its variables are here. Returns the images of both. */
  adopt(floors: readonly Floor[], images: readonly Row[] = variableImages(this.variables)): Row[] {
    const all = images.slice();
    for (const { numerator, denominator } of floors) all.push(this.floor(this.compose(numerator, all), denominator));
    return all;
  }

  compose(row: Row, images: readonly Row[]): Row {
    return composeRow(row, this.dimension, images);
  }

  private properFloor(numerator: Row, denominator: Int): Row {
    const last = lastVariable(numerator);
    if (last >= this.variables && numerator[last + 1] === 1) {
      // floor((floor(a / b) + c) / d) = floor((a + bc) / bd)
      const inner = this.floors[last - this.variables];
      return this.floor(
        combineRows(inner.denominator, numerator.with(last + 1, 0), 1, inner.numerator),
        mul(inner.denominator, denominator),
      );
    }
    let index = this.floors.findIndex(
      (floor) =>
        floor.denominator === denominator && last < floor.numerator.length - 1 && rowsEqual(floor.numerator, numerator),
    );
    if (index < 0) index = this.floors.push({ numerator, denominator }) - 1;
    return variableRow(this.dimension, this.variables + index);
  }
}
