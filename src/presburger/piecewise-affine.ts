import { flatMap } from "../support/flat-map.ts";
import { BasicSet } from "./basic-set.ts";
import { coalescePieces } from "./coalesce.ts";
import { intersectPieces, subtractPieces } from "./difference.ts";
import { type Int, toInt } from "./int.ts";
import { IntegerSet } from "./integer-set.ts";
import { type AffinePiece, graphOf, lexOptimum, pickBetter, type Sense } from "./lexicographic.ts";
import { QuasiAffine } from "./quasi-affine.ts";
import { Relation } from "./relation.ts";
import { type Point, sequence } from "./row.ts";
import { alignParameters, requireSame, Space, sameParameters, Tuple } from "./space.ts";
import { printFunctions } from "./text/print.ts";
import { readOneFunction } from "./text/read.ts";

/**
 * A partial function from one tuple to another, quasi-affine on each of its disjoint pieces, such as
 * `{ S[i] -> [(floor(i/4)), (i mod 4)] : i >= 0 }`. It plays the parts of isl's aff, pw_aff and pw_multi_aff.
 * Arithmetic works on each output, and is defined where all its operands are.
 */
export class PiecewiseAffine {
  /** Over the space's parameters and inputs. */
  readonly pieces: readonly AffinePiece[];

  constructor(
    readonly space: Space,
    pieces: readonly AffinePiece[],
  ) {
    this.pieces = pieces.filter(({ domain }) => !domain.polyhedron.isPlainlyEmpty());
  }

  static parse(text: string, file?: string): PiecewiseAffine {
    return readOneFunction(text, file)
      .map(({ space, pieces }) => new PiecewiseAffine(space, pieces))
      .reduce((all, part) => all.union(part));
  }

  /** The function defined everywhere by forms of the space's parameters and inputs. */
  static of(space: Space, values: readonly QuasiAffine[]): PiecewiseAffine {
    return new PiecewiseAffine(space, [{ domain: BasicSet.universe(space.firstOutput), values }]);
  }

  /** The least output for each input; for a set, its least point for each value of the parameters. */
  static lexMin({ space, pieces }: Relation | IntegerSet): PiecewiseAffine {
    return new PiecewiseAffine(space, lexOptimum(pieces, space.output.size, 1));
  }

  static lexMax({ space, pieces }: Relation | IntegerSet): PiecewiseAffine {
    return new PiecewiseAffine(space, lexOptimum(pieces, space.output.size, -1));
  }

  withParameters(parameters: readonly string[]): PiecewiseAffine {
    if (sameParameters(parameters, this.space.parameters)) return this;
    const space = this.space.withParameters(parameters);
    const targets = this.space.targetsWith(parameters).slice(0, this.space.firstOutput);
    const move = ({ domain, values }: AffinePiece): AffinePiece => ({
      domain: domain.remap(space.firstOutput, targets),
      values: values.map((value) => value.remap(space.firstOutput, targets)),
    });
    return new PiecewiseAffine(space, this.pieces.map(move));
  }

  isEmpty(): boolean {
    return this.pieces.every(({ domain }) => domain.isEmpty());
  }

  isEqual(other: PiecewiseAffine): boolean {
    return this.toRelation().isEqual(other.toRelation());
  }

  /** The outputs at a point of parameters and inputs, if it is in the domain. */
  evaluate(point: Point): Point | undefined {
    if (point.length !== this.space.firstOutput)
      throw new RangeError(`this function takes ${this.space.firstOutput} values, not ${point.length}`);
    const exact = point.map(toInt);
    return this.pieces.find(({ domain }) => domain.contains(exact))?.values.map((value) => value.evaluate(exact));
  }

  domain(): IntegerSet {
    return new IntegerSet(
      Space.set(this.space.parameters, this.space.input),
      this.pieces.map(({ domain }) => domain),
    );
  }

  toRelation(): Relation {
    return new Relation(this.space, this.pieces.map(graphOf));
  }

  intersectDomain(set: IntegerSet): PiecewiseAffine {
    requireSame(this.space.input, set.tuple);
    const [own, allowed] = alignParameters<PiecewiseAffine, IntegerSet>(this, set);
    const parts = allowed.pieces.length > 1 ? allowed.makeDisjoint().pieces : allowed.pieces;
    return own.mapDomains((domain) => intersectPieces([domain], parts));
  }

  /** The same function inside `context`, with simpler domains. */
  gist(context: IntegerSet): PiecewiseAffine {
    const [own, known] = alignParameters<PiecewiseAffine, IntegerSet>(this, context);
    requireSame(this.space.input, context.tuple);
    const simpler = own.mapDomains((domain) => known.withPieces([domain]).gist(known).pieces);
    // Outside the context the simpler domains may overlap.
    const domains = simpler.pieces.map(({ domain }) => domain);
    return simpler.mapDomains((domain, i) => subtractPieces([domain], domains.slice(0, i)));
  }

  /** Merges the domains of pieces whose values are written alike. */
  coalesce(): PiecewiseAffine {
    if (this.pieces.length < 2) return this;
    const groups: { domains: BasicSet[]; values: readonly QuasiAffine[] }[] = [];
    for (const { domain, values } of this.pieces) {
      const group = groups.find((other) =>
        other.values.every((value, i) => value.subtract(values[i]).row.every((entry) => entry === 0)),
      );
      if (group === undefined) groups.push({ domains: [domain], values });
      else group.domains.push(domain);
    }
    return new PiecewiseAffine(
      this.space,
      flatMap(groups, ({ domains, values }) => coalescePieces(domains).map((domain) => ({ domain, values }))),
    );
  }

  /** One of the outputs, as a function. */
  output(index: number): PiecewiseAffine {
    if (!(index >= 0 && index < this.space.output.size))
      throw new RangeError(`${this.space.output.key} has no dimension ${index}`);
    const pieces = this.pieces.map(({ domain, values }) => ({ domain, values: [values[index]] }));
    return new PiecewiseAffine(this.space.withTuples(this.space.input, Tuple.of(1)), pieces);
  }

  /** Our outputs followed by the other's, in a tuple without a name. */
  concat(other: PiecewiseAffine): PiecewiseAffine {
    return this.zip(other, Tuple.of(this.space.output.size + other.space.output.size), (a, b) => a.concat(b));
  }

  /** `this + factor * other` */
  add(other: PiecewiseAffine, factor: Int = 1): PiecewiseAffine {
    requireSame(this.space, other.space);
    return this.zip(other, this.space.output, (a, b) => a.map((value, i) => value.add(b[i], toInt(factor))));
  }

  subtract(other: PiecewiseAffine): PiecewiseAffine {
    return this.add(other, -1);
  }

  addConstant(constant: Int): PiecewiseAffine {
    return this.mapValues((value) => value.addConstant(toInt(constant)));
  }

  scale(factor: Int): PiecewiseAffine {
    return this.mapValues((value) => value.scale(toInt(factor)));
  }

  floorDiv(divisor: Int): PiecewiseAffine {
    return this.mapValues((value) => value.floorDiv(toInt(divisor)));
  }

  mod(divisor: Int): PiecewiseAffine {
    return this.mapValues((value) => value.mod(toInt(divisor)));
  }

  /** The lexicographically smaller of the two. */
  min(other: PiecewiseAffine): PiecewiseAffine {
    return this.intersectDomain(other.domain()).better(other.intersectDomain(this.domain()), 1);
  }

  max(other: PiecewiseAffine): PiecewiseAffine {
    return this.intersectDomain(other.domain()).better(other.intersectDomain(this.domain()), -1);
  }

  /** Defined where either is. Where both are, it is the lexicographically smaller. */
  union(other: PiecewiseAffine): PiecewiseAffine {
    return this.better(other, 1);
  }

  /** Where every output is zero. */
  zeroSet(): IntegerSet {
    return this.domain().withPieces(this.pieces.map(({ domain, values }) => domain.where(values, [])));
  }

  /** Where no output is negative. */
  nonNegativeSet(): IntegerSet {
    return this.domain().withPieces(this.pieces.map(({ domain, values }) => domain.where([], values)));
  }

  /** Composition: `x -> this(inner(x))`. */
  pullback(inner: PiecewiseAffine): PiecewiseAffine {
    requireSame(this.space.input, inner.space.output);
    const [outer, first] = alignParameters<PiecewiseAffine, PiecewiseAffine>(this, inner);
    const variables = first.space.firstOutput;
    const parameters = sequence(0, first.space.parameters.length).map((v) => QuasiAffine.variable(variables, v));
    const pieces = flatMap(first.pieces, (piece) => {
      const images = parameters.concat(piece.values);
      return outer.pieces.map(({ domain, values }) => ({
        domain: piece.domain.intersect(domain.preimage(variables, images)),
        values: values.map((value) => value.compose(variables, images)),
      }));
    });
    return new PiecewiseAffine(
      first.space.withTuples(first.space.input, outer.space.output),
      pieces.filter(({ domain }) => !domain.isEmpty()),
    );
  }

  /** The inputs whose output lies in `set`. */
  preimage(set: IntegerSet): IntegerSet {
    const indicator = new PiecewiseAffine(
      set.space.withTuples(set.tuple, Tuple.of(0)),
      set.pieces.map((domain) => ({ domain, values: [] })),
    );
    return indicator.pullback(this).domain();
  }

  mapValues(change: (value: QuasiAffine) => QuasiAffine): PiecewiseAffine {
    return new PiecewiseAffine(
      this.space,
      this.pieces.map(({ domain, values }) => ({ domain, values: values.map(change) })),
    );
  }

  toString(): string {
    return printFunctions(this.space.parameters, [this]);
  }

  private mapDomains(change: (domain: BasicSet, index: number) => readonly BasicSet[]): PiecewiseAffine {
    return new PiecewiseAffine(
      this.space,
      flatMap(this.pieces, ({ domain, values }, i) => change(domain, i).map((part) => ({ domain: part, values }))),
    );
  }

  private better(other: PiecewiseAffine, sense: Sense): PiecewiseAffine {
    requireSame(this.space, other.space);
    const [a, b] = alignParameters<PiecewiseAffine, PiecewiseAffine>(this, other);
    return new PiecewiseAffine(a.space, pickBetter(a.pieces, b.pieces, sense));
  }

  private zip(
    other: PiecewiseAffine,
    output: Tuple,
    join: (a: readonly QuasiAffine[], b: readonly QuasiAffine[]) => QuasiAffine[],
  ): PiecewiseAffine {
    requireSame(this.space.input, other.space.input);
    const [first, second] = alignParameters<PiecewiseAffine, PiecewiseAffine>(this, other);
    const pieces = flatMap(first.pieces, (a) =>
      flatMap(second.pieces, (b) =>
        intersectPieces([a.domain], [b.domain]).map((domain) => ({ domain, values: join(a.values, b.values) })),
      ),
    );
    return new PiecewiseAffine(first.space.withTuples(first.space.input, output), pieces);
  }
}
