/** Checks any schedule tree against dependences; it shares no code with the scheduler. */
import { BasicSet } from "../../presburger/basic-set.ts";
import type { IntegerSet } from "../../presburger/integer-set.ts";
import { QuasiAffine } from "../../presburger/quasi-affine.ts";
import type { Relation } from "../../presburger/relation.ts";
import { type Row, sequence } from "../../presburger/row.ts";
import { mergeParameters, type Space } from "../../presburger/space.ts";
import { type UnionRelation, UnionSet } from "../../presburger/unions.ts";
import { descendantsOf } from "../tree/navigate.ts";
import type { ScheduleTree } from "../tree/nodes.ts";
import { deadEnd, demandZero, findBreach, type Stage } from "./order.ts";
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
  const checks: [Fault, UnionRelation][] = [["order", validity]];
  const bands = descendantsOf(tree).filter((node) => node.kind === "band");
  if (bands.some(({ permutable }) => permutable)) checks.push(["permutable", validity]);
  if (bands.some(({ members }) => members.some(({ coincident }) => coincident)))
    checks.push(["coincident", coincidence]);
  for (const [kind, dependences] of checks)
    for (const relation of dependences.members)
      for (const crossing of crossings(flat, relation)) {
        const pairs = offenders(crossing, kind);
        if (pairs) return { kind, pairs: relation.withParameters(crossing.space.parameters).withPieces([pairs]) };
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

/** The pairs of a crossing that commit one kind of fault, if any do. */
function offenders({ space, pairs, steps }: Crossing, fault: Fault): BasicSet | undefined {
  // A leaf runs its statements in any order, and the instances of each in lexicographic order.
  const { input, output, variables, firstOutput } = space;
  const counter = (v: number): QuasiAffine => QuasiAffine.variable(variables, v);
  const inLeaf = sequence(firstOutput, input.key === output.key ? input.size : 0).map((v) =>
    counter(v).subtract(counter(v - input.size)),
  );
  const { floors, polyhedron, rows } = pairs.withForms([...steps.map(({ gap }) => gap), ...inLeaf]);
  const forwards = (row: Row): Stage<Fault> => ({ demands: [{ row, fault }], ties: [row] });
  const stages = steps.map(({ node, index }, at): Stage<Fault> => {
    const row = rows[at];
    if (fault === "order") return node.kind === "set" ? { demands: demandZero(row, fault), ties: [] } : forwards(row);
    if (node.kind !== "band") return { demands: [], ties: [row] };
    // Any member of a permutable band might come first, so none of them settles a pair for the others.
    const isLast = index === node.members.length - 1;
    const ties = !node.permutable ? [row] : isLast ? rows.slice(at - index, at + 1) : [];
    if (fault === "permutable") return { demands: node.permutable ? [{ row, fault }] : [], ties };
    return { demands: node.members[index].coincident ? demandZero(row, fault) : [], ties };
  });
  if (fault === "order")
    stages.push(
      ...(input.key === output.key ? rows.slice(steps.length).map(forwards) : [deadEnd(polyhedron.dimension, fault)]),
    );
  const breach = findBreach(polyhedron, stages);
  return breach && BasicSet.withFloors(floors, breach.pairs);
}
