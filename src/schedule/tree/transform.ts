/**
 * Loop transformations, each from a node to the node that replaces it. They keep a band's marks only where those still
 * hold, and they do not look at dependences: whether the new order is legal is for the caller to know.
 */
import { IntegerSet } from "../../presburger/integer-set.ts";
import { PiecewiseAffine } from "../../presburger/piecewise-affine.ts";
import { QuasiAffine } from "../../presburger/quasi-affine.ts";
import { Space, Tuple } from "../../presburger/space.ts";
import { descendantsOf, outerSchedule, throughBand } from "./navigate.ts";
import type { BandMember, BandNode, BranchNode, LoopType, ScheduleNode, ScheduleTree } from "./nodes.ts";

/** Whether the node names schedule dimensions by their positions. */
function isAnchored(node: ScheduleNode): boolean {
  if (node.kind === "context") return node.context.tuple !== Tuple.none;
  if (node.kind === "guard") return node.guard.tuple !== Tuple.none;
  return node.kind === "extension" || (node.kind === "band" && node.isolate !== undefined);
}

function requireUnanchored(nodes: readonly ScheduleNode[]): void {
  const anchored = nodes.find(isAnchored);
  if (anchored === undefined) return;
  const what = anchored.kind === "band" ? "an isolate option" : `the ${anchored.kind} node below`;
  throw new TypeError(`the band cannot change, because ${what} refers to its dimensions`);
}

function requireChangeable(band: BandNode): void {
  requireUnanchored([band, ...descendantsOf(band)]);
}

function memberAt({ members }: BandNode, index: number): BandMember {
  if (!(index in members)) throw new RangeError(`a band of ${members.length} members has no member ${index}`);
  return members[index];
}

function requireSizes(sizes: readonly number[], count: number): void {
  if (sizes.length !== count || !sizes.every((size) => Number.isSafeInteger(size) && size > 0)) {
    throw new RangeError(`expected ${count} positive whole sizes, not [${sizes}]`);
  }
}

/** Counts the tiles of `member`. Its loop types and tag stay with the points. */
function tileMember({ schedule, coincident, reduction }: BandMember, size: number): BandMember {
  return { schedule: schedule.map((part) => part.floorDiv(size)), coincident, reduction };
}

/** A band that counts tiles of the given sizes, over the band itself. */
export function tile(band: BandNode, sizes: readonly number[]): BandNode {
  requireSizes(sizes, band.members.length);
  requireChangeable(band);
  const members = band.members.map((member, i) => tileMember(member, sizes[i]));
  return { kind: "band", members, permutable: band.permutable, child: band };
}

/** Puts a member that counts strips of `size` values just before member `index`. This never changes the order. */
export function stripMine(band: BandNode, index: number, size: number): BandNode {
  requireSizes([size], 1);
  requireChangeable(band);
  return { ...band, members: band.members.toSpliced(index, 0, tileMember(memberAt(band, index), size)) };
}

/** The band whose member `i` is the old member `order[i]`. */
export function interchange(band: BandNode, order: readonly number[]): BandNode {
  if (order.length !== band.members.length || new Set(order).size !== order.length) {
    throw new RangeError(`[${order}] is not an order of ${band.members.length} members`);
  }
  requireChangeable(band);
  return { ...band, members: order.map((index) => memberAt(band, index)) };
}

/** Adds `factor` times member `source` to member `target`. */
export function skew(band: BandNode, target: number, source: number, factor: number): BandNode {
  if (target === source) throw new RangeError("a member cannot be skewed by itself");
  if (!Number.isSafeInteger(factor)) throw new RangeError(`a skewing factor is a whole number, not ${factor}`);
  requireChangeable(band);
  const pair = [memberAt(band, target), memberAt(band, source)];
  const coincident = pair.every((member) => member.coincident);
  const reduction = !coincident && pair.every((member) => member.coincident || member.reduction);
  const skewed = { ...pair[0], schedule: pair[0].schedule.add(pair[1].schedule, factor), coincident, reduction };
  return { ...band, members: band.members.with(target, skewed), permutable: band.permutable && factor >= 0 };
}

/** A band of the first `count` members, over a band of the rest. The band itself when no rest is left. */
export function splitBand(band: BandNode, count: number): BandNode {
  memberAt(band, count - 1);
  requireUnanchored([band]);
  if (count === band.members.length) return band;
  return { ...band, members: band.members.slice(0, count), child: { ...band, members: band.members.slice(count) } };
}

/** From a sequence or set of bands, one band of their first `count` members (by default, as many as all have). */
export function fuse(branch: BranchNode, count?: number): BandNode {
  const bands = branch.children.flatMap(({ child }) => (child.kind === "band" ? [child] : []));
  if (bands.length === 0 || bands.length < branch.children.length) {
    throw new TypeError(`each child of the ${branch.kind} must start with a band`);
  }
  const fused = count ?? bands.reduce((least, { members }) => Math.min(least, members.length), bands[0].members.length);
  const heads = bands.map((band) => splitBand(band, fused));
  const members = heads[0].members.map((_, index) => {
    const parts = heads.map((head, i) => head.members[index].schedule.intersectDomain(branch.children[i].filter));
    return { schedule: parts.reduce((all, part) => all.union(part)) };
  });
  const children = branch.children.map((filter, i) => ({ ...filter, child: heads[i].child }));
  return { kind: "band", members, child: { ...branch, children } };
}

/** From a band over a sequence or set, one with a copy of the band in each child. */
export function distribute(band: BandNode): BranchNode {
  const branch = band.child;
  if (!("children" in branch)) throw new TypeError(`the band's child is a ${branch.kind}, not a sequence or set`);
  const children = branch.children.map((node) => {
    const members = band.members.map((member) => ({
      ...member,
      schedule: member.schedule.intersectDomain(node.filter.universe()),
    }));
    return { ...node, child: { ...band, members, child: node.child } };
  });
  return { ...branch, children };
}

/** Gives `part`, a set of the outer dimensions and then the members, loops of its own, of `loopType` if one is given. */
export function isolate(band: BandNode, part: IntegerSet, loopType?: LoopType): BandNode {
  const members = band.members.map((member) => ({ ...member, isolatedLoopType: loopType ?? member.isolatedLoopType }));
  return { ...band, members, isolate: part };
}

/** The tiles of `tile(band, sizes)` that have an instance at every point: a part for `isolate`. */
export function fullTiles(tree: ScheduleTree, band: BandNode, sizes: readonly number[]): IntegerSet {
  requireSizes(sizes, band.members.length);
  const outer = outerSchedule(tree, band);
  const depth = outer.members.at(0)?.space.output.size ?? 0;
  const tuple = Tuple.of(depth + sizes.length);
  const points = throughBand(outer, band).range().get(tuple) ?? IntegerSet.empty(Space.set([], tuple));
  const values = tuple.labels.map((_, i) =>
    QuasiAffine.variable(tuple.size, i).floorDiv(i < depth ? 1 : sizes[i - depth]),
  );
  const tileOf = PiecewiseAffine.of(new Space([], tuple, tuple), values).toRelation();
  return points.complement().apply(tileOf).complement().coalesce();
}
