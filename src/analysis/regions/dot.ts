/** The control-flow graph in Graphviz's language, with regions as nested boxes. */
import { type BasicBlock, functionText, type IRFunction } from "../../ir/index.ts";
import { depthFirst } from "../../support/graph/traversal.ts";
import { successorsOf } from "../cfg.ts";
import { bareName, type Namer, regionName } from "../names.ts";
import { indent, joinLines } from "../print.ts";
import type { Region } from "./region.ts";
import type { RegionInfo } from "./region-info.ts";

const FILLS = ["#f4f7fb", "#dbe9f6", "#e3f2d9", "#fdeccf", "#efe0f3", "#fbe0e0"];

/** What XML cannot hold even as an entity, and other control characters but for the line break. */
const NO_TEXT = /[^\n\P{Cc}]|\p{Cs}|[\ufffe\uffff]/gu;

/** Graphviz expands backslash sequences and HTML entities even in a plain label. */
function escaped(text: string): string {
  return text
    .replace(NO_TEXT, (character) => `\\${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`)
    .replace(/[\\"]/g, "\\$&")
    .replaceAll("&", "&amp;")
    .replaceAll("\n", "\\l");
}

/** The opening of a graph, with a box for each block. */
export function blocksAsDot(
  fn: IRFunction,
  instructions: boolean,
): { lines: string[]; ids: Map<BasicBlock, string>; names: Namer } {
  const text = functionText(fn);
  const names: Namer = (value) => text.value(value);
  const ids = new Map(fn.blocks.map((block, index) => [block, `b${index}`]));
  const lines = [
    `digraph "${escaped(names(fn))}" {`,
    // Graphviz knows the widths of Courier's letters without having the font.
    '  graph [fontname="Courier"]; edge [fontname="Courier"];',
    '  node [shape=box, style=filled, fillcolor=white, fontname="Courier"];',
  ];
  for (const [block, id] of ids) {
    const body = instructions
      ? block.instructions.map(
          (instruction) =>
            `  ${text
              .instruction(instruction)
              .trim()
              .replace(/(, ![\w.]+ !\d+)+$/, "")}\n`,
        )
      : [];
    const label = bareName(block, names) + (instructions ? `:\n${body.join("")}` : "");
    lines.push(`  ${id} [label="${escaped(label)}"];`);
  }
  return { lines, ids, names };
}

/** Simple regions have a solid border, others a dashed one. Unreachable blocks stand outside every box. */
export function regionsToDot(info: RegionInfo, { instructions = true }: { instructions?: boolean } = {}): string {
  const { lines, ids, names } = blocksAsDot(info.fn, instructions);
  const ownBlocks = new Map<Region | null, string[]>();
  for (const [block, id] of ids) {
    const region = info.regionOf(block);
    if (ownBlocks.get(region)?.push(id) === undefined) ownBlocks.set(region, [id]);
  }
  const edge = (from: BasicBlock, to: BasicBlock): string =>
    // Back edges must not pull a loop's header below its body.
    `  ${ids.get(from)} -> ${ids.get(to)}${info.dominators.dominates(to, from) ? " [constraint=false]" : ""};`;
  for (const block of ids.keys()) for (const to of successorsOf(block)) lines.push(edge(block, to));

  let depth = 0;
  depthFirst([info.topLevel], (region) => region.children, {
    enter(region: Region): void {
      const look = `style="filled,${region.isSimple ? "solid" : "dashed"}"; fillcolor="${FILLS[depth % FILLS.length]}"`;
      depth++;
      lines.push(
        `${indent(depth)}subgraph cluster${lines.length} {`,
        `${indent(depth + 1)}label="${escaped(regionName(region, names))}"; labeljust=l; ${look};`,
        `${indent(depth + 1)}${(ownBlocks.get(region) ?? []).join(" ")}`,
      );
    },
    leave(): void {
      lines.push(`${indent(depth--)}}`);
    },
  });
  return joinLines([...lines, "}"]);
}
