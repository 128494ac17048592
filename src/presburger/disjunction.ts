import { BasicSet } from "./basic-set.ts";
import { coalescePieces } from "./coalesce.ts";
import { disjointPieces, intersectPieces, isCovered, subtractPieces } from "./difference.ts";
import { enumeratePoints } from "./enumerate.ts";
import { affineHullOf, simpleHullOf } from "./hull.ts";
import { toInt } from "./int.ts";
import type { IntegerSet } from "./integer-set.ts";
import { graphOf, lexOptimum, type Sense } from "./lexicographic.ts";
import { projectPieces } from "./projection.ts";
import { type Point, sequence } from "./row.ts";
import { alignParameters, mergeParameters, requireSame, type Space, sameParameters, Tuple } from "./space.ts";
import { SpaceTable } from "./space-table.ts";
import { printDisjunctions } from "./text/print.ts";
import type { Union } from "./unions.ts";

/**
 * What sets and relations share: a union of basic sets in one space. All are immutable. Operands' parameters are
 * matched by name, and points list the parameters' values first. An operand may be text. If it is a union, so is the result.
 */
export abstract class Disjunction<Self extends Disjunction<Self, Many>, Many extends Union<Self, Many>> {
  /** Over the space's variables. They may overlap, and may be empty. */
  readonly pieces: readonly BasicSet[];

  constructor(
    readonly space: Space,
    pieces: readonly BasicSet[],
  ) {
    const present: BasicSet[] = [];
    for (const piece of pieces) {
      if (piece.variables !== space.variables)
        throw new RangeError(`the space has ${space.variables} variables, but a piece has ${piece.variables}`);
      if (!piece.polyhedron.isPlainlyEmpty()) present.push(piece);
    }
    this.pieces = present;
  }

  protected abstract make(space: Space, pieces: readonly BasicSet[]): Self;

  protected abstract parse(text: string): Self;

  /** A union with this as its one member. */
  abstract toUnion(): Many;

  private get self(): Self {
    return this as Disjunction<Self, Many> as Self;
  }

  withPieces(pieces: readonly BasicSet[]): Self {
    return this.make(this.space, pieces);
  }

  /** The same points over another list of parameters, which includes the present ones. */
  withParameters(parameters: readonly string[]): Self {
    if (sameParameters(parameters, this.space.parameters)) return this.self;
    const space = this.space.withParameters(parameters);
    return this.make(space, this.remapped(space.variables, this.space.targetsWith(parameters)));
  }

  isEmpty(): boolean {
    return this.pieces.every((piece) => piece.isEmpty());
  }

  isSubset(operand: Self | Many | string): boolean {
    if (operand instanceof SpaceTable) return this.toUnion().isSubset(operand);
    const other = typeof operand === "string" ? this.parse(operand) : operand;
    const [a, b] = this.alignedWith(other);
    return a.pieces.every((piece) => isCovered(piece, b.pieces));
  }

  isEqual(operand: Self | Many | string): boolean {
    if (operand instanceof SpaceTable) return this.toUnion().isEqual(operand);
    const other = typeof operand === "string" ? this.parse(operand) : operand;
    const [a, b] = this.alignedWith(other);
    return a.isSubset(b) && b.isSubset(a);
  }

  isDisjoint(other: Self | Many | string): boolean {
    return other instanceof SpaceTable ? other.isDisjoint(this.self) : this.intersect(other).isEmpty();
  }

  contains(point: Point): boolean {
    if (point.length !== this.space.variables)
      throw new RangeError(`a point here has ${this.space.variables} coordinates, not ${point.length}`);
    return this.pieces.some((piece) => piece.contains(point.map(toInt)));
  }

  sample(): Point | undefined {
    return this.pieces.find((piece) => !piece.isEmpty())?.sample();
  }

  /** Every point once, in lexicographic order, computed as they are asked for. */
  points(): Generator<Point> {
    return enumeratePoints(this.space.variables, this.pieces);
  }

  union(other: Self | string): Self;
  union(other: Many): Many;
  union(operand: Self | Many | string): Self | Many {
    if (operand instanceof SpaceTable) return this.toUnion().union(operand);
    const other = typeof operand === "string" ? this.parse(operand) : operand;
    const [a, b] = this.alignedWith(other);
    return a.withPieces(a.pieces.concat(b.pieces.filter((piece) => !a.pieces.includes(piece))));
  }

  intersect(other: Self | string): Self;
  intersect(other: Many): Many;
  intersect(operand: Self | Many | string): Self | Many {
    if (operand instanceof SpaceTable) return this.toUnion().intersect(operand);
    const other = typeof operand === "string" ? this.parse(operand) : operand;
    const [a, b] = this.alignedWith(other);
    return a.withPieces(intersectPieces(a.pieces, b.pieces));
  }

  intersectParameters(context: IntegerSet): Self {
    requireSame(context.space.output, Tuple.none);
    return this.restrictedBy(context, 0);
  }

  subtract(other: Self | string): Self;
  subtract(other: Many): Many;
  subtract(operand: Self | Many | string): Self | Many {
    if (operand instanceof SpaceTable) return this.toUnion().subtract(operand);
    const other = typeof operand === "string" ? this.parse(operand) : operand;
    const [a, b] = this.alignedWith(other);
    return a.withPieces(subtractPieces(a.pieces, b.pieces));
  }

  complement(): Self {
    return this.withPieces(subtractPieces([BasicSet.universe(this.space.variables)], this.pieces));
  }

  /** A simpler description that has the same points inside `context`. */
  gist(context: Self | string): Self;
  gist(context: Many): Many;
  gist(operand: Self | Many | string): Self | Many {
    if (operand instanceof SpaceTable) return this.toUnion().gist(operand);
    const context = typeof operand === "string" ? this.parse(operand) : operand;
    const [own, known] = this.alignedWith(context);
    const { variables } = own.space;
    if (known.isSubset(own) && !known.isEmpty()) return own.withPieces([BasicSet.universe(variables)]);
    const hull =
      known.pieces.length === 1 ? known.pieces[0] : BasicSet.fromPolyhedron(simpleHullOf(variables, known.pieces));
    const present =
      known.pieces.length === 1
        ? own.pieces
        : own.pieces.filter((piece) => intersectPieces([piece], known.pieces).length > 0);
    return own.withPieces(present.map((piece) => piece.gist(hull)));
  }

  gistParameters(context: IntegerSet): Self {
    return this.gist(this.withPieces([BasicSet.universe(this.space.variables)]).intersectParameters(context));
  }

  /** The same points, with each pair of pieces merged that is quickly seen to be one. */
  coalesce(): Self {
    return this.pieces.length > 1 ? this.withPieces(coalescePieces(this.pieces)) : this.self;
  }

  /** Without empty pieces and redundant constraints. */
  removeRedundant(): Self {
    return this.withPieces(this.pieces.filter((piece) => !piece.isEmpty()).map((piece) => piece.removeRedundant()));
  }

  makeDisjoint(): Self {
    return this.withPieces(disjointPieces(this.pieces));
  }

  /** The smallest affine subspace that holds every point. */
  affineHull(): Self {
    return this.withPieces([BasicSet.fromPolyhedron(affineHullOf(this.space.variables, this.pieces))]);
  }

  /** One convex piece that holds every point, bounded by shifted copies of the pieces' constraints. */
  simpleHull(): Self {
    if (this.pieces.length === 1 && this.pieces[0].floors.length === 0) return this.self;
    return this.withPieces([BasicSet.fromPolyhedron(simpleHullOf(this.space.variables, this.pieces))]);
  }

  /** For each value of the parameters and inputs, the least output. Throws `UnboundedError` if there is no least. */
  lexMin(): Self {
    return this.optimum(1);
  }

  lexMax(): Self {
    return this.optimum(-1);
  }

  /** The points that are present for some value of the named parameters, which are removed. */
  projectOutParameters(names: readonly string[]): Self {
    const { parameters } = this.space;
    const removed = sequence(0, parameters.length).filter((v) => names.includes(parameters[v]));
    const space = this.space.withParameters(parameters.filter((name) => !names.includes(name)));
    return this.make(space, projectPieces(this.pieces, removed));
  }

  toString(): string {
    return printDisjunctions(this.space.parameters, [this]);
  }

  /** @internal */
  remapped(variables: number, targets: readonly number[]): BasicSet[] {
    return this.pieces.map((piece) => piece.remap(variables, targets));
  }

  /** The pieces without `count` variables from `first` on. */
  protected projected(first: number, count: number): BasicSet[] {
    return projectPieces(this.pieces, sequence(first, count));
  }

  /** Keeps the points whose dimensions from `offset` on, not counting parameters, lie in `set`. */
  protected restrictedBy(set: IntegerSet, offset: number): Self {
    const parameters = mergeParameters(this.space.parameters, set.space.parameters);
    const own = this.withParameters(parameters);
    if (set.pieces.length === 1 && set.pieces[0].polyhedron.isUniverse()) return own;
    const targets = set.space
      .targetsWith(parameters)
      .map((target) => (target < parameters.length ? target : target + offset));
    return own.withPieces(intersectPieces(own.pieces, set.remapped(own.space.variables, targets)));
  }

  private alignedWith(other: Self): [Self, Self] {
    requireSame(this.space, other.space);
    return alignParameters(this.self, other);
  }

  private optimum(sense: Sense): Self {
    return this.withPieces(lexOptimum(this.pieces, this.space.output.size, sense).map(graphOf));
  }
}
