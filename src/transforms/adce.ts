/**
 * Aggressive dead code elimination (Cytron et al., 1991, section 7.1): everything is dead until an effect needs it,
 * so cycles of phis go too, and so do branches on which nothing depends. Loops stay, since they may not end.
 */
import { DominanceFrontier, PostDominatorTree } from "../analysis/index.ts";
import { type BasicBlock, constPoison, type Instruction, type IRFunction } from "../ir/index.ts";
import { functionUnit, type Pass } from "../pass/index.ts";
import { counted } from "./counted.ts";
import { explore, keepOnlySuccessor, removeBlocksOutside, removeUnreachableBlocks } from "./edit/cfg.ts";
import { isDebugIntrinsic } from "./edit/debug.ts";
import { isRemovable } from "./edit/erase.ts";

const isBranch = ({ opcode }: Instruction): boolean => opcode === "br" || opcode === "switch";

/** Adds to `live` all that its members need. With `dependences`, that includes the branches that lead to them. */
function propagate(live: Set<Instruction>, dependences: DominanceFrontier | null): void {
  const liveBlocks = new Set<BasicBlock>();
  const reach = (block: BasicBlock): void => {
    if (dependences === null || liveBlocks.has(block)) return;
    liveBlocks.add(block);
    for (const controller of dependences.of(block)) live.add(controller.terminator);
  };
  for (const instruction of live) {
    for (const { value } of instruction.operandUses) if (value.kind === "instruction") live.add(value);
    reach(instruction.block);
    if (instruction.opcode === "phi") for (const source of instruction.incomingBlocks) live.add(source.terminator);
  }
}

function sweep(instructions: readonly Instruction[], live: ReadonlySet<Instruction>): number {
  const dead = instructions.filter((at) => !at.isTerminator && !at.erased && !live.has(at) && !isDebugIntrinsic(at));
  for (const instruction of dead) instruction.dropOperands();
  for (const instruction of dead) {
    if (instruction.hasUses) instruction.replaceUsesWhere(constPoison(instruction.type), null);
    instruction.erase();
  }
  return dead.length;
}

/** Erases the values that no effect or branch needs, and returns how many. The CFG stays as it is. */
export function removeDeadValues(fn: IRFunction): number {
  const instructions = fn.instructions;
  const live = new Set(instructions.filter((at) => !isRemovable(at)));
  propagate(live, null);
  return sweep(instructions, live);
}

/** Returns how many instructions and branches were removed. */
export function removeDeadCodeAndBranches(fn: IRFunction): number {
  const { reached, latches } = explore(fn);
  const pruned = removeBlocksOutside(fn, reached);
  const instructions = fn.instructions;
  const live = new Set(instructions.filter((at) => !isBranch(at) && !isRemovable(at) && !isDebugIntrinsic(at)));
  for (const latch of latches) live.add(latch.terminator);
  propagate(live, fn.blockCount > 1 ? new DominanceFrontier(new PostDominatorTree(fn)) : null);
  const branches = instructions.filter((at) => isBranch(at) && at.operandCount > 1 && !live.has(at));
  const count = sweep(instructions, live);
  // No path from such a branch does anything before all of them meet again, so any one will do.
  for (const branch of branches) keepOnlySuccessor(branch.block, branch.successors[0]);
  if (branches.length > 0) removeUnreachableBlocks(fn);
  return count + branches.length + Number(pruned);
}

export const adcePass: Pass = {
  name: "adce",
  description: "Erase instructions and branches that no effect needs",
  unit: functionUnit,
  run: (fn, context) => counted(context, "instructions erased", removeDeadCodeAndBranches(fn)),
};
