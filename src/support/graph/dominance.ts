/** The dominator tree of any graph: its queries, and the edits that keep it current. */
import { immediateDominators } from "./immediate-dominators.ts";
import { Place } from "./place.ts";
import type { Table } from "./table.ts";
import { type Edges, treePostorder, treePreorder } from "./traversal.ts";

/**
 * With several roots the tree is a forest. As in LLVM, an unreachable node is dominated by every node and dominates
 * only unreachable ones.
 *
 * Queries compare preorder numbers. An edit costs only its own size and leaves the numbers stale; queries then climb
 * the tree, until they have climbed about as far as renumbering costs.
 */
export class Dominance<N> {
  /** A node's index in `places`, whose first is the place above the roots. */
  private numbers: Table<N, number> = new Map();
  private places: Place<N>[] = [];
  /** The nodes in preorder, or null after an edit. */
  private order: N[] | null = null;
  private climbed = 0;

  constructor(roots: readonly N[], successors: Edges<N>) {
    this.rebuild(roots, successors);
  }

  protected rebuild(roots: readonly N[], successors: Edges<N>): void {
    const numbers = this.newTable();
    const { nodes, dominators } = immediateDominators(roots, successors, numbers);
    const places = [new Place<N>(null)];
    for (let number = 1; number <= nodes.length; number++) {
      places.push(new Place(nodes[number - 1]));
      places[number].moveUnder(places[dominators[number]]);
    }
    this.numbers = numbers;
    this.places = places;
    this.order = null;
    // A new tree is numbered at its first query.
    this.climbed = places.length;
  }

  /** @internal */
  protected newTable(): Table<N, number> {
    return new Map();
  }

  /** The nodes that no other dominates. */
  get roots(): readonly N[] {
    return this.places[0].childNodes();
  }

  get size(): number {
    return this.numbers.size;
  }

  isReachable(node: N): boolean {
    return this.numbers.get(node) !== undefined;
  }

  immediateDominator(node: N): N | null {
    return this.find(node)?.parent?.node ?? null;
  }

  /** A snapshot. */
  children(node: N): readonly N[] {
    return this.find(node)?.childNodes() ?? [];
  }

  /** @internal Adds the children to `list`, with no snapshot. */
  pushChildren(node: N, list: N[]): void {
    for (let child = this.placeOf(node).firstChild; child !== null; child = child.next) list.push(child.node as N);
  }

  /** @internal With its depth and its numbers. Null for an unreachable node. */
  numberedPlace(node: N): Place<N> | null {
    if (this.order === null) this.numbered();
    return this.find(node);
  }

  /** The distance from the root above `node`. */
  depth(node: N): number {
    this.numbered();
    return this.placeOf(node).depth;
  }

  /** The position of `node` in `preorder()`. */
  preorderIndex(node: N): number {
    this.numbered();
    return this.placeOf(node).first;
  }

  /** The nodes that `top` dominates, or all reachable nodes, each after its dominators. */
  preorder(top?: N): N[] {
    return top === undefined ? this.numbered().slice() : treePreorder<N>([top], (node) => this.children(node));
  }

  postorder(top?: N): N[] {
    return treePostorder(top === undefined ? this.roots : [top], (node) => this.children(node));
  }

  dominates(a: N, b: N): boolean {
    if (a === b) return true;
    const lower = this.find(b);
    if (lower === null) return true;
    const upper = this.find(a);
    return upper !== null && this.isAbove(upper, lower);
  }

  properlyDominates(a: N, b: N): boolean {
    return a !== b && this.dominates(a, b);
  }

  /** Null if the two lie under different roots, or neither is reachable. */
  nearestCommonDominator(a: N, b: N): N | null {
    const lower = this.find(b);
    let upper = this.find(a) ?? lower;
    while (upper !== null && lower !== null && !this.isAbove(upper, lower)) upper = upper.parent;
    return upper?.node ?? null;
  }

  /** Adds `node`, or moves it with all that it dominates. */
  setImmediateDominator(node: N, dominator: N | null): void {
    const parent = dominator === null ? this.places[0] : this.placeOf(dominator);
    const place = this.find(node) ?? this.add(node);
    if (place.parent === parent) return;
    place.moveUnder(parent);
    this.order = null;
  }

  /** Removes `node`; its children move up to its immediate dominator. */
  remove(node: N): void {
    const place = this.find(node);
    if (place === null) return;
    place.giveChildrenTo(place.parent ?? this.places[0]);
    place.unlink();
    this.numbers.delete(node);
    this.order = null;
  }

  /** Puts the new node `tail` between `head` and all its children. */
  insertBelow(head: N, tail: N): void {
    const above = this.find(head);
    if (above === null) return;
    above.giveChildrenTo(this.add(tail));
    this.setImmediateDominator(tail, head);
  }

  /** Whether both have the same nodes with the same immediate dominators. */
  equals(other: Dominance<N>): boolean {
    if (this.size !== other.size) return false;
    for (const node of this.numbered()) {
      if (!other.isReachable(node) || other.immediateDominator(node) !== this.immediateDominator(node)) return false;
    }
    return true;
  }

  private find(node: N): Place<N> | null {
    const number = this.numbers.get(node);
    return number === undefined ? null : this.places[number];
  }

  private placeOf(node: N): Place<N> {
    const place = this.find(node);
    if (place === null) throw new Error("the node is not in the dominator tree: it is unreachable, or new");
    return place;
  }

  private add(node: N): Place<N> {
    const place = new Place(node);
    this.numbers.set(node, this.places.push(place) - 1);
    return place;
  }

  private isAbove(upper: Place<N>, lower: Place<N>): boolean {
    if (this.order !== null || this.climbed > this.size) {
      this.numbered();
      return upper.first <= lower.first && lower.first <= upper.last;
    }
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

  private numbered(): readonly N[] {
    if (this.order !== null) return this.order;
    const order: N[] = [];
    let place: Place<N> | null = this.places[0];
    while (place !== null) {
      place.first = order.length;
      if (place.node !== null) order.push(place.node);
      place.depth = (place.parent?.depth ?? -2) + 1;
      let following: Place<N> | null = place.firstChild;
      for (let done: Place<N> | null = place; following === null && done !== null; done = done.parent) {
        done.last = order.length - 1;
        following = done.next;
      }
      place = following;
    }
    this.order = order;
    this.climbed = 0;
    return order;
  }
}
