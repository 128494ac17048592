/**
 * Aggressive dead code elimination (Cytron et al., 1991, section 7.1): everything is dead until an effect needs it,
 * so cycles of phis go too, and so do branches on which nothing depends. Loops stay, since they may not end.
 */
import { DominanceFrontier, PostDominatorTree } from "../analysis/index.ts";
import { type BasicBlock, constPoison, type Instruction, type IRFunction, newMarks } from "../ir/index.ts";
import { functionUnit, type Pass } from "../pass/index.ts";
import { counted } from "./counted.ts";
import { explore, keepOnlySuccessor, removeBlocksOutside, removeUnreachableBlocks } from "./edit/cfg.ts";
import { isDebugIntrinsic } from "./edit/debug.ts";
import { isRemovable } from "./edit/erase.ts";

const isBranch = ({ opcode }: Instruction): boolean => opcode === "br" || opcode === "switch";
const isChoice = (at: Instruction): boolean => isBranch(at) && at.operandCount > 1;

/** Starts with all that may go, and crosses out what turns out to be needed. */
class Liveness {
  private readonly candidates: Instruction[] = [];
  /** Of the candidates that are not needed so far, and of the blocks with something that is. */
  private readonly mark = newMarks(1);
  private readonly pending: Instruction[] = [];
  private readonly blocks: BasicBlock[] = [];
  private dependences: DominanceFrontier | null = null;

  constructor(fn: IRFunction, mayGo: (instruction: Instruction) => boolean) {
    for (let block = fn.firstBlock; block !== null; block = block.next)
      for (let at = block.first; at !== null; at = at.next) {
        if (mayGo(at)) {
          at.mark = this.mark;
          this.candidates.push(at);
        } else if (!isDebugIntrinsic(at)) this.pending.push(at);
      }
    this.propagate();
  }

  get unneeded(): Instruction[] {
    return this.candidates.filter(({ mark }) => mark === this.mark);
  }

  /** From here on, a block needs all the branches that decide whether it runs. */
  followControl(dependences: DominanceFrontier): void {
    this.dependences = dependences;
    for (const block of this.blocks) this.needBranchesTo(block);
    this.propagate();
  }

  private need(instruction: Instruction): void {
    if (instruction.mark !== this.mark) return;
    instruction.mark = 0;
    this.pending.push(instruction);
  }

  /** Without the dependences, only the branch that is the one way into the block is known to matter. */
  private needBranchesTo(block: BasicBlock): void {
    const source = block.singlePredecessor;
    if (source !== null) this.need(source.terminator);
    if (this.dependences !== null)
      for (const controller of this.dependences.of(block)) this.need(controller.terminator);
  }

  private propagate(): void {
    for (let at = this.pending.pop(); at !== undefined; at = this.pending.pop()) {
      const { operandUses, block } = at;
      for (let index = 0; index < operandUses.length; index++) {
        const { value } = operandUses[index];
        if (value.kind === "instruction") this.need(value);
        if (at.opcode === "phi") this.need(at.incomingBlocks[index].terminator);
      }
      if (block.mark === this.mark) continue;
      block.mark = this.mark;
      this.blocks.push(block);
      this.needBranchesTo(block);
    }
  }
}

function sweep(dead: readonly Instruction[]): number {
  for (const instruction of dead) instruction.dropOperands();
  for (const instruction of dead) {
    if (instruction.hasUses) instruction.replaceUsesWhere(constPoison(instruction.type), null);
    instruction.erase();
  }
  return dead.length;
}

/** Erases the values that no effect or branch needs, and returns how many. The CFG stays as it is. */
export function removeDeadValues(fn: IRFunction): number {
  return sweep(new Liveness(fn, isRemovable).unneeded);
}

/** Returns how many instructions and branches were removed. */
function removeDeadCodeAndBranches(fn: IRFunction): number {
  const { postorder, latches } = explore(fn);
  const pruned = removeBlocksOutside(fn, postorder);
  const liveness = new Liveness(fn, (at) => (isBranch(at) ? !latches.has(at.block) : isRemovable(at)));
  let { unneeded } = liveness;
  // In most functions every branch is needed by now, and post-dominators could add nothing.
  if (unneeded.some(isChoice)) {
    liveness.followControl(new DominanceFrontier(new PostDominatorTree(fn)));
    unneeded = liveness.unneeded;
  }
  const branches = unneeded.filter(isChoice);
  const count = sweep(unneeded.filter((at) => !isBranch(at)));
  // No path from such a branch does anything before all of them meet again, so any one will do.
  for (const branch of branches) keepOnlySuccessor(branch.block, branch.successors[0]);
  if (branches.length > 0) removeUnreachableBlocks(fn);
  return count + branches.length + Number(pruned);
}

export const adcePass: Pass = {
  name: "adce",
  description: "Erase instructions and branches that no effect needs",
  unit: functionUnit,
  isLocal: true,
  run: (fn, context) => counted(context, "instructions erased", removeDeadCodeAndBranches(fn)),
};
