import { BasicSet, defineFloors } from "./basic-set.ts";
import { Disjunction } from "./disjunction.ts";
import { FloorList } from "./floors.ts";
import { type Int, neg } from "./int.ts";
import { graphOf } from "./lexicographic.ts";
import type { Optimum, Polyhedron } from "./polyhedron.ts";
import { QuasiAffine } from "./quasi-affine.ts";
import { Relation } from "./relation.ts";
import { sequence } from "./row.ts";
import { Space, Tuple } from "./space.ts";
import { SpaceTable } from "./space-table.ts";
import { readOne } from "./text/read.ts";
import { type UnionRelation, UnionSet } from "./unions.ts";

/** A set of integer tuples in one space, such as `[n] -> { S[i, j] : 0 <= j <= i < n }`. */
export class IntegerSet extends Disjunction<IntegerSet, UnionSet> {
  static parse(text: string, file?: string): IntegerSet {
    const { space, pieces } = readOne(text, "set", file);
    return new IntegerSet(space, pieces);
  }

  static empty(space: Space): IntegerSet {
    return new IntegerSet(space, []);
  }

  static universe(space: Space): IntegerSet {
    return new IntegerSet(space, [BasicSet.universe(space.variables)]);
  }

  /** The union of polyhedra over the space's parameters and dimensions. */
  static fromPolyhedra(space: Space, polyhedra: readonly Polyhedron[]): IntegerSet {
    return new IntegerSet(space, polyhedra.map(BasicSet.fromPolyhedron));
  }

  protected make(space: Space, pieces: readonly BasicSet[]): IntegerSet {
    return new IntegerSet(space, pieces);
  }

  protected parse(text: string): IntegerSet {
    return IntegerSet.parse(text);
  }

  toUnion(): UnionSet {
    return new UnionSet([this]);
  }

  get tuple(): Tuple {
    return this.space.output;
  }

  /** The same points under another tuple of the same size. */
  withTuple(tuple: Tuple): IntegerSet {
    return new IntegerSet(Space.set(this.space.parameters, tuple), this.pieces);
  }

  /** The parameter values for which the set has a point. */
  parameterSet(): IntegerSet {
    return new IntegerSet(Space.set(this.space.parameters), this.projected(this.space.firstOutput, this.tuple.size));
  }

  /** Removes `count` dimensions from `first` on. The result's tuple has no name. */
  projectOut(first: number, count: number): IntegerSet {
    const { parameters } = this.space;
    if (first < 0 || count < 0 || first + count > this.tuple.size)
      throw new RangeError(`${this.tuple.key} has no ${count} dimensions from ${first} on`);
    const tuple = Tuple.of(this.tuple.labels.toSpliced(first, count));
    return new IntegerSet(Space.set(parameters, tuple), this.projected(parameters.length + first, count));
  }

  /** The image under the relation. */
  apply(relation: Relation | string): IntegerSet;
  apply(relation: UnionRelation): UnionSet;
  apply(operand: Relation | UnionRelation | string): IntegerSet | UnionSet {
    if (operand instanceof SpaceTable) return this.toUnion().apply(operand);
    const relation = typeof operand === "string" ? Relation.parse(operand) : operand;
    return relation.intersectDomain(this).range();
  }

  /** The relation `A -> B` of a set of `[A -> B]`. */
  unwrap(): Relation {
    return new Relation(this.space.withTuples(...this.tuple.halves()), this.pieces);
  }

  /** Relates each point to itself. */
  identity(): Relation {
    return this.mapTo(this.tuple, 0);
  }

  /** Relates each point to its dimensions from `first` on, as `tuple`. @internal */
  mapTo(tuple: Tuple, first: number): Relation {
    const { parameters, variables } = this.space;
    const values = sequence(parameters.length + first, tuple.size).map((v) => QuasiAffine.variable(variables, v));
    return new Relation(
      new Space(parameters, this.tuple, tuple),
      this.pieces.map((domain) => graphOf({ domain, values })),
    );
  }

  /** The set of `[this -> other]`. */
  product(other: IntegerSet): IntegerSet {
    return Relation.between(this, other).wrap();
  }

  /** The least value of a form of the space's variables, over all points and parameter values. */
  minimum(form: QuasiAffine): Optimum {
    let best: Int | "empty" = "empty";
    for (const piece of this.pieces) {
      const list = new FloorList(piece.variables, piece.floors);
      const row = form.rowIn(list);
      const least = defineFloors(piece.polyhedron, list).minimum(row);
      if (least === "unbounded") return least;
      if (least !== "empty" && (best === "empty" || least < best)) best = least;
    }
    return best;
  }

  maximum(form: QuasiAffine): Optimum {
    const least = this.minimum(form.scale(-1));
    return typeof least === "string" ? least : neg(least);
  }
}
