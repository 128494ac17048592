/**
 * The lexicographic dual simplex method with Gomory's cuts (Feautrier, "Parametric Integer Programming", 1988).
 *
 * Every column stays lexicographically positive in the variables, so the vertex is the least point of the
 * constraints met so far. Here a tableau's lines may be negative, until `repairLine` pivots them away.
 */

import { spend } from "../support/budget.ts";
import type { Constraints } from "./constraints.ts";
import { add, addProduct, exactDiv, floorDiv, type Int, lcm, mod, mul, neg, sub } from "./int.ts";
import {
  complementRow,
  evaluateRow,
  lastVariable,
  negateRow,
  type Point,
  type Row,
  sequence,
  variableRow,
} from "./row.ts";
import { FIRST_COLUMN, FROZEN, NON_NEGATIVE, Tableau } from "./tableau.ts";

/** Cuts settle most problems at once, but can creep while their numbers grow. After this many, branching takes over. */
const MAX_CUTS = 20;

/** Branching need not end on an unbounded polyhedron. After this many nodes the caller must use a complete method. */
const MAX_NODES = 500;

/** Whether raising `line` through column `a` moves the variables lexicographically less than through `b`. */
function movesLess(tableau: Tableau, line: Row, a: number, b: number): boolean {
  const { places, lines } = tableau;
  for (let v = 0; v < tableau.variables; v++) {
    const place = places[v];
    if (place < 0) {
      if (~place === a || ~place === b) return ~place === b;
      continue;
    }
    const first = mul(lines[place][a], line[b]);
    const second = mul(lines[place][b], line[a]);
    if (first !== second) return first < second;
  }
  return false;
}

/** Raises a line to zero at the least cost. False means that no column raises it. */
export function repairLine(tableau: Tableau, index: number): boolean {
  const line = tableau.lines[index];
  let best = -1;
  for (let j = FIRST_COLUMN; j < line.length; j++) {
    if (line[j] <= 0 || tableau.kinds[tableau.columnUnknowns[j]] === FROZEN) continue;
    if (best < 0 || movesLess(tableau, line, j, best)) best = j;
  }
  if (best >= 0) tableau.pivot(index, best);
  return best >= 0;
}

/** Adds an equality by solving it for the last of its variables, which keeps the columns positive. False if it has none. */
export function solveForLast(tableau: Tableau, row: Row): boolean {
  const unknown = tableau.kinds.length;
  const line = tableau.express(row);
  // Only equalities have been added, so every column that is not frozen is still its own variable.
  const column = line.findLastIndex(
    (entry, j) => j >= FIRST_COLUMN && entry !== 0 && tableau.kinds[tableau.columnUnknowns[j]] !== FROZEN,
  );
  if (column < 0) return false;
  tableau.pivot(tableau.addLine(line, NON_NEGATIVE), column);
  tableau.kinds[unknown] = FROZEN;
  return true;
}

/** The cut that a line with a fractional value implies, when its frozen columns are zero. */
export function gomoryCut(line: Row): Int[] {
  const cut = line.map((entry) => mod(entry, line[0]));
  cut[0] = line[0];
  cut[1] = neg(mod(neg(line[1]), line[0]));
  return cut;
}

function restoreFeasibility(tableau: Tableau): boolean {
  for (;;) {
    const negative = tableau.lines.findIndex((line) => line[1] < 0);
    if (negative < 0) return true;
    if (!repairLine(tableau, negative)) return false;
  }
}

/** For each variable, a constant lower bound that a row states outright. */
function statedLowerBounds({ dimension, equalities, inequalities }: Constraints): Point | undefined {
  const bounds = new Map<number, Int>();
  for (const row of [...inequalities, ...equalities, ...equalities.map(negateRow)]) {
    const variable = lastVariable(row);
    if (row[variable + 1] === 1 && row.every((entry, i) => entry === 0 || i === 0 || i === variable + 1))
      bounds.set(variable, neg(row[0]));
  }
  return bounds.size < dimension ? undefined : Array.from({ length: dimension }, (_, v) => bounds.get(v) ?? 0);
}

/** The least integer point, for constraints that give each variable a constant lower bound, unless the search runs long. */
export function lexMinByDualSimplex(constraints: Constraints): Point | "empty" | "undecided" {
  const origin = statedLowerBounds(constraints);
  if (origin === undefined) return "undecided";
  const shift = (row: Row): Row => row.with(0, evaluateRow(row, origin));
  const tableau = Tableau.over(constraints.dimension);
  tableau.kinds.fill(NON_NEGATIVE);
  for (const row of constraints.equalities.map(shift)) {
    if (!solveForLast(tableau, row) && tableau.express(row)[1] !== 0) return "empty";
  }
  const root = { tableau, waiting: constraints.inequalities.map(shift) };
  const least = branchAndCut(root);
  return typeof least === "string" ? least : least.map((value, v) => add(value, origin[v]));
}

interface Node {
  readonly tableau: Tableau;
  /** Rows join the tableau only once they are violated: most never are, and each one slows every pivot. */
  waiting: readonly Row[];
}

/** Always works on the node with the least vertex, so the first whole vertex is the answer. */
function branchAndCut(root: Node): Point | "empty" | "undecided" {
  const open = reachOptimum(root) ? [root] : [];
  for (let visited = 0; open.length > 0; visited++) {
    if (visited > MAX_NODES) return "undecided";
    spend(open.length);
    const node = open.reduce((a, b) => (hasLesserVertex(b.tableau, a.tableau) ? b : a));
    open.splice(open.indexOf(node), 1);
    const { tableau, waiting } = node;
    const variable = tableau.fractionalVariable();
    if (variable < 0) return tableau.vertex();
    const value = tableau.valueOf(variable);
    const atMost = variableRow(tableau.variables, variable, -1, floorDiv(value[1], value[0]));
    const lines =
      visited < MAX_CUTS ? [gomoryCut(value)] : [tableau.express(atMost), tableau.express(complementRow(atMost))];
    for (const line of lines) {
      const child = { tableau: tableau.clone(), waiting };
      child.tableau.addLine(line, NON_NEGATIVE);
      if (reachOptimum(child)) open.push(child);
    }
  }
  return "empty";
}

function hasLesserVertex(a: Tableau, b: Tableau): boolean {
  for (let v = 0; v < a.variables; v++) {
    const first = mul(a.valueOf(v)[1], b.valueOf(v)[0]);
    const second = mul(b.valueOf(v)[1], a.valueOf(v)[0]);
    if (first !== second) return first < second;
  }
  return false;
}

/** Moves to the least rational point. False when there is none. */
function reachOptimum(node: Node): boolean {
  while (restoreFeasibility(node.tableau)) {
    const before = node.waiting.length;
    node.waiting = admitViolated(node.tableau, node.waiting);
    if (node.waiting.length === before) return true;
  }
  return false;
}

/** Adds the rows that the vertex violates, and returns the others. */
function admitViolated(tableau: Tableau, rows: readonly Row[]): Row[] {
  spend(rows.length);
  let denominator: Int = 1;
  for (let v = 0; v < tableau.variables; v++) denominator = lcm(denominator, tableau.valueOf(v)[0]);
  const scaled = sequence(0, tableau.variables).map((v) => {
    const value = tableau.valueOf(v);
    return mul(value[1], exactDiv(denominator, value[0]));
  });
  return rows.filter((row) => {
    const holds = addProduct(evaluateRow(row, scaled), row[0], sub(denominator, 1)) >= 0;
    if (!holds) tableau.addLine(tableau.express(row), NON_NEGATIVE);
    return holds;
  });
}
