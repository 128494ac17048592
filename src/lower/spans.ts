/** The range of values that an affine function takes on a piece, as expressions. */

import { toInt } from "../presburger/int.ts";
import type { Polyhedron } from "../presburger/polyhedron.ts";
import { combineRows, negateRow, padRow, type Row, rowsOpposite, variableRow } from "../presburger/row.ts";
import { asLinear, nameExpr } from "../schedule/ast/expressions.ts";
import type { AstExpr } from "../schedule/ast/nodes.ts";
import type { Scop } from "../scop/model.ts";
import { exprOf, extremum, floorDiv, minus, plus, rowExpr } from "./expressions.ts";

/** Stands for the width of the panel tile at hand, until a panel tile's loop gives it a value. */
export const PANEL_WIDTH = "_width";

/** Stands for the value of the plan's loop at `depth`, until the AST gives it one. */
export function loopName(depth: number): string {
  return `@${depth}`;
}

/** The names of the variables of a piece inside `depth` loops. */
export function variablesOf(scop: Scop, depth: number): AstExpr[] {
  const loops = Array.from({ length: depth }, (_, at) => loopName(at));
  return [...scop.parameters.map(({ name }) => name), PANEL_WIDTH, ...loops].map(nameExpr);
}

export interface Span {
  readonly first: AstExpr;
  readonly count: AstExpr;
}

/** The constraints on `row`, as a last variable, in terms of the first `kept` variables. */
function boundsOn(domain: Polyhedron, row: Row, kept: number): { lower: Row[]; upper: Row[] } {
  const { dimension } = domain;
  const graph = domain
    .insertVariables(dimension, 1)
    .addEquality(combineRows(1, variableRow(dimension + 1, dimension), -1, padRow(row, dimension + 1)));
  const rows = graph
    .projectOut(kept, dimension - kept)
    .polyhedron.removeRedundant()
    .halfSpaces();
  return { lower: rows.filter((bound) => bound[kept + 1] > 0), upper: rows.filter((bound) => bound[kept + 1] < 0) };
}

/** Without the ends that the context shows to lie inside another. `inset` says how far one does. */
function outermost(
  { context, parameters }: Scop,
  ends: readonly AstExpr[],
  inset: (a: AstExpr, b: AstExpr) => AstExpr,
): AstExpr[] {
  const isWithin = (a: AstExpr, b: AstExpr): boolean => {
    const { constant, terms } = asLinear(inset(a, b));
    const row = [toInt(constant), ...parameters.map(() => toInt(0n))];
    for (const { coefficient, term } of terms) {
      const at = parameters.findIndex(({ name }) => term.kind === "name" && term.name === name);
      if (at < 0) return false;
      row[at + 1] = toInt(coefficient);
    }
    return context.implies(row);
  };
  return ends.reduce(
    (kept: AstExpr[], end) =>
      kept.some((other) => isWithin(end, other)) ? kept : [...kept.filter((other) => !isWithin(other, end)), end],
    [],
  );
}

/** A span over the parameters alone that covers `row` on each of the domains. */
export function overallSpan(scop: Scop, parts: readonly { domain: Polyhedron; row: Row }[]): Span {
  const kept = scop.parameters.length;
  const variables = variablesOf(scop, 0);
  const ranges = parts.map(({ domain, row }) => {
    const { lower, upper } = boundsOn(domain, row, kept);
    if (lower.length === 0 || upper.length === 0) throw new Error("a statement's domain is unbounded");
    const rest = (bound: Row): AstExpr => rowExpr(bound.slice(0, -1), variables);
    const lead = (bound: Row): number => Math.abs(Number(bound[kept + 1]));
    return {
      first: extremum("max", ...lower.map((bound) => floorDiv(minus(lead(bound) - 1, rest(bound)), lead(bound)))),
      last: extremum("min", ...upper.map((bound) => floorDiv(rest(bound), lead(bound)))),
    };
  });
  const first = extremum(
    "min",
    ...outermost(
      scop,
      ranges.map((range) => range.first),
      minus,
    ),
  );
  const last = extremum(
    "max",
    ...outermost(
      scop,
      ranges.map((range) => range.last),
      (a, b) => minus(b, a),
    ),
  );
  return { first, count: plus(minus(last, first), 1) };
}

/** A span of constant length that moves with the first `depth` loops, if there is one; else the overall span. */
export function localSpan(scop: Scop, domain: Polyhedron, row: Row, depth: number): Span {
  const variables = variablesOf(scop, depth);
  const { lower, upper } = boundsOn(domain, row, variables.length);
  for (const low of lower) {
    const high = upper.find((bound) => low.at(-1) === 1 && rowsOpposite(low, bound, 1));
    if (high !== undefined)
      return {
        first: rowExpr(negateRow(low).slice(0, -1), variables),
        count: exprOf(Number(low[0]) + Number(high[0]) + 1),
      };
  }
  return overallSpan(scop, [{ domain, row }]);
}
