/**
 * Finding an integer point, or proving that there is none.
 *
 * A few steps of branch and bound settle almost every case. The rest go to a complete method: solve the equalities
 * over the integers, split off the unbounded directions, and branch on thin directions of what remains
 * (Verdoolaege, "isl: An Integer Set Library for the Polyhedral Model", 2010).
 */

import { withDefaultBudget } from "../support/budget.ts";
import { thinDirection } from "./basis-reduction.ts";
import { type Constraints, simplifyConstraints } from "./constraints.ts";
import { variableImages } from "./floors.ts";
import { add, ceilDiv, floorDiv, type Int, neg, sub } from "./int.ts";
import { columnEchelon, fixLeading, solveEqualities } from "./lattice.ts";
import {
  addConstant,
  complementRow,
  composeRow,
  evaluateRow,
  negateRow,
  type Point,
  type Row,
  variableRow,
} from "./row.ts";
import { Tableau } from "./tableau.ts";

/** How many nodes branch and bound may visit before the complete method takes over. */
const QUICK_NODES = 48;

/** Adds constraints to a tableau, skipping the given numbers of each kind. Undefined when no rational point is left. */
export function loadTableau(
  tableau: Tableau,
  constraints: Constraints,
  equalitiesDone = 0,
  inequalitiesDone = 0,
): Tableau | undefined {
  const { equalities, inequalities } = constraints;
  for (let i = equalitiesDone; i < equalities.length; i++) if (!tableau.addEquality(equalities[i])) return undefined;
  for (let i = inequalitiesDone; i < inequalities.length; i++)
    if (!tableau.addInequality(inequalities[i])) return undefined;
  return tableau;
}

/** An integer point of the constraints, given their tableau. */
export function findPoint(constraints: Constraints, tableau: Tableau): Point | undefined {
  const found = branchAndBound(tableau, QUICK_NODES);
  return found === "undecided" ? withDefaultBudget(() => searchLattice(constraints)) : found;
}

export function branchAndBound(root: Tableau, nodeLimit: number): Point | undefined | "undecided" {
  const pending: { parent: Tableau; bound: Row }[] = [];
  let tableau: Tableau | undefined = root;
  for (let nodes = 0; nodes < nodeLimit; nodes++) {
    if (tableau !== undefined) {
      // Floors come last, and fixing one usually fixes much else.
      let variable = root.variables - 1;
      while (variable >= 0 && tableau.isWhole(variable)) variable--;
      if (variable < 0) return tableau.vertex();
      const value = tableau.valueOf(variable);
      const atMost = variableRow(root.variables, variable, -1, floorDiv(value[1], value[0]));
      pending.push({ parent: tableau, bound: atMost }, { parent: tableau, bound: complementRow(atMost) });
    }
    const next = pending.pop();
    if (next === undefined) return undefined;
    tableau = next.parent.clone();
    if (!tableau.addInequality(next.bound)) tableau = undefined;
  }
  return "undecided";
}

/** The complete method. Each level of recursion has fewer variables. */
function searchLattice(constraints: Constraints): Point | undefined {
  const simple = simplifyConstraints(constraints);
  if (simple === undefined) return undefined;
  if (simple.equalities.length === 0) return searchInequalities(simple.dimension, simple.inequalities);
  const lattice = solveEqualities(simple.dimension, simple.equalities);
  if (lattice === undefined) return undefined;
  const { dimension, images } = lattice;
  const point = solve(
    dimension,
    simple.inequalities.map((row) => composeRow(row, dimension, images)),
  );
  return point && images.map((image) => evaluateRow(image, point));
}

function solve(dimension: number, inequalities: readonly Row[]): Point | undefined {
  const simple = simplifyConstraints({ dimension, equalities: [], inequalities });
  const tableau = simple && loadTableau(Tableau.over(dimension), simple);
  return simple && tableau && findPoint(simple, tableau);
}

function tableauOf(dimension: number, inequalities: readonly Row[]): Tableau | undefined {
  return loadTableau(Tableau.over(dimension), { dimension, equalities: [], inequalities });
}

/**
 * The rows that are zero on the whole recession cone bound a polytope in some of the directions. Above any of its
 * points lies a cone of full dimension in the other directions, and that always holds an integer point.
 */
function searchInequalities(dimension: number, inequalities: readonly Row[]): Point | undefined {
  const cone = tableauOf(
    dimension,
    inequalities.map((row) => row.with(0, 0)),
  );
  const bounded = inequalities.map((_, i) => !cone?.canReachOne(dimension + i));
  const { rows, images, rank } = columnEchelon(
    dimension,
    inequalities.filter((_, i) => bounded[i]),
  );
  if (rank === dimension)
    return searchPolytope(
      dimension,
      inequalities.filter((_, i) => bounded[i]),
    );
  const base = solve(
    rank,
    rows.map((row) => row.slice(0, rank + 1)),
  );
  if (base === undefined) return undefined;
  const open = inequalities
    .filter((_, i) => !bounded[i])
    .map((row) => fixLeading(composeRow(row, dimension, images), base));
  const rest = tableauOf(dimension - rank, open.map(leaveRoomToRoundUp))?.vertex(ceilDiv);
  return rest && images.map((image) => evaluateRow(image, base.concat(rest)));
}

/** Any rational point of the result, rounded up, satisfies the given inequality. */
function leaveRoomToRoundUp(row: Row): Row {
  return addConstant(
    row,
    row.reduce<Int>((sum, entry, i) => (i > 0 && entry < 0 ? add(sum, entry) : sum), 0),
  );
}

/** The whole values that `direction` takes on a polytope. */
interface Span {
  readonly direction: Row;
  readonly first: Int;
  readonly last: Int;
}

function spanAlong(polytope: Tableau, direction: Row): Span {
  const low = polytope.minimise(direction);
  const high = polytope.minimise(negateRow(direction));
  if (low === undefined || high === undefined) throw new Error("a polytope is bounded");
  return { direction, first: ceilDiv(low[1], low[0]), last: floorDiv(neg(high[1]), high[0]) };
}

/** An axis or a face's normal with at most two whole values, or else what basis reduction finds. */
function thinSpan(polytope: Tableau, inequalities: readonly Row[]): Span {
  let best: Span | undefined;
  for (const direction of variableImages(polytope.variables).concat(inequalities)) {
    const span = spanAlong(polytope, direction);
    if (span.last <= span.first) return span;
    if (sub(span.last, span.first) === 1) best ??= span;
  }
  return best ?? spanAlong(polytope, thinDirection(polytope.variables, inequalities));
}

function searchPolytope(dimension: number, inequalities: readonly Row[]): Point | undefined {
  const tableau = tableauOf(dimension, inequalities);
  if (tableau === undefined) return undefined;
  if (dimension === 0) return [];
  const { direction, first, last } = thinSpan(tableau, inequalities);
  // From the middle outwards, because the slices near the ends are the smallest.
  let value = floorDiv(add(first, last), 2);
  for (let step = 1; value >= first && value <= last; step++) {
    const point = searchLattice({ dimension, equalities: [addConstant(direction, neg(value))], inequalities });
    if (point !== undefined) return point;
    value = step % 2 === 1 ? add(value, step) : sub(value, step);
  }
  return undefined;
}
