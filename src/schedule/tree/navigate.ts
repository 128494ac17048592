/** Finding a node in a tree, what reaches it, and putting another in its place. Nodes are told apart by identity. */
import { IntegerSet } from "../../presburger/integer-set.ts";
import { Relation } from "../../presburger/relation.ts";
import { Space, Tuple } from "../../presburger/space.ts";
import { UnionRelation } from "../../presburger/unions.ts";
import { type BandNode, childrenOf, type FilterNode, type ScheduleNode, type ScheduleTree } from "./nodes.ts";

/** The nodes under `root`, parents before their children. */
export function descendantsOf(root: ScheduleTree | ScheduleNode): ScheduleNode[] {
  const found: ScheduleNode[] = [];
  const pending = childrenOf(root).toReversed();
  for (let node = pending.pop(); node !== undefined; node = pending.pop()) {
    found.push(node);
    for (const child of childrenOf(node).toReversed()) pending.push(child);
  }
  return found;
}

/** The nodes between the root and `node`, outermost first. */
function ancestorsOf(tree: ScheduleTree, node: ScheduleNode): ScheduleNode[] {
  const all = descendantsOf(tree);
  const places = all.filter((other) => other === node).length;
  if (places !== 1) throw new RangeError(`the ${node.kind} node must stand once in the tree, not ${places} times`);
  const ancestors: ScheduleNode[] = [];
  let below = node;
  for (const other of all.slice(0, all.indexOf(node)).reverse()) {
    if (!childrenOf(other).includes(below)) continue;
    ancestors.push(other);
    below = other;
  }
  return ancestors.reverse();
}

function asFilter(node: ScheduleNode): FilterNode {
  if (node.kind !== "filter") throw new TypeError(`a child of a sequence or set is a filter, not a ${node.kind}`);
  return node;
}

/** A new tree that shares all but the path to `node` with the old one. */
export function replaceNode(tree: ScheduleTree, node: ScheduleNode, replacement: ScheduleNode): ScheduleTree {
  let [old, child] = [node, replacement];
  for (const parent of ancestorsOf(tree, node).reverse()) {
    if ("children" in parent) {
      child = { ...parent, children: parent.children.with(childrenOf(parent).indexOf(old), asFilter(child)) };
    } else if ("child" in parent) child = { ...parent, child };
    old = parent;
  }
  return { ...tree, child };
}

/** `schedule` with the band's members appended. */
export function throughBand(schedule: UnionRelation, band: BandNode): UnionRelation {
  return band.members.reduce((outer, member) => outer.flatRangeProduct(member.schedule.toRelation()), schedule);
}

function through(schedule: UnionRelation, node: ScheduleNode): UnionRelation {
  switch (node.kind) {
    case "band":
      return throughBand(schedule, node);
    case "filter":
      return schedule.intersectDomain(node.filter);
    case "guard": {
      const { guard } = node;
      if (guard.tuple === Tuple.none) return schedule.intersectParameters(guard);
      return schedule.map((member) => member.intersectRange(guard.withTuple(member.space.output)));
    }
    case "extension":
      return schedule.union(node.extension.inverse().intersectRange(schedule.range()));
    case "expansion":
      return schedule.applyDomain(node.expansion);
    default:
      return schedule;
  }
}

/** Relates each instance that reaches `node` to its values in the outer dimensions. */
export function outerSchedule(tree: ScheduleTree, node: ScheduleNode): UnionRelation {
  const origin = IntegerSet.universe(Space.set([], Tuple.of(0)));
  const start = new UnionRelation(tree.domain.members.map((set) => Relation.between(set, origin)));
  return ancestorsOf(tree, node).reduce(through, start);
}
