/**
 * Affine forms as dense rows `[constant, x0, x1, ...]`: variable `v` stands at index `v + 1`.
 * Rows are shared freely and never changed once built.
 */
import { abs, add, addProduct, exactDiv, floorDiv, gcd, type Int, mul, neg, sub, toInt } from "./int.ts";

export type Row = readonly Int[];

/** The values of the variables, with no leading constant. */
export type Point = readonly Int[];

// Slices of this are packed and, since it once held a bigint, of V8's general element kind. So rows keep one shape
// when a large entry turns up, and the code that reads them stays monomorphic.
const ZEROS: Int[] = [0n as Int].fill(0);

export function zeros(length: number): Int[] {
  while (ZEROS.length < length) ZEROS.push(0);
  return ZEROS.slice(0, length);
}

/** The row with each entry in its one `Int` form, whatever mix of numbers and bigints it was written in. */
export function canonicalRow(row: Row): Row {
  for (let i = 0; i < row.length; i++) {
    const entry = row[i];
    if (typeof entry !== "number" || (entry | 0) !== entry) return row.map(toInt);
  }
  return row;
}

/** The row `coefficient * x[variable] + constant` over `dimension` variables. */
export function variableRow(dimension: number, variable: number, coefficient: Int = 1, constant: Int = 0): Int[] {
  const row = constantRow(dimension, constant);
  row[variable + 1] = coefficient;
  return row;
}

export function constantRow(dimension: number, constant: Int): Int[] {
  const row = zeros(dimension + 1);
  row[0] = constant;
  return row;
}

export function scaleRow(row: Row, factor: Int): Int[] {
  const result = row.slice();
  if (factor !== 1) for (let i = 0; i < row.length; i++) if (row[i] !== 0) result[i] = mul(row[i], factor);
  return result;
}

export function negateRow(row: Row): Int[] {
  return scaleRow(row, -1);
}

/** `a * first + b * second`. The second may be the shorter. */
export function combineRows(a: Int, first: Row, b: Int, second: Row): Int[] {
  const result = scaleRow(first, a);
  for (let i = 0; i < second.length; i++) if (second[i] !== 0) result[i] = addProduct(result[i], b, second[i]);
  return result;
}

export function addConstant(row: Row, constant: Int): Int[] {
  const result = row.slice();
  result[0] = add(row[0], constant);
  return result;
}

/** The inequality that holds at exactly the integer points where `row >= 0` fails. */
export function complementRow(row: Row): Int[] {
  const result = negateRow(row);
  result[0] = sub(result[0], 1);
  return result;
}

/** Cancels `row[index]` with a multiple of `pivot`. The factor of `row` is positive, so inequalities keep their sense. */
export function cancel(row: Row, pivot: Row, index: number): Row {
  const entry = row[index];
  if (entry === 0) return row;
  const lead = pivot[index];
  const common = lead === 1 ? 1 : gcd(entry, lead);
  return combineRows(exactDiv(abs(lead), common), row, exactDiv(lead > 0 ? neg(entry) : entry, common), pivot);
}

/** The greatest common divisor of the entries from `start` on; zero when all are. */
export function rowGcd(row: Row, start: number): Int {
  let divisor: Int = 0;
  for (let i = start; i < row.length; i++) {
    const entry = row[i];
    if (entry === 0) continue;
    if (entry === 1 || entry === -1) return 1;
    divisor = gcd(entry, divisor);
    if (divisor === 1) break;
  }
  return divisor;
}

/** Divides by a positive number, rounding down. On an inequality with its variables' gcd, this is integer tightening. */
export function divideRow(row: Row, divisor: Int): Row {
  if (divisor === 1) return row;
  const result = row.slice();
  for (let i = 0; i < row.length; i++) if (row[i] !== 0) result[i] = floorDiv(row[i], divisor);
  return result;
}

/** The row without a factor common to all its entries. */
export function primitiveRow(row: Row): Row {
  return divideRow(row, rowGcd(row, 0) || 1);
}

export function evaluateRow(row: Row, point: Point): Int {
  let value = row[0];
  for (let i = 1; i < row.length; i++) if (row[i] !== 0) value = addProduct(value, row[i], point[i - 1]);
  return value;
}

/** The last variable with a non-zero coefficient, or -1 for a constant. */
export function lastVariable(row: Row): number {
  let index = row.length - 1;
  while (index > 0 && row[index] === 0) index--;
  return index - 1;
}

/** Whether the entries from `start` on are the same. */
export function rowsEqual(a: Row, b: Row, start = 0): boolean {
  for (let i = start; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}

/** Whether the entries from `start` on are each other's negatives. */
export function rowsOpposite(a: Row, b: Row, start = 0): boolean {
  for (let i = start; i < a.length; i++) if (a[i] !== neg(b[i])) return false;
  return true;
}

/** Moves variable `v` to `targets[v]`. Variables with one target are summed; a target of -1 drops the term. */
export function remapRow(row: Row, dimension: number, targets: readonly number[]): Int[] {
  const result = constantRow(dimension, row[0]);
  for (let i = 1; i < row.length; i++) {
    if (row[i] === 0) continue;
    const index = targets[i - 1] + 1;
    if (index > 0) result[index] = result[index] === 0 ? row[i] : add(result[index], row[i]);
  }
  return result;
}

/** Replaces each variable `v` by `images[v]`, a row over `dimension` new variables. */
export function composeRow(row: Row, dimension: number, images: readonly Row[]): Int[] {
  const result = constantRow(dimension, row[0]);
  for (let i = 1; i < row.length; i++) {
    if (row[i] === 0) continue;
    const image = images[i - 1];
    for (let j = 0; j < image.length; j++) if (image[j] !== 0) result[j] = addProduct(result[j], row[i], image[j]);
  }
  return result;
}

/** The row over `dimension` variables, of which the added ones come last and do not occur. */
export function padRow(row: Row, dimension: number): Row {
  if (row.length === dimension + 1) return row;
  const result = zeros(Math.max(row.length, dimension + 1));
  for (let i = 0; i < row.length; i++) result[i] = row[i];
  return result;
}

/** `start, start + 1, ...`, `count` of them. */
export function sequence(start: number, count: number): number[] {
  const result: number[] = [];
  for (let i = 0; i < count; i++) result.push(start + i);
  return result;
}
