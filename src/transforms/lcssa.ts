/** Loop-closed SSA form: a value made in a loop is used after it only through a phi in an exit block. */
import { type DominatorTree, type Loop, type LoopInfo, loopsAnalysis } from "../analysis/index.ts";
import type { BasicBlock, Instruction, PhiInst, Use } from "../ir/index.ts";
import { functionUnit, type Pass } from "../pass/index.ts";
import { counted } from "./counted.ts";
import { prependPhi, suffixed } from "./edit/make.ts";
import { blockOfUse, SSAUpdater } from "./edit/ssa.ts";

/** Closes the loops around each of `values`, and returns how many of them were given phis. */
export function closeValues(values: readonly Instruction[], loops: LoopInfo): number {
  const exitsOf = new Map<Loop, BasicBlock[]>();
  const pending = [...values];
  let count = 0;
  for (let value = pending.pop(); value !== undefined; value = pending.pop()) {
    const loop = loops.loopOf(value.parent);
    if (loop === null || value.type.kind === "token" || value.opcode === "alloca") continue;
    const outside = value.uses.filter((use) => {
      const block = blockOfUse(use);
      return block !== null && !loop.contains(block) && loops.dominators.isReachable(block);
    });
    if (outside.length === 0) continue;
    const exits = exitsOf.get(loop) ?? loop.exitBlocks();
    exitsOf.set(loop, exits);
    // The new phis may themselves be in loops.
    pending.push(...closeValue(value, outside, loop, exits, loops.dominators));
    count++;
  }
  return count;
}

function closeValue(
  value: Instruction,
  outside: Use[],
  loop: Loop,
  exits: readonly BasicBlock[],
  dominators: DominatorTree,
): PhiInst[] {
  const updater = new SSAUpdater(value.type, suffixed(value.name, "lcssa"));
  const phis = new Map<BasicBlock | null, PhiInst>();
  for (const exit of exits) {
    if (!dominators.isAvailableAt(value, exit.first ?? exit.terminator)) continue;
    const phi = prependPhi(exit, value.type, suffixed(value.name, "lcssa"));
    for (const source of exit.predecessors) {
      phi.addIncoming(value, source);
      if (!loop.contains(source)) outside.push(phi.operandUses[phi.operandCount - 1]);
    }
    updater.define(exit, phi);
    phis.set(exit, phi);
  }
  for (const use of outside) {
    const own = phis.get(blockOfUse(use));
    if (own === undefined) updater.rewrite(use);
    else use.set(own);
  }
  const added = [...updater.finish(), ...phis.values()];
  for (const phi of added) if (!phi.hasUses) phi.erase();
  return added.filter((phi) => !phi.erased);
}

export const lcssaPass: Pass = {
  name: "lcssa",
  description: "Pass values out of loops through phis",
  unit: functionUnit,
  isLocal: true,
  requires: [loopsAnalysis],
  preserves: "cfg",
  run: (fn, context) => counted(context, "values closed", closeValues(fn.instructions, context.get(loopsAnalysis))),
};
