/** Brings dominators, loops and regions up to date once a SCoP has its second version. */
import {
  DominanceFrontier,
  LoopInfo,
  PostDominatorTree,
  Region,
  type RegionInfo,
  updateArea,
} from "../../analysis/index.ts";
import type { Extent } from "../../scop/flow/extent.ts";

export function updateAnalyses(
  { entry, exit, exits: { loops }, errorEdges }: Extent,
  regions: RegionInfo | undefined,
): void {
  const { dominators } = loops;
  if (errorEdges.length === 0) {
    updateArea({ dominators, loops, ...(regions && { regions }) }, { entry, exit });
    return;
  }
  // An error exit can change dominators anywhere, so the whole function is looked at. Loops stay the same objects.
  dominators.recompute();
  const fresh = new LoopInfo(dominators);
  for (const { header, parent } of fresh.preorder())
    if (!loops.isHeader(header)) loops.addLoop(header, loops.loopOf(parent?.header ?? null));
  for (const block of dominators.preorder()) {
    const loop = loops.loopOf(fresh.loopOf(block)?.header ?? null);
    if (loops.loopOf(block) !== loop) loops.setLoopOf(block, loop);
  }
  if (regions === undefined) return;
  for (const region of regions.topLevel.children) regions.topLevel.removeSubregion(region);
  const flow = {
    dominators,
    postDominators: new PostDominatorTree(dominators.fn),
    frontiers: new DominanceFrontier(dominators),
  };
  regions.populate(regions.topLevel, flow, dominators.preorder(), (from, to) => new Region(regions, from, to));
}
