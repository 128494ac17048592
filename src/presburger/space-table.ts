import { flatMap } from "../support/flat-map.ts";
import { isSame, mergeParameters, type Space, type Tuple } from "./space.ts";

export interface Member<Self> {
  readonly space: Space;
  readonly pieces: readonly unknown[];
  withParameters(parameters: readonly string[]): Self;
  union(other: Self): Self;
  isEmpty(): boolean;
}

/** So many are searched faster than they are hashed. */
const FEW = 8;

/** At most one member for each space, all over the same parameters, in the order they were first given. */
export class SpaceTable<M extends Member<M>> {
  readonly parameters: readonly string[];
  readonly members: readonly M[];
  private readonly byKey: Map<string, number> | undefined;

  constructor(members: readonly M[] = [], parameters: readonly string[] = []) {
    let all = parameters;
    for (const { space } of members) all = mergeParameters(all, space.parameters);
    const own: M[] = [];
    this.parameters = all;
    this.members = own;
    this.byKey = members.length > FEW ? new Map() : undefined;
    for (const member of members) {
      if (member.pieces.length === 0) continue;
      const aligned = member.withParameters(all);
      const at = this.indexOf(member.space);
      if (at >= 0) own[at] = own[at].union(aligned);
      else {
        this.byKey?.set(member.space.key, own.length);
        own.push(aligned);
      }
    }
  }

  private indexOf(space: Space | Tuple): number {
    const { byKey, members } = this;
    if (byKey !== undefined) return byKey.get(space.key) ?? -1;
    for (let at = 0; at < members.length; at++) if (isSame(members[at].space, space)) return at;
    return -1;
  }

  /** The member in a space; for a set, its tuple will do. */
  get(space: Space | Tuple): M | undefined {
    const at = this.indexOf(space);
    return at < 0 ? undefined : this.members[at];
  }

  isEmpty(): boolean {
    return this.members.every((member) => member.isEmpty());
  }

  /** The results of `join` on each member and each of `others` with the same key. */
  protected pairs<Other, Result>(
    key: (own: M) => Tuple | Space,
    others: readonly Other[],
    otherKey: (other: Other) => Tuple | Space,
    join: (own: M, other: Other) => Result,
  ): Result[] {
    if (others.length <= FEW) {
      const results: Result[] = [];
      for (const own of this.members)
        for (const other of others) if (isSame(key(own), otherKey(other))) results.push(join(own, other));
      return results;
    }
    const groups = new Map<string, Other[]>();
    for (const other of others) {
      const group = groups.get(otherKey(other).key);
      if (group === undefined) groups.set(otherKey(other).key, [other]);
      else group.push(other);
    }
    return flatMap(this.members, (own) => groups.get(key(own).key)?.map((other) => join(own, other)) ?? []);
  }
}

export const spaceOf = ({ space }: { space: Space }): Space => space;
export const inputOf = ({ space }: { space: Space }): Tuple => space.input;
export const outputOf = ({ space }: { space: Space }): Tuple => space.output;
