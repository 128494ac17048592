/**
 * Convex sets of statement instances on their way down a schedule tree.
 *
 * What the loops so far have not determined is held in hidden variables. One that the visible variables do determine,
 * through an equality or through bounds too close for two values, is at once replaced by that value. So no equality
 * mentions a hidden variable, and a stride shows as an equality on a division.
 */
import { abs, floorDiv, gcd, type Int, neg, sign, sub } from "../../presburger/int.ts";
import type { Tuple } from "../../presburger/space.ts";
import { spend } from "../../support/budget.ts";
import { eliminate, RowSet, type Rows } from "./constraints.ts";
import { type Division, Form, floorOf, HIDDEN, type Variable } from "./form.ts";

/** A division of hidden variables, and the form that stands for it. */
export interface Quotient extends Division {
  readonly value: Form;
}

export interface ScanPiece {
  readonly statement: Tuple;
  readonly rows: Rows;
  /** The statement's own counters. */
  readonly counters: readonly Form[];
  /** The values of the schedule dimensions passed so far. */
  readonly time: readonly Form[];
  /** Remembered so that two band members with the same division agree on it without a proof. */
  readonly quotients: readonly Quotient[];
  /** The index of the next new hidden variable. */
  readonly hiddenCount: number;
}

/** By the key of the statement's tuple, in order of first appearance. */
export function byStatement(pieces: readonly ScanPiece[]): Map<string, ScanPiece[]> {
  const groups = new Map<string, ScanPiece[]>();
  for (const piece of pieces) {
    const group = groups.get(piece.statement.key);
    if (group) group.push(piece);
    else groups.set(piece.statement.key, [piece]);
  }
  return groups;
}

/** The rows are left unsettled. */
function replaceVariable(piece: ScanPiece, variable: Variable, value: Form): ScanPiece {
  spend(piece.rows.length);
  const replace = (form: Form): Form => form.substituted(variable, value);
  return {
    statement: piece.statement,
    rows: piece.rows.map(replace),
    counters: piece.counters.map(replace),
    time: piece.time.map(replace),
    quotients: piece.quotients.map((own) => ({ ...own, dividend: replace(own.dividend), value: replace(own.value) })),
    hiddenCount: piece.hiddenCount,
  };
}

interface Replacement {
  readonly variable: Variable;
  readonly value: Form;
  /** Lower is better: the value is simpler. */
  readonly cost: Int;
}

/** For a row in `[0, slack]` that fixes a sum of hidden variables: a value for one of them, or a step towards that. */
function replacementFrom(row: Form, slack: Int): Replacement | undefined {
  const hidden = row.terms.filter(({ variable }) => variable.level === HIDDEN);
  if (slack >= hidden.reduce<Int>((common, { coefficient }) => gcd(common, coefficient), 0)) return undefined;
  const { variable, coefficient } = hidden.reduce((a, b) => (abs(b.coefficient) < abs(a.coefficient) ? b : a));
  const cost = abs(coefficient);
  if (hidden.length === 1 || cost === 1) {
    const upperBound = coefficient < 0 ? row : row.negated().shifted(slack);
    return { variable, value: floorOf(upperBound.without(variable), cost), cost };
  }
  // A step of Euclid's algorithm: this unimodular change leaves the other coefficients below this one.
  let value = Form.of(variable);
  for (const other of hidden) {
    if (other.variable === variable) continue;
    value = value.plus(Form.of(other.variable, sign(coefficient)), neg(floorDiv(other.coefficient, cost)));
  }
  return { variable, value, cost };
}

function bestReplacement(set: RowSet, rows: Rows): Replacement | undefined {
  let best: Replacement | undefined;
  for (const row of rows) {
    const slack = row.level === HIDDEN && row.terms[0].coefficient > 0 ? set.slack(row) : undefined;
    const found = slack === undefined ? undefined : replacementFrom(row, slack);
    if (found && (best === undefined || found.cost < best.cost)) best = found;
  }
  return best;
}

/** `floor(e / d) + f >= 0` is `e + d f >= 0`, and `f - floor(e / d) >= 0` is `d f + d - 1 - e >= 0`. */
export function withoutLoneDivision(row: Form): Form {
  if (row.terms.length === 0) return row;
  const { variable, coefficient } = row.terms[0];
  if (variable.division === undefined || abs(coefficient) !== 1) return row;
  const { dividend, divisor } = variable.division;
  const scaled = row.without(variable).times(divisor).plus(dividend, coefficient);
  return withoutLoneDivision(coefficient > 0 ? scaled : scaled.shifted(sub(divisor, 1)));
}

/** The piece with `extra` rows, and without determined hidden variables. Nothing if it is plainly empty. */
export function settle(start: ScanPiece, extra: Rows = []): ScanPiece[] {
  let piece = extra.length === 0 ? start : { ...start, rows: start.rows.concat(extra) };
  for (;;) {
    const set = new RowSet(piece.rows.map(withoutLoneDivision));
    if (set.contradictory) return [];
    piece = { ...piece, rows: set.rows };
    const next = bestReplacement(set, piece.rows);
    if (next === undefined) return [piece];
    piece = replaceVariable(piece, next.variable, next.value);
  }
}

export function substitute(pieces: readonly ScanPiece[], variable: Variable, value: Form): ScanPiece[] {
  return pieces.flatMap((piece) => settle(replaceVariable(piece, variable, value)));
}

export function restrict(pieces: readonly ScanPiece[], rows: Rows): ScanPiece[] {
  return pieces.flatMap((piece) => settle(piece, rows));
}

/** The piece in which the loop's variable takes the value of the schedule dimension last added to `time`. */
export function bindLoop(piece: ScanPiece, loop: Variable): ScanPiece[] {
  const value = piece.time[loop.level];
  const iterator = Form.of(loop);
  const difference = value.plus(iterator, -1);
  // The iterator is a plainer way to write a counter that is more than a constant.
  const counters = piece.counters.map((own) => (value.terms.length > 0 && own.equals(value) ? iterator : own));
  const bound = { ...piece, counters, time: piece.time.with(loop.level, iterator) };
  const direct = difference.level === HIDDEN ? replacementFrom(difference, 0) : undefined;
  if (direct?.cost === 1) return substitute([bound], direct.variable, direct.value);
  return settle(bound, [difference, difference.negated()]);
}

/** The rows with hidden variables that are tied, directly or through each other, to a variable at `level`. */
function rowsTiedTo(rows: Rows, level: number): Form[] {
  const tied: Form[] = [];
  const reached = new Set<string>();
  const isReached = ({ variable }: { variable: Variable }): boolean =>
    variable.level === level || reached.has(variable.key);
  let rest = rows.filter((row) => row.level === HIDDEN);
  for (let count = -1; count < tied.length; ) {
    count = tied.length;
    rest = rest.filter((row) => {
      if (!row.terms.some(isReached)) return true;
      tied.push(row);
      for (const { variable } of row.terms) if (variable.level === HIDDEN) reached.add(variable.key);
      return false;
    });
  }
  return tied;
}

/**
 * Rows on the visible variables that hold for every instance, or undefined if there is found to be none.
 * Given a `level`, it skips the hidden variables that have no bearing on the loop at that level.
 */
export function shadowOf(piece: ScanPiece, level?: number): Rows | undefined {
  const visible = piece.rows.filter((row) => row.level !== HIDDEN);
  const hidden = level === undefined ? piece.rows.filter((row) => row.level === HIDDEN) : rowsTiedTo(piece.rows, level);
  if (hidden.length === 0) return visible;
  const shadow = eliminate(hidden, HIDDEN, () => true);
  const set = shadow && new RowSet(visible.concat(shadow));
  return set === undefined || set.contradictory ? undefined : set.rows;
}
