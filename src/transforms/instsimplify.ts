/** Replaces instructions by constants or by values that already exist. */
import { DominatorTree, dominatorsAnalysis } from "../analysis/index.ts";
import type { Instruction, IRFunction } from "../ir/index.ts";
import { functionUnit, type Pass } from "../pass/index.ts";
import { counted } from "./counted.ts";
import { eraseIfDead } from "./edit/erase.ts";
import { simplifiedValue } from "./simplify/instruction.ts";

/** Returns how many instructions were replaced or found dead. */
function simplifyInstructions(fn: IRFunction, dominators: () => DominatorTree): number {
  const pending = fn.instructions.reverse();
  let count = 0;
  for (let inst = pending.pop(); inst !== undefined; inst = pending.pop()) {
    if (inst.parent === null) continue;
    if (inst.hasUses ? replaceIfSimpler(inst, pending, dominators) : eraseIfDead(inst)) count++;
  }
  return count;
}

function replaceIfSimpler(inst: Instruction, pending: Instruction[], dominators: () => DominatorTree): boolean {
  const value = simplifiedValue(inst, dominators);
  if (value === null) return false;
  for (const user of inst.instructionUsers) pending.push(user);
  inst.replaceAllUsesWith(value);
  eraseIfDead(inst);
  return true;
}

export const instSimplifyPass: Pass = {
  name: "instsimplify",
  description: "Replace instructions by constants or existing values",
  unit: functionUnit,
  isLocal: true,
  preserves: "cfg",
  run(fn, context): boolean {
    // Few functions have a phi that takes dominators to judge.
    let known = context.getIfAvailable(dominatorsAnalysis);
    const dominators = (): DominatorTree => {
      known ??= new DominatorTree(fn);
      return known;
    };
    return counted(context, "instructions simplified", simplifyInstructions(fn, dominators));
  },
};
