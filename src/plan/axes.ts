/**
 * Loops that a whole problem can share, found from its dependences' equalities with no integer program: matching
 * counters across statements, as in Acharya, Bondhugula and Cohen, "Polyhedral auto-transformation with no integer
 * linear programming" (2018). Bands that need skewing come from the scheduler instead (band.ts).
 */
import { reduceBy } from "../presburger/constraints.ts";
import { combineRows, lastVariable, negateRow, type Row } from "../presburger/row.ts";
import { type AffineForm, counterForm, heaviest, rowOf, sharedCount } from "./piece.ts";
import { type Axis, type Edge, PairSpace, type Problem } from "./problem.ts";

/** The target's form less the source's, simplified by the edge's equalities. */
function distance({ pieces }: Problem, edge: Edge, ofSource: AffineForm, ofTarget: AffineForm): Row {
  const [source, target] = [pieces[edge.source], pieces[edge.target]];
  const space = new PairSpace(source, target);
  const difference = combineRows(
    1,
    space.targetRow(rowOf(target, ofTarget)),
    -1,
    space.sourceRow(rowOf(source, ofSource)),
  );
  return reduceBy(difference, edge.relation().equalities);
}

export function isParallel(problem: Problem, axis: Axis): boolean {
  return problem.edges.every((edge) =>
    distance(problem, edge, axis[edge.source], axis[edge.target]).every((entry) => entry === 0),
  );
}

/** A form for the open end of an edge that equals the form at its other end, if one counter, shifted, does. */
function follow(problem: Problem, edge: Edge, known: AffineForm, open: "source" | "target"): AffineForm | undefined {
  const piece = problem.pieces[edge[open]];
  const shared = sharedCount(piece);
  for (const counter of piece.own) {
    const form = counterForm(piece, counter);
    const gap =
      open === "target" ? negateRow(distance(problem, edge, known, form)) : distance(problem, edge, form, known);
    if (lastVariable(gap) < shared) return counterForm(piece, counter, gap.slice(0, shared + 1));
  }
  return undefined;
}

/** A piece with no form yet that is in the same loop of the input as one that has, and that form for it. */
function alongSourceLoop(
  { pieces }: Problem,
  forms: ReadonlyMap<number, AffineForm>,
): [number, AffineForm] | undefined {
  for (const [at, form] of forms) {
    const level = counterOf(form);
    const loop = pieces[at].statement.loops[level];
    const other = pieces.findIndex(
      ({ statement, own }, to) => !forms.has(to) && statement.loops[level] === loop && own.includes(level),
    );
    if (other >= 0) return [other, counterForm(pieces[other], level, form.shared)];
  }
  return undefined;
}

function alongEdge(problem: Problem, forms: ReadonlyMap<number, AffineForm>): [number, AffineForm] | undefined {
  for (const edge of problem.edges) {
    const [ofSource, ofTarget] = [forms.get(edge.source), forms.get(edge.target)];
    const known = ofSource ?? ofTarget;
    if (known === undefined || (ofSource && ofTarget)) continue;
    const open = ofSource ? "target" : "source";
    const form = follow(problem, edge, known, open);
    if (form !== undefined) return [edge[open], form];
  }
  return undefined;
}

/** Extends some pieces' counters to all the others that it can: along dependences, or else along the input's loops. */
export function spread(problem: Problem, seeds: Iterable<readonly [number, number]>): Map<number, AffineForm> {
  const forms = new Map([...seeds].map(([at, counter]) => [at, counterForm(problem.pieces[at], counter)]));
  for (;;) {
    const found = alongEdge(problem, forms) ?? alongSourceLoop(problem, forms);
    if (found === undefined) return forms;
    forms.set(...found);
  }
}

/** Whether no dependence runs backwards along the axis, so that it can be the next loop. */
export function isForward(problem: Problem, axis: Axis): boolean {
  return problem.edges.every((edge) =>
    edge.relation().implies(distance(problem, edge, axis[edge.source], axis[edge.target])),
  );
}

/** The counter of a piece that one of these axes runs along. */
export function counterOf(form: AffineForm): number {
  return form.counters.indexOf(1);
}

/** Independent axes along which every dependence has distance zero, in the order of the busiest piece's loops. */
export function parallelAxes(problem: Problem): Axis[] {
  const busiest = heaviest(problem.pieces);
  const axes: Axis[] = [];
  for (const counter of busiest.own) {
    const forms = spread(problem, [[problem.pieces.indexOf(busiest), counter]]);
    const axis = problem.pieces.flatMap((_, at) => forms.get(at) ?? []);
    if (axis.length < problem.pieces.length || !isParallel(problem, axis)) continue;
    if (axes.every((other) => other.every((form, at) => counterOf(form) !== counterOf(axis[at])))) axes.push(axis);
  }
  return axes;
}

/** The input's loop at `level`, if all the pieces are in the same one. */
export function sourceAxis({ pieces }: Pick<Problem, "pieces">, level: number): Axis | undefined {
  const loop = pieces[0].statement.loops[level];
  if (loop === undefined || pieces.some(({ statement }) => statement.loops[level] !== loop)) return undefined;
  return pieces.map((piece) => counterForm(piece, level));
}

/**
 * The outermost loop of the input that still carries a dependence, if all the pieces are in it. No dependence runs
 * backwards along it, so it can be the next loop whatever stood outside it.
 */
export function carryingAxis(problem: Problem): Axis | undefined {
  return sourceAxis(problem, Math.min(...problem.edges.map(({ dependence }) => dependence.level)));
}
