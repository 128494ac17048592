/** The blocks that run as a handler or a clean-up under Windows' exceptions, where every call needs a bundle. */
import type { BasicBlock, IRFunction } from "../../ir/index.ts";
import { preorder } from "../../support/graph/traversal.ts";

export function blocksInFunclets(fn: IRFunction): Set<BasicBlock> {
  const pads = (fn.personality === null ? [] : fn.blocks).filter(({ firstNonPhi }) =>
    ["catchpad", "cleanuppad"].includes(firstNonPhi?.opcode ?? ""),
  );
  // A handler within another returns into that one.
  const goesOn = ({ terminator }: BasicBlock): boolean => {
    if (terminator.opcode !== "catchret") return true;
    const pad = terminator.operand(0);
    const dispatch = pad.kind === "instruction" ? pad.operand(0) : pad;
    return dispatch.kind !== "instruction" || dispatch.operand(0).kind === "instruction";
  };
  return new Set(preorder(pads, (block) => (goesOn(block) ? block.successors : [])));
}
