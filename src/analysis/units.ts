/** Loops and regions as units of passes. Both are visited from the inside out. */
import { blockUnit, type InnerUnit } from "../pass/index.ts";
import { treePostorder } from "../support/graph/traversal.ts";
import { loopsAnalysis, regionsAnalysis } from "./keys.ts";
import type { Loop } from "./loops.ts";
import type { Region } from "./regions/region.ts";

/** A loop is known by its header. It is skipped once that block heads no loop any more. */
export const loopUnit: InnerUnit<Loop> = {
  name: "loop",
  level: "inner",
  requires: [loopsAnalysis],
  describe: (loop) => blockUnit.describe(loop.header),
  list: (_, analyses) => analyses.get(loopsAnalysis).postorder(),
  refresh({ header }, _, analyses): Loop | undefined {
    const loop = analyses.get(loopsAnalysis).loopOf(header);
    return loop?.header === header ? loop : undefined;
  },
};

/** A region is known by its entry and exit. It is skipped once they bound no canonical region any more. */
export const regionUnit: InnerUnit<Region> = {
  name: "region",
  level: "inner",
  requires: [regionsAnalysis],
  describe: (region) => region.name,
  list: (_, analyses) => treePostorder([analyses.get(regionsAnalysis).topLevel], (region) => region.children),
  refresh({ entry, exit }, _, analyses): Region | undefined {
    const info = analyses.get(regionsAnalysis);
    return exit === null ? info.topLevel : (info.find(entry, exit) ?? undefined);
  },
};
