/** Checks regions against the edges themselves, without the frontiers that found them. */
import { BasicBlock } from "../../ir/index.ts";
import { predecessorsOf } from "../cfg.ts";
import { localNames } from "../names.ts";
import type { Region } from "./region.ts";
import type { RegionInfo } from "./region-info.ts";

function fail(region: Region, block: BasicBlock, fault: string): never {
  throw new Error(`broken region ${region.name}: block ${localNames(region.info.fn)(block)} ${fault}`);
}

export function verifyRegion(region: Region): void {
  const blocks = new Set(region.blocks());
  const isOutside = (block: BasicBlock): boolean => !blocks.has(block) && region.info.dominators.isReachable(block);
  for (const block of blocks) {
    if (!region.contains(block)) fail(region, block, "is outside it, and reached without passing the exit");
    if (block !== region.entry && predecessorsOf(block).some(isOutside)) fail(region, block, "is a second entry");
  }
  if (region.exit !== null && region.exitingBlocks().length === 0) fail(region, region.exit, "is never reached");
}

export function verifyRegionTree(info: RegionInfo): void {
  for (const region of info.topLevel.preorder()) {
    verifyRegion(region);
    const elements = new Set(region.elements());
    for (const child of region.children) {
      if (child.parent !== region || !elements.has(child)) fail(region, child.entry, "starts a misplaced subregion");
    }
    for (const element of elements) {
      if (element instanceof BasicBlock && info.regionOf(element) !== region) {
        fail(region, element, "is recorded in another region");
      }
    }
  }
}
