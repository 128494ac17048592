/**
 * Undoes tiling done by hand. A loop over blocks is only an order on the points of the loop inside it; where the
 * dependences allow the plain order, it is dropped, and the planner tiles for the machine at hand.
 */

import {
  combineRows,
  composeRow,
  lastVariable,
  type Row,
  rowsOpposite,
  sequence,
  variableRow,
} from "../presburger/row.ts";
import type { Dependence } from "../scop/dependences.ts";
import type { Access, PrivateArray, Scop, ScopArray, SourceLoop, Statement } from "../scop/model.ts";
import { accessesMemory, withOperations } from "../scop/operations.ts";
import { fromRow, involves, type Polynomial, substitute } from "../scop/polynomial.ts";
import { keepsOrder, type Move } from "./reorder.ts";

/** Loop `inner` runs through block number `outer`. Its point is its counter plus `step` times that number. */
interface Blocking {
  readonly outer: number;
  readonly inner: number;
  readonly step: number;
}

/** The point of the inner loop, which alone decides the block. */
function pointRow({ domain }: Statement, parameters: number, { outer, inner, step }: Blocking): Row {
  return combineRows(
    1,
    variableRow(domain.dimension, parameters + inner),
    step,
    variableRow(domain.dimension, parameters + outer),
  );
}

function blockingsOf(
  { domain, loops }: Statement,
  parameters: number,
  outer: number,
  strideOf: (counter: number) => number,
): Blocking[] {
  return sequence(outer + 1, loops.length - outer - 1).flatMap((inner) => {
    const bounds = domain.inequalities.filter((row) => lastVariable(row) === parameters + inner);
    const lower = bounds.find(
      (row) => row[parameters + inner + 1] === 1 && bounds.some((other) => rowsOpposite(row, other, 1)),
    );
    const upper = bounds.find((row) => lower && rowsOpposite(row, lower, 1));
    if (lower === undefined || upper === undefined) return [];
    const size = Number(lower[0]) + Number(upper[0]) + 1;
    const others = lower
      .slice(1)
      .filter((entry, at) => entry !== 0 && at !== parameters + inner && at !== parameters + outer);
    const step = size + Number(lower[parameters + outer + 1]);
    const isBlock =
      step === 0 || (step === size && strideOf(outer) === size * strideOf(inner) && strideOf(inner) !== 0);
    return others.length === 0 && size > 1 && isBlock ? [{ outer, inner, step }] : [];
  });
}

class Untiler {
  readonly arrays = new Map<ScopArray, PrivateArray>();
  isSound = true;

  constructor(private readonly parameters: number) {}

  statement(statement: Statement, blocking: Blocking): Statement {
    const { outer, inner, step } = blocking;
    const { dimension } = statement.domain;
    const column = this.parameters + outer;
    const images = sequence(0, dimension).map((at) => variableRow(dimension, at));
    images[this.parameters + inner] = combineRows(1, images[this.parameters + inner], -step, images[column]);
    const shadow = statement.domain.preimage(dimension, images).projectOut(column, 1);
    this.isSound &&= shadow.exact;
    const row = (old: Row): Row => {
      const moved = composeRow(old, dimension, images);
      this.isSound &&= moved[column + 1] === 0;
      return moved.toSpliced(column + 1, 1);
    };
    const polynomial = (old: Polynomial): Polynomial => {
      const moved = substitute(old, (at) => fromRow(images[at]));
      this.isSound &&= !involves(moved, column);
      return substitute(moved, (at) => fromRow(variableRow(dimension, at > column ? at - 1 : at)));
    };
    const access = (old: Access): Access => {
      const { array } = old;
      if (array.kind === "memory" || array.depth <= outer)
        return {
          ...old,
          subscripts: old.subscripts.map((subscript) => subscript && row(subscript)),
          offset: polynomial(old.offset),
        };
      this.isSound &&= array.depth > inner;
      const merged = this.arrays.get(array) ?? { ...array, depth: array.depth - 1 };
      this.arrays.set(array, merged);
      const counters = sequence(this.parameters, merged.depth).map((at) => variableRow(dimension - 1, at));
      return {
        ...old,
        array: merged,
        subscripts: [...counters, ...old.subscripts.slice(array.depth).map((subscript) => subscript && row(subscript))],
      };
    };
    const changed = withOperations(statement, access, polynomial);
    return { ...changed, loops: statement.loops.toSpliced(outer, 1), domain: shadow.polyhedron.removeRedundant() };
  }
}

function without(scop: Scop, loop: SourceLoop, analyse: (scop: Scop) => readonly Dependence[]): Scop | undefined {
  const parameters = scop.parameters.length;
  const blockings = new Map<Statement, Blocking>();
  for (const statement of scop.statements) {
    const outer = statement.loops.indexOf(loop);
    if (outer < 0) continue;
    const offsets = statement.operations.filter(accessesMemory).map(({ access }) => access.offset);
    const moving = offsets.find((offset) => involves(offset, parameters + outer)) ?? [];
    const strideOf = (counter: number): number =>
      Number(moving.find(({ variables }) => variables.includes(parameters + counter))?.coefficient ?? 0);
    const blocking = blockingsOf(statement, parameters, outer, strideOf).find((candidate) => {
      const trial = new Untiler(parameters);
      trial.statement(statement, candidate);
      return trial.isSound;
    });

    if (blocking === undefined) return undefined;
    blockings.set(statement, blocking);
  }
  const untiler = new Untiler(parameters);
  const moves = new Map<Statement, Move>();
  for (const [statement, blocking] of blockings) {
    const counters = statement.loops.map(
      (_, level): Row => variableRow(statement.domain.dimension, parameters + level),
    );
    counters[blocking.inner] = pointRow(statement, parameters, blocking);
    moves.set(statement, {
      to: untiler.statement(statement, blocking),
      counters: counters.toSpliced(blocking.outer, 1),
    });
  }
  const statements = scop.statements.map((statement) => moves.get(statement)?.to ?? statement);
  const untiled = { ...scop, statements, arrays: scop.arrays.map((array) => untiler.arrays.get(array) ?? array) };
  return keepsOrder(untiled, moves, analyse(scop)) ? untiled : undefined;
}

/** The same computation without its loops over blocks. */
export function withoutHandTiling(scop: Scop, analyse: (scop: Scop) => readonly Dependence[]): Scop {
  const loops = new Set(scop.statements.flatMap((statement) => statement.loops.slice(0, -1)));
  return [...loops].reduceRight((current, loop) => without(current, loop, analyse) ?? current, scop);
}
