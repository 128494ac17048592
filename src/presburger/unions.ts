/** Sets and relations over many spaces at once. An operation pairs up the members whose tuples match. */
import type { BasicSet } from "./basic-set.ts";
import { isPlainlyInside } from "./difference.ts";
import type { Disjunction } from "./disjunction.ts";
import { IntegerSet } from "./integer-set.ts";
import { Relation } from "./relation.ts";
import type { Point } from "./row.ts";
import { mergeParameters, Space, type Tuple } from "./space.ts";
import { inputOf, type Member, outputOf, SpaceTable, spaceOf } from "./space-table.ts";
import { printDisjunctions } from "./text/print.ts";
import { readUnion } from "./text/read.ts";

/** A point of a union, with the space of the member that holds it. */
export interface UnionPoint {
  readonly space: Space;
  readonly point: Point;
}

type AnySet = UnionSet | IntegerSet | string;
type AnyRelation = UnionRelation | Relation | string;

function asUnionSet(value: AnySet): UnionSet {
  return typeof value === "string" ? UnionSet.parse(value) : value instanceof IntegerSet ? value.toUnion() : value;
}

function asUnionRelation(value: AnyRelation): UnionRelation {
  return typeof value === "string" ? UnionRelation.parse(value) : value instanceof Relation ? value.toUnion() : value;
}

export abstract class Union<M extends Disjunction<M, Self>, Self extends Union<M, Self>> extends SpaceTable<M> {
  protected abstract make(members: readonly M[], parameters: readonly string[]): Self;

  protected abstract operand(value: Self | M | string): Self;

  private get self(): Self {
    return this as Union<M, Self> as Self;
  }

  map(change: (member: M) => M): Self {
    let changed: M[] | undefined;
    for (let at = 0; at < this.members.length; at++) {
      const member = change(this.members[at]);
      if (member === this.members[at]) continue;
      changed ??= this.members.slice();
      changed[at] = member;
    }
    return changed ? this.make(changed, this.parameters) : this.self;
  }

  filter(keep: (member: M) => boolean): Self {
    return this.make(this.members.filter(keep), this.parameters);
  }

  /** The same points with `parameters` first, followed by any others that it has. */
  withParameters(parameters: readonly string[]): Self {
    return this.make(this.members, mergeParameters(parameters, this.parameters));
  }

  isSubset(operand: Self | M | string): boolean {
    const other = this.operand(operand);
    return this.members.every((member) => member.isSubset(other.get(member.space) ?? member.withPieces([])));
  }

  isEqual(operand: Self | M | string): boolean {
    const other = this.operand(operand);
    return this.isSubset(other) && other.isSubset(this.self);
  }

  isDisjoint(other: Self | M | string): boolean {
    return this.intersect(other).isEmpty();
  }

  union(operand: Self | M | string): Self {
    const other = this.operand(operand);
    return this.make(this.members.concat(other.members), mergeParameters(this.parameters, other.parameters));
  }

  intersect(other: Self | M | string): Self {
    return this.make(
      this.pairs(spaceOf, this.operand(other).members, spaceOf, (a, b) => a.intersect(b)),
      this.parameters,
    );
  }

  intersectParameters(context: IntegerSet): Self {
    return this.map((member) => member.intersectParameters(context));
  }

  subtract(operand: Self | M | string): Self {
    const other = this.operand(operand);
    return this.map((member) => {
      const removed = other.get(member.space);
      return removed === undefined ? member : member.subtract(removed);
    });
  }

  gist(context: Self | M | string): Self {
    return this.make(
      this.pairs(spaceOf, this.operand(context).members, spaceOf, (a, b) => a.gist(b)),
      this.parameters,
    );
  }

  gistParameters(context: IntegerSet): Self {
    return this.map((member) => member.gistParameters(context));
  }

  coalesce(): Self {
    return this.map((member) => member.coalesce());
  }

  affineHull(): Self {
    return this.map((member) => member.affineHull());
  }

  simpleHull(): Self {
    return this.map((member) => member.simpleHull());
  }

  lexMin(): Self {
    return this.map((member) => member.lexMin());
  }

  lexMax(): Self {
    return this.map((member) => member.lexMax());
  }

  projectOutParameters(names: readonly string[]): Self {
    if (!this.parameters.some((name) => names.includes(name))) return this.self;
    return this.make(
      this.members.map((member) => member.projectOutParameters(names)),
      this.parameters.filter((name) => !names.includes(name)),
    );
  }

  sample(): UnionPoint | undefined {
    for (const member of this.members) {
      const point = member.sample();
      if (point !== undefined) return { space: member.space, point };
    }
    return undefined;
  }

  /** Every point once, member by member, computed as they are asked for. */
  *points(): Generator<UnionPoint> {
    for (const member of this.members) for (const point of member.points()) yield { space: member.space, point };
  }

  override toString(): string {
    return printDisjunctions(this.parameters, this.members);
  }
}

/** Sets in any number of spaces, such as `{ S[i] : 0 <= i < 9; T[] }`. */
export class UnionSet extends Union<IntegerSet, UnionSet> {
  static parse(text: string, file?: string): UnionSet {
    const { parameters, members } = readUnion(text, "set", file);
    return new UnionSet(
      members.map(({ space, pieces }) => new IntegerSet(space, pieces)),
      parameters,
    );
  }

  protected make(members: readonly IntegerSet[], parameters: readonly string[]): UnionSet {
    return new UnionSet(members, parameters);
  }

  protected operand(value: AnySet): UnionSet {
    return asUnionSet(value);
  }

  /** The whole of each space that has a member. */
  universe(): UnionSet {
    return this.map(({ space }) => IntegerSet.universe(space));
  }

  /** The parameter values for which there is a point. */
  parameterSet(): IntegerSet {
    const pieces: BasicSet[] = [];
    // Most members have one and the same.
    for (const member of this.members)
      for (const piece of member.parameterSet().pieces)
        if (!pieces.some((other) => isPlainlyInside(piece, other))) pieces.push(piece);
    return new IntegerSet(Space.set(this.parameters), pieces);
  }

  apply(relation: AnyRelation): UnionSet {
    return new UnionSet(
      this.pairs(outputOf, asUnionRelation(relation).members, inputOf, (set, each) => set.apply(each)),
      this.parameters,
    );
  }

  identity(): UnionRelation {
    return new UnionRelation(
      this.members.map((member) => member.identity()),
      this.parameters,
    );
  }

  /** The relations of the members that are wrapped. */
  unwrap(): UnionRelation {
    return new UnionRelation(
      this.members.filter(({ tuple }) => tuple.nested).map((member) => member.unwrap()),
      this.parameters,
    );
  }
}

/** Relations in any number of spaces. An operation on nested tuples drops the members that have none. */
export class UnionRelation extends Union<Relation, UnionRelation> {
  static parse(text: string, file?: string): UnionRelation {
    const { parameters, members } = readUnion(text, "relation", file);
    return new UnionRelation(
      members.map(({ space, pieces }) => new Relation(space, pieces)),
      parameters,
    );
  }

  /** Relates every point of `domain` to every point of `range`. */
  static between(domain: UnionSet, range: UnionSet): UnionRelation {
    return new UnionRelation(
      domain.members.flatMap((a) => range.members.map((b) => Relation.between(a, b))),
      domain.parameters,
    );
  }

  protected make(members: readonly Relation[], parameters: readonly string[]): UnionRelation {
    return new UnionRelation(members, parameters);
  }

  protected operand(value: AnyRelation): UnionRelation {
    return asUnionRelation(value);
  }

  domain(): UnionSet {
    return this.toSets((member) => member.domain());
  }

  range(): UnionSet {
    return this.toSets((member) => member.range());
  }

  wrap(): UnionSet {
    return this.toSets((member) => member.wrap());
  }

  /** The differences within the members that relate a space to itself. */
  deltas(): UnionSet {
    return this.filter(({ space }) => space.input.key === space.output.key).toSets((member) => member.deltas());
  }

  inverse(): UnionRelation {
    return this.map((member) => member.inverse());
  }

  intersectDomain(set: AnySet): UnionRelation {
    return this.joined(inputOf, asUnionSet(set), outputOf, (a, b) => a.intersectDomain(b));
  }

  intersectRange(set: AnySet): UnionRelation {
    return this.joined(outputOf, asUnionSet(set), outputOf, (a, b) => a.intersectRange(b));
  }

  subtractDomain(operand: AnySet): UnionRelation {
    const set = asUnionSet(operand);
    return this.map((member) =>
      member.subtractDomain(set.get(member.space.input) ?? IntegerSet.empty(Space.set([], member.space.input))),
    );
  }

  subtractRange(set: AnySet): UnionRelation {
    return this.inverse().subtractDomain(set).inverse();
  }

  gistDomain(context: AnySet): UnionRelation {
    return this.joined(inputOf, asUnionSet(context), outputOf, (a, b) => a.gistDomain(b));
  }

  applyRange(next: AnyRelation): UnionRelation {
    return this.joined(outputOf, asUnionRelation(next), inputOf, (a, b) => a.applyRange(b));
  }

  applyDomain(other: AnyRelation): UnionRelation {
    return this.joined(inputOf, asUnionRelation(other), inputOf, (a, b) => a.applyDomain(b));
  }

  rangeProduct(other: AnyRelation): UnionRelation {
    return this.joined(inputOf, asUnionRelation(other), inputOf, (a, b) => a.rangeProduct(b));
  }

  flatRangeProduct(other: AnyRelation): UnionRelation {
    return this.joined(inputOf, asUnionRelation(other), inputOf, (a, b) => a.flatRangeProduct(b));
  }

  domainMap(): UnionRelation {
    return this.map((member) => member.domainMap());
  }

  rangeMap(): UnionRelation {
    return this.map((member) => member.rangeMap());
  }

  rangeFactorDomain(): UnionRelation {
    return this.nestedIn(outputOf).map((member) => member.rangeFactorDomain());
  }

  rangeFactorRange(): UnionRelation {
    return this.nestedIn(outputOf).map((member) => member.rangeFactorRange());
  }

  curry(): UnionRelation {
    return this.nestedIn(inputOf).map((member) => member.curry());
  }

  uncurry(): UnionRelation {
    return this.nestedIn(outputOf).map((member) => member.uncurry());
  }

  isSingleValued(): boolean {
    const agree = (a: Relation, b: Relation): boolean => (a === b ? a.isSingleValued() : a.rangeProduct(b).isEmpty());
    return !this.pairs(inputOf, this.members, inputOf, agree).includes(false);
  }

  isInjective(): boolean {
    return this.inverse().isSingleValued();
  }

  private nestedIn(side: (member: Relation) => Tuple): UnionRelation {
    return this.filter((member) => side(member).nested !== undefined);
  }

  private toSets(convert: (member: Relation) => IntegerSet): UnionSet {
    return new UnionSet(this.members.map(convert), this.parameters);
  }

  private joined<Other extends Member<Other>>(
    key: (own: Relation) => Tuple,
    other: SpaceTable<Other>,
    otherKey: (other: Other) => Tuple,
    join: (own: Relation, other: Other) => Relation,
  ): UnionRelation {
    return new UnionRelation(
      this.pairs(key, other.members, otherKey, join),
      mergeParameters(this.parameters, other.parameters),
    );
  }
}
