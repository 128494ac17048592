/**
 * Schedule trees (Verdoolaege, Guelton, Grosser and Cohen, "Schedule trees", 2014): plain immutable data.
 *
 * Statement instances enter at the root and flow down. Each node orders, selects or replaces those that reach it.
 * The "outer dimensions" of a node are the members of the bands above it, outermost first.
 */
import type { IntegerSet } from "../../presburger/integer-set.ts";
import type { UnionAffine } from "../../presburger/union-affine.ts";
import type { UnionRelation, UnionSet } from "../../presburger/unions.ts";

/** The root: all statement instances. */
export interface ScheduleTree {
  readonly kind: "domain";
  readonly domain: UnionSet;
  readonly child: ScheduleNode;
}

/**
 * How AST generation treats a band member.
 * - `atomic`: one loop for statements whose ranges overlap, with guards inside.
 * - `separate`: a loop for each range in which the same statements are present.
 * - `unroll`: a copy of the body for each value.
 */
export type LoopType = "atomic" | "separate" | "unroll";

export interface BandMember {
  /** One value for each instance that reaches the band. Instances run in increasing order of it. */
  readonly schedule: UnionAffine;
  /** Both ends of each dependence that the bands above leave open have the same value here. */
  readonly coincident?: boolean;
  /** The same, apart from the dependences of reductions. */
  readonly reduction?: boolean;
  readonly loopType?: LoopType;
  /** Takes the place of `loopType` in the band's isolated part. */
  readonly isolatedLoopType?: LoopType;
  /** Anything at all. It is copied to each loop generated from this member. */
  readonly tag?: unknown;
}

export interface BandNode {
  readonly kind: "band";
  readonly members: readonly BandMember[];
  /** The members may be interchanged and tiled. */
  readonly permutable?: boolean;
  /** Values of the outer dimensions and then the members that get loops of their own, such as the full tiles. */
  readonly isolate?: IntegerSet;
  readonly child: ScheduleNode;
}

export interface FilterNode {
  readonly kind: "filter";
  readonly filter: UnionSet;
  readonly child: ScheduleNode;
}

/** A sequence runs its children in order; a set, in any order. Their filters are disjoint. */
export interface BranchNode {
  readonly kind: "sequence" | "set";
  readonly children: readonly FilterNode[];
}

/** A promise about the parameters and the outer dimensions, which the generated code does not test. */
export interface ContextNode {
  readonly kind: "context";
  readonly context: IntegerSet;
  readonly child: ScheduleNode;
}

/** A condition on the parameters and the outer dimensions, which the generated code does test. */
export interface GuardNode {
  readonly kind: "guard";
  readonly guard: IntegerSet;
  readonly child: ScheduleNode;
}

export interface MarkNode {
  readonly kind: "mark";
  readonly name: string;
  /** Anything at all. It is copied to the AST's mark. */
  readonly tag?: unknown;
  readonly child: ScheduleNode;
}

/** Adds instances, given in terms of the outer dimensions, wherever some other instance reaches the node. */
export interface ExtensionNode {
  readonly kind: "extension";
  readonly extension: UnionRelation;
  readonly child: ScheduleNode;
}

/** Replaces each instance by those that it stands for. The contraction maps them back. */
export interface ExpansionNode {
  readonly kind: "expansion";
  readonly contraction: UnionAffine;
  readonly expansion: UnionRelation;
  readonly child: ScheduleNode;
}

/** Statements run here in any order; the instances of each, in lexicographic order. */
export interface LeafNode {
  readonly kind: "leaf";
}

export type ScheduleNode =
  BandNode | BranchNode | FilterNode | ContextNode | GuardNode | MarkNode | ExtensionNode | ExpansionNode | LeafNode;

export const leaf: LeafNode = { kind: "leaf" };

export function childrenOf(node: ScheduleTree | ScheduleNode): readonly ScheduleNode[] {
  return "children" in node ? node.children : node.kind === "leaf" ? [] : [node.child];
}
