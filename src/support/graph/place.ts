/** A position in a tree whose siblings form linked lists, so that a subtree moves in constant time. */

/** The place above the roots has no node. */
export class Place<N> {
  parent: Place<N> | null = null;
  firstChild: Place<N> | null = null;
  lastChild: Place<N> | null = null;
  previous: Place<N> | null = null;
  next: Place<N> | null = null;
  /** These three hold only while the tree is numbered. The subtree is the preorder interval `first` to `last`. */
  depth = -1;
  first = 0;
  last = 0;
  /** The last searches for an iterated frontier that walked it, and that found it. */
  walkedIn = 0;
  foundIn = 0;

  constructor(readonly node: N | null) {}

  moveUnder(parent: Place<N>): void {
    this.unlink();
    this.parent = parent;
    parent.join(parent.lastChild, this);
    parent.join(this, null);
  }

  unlink(): void {
    this.parent?.join(this.previous, this.next);
  }

  giveChildrenTo(heir: Place<N>): void {
    while (this.firstChild !== null) this.firstChild.moveUnder(heir);
  }

  childNodes(): N[] {
    const nodes: N[] = [];
    for (let child = this.firstChild; child !== null; child = child.next)
      if (child.node !== null) nodes.push(child.node);
    return nodes;
  }

  private join(earlier: Place<N> | null, later: Place<N> | null): void {
    if (earlier === null) this.firstChild = later;
    else earlier.next = later;
    if (later === null) this.lastChild = earlier;
    else later.previous = earlier;
  }
}
