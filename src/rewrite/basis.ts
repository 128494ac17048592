/** Statements under a change of their variables. */
import { combineRows, composeRow, lastVariable, padRow, type Row, sequence, variableRow } from "../presburger/row.ts";
import type { Access, Scop, SourceLoop, Statement } from "../scop/model.ts";
import { withOperations } from "../scop/operations.ts";
import { add, fromRow, type Polynomial, substitute, variable } from "../scop/polynomial.ts";

/**
 * `images` gives each old variable in terms of the new. The copies of a private array stay numbered by the outermost
 * counters, so the change must keep apart the iterations that they stand for.
 */
export function inBasis(statement: Statement, images: readonly Row[]): Statement {
  const dimension = images[0].length - 1;
  const polynomial = (old: Polynomial): Polynomial => substitute(old, (at) => fromRow(images[at]));
  const access = (old: Access): Access => {
    const copies = old.array.kind === "private" ? old.array.depth : 0;
    const subscripts = old.subscripts.map((row, at) =>
      row && at >= copies ? composeRow(row, dimension, images) : row,
    );
    return { ...old, subscripts, offset: polynomial(old.offset) };
  };
  return {
    ...withOperations(statement, access, polynomial),
    domain: statement.domain.preimage(dimension, images).simplify(),
  };
}

/** Each lower bound of the variable `column`, with its distance to each upper bound. Only bounds of unit slope count. */
export function spansOf({ domain }: Statement, column: number): { readonly low: Row; readonly span: Row }[] {
  const bounds = (sign: number): Row[] =>
    domain.inequalities.filter((row) => lastVariable(row) === column && row[column + 1] === sign);
  return bounds(1).flatMap((low) => bounds(-1).map((high) => ({ low, span: combineRows(1, low, 1, high) })));
}

/**
 * Counts a loop from another origin: the old counter is the new one plus `origin`, a row over the parameters and the
 * outer counters. No instance changes its place in the order.
 */
export function shifted(scop: Scop, loop: SourceLoop, origin: Row): Scop {
  const parameters = scop.parameters.length;
  const inside = scop.statements.filter(({ loops }) => loops.includes(loop));
  const level = inside[0].loops.indexOf(loop);
  const inSymbols = substitute(fromRow(origin), (at) =>
    at < parameters ? scop.preconditions.parameters[at] : variable(inside[0].loops[at - parameters].symbol ?? 0),
  );
  const oldCounter = (symbol: number): Polynomial =>
    symbol === loop.symbol ? add(variable(symbol), inSymbols) : variable(symbol);
  const loops = new Map(
    inside
      .flatMap((statement) => statement.loops.slice(level))
      .map((old) => [old, { ...old, variable: old.variable && substitute(old.variable, oldCounter) }]),
  );
  const moved = (statement: Statement): Statement => {
    const { dimension } = statement.domain;
    const images = sequence(0, dimension).map((at) => variableRow(dimension, at));
    images[parameters + level] = combineRows(1, images[parameters + level], 1, padRow(origin, dimension));
    return { ...inBasis(statement, images), loops: statement.loops.map((old) => loops.get(old) ?? old) };
  };
  return { ...scop, statements: scop.statements.map((one) => (inside.includes(one) ? moved(one) : one)) };
}

/** Rewrites each loop that has another around it, outermost first. */
export function withInnerLoops(scop: Scop, rewrite: (scop: Scop, loop: SourceLoop) => Scop): Scop {
  const depth = Math.max(...scop.statements.map(({ loops }) => loops.length));
  let current = scop;
  for (let level = 1; level < depth; level++)
    current = [...new Set(current.statements.flatMap(({ loops }) => loops[level] ?? []))].reduce(
      (so, loop) => rewrite(so, loop),
      current,
    );
  return current;
}
