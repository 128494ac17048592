/** The values that an extent computes for the code after it. */
import type { BasicBlock, Instruction, Use } from "../../ir/index.ts";
import { preorder } from "../../support/graph/traversal.ts";
import { blockOfUse } from "../../transforms/edit/ssa.ts";
import { Rejection } from "../reasons.ts";
import type { Extent } from "./extent.ts";

/** The blocks outside the extent that can be reached from `starts` before it is entered again. */
function reachedFrom(extent: Extent, starts: readonly BasicBlock[]): Set<BasicBlock> {
  const isOutside = (block: BasicBlock): boolean => block === extent.entry || !extent.hasBlock(block);
  return new Set(
    preorder(starts.filter(isOutside), (block) => (block === extent.entry ? [] : block.successors.filter(isOutside))),
  );
}

/** The blocks that run only when an error exit has been taken, or that both kinds of exit lead to. */
export function errorPaths(extent: Extent): Set<BasicBlock> {
  return reachedFrom(
    extent,
    extent.errorEdges.map(({ to }) => to),
  );
}

/** The uses of `value` that the exit leads to. Those on error paths belong to the original loops alone. */
export function usesAfter(extent: Extent, value: Instruction, afterErrors: ReadonlySet<BasicBlock>): Use[] {
  return value.uses.filter((use) => {
    const block = blockOfUse(use);
    if (block === null || extent.hasBlock(block)) return false;
    if (!afterErrors.has(block)) return true;
    if (reachedFrom(extent, [extent.exit]).has(block))
      throw new Rejection("error-exit", extent.errorEdges[0].from.terminator);
    return false;
  });
}

/** Instructions of the extent that are used after it, and phis of its exit that take something from it. */
export function resultsOf(extent: Extent): Instruction[] {
  const afterErrors = errorPaths(extent);
  const used = extent.instructions.filter((instruction) => usesAfter(extent, instruction, afterErrors).length > 0);
  return [...used, ...extent.exit.phis];
}
