/** A band's AST options as isl writes them: `{ unroll[1]; isolate[[i] -> [j, k]] : ...; [isolate[] -> separate[x]] }`. */
import { IntegerSet } from "../../presburger/integer-set.ts";
import { Polyhedron } from "../../presburger/polyhedron.ts";
import { Space, Tuple } from "../../presburger/space.ts";
import { UnionSet } from "../../presburger/unions.ts";
import { InputError } from "../../support/located-error.ts";
import type { BandNode, LoopType } from "./nodes.ts";

interface LoopOption {
  readonly field: "loopType" | "isolatedLoopType";
  readonly type: LoopType;
  /** Its one dimension is the index of a member. */
  readonly tuple: Tuple;
}

function loopOptions(): LoopOption[] {
  const types: LoopType[] = ["atomic", "separate", "unroll"];
  return types.flatMap((type) => [
    { field: "loopType", type, tuple: Tuple.of(1, type) },
    { field: "isolatedLoopType", type, tuple: Tuple.wrap(Tuple.of(0, "isolate"), Tuple.of(1, type)) },
  ]);
}

/** For a band under `depth` outer dimensions. */
export function withOptions(band: BandNode, options: UnionSet, depth: number): BandNode {
  const members = [...band.members];
  let { isolate } = band;
  for (const set of options.members) {
    if (set.tuple.name === "isolate") {
      const [outer, own] = set.tuple.nested ?? [];
      if (outer?.size !== depth || own?.size !== members.length) {
        throw new InputError(`'isolate' here relates ${depth} outer dimensions to ${members.length} members`);
      }
      isolate = set.withTuple(Tuple.of(set.tuple.labels));
      continue;
    }
    const option = loopOptions().find(({ tuple }) => tuple.key === set.tuple.key);
    if (option === undefined) {
      throw new InputError(
        "an option is atomic[x], separate[x], unroll[x], isolate[[...] -> [...]] or [isolate[] -> ...]",
      );
    }
    const indices = set.projectOutParameters(set.space.parameters);
    for (const [index, member] of members.entries()) {
      if (!indices.contains([index])) continue;
      const earlier = member[option.field];
      if (earlier) throw new InputError(`member ${index} cannot be both ${earlier} and ${option.type}`);
      members[index] = { ...member, [option.field]: option.type };
    }
  }
  return { ...band, members, isolate };
}

export function optionsOf({ members, isolate }: BandNode): UnionSet {
  const sets = loopOptions().map(({ field, type, tuple }) => {
    const indices = members.flatMap((member, index) => (member[field] === type ? [index] : []));
    const points = indices.map((index) => Polyhedron.of(1, [[0 - index, 1]], []));
    return IntegerSet.fromPolyhedra(Space.set([], tuple), points);
  });
  if (isolate === undefined) return new UnionSet(sets);
  const { labels } = isolate.tuple;
  const depth = labels.length - members.length;
  const tuple = Tuple.wrap(Tuple.of(labels.slice(0, depth)), Tuple.of(labels.slice(depth)), "isolate");
  return new UnionSet([...sets, isolate.withTuple(tuple)]);
}
