/** Brings dominators, loops and regions up to date once a SCoP has its second version. */
import { DominanceFrontier, LoopInfo, PostDominatorTree, type RegionInfo, updateArea } from "../../analysis/index.ts";
import type { BasicBlock } from "../../ir/index.ts";
import type { Extent } from "../../scop/flow/extent.ts";

/**
 * Whether a second version will leave the dominators of all error paths as they are, as it does for a failed assertion.
 * No such path may come back, and what the extent dominates outside itself must hang on a single edge.
 */
export function errorsStayApart(extent: Extent, afterErrors: ReadonlySet<BasicBlock>): boolean {
  const { entry, exit, blocks, errorEdges, exits } = extent;
  const isInner = (block: BasicBlock): boolean => block === exit || (block !== entry && extent.hasBlock(block));
  const keepsDominator = (block: BasicBlock): boolean => isInner(block) || block.predecessors.length === 1;
  return (
    errorEdges.every(({ from, to }) => from !== entry && to !== entry && !isInner(to)) &&
    [...afterErrors].every((block) => block === entry || !block.successors.some(isInner)) &&
    blocks.every((block) => exits.loops.dominators.children(block).every(keepsDominator))
  );
}

/** `staysApart` is what `errorsStayApart` said before the change. */
export function updateAnalyses(
  { entry, exit, exits: { loops }, errorEdges }: Extent,
  staysApart: boolean,
  regions: RegionInfo | undefined,
): void {
  const { dominators } = loops;
  if (errorEdges.length === 0 || (staysApart && regions === undefined)) {
    const sideExits = new Set(errorEdges.map(({ to }) => to));
    updateArea({ dominators, loops, ...(regions && { regions }) }, { entry, exit, sideExits });
    return;
  }
  // Other error exits can change dominators anywhere, so the whole function is looked at. Loops stay the same objects.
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
  regions.populate(regions.topLevel, flow, dominators.preorder());
}
