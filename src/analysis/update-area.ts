/**
 * Brings dominators, loops and regions up to date after one single-entry single-exit area has been rewritten.
 *
 * From outside such an area is a single node, before and after. So each analysis is computed on the area alone and
 * spliced in where the old area was, with work in proportion to the area.
 */
import type { BasicBlock } from "../ir/index.ts";
import { Dominance } from "../support/graph/dominance.ts";
import { type Edges, treePreorder } from "../support/graph/traversal.ts";
import { predecessorsOf, successorsOf } from "./cfg.ts";
import { DominanceFrontier, type DominatorTree, type PostDominatorTree } from "./dominators.ts";
import { findLoopNesting } from "./loop-nesting.ts";
import type { Loop, LoopInfo } from "./loops.ts";
import type { FlowStructure } from "./regions/find.ts";
import type { Region } from "./regions/region.ts";
import type { RegionInfo } from "./regions/region-info.ts";

/** Blocks may have been added, deleted and rewired between these bounds, and nowhere else. */
export interface ChangedArea {
  /** Where control enters the area now. Every edge that entered it before must lead here. */
  readonly entry: BasicBlock;
  /** Where control entered it when the analyses were last right. By default, `entry`. */
  readonly oldEntry?: BasicBlock;
  /** The first block after the area, then and now. Every block of the area can reach it. */
  readonly exit: BasicBlock;
  /** @internal Other blocks that the area leads to, whose dominators and loops do not change. Only those two are kept. */
  readonly sideExits?: ReadonlySet<BasicBlock>;
}

export interface ControlFlowAnalyses {
  readonly dominators: DominatorTree;
  readonly postDominators?: PostDominatorTree;
  readonly loops?: LoopInfo;
  readonly regions?: RegionInfo;
}

interface Area extends Required<Omit<ChangedArea, "sideExits">>, FlowStructure {
  /** Both in dominator preorder, without the exit. */
  readonly blocks: ReadonlySet<BasicBlock>;
  readonly oldBlocks: ReadonlySet<BasicBlock>;
  readonly edgesInto: Edges<BasicBlock>;
}

/** A `Loop` whose header, and a `Region` whose bounds, outlive the change stay the same objects. */
export function updateArea(analyses: ControlFlowAnalyses, changed: ChangedArea): void {
  const area = analyseArea(analyses.dominators, changed);
  updateDominators(analyses.dominators, area);
  if (analyses.postDominators) updatePostDominators(analyses.postDominators, area);
  if (analyses.loops) updateLoops(analyses.loops, area);
  if (analyses.regions) updateRegions(analyses.regions, area);
}

function analyseArea(old: DominatorTree, { entry, oldEntry = entry, exit, sideExits }: ChangedArea): Area {
  if (!old.isReachable(oldEntry) || !old.isReachable(exit)) {
    throw new Error("the old entry and the exit of a changed area must be blocks that the dominator tree knows");
  }
  const isWithin = (block: BasicBlock): boolean => sideExits?.has(block) !== true;
  const edgesFrom: Edges<BasicBlock> = (block) => (block === exit ? [] : successorsOf(block).filter(isWithin));
  const dominators = new Dominance([entry], edgesFrom);
  const blocks = new Set(dominators.preorder().filter((block) => block !== exit));
  const oldBlocks = new Set(
    treePreorder([oldEntry], (block) => old.children(block).filter((child) => child !== exit && isWithin(child))),
  );
  const edgesInto: Edges<BasicBlock> = (block) => predecessorsOf(block).filter((from) => blocks.has(from));
  const postDominators = new Dominance([exit], edgesInto);

  const isOutside = (block: BasicBlock): boolean => old.isReachable(block) && !oldBlocks.has(block);
  for (const block of blocks) {
    if (isOutside(block) || !postDominators.isReachable(block)) throw new Error("the changed area has a second exit");
    if (block !== entry && predecessorsOf(block).some(isOutside))
      throw new Error("the changed area has a second entry");
  }
  const frontiers = new DominanceFrontier(dominators, edgesInto);
  return { entry, oldEntry, exit, blocks, oldBlocks, edgesInto, dominators, postDominators, frontiers };
}

function deletedBlocks(area: Area): BasicBlock[] {
  return [...area.oldBlocks].filter((block) => !area.blocks.has(block));
}

function updateDominators(tree: DominatorTree, area: Area): void {
  const above = tree.immediateDominator(area.oldEntry);
  const aboveExit = tree.immediateDominator(area.exit);
  for (const block of area.blocks)
    tree.setImmediateDominator(block, area.dominators.immediateDominator(block) ?? above);
  if (aboveExit !== null && area.oldBlocks.has(aboveExit)) {
    tree.setImmediateDominator(area.exit, area.dominators.immediateDominator(area.exit));
  }
  for (const block of deletedBlocks(area)) tree.remove(block);
}

function updatePostDominators(tree: PostDominatorTree, area: Area): void {
  const before = tree.children(area.oldEntry).filter((block) => !area.oldBlocks.has(block));
  for (const block of area.postDominators.preorder().slice(1)) {
    tree.setImmediateDominator(block, area.postDominators.immediateDominator(block));
  }
  for (const block of before) tree.setImmediateDominator(block, area.entry);
  for (const block of deletedBlocks(area)) tree.remove(block);
}

function updateLoops(loops: LoopInfo, area: Area): void {
  const outer = loops.commonLoop(area.oldEntry, area.exit);
  const oldLoops = new Map<BasicBlock, Loop>();
  for (const block of area.oldBlocks) {
    const loop = loops.loopOf(block);
    if (loop !== outer && loop?.header === block) oldLoops.set(block, loop);
  }
  if (outer?.header === area.oldEntry) loops.setHeader(outer, area.entry);

  const { headers, enclosingHeader } = findLoopNesting(area.dominators, area.edgesInto);
  const isHeader = new Set(headers);
  for (const block of area.blocks) {
    const around = loops.loopOf(enclosingHeader.get(block) ?? null) ?? outer;
    // Back edges from inside and outside the area to one header make a single loop.
    if (!isHeader.has(block) || block === outer?.header) {
      loops.setLoopOf(block, around);
      continue;
    }
    const kept = oldLoops.get(block);
    oldLoops.delete(block);
    if (kept === undefined) loops.addLoop(block, around);
    else loops.setParent(kept, around);
  }
  for (const block of deletedBlocks(area)) loops.setLoopOf(block, null);
  for (const loop of oldLoops.values()) loops.removeLoop(loop);
}

function updateRegions(info: RegionInfo, area: Area): void {
  const { entry, oldEntry, exit, oldBlocks } = area;
  const isInArea = (region: Region): boolean =>
    region.exit !== null && oldBlocks.has(region.entry) && (region.exit === exit || oldBlocks.has(region.exit));

  const oldRegions = new Map<BasicBlock, Region[]>();
  let outer = info.topLevel;
  for (const block of oldBlocks) {
    const starting: Region[] = [];
    let region = info.regionOf(block);
    for (; region?.entry === block && isInArea(region); region = region.parent) starting.push(region);
    oldRegions.set(block, starting);
    if (block === oldEntry && region !== null) outer = region;
  }
  for (const region of [...oldRegions.values()].flat()) region.parent?.removeSubregion(region);
  for (const block of oldBlocks) info.setRegionOf(block, null);

  if (entry !== oldEntry) {
    for (let region: Region | null = outer; region?.entry === oldEntry; region = region.parent) {
      region.replaceEntry(entry);
    }
    for (const from of predecessorsOf(entry)) {
      for (let region = info.regionOf(from); region?.exit === oldEntry || region?.exit === entry; ) {
        region.replaceExit(entry);
        region = region.parent;
      }
    }
  }
  info.populate(outer, area, [...area.blocks], (from, to) =>
    oldRegions.get(from)?.find((region) => region.exit === to),
  );
}
