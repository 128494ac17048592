/** Natural loops: the forest of a function, what can be asked of each loop, and the edits that keep it current. */
import { BasicBlock, type Instruction, type IRFunction, type Value } from "../ir/index.ts";
import { reversePostorder, treePostorder, treePreorder } from "../support/graph/traversal.ts";
import { predecessorsOf, successorsOf, theOnly } from "./cfg.ts";
import { type DominatorTree, definingBlock } from "./dominators.ts";
import { findLoopNesting } from "./loop-nesting.ts";

const childrenOf = (loop: Loop): readonly Loop[] => loop.children;

export class Loop {
  /** @internal The blocks that belong to no inner loop. */
  readonly ownBlocks = new Set<BasicBlock>();
  /** @internal */
  readonly subloops = new Set<Loop>();
  /** @internal */
  orderedBlocks: readonly BasicBlock[] | null = null;
  /** Change these three through `LoopInfo`. An outermost loop has depth 1. */
  header: BasicBlock;
  parent: Loop | null = null;
  depth = 1;
  private readonly info: LoopInfo;

  /** @internal */
  constructor(info: LoopInfo, header: BasicBlock) {
    this.info = info;
    this.header = header;
  }

  get children(): Loop[] {
    return [...this.subloops];
  }

  get isInnermost(): boolean {
    return this.subloops.size === 0;
  }

  /** All blocks, inner loops' included, in reverse postorder from the header. */
  get blocks(): readonly BasicBlock[] {
    if (this.orderedBlocks === null) {
      const members = new Set(this.preorder().flatMap((loop) => [...loop.ownBlocks]));
      const reached = reversePostorder([this.header], (block) => successorsOf(block).filter((to) => members.has(to)));
      // In the middle of an edit, some members may not be linked in yet.
      this.orderedBlocks = reached.length === members.size ? reached : [...new Set([...reached, ...members])];
      this.info.anyOrdered = true;
    }
    return this.orderedBlocks;
  }

  /** This loop and all within it, outer ones first. */
  preorder(): Loop[] {
    return treePreorder([this], childrenOf);
  }

  contains(item: BasicBlock | Instruction | Loop | null): boolean {
    if (item === null) return false;
    let loop = item instanceof Loop ? item : this.info.loopOf(item instanceof BasicBlock ? item : item.parent);
    while (loop !== null && loop.depth > this.depth) loop = loop.parent;
    return loop === this;
  }

  /** Whether `value` is defined outside the loop. */
  isInvariant(value: Value): boolean {
    return !this.contains(definingBlock(value));
  }

  /** The blocks of the loop that branch to its header. */
  latches(): BasicBlock[] {
    return [...new Set(predecessorsOf(this.header))].filter((block) => this.contains(block));
  }

  /** The latch, if there is just one. */
  latch(): BasicBlock | null {
    return theOnly(this.latches());
  }

  /** The block outside the loop that branches to its header, if there is just one. */
  enteringBlock(): BasicBlock | null {
    return theOnly(predecessorsOf(this.header).filter((block) => !this.contains(block)));
  }

  /** The entering block, if the header is its only successor. */
  preheader(): BasicBlock | null {
    const entering = this.enteringBlock();
    return entering?.last?.opcode === "br" && successorsOf(entering).length === 1 ? entering : null;
  }

  isExiting(block: BasicBlock): boolean {
    return this.contains(block) && successorsOf(block).some((to) => !this.contains(to));
  }

  /** The blocks of the loop that can leave it. */
  exitingBlocks(): BasicBlock[] {
    return this.blocks.filter((block) => this.isExiting(block));
  }

  /** The blocks outside that the loop branches to, each once. */
  exitBlocks(): BasicBlock[] {
    return [...new Set(this.blocks.flatMap((block) => successorsOf(block).filter((to) => !this.contains(to))))];
  }

  /** Whether exit blocks are reached only from the loop. */
  hasDedicatedExits(): boolean {
    return this.exitBlocks().every((exit) => predecessorsOf(exit).every((block) => this.contains(block)));
  }

  /** Whether the loop has what `loop-simplify` gives it: a preheader, one latch and dedicated exits. */
  isSimplified(): boolean {
    return this.preheader() !== null && this.latch() !== null && this.hasDedicatedExits();
  }

  /** Whether the loop tests for its end at the bottom. */
  isRotated(): boolean {
    const latch = this.latch();
    return latch !== null && this.isExiting(latch);
  }
}

export class LoopInfo {
  readonly dominators: DominatorTree;
  private readonly outermost = new Set<Loop>();
  private readonly innermost = new Map<BasicBlock, Loop>();
  /** @internal Whether any loop has listed its blocks. Until then an edit need not visit the loops around it. */
  anyOrdered = false;

  constructor(dominators: DominatorTree) {
    this.dominators = dominators;
    const { headers, enclosingHeader } = findLoopNesting(dominators);
    if (headers.length === 0) return;
    const isHeader = new Set(headers);
    // In reverse postorder, siblings come out in the order in which they run.
    for (const block of reversePostorder(dominators.roots, successorsOf)) {
      const around = this.loopOf(enclosingHeader.get(block) ?? null);
      if (isHeader.has(block)) this.addLoop(block, around);
      else this.setLoopOf(block, around);
    }
  }

  get fn(): IRFunction {
    return this.dominators.fn;
  }

  get topLevel(): Loop[] {
    return [...this.outermost];
  }

  /** All loops, outer ones first. */
  preorder(): Loop[] {
    return treePreorder(this.topLevel, childrenOf);
  }

  /** All loops, inner ones first. */
  postorder(): Loop[] {
    return treePostorder(this.topLevel, childrenOf);
  }

  /** The innermost loop that contains `block`. */
  loopOf(block: BasicBlock | null): Loop | null {
    return block === null ? null : (this.innermost.get(block) ?? null);
  }

  depthOf(block: BasicBlock): number {
    return this.loopOf(block)?.depth ?? 0;
  }

  isHeader(block: BasicBlock): boolean {
    return this.loopOf(block)?.header === block;
  }

  /** The innermost loop that contains both blocks. */
  commonLoop(a: BasicBlock, b: BasicBlock): Loop | null {
    let loop = this.loopOf(a);
    while (loop !== null && !loop.contains(b)) loop = loop.parent;
    return loop;
  }

  /** Adds or moves `block` to `loop` and so to all around it. Null takes it out of every loop. */
  setLoopOf(block: BasicBlock, loop: Loop | null): void {
    const previous = this.loopOf(block);
    previous?.ownBlocks.delete(block);
    loop?.ownBlocks.add(block);
    if (loop === null) this.innermost.delete(block);
    else this.innermost.set(block, loop);
    this.forgetOrder(previous);
    this.forgetOrder(loop);
  }

  /** A new loop that so far holds only its header. */
  addLoop(header: BasicBlock, parent: Loop | null): Loop {
    const loop = new Loop(this, header);
    this.setParent(loop, parent);
    this.setLoopOf(header, loop);
    return loop;
  }

  setHeader(loop: Loop, header: BasicBlock): void {
    loop.header = header;
    this.setLoopOf(header, loop);
  }

  /** Moves `loop` with all that it contains. */
  setParent(loop: Loop, parent: Loop | null): void {
    this.detach(loop);
    loop.parent = parent;
    (parent?.subloops ?? this.outermost).add(loop);
    this.forgetOrder(parent);
    for (const moved of loop.preorder()) moved.depth = (moved.parent?.depth ?? 0) + 1;
  }

  /** Says that `loop` is no loop any more: its blocks and inner loops pass to its parent. */
  removeLoop(loop: Loop): void {
    for (const child of loop.children) this.setParent(child, loop.parent);
    for (const block of [...loop.ownBlocks]) this.setLoopOf(block, loop.parent);
    this.detach(loop);
  }

  /** Whether both have the same loops, nested alike, around the same blocks. */
  equals(other: LoopInfo): boolean {
    const loops = this.preorder();
    if (this.innermost.size !== other.innermost.size || loops.length !== other.preorder().length) return false;
    return loops.every((loop) => {
      const twin = other.loopOf(loop.header);
      return (
        twin?.header === loop.header &&
        twin.parent?.header === loop.parent?.header &&
        twin.depth === loop.depth &&
        twin.ownBlocks.size === loop.ownBlocks.size &&
        [...loop.ownBlocks].every((block) => twin.ownBlocks.has(block))
      );
    });
  }

  private detach(loop: Loop): void {
    (loop.parent?.subloops ?? this.outermost).delete(loop);
    this.forgetOrder(loop.parent);
  }

  private forgetOrder(loop: Loop | null): void {
    for (let stale = loop; stale !== null && this.anyOrdered; stale = stale.parent) stale.orderedBlocks = null;
  }
}
