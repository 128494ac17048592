/** Flattens a schedule to a vector of values for each instance. */
import { PiecewiseAffine } from "../../presburger/piecewise-affine.ts";
import { QuasiAffine } from "../../presburger/quasi-affine.ts";
import { sequence } from "../../presburger/row.ts";
import { Space, Tuple } from "../../presburger/space.ts";
import { UnionAffine } from "../../presburger/union-affine.ts";
import { UnionRelation } from "../../presburger/unions.ts";
import { InputError } from "../../support/located-error.ts";
import type { BandNode, BranchNode, ScheduleNode, ScheduleTree } from "../tree/nodes.ts";
import { surveyTree } from "../tree/survey.ts";

/** A tree, or a map from each instance to its one time. Instances with equal times are not ordered. */
export type Order = ScheduleTree | UnionRelation;

/** Where a value of a time comes from: a band's member, or the position of a child. */
export interface Level {
  readonly node: BandNode | BranchNode;
  readonly index: number;
}

/** The instances of one statement that reach one leaf. */
export interface Placement {
  /** One value for each level. */
  readonly times: PiecewiseAffine;
  readonly levels: readonly Level[];
}

export interface FlatTree {
  readonly placements: readonly Placement[];
  /** The keys of the tuples that an expansion replaces, and of those that an extension adds. Neither has a placement. */
  readonly expanded: ReadonlySet<string>;
  readonly added: ReadonlySet<string>;
}

export function flatten(tree: ScheduleTree): FlatTree {
  const parameters = [...surveyTree(tree).parameters];
  const flat = { placements: [] as Placement[], expanded: new Set<string>(), added: new Set<string>() };
  const visit = (node: ScheduleNode, times: UnionAffine, levels: readonly Level[]): void => {
    if (node.kind === "leaf") flat.placements.push(...times.members.map((member) => ({ times: member, levels })));
    else if ("children" in node)
      for (const [index, child] of node.children.entries()) {
        const placed = times.intersectDomain(child.filter).map((member) => appended(member, [index]));
        visit(child.child, placed, [...levels, { node, index }]);
      }
    else if (node.kind === "band") {
      const placed = node.members.reduce((all, { schedule }) => all.concat(schedule), times);
      visit(node.child, placed, [...levels, ...node.members.map((_, index) => ({ node, index }))]);
    } else if (node.kind === "expansion") {
      for (const { space } of times.members) flat.expanded.add(space.input.key);
      visit(node.child, times.pullback(node.contraction).intersectDomain(node.expansion.range()), levels);
    } else {
      if (node.kind === "extension") for (const { space } of node.extension.members) flat.added.add(space.output.key);
      visit(node.child, node.kind === "filter" ? times.intersectDomain(node.filter) : times, levels);
    }
  };
  const timeless = tree.domain.members.map((set) =>
    PiecewiseAffine.of(new Space(parameters, set.tuple, Tuple.of(0)), []).intersectDomain(set),
  );
  visit(tree.child, new UnionAffine(timeless, parameters), []);
  return flat;
}

/** An extension can run one instance many times, so "before" means nothing for it. */
export function refuseAdded({ added }: FlatTree, statements: readonly Tuple[]): void {
  const statement = statements.find(({ key }) => added.has(key));
  if (statement !== undefined)
    throw new InputError(
      `${statement.name ?? statement.key} is added by an extension node, and has no place in the order`,
    );
}

/** Times of one length, the shorter ones padded with zeros. Those of `statements` are the ones that will be used. */
export function timesOf(order: Order, statements: readonly Tuple[]): UnionAffine {
  let members: PiecewiseAffine[];
  if (order instanceof UnionRelation) {
    if (!order.isSingleValued()) throw new InputError("the schedule gives some instance more than one time");
    members = order.members.map((member) => PiecewiseAffine.lexMin(member));
  } else {
    const flat = flatten(order);
    refuseAdded(flat, statements);
    members = flat.placements.map(({ times }) => times);
  }
  const length = members.reduce((most, { space }) => Math.max(most, space.output.size), 0);
  const padding = (member: PiecewiseAffine): number[] => sequence(0, length - member.space.output.size).fill(0);
  return new UnionAffine(members.map((member) => appended(member, padding(member))));
}

function appended({ space, pieces }: PiecewiseAffine, constants: readonly number[]): PiecewiseAffine {
  const forms = constants.map((value) => QuasiAffine.constant(space.firstOutput, value));
  return new PiecewiseAffine(
    space.withTuples(space.input, Tuple.of(space.output.size + forms.length)),
    pieces.map(({ domain, values }) => ({ domain, values: values.concat(forms) })),
  );
}
