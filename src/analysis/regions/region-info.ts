/** The tree of a function's canonical regions. */

import { BlockTable } from "../../ir/block-table.ts";
import type { BasicBlock, IRFunction } from "../../ir/index.ts";
import { predecessorsOf, successorsOf } from "../cfg.ts";
import { DominanceFrontier, type DominatorTree, PostDominatorTree } from "../dominators.ts";
import { type FlowStructure, findRegions } from "./find.ts";
import { Region } from "./region.ts";
import { verifyRegionTree } from "./verify.ts";

export class RegionInfo {
  /** Membership is decided by dominance, so whoever edits the function keeps this tree current. */
  readonly dominators: DominatorTree;
  readonly topLevel: Region;
  private readonly smallest = new BlockTable<Region>();

  constructor(
    dominators: DominatorTree,
    postDominators: PostDominatorTree = new PostDominatorTree(dominators.fn),
    frontiers: DominanceFrontier = new DominanceFrontier(dominators),
  ) {
    this.dominators = dominators;
    this.topLevel = new Region(this, dominators.roots[0], null);
    const flow = { dominators, postDominators, frontiers };
    this.populate(this.topLevel, flow, dominators.preorder());
  }

  /** @internal Puts `blocks`, which are in dominator preorder, and the regions that start at them into `outer`. */
  populate(
    outer: Region,
    flow: FlowStructure,
    blocks: readonly BasicBlock[],
    existing?: (entry: BasicBlock, exit: BasicBlock) => Region | undefined,
  ): void {
    const exitsByEntry = findRegions(flow, blocks);
    for (let index = 0; index < blocks.length; index++) {
      const block = blocks[index];
      const dominator = flow.dominators.immediateDominator(block);
      let region = (dominator && this.regionOf(dominator)) ?? outer;
      while (region.exit === block && region.parent !== null) region = region.parent;
      const exits = exitsByEntry[index];
      for (let size = exits.length - 1; size >= 0; size--) {
        const inner = existing?.(block, exits[size]) ?? new Region(this, block, exits[size]);
        region.attach(inner);
        region = inner;
      }
      this.smallest.set(block, region);
    }
  }

  get fn(): IRFunction {
    return this.dominators.fn;
  }

  /** The smallest region that contains `block`, or null if it is unreachable. */
  regionOf(block: BasicBlock): Region | null {
    return this.smallest.get(block) ?? null;
  }

  setRegionOf(block: BasicBlock, region: Region | null): void {
    if (region === null) this.smallest.delete(block);
    else this.smallest.set(block, region);
  }

  /** The region of the tree with these bounds. */
  find(entry: BasicBlock, exit: BasicBlock | null): Region | null {
    for (let region = this.regionOf(entry); region?.entry === entry; region = region.parent) {
      if (region.exit === exit) return region;
    }
    return null;
  }

  /** The largest region whose entry is `block`, other than the top-level one. */
  largestRegionAt(block: BasicBlock): Region | null {
    return this.topLevel.subregionAt(block);
  }

  /** The smallest region that contains all of `items`. */
  commonRegion(...items: readonly (BasicBlock | Region)[]): Region | null {
    if (items.length === 0) return null;
    let common = this.regionOf(items[0] instanceof Region ? items[0].entry : items[0]);
    for (const item of items) {
      while (common !== null && !common.contains(item)) common = common.parent;
    }
    return common;
  }

  /** The exit of the longest sequence of regions and single blocks that starts at `block`. */
  furthestExit(block: BasicBlock): BasicBlock | null {
    const stepFrom = (from: BasicBlock): BasicBlock | null => {
      const successors = successorsOf(from);
      return (
        this.largestRegionAt(from)?.exit ?? (successors.length === 1 && successors[0] !== from ? successors[0] : null)
      );
    };
    let entry = block;
    let exit = this.dominators.isReachable(block) ? stepFrom(block) : null;
    while (exit !== null && !this.dominators.dominates(exit, block)) {
      const last = new Region(this, entry, exit);
      const following = this.largestRegionAt(exit);
      const next = stepFrom(exit);
      const isSealed = predecessorsOf(exit).every(
        (from) => last.contains(from) || following?.contains(from) || !this.dominators.isReachable(from),
      );
      if (next === null || next === block || !isSealed) break;
      entry = exit;
      exit = next;
    }
    return exit;
  }

  /**
   * Follows the split of `head`, whose later instructions and successors went to the new block `tail`. Update the
   * dominator tree first. A region that started at `head` now starts at `tail`, unless it loops back to `head`.
   */
  afterSplit(head: BasicBlock, tail: BasicBlock): void {
    let region = this.regionOf(head);
    this.setRegionOf(tail, region);
    while (region?.entry === head && !region.isTopLevel) {
      const candidate = region;
      if (predecessorsOf(head).some((from) => candidate.contains(from))) break;
      region.replaceEntry(tail);
      region = region.parent;
    }
    this.setRegionOf(head, region);
  }

  /** How many regions there are, the top-level one included, and how many of them are simple. */
  statistics(): { regions: number; simpleRegions: number } {
    const regions = this.topLevel.preorder();
    // Asking each region would be quadratic when many share an exit, as the tests of an else-if chain do.
    const leaving = new Map<Region, number>();
    const addEdges = (region: Region, count: number): void => {
      leaving.set(region, (leaving.get(region) ?? 0) + count);
    };
    for (let block = this.fn.firstBlock; block !== null; block = block.next) {
      const region = this.regionOf(block);
      if (region !== null) for (const to of successorsOf(block)) if (to === region.exit) addEdges(region, 1);
    }
    let simpleRegions = 0;
    for (const region of regions.toReversed()) {
      const count = leaving.get(region) ?? 0;
      if (region.parent?.exit === region.exit) addEdges(region.parent, count);
      if (count === 1 && region.enteringBlock() !== null) simpleRegions++;
    }
    return { regions: regions.length, simpleRegions };
  }

  /** Throws if a region is not single-entry single-exit, is outside its parent, or a block names the wrong one. */
  verify(): void {
    verifyRegionTree(this);
  }

  /** Whether both have the same regions, nested alike, around the same blocks. Siblings may be in any order. */
  equals(other: RegionInfo): boolean {
    const alike = (a: Region | null, b: Region | null): boolean => a?.entry === b?.entry && a?.exit === b?.exit;
    const regions = this.topLevel.preorder();
    if (regions.length !== other.topLevel.preorder().length) return false;
    const hasTwin = (region: Region): boolean => {
      const twin = other.find(region.entry, region.exit);
      return twin !== null && alike(twin.parent, region.parent);
    };
    return regions.every(hasTwin) && this.smallest.equals(other.smallest, alike);
  }
}
