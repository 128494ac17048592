/** The cheap, syntactic simplifications of a conjunction. None of them changes its integer points. */
import { spend } from "../support/budget.ts";
import { add, mod } from "./int.ts";
import { cancel, divideRow, lastVariable, negateRow, type Row, rowGcd, rowsEqual, rowsOpposite } from "./row.ts";

/** The conjunction of `row = 0` for each equality and `row >= 0` for each inequality. */
export interface Constraints {
  readonly dimension: number;
  readonly equalities: readonly Row[];
  readonly inequalities: readonly Row[];
}

/** All constraints as inequalities: an equality gives two. */
export function halfSpacesOf({ equalities, inequalities }: Constraints): readonly Row[] {
  if (equalities.length === 0) return inequalities;
  const rows: Row[] = [];
  for (let i = 0; i < equalities.length; i++) rows.push(equalities[i], negateRow(equalities[i]));
  return rows.concat(inequalities);
}

/** Appends the equality in lowest terms, unless it always holds. False means it has no integer solution. */
export function pushEquality(rows: Row[], row: Row): boolean {
  const divisor = rowGcd(row, 1);
  if (divisor === 0) return row[0] === 0;
  if (divisor !== 1 && mod(row[0], divisor) !== 0) return false;
  rows.push(divideRow(row, divisor));
  return true;
}

/** Appends the inequality tightened (`2i - 3 >= 0` is `i - 2 >= 0`), unless it always holds. False means it never does. */
export function pushInequality(rows: Row[], row: Row): boolean {
  const divisor = rowGcd(row, 1);
  if (divisor === 0) return row[0] >= 0;
  rows.push(divideRow(row, divisor));
  return true;
}

/**
 * Gauss-Jordan elimination from the last variable down: each equality's last variable has a positive coefficient
 * and occurs in no other. Undefined means there is no integer solution.
 */
export function echelon(equalities: readonly Row[]): Row[] | undefined {
  const basis: Row[] = [];
  // The index of each one's last variable.
  const pivots: number[] = [];
  for (let count = 0, next = 0; next < equalities.length; next++) {
    if (!pushEquality(basis, cancelPivots(equalities[next], basis, pivots))) return undefined;
    if (basis.length === count) continue;
    const index = lastVariable(basis[count]) + 1;
    if (basis[count][index] < 0) basis[count] = negateRow(basis[count]);
    for (let i = 0; i < count; i++) {
      if (basis[i][index] === 0) continue;
      if (!pushEquality(basis, cancel(basis[i], basis[count], index))) return undefined;
      basis[i] = basis[count + 1];
      basis.pop();
    }
    count = pivots.push(index);
  }
  return basis;
}

function cancelPivots(row: Row, basis: readonly Row[], pivots: readonly number[]): Row {
  let result = row;
  for (let i = 0; i < pivots.length; i++) if (result[pivots[i]] !== 0) result = cancel(result, basis[i], pivots[i]);
  return result;
}

/** A positive multiple of `row`, rewritten without the last variable of any equality of an echelon form. */
export function reduceBy(row: Row, basis: readonly Row[]): Row {
  let result = row;
  for (let i = 0; i < basis.length; i++) result = cancel(result, basis[i], lastVariable(basis[i]) + 1);
  return result;
}

/** Whether no other row bounds one of its variables from the same side, so that none can make it redundant. */
export function isOnlyBound(row: Row, rows: readonly Row[]): boolean {
  for (let i = 1; i < row.length; i++) {
    if (row[i] === 0) continue;
    let rivals = 0;
    for (let k = 0; k < rows.length; k++) if (rows[k][i] !== 0 && rows[k][i] > 0 === row[i] > 0) rivals++;
    if (rivals === 1) return true;
  }
  return false;
}

/** Ignores the constant. Opposite rows get opposite hashes. */
function directionHash(row: Row): number {
  let hash = 0;
  for (let i = 1; i < row.length; i++) {
    const entry = row[i];
    hash = (Math.imul(hash, 31) + (typeof entry === "number" ? entry | 0 : Number(BigInt.asIntN(32, entry)))) | 0;
  }
  return hash;
}

/** Keeps the tightest of parallel inequalities, and moves opposite ones that meet to `equalities`. */
function mergeParallel(inequalities: readonly Row[], equalities: Row[]): Row[] | undefined {
  const rows: Row[] = [];
  const hashes: number[] = [];
  for (const row of inequalities) {
    const hash = directionHash(row);
    let same = hashes.indexOf(hash);
    while (same >= 0 && !rowsEqual(row, rows[same], 1)) same = hashes.indexOf(hash, same + 1);
    if (same < 0) {
      rows.push(row);
      hashes.push(hash);
    } else if (row[0] < rows[same][0]) rows[same] = row;
    else continue;
    let opposite = hashes.indexOf(-hash | 0);
    while (opposite >= 0 && !rowsOpposite(row, rows[opposite], 1)) opposite = hashes.indexOf(-hash | 0, opposite + 1);
    if (opposite < 0) continue;
    const gap = add(row[0], rows[opposite][0]);
    if (gap < 0) return undefined;
    if (gap === 0) equalities.push(row);
  }
  return rows;
}

/** Equalities in echelon form, substituted into inequalities of which no two are parallel. Undefined when empty. */
export function simplifyConstraints(constraints: Constraints): Constraints | undefined {
  let { equalities, inequalities } = constraints;
  for (;;) {
    spend((equalities.length + inequalities.length) * (1 + (equalities.length >> 2) + (inequalities.length >> 8)));
    const basis = echelon(equalities);
    if (basis === undefined) return undefined;
    const rank = basis.length;
    const pivots = basis.map((row) => lastVariable(row) + 1);
    const reduced: Row[] = [];
    for (let i = 0; i < inequalities.length; i++)
      if (!pushInequality(reduced, cancelPivots(inequalities[i], basis, pivots))) return undefined;
    const merged = mergeParallel(reduced, basis);
    if (merged === undefined) return undefined;
    equalities = basis;
    inequalities = merged;
    if (basis.length === rank) return { dimension: constraints.dimension, equalities, inequalities };
  }
}
