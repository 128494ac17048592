/** Integer linear algebra by unimodular column operations (Schrijver, "Theory of Linear and Integer Programming", ch. 4-5). */
import { spend } from "../support/budget.ts";
import { abs, addProduct, exactDiv, floorDiv, type Int, mod, neg } from "./int.ts";
import { evaluateRow, type Point, type Row, sequence, variableRow } from "./row.ts";

/** Old variables as integer affine forms of `dimension` new ones: `x[v] = images[v](y)`. */
export interface Substitution {
  readonly dimension: number;
  readonly images: readonly Row[];
}

export interface ColumnEchelon extends Substitution {
  /** The given rows over the new variables. Each mentions at most one variable that those before it do not. */
  readonly rows: readonly Row[];
  /** Only this many of the new variables, the first, occur in `rows`. */
  readonly rank: number;
}

/** A one-to-one change of integer variables that makes `rows` lower triangular. */
export function columnEchelon(dimension: number, rows: readonly Row[]): ColumnEchelon {
  const images = sequence(0, dimension).map((v) => variableRow(dimension, v));
  const reduced = rows.map((row) => row.slice());
  const all = [...reduced, ...images];
  let rank = 0;
  for (const row of reduced) if (gatherInColumn(all, row, rank + 1)) rank++;
  return { dimension, images, rows: reduced, rank };
}

/** Euclid's algorithm on the columns from `target` on, until only `row[target]` is non-zero. False if all are zero. */
function gatherInColumn(matrix: Int[][], row: Int[], target: number): boolean {
  for (;;) {
    let least = -1;
    for (let j = target; j < row.length; j++)
      if (row[j] !== 0 && (least < 0 || abs(row[j]) < abs(row[least]))) least = j;
    if (least < 0) return false;
    spend(matrix.length);
    if (least !== target) for (const line of matrix) [line[least], line[target]] = [line[target], line[least]];
    let done = true;
    for (let j = target + 1; j < row.length; j++) {
      if (row[j] === 0) continue;
      const factor = neg(floorDiv(row[j], row[target]));
      for (const line of matrix) if (line[target] !== 0) line[j] = addProduct(line[j], factor, line[target]);
      if (row[j] !== 0) done = false;
    }
    if (done) return true;
  }
}

/** The integer solutions of the equalities, one for each value of the new variables. Undefined when there is none. */
export function solveEqualities(dimension: number, equalities: readonly Row[]): Substitution | undefined {
  const { rows, images, rank } = columnEchelon(dimension, equalities);
  const fixed: Int[] = [];
  for (const row of rows) {
    const rest = evaluateRow(row.slice(0, fixed.length + 1), fixed);
    const lead = row[fixed.length + 1] ?? 0;
    if ((lead === 0 ? rest : mod(rest, abs(lead))) !== 0) return undefined;
    if (lead !== 0) fixed.push(exactDiv(neg(rest), lead));
  }
  return { dimension: dimension - rank, images: images.map((image) => fixLeading(image, fixed)) };
}

/** The row over the remaining variables, once the first ones have the given values. */
export function fixLeading(row: Row, values: Point): Row {
  const result = row.slice(values.length);
  result[0] = evaluateRow(row.slice(0, values.length + 1), values);
  return result;
}
