/** The passes that show the region tree in other ways than `print<regions>` does. */
import { functionUnit, type Pass } from "../../pass/index.ts";
import { regionsAnalysis } from "../keys.ts";
import { regionsToDot } from "./dot.ts";
import { printRegions } from "./print.ts";
import type { RegionInfo } from "./region-info.ts";

function printer(name: string, description: string, print: (info: RegionInfo) => string): Pass {
  return {
    name,
    description,
    unit: functionUnit,
    requires: [regionsAnalysis],
    preserves: "all",
    mandatory: true,
    run(_, context): boolean {
      context.write(print(context.get(regionsAnalysis)));
      return false;
    },
  };
}

export const regionPrinters: readonly Pass[] = [
  printer("print<regions;blocks>", "The region tree, with each region's blocks", (info) =>
    printRegions(info, "blocks"),
  ),
  printer("print<regions;elements>", "The region tree, with each region's own blocks and subregions", (info) =>
    printRegions(info, "elements"),
  ),
  printer("dot-regions", "The CFG for Graphviz, with regions as boxes", (info) => regionsToDot(info)),
  printer("dot-regions-only", "The same without instructions", (info) => regionsToDot(info, { instructions: false })),
];
