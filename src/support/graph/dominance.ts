/** The dominator tree of any graph: its queries, and the edits that keep it current. */
import { forEachImmediateDominator } from "./immediate-dominators.ts";
import { type Edges, treePostorder, treePreorder } from "./traversal.ts";

interface Place<N> {
  readonly node: N;
  parent: Place<N> | null;
  readonly children: N[];
  /** These three hold only while the tree is numbered. The subtree is the preorder interval `first` to `last`. */
  depth: number;
  first: number;
  last: number;
}

/**
 * With several roots the tree is a forest. As in LLVM, an unreachable node is dominated by every node and dominates
 * only unreachable ones.
 *
 * Queries compare preorder numbers. An edit costs only its own size and leaves the numbers stale; queries then climb
 * the tree, until they have climbed about as far as renumbering costs.
 */
export class Dominance<N> {
  private readonly places = new Map<N, Place<N>>();
  private readonly tops: N[] = [];
  private numbered = false;
  private climbed = 0;

  constructor(roots: readonly N[], successors: Edges<N>) {
    this.rebuild(roots, successors);
  }

  protected rebuild(roots: readonly N[], successors: Edges<N>): void {
    this.places.clear();
    this.tops.length = 0;
    forEachImmediateDominator(roots, successors, (node, dominator) => this.add(node, dominator));
  }

  /** The nodes that no other dominates. */
  get roots(): readonly N[] {
    return this.tops;
  }

  get size(): number {
    return this.places.size;
  }

  isReachable(node: N): boolean {
    return this.places.has(node);
  }

  immediateDominator(node: N): N | null {
    return this.places.get(node)?.parent?.node ?? null;
  }

  children(node: N): readonly N[] {
    return this.places.get(node)?.children ?? [];
  }

  /** The distance from the root above `node`. */
  depth(node: N): number {
    this.number();
    return this.placeOf(node).depth;
  }

  /** The position of `node` in `preorder()`. */
  preorderIndex(node: N): number {
    this.number();
    return this.placeOf(node).first;
  }

  /** The nodes that `top` dominates, or all reachable nodes, each after its dominators. */
  preorder(top?: N): N[] {
    return treePreorder(top === undefined ? this.tops : [top], (node) => this.children(node));
  }

  postorder(top?: N): N[] {
    return treePostorder(top === undefined ? this.tops : [top], (node) => this.children(node));
  }

  dominates(a: N, b: N): boolean {
    if (a === b) return true;
    const lower = this.places.get(b);
    if (lower === undefined) return true;
    const upper = this.places.get(a);
    return upper !== undefined && this.isAbove(upper, lower);
  }

  properlyDominates(a: N, b: N): boolean {
    return a !== b && this.dominates(a, b);
  }

  /** Null if the two lie under different roots, or neither is reachable. */
  nearestCommonDominator(a: N, b: N): N | null {
    const lower = this.places.get(b);
    let upper = this.places.get(a) ?? lower ?? null;
    while (upper !== null && lower !== undefined && !this.isAbove(upper, lower)) upper = upper.parent;
    return upper?.node ?? null;
  }

  /** Adds `node`, or moves it with all that it dominates. */
  setImmediateDominator(node: N, dominator: N | null): void {
    const place = this.places.get(node);
    if (place === undefined) this.add(node, dominator);
    else if (dominator !== (place.parent?.node ?? null)) {
      this.unlink(place);
      this.link(place, dominator);
    }
  }

  /** Removes `node`; its children move up to its immediate dominator. */
  remove(node: N): void {
    const place = this.places.get(node);
    if (place === undefined) return;
    this.unlink(place);
    for (const child of place.children) this.link(this.placeOf(child), place.parent?.node ?? null);
    this.places.delete(node);
  }

  /** Puts the new node `tail` between `head` and all its children. */
  insertBelow(head: N, tail: N): void {
    const children = this.places.get(head)?.children.splice(0);
    if (children === undefined) return;
    this.add(tail, head);
    for (const child of children) this.link(this.placeOf(child), tail);
  }

  /** Whether both have the same nodes with the same immediate dominators. */
  equals(other: Dominance<N>): boolean {
    if (this.size !== other.size) return false;
    for (const node of this.places.keys()) {
      if (!other.isReachable(node) || other.immediateDominator(node) !== this.immediateDominator(node)) return false;
    }
    return true;
  }

  private placeOf(node: N): Place<N> {
    const place = this.places.get(node);
    if (place === undefined) throw new Error("the node is not in the dominator tree: it is unreachable, or new");
    return place;
  }

  private add(node: N, dominator: N | null): void {
    const place: Place<N> = { node, parent: null, children: [], depth: 0, first: 0, last: 0 };
    this.link(place, dominator);
    this.places.set(node, place);
  }

  private link(place: Place<N>, dominator: N | null): void {
    place.parent = dominator === null ? null : this.placeOf(dominator);
    (place.parent?.children ?? this.tops).push(place.node);
    this.numbered = false;
  }

  private unlink(place: Place<N>): void {
    const siblings = place.parent?.children ?? this.tops;
    siblings.splice(siblings.lastIndexOf(place.node), 1);
    this.numbered = false;
  }

  private isAbove(upper: Place<N>, lower: Place<N>): boolean {
    if (!this.numbered && this.climbed > this.places.size) this.number();
    if (this.numbered) return upper.first <= lower.first && lower.first <= upper.last;
    // Climbing from both ends answers early whichever of the two is the ancestor.
    let fromUpper = upper.parent;
    for (let fromLower: Place<N> | null = lower; fromLower !== null; fromLower = fromLower.parent) {
      this.climbed++;
      if (fromLower === upper) return true;
      if (fromUpper === lower || fromLower === upper.parent) return false;
      fromUpper = fromUpper?.parent ?? null;
    }
    return false;
  }

  private number(): void {
    if (this.numbered) return;
    const order = this.preorder().map((node) => this.placeOf(node));
    order.forEach((place, index) => {
      place.first = place.last = index;
      place.depth = place.parent === null ? 0 : place.parent.depth + 1;
    });
    for (const { parent, last } of order.reverse()) {
      if (parent !== null && parent.last < last) parent.last = last;
    }
    this.numbered = true;
    this.climbed = 0;
  }
}
