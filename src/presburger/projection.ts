/**
 * Exact integer projection. Each variable to be removed is eliminated, or shown to be a floor of those that stay.
 * Cheap rules settle nearly all of them; parametric integer programming settles the rest.
 */
import { BasicSet } from "./basic-set.ts";
import { coalescePieces } from "./coalesce.ts";
import { type Floor, FloorList, floorBounds, variableImages } from "./floors.ts";
import { abs, add, sign, sub } from "./int.ts";
import { columnEchelon } from "./lattice.ts";
import { type Problem, solveParametric } from "./parametric.ts";
import { Polyhedron } from "./polyhedron.ts";
import { addConstant, lastVariable, negateRow, type Row, remapRow, rowsOpposite, sequence, zeros } from "./row.ts";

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

/** The exact projection along the given variables, which are removed. */
export function projectPiece(set: BasicSet, removed: readonly number[]): BasicSet[] {
  if (removed.length === 0) return [set];
  let problem = withUnknowns(set, removed);
  let minimal = false;
  for (;;) {
    const polyhedron = problem.polyhedron.simplify();
    problem = { ...problem, polyhedron };
    if (polyhedron.isPlainlyEmpty()) return [];
    if (polyhedron.dimension === knownCount(problem)) return [toBasicSet(problem)];
    const next: Problem | undefined =
      removeExactly(problem) ?? solveEquality(problem) ?? defineByBounds(problem, minimal);
    if (next === undefined && minimal) break;
    minimal = next === undefined;
    problem = next ?? { ...problem, polyhedron: polyhedron.removeRedundant() };
  }
  if (problem.polyhedron.isEmpty()) return [];
  if (!sequence(0, knownCount(problem)).some((v) => problem.polyhedron.involves(v)))
    return [BasicSet.universe(problem.variables)];
  return coalescePieces(solveParametric(problem, 0).map(({ domain }) => toBasicSet(domain)));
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
  const { dimension, equalities, inequalities } = problem.polyhedron;
  const known = knownCount(problem);
  // In echelon form an equality's last variable occurs nowhere else, so one that gives an unknown can simply go.
  const binding = equalities.filter((row) => lastVariable(row) < known || row[lastVariable(row) + 1] !== 1);
  const start =
    binding.length < equalities.length ? Polyhedron.of(dimension, binding, inequalities) : problem.polyhedron;
  const unknowns = sequence(known, dimension - known);
  const shadow = start.eliminateExactly(unknowns);
  const left = unknowns.filter((v) => shadow.involves(v));
  if (left.length === unknowns.length) return undefined;
  const targets = sequence(0, known).concat(unknowns.map((v) => (left.includes(v) ? known + left.indexOf(v) : -1)));
  return { ...problem, polyhedron: shadow.remap(known + left.length, targets) };
}

/** Changes the unknowns so that an equality mentions just one, `a*e = f`, which makes it the floor of `f/a`. */
function solveEquality(problem: Problem): Problem | undefined {
  const { polyhedron } = problem;
  const { dimension } = polyhedron;
  const known = knownCount(problem);
  const equality = polyhedron.equalities.find((row) => lastVariable(row) >= known);
  if (equality === undefined) return undefined;
  const change = columnEchelon(dimension - known, [[0, ...equality.slice(known + 1)]]);
  const images = variableImages(dimension, sequence(0, known)).concat(
    change.images.map((image) => zeros(known).concat(image)),
  );
  const factor = change.rows[0][1];
  const rest = equality.slice(0, known + 1);
  const floor = { numerator: factor > 0 ? negateRow(rest) : rest, denominator: abs(factor) };
  return promote({ ...problem, polyhedron: polyhedron.preimage(dimension, images) }, known, floor);
}

/**
 * Fixes an unknown at one of its bounds, which mentions no other unknown. That loses nothing when an opposite bound
 * leaves room for one value only, or when it is the only bound on its side. The second rule waits until the
 * constraints are minimal, since it makes a floor where a redundant row may hide an exact elimination.
 */
function defineByBounds(problem: Problem, minimal: boolean): Problem | undefined {
  const { inequalities } = problem.polyhedron;
  const known = knownCount(problem);
  for (const row of inequalities) {
    const variable = lastVariable(row);
    if (variable < known || row.some((entry, i) => i > known && i <= variable && entry !== 0)) continue;
    const factor = row[variable + 1];
    const size = abs(factor);
    const pinned = inequalities.some((other) => rowsOpposite(row, other, 1) && add(row[0], other[0]) < size);
    const alone = minimal && inequalities.every((other) => other === row || sign(other[variable + 1]) !== sign(factor));
    if (!pinned && !alone) continue;
    const rest = row.slice(0, known + 1);
    return promote(problem, variable, {
      numerator: factor < 0 ? rest : addConstant(negateRow(rest), sub(size, 1)),
      denominator: size,
    });
  }
  return undefined;
}

/** Makes an unknown the next floor. */
function promote(problem: Problem, variable: number, floor: Floor): Problem {
  const { dimension } = problem.polyhedron;
  const known = knownCount(problem);
  const targets = sequence(0, dimension).with(variable, known).with(known, variable);
  const polyhedron = problem.polyhedron.remap(dimension, targets).add([], floorBounds([floor], dimension));
  return { variables: problem.variables, floors: [...problem.floors, floor], polyhedron };
}
