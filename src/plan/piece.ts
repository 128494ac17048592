/**
 * Part of a statement's instances, partly scheduled. The loops chosen so far have become parameters of it, so every
 * step of planning sees the same thing: a polyhedron over shared variables and the counters that are still its own.
 *
 * Variables, in order: the SCoP's parameters, the width of a panel, the loops so far, the own counters.
 */
import type { Polyhedron } from "../presburger/polyhedron.ts";
import {
  addConstant,
  combineRows,
  composeRow,
  constantRow,
  padRow,
  type Row,
  sequence,
  variableRow,
} from "../presburger/row.ts";
import type { Access, Scop, Statement } from "../scop/model.ts";
import type { Profile } from "./profile.ts";
import { type Range, rangeOf, type Sizes } from "./trip-counts.ts";

/** An affine function of a piece's instances that keeps its meaning as loops are added. */
export interface AffineForm {
  /** The constant, and coefficients for the first shared variables. */
  readonly shared: Row;
  /** A coefficient for each of the statement's counters. */
  readonly counters: readonly number[];
}

/** How a new loop runs through the values of its form. */
export type Role =
  /**
   * One value at a time. `reduction`: only reorderable reductions order its iterations. `flowsDown`: what orders them
   * runs down the body at a fixed distance, which does not stop a vectoriser. `speculated`: so many lanes pass over
   * the iterations that change nothing (speculation.ts).
   */
  | {
      readonly kind: "plain";
      readonly parallel: boolean;
      readonly reduction: boolean;
      readonly flowsDown?: boolean;
      readonly speculated?: number;
    }
  /** Over blocks of `size` values; a later loop runs through the block. `startsWave`: it commutes with the next. */
  | { readonly kind: "tile"; readonly size: number; readonly parallel: boolean; readonly startsWave?: boolean }
  /** Like a tile, but as wide as lets its packed panels fit the cache: a multiple of `strip`, found at run time. */
  | { readonly kind: "panel"; readonly size: number; readonly strip: number }
  /** `size` iterations go through the body in step, as copies of each statement (unroll-and-jam). */
  | { readonly kind: "jam"; readonly size: number; readonly parallel: boolean }
  /** `size` iterations go through the body in step, as vector lanes. One register holds `register` of them. */
  | { readonly kind: "lanes"; readonly size: number; readonly register: number; readonly parallel: boolean };

export interface Step {
  readonly form: AffineForm;
  readonly role: Role;
  /** The counter that the loop stands for, if any was left for it. */
  readonly counter: number | undefined;
  /** How many values the counter takes in one run of the loop. */
  readonly range: Range;
  /** The number of iterations at the sizes that the plan is made for. */
  readonly trips: number;
}

export interface PieceState {
  readonly statement: Statement;
  readonly profile: Profile;
  readonly parameters: number;
  readonly steps: readonly Step[];
  readonly own: readonly number[];
  /** Each counter of the statement, over the piece's variables. */
  readonly counters: readonly Row[];
  /** How many values each counter takes in one iteration of the loops so far. */
  readonly ranges: readonly Range[];
  /** The same at the sizes that the plan is made for, and at least 1. */
  readonly extents: readonly number[];
  /** The loads that read from a packed panel. */
  readonly packed: readonly Access[];
}

/** The domain is a function because most pieces are only costed, and never need it. */
export interface Piece extends PieceState {
  readonly domain: () => Polyhedron;
}

export function lazy<T extends object>(compute: () => T): () => T {
  let value: T | undefined;
  return () => {
    value ??= compute();
    return value;
  };
}

/** The variable that holds the loop at `depth`. */
export function loopColumn(piece: PieceState, depth: number): number {
  return piece.parameters + 1 + depth;
}

export function sharedCount(piece: PieceState): number {
  return loopColumn(piece, piece.steps.length);
}

export function dimensionOf(piece: PieceState): number {
  return sharedCount(piece) + piece.own.length;
}

function wholeStatement(scop: Scop, statement: Statement, profile: Profile, sizes: Sizes): Piece {
  const parameters = scop.parameters.length;
  const own = sequence(0, statement.loops.length);
  const counters = own.map((c) => variableRow(parameters + 1 + own.length, parameters + 1 + c));
  const domain = lazy(() => statement.domain.insertVariables(parameters, 1));
  const ranges = profile.bounds.map(rangeOf);
  const extents = ranges.map((range) => Math.max(1, Math.round(range(sizes))));
  return { statement, profile, parameters, steps: [], own, counters, ranges, extents, packed: [], domain };
}

/** A piece for each statement, with no loop chosen yet. */
export function wholeStatements(scop: Scop, profiles: readonly Profile[], sizes: Sizes): Piece[] {
  return scop.statements.map((statement, at) => wholeStatement(scop, statement, profiles[at], sizes));
}

/** The piece, with the number of values of one counter changed. */
export function narrowed(piece: Piece, counter: number | undefined, change: (extent: number) => number): Piece {
  if (counter === undefined) return piece;
  const range = piece.ranges[counter];
  return {
    ...piece,
    ranges: piece.ranges.with(counter, (sizes) => change(range(sizes))),
    extents: piece.extents.with(counter, Math.max(1, Math.ceil(change(piece.extents[counter])))),
  };
}

const ONCE: Range = () => 1;

export function counterForm(piece: PieceState, counter: number, shift: Row = [0]): AffineForm {
  return { shared: shift, counters: piece.counters.map((_, c) => Number(c === counter)) };
}

export function addForms(a: AffineForm, b: AffineForm): AffineForm {
  const [longer, shorter] = a.shared.length >= b.shared.length ? [a, b] : [b, a];
  return {
    shared: combineRows(1, longer.shared, 1, shorter.shared),
    counters: a.counters.map((coefficient, c) => coefficient + b.counters[c]),
  };
}

/** The form over the piece's variables. */
export function rowOf(piece: PieceState, form: AffineForm): Row {
  return form.counters.reduce(
    (row, coefficient, c) => (coefficient === 0 ? row : combineRows(1, row, coefficient, piece.counters[c])),
    padRow(form.shared, dimensionOf(piece)),
  );
}

/** A row over the statement's parameters and counters, over the piece's variables. */
export function statementRow(piece: PieceState, row: Row): Row {
  const dimension = dimensionOf(piece);
  const parameters = sequence(0, piece.parameters).map((at) => variableRow(dimension, at));
  return composeRow(row, dimension, [...parameters, ...piece.counters]);
}

/** The innermost own counter in which a row has a unit coefficient. */
export function pivotOf(piece: PieceState, row: Row): number | undefined {
  const shared = sharedCount(piece);
  return piece.own.findLast((_, at) => Math.abs(Number(row[1 + shared + at])) === 1);
}

/** What ties the loop variable in `column` to the value `row` when the row cannot replace a counter. */
function tie(domain: Polyhedron, row: Row, column: number, role: Role, widthColumn: number): Polyhedron {
  const { dimension } = domain;
  const within = combineRows(1, row, role.kind === "tile" ? -role.size : -1, variableRow(dimension, column));
  if (role.kind !== "tile" && role.kind !== "panel") return domain.addEquality(within);
  const size = role.kind === "tile" ? constantRow(dimension, role.size) : variableRow(dimension, widthColumn);
  return domain.add([], [within, addConstant(combineRows(1, size, -1, within), -1)]);
}

/** The piece inside one more loop, which runs through the values of `form`. */
export function enterLoop(piece: Piece, form: AffineForm, role: Role): Piece {
  const column = sharedCount(piece);
  const row = rowOf(piece, form);
  const counter = pivotOf(piece, row);
  const replaced = role.kind === "tile" || role.kind === "panel" ? undefined : counter;
  const own = piece.own.filter((c) => c !== replaced);
  const dimension = column + 1 + own.length;
  const images: Row[] = [
    ...sequence(0, column).map((at) => variableRow(dimension, at)),
    ...piece.own.map((c) =>
      c === replaced ? constantRow(dimension, 0) : variableRow(dimension, column + 1 + own.indexOf(c)),
    ),
  ];
  const rest = composeRow(row, dimension, images);
  if (replaced !== undefined) {
    const at = column + piece.own.indexOf(replaced);
    const sign = Number(row[at + 1]);
    images[at] = combineRows(sign, variableRow(dimension, column), -sign, rest);
  }
  const extent = counter === undefined ? 1 : piece.extents[counter];
  const size = Math.min(extent, role.kind === "plain" ? 1 : role.size);
  const isExact = counter === undefined || piece.profile.isBounded[counter] || size === 1 || extent % size === 0;
  const trips = isExact ? Math.ceil(extent / size) : extent / size + 0.25;
  const range = counter === undefined ? ONCE : piece.ranges[counter];
  const most = role.kind === "plain" ? 1 : role.size;
  return {
    ...piece,
    own,
    steps: [...piece.steps, { form, role, counter, range, trips }],
    ranges:
      counter === undefined
        ? piece.ranges
        : piece.ranges.with(counter, most === 1 ? ONCE : (sizes) => Math.min(most, range(sizes))),
    counters: piece.counters.map((value) => composeRow(value, dimension, images)),
    extents: counter === undefined ? piece.extents : piece.extents.with(counter, size),
    domain: lazy(() => {
      const moved = piece.domain().preimage(dimension, images);
      return replaced === undefined ? tie(moved, rest, column, role, piece.parameters) : moved;
    }),
  };
}

/** The instances with `row >= 0` for each row, or undefined if there are none. */
export function restrict(piece: Piece, rows: readonly Row[]): Piece | undefined {
  const domain = piece.domain().add([], rows);
  return domain.isEmpty() ? undefined : { ...piece, domain: lazy(() => domain.simplify()) };
}

/** The nominal number of instances in one iteration of the loops so far. */
export function weightOf(piece: PieceState): number {
  return piece.own.reduce((product, c) => product * piece.extents[c], 1);
}

export function heaviest<P extends PieceState>(pieces: readonly P[]): P {
  return pieces.reduce((best, piece) => (weightOf(piece) > weightOf(best) ? piece : best));
}

/** How far an address moves, given its stride in each counter, when the variable in `column` grows by 1. */
export function strideAlong(piece: PieceState, strides: readonly number[], column: number): number {
  let sum = 0;
  for (let c = 0; c < strides.length; c++) sum += strides[c] * Number(piece.counters[c][column + 1]);
  return sum;
}

/** A bit for each counter that changes with the variable in `column`. */
export function countersMovedBy(piece: PieceState, column: number): number {
  return piece.counters.reduce((bits, row, c) => (row[column + 1] === 0 ? bits : bits | (1 << c)), 0);
}

/** The step of the loop that runs in step as `kind`, and its column, if there is one. */
export function lockstepOf(piece: PieceState, kind: "jam" | "lanes"): { column: number; size: number } | undefined {
  const depth = piece.steps.findIndex(({ role }) => role.kind === kind);
  const role = piece.steps[depth]?.role;
  return role?.kind === kind ? { column: loopColumn(piece, depth), size: role.size } : undefined;
}

export function isTiled({ steps }: PieceState): boolean {
  return steps.some(({ role }) => role.kind === "tile");
}
