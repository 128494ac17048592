/**
 * Counts a clamped window from its centre. With `j` from `max(0, x - r)` to `min(n, x + r)`, neighbouring values of
 * `x` have different ranges of `j` everywhere. Their ranges of `j - x` differ only at the borders, so they can run in
 * step. No instance changes its place in the order.
 */
import { combineRows, lastVariable, type Row, sequence, variableRow } from "../presburger/row.ts";
import type { Scop, SourceLoop, Statement } from "../scop/model.ts";
import { add, involves, type Polynomial, scale, substitute, variable } from "../scop/polynomial.ts";
import { inBasis } from "./basis.ts";

/** Stands for a width that is unknown, but is not the length of the loop that the window moves along. */
const NOMINAL_WINDOW = 64;

/** A lower and an upper bound that keep their distance. */
interface Window {
  /** How far both move with each outer counter. */
  readonly drift: readonly number[];
  readonly moves: boolean;
  readonly width: number;
}

function pairsOf({ domain }: Statement, parameters: number, level: number): Window[] {
  const column = parameters + level;
  const sizesIn = (row: Row): number[] => sequence(0, parameters).filter((at) => row[at + 1] !== 0);
  const outerBounds = domain.inequalities.filter(
    (row) => lastVariable(row) >= parameters && lastVariable(row) < column,
  );
  const lengths = new Set(outerBounds.flatMap(sizesIn));
  const bounds = (sign: number): Row[] =>
    domain.inequalities.filter((row) => lastVariable(row) === column && row[column + 1] === sign);
  return bounds(1).flatMap((low) =>
    bounds(-1).flatMap((high) => {
      const span = combineRows(1, low, 1, high);
      if (lastVariable(span) >= parameters) return [];
      const sizes = sizesIn(span);
      const unknown = sizes.some((size) => lengths.has(size)) ? Number.MAX_VALUE : NOMINAL_WINDOW;
      const drift = low.slice(parameters + 1, column + 1).map((entry) => -Number(entry));
      return [{ drift, moves: drift.some((by) => by !== 0), width: sizes.length > 0 ? unknown : Number(span[0]) }];
    }),
  );
}

function slid(scop: Scop, loop: SourceLoop): Scop {
  const parameters = scop.parameters.length;
  const inside = scop.statements.filter(({ loops }) => loops.includes(loop));
  const level = inside[0].loops.indexOf(loop);
  // The wider pairs are the borders, so a loop that already counts from its window's edge stays.
  const [narrowest] = inside
    .flatMap((statement) => pairsOf(statement, parameters, level))
    .sort((a, b) => a.width - b.width || Number(a.moves) - Number(b.moves));
  // A loop that moves a store may be parallel as it stands.
  const movesStore = ({ operations }: Statement): boolean =>
    operations.some((step) => step.kind === "store" && involves(step.access.offset, parameters + level));
  if (!narrowest?.moves || inside.some(movesStore)) return scop;

  const { drift } = narrowest;
  const outer = inside[0].loops.slice(0, level);
  const oldCounter = (symbol: number): Polynomial =>
    symbol !== loop.symbol
      ? variable(symbol)
      : outer.reduce((sum, other, at) => add(sum, scale(variable(other.symbol ?? 0), drift[at])), variable(symbol));
  const loops = new Map(
    inside
      .flatMap((statement) => statement.loops.slice(level))
      .map((old) => [old, { ...old, variable: old.variable && substitute(old.variable, oldCounter) }]),
  );
  const moved = (statement: Statement): Statement => {
    const unit = (at: number): Row => variableRow(statement.domain.dimension, at);
    const images = sequence(0, statement.domain.dimension).map(unit);
    const column = parameters + level;
    images[column] = drift.reduce((row, by, at) => combineRows(1, row, by, unit(parameters + at)), unit(column));
    return { ...inBasis(statement, images), loops: statement.loops.map((old) => loops.get(old) ?? old) };
  };
  return { ...scop, statements: scop.statements.map((one) => (inside.includes(one) ? moved(one) : one)) };
}

/** The same computation with each window that slides along an outer loop counted from that loop's counter. */
export function withWindowsSliding(scop: Scop): Scop {
  const depth = Math.max(...scop.statements.map(({ loops }) => loops.length));
  let current = scop;
  for (let level = 1; level < depth; level++)
    current = [...new Set(current.statements.flatMap(({ loops }) => loops[level] ?? []))].reduce(slid, current);
  return current;
}
