/**
 * A conjunction of constraints on positional variables and on floor divisions of them.
 *
 * There are no existential variables: projection turns them into floors at once. So every basic set can be
 * negated constraint by constraint, and each of its points is exactly one integer point of its polyhedron.
 */
import type { Constraints } from "./constraints.ts";
import { eliminationGrowth, eliminationIsExact } from "./elimination.ts";
import { extendPoint, type Floor, FloorList, floorBounds, pruneFloors, sameFloors, variableImages } from "./floors.ts";
import { Polyhedron } from "./polyhedron.ts";
import type { QuasiAffine } from "./quasi-affine.ts";
import { cancel, lastVariable, negateRow, type Point, type Row, rowsEqual, sequence } from "./row.ts";

const NO_FLOORS: readonly Floor[] = [];

/** Rewriting floors can reveal equalities that allow more of it. It is only cosmetic, so it may stop early. */
const TIDYING_ROUNDS = 4;

export class BasicSet {
  private constructor(
    readonly variables: number,
    readonly floors: readonly Floor[],
    /** Over the variables and then the floors. It implies the floors' definitions. */
    readonly polyhedron: Polyhedron,
  ) {}

  static fromPolyhedron(polyhedron: Polyhedron): BasicSet {
    return new BasicSet(polyhedron.dimension, NO_FLOORS, polyhedron.simplify());
  }

  static universe(variables: number): BasicSet {
    return BasicSet.fromPolyhedron(Polyhedron.universe(variables));
  }

  static empty(variables: number): BasicSet {
    return BasicSet.fromPolyhedron(Polyhedron.empty(variables));
  }

  /** From rows over the list's variables and floors. The floors' definitions need not be among them. */
  static over(
    list: FloorList,
    equalities: readonly Row[],
    inequalities: readonly Row[],
    rounds = TIDYING_ROUNDS,
  ): BasicSet {
    const { variables } = list;
    if (list.floors.length === 0) return BasicSet.fromPolyhedron(Polyhedron.of(variables, equalities, inequalities));
    const { floors, shrink } = pruneFloors(variables, list.floors, equalities.concat(inequalities));
    const dimension = variables + floors.length;
    const polyhedron = Polyhedron.of(
      dimension,
      equalities.map(shrink),
      inequalities.map(shrink).concat(floorBounds(floors, dimension)),
    );
    return BasicSet.withFloors(floors.slice(), polyhedron, rounds);
  }

  /** From a polyhedron whose last variables are `floors`, and which implies their definitions. */
  static withFloors(floors: readonly Floor[], polyhedron: Polyhedron, rounds = TIDYING_ROUNDS): BasicSet {
    const variables = polyhedron.dimension - floors.length;
    const set = new BasicSet(variables, floors, polyhedron.simplify());
    if (floors.length === 0) return set;
    if (set.polyhedron.isPlainlyEmpty()) return BasicSet.empty(variables);
    return (rounds > 0 ? set.substitutedInFloors(rounds - 1) : undefined) ?? set.withoutNeedlessFloor(rounds) ?? set;
  }

  /** The constraints without those that merely define a floor. */
  conditions(): Constraints {
    const { polyhedron } = this;
    if (this.floors.length === 0) return polyhedron;
    const { dimension, equalities } = polyhedron;
    const bounds = floorBounds(this.floors, dimension);
    return {
      dimension,
      equalities,
      inequalities: polyhedron.inequalities.filter((row) => !bounds.some((bound) => rowsEqual(bound, row))),
    };
  }

  /** The conditions as rows of `list`, where our variables are `images` (by default, the list's own). */
  conditionsIn(list: FloorList, images?: readonly Row[]): Constraints {
    const { equalities, inequalities } = this.conditions();
    const all = images === undefined && this.floors.length === 0 ? undefined : list.adopt(this.floors, images);
    const move = (row: Row): Row => (all === undefined ? list.pad(row) : list.compose(row, all));
    return { dimension: list.dimension, equalities: equalities.map(move), inequalities: inequalities.map(move) };
  }

  /** This set's polyhedron and the other's conditions, both over the floors of the two. */
  align(other: BasicSet): { list: FloorList; own: Polyhedron; theirs: Constraints } {
    const list = new FloorList(this.variables, this.floors);
    const theirs = sameFloors(this.floors, other.floors) ? other.conditions() : other.conditionsIn(list);
    return { list, own: defineFloors(this.polyhedron, list), theirs };
  }

  isEmpty(): boolean {
    return this.polyhedron.isEmpty();
  }

  sample(): Point | undefined {
    return this.polyhedron.sample()?.slice(0, this.variables);
  }

  contains(point: Point): boolean {
    return this.polyhedron.contains(extendPoint(point, this.floors));
  }

  involves(variable: number): boolean {
    return this.polyhedron.involves(variable) || this.floors.some((floor) => floor.numerator[variable + 1] !== 0);
  }

  intersect(other: BasicSet): BasicSet {
    if (other.polyhedron.isUniverse()) return this;
    if (this.polyhedron.isUniverse()) return other;
    if (this.floors.length + other.floors.length === 0)
      return BasicSet.fromPolyhedron(this.polyhedron.intersect(other.polyhedron));
    const { list, own, theirs } = this.align(other);
    return BasicSet.withFloors(list.floors, own.add(theirs.equalities, theirs.inequalities));
  }

  /** Adds `form = 0` for each of the first list and `form >= 0` for each of the second. */
  where(zero: readonly QuasiAffine[], nonNegative: readonly QuasiAffine[]): BasicSet {
    const { floors, polyhedron, rows } = this.withForms(zero.concat(nonNegative));
    return BasicSet.withFloors(floors, polyhedron.add(rows.slice(0, zero.length), rows.slice(zero.length)));
  }

  /** This set's polyhedron and some forms as rows, over the floors of them all. @internal */
  withForms(forms: readonly QuasiAffine[]): { floors: readonly Floor[]; polyhedron: Polyhedron; rows: Row[] } {
    const list = new FloorList(this.variables, this.floors);
    const rows = forms.map((form) => form.rowIn(list)).map((row) => list.pad(row));
    return { floors: list.floors, polyhedron: defineFloors(this.polyhedron, list), rows };
  }

  /** Moves variable `v` to `targets[v]` of `variables`. Two with one target become equal; -1 fixes one at zero. */
  remap(variables: number, targets: readonly number[]): BasicSet {
    if (variables === this.variables && targets.every((target, v) => target === v)) return this;
    if (this.floors.length === 0) return BasicSet.fromPolyhedron(this.polyhedron.remap(variables, targets));
    return this.substitute(new FloorList(variables), variableImages(variables, targets));
  }

  insertVariables(at: number, count: number): BasicSet {
    return this.remap(this.variables + count, sequence(0, at).concat(sequence(at + count, this.variables - at)));
  }

  /** The points `y` of `variables` new variables for which `x[v] = images[v](y)` is in this set. */
  preimage(variables: number, images: readonly QuasiAffine[]): BasicSet {
    const list = new FloorList(variables);
    return this.substitute(
      list,
      images.map((image) => image.rowIn(list)),
    );
  }

  removeRedundant(): BasicSet {
    const polyhedron = this.polyhedron.removeRedundant();
    return polyhedron === this.polyhedron ? this : BasicSet.withFloors(this.floors, polyhedron);
  }

  /** A set with few constraints that has the same points as this one inside `context`. */
  gist(context: BasicSet): BasicSet {
    const { list, own, theirs } = context.align(this);
    const { equalities, inequalities } = Polyhedron.of(list.dimension, theirs.equalities, theirs.inequalities).gist(
      own,
    );
    return BasicSet.over(list, equalities, inequalities);
  }

  /** A polyhedron over the variables alone that contains this set. */
  withoutFloors(): Polyhedron {
    return this.floors.length === 0
      ? this.polyhedron
      : this.polyhedron.projectOut(this.variables, this.floors.length).polyhedron;
  }

  private substitute(list: FloorList, images: readonly Row[]): BasicSet {
    const { equalities, inequalities } = this.conditionsIn(list, images);
    return BasicSet.over(list, equalities, inequalities);
  }

  /** Uses the equalities that give a variable or a floor outright, if any floor is affected. */
  private substitutedInFloors(rounds: number): BasicSet | undefined {
    const { variables, floors, polyhedron } = this;
    const solved = new Map<number, Row>();
    for (const row of polyhedron.equalities)
      if (row[lastVariable(row) + 1] === 1) solved.set(lastVariable(row) + 1, row);
    const affects = (index: number): boolean =>
      index > variables || floors.some((floor) => floor.numerator[index] !== 0);
    if (![...solved.keys()].some(affects)) return undefined;
    const list = new FloorList(variables);
    const images = variableImages(variables);
    for (const { numerator, denominator } of floors) {
      const own = solved.get(numerator.length);
      let row = own === undefined ? numerator : negateRow(own.slice(0, numerator.length));
      for (const [index, equality] of solved)
        if (index < row.length) row = cancel(row, equality.slice(0, row.length), index);
      images.push(list.floor(list.compose(row, images), own === undefined ? denominator : 1));
    }
    const move = (row: Row): Row => list.compose(row, images);
    return BasicSet.over(list, polyhedron.equalities.map(move), polyhedron.inequalities.map(move), rounds);
  }

  /** Eliminates a floor that no other needs, where that is exact and adds no rows: `floor(i/4) <= 2` is `i <= 11`. */
  private withoutNeedlessFloor(rounds: number): BasicSet | undefined {
    const { variables, floors, polyhedron } = this;
    for (let k = floors.length - 1; k >= 0; k--) {
      const variable = variables + k;
      if (floors.some((floor, j) => j > k && floor.numerator[variable + 1] !== 0)) continue;
      if (!eliminationIsExact(polyhedron, variable) || eliminationGrowth(polyhedron, variable) > 0) continue;
      const rest = floors
        .toSpliced(k, 1)
        .map(({ numerator, denominator }) => ({ numerator: numerator.toSpliced(variable + 1, 1), denominator }));
      return BasicSet.withFloors(rest, polyhedron.projectOut(variable, 1).polyhedron, rounds);
    }
    return undefined;
  }
}

/** Extends a polyhedron over the first of the list's variables and floors with the remaining floors. */
export function defineFloors(polyhedron: Polyhedron, list: FloorList): Polyhedron {
  const added = list.dimension - polyhedron.dimension;
  if (added === 0) return polyhedron;
  return polyhedron
    .insertVariables(polyhedron.dimension, added)
    .add([], floorBounds(list.floors.slice(-added), list.dimension));
}
