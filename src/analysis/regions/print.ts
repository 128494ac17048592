/** The region tree in the format of LLVM's `print<regions>`. */
import { depthFirst } from "../../support/graph/traversal.ts";
import { bareName, localNames, regionName } from "../names.ts";
import { indent, joinLines } from "../print.ts";
import { Region } from "./region.ts";
import type { RegionInfo } from "./region-info.ts";

/** What is listed under each region: nothing, all its blocks, or its own blocks and direct subregions. */
export const REGION_STYLES = ["plain", "blocks", "elements"] as const;
export type RegionStyle = (typeof REGION_STYLES)[number];

export function printRegions(info: RegionInfo, style: RegionStyle = "plain"): string {
  const names = localNames(info.fn);
  const lines = [`Region Tree for function: ${info.fn.name}`, "Region tree:"];
  let depth = 0;
  depthFirst([info.topLevel], (region) => region.children, {
    enter(region: Region): void {
      lines.push(`${indent(depth)}[${depth}] ${regionName(region, names)}`);
      if (style !== "plain") {
        const items = (style === "blocks" ? region.blocks() : region.elements()).map(
          (item) => `${item instanceof Region ? regionName(item, names) : bareName(item, names)}, `,
        );
        lines.push(`${indent(depth)}{`, `${indent(depth)}  ${items.join("")}`);
      }
      depth++;
    },
    leave(): void {
      depth--;
      if (style !== "plain") lines.push(`${indent(depth)}} `);
    },
  });
  return joinLines([...lines, "End region tree"]);
}
