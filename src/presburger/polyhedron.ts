/**
 * The integer points of a conjunction of affine constraints, over variables known only by position.
 *
 * A polyhedron is immutable. It remembers its simplex tableau and a point once it has them, and one made from it by
 * adding constraints starts from both: asking many questions of one base costs a few pivots each.
 */
import { spend, withDefaultBudget } from "../support/budget.ts";
import { hasRoom, sharedEqualities } from "./affine-hull.ts";
import {
  type Constraints,
  halfSpacesOf,
  isOnlyBound,
  pushEquality,
  pushInequality,
  reduceBy,
  simplifyConstraints,
} from "./constraints.ts";
import { lexMinByDualSimplex } from "./dual-simplex.ts";
import { cheapestVariable, eliminateVariable, eliminationOnlyDrops, occursIn } from "./elimination.ts";
import { guessPoint } from "./guess.ts";
import { add, ceilDiv, floorDiv, type Int, neg, sub } from "./int.ts";
import {
  addConstant,
  canonicalRow,
  combineRows,
  complementRow,
  composeRow,
  constantRow,
  evaluateRow,
  lastVariable,
  negateRow,
  type Point,
  padRow,
  type Row,
  remapRow,
  rowsEqual,
  rowsOpposite,
  sequence,
  variableRow,
} from "./row.ts";
import { branchAndBound, findPoint, loadTableau } from "./sample.ts";
import { Tableau } from "./tableau.ts";

/** The result of an integer optimisation. */
export type Optimum<T = Int> = T | "unbounded" | "empty";

export interface Shadow {
  readonly polyhedron: Polyhedron;
  /** True promises that each integer point of the shadow lies under an integer point. False promises nothing. */
  readonly exact: boolean;
}

const NO_ROWS: readonly Row[] = [];

/** Of the rows that were last added to a tableau, which is used up, those that the rest do not imply. */
function neededRows(loaded: Tableau, rows: readonly Row[], isSure: readonly boolean[]): Row[] {
  const first = loaded.kinds.length - rows.length;
  let tableau = loaded;
  const needed: Row[] = [];
  for (let i = rows.length - 1; i >= 0; i--) {
    const relaxed = i < isSure.length && isSure[i] ? undefined : tableau.withoutRedundant(first + i);
    if (relaxed === undefined) needed.push(rows[i]);
    else tableau = relaxed;
  }
  return needed.reverse();
}

export class Polyhedron implements Constraints {
  /** For these two, undefined is "not computed yet" and null is "there is none". */
  private tableau: Tableau | null | undefined = undefined;
  private point: Point | null | undefined = undefined;
  private simplified = false;
  /** Whether `removeRedundant` would find nothing. */
  private minimal = false;

  private constructor(
    readonly dimension: number,
    /** Each is `row = 0`, in lowest terms. */
    readonly equalities: readonly Row[],
    /** Each is `row >= 0`, tightened. */
    readonly inequalities: readonly Row[],
    /** A polyhedron whose rows begin ours, kept until its tableau has been used. */
    private base: Polyhedron | undefined,
  ) {}

  /** Rows are `[constant, x0, x1, ...]`. They are kept, not copied, and must not be changed afterwards. */
  static of(dimension: number, equalities: readonly Row[], inequalities: readonly Row[]): Polyhedron {
    return Polyhedron.universe(dimension).add(equalities, inequalities);
  }

  static universe(dimension: number): Polyhedron {
    return new Polyhedron(dimension, NO_ROWS, NO_ROWS, undefined);
  }

  /** Its one constraint is `-1 >= 0`. */
  static empty(dimension: number): Polyhedron {
    const result = new Polyhedron(dimension, NO_ROWS, [constantRow(dimension, -1)], undefined);
    result.tableau = result.point = null;
    result.simplified = true;
    return result;
  }

  /** From rows that are known to be simplified. */
  private static simple(dimension: number, equalities: readonly Row[], inequalities: readonly Row[]): Polyhedron {
    const result = new Polyhedron(dimension, equalities, inequalities, undefined);
    result.simplified = true;
    return result;
  }

  private static simplifying(constraints: Constraints): Polyhedron {
    const simple = simplifyConstraints(constraints);
    if (simple === undefined) return Polyhedron.empty(constraints.dimension);
    return Polyhedron.simple(simple.dimension, simple.equalities, simple.inequalities);
  }

  add(equalities: readonly Row[], inequalities: readonly Row[]): Polyhedron {
    const check = (row: Row): Row => this.checked(row);
    return this.append(equalities.map(check), inequalities.map(check));
  }

  /** `add`, for rows known to be well formed. */
  private append(equalities: readonly Row[], inequalities: readonly Row[]): Polyhedron {
    const { dimension } = this;
    if (this.point === null) return Polyhedron.empty(dimension);
    if (equalities.length + inequalities.length === 0) return this;
    spend(equalities.length + inequalities.length);
    const allEqualities = this.equalities.slice();
    const allInequalities = this.inequalities.slice();
    for (const row of equalities) if (!pushEquality(allEqualities, row)) return Polyhedron.empty(dimension);
    for (const row of inequalities) if (!pushInequality(allInequalities, row)) return Polyhedron.empty(dimension);
    return new Polyhedron(dimension, allEqualities, allInequalities, this.tableau || this.point ? this : this.base);
  }

  addEquality(row: Row): Polyhedron {
    return this.append([this.checked(row)], NO_ROWS);
  }

  addInequality(row: Row): Polyhedron {
    return this.append(NO_ROWS, [this.checked(row)]);
  }

  intersect(other: Polyhedron): Polyhedron {
    if (other.dimension !== this.dimension)
      throw new RangeError(`${this.dimension} variables do not match ${other.dimension}`);
    return this.append(other.equalities, other.inequalities);
  }

  /** Moves variable `v` to `targets[v]` of `dimension` variables. Two with one target become equal; -1 fixes one at zero. */
  remap(dimension: number, targets: readonly number[]): Polyhedron {
    const move = (row: Row): Row => remapRow(row, dimension, targets);
    if (!this.simplified || this.point === null) return this.mapRows(dimension, move);
    // Variables that keep their order, or that only change places among inequalities, leave the rows simplified.
    let last = -1;
    let isInOrder = true;
    for (let v = 0; v < this.dimension; v++) {
      const target = targets[v];
      if (target > last) last = target;
      else if (target < 0 ? this.involves(v) : targets.indexOf(target) < v) return this.mapRows(dimension, move);
      else isInOrder &&= target < 0;
    }
    spend(this.equalities.length + this.inequalities.length);
    const result = new Polyhedron(dimension, this.equalities.map(move), this.inequalities.map(move), undefined);
    result.simplified = isInOrder || this.equalities.length === 0;
    result.minimal = result.simplified && this.minimal;
    return result;
  }

  /** Adds `count` unconstrained variables before variable `at`. */
  insertVariables(at: number, count: number): Polyhedron {
    if (count === 0) return this;
    return this.remap(this.dimension + count, sequence(0, at).concat(sequence(at + count, this.dimension - at)));
  }

  /** The points `[x, forms(x)]`. Each new equality has a last variable of its own, so nothing else needs simplifying. @internal */
  graphOf(forms: readonly Row[]): Polyhedron {
    const simple = this.simplify();
    const dimension = this.dimension + forms.length;
    if (simple.point === null) return Polyhedron.empty(dimension);
    spend(simple.equalities.length + simple.inequalities.length + forms.length);
    const pad = (row: Row): Row => padRow(row, dimension);
    const equalities = simple.equalities.map(pad);
    for (let k = 0; k < forms.length; k++) {
      const tie = combineRows(1, variableRow(dimension, this.dimension + k), -1, forms[k]);
      pushEquality(equalities, reduceBy(tie, simple.equalities));
    }
    return Polyhedron.simple(dimension, equalities, simple.inequalities.map(pad));
  }

  /** The points `y` of `dimension` variables for which `x[v] = images[v](y)` is a point of this polyhedron. */
  preimage(dimension: number, images: readonly Row[]): Polyhedron {
    return this.mapRows(dimension, (row) => composeRow(row, dimension, images));
  }

  involves(variable: number): boolean {
    return occursIn(this, variable);
  }

  contains(point: Point): boolean {
    return this.holdsAt(point, 0, 0);
  }

  /** Whether it is already known to be empty. This does no work. */
  isPlainlyEmpty(): boolean {
    return this.point === null;
  }

  isUniverse(): boolean {
    return this.equalities.length + this.inequalities.length === 0;
  }

  /** All constraints as inequalities: an equality gives two. */
  halfSpaces(): readonly Row[] {
    return halfSpacesOf(this);
  }

  /** Cheap: solves each equality for its last variable, substitutes it everywhere, and merges parallel inequalities. */
  simplify(): Polyhedron {
    return this.simplified ? this : this.sameAs(Polyhedron.simplifying(this));
  }

  isEmpty(): boolean {
    return this.sample() === undefined;
  }

  /** Some integer point, if there is one. */
  sample(): Point | undefined {
    this.search(findPoint);
    return this.point ?? undefined;
  }

  /** Whether so many nodes of branch and bound prove it empty. False promises nothing. */
  isQuicklyEmpty(nodeLimit: number): boolean {
    this.search((_, tableau) => branchAndBound(tableau, nodeLimit));
    return this.point === null;
  }

  private search(method: (constraints: Constraints, tableau: Tableau) => Point | undefined | "undecided"): void {
    if (this.point !== undefined) return;
    const { base } = this;
    if (base?.point && this.holdsAt(base.point, base.equalities.length, base.inequalities.length)) {
      this.point = base.point;
      return;
    }
    if (this.simplified && this.tableau === undefined && base === undefined) this.point = guessPoint(this);
    if (this.point !== undefined) return;
    const tableau = this.relaxation();
    const found = tableau && method(this, tableau);
    if (found !== "undecided") this.point = found ?? null;
  }

  /** Whether `row >= 0` at every integer point. */
  implies(row: Row): boolean {
    return this.counterexample(row) === undefined;
  }

  /** The same within so many nodes of branch and bound. False promises nothing. @internal */
  quicklyImplies(row: Row, nodeLimit: number): boolean {
    if (this.point && evaluateRow(row, this.point) < 0) return false;
    const tableau = this.states(row) ? undefined : this.relaxation();
    if (tableau === undefined) return true;
    // The rational optimum needs no copy of the tableau, and nearly always decides.
    const least = tableau.minimise(row);
    if (least === undefined) return false;
    if (ceilDiv(least[1], least[0]) >= 0) return true;
    return tableau.fractionalVariable() >= 0 && this.append(NO_ROWS, [complementRow(row)]).isQuicklyEmpty(nodeLimit);
  }

  /** An integer point where the form is negative, if there is one. */
  counterexample(form: Row): Point | undefined {
    const row = this.checked(form);
    if (this.point && evaluateRow(row, this.point) < 0) return this.point;
    if (this.states(row) || this.relaxation() === undefined) return undefined;
    return this.append(NO_ROWS, [complementRow(row)]).sample();
  }

  /** Whether one constraint alone shows that `row >= 0`. This is cheap, and false promises nothing. */
  states(row: Row): boolean {
    const { equalities, inequalities } = this;
    for (let i = 0; i < inequalities.length; i++)
      if (rowsEqual(inequalities[i], row, 1) && inequalities[i][0] <= row[0]) return true;
    for (let i = 0; i < equalities.length; i++) {
      const own = equalities[i];
      if (rowsEqual(own, row, 1) ? own[0] <= row[0] : rowsOpposite(own, row, 1) && neg(own[0]) <= row[0]) return true;
    }
    return false;
  }

  impliesEquality(row: Row): boolean {
    return this.implies(row) && this.implies(negateRow(row));
  }

  /** Whether each constraint of `other` is stated here. This is cheap, and false promises nothing. @internal */
  statesAll(other: Constraints): boolean {
    const { equalities, inequalities } = other;
    for (let i = 0; i < inequalities.length; i++) if (!this.states(inequalities[i])) return false;
    for (let i = 0; i < equalities.length; i++)
      if (!this.equalities.some((own) => rowsEqual(own, equalities[i]))) return false;
    return true;
  }

  isSubsetOf(other: Constraints): boolean {
    return (
      other.equalities.every((row) => this.impliesEquality(row)) && other.inequalities.every((row) => this.implies(row))
    );
  }

  /** The least value of an affine form at an integer point. */
  minimum(form: Row): Optimum {
    const row = this.checked(form);
    const tableau = this.relaxation();
    if (tableau === undefined) return "empty";
    const relaxed = tableau.minimise(row);
    if (relaxed !== undefined && tableau.fractionalVariable() < 0) return floorDiv(relaxed[1], relaxed[0]);
    const start = this.sample();
    if (start === undefined) return "empty";
    if (relaxed === undefined) return "unbounded";
    let low = ceilDiv(relaxed[1], relaxed[0]);
    let high = evaluateRow(row, start);
    // The optimum is usually at the rational bound or close to it, so the probes gallop away from there.
    for (let reach: Int = 0; low < high; reach = add(add(reach, reach), 1)) {
      const half = floorDiv(sub(high, low), 2);
      const probe = add(low, reach < half ? reach : half);
      const better = this.addInequality(addConstant(negateRow(row), probe)).sample();
      if (better === undefined) low = add(probe, 1);
      else high = evaluateRow(row, better);
    }
    return high;
  }

  /** No integer point is below this. Undefined when nothing bounds the form, or there is no point. @internal */
  relaxedMinimum(row: Row): Int | undefined {
    const relaxed = this.relaxation()?.minimise(row);
    return relaxed && ceilDiv(relaxed[1], relaxed[0]);
  }

  maximum(row: Row): Optimum {
    const least = this.minimum(negateRow(row));
    return typeof least === "string" ? least : neg(least);
  }

  /** The lexicographically least integer point. Fastest when each variable has a row `x >= constant`. */
  lexMin(): Optimum<Point> {
    if (this.point === null) return "empty";
    const quick = lexMinByDualSimplex(this);
    if (quick !== "undecided") return quick;
    let rest: Polyhedron = this;
    for (let v = 0; v < this.dimension; v++) {
      const least = rest.minimum(variableRow(this.dimension, v));
      if (typeof least === "string") return least;
      rest = rest.addEquality(variableRow(this.dimension, v, 1, neg(least)));
    }
    return rest.sample() ?? "empty";
  }

  /** Simplified, with each inequality that cannot reach 1 over the rationals made an equality. */
  detectEqualities(): Polyhedron {
    return this.withEqualitiesFound().simple;
  }

  /** With the result's `freshTableau`, if that had to be made. */
  private withEqualitiesFound(): { simple: Polyhedron; tableau?: Tableau | undefined } {
    const simple = this.simplify();
    if (hasRoom(simple)) return { simple, tableau: undefined };
    const tableau = simple.freshTableau();
    if (tableau === undefined) return { simple: Polyhedron.empty(this.dimension), tableau };
    const first = simple.dimension + simple.equalities.length;
    const flat = simple.inequalities.filter((_, i) => !tableau.canReachOne(first + i));
    if (flat.length === 0) return { simple, tableau };
    const found = simple.add(flat, NO_ROWS).withEqualitiesFound();
    return { simple: this.sameAs(found.simple), tableau: found.tableau };
  }

  /** All the equalities that hold at every integer point, and nothing else. */
  affineHull(): Polyhedron {
    return Polyhedron.affineHullOf(this.dimension, [this]);
  }

  /** The equalities between the first `dimension` variables that hold throughout all the polyhedra. */
  static affineHullOf(dimension: number, polyhedra: readonly Polyhedron[]): Polyhedron {
    const [first] = polyhedra;
    if (polyhedra.length === 1 && first.dimension === dimension && first.simplified && hasRoom(first)) {
      return Polyhedron.simple(dimension, first.equalities, NO_ROWS);
    }
    if (polyhedra.some((one) => one.equalities.length === 0 && one.simplified && hasRoom(one)))
      return Polyhedron.universe(dimension);
    const equalities = sharedEqualities(dimension, polyhedra);
    return equalities === undefined
      ? Polyhedron.empty(dimension)
      : Polyhedron.of(dimension, equalities, NO_ROWS).simplify();
  }

  /** With implicit equalities made explicit, and without the inequalities that the others keep above -1. */
  removeRedundant(): Polyhedron {
    const result = this.minimal ? this : this.withoutRedundant();
    result.minimal = true;
    return result;
  }

  private withoutRedundant(): Polyhedron {
    const { simple, tableau } = this.withEqualitiesFound();
    if (simple.point === null) return simple;
    const { inequalities } = simple;
    const isSure = inequalities.map((row) => isOnlyBound(row, inequalities));
    if (!isSure.includes(false)) return simple;
    const loaded = tableau ?? simple.freshTableau();
    if (loaded === undefined) return Polyhedron.empty(this.dimension);
    const needed = neededRows(loaded, inequalities, isSure);
    if (needed.length === simple.inequalities.length) return simple;
    return this.sameAs(Polyhedron.simple(this.dimension, simple.equalities, needed));
  }

  /** A polyhedron with few constraints that has the same points as this one inside `context`. */
  gist(context: Polyhedron): Polyhedron {
    const { dimension } = this;
    if (this.isUniverse()) return this;
    const both = context.intersect(this).detectEqualities();
    if (both.isEmpty()) return Polyhedron.empty(dimension);
    const known = context.detectEqualities();
    const equalities: Row[] = [];
    let inside = known;
    for (const row of both.equalities) {
      if (inside.impliesEquality(row)) continue;
      equalities.push(reduceBy(row, known.equalities));
      inside = inside.addEquality(row);
    }
    const own = Polyhedron.simplifying({ dimension, equalities: both.equalities, inequalities: this.inequalities });
    const needed = inside.neededOf(own.inequalities) ?? NO_ROWS;
    return Polyhedron.of(
      dimension,
      equalities,
      needed.filter((row) => !inside.implies(row)),
    );
  }

  /** The rational shadow along the variables, tightened. They keep their columns, and are unconstrained in it. */
  eliminate(variables: readonly number[]): Shadow {
    return withDefaultBudget(() => {
      let polyhedron = this.eliminateExactly(variables);
      let exact = true;
      for (;;) {
        const next = cheapestVariable(polyhedron, variables, false);
        if (next === undefined) return { polyhedron, exact: exact || polyhedron.point === null };
        polyhedron = polyhedron.withoutVariable(next).eliminateExactly(variables);
        exact = false;
      }
    });
  }

  /** Eliminates as many of the variables as can go without adding an integer point. */
  eliminateExactly(variables: readonly number[]): Polyhedron {
    return withDefaultBudget(() => {
      let polyhedron = this.withoutDefined(variables);
      for (;;) {
        const next = cheapestVariable(polyhedron, variables, true);
        if (next === undefined) return polyhedron;
        polyhedron = polyhedron.withoutVariable(next);
      }
    });
  }

  /** Eliminates `count` variables from `first` on, and removes their columns. */
  projectOut(first: number, count: number): Shadow {
    const { polyhedron, exact } = this.eliminate(sequence(first, count));
    return { polyhedron: polyhedron.withoutColumns(sequence(first, count)), exact };
  }

  /** Removes variables that occur in no row. @internal */
  withoutColumns(variables: readonly number[]): Polyhedron {
    const targets = sequence(0, this.dimension);
    for (let i = 0; i < variables.length; i++) targets[variables[i]] = -1;
    let kept = 0;
    for (let v = 0; v < targets.length; v++) if (targets[v] >= 0) targets[v] = kept++;
    return this.remap(kept, targets);
  }

  /** In echelon form an equality's last variable occurs nowhere else, so one that gives it outright can simply go. */
  private withoutDefined(variables: readonly number[]): Polyhedron {
    if (!this.simplified || this.equalities.length === 0) return this;
    const binding = this.equalities.filter((row) => {
      const last = lastVariable(row);
      return row[last + 1] !== 1 || !variables.includes(last);
    });
    return binding.length < this.equalities.length
      ? Polyhedron.simple(this.dimension, binding, this.inequalities)
      : this;
  }

  private withoutVariable(variable: number): Polyhedron {
    if (this.simplified && eliminationOnlyDrops(this, variable)) {
      const rest = (rows: readonly Row[]): Row[] => rows.filter((row) => row[variable + 1] === 0);
      spend(this.equalities.length + this.inequalities.length);
      return Polyhedron.simple(this.dimension, rest(this.equalities), rest(this.inequalities));
    }
    const shadow = Polyhedron.simplifying(eliminateVariable(this, variable));
    return shadow.inequalities.length > this.inequalities.length ? shadow.removeRedundant() : shadow;
  }

  /** Those of `rows` that neither this polyhedron nor the other needed ones imply. Undefined when all together are empty. */
  private neededOf(rows: readonly Row[]): Row[] | undefined {
    const start = this.relaxation()?.clone();
    if (start === undefined) return undefined;
    return rows.every((row) => start.addInequality(row)) ? neededRows(start, rows, []) : undefined;
  }

  /** The remembered tableau. Its users may move it to another vertex, but add nothing to it. */
  private relaxation(): Tableau | undefined {
    if (this.tableau === undefined) {
      let { base } = this;
      while (base?.base !== undefined && base.tableau === undefined) base = base.base;
      const inherited = base?.relaxation();
      if (base === undefined) this.tableau = this.freshTableau() ?? null;
      else
        this.tableau =
          (inherited && loadTableau(inherited.clone(), this, base.equalities.length, base.inequalities.length)) ?? null;
      this.base = undefined;
      if (this.tableau === null) this.point = null;
    }
    return this.tableau ?? undefined;
  }

  /** A tableau whose unknowns are the variables, the equalities and the inequalities, in that order. */
  private freshTableau(): Tableau | undefined {
    return loadTableau(Tableau.over(this.dimension), this);
  }

  private holdsAt(point: Point, firstEquality: number, firstInequality: number): boolean {
    const { equalities, inequalities } = this;
    for (let i = firstEquality; i < equalities.length; i++) if (evaluateRow(equalities[i], point) !== 0) return false;
    for (let i = firstInequality; i < inequalities.length; i++)
      if (evaluateRow(inequalities[i], point) < 0) return false;
    return true;
  }

  /** Passes what is known of our points on to another description of them. */
  private sameAs(other: Polyhedron): Polyhedron {
    if (this.point === null) return Polyhedron.empty(this.dimension);
    if (other.point === undefined) other.point = this.point;
    return other;
  }

  private mapRows(dimension: number, change: (row: Row) => Row): Polyhedron {
    if (this.point === null) return Polyhedron.empty(dimension);
    return Polyhedron.universe(dimension).append(this.equalities.map(change), this.inequalities.map(change));
  }

  private checked(row: Row): Row {
    if (row.length === this.dimension + 1) return canonicalRow(row);
    throw new RangeError(`a row over ${this.dimension} variables has ${this.dimension + 1} entries, not ${row.length}`);
  }
}
