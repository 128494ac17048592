/**
 * Loops with a variable that has one known value from the second iteration on, as the count of Rust's `skip` and the
 * flag of its `step_by` have. With the first iteration peeled off, what is left steps evenly.
 */
import { DominatorTree, type Loop, LoopInfo } from "../../analysis/index.ts";
import { type BasicBlock, constZero, type IRFunction, isOpcode, type PhiInst } from "../../ir/index.ts";
import { isCheapToCopy } from "../edit/clone.ts";
import { peelLoop } from "./unroll.ts";

/** In blocks, and in instructions for each. The copy is modelled and planned too. */
const MAX_BLOCKS = 32;
const MAX_BLOCK_SIZE = 64;

/** Whether a test has found `value` to be zero on every way to `block`. */
function isZeroIn(block: BasicBlock, value: PhiInst, dominators: DominatorTree): boolean {
  return value.instructionUsers.some((test) => {
    if (test.opcode !== "icmp" || test.rhs.kind !== "int" || !test.rhs.isZero) return false;
    const side = { eq: 0, ne: 1, ugt: 1 }[test.predicate as string];
    return test.instructionUsers.some(
      (branch) =>
        side !== undefined &&
        branch.opcode === "br" &&
        dominators.edgeDominates(branch.block, branch.successors[side], block),
    );
  });
}

/** Whether every way round the loop leaves the variable at zero. */
function isSpent(variable: PhiInst, loop: Loop, dominators: DominatorTree): boolean {
  const merges = new Set([variable]);
  for (const merge of merges)
    for (const { value, block } of merge.incoming) {
      if (!loop.contains(block) || (value.kind === "int" && value.isZero)) continue;
      if (value === variable) {
        if (!isZeroIn(block, variable, dominators)) return false;
      } else if (isOpcode(value, "phi") && value.block !== loop.header && loop.contains(value)) merges.add(value);
      else return false;
    }
  return true;
}

/** Returns whether it has peeled a loop. It takes one at a time, from the inside. */
export function peelSpentVariables(fn: IRFunction): boolean {
  const loops = new LoopInfo(new DominatorTree(fn));
  for (const loop of loops.postorder()) {
    const spent = loop.header.phis.filter((phi) => phi.type.kind === "int" && isSpent(phi, loop, loops.dominators));
    const isSmall =
      loop.blocks.length <= MAX_BLOCKS && loop.blocks.every((block) => isCheapToCopy(block, MAX_BLOCK_SIZE));
    if (spent.length === 0 || !isSmall || !peelLoop(loop, loops)) continue;
    for (const variable of spent) variable.replaceAndErase(constZero(variable.type));
    return true;
  }
  return false;
}
