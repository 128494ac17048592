/** One single-entry single-exit region: what it contains, how to walk it, and how to edit it. */
import { BasicBlock, type Instruction } from "../../ir/index.ts";
import { preorder, treePreorder } from "../../support/graph/traversal.ts";
import { predecessorsOf, successorsOf } from "../cfg.ts";
import { Loop, type LoopInfo } from "../loops.ts";
import { localNames, regionName } from "../names.ts";
import type { RegionInfo } from "./region-info.ts";
import { verifyRegion } from "./verify.ts";

/** A node of a region's own graph: a block, or a subregion collapsed to a point. */
export type RegionElement = BasicBlock | Region;

export class Region {
  readonly info: RegionInfo;
  /** Change these three through the editing methods. The exit is the first block after the region. */
  entry: BasicBlock;
  exit: BasicBlock | null;
  parent: Region | null = null;
  /** Most regions are leaves, and go without a set. */
  private subregions: Set<Region> | null = null;

  /** A region outside the tree, until `addSubregion` puts it there. Every query works on it all the same. */
  constructor(info: RegionInfo, entry: BasicBlock, exit: BasicBlock | null) {
    this.info = info;
    this.entry = entry;
    this.exit = exit;
  }

  get children(): Region[] {
    return [...(this.subregions ?? [])];
  }

  get depth(): number {
    let depth = 0;
    for (let region = this.parent; region !== null; region = region.parent) depth++;
    return depth;
  }

  /** As in `for.cond => for.end`. */
  get name(): string {
    return regionName(this, localNames(this.info.fn));
  }

  /** Whether this is the whole function. */
  get isTopLevel(): boolean {
    return this.exit === null;
  }

  /** Whether exactly one edge enters and one leaves. */
  get isSimple(): boolean {
    return this.enteringBlock() !== null && this.exitingBlock() !== null;
  }

  /** The source of each edge into the region. */
  enteringBlocks(): BasicBlock[] {
    const { dominators } = this.info;
    return predecessorsOf(this.entry).filter((block) => dominators.isReachable(block) && !this.contains(block));
  }

  /** The source of each edge out of the region. */
  exitingBlocks(): BasicBlock[] {
    return this.exit === null ? [] : predecessorsOf(this.exit).filter((block) => this.contains(block));
  }

  /** The source of the entering edge, if there is just one. */
  enteringBlock(): BasicBlock | null {
    const blocks = this.enteringBlocks();
    return blocks.length === 1 ? blocks[0] : null;
  }

  /** The source of the leaving edge, if there is just one. */
  exitingBlock(): BasicBlock | null {
    const blocks = this.exitingBlocks();
    return blocks.length === 1 ? blocks[0] : null;
  }

  /** The next larger region with this entry: this one and what follows it. It is not canonical, nor in the tree. */
  expanded(): Region | null {
    const { exit } = this;
    if (exit === null) return null;
    const following = this.info.largestRegionAt(exit);
    const successors = successorsOf(exit);
    const next = following?.exit ?? (successors.length === 1 ? successors[0] : null);
    if (next === null || next === exit || this.contains(next)) return null;
    const isSealed = predecessorsOf(exit).every(
      (block) => this.contains(block) || following?.contains(block) || !this.info.dominators.isReachable(block),
    );
    return isSealed ? new Region(this.info, this.entry, next) : null;
  }

  /** A region contains itself. Null stands for the loop around the whole function. */
  contains(item: BasicBlock | Instruction | Loop | Region | null): boolean {
    if (item === null) return this.isTopLevel;
    if (item instanceof BasicBlock) return this.containsBlock(item);
    if (item instanceof Loop) {
      // A loop is strongly connected, so it could leave the region only through the exit.
      return this.containsBlock(item.header) && !item.contains(this.exit);
    }
    if (item instanceof Region) {
      return this.containsBlock(item.entry) && (item.exit === this.exit || this.endsInside(item));
    }
    return item.parent !== null && this.containsBlock(item.parent);
  }

  /** The outermost loop within the region that contains `loop`. */
  outermostLoopAround(loop: Loop | null): Loop | null {
    let outermost: Loop | null = null;
    for (let around = loop; around !== null && this.contains(around); around = around.parent) outermost = around;
    return outermost;
  }

  outermostLoopAroundBlock(loops: LoopInfo, block: BasicBlock): Loop | null {
    return this.outermostLoopAround(loops.loopOf(block));
  }

  /** All blocks, subregions' included, depth first from the entry. */
  blocks(): BasicBlock[] {
    return preorder([this.entry], this.blockSuccessors);
  }

  /** The direct subregions and the blocks outside them, depth first from the entry. */
  elements(): RegionElement[] {
    return preorder([this.elementAt(this.entry)], this.elementSuccessors);
  }

  /** This region and all below it, outer ones first. */
  preorder(): Region[] {
    return treePreorder<Region>([this], (region) => region.children);
  }

  /** The flat graph of the region, for the graph algorithms. */
  get blockSuccessors(): (block: BasicBlock) => BasicBlock[] {
    return (block) => successorsOf(block).filter((to) => to !== this.exit);
  }

  /** The graph of the region's elements, for the graph algorithms. Its root is `elementAt(entry)`. */
  get elementSuccessors(): (element: RegionElement) => RegionElement[] {
    return (element) => {
      const targets = element instanceof Region ? [element.exit] : successorsOf(element);
      return targets.flatMap((to) => (to === null || to === this.exit ? [] : [this.elementAt(to)]));
    };
  }

  /** The direct subregion whose entry is `block`. */
  subregionAt(block: BasicBlock): Region | null {
    let largest: Region | null = null;
    for (let region = this.info.regionOf(block); region?.entry === block && region !== this; region = region.parent) {
      if (!this.contains(region)) break;
      largest = region;
    }
    return largest;
  }

  elementAt(block: BasicBlock): RegionElement {
    return this.subregionAt(block) ?? block;
  }

  replaceEntry(entry: BasicBlock): void {
    this.entry = entry;
  }

  replaceExit(exit: BasicBlock): void {
    if (this.isTopLevel) throw new Error("the top-level region has no exit to replace");
    this.exit = exit;
  }

  /** Also in every subregion that shares the entry. */
  replaceEntryRecursively(entry: BasicBlock): void {
    for (const region of this.sharing((child) => child.entry === this.entry)) region.replaceEntry(entry);
  }

  /** Also in every subregion that shares the exit. */
  replaceExitRecursively(exit: BasicBlock): void {
    for (const region of this.sharing((child) => child.exit === this.exit)) region.replaceExit(exit);
  }

  /** With `adopt`, the blocks and subregions of this region that `region` contains move into it. */
  addSubregion(region: Region, { adopt = false }: { adopt?: boolean } = {}): void {
    if (region.parent !== null) throw new Error(`the region ${region.name} already has a parent`);
    this.refuseCycle(region);
    const elements = adopt ? region.elements() : [];
    const isOwn = (element: RegionElement): boolean =>
      (element instanceof Region ? element.parent : this.info.regionOf(element)) === this;
    // A block that the tree has not met yet may be adopted too.
    const isNew = (element: RegionElement): boolean =>
      element instanceof BasicBlock && this.info.regionOf(element) === null;
    if (!elements.every((element) => isOwn(element) || isNew(element)))
      throw new Error(`${region.name} cannot adopt what does not belong directly to ${this.name}`);
    for (const element of elements) {
      if (element instanceof Region) region.attach(this.removeSubregion(element));
      else this.info.setRegionOf(element, region);
    }
    this.attach(region);
  }

  /** @internal `addSubregion` without its checks. */
  attach(region: Region): void {
    region.parent = this;
    this.subregions ??= new Set();
    this.subregions.add(region);
  }

  /** Takes `region` out of the tree, with its own subregions. Its blocks still name it until they are given another. */
  removeSubregion(region: Region): Region {
    if (!this.subregions?.delete(region)) throw new Error(`${region.name} is not a subregion of ${this.name}`);
    region.parent = null;
    return region;
  }

  transferChildrenTo(other: Region): void {
    for (let around = other; around.parent !== null; around = around.parent)
      if (around.parent === this) other.refuseCycle(around);
    for (const child of this.children) other.attach(this.removeSubregion(child));
  }

  /** Throws if an edge enters anywhere but at the entry, or leaves for anywhere but the exit. */
  verify(): void {
    verifyRegion(this);
  }

  private refuseCycle(region: Region): void {
    if (region !== this && !region.subregions?.size) return;
    for (let around: Region | null = this; around !== null; around = around.parent)
      if (around === region) throw new Error(`the region ${region.name} cannot be put inside itself`);
  }

  private containsBlock(block: BasicBlock): boolean {
    const { dominators } = this.info;
    if (!dominators.isReachable(block) || !dominators.dominates(this.entry, block)) return false;
    return (
      this.exit === null || !dominators.dominates(this.exit, block) || !dominators.dominates(this.entry, this.exit)
    );
  }

  /** For a region that starts inside: one that ends at our entry may have left through our exit on its way. */
  private endsInside(inner: Region): boolean {
    if (inner.exit === null || !this.containsBlock(inner.exit)) return false;
    return this.exit === null || !inner.containsBlock(this.exit);
  }

  private sharing(shares: (child: Region) => boolean): Region[] {
    return treePreorder<Region>([this], (region) => region.children.filter(shares));
  }
}
