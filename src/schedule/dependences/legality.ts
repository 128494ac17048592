/** Checks any schedule tree against dependences, by integer emptiness alone. It shares no code with the scheduler. */
import type { BasicSet } from "../../presburger/basic-set.ts";
import type { IntegerSet } from "../../presburger/integer-set.ts";
import { wherePositive } from "../../presburger/lexicographic.ts";
import { QuasiAffine } from "../../presburger/quasi-affine.ts";
import type { Relation } from "../../presburger/relation.ts";
import { sequence } from "../../presburger/row.ts";
import { mergeParameters, type Space } from "../../presburger/space.ts";
import { type UnionRelation, UnionSet } from "../../presburger/unions.ts";
import type { ScheduleTree } from "../tree/nodes.ts";
import { type FlatTree, flatten, type Level, refuseAdded } from "./times.ts";

/**
 * - `order`: the targets may run before their sources.
 * - `permutable`: they would, if the members of a band marked permutable were interchanged.
 * - `coincident`: a member marked coincident gives the two ends different values.
 */
type Fault = "order" | "permutable" | "coincident";

/** Some of what is wrong with a tree. `missing` holds instances of the domain that reach no leaf. */
export type Violation =
  { readonly kind: Fault; readonly pairs: Relation } | { readonly kind: "missing"; readonly instances: IntegerSet };

/** Pairs that lie in one placement at each end. */
interface Crossing {
  readonly space: Space;
  readonly pairs: BasicSet;
  /** For each level that the two placements share, the target's value less the source's. */
  readonly steps: readonly (Level & { readonly gap: QuasiAffine })[];
}

/**
 * Undefined if the tree runs every instance, runs each source of `validity` before its targets, and its marks are true.
 * Pairs outside the domain are ignored, and so are those of an instance with itself.
 */
export function checkSchedule(
  tree: ScheduleTree,
  validity: UnionRelation,
  coincidence: UnionRelation = validity,
): Violation | undefined {
  const flat = flatten(tree);
  const placed = new UnionSet(flat.placements.map(({ times }) => times.domain()));
  const own = tree.domain.filter(({ tuple }) => !flat.expanded.has(tuple.key));
  const [instances] = own.subtract(placed).members;
  if (instances !== undefined) return { kind: "missing", instances };
  for (const dependences of new Set([validity, coincidence]))
    for (const relation of dependences.members)
      for (const crossing of crossings(flat, relation))
        for (const [kind, pairs] of suspects(crossing)) {
          if (dependences !== (kind === "coincident" ? coincidence : validity) || pairs.isEmpty()) continue;
          return { kind, pairs: relation.withParameters(crossing.space.parameters).withPieces([pairs]) };
        }
  return undefined;
}

function* crossings(flat: FlatTree, relation: Relation): Generator<Crossing> {
  const { input, output } = relation.space;
  refuseAdded(flat, [input, output]);
  const parameters = mergeParameters(flat.placements[0]?.times.space.parameters ?? [], relation.space.parameters);
  const { space, pieces } = relation.withParameters(parameters);
  const [sources, targets] = [input, output].map((tuple, side) => {
    const first = side === 0 ? parameters.length : space.firstOutput;
    const columns = sequence(0, parameters.length).concat(sequence(first, tuple.size));
    return flat.placements
      .filter(({ times }) => times.space.input.key === tuple.key)
      .flatMap(({ times, levels }) =>
        times.withParameters(parameters).pieces.map(({ domain, values }) => ({
          levels,
          domain: domain.remap(space.variables, columns),
          values: values.map((value) => value.remap(space.variables, columns)),
        })),
      );
  });
  for (const source of sources)
    for (const target of targets) {
      const parting = source.levels.findIndex((level, k) => level.index !== target.levels[k].index);
      const steps = source.levels
        .slice(0, parting < 0 ? undefined : parting + 1)
        .map((level, k) => ({ ...level, gap: target.values[k].subtract(source.values[k]) }));
      const both = source.domain.intersect(target.domain);
      for (const piece of pieces) yield { space, pairs: piece.intersect(both), steps };
    }
}

/** Sets of pairs that must be empty. */
function* suspects({ space, pairs, steps }: Crossing): Generator<[Fault, BasicSet]> {
  const negative = (set: BasicSet, gap: QuasiAffine): BasicSet => set.where([], [gap.scale(-1).addConstant(-1)]);
  let tied = pairs;
  let entering = pairs;
  for (const { node, index, gap } of steps) {
    const isPermutable = node.kind === "band" && node.permutable;
    if (index === 0 || !isPermutable) entering = tied;
    if (entering.isEmpty()) return;
    yield ["order", negative(tied, gap)];
    if (node.kind === "set") yield ["order", negative(tied, gap.scale(-1))];
    if (isPermutable && index > 0) yield ["permutable", negative(entering, gap)];
    if (node.kind === "band" && node.members[index].coincident)
      for (const signed of [gap, gap.scale(-1)]) yield ["coincident", negative(entering, signed)];
    tied = tied.where([gap], []);
  }
  // A leaf runs its statements in any order, and the instances of each in lexicographic order.
  const { input, output, variables, firstOutput } = space;
  const counter = (v: number): QuasiAffine => QuasiAffine.variable(variables, v);
  const backwards = (): QuasiAffine[] =>
    sequence(firstOutput, input.size).map((v) => counter(v - input.size).subtract(counter(v)));
  for (const unordered of input.key === output.key ? wherePositive(tied, backwards()) : [tied])
    yield ["order", unordered];
}
