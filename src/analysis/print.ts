/** The texts of `print<domtree>` and the like. They follow LLVM's, so that the two can be compared. */
import type { BasicBlock } from "../ir/index.ts";
import type { Dominance } from "../support/graph/dominance.ts";
import type { CallGraph } from "./call-graph.ts";
import type { DominanceFrontier, DominatorTree, PostDominatorTree } from "./dominators.ts";
import type { Loop, LoopInfo } from "./loops.ts";
import { localNames, type Namer } from "./names.ts";

/** Deeper lines are not indented further, or the text of a deep tree would grow with the square of its depth. */
const MAX_INDENT = 100;

export function indent(depth: number): string {
  return "  ".repeat(Math.min(depth, MAX_INDENT));
}

export function joinLines(lines: readonly string[]): string {
  return `${lines.join("\n")}\n`;
}

function treeLines(tree: Dominance<BasicBlock>, rootLevel: number, names: Namer): string[] {
  const lines = tree.preorder().map((block) => {
    const level = rootLevel + tree.depth(block);
    return `${indent(level)}[${level}] ${names(block)}`;
  });
  return [...lines, `Roots: ${tree.roots.map(names).join(" ")}`];
}

export function printDominators(tree: DominatorTree): string {
  return joinLines([`DominatorTree for function: ${tree.fn.name}`, ...treeLines(tree, 1, localNames(tree.fn))]);
}

export function printPostDominators(tree: PostDominatorTree): string {
  const title = `PostDominatorTree for function: ${tree.fn.name}`;
  return joinLines([title, "  [1] <<exit node>>", ...treeLines(tree, 2, localNames(tree.fn))]);
}

export function printFrontiers(frontiers: DominanceFrontier, dominators: DominatorTree): string {
  const names = localNames(dominators.fn);
  const lines = dominators.fn.blocks
    .filter((block) => dominators.isReachable(block))
    .map((block) => [`  DomFrontier for BB ${names(block)} is:\t`, ...frontiers.of(block).map(names)].join(" "));
  return joinLines([`DominanceFrontier for function: ${dominators.fn.name}`, ...lines]);
}

function loopLine(loop: Loop, names: Namer): string {
  const latches = new Set(loop.latches());
  const blocks = loop.blocks.map(
    (block) =>
      names(block) +
      (block === loop.header ? "<header>" : "") +
      (latches.has(block) ? "<latch>" : "") +
      (loop.isExiting(block) ? "<exiting>" : ""),
  );
  return `${indent(2 * (loop.depth - 1))}Loop at depth ${loop.depth} containing: ${blocks.join(",")}`;
}

export function printLoops(loops: LoopInfo): string {
  const names = localNames(loops.fn);
  const lines = loops.preorder().map((loop) => loopLine(loop, names));
  return joinLines([`Loop info for function '${loops.fn.name}':`, ...lines]);
}

export function printCallGraph(graph: CallGraph): string {
  const called = graph.functions.filter((fn) => graph.hasUnknownCallers(fn));
  const lines = graph.functions.flatMap((fn) => [
    `Call graph node for function: '${fn.name}'`,
    ...graph.callees(fn).map((callee) => `  calls function '${callee.name}'`),
    ...(graph.callsUnknown(fn) ? ["  calls external node"] : []),
  ]);
  const outside = ["Call graph node <<null function>>", ...called.map((fn) => `  calls function '${fn.name}'`)];
  return joinLines([...outside, ...lines]);
}
