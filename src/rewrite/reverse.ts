/** Loop reversal. Lanes that run down an array must be turned round at each access, so such a loop runs up instead. */

import { sequence, variableRow } from "../presburger/row.ts";
import type { Dependence } from "../scop/dependences.ts";
import type { Scop, SourceLoop, Statement } from "../scop/model.ts";
import { accessesMemory } from "../scop/operations.ts";
import { asConstant, type Polynomial, scale, stride, substitute, variable } from "../scop/polynomial.ts";
import { inBasis } from "./basis.ts";
import { keepsOrder, type Move } from "./reorder.ts";

/** Whether the loop is the innermost of all its statements, and most of their accesses go down. */
function descends({ parameters }: Scop, statements: readonly Statement[], loop: SourceLoop): boolean {
  const level = statements[0].loops.indexOf(loop);
  const accesses = statements.flatMap(({ operations }) => operations.filter(accessesMemory));
  const steps = accesses.map(({ access }) =>
    Math.sign(Number(asConstant(stride(access.offset, parameters.length + level)) ?? 0)),
  );
  return (
    statements.every(({ loops }) => loops.length === level + 1) &&
    accesses.every(({ access: { array } }) => array.kind === "memory" || array.depth <= level) &&
    steps.reduce((sum, step) => sum + step, 0) < 0
  );
}

function movesOf({ parameters }: Scop, statements: readonly Statement[], loop: SourceLoop): [Statement, Move][] {
  const negated = (symbol: number): Polynomial => scale(variable(symbol), symbol === loop.symbol ? -1 : 1);
  const reversed = { ...loop, variable: loop.variable && substitute(loop.variable, negated) };
  return statements.map((statement) => {
    const { dimension } = statement.domain;
    const images = sequence(0, dimension).map((at) => variableRow(dimension, at, at === dimension - 1 ? -1 : 1));
    const to = { ...inBasis(statement, images), loops: statement.loops.with(-1, reversed) };
    return [statement, { to, counters: images.slice(parameters.length) }];
  });
}

/** The same computation, with each innermost loop that may run either way going up its arrays. */
export function withLoopsAscending(scop: Scop, analyse: (scop: Scop) => readonly Dependence[]): Scop {
  let moves = new Map<Statement, Move>();
  const applied = (all: ReadonlyMap<Statement, Move>): Scop => ({
    ...scop,
    statements: scop.statements.map((one) => all.get(one)?.to ?? one),
  });
  for (const loop of new Set(scop.statements.flatMap(({ loops }) => loops.slice(-1)))) {
    const statements = scop.statements.filter(({ loops }) => loops.includes(loop));
    if (!descends(scop, statements, loop)) continue;
    const more = new Map([...moves, ...movesOf(scop, statements, loop)]);
    if (keepsOrder(applied(more), more, analyse(scop))) moves = more;
  }
  return moves.size > 0 ? applied(moves) : scop;
}
