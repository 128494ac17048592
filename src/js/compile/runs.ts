/** Blocks that are as good as one, since only checks part them, and a call that is given up leaves no trace. */
import type { BasicBlock, CallInst, Instruction } from "../../ir/index.ts";
import type { Exit } from "../runtime/contract.ts";

export function asGiveUp(step: Instruction | null): CallInst | undefined {
  return step?.opcode === "call" && step.calledFunction?.name === "giveUp" ? step : undefined;
}

/** The block that runs next, and only after this one, unless the call is given up. A `throw` must come in its turn. */
function onwardFrom(block: BasicBlock, exits: readonly Exit[]): BasicBlock | undefined {
  const isFailure = (to: BasicBlock): boolean => {
    const exit = to.terminator.opcode === "unreachable" ? asGiveUp(to.terminator.previous)?.args[0] : undefined;
    // A merged check chooses between the exits of its ends.
    return exit !== undefined && (exit.kind !== "int" || exits[exit.number].failure !== "throw");
  };
  const [next, other] = block.successors.filter((to) => !isFailure(to));
  return other === undefined && next?.predecessors.length === 1 ? next : undefined;
}

/** The blocks in runs, each in its order. Once a run has begun, all of it runs or the call is given up. */
export function runsOf(blocks: readonly BasicBlock[], exits: readonly Exit[]): BasicBlock[][] {
  const onward = new Map(blocks.map((block) => [block, onwardFrom(block, exits)]));
  const followers = new Set(onward.values());
  const runs = blocks.filter((block) => !followers.has(block)).map((start) => [start]);
  for (const run of runs)
    for (let next = onward.get(run[0]); next && onward.has(next); next = onward.get(next)) run.push(next);
  return runs;
}
