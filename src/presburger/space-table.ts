import { mergeParameters, type Space, type Tuple } from "./space.ts";

export interface Member<Self> {
  readonly space: Space;
  readonly pieces: readonly unknown[];
  withParameters(parameters: readonly string[]): Self;
  union(other: Self): Self;
  isEmpty(): boolean;
}

/** At most one member for each space, all over the same parameters, in the order they were first given. */
export class SpaceTable<M extends Member<M>> {
  readonly parameters: readonly string[];
  readonly members: readonly M[];
  private readonly byKey = new Map<string, M>();

  constructor(members: readonly M[] = [], parameters: readonly string[] = []) {
    this.parameters = members.reduce((all, { space }) => mergeParameters(all, space.parameters), parameters);
    for (const member of members) {
      if (member.pieces.length === 0) continue;
      const aligned = member.withParameters(this.parameters);
      this.byKey.set(member.space.key, this.get(member.space)?.union(aligned) ?? aligned);
    }
    this.members = [...this.byKey.values()];
  }

  /** The member in a space; for a set, its tuple will do. */
  get(space: Space | Tuple): M | undefined {
    return this.byKey.get(space.key);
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
    const groups = new Map<string, Other[]>();
    for (const other of others) {
      const group = groups.get(otherKey(other).key);
      if (group === undefined) groups.set(otherKey(other).key, [other]);
      else group.push(other);
    }
    return this.members.flatMap((own) => groups.get(key(own).key)?.map((other) => join(own, other)) ?? []);
  }
}

export const spaceOf = ({ space }: { space: Space }): Space => space;
export const inputOf = ({ space }: { space: Space }): Tuple => space.input;
export const outputOf = ({ space }: { space: Space }): Tuple => space.output;
