import { flatMap } from "../support/flat-map.ts";
import { BasicSet } from "./basic-set.ts";
import { Disjunction } from "./disjunction.ts";
import { IntegerSet } from "./integer-set.ts";
import { wherePositive } from "./lexicographic.ts";
import { Polyhedron } from "./polyhedron.ts";
import { projectPieces } from "./projection.ts";
import { QuasiAffine } from "./quasi-affine.ts";
import { lastVariable, type Row, sequence, variableRow } from "./row.ts";
import { alignParameters, mergeParameters, requireSame, Space, Tuple } from "./space.ts";
import { SpaceTable } from "./space-table.ts";
import { readOne } from "./text/read.ts";
import { UnionRelation, type UnionSet } from "./unions.ts";

/** A set of pairs of integer tuples in one space, such as `{ S[i] -> A[j] : i <= j < i + 4 }`. isl calls it a map. */
export class Relation extends Disjunction<Relation, UnionRelation> {
  static parse(text: string, file?: string): Relation {
    const { space, pieces } = readOne(text, "relation", file);
    return new Relation(space, pieces);
  }

  static empty(space: Space): Relation {
    return new Relation(space, []);
  }

  static universe(space: Space): Relation {
    return new Relation(space, [BasicSet.universe(space.variables)]);
  }

  /** The union of polyhedra over the space's parameters, inputs and outputs. */
  static fromPolyhedra(space: Space, polyhedra: readonly Polyhedron[]): Relation {
    return new Relation(space, polyhedra.map(BasicSet.fromPolyhedron));
  }

  static identity(parameters: readonly string[], tuple: Tuple): Relation {
    const space = new Space(parameters, tuple, tuple);
    return Relation.fromPolyhedra(space, [
      Polyhedron.of(
        space.variables,
        distances(space).map(({ row }) => row),
        [],
      ),
    ]);
  }

  /** Relates each tuple to all that come after it in lexicographic order. */
  static lexLess(parameters: readonly string[], tuple: Tuple): Relation {
    const space = new Space(parameters, tuple, tuple);
    return new Relation(space, wherePositive(BasicSet.universe(space.variables), distances(space)));
  }

  /** Relates every point of `domain` to every point of `range`. */
  static between(domain: IntegerSet, range: IntegerSet): Relation {
    return Relation.universe(new Space([], domain.tuple, range.tuple))
      .intersectDomain(domain)
      .intersectRange(range);
  }

  protected make(space: Space, pieces: readonly BasicSet[]): Relation {
    return new Relation(space, pieces);
  }

  protected parse(text: string): Relation {
    return Relation.parse(text);
  }

  toUnion(): UnionRelation {
    return new UnionRelation([this]);
  }

  /** The same pairs under other tuples of the same total size. */
  withTuples(input: Tuple, output: Tuple): Relation {
    return new Relation(this.space.withTuples(input, output), this.pieces);
  }

  domain(): IntegerSet {
    const { parameters, input, output, firstOutput } = this.space;
    return new IntegerSet(Space.set(parameters, input), this.projected(firstOutput, output.size));
  }

  range(): IntegerSet {
    const { parameters, input, output } = this.space;
    return new IntegerSet(Space.set(parameters, output), this.projected(parameters.length, input.size));
  }

  /** The set of `[input -> output]`. */
  wrap(): IntegerSet {
    const { parameters, input, output } = this.space;
    return new IntegerSet(Space.set(parameters, Tuple.wrap(input, output)), this.pieces);
  }

  inverse(): Relation {
    const { parameters, input, output, variables } = this.space;
    const pieces = this.placed(variables, parameters.length + output.size, parameters.length);
    return new Relation(this.space.withTuples(output, input), pieces);
  }

  intersectDomain(set: IntegerSet | string): Relation;
  intersectDomain(set: UnionSet): UnionRelation;
  intersectDomain(operand: IntegerSet | UnionSet | string): Relation | UnionRelation {
    if (operand instanceof SpaceTable) return this.toUnion().intersectDomain(operand);
    const set = typeof operand === "string" ? IntegerSet.parse(operand) : operand;
    requireSame(this.space.input, set.tuple);
    return this.restrictedBy(set, 0);
  }

  intersectRange(set: IntegerSet | string): Relation;
  intersectRange(set: UnionSet): UnionRelation;
  intersectRange(operand: IntegerSet | UnionSet | string): Relation | UnionRelation {
    if (operand instanceof SpaceTable) return this.toUnion().intersectRange(operand);
    const set = typeof operand === "string" ? IntegerSet.parse(operand) : operand;
    requireSame(this.space.output, set.tuple);
    return this.restrictedBy(set, this.space.input.size);
  }

  subtractDomain(set: IntegerSet | string): Relation;
  subtractDomain(set: UnionSet): UnionRelation;
  subtractDomain(operand: IntegerSet | UnionSet | string): Relation | UnionRelation {
    if (operand instanceof SpaceTable) return this.toUnion().subtractDomain(operand);
    const set = typeof operand === "string" ? IntegerSet.parse(operand) : operand;
    return this.subtract(Relation.universe(this.space).intersectDomain(set));
  }

  subtractRange(set: IntegerSet | string): Relation;
  subtractRange(set: UnionSet): UnionRelation;
  subtractRange(operand: IntegerSet | UnionSet | string): Relation | UnionRelation {
    if (operand instanceof SpaceTable) return this.toUnion().subtractRange(operand);
    const set = typeof operand === "string" ? IntegerSet.parse(operand) : operand;
    return this.subtract(Relation.universe(this.space).intersectRange(set));
  }

  gistDomain(context: IntegerSet | string): Relation;
  gistDomain(context: UnionSet): UnionRelation;
  gistDomain(operand: IntegerSet | UnionSet | string): Relation | UnionRelation {
    if (operand instanceof SpaceTable) return this.toUnion().gistDomain(operand);
    const context = typeof operand === "string" ? IntegerSet.parse(operand) : operand;
    return this.gist(Relation.universe(this.space).intersectDomain(context));
  }

  /** Composition: from `A -> B` and `B -> C`, the relation `A -> C`. */
  applyRange(next: Relation | string): Relation;
  applyRange(next: UnionRelation): UnionRelation;
  applyRange(operand: Relation | UnionRelation | string): Relation | UnionRelation {
    if (operand instanceof SpaceTable) return this.toUnion().applyRange(operand);
    const next = typeof operand === "string" ? Relation.parse(operand) : operand;
    requireSame(this.space.output, next.space.input);
    const [first, second] = alignParameters<Relation, Relation>(this, next);
    const space = first.space.withTuples(first.space.input, second.space.output);
    const middle = sequence(space.variables, first.space.output.size);
    const total = space.variables + middle.length;
    const seconds = second.placed(total, space.variables, space.firstOutput);
    const joined = flatMap(first.placed(total, space.parameters.length, space.variables), (a) =>
      seconds.map((b) => a.intersect(b)),
    );
    return new Relation(
      space,
      projectPieces(joined, middle).filter((piece) => !piece.isEmpty()),
    );
  }

  /** From `A -> B` and `A -> C`, the relation `C -> B`. */
  applyDomain(other: Relation | string): Relation;
  applyDomain(other: UnionRelation): UnionRelation;
  applyDomain(operand: Relation | UnionRelation | string): Relation | UnionRelation {
    if (operand instanceof SpaceTable) return this.toUnion().applyDomain(operand);
    const other = typeof operand === "string" ? Relation.parse(operand) : operand;
    return other
      .inverse()
      .applyRange(this)
      .withParameters(mergeParameters(this.space.parameters, other.space.parameters));
  }

  /** The differences `output - input`. */
  deltas(): IntegerSet {
    const { parameters, input, output, variables, firstOutput } = this.space;
    requireSame(input, output);
    const images = sequence(0, variables).map((v) => {
      const row = variableRow(variables, v);
      if (v >= firstOutput) row[v + 1 - input.size] = 1;
      return QuasiAffine.fromRow(row);
    });
    return new Relation(
      new Space(parameters, input, output),
      this.pieces.map((piece) => piece.preimage(variables, images)),
    ).range();
  }

  /** From `A -> B` and `A -> C`, the relation `A -> [B -> C]`. */
  rangeProduct(other: Relation | string): Relation;
  rangeProduct(other: UnionRelation): UnionRelation;
  rangeProduct(operand: Relation | UnionRelation | string): Relation | UnionRelation {
    if (operand instanceof SpaceTable) return this.toUnion().rangeProduct(operand);
    const other = typeof operand === "string" ? Relation.parse(operand) : operand;
    requireSame(this.space.input, other.space.input);
    const [a, b] = alignParameters<Relation, Relation>(this, other);
    const space = a.space.withTuples(a.space.input, Tuple.wrap(a.space.output, b.space.output));
    const place = (part: Relation, firstOutput: number): Relation =>
      new Relation(space, part.placed(space.variables, space.parameters.length, firstOutput));
    return place(a, space.firstOutput).intersect(place(b, a.space.variables));
  }

  /** Like `rangeProduct`, with the outputs side by side in one tuple without a name. */
  flatRangeProduct(other: Relation | string): Relation;
  flatRangeProduct(other: UnionRelation): UnionRelation;
  flatRangeProduct(operand: Relation | UnionRelation | string): Relation | UnionRelation {
    if (operand instanceof SpaceTable) return this.toUnion().flatRangeProduct(operand);
    const other = typeof operand === "string" ? Relation.parse(operand) : operand;
    const product = this.rangeProduct(other);
    return product.withTuples(product.space.input, Tuple.of(product.space.output.labels));
  }

  /** From `A -> B`, the relation `[A -> B] -> A`. */
  domainMap(): Relation {
    return this.wrap().mapTo(this.space.input, 0);
  }

  /** From `A -> B`, the relation `[A -> B] -> B`. */
  rangeMap(): Relation {
    return this.wrap().mapTo(this.space.output, this.space.input.size);
  }

  /** From `A -> [B -> C]`, the relation `A -> B`. */
  rangeFactorDomain(): Relation {
    return this.uncurry().domain().unwrap();
  }

  /** From `A -> [B -> C]`, the relation `A -> C`. */
  rangeFactorRange(): Relation {
    const { input, output, firstOutput } = this.space;
    const [dropped, kept] = output.halves();
    return new Relation(this.space.withTuples(input, kept), this.projected(firstOutput, dropped.size));
  }

  /** From `[A -> B] -> C`, the relation `A -> [B -> C]`. */
  curry(): Relation {
    const [a, b] = this.space.input.halves();
    return this.withTuples(a, Tuple.wrap(b, this.space.output));
  }

  /** From `A -> [B -> C]`, the relation `[A -> B] -> C`. */
  uncurry(): Relation {
    const [b, c] = this.space.output.halves();
    return this.withTuples(Tuple.wrap(this.space.input, b), c);
  }

  /** Whether no input has two outputs. */
  isSingleValued(): boolean {
    const { firstOutput, variables, output } = this.space;
    const { size } = output;
    const givesOutput = (row: Row): boolean => lastVariable(row) >= firstOutput && lastVariable(row) < variables;
    // No two equalities of a piece have the same last variable.
    if (this.pieces.length === 1 && this.pieces[0].polyhedron.equalities.filter(givesOutput).length === size)
      return true;
    const pairs = this.rangeProduct(this);
    return pairs.pieces.every(({ polyhedron }) =>
      sequence(firstOutput, size).every((v) =>
        polyhedron.implies(variableRow(polyhedron.dimension, v).with(v + size + 1, -1)),
      ),
    );
  }

  isInjective(): boolean {
    return this.inverse().isSingleValued();
  }

  /** The pieces over `variables` variables, with the inputs and the outputs moved to the given places. */
  private placed(variables: number, firstInput: number, firstOutput: number): BasicSet[] {
    const { parameters, input, output } = this.space;
    const targets = sequence(0, parameters.length);
    for (let i = 0; i < input.size; i++) targets.push(firstInput + i);
    for (let i = 0; i < output.size; i++) targets.push(firstOutput + i);
    return this.remapped(variables, targets);
  }
}

/** `output[k] - input[k]` for each dimension. */
function distances({ parameters, input, variables, firstOutput }: Space): QuasiAffine[] {
  return sequence(0, input.size).map((k) =>
    QuasiAffine.fromRow(variableRow(variables, firstOutput + k).with(parameters.length + k + 1, -1)),
  );
}
