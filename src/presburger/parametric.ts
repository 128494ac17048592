/**
 * The lexicographic minimum of some variables as a function of the others
 * (Feautrier, "Parametric Integer Programming", 1988).
 *
 * This is the dual simplex method with the parameters as frozen columns, so a line's value is an affine form of
 * them. Where its sign depends on the parameters, the problem splits; a cut adds a floor to the parameters.
 * Unknowns of either sign become non-negative by adding a "big parameter", larger than and divisible by any number.
 */
import { spend } from "../support/budget.ts";
import { BasicSet, defineFloors } from "./basic-set.ts";
import { gomoryCut, repairLine, solveForLast } from "./dual-simplex.ts";
import { extendPoint, type Floor, FloorList } from "./floors.ts";
import { add, type Int, mod, neg, sub } from "./int.ts";
import { Polyhedron } from "./polyhedron.ts";
import { QuasiAffine } from "./quasi-affine.ts";
import {
  complementRow,
  divideRow,
  evaluateRow,
  lastVariable,
  negateRow,
  type Point,
  type Row,
  sequence,
} from "./row.ts";
import { FIRST_COLUMN, FROZEN, NON_NEGATIVE, Tableau } from "./tableau.ts";

/** A polyhedron over `variables` variables, then their `floors`, then the unknowns. */
export interface Problem {
  readonly variables: number;
  readonly floors: readonly Floor[];
  readonly polyhedron: Polyhedron;
}

export interface Solution {
  readonly domain: BasicSet;
  /** Undefined for an unknown that has no lower bound. */
  readonly values: readonly (QuasiAffine | undefined)[];
}

/** The least values of the first `wanted` unknowns, on disjoint domains that cover all where there are any. */
export function solveParametric(problem: Problem, wanted: number): Solution[] {
  const solutions: Solution[] = [];
  const pending = [Branch.root(problem)];
  for (let branch = pending.pop(); branch !== undefined; branch = pending.pop()) {
    if (branch.solve(pending)) solutions.push(branch.solution(wanted));
  }
  return solutions;
}

/** The tableau's variables are the unknowns, the big parameter and the parameters; new floors follow in its columns. */
class Branch {
  private constructor(
    private readonly tableau: Tableau,
    /** The index in a line of the big parameter. The other parameters follow it. */
    private readonly big: number,
    private readonly list: FloorList,
    private context: Polyhedron,
    /** Lines known to be non-negative throughout the context. */
    private readonly settled: Set<Row>,
    /** Points of the context met so far. They answer most questions about signs without a search. */
    private samples: Point[],
  ) {}

  static root({ variables, floors, polyhedron }: Problem): Branch {
    const known = variables + floors.length;
    const unknowns = polyhedron.dimension - known;
    const tableau = Tableau.over(polyhedron.dimension + 1);
    tableau.kinds.fill(NON_NEGATIVE).fill(FROZEN, unknowns);
    const shifted = (row: Row): Row => {
      const own = row.slice(known + 1);
      return [row[0], ...own, own.reduce(sub, 0), ...row.slice(1, known + 1)];
    };
    const isKnown = (row: Row): boolean => lastVariable(row) < known;
    const knownRows = (rows: readonly Row[]): Row[] => rows.filter(isKnown).map((row) => row.slice(0, known + 1));
    // In echelon form, an equality that mentions an unknown can be solved for one.
    const { equalities, inequalities } = polyhedron.simplify();
    for (const row of equalities) if (!isKnown(row)) solveForLast(tableau, shifted(row));
    for (const row of inequalities) if (!isKnown(row)) tableau.addLine(tableau.express(shifted(row)), NON_NEGATIVE);
    const list = new FloorList(variables, floors);
    const context = defineFloors(Polyhedron.universe(variables), list).add(
      knownRows(equalities),
      knownRows(inequalities),
    );
    return new Branch(tableau, FIRST_COLUMN + unknowns, list, context, new Set(), []);
  }

  /** Runs to the optimum of a part of the context, leaving the other parts in `pending`. False when there is none. */
  solve(pending: Branch[]): boolean {
    while (this.isInhabited()) {
      const negative = this.negativeLine(pending);
      if (negative >= 0) {
        if (!repairLine(this.tableau, negative)) return false;
      } else if (!this.isInhabited()) return false;
      else if (!this.cut()) return true;
    }
    return false;
  }

  solution(wanted: number): Solution {
    const values = sequence(0, wanted).map((unknown) => {
      const line = this.tableau.valueOf(unknown);
      return line[this.big] === line[0]
        ? QuasiAffine.over(this.list, divideRow(this.valueOf(line), line[0]))
        : undefined;
    });
    return { domain: BasicSet.withFloors(this.list.floors, this.context), values };
  }

  /** The numerator of a line's value, without the big parameter, as a row of the context. */
  private valueOf(line: Row): Int[] {
    const value = line.slice(this.big);
    value[0] = line[1];
    return value;
  }

  private withValue(line: Row, value: Row): Row {
    return [line[0], value[0], ...line.slice(FIRST_COLUMN, this.big + 1), ...value.slice(1)];
  }

  private hasColumn(line: Row, test: (entry: Int) => boolean): boolean {
    const { kinds, columnUnknowns } = this.tableau;
    for (let j = FIRST_COLUMN; j < this.big; j++) if (test(line[j]) && kinds[columnUnknowns[j]] !== FROZEN) return true;
    return false;
  }

  /** A line to pivot on, or -1 once all are non-negative. It narrows the context until one of the two is so. */
  private negativeLine(pending: Branch[]): number {
    const { lines } = this.tableau;
    const plain = lines.findIndex(
      (line) => line[this.big] < 0 || (line[this.big] === 0 && line[1] < 0 && lastVariable(line) < this.big),
    );
    if (plain >= 0) return plain;
    const open = sequence(0, lines.length).filter(
      (i) => lines[i][this.big] === 0 && lastVariable(lines[i]) >= this.big,
    );
    // Where nothing can raise a line, there are solutions only where it is non-negative already.
    for (const i of open)
      if (!this.hasColumn(lines[i], (entry) => entry > 0) && !this.isSettled(lines[i])) this.assume(lines[i]);
    while (this.isInhabited()) {
      const unsettled = open.filter((i) => !this.isSettled(lines[i]));
      const negative = unsettled.find((i) => this.holds(negateRow(this.valueOf(lines[i]))));
      if (negative !== undefined || unsettled.length === 0) return negative ?? -1;
      const line = lines[unsettled[0]];
      const list = new FloorList(this.list.variables, this.list.floors);
      const other = new Branch(this.tableau.clone(), this.big, list, this.context, new Set(this.settled), this.samples);
      other.narrow([], [complementRow(this.valueOf(line))]);
      pending.push(other);
      this.assume(line);
    }
    return -1;
  }

  private isInhabited(): boolean {
    return this.samples.length > 0 || !this.context.isEmpty();
  }

  private isSettled(line: Row): boolean {
    if (!this.settled.has(line) && this.holds(this.valueOf(line))) this.settled.add(line);
    return this.settled.has(line);
  }

  private assume(line: Row): void {
    this.narrow([], [this.valueOf(line)]);
    this.settled.add(line);
  }

  private narrow(equalities: readonly Row[], inequalities: readonly Row[]): void {
    const added = Polyhedron.of(this.context.dimension, equalities, inequalities);
    this.context = this.context.intersect(added);
    this.samples = this.samples.filter((point) => added.contains(point));
  }

  /** Whether `row >= 0` throughout the context. */
  private holds(row: Row): boolean {
    spend(this.samples.length);
    if (this.samples.some((point) => evaluateRow(row, point) < 0)) return false;
    const exception = this.context.counterexample(row);
    if (exception !== undefined) this.samples.push(exception);
    return exception === undefined;
  }

  /** Takes a step towards making the first fractional unknown whole. False when all are. */
  private cut(): boolean {
    const { tableau, list } = this;
    const index = tableau.places.slice(0, this.big - FIRST_COLUMN).find((place) => {
      const line = tableau.lines[place];
      return place >= 0 && line[0] !== 1 && this.valueOf(line).some((entry) => mod(entry, line[0]) !== 0);
    });
    if (index === undefined) return false;
    const denominator = tableau.lines[index][0];
    const negated = negateRow(this.valueOf(tableau.lines[index]));
    // What the value lacks of a multiple of its denominator.
    const shortfall = list.combine(neg(denominator), list.floor(negated, denominator), 1, negated);
    for (let added = this.context.dimension; added < list.dimension; added++) tableau.addFrozenColumn();
    this.samples = this.samples.map((point) => extendPoint(point, list.floors.slice(point.length - list.variables)));
    this.context = defineFloors(this.context, list);
    const line = tableau.lines[index];
    if (!this.hasColumn(line, (entry) => mod(entry, denominator) !== 0)) this.narrow([shortfall], []);
    else if (!this.holds(negateRow(shortfall))) {
      tableau.addLine(this.withValue(gomoryCut(line).with(this.big, 0), negateRow(shortfall)), NON_NEGATIVE);
      return true;
    }
    tableau.lines[index] = this.withValue(
      line,
      this.valueOf(line).map((entry, i) => add(entry, shortfall[i])),
    );
    return true;
  }
}
