/** How many iterations each loop of a statement has, as a function of the parameters. It is an estimate, for costs. */
import { lastVariable, sequence } from "../presburger/row.ts";
import type { Statement } from "../scop/model.ts";

/** What a call's time depends on, besides its code. */
export interface Sizes {
  /** A value for each parameter. */
  readonly values: readonly number[];
  /** How often a condition on data holds. */
  readonly density: number;
  /** The rows whose distance is a parameter lie a whole number of pages apart, and so share a set of the cache. */
  readonly isCrowded?: boolean;
}

/** A number of iterations at some sizes. */
export type Range = (sizes: Sizes) => number;

/** A loop has at most `row` iterations: a constant, then a rational coefficient for each parameter. */
export interface TripBound {
  readonly row: readonly number[];
  /** Outer counters shorten it, so that only a few of its runs are that long. */
  readonly isTriangular: boolean;
  /** A bit for each outer counter that moves both its ends alike. */
  readonly slidesWith: number;
}

type RationalRow = readonly number[];

/** The mean run of a triangular loop is half of its longest. */
const TRIANGULAR_SHARE = 0.5;
/** A bound beyond this comes from the range of a type, and says nothing of the size. */
export const LARGEST_TELLING_BOUND = 60_000;
/** Each further bound only tightens an estimate, and their number would grow with a power of the depth. */
const MOST_BOUNDS = 4;

/** For each counter, the constraints between it and those outside it. */
function constraintsByLevel({ domain, loops }: Statement, parameters: number): RationalRow[][] {
  const levels: RationalRow[][] = [];
  let rest = domain;
  for (const level of sequence(0, loops.length).reverse()) {
    const column = parameters + level;
    const own = rest.halfSpaces().filter((row) => lastVariable(row) === column);
    levels[level] = own.map((row) => row.map((entry) => Number(entry) / Math.abs(Number(row[column + 1]))));
    if (level > 0) rest = rest.projectOut(column, 1).polyhedron;
  }
  return levels;
}

function cancel(row: RationalRow, bound: RationalRow, column: number): RationalRow {
  const factor = Math.abs(row[column + 1]);
  return row.slice(0, column + 1).map((entry, at) => entry + factor * bound[at]);
}

export function isConstantBound({ row }: TripBound): boolean {
  return row.every((entry, at) => at === 0 || entry <= 0);
}

export function tripBounds(statement: Statement, parameters: number): TripBound[][] {
  const levels = constraintsByLevel(statement, parameters);
  const largest = (row: RationalRow, isTriangular: boolean, slidesWith = 0): TripBound[] => {
    const column = row.findLastIndex((entry) => Math.abs(entry) > 1e-9) - 1;
    if (column < parameters)
      return [{ row: row.slice(0, parameters + 1).with(0, row[0] + 1), isTriangular, slidesWith }];
    return levels[column - parameters]
      .filter((bound) => bound[column + 1] * row[column + 1] < 0)
      .flatMap((bound) => largest(cancel(row, bound, column), true))
      .slice(0, MOST_BOUNDS);
  };
  return levels.map((rows, level) => {
    const column = parameters + level;
    const uppers = rows.filter((row) => row[column + 1] < 0);
    const movers = (row: RationalRow): number =>
      sequence(0, level).reduce((bits, c) => (row[parameters + c + 1] === 0 ? bits : bits | (1 << c)), 0);
    const bounds = rows
      .filter((row) => row[column + 1] > 0)
      .flatMap((lower) => uppers.flatMap((upper) => largest(cancel(lower, upper, column), false, movers(lower))));
    // A parameter with a minus sign is taken as 0, which says nothing of a loop that counts from one up to a constant.
    const isTelling = (bound: TripBound): boolean =>
      !isConstantBound(bound) ||
      (bound.row[0] < LARGEST_TELLING_BOUND && bound.row.every((entry, at) => at === 0 || entry === 0));
    return bounds.some(isTelling) ? bounds.filter(isTelling) : bounds.map(mirrored);
  });
}

function mirrored(bound: TripBound): TripBound {
  return { ...bound, row: bound.row.map((entry, at) => (at > 0 ? Math.abs(entry) : entry)) };
}

/**
 * A parameter that shortens the loop counts as 0. It is a start or a margin far more often than a length, and so each
 * part of a loop that is cut at a parameter is priced in full.
 */
export function valueAt({ row }: Pick<TripBound, "row">, { values }: Sizes): number {
  let sum = row[0];
  for (let at = 1; at < row.length; at++) if (row[at] > 0) sum += row[at] * values[at - 1];
  return sum;
}

export function rangeOf(bounds: readonly TripBound[]): Range {
  return (sizes) => {
    let least = Number.POSITIVE_INFINITY;
    for (const bound of bounds) {
      const trips = valueAt(bound, sizes);
      least = Math.min(least, bound.isTriangular && trips > 1 ? 1 + TRIANGULAR_SHARE * (trips - 1) : trips);
    }
    return least < 1 ? 0 : least;
  };
}
