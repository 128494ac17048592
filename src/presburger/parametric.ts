/**
 * The lexicographic minimum of some variables as a function of the others
 * (Feautrier, "Parametric Integer Programming", 1988).
 *
 * This is the dual simplex method with the parameters as frozen columns, so a line's value is an affine form of
 * them. Where its sign depends on the parameters, the problem splits; a cut adds a floor to the parameters.
 * Unknowns of either sign become non-negative by adding a "big parameter", larger than and divisible by any number.
 */
import { BasicSet, defineFloors } from "./basic-set.ts";
import { gomoryCut, repairLine, solveForLast } from "./dual-simplex.ts";
import { type Floor, FloorList } from "./floors.ts";
import { add, type Int, mod, neg, sub } from "./int.ts";
import { Polyhedron } from "./polyhedron.ts";
import { QuasiAffine } from "./quasi-affine.ts";
import { complementRow, divideRow, lastVariable, negateRow, type Row, sequence } from "./row.ts";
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
    return new Branch(tableau, FIRST_COLUMN + unknowns, list, context, new Set());
  }

  /** Runs to the optimum of a part of the context, leaving the other parts in `pending`. False when there is none. */
  solve(pending: Branch[]): boolean {
    while (!this.context.isEmpty()) {
      const negative = this.negativeLine(pending);
      if (negative >= 0) {
        if (!repairLine(this.tableau, negative)) return false;
      } else if (this.context.isEmpty()) return false;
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
    for (;;) {
      let undecided = -1;
      for (let i = 0; i < lines.length; i++) {
        const line = lines[i];
        if (line[this.big] > 0 || lastVariable(line) < this.big || this.settled.has(line)) continue;
        const value = this.valueOf(line);
        if (!this.hasColumn(line, (entry) => entry > 0)) {
          // Nothing can raise it, so there are solutions only where it is non-negative already.
          if (!this.context.implies(value)) this.context = this.context.addInequality(value);
          if (this.context.isEmpty()) return -1;
          this.settled.add(line);
          undecided = -1;
          i = -1;
        } else if (this.context.implies(value)) this.settled.add(line);
        else if (this.context.implies(negateRow(value))) return i;
        else if (undecided < 0) undecided = i;
      }
      if (undecided < 0) return -1;
      const value = this.valueOf(lines[undecided]);
      const list = new FloorList(this.list.variables, this.list.floors);
      pending.push(
        new Branch(
          this.tableau.clone(),
          this.big,
          list,
          this.context.addInequality(complementRow(value)),
          new Set(this.settled),
        ),
      );
      this.context = this.context.addInequality(value);
      this.settled.add(lines[undecided]);
    }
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
    this.context = defineFloors(this.context, list);
    const line = tableau.lines[index];
    if (!this.hasColumn(line, (entry) => mod(entry, denominator) !== 0))
      this.context = this.context.addEquality(shortfall);
    else if (!this.context.implies(negateRow(shortfall))) {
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
