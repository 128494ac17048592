import type { Int } from "./int.ts";
import { PiecewiseAffine } from "./piecewise-affine.ts";
import type { Tuple } from "./space.ts";
import { inputOf, outputOf, SpaceTable, spaceOf } from "./space-table.ts";
import { printFunctions } from "./text/print.ts";
import { type RawFunction, type RawUnion, readFunctionList, readFunctions } from "./text/read.ts";
import { UnionRelation, UnionSet } from "./unions.ts";

/** Functions on any number of spaces, such as `{ S[i, j] -> [(i + j)]; T[i] -> [(i)] }`. */
export class UnionAffine extends SpaceTable<PiecewiseAffine> {
  static parse(text: string, file?: string): UnionAffine {
    return fromRaw(readFunctions(text, file));
  }

  /** Reads `[{ S[i] -> [(i)] }, { S[i] -> [(0)] }]`, a band's schedule: functions with one output each. */
  static parseList(text: string, file?: string): { name: string | undefined; members: UnionAffine[] } {
    const { name, members } = readFunctionList(text, file);
    return { name, members: members.map(fromRaw) };
  }

  /** The text that `parseList` reads. */
  static printList(members: readonly UnionAffine[], name = ""): string {
    const parameters = [...new Set(members.flatMap((member) => member.parameters))];
    const bodies = members.map((member) => printFunctions([], member.withParameters(parameters).members));
    return `${parameters.length > 0 ? `[${parameters.join(", ")}] -> ` : ""}${name}[${bodies.join(", ")}]`;
  }

  /** The first member that takes the tuple as its input. */
  on(input: Tuple): PiecewiseAffine | undefined {
    return this.members.find(({ space }) => space.input.key === input.key);
  }

  withParameters(parameters: readonly string[]): UnionAffine {
    return new UnionAffine(this.members, parameters);
  }

  map(change: (member: PiecewiseAffine) => PiecewiseAffine): UnionAffine {
    return new UnionAffine(this.members.map(change), this.parameters);
  }

  domain(): UnionSet {
    return new UnionSet(
      this.members.map((member) => member.domain()),
      this.parameters,
    );
  }

  toRelation(): UnionRelation {
    return new UnionRelation(
      this.members.map((member) => member.toRelation()),
      this.parameters,
    );
  }

  intersectDomain(set: UnionSet): UnionAffine {
    return new UnionAffine(
      this.pairs(inputOf, set.members, outputOf, (a, b) => a.intersectDomain(b)),
      this.parameters,
    );
  }

  union(other: UnionAffine): UnionAffine {
    return new UnionAffine(this.members.concat(other.members), this.parameters);
  }

  /** `this + factor * other` */
  add(other: UnionAffine, factor: Int = 1): UnionAffine {
    return new UnionAffine(
      this.pairs(spaceOf, other.members, spaceOf, (a, b) => a.add(b, factor)),
      this.parameters,
    );
  }

  /** Our outputs followed by the other's. */
  concat(other: UnionAffine): UnionAffine {
    return new UnionAffine(
      this.pairs(inputOf, other.members, inputOf, (a, b) => a.concat(b)),
      this.parameters,
    );
  }

  /** Composition: `x -> this(inner(x))`. */
  pullback(inner: UnionAffine): UnionAffine {
    return new UnionAffine(
      this.pairs(inputOf, inner.members, outputOf, (a, b) => a.pullback(b)),
      this.parameters,
    );
  }

  /** The inputs whose output lies in `set`. */
  preimage(set: UnionSet): UnionSet {
    return new UnionSet(
      this.pairs(outputOf, set.members, outputOf, (a, b) => a.preimage(b)),
      this.parameters,
    );
  }

  override toString(): string {
    return printFunctions(this.parameters, this.members);
  }
}

function fromRaw({ parameters, members }: RawUnion<RawFunction>): UnionAffine {
  return new UnionAffine(
    members.map(({ space, pieces }) => new PiecewiseAffine(space, pieces)),
    parameters,
  );
}
