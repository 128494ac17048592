/**
 * Exact integer projection. Each variable to be removed is eliminated, or shown to be a floor of those that stay.
 * Cheap rules settle nearly all of them. Slices (slices.ts) and parametric integer programming settle the rest.
 */

import { unlessOverBudget, withBudget, withDefaultBudget } from "../support/budget.ts";
import { flatMap } from "../support/flat-map.ts";
import { BasicSet } from "./basic-set.ts";
import { coalescePieces } from "./coalesce.ts";
import { type Floor, FloorList, floorBounds } from "./floors.ts";
import { abs, add, mul, neg, sign, sub } from "./int.ts";
import { type Problem, solveParametric } from "./parametric.ts";
import { Polyhedron } from "./polyhedron.ts";
import {
  addConstant,
  lastVariable,
  negateRow,
  type Row,
  remapRow,
  rowsOpposite,
  sequence,
  variableRow,
} from "./row.ts";
import { alongFirstUnknown, fewestSlices, type Slices } from "./slices.ts";

/** With more, the unknowns have so much room that parametric programming needs few cuts. */
const MOST_SLICES = 32;
/** Where parametric programming ends this soon, it gives fewer pieces than slices do. */
const QUICK_STEPS = 3000;

/** The set with the given variables as its first unknowns. The floors that depend on them are unknowns too. */
export function withUnknowns(set: BasicSet, unknowns: readonly number[]): Problem {
  const hidden = unknowns.slice();
  const kept = sequence(0, set.variables).filter((v) => !unknowns.includes(v));
  const variables = kept.length;
  for (const [k, { numerator }] of set.floors.entries())
    (hidden.some((v) => numerator[v + 1] !== 0) ? hidden : kept).push(set.variables + k);
  const targets = sequence(0, set.polyhedron.dimension);
  for (const [position, v] of kept.concat(hidden).entries()) targets[v] = position;
  const floors = kept.slice(variables).map((v) => {
    const { numerator, denominator } = set.floors[v - set.variables];
    return { numerator: remapRow(numerator, targets[v], targets), denominator };
  });
  const unmoved = targets.every((target, v) => target === v);
  return { variables, floors, polyhedron: unmoved ? set.polyhedron : set.polyhedron.remap(targets.length, targets) };
}

/** The exact projection along the given variables, which are removed. Its pieces may overlap. */
export function projectPiece(set: BasicSet, removed: readonly number[]): BasicSet[] {
  if (removed.length === 0) return [set];
  return withDefaultBudget(() => {
    if (set.floors.length > 0) return project(withUnknowns(set, removed));
    // Loop nests need no more than this.
    const shadow = set.polyhedron.eliminateExactly(removed);
    if (removed.some((v) => shadow.involves(v))) return project(withUnknowns(BasicSet.fromPolyhedron(shadow), removed));
    return shadow.isPlainlyEmpty() ? [] : [BasicSet.fromPolyhedron(shadow.withoutColumns(removed))];
  });
}

export function projectPieces(pieces: readonly BasicSet[], removed: readonly number[]): BasicSet[] {
  return flatMap(pieces, (piece) => projectPiece(piece, removed));
}

function project(whole: Problem): BasicSet[] {
  const pieces: BasicSet[] = [];
  const pending = [whole];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    const problem = simplified(next);
    const { polyhedron, variables } = problem;
    const known = knownCount(problem);
    if (polyhedron.dimension === known) {
      if (!polyhedron.isPlainlyEmpty()) pieces.push(toBasicSet(problem));
      continue;
    }
    if (polyhedron.isEmpty()) continue;
    if (!sequence(0, known).some((v) => polyhedron.involves(v))) return [BasicSet.universe(variables)];
    const slices = fewestSlices(polyhedron, known);
    if (slices === undefined || slices.count > MOST_SLICES) {
      pieces.push(...byProgramming(problem));
      continue;
    }
    const quick = slices.count > 2 && unlessOverBudget(() => withBudget(QUICK_STEPS, () => byProgramming(problem)));
    if (quick) pieces.push(...quick);
    else pending.push(...sliced(problem, slices));
  }
  return pieces.length > 1 ? pieces.filter((piece) => !piece.isEmpty()) : pieces;
}

/** The problem once the cheap rules can do no more. */
function simplified(start: Problem): Problem {
  let problem = start;
  let minimal = false;
  for (;;) {
    const polyhedron = problem.polyhedron.simplify();
    problem = { ...problem, polyhedron };
    if (polyhedron.isPlainlyEmpty() || polyhedron.dimension === knownCount(problem)) return problem;
    const next: Problem | undefined =
      removeExactly(problem) ??
      solveEquality(problem) ??
      pinned(problem) ??
      (minimal ? withUnitBounds(problem) : undefined);
    if (next === undefined && minimal) return problem;
    minimal = next === undefined;
    problem = next ?? { ...problem, polyhedron: withConstantFloors(problem).removeRedundant() };
  }
}

/** Says so where a floor has only one value, as `floor(s/1024)` has for `0 <= s < 1024`. */
function withConstantFloors({ variables, floors, polyhedron }: Problem): Polyhedron {
  const equalities = sequence(variables, floors.length).flatMap((variable) => {
    const row = variableRow(polyhedron.dimension, variable);
    const least = polyhedron.relaxedMinimum(row);
    const isConstant = least !== undefined && polyhedron.relaxedMinimum(negateRow(row)) === neg(least);
    return isConstant ? [addConstant(row, neg(least))] : [];
  });
  return polyhedron.add(equalities, []);
}

function byProgramming(problem: Problem): BasicSet[] {
  return coalescePieces(solveParametric(problem, 0).map(({ domain }) => toBasicSet(domain)));
}

function sliced(problem: Problem, { polyhedron, bound, count }: Slices): Problem[] {
  const known = knownCount(problem);
  return sequence(0, Number(count)).map((step) => {
    const row = addConstant(bound, mul(-step, abs(bound[known + 1])));
    return promote({ ...problem, polyhedron }, known, nearestValue(row, known, known));
  });
}

function knownCount(problem: Problem): number {
  return problem.variables + problem.floors.length;
}

/** Brings the floors into their shared form. */
function toBasicSet({ variables, floors, polyhedron }: Problem): BasicSet {
  if (floors.length === 0) return BasicSet.fromPolyhedron(polyhedron);
  const list = new FloorList(variables);
  const images = list.adopt(floors);
  const move = (row: Row): Row => list.compose(row, images);
  return BasicSet.over(list, polyhedron.equalities.map(move), polyhedron.inequalities.map(move));
}

/** Removes the unknowns whose shadow is exact, if there are any. */
function removeExactly(problem: Problem): Problem | undefined {
  const known = knownCount(problem);
  const unknowns = sequence(known, problem.polyhedron.dimension - known);
  const shadow = problem.polyhedron.eliminateExactly(unknowns);
  const left = unknowns.filter((v) => shadow.involves(v));
  if (left.length === unknowns.length) return undefined;
  const targets = sequence(0, known).concat(unknowns.map((v) => (left.includes(v) ? known + left.indexOf(v) : -1)));
  return { ...problem, polyhedron: shadow.remap(known + left.length, targets) };
}

/** Changes the unknowns so that an equality mentions just one, `a*e = f`, which makes it the floor of `f/a`. */
function solveEquality(problem: Problem): Problem | undefined {
  const { polyhedron } = problem;
  const known = knownCount(problem);
  const equality = polyhedron.equalities.find((row) => lastVariable(row) >= known);
  if (equality === undefined) return undefined;
  const changed = alongFirstUnknown(polyhedron, known, [0, ...equality.slice(known + 1)]);
  const row = changed.equalities[polyhedron.equalities.indexOf(equality)];
  return promote(
    { ...problem, polyhedron: changed },
    known,
    nearestValue(row[known + 1] < 0 ? row : negateRow(row), known, known),
  );
}

/** The whole value of `variable` that is nearest to its bound `row`, which mentions no other unknown. */
function nearestValue(row: Row, variable: number, known: number): Floor {
  const size = abs(row[variable + 1]);
  const rest = row.slice(0, known + 1);
  return { numerator: row[variable + 1] < 0 ? rest : addConstant(negateRow(rest), sub(size, 1)), denominator: size };
}

function mentionsOneUnknown(row: Row, known: number): boolean {
  return lastVariable(row) >= known && !row.slice(known + 1, lastVariable(row) + 1).some((entry) => entry !== 0);
}

/** Fixes an unknown whose two bounds leave room for one value only. */
function pinned(problem: Problem): Problem | undefined {
  const { inequalities } = problem.polyhedron;
  const known = knownCount(problem);
  for (const row of inequalities) {
    if (!mentionsOneUnknown(row, known)) continue;
    const variable = lastVariable(row);
    const size = abs(row[variable + 1]);
    if (inequalities.some((other) => rowsOpposite(row, other, 1) && add(row[0], other[0]) < size))
      return promote(problem, variable, nearestValue(row, variable, known));
  }
  return undefined;
}

/**
 * Rewrites `a*e >= f` as `e >= ceil(f/a)`, where that leaves unit bounds on one side of an unknown, whose shadow is
 * then exact. It waits until the constraints are minimal, since a redundant row may hide an exact elimination.
 */
function withUnitBounds(problem: Problem): Problem | undefined {
  const { dimension, equalities, inequalities } = problem.polyhedron;
  const known = knownCount(problem);
  const sides = sequence(known, dimension - known).flatMap((variable) =>
    [1, -1].map((side) => inequalities.filter((row) => mul(side, row[variable + 1]) > 1)),
  );
  const [[row] = []] = sides
    .filter((rows) => rows.length > 0 && rows.every((bound) => mentionsOneUnknown(bound, known)))
    .sort((a, b) => a.length - b.length);
  if (row === undefined) return undefined;
  const variable = lastVariable(row);
  const floor = nearestValue(row, variable, known);
  const side = sign(row[variable + 1]);
  const unit = variableRow(dimension + 1, variable + 1, side).with(known + 1, -side);
  const others = Polyhedron.of(
    dimension,
    equalities,
    inequalities.filter((other) => other !== row),
  );
  const polyhedron = others.insertVariables(known, 1).add([], [unit, ...floorBounds([floor], dimension + 1)]);
  return { variables: problem.variables, floors: [...problem.floors, floor], polyhedron };
}

/** Makes an unknown the next floor. */
function promote(problem: Problem, variable: number, floor: Floor): Problem {
  const { dimension } = problem.polyhedron;
  const known = knownCount(problem);
  const targets = sequence(0, dimension).with(variable, known).with(known, variable);
  const polyhedron = problem.polyhedron.remap(dimension, targets).add([], floorBounds([floor], dimension));
  return { variables: problem.variables, floors: [...problem.floors, floor], polyhedron };
}
