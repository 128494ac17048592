/**
 * Lets cells share a variable, so that an accumulator is one variable from its first value to its last use.
 *
 * Any cells may share one, unless they are assigned on the same edges: a cell counts as read at once after it is
 * assigned. Statements read it later than that, and the partition checks that no other assignment comes between.
 */
import type { BasicBlock } from "../../ir/index.ts";
import { blockOfUse } from "../../transforms/edit/ssa.ts";
import type { Context } from "../values/context.ts";
import type { Cell, Effect } from "./effects.ts";

/** Cells that share storage. */
export type Variable = readonly Cell[];

export interface Copy {
  readonly effect: Effect;
  readonly from: Cell;
  readonly to: Cell;
}

/** Whether the source is still needed once the target has taken over, so that sharing would only force a copy. */
function outlives({ extent }: Context, { from, to }: Copy): boolean {
  if (to.kind === "result" || to.position <= from.position) return false;
  const isLater = (block: BasicBlock): boolean =>
    !extent.hasBlock(block) ||
    extent.position(block) >= extent.position(to.block) ||
    extent.loopsAround(to.block).some((loop) => loop.contains(block) && !loop.contains(from.block));
  return from.value.uses.some((use) => {
    const block = blockOfUse(use);
    return (
      block !== null &&
      use.user !== to.value &&
      isLater(block) &&
      (!extent.hasBlock(block) || extent.dominates(to.block, block))
    );
  });
}

export function shareVariables(context: Context, cells: readonly Cell[], copies: readonly Copy[]): Map<Cell, Variable> {
  const variables = new Map(cells.map((cell): [Cell, Variable] => [cell, [cell]]));
  const clash = (a: Cell, b: Cell): boolean => a.kind === b.kind && a.kind !== "kept" && a.block === b.block;
  for (const copy of copies) {
    const [source, target] = [variables.get(copy.from) ?? [], variables.get(copy.to) ?? []];
    if (source === target || outlives(context, copy) || source.some((a) => target.some((b) => clash(a, b)))) continue;
    const joined = [...source, ...target];
    for (const cell of joined) variables.set(cell, joined);
  }
  return variables;
}

/** The most loops in each iteration of which the variable starts afresh, given the effects that touch it. */
export function depthOf({ extent }: Context, variable: Variable, effects: readonly Effect[]): number {
  const homes = variable.map(({ kind, block }) => {
    const loops = extent.loopsAround(block);
    return kind === "phi" && extent.loopHeadedBy(block) !== undefined ? loops.slice(0, -1) : loops;
  });
  const nests = [...homes, ...effects.map(({ block }) => extent.loopsAround(block))];
  return nests[0].filter((loop) => nests.every((nest) => nest.includes(loop))).length;
}
