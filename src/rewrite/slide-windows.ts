/**
 * Counts a clamped window from its centre. With `j` from `max(0, x - r)` to `min(n, x + r)`, neighbouring values of
 * `x` have different ranges of `j` everywhere. Their ranges of `j - x` differ only at the borders, so they can run in
 * step. No instance changes its place in the order.
 */
import { lastVariable, type Row, sequence } from "../presburger/row.ts";
import type { Scop, SourceLoop, Statement } from "../scop/model.ts";
import { involves } from "../scop/polynomial.ts";
import { shifted, spansOf, withInnerLoops } from "./basis.ts";

/** Stands for a width that is unknown, but is not the length of the loop that the window moves along. */
const NOMINAL_WINDOW = 64;

/** A lower and an upper bound that keep their distance. */
interface Window {
  /** How far both move with each outer counter. */
  readonly drift: readonly number[];
  readonly moves: boolean;
  readonly width: number;
}

function pairsOf(statement: Statement, parameters: number, level: number): Window[] {
  const column = parameters + level;
  const sizesIn = (row: Row): number[] => sequence(0, parameters).filter((at) => row[at + 1] !== 0);
  const outerBounds = statement.domain.inequalities.filter(
    (row) => lastVariable(row) >= parameters && lastVariable(row) < column,
  );
  const lengths = new Set(outerBounds.flatMap(sizesIn));
  return spansOf(statement, column).flatMap(({ low, span }) => {
    if (lastVariable(span) >= parameters) return [];
    const sizes = sizesIn(span);
    const unknown = sizes.some((size) => lengths.has(size)) ? Number.MAX_VALUE : NOMINAL_WINDOW;
    const drift = low.slice(parameters + 1, column + 1).map((entry) => -Number(entry));
    return [{ drift, moves: drift.some((by) => by !== 0), width: sizes.length > 0 ? unknown : Number(span[0]) }];
  });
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

  return shifted(scop, loop, [0, ...scop.parameters.map(() => 0), ...narrowest.drift]);
}

/** The same computation with each window that slides along an outer loop counted from that loop's counter. */
export function withWindowsSliding(scop: Scop): Scop {
  return withInnerLoops(scop, slid);
}
