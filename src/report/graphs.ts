/** Graphs of a function in Graphviz's language, and their drawing by Graphviz compiled to WebAssembly. */
import { DominatorTree, PostDominatorTree, RegionInfo, successorsOf } from "../analysis/index.ts";
import { blocksAsDot, regionsToDot } from "../analysis/regions/dot.ts";
import type { BasicBlock, IRFunction } from "../ir/index.ts";
import { InputError } from "../support/located-error.ts";

export const GRAPH_KINDS = ["cfg", "dominators", "post-dominators", "regions"] as const;
export type GraphKind = (typeof GRAPH_KINDS)[number];

/** Laying a graph out takes more than linear time. */
export const MOST_BLOCKS_DRAWN = 1000;

export function graphOf(fn: IRFunction, kind: GraphKind, instructions: boolean): string {
  if (kind === "regions") return regionsToDot(new RegionInfo(new DominatorTree(fn)), { instructions });
  const { lines, ids } = blocksAsDot(fn, instructions);
  const edge = (from: BasicBlock, to: BasicBlock, look = ""): void => {
    lines.push(`  ${ids.get(from)} -> ${ids.get(to)}${look};`);
  };
  const tree = kind === "post-dominators" ? new PostDominatorTree(fn) : new DominatorTree(fn);
  for (const block of fn.blocks) {
    const parent = tree.immediateDominator(block);
    if (kind !== "cfg" && parent) edge(parent, block);
    const isTwoWay = block.terminator.opcode === "br" && successorsOf(block).length === 2;
    for (const [at, to] of kind === "cfg" ? successorsOf(block).entries() : [])
      edge(block, to, isTwoWay ? ` [label=" ${at === 0}"]` : "");
  }
  return `${[...lines, "}"].join("\n")}\n`;
}

/** Loads Graphviz, which takes a while, and returns a function from DOT to SVG. */
export async function drawer(): Promise<(dot: string) => string> {
  const viz = await (await import("@viz-js/viz")).instance();
  return (dot) => {
    const { output, errors } = viz.render(dot, { format: "svg" });
    if (output === undefined) throw new InputError(`Graphviz cannot draw this graph: ${errors[0]?.message}`);
    return output;
  };
}
