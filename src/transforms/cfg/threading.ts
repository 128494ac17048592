/**
 * Jump threading: a predecessor that decides a block's branch, by the constant it gives a phi, gets its own copy of
 * the block. This undoes the switch on a saved destination with which clang leaves a scope.
 */
import { type BasicBlock, foldICmp, isOpcode, type Value } from "../../ir/index.ts";
import { removeEdge } from "../edit/cfg.ts";
import { copyAsEnteredFrom, isCheapToCopy } from "../edit/clone.ts";
import { eraseIfDead } from "../edit/erase.ts";
import { appendJump, suffixed } from "../edit/make.ts";
import { canRedirect } from "../edit/split.ts";
import { joinCopies } from "../edit/ssa.ts";
import { targetFor } from "./terminators.ts";

/** `budget` is the number of instructions that may be copied. Loop headers stay, or loops would become irreducible. */
export function threadJumps(block: BasicBlock, headers: ReadonlySet<BasicBlock>, budget: number): boolean {
  const end = block.terminator;
  if ((end.opcode !== "br" && end.opcode !== "switch") || end.condition === null) return false;
  const compare = isOpcode(end.condition, "icmp") ? end.condition : null;
  const phi = compare?.lhs ?? end.condition;
  if (!isOpcode(phi, "phi") || phi.parent !== block || headers.has(block) || !isCheapToCopy(block, budget))
    return false;
  let changed = false;
  for (const { value, block: source } of phi.incoming) {
    const decided = compare === null ? value : foldICmp(compare.predicate, value, compare.rhs);
    const target = decided === null ? null : targetFor(end, decided);
    if (target === null || target === block || source === block || !canRedirect(source)) continue;
    if (source.successors.filter((successor) => successor === block).length !== 1) continue;
    bypass(source, block, target);
    changed = true;
  }
  return changed;
}

function bypass(source: BasicBlock, block: BasicBlock, target: BasicBlock): void {
  const copy = block.fn.addBlock(suffixed(block.name, "thread"), block);
  const map = copyAsEnteredFrom(source, block, copy);
  const end = block.terminator;
  appendJump(copy, target, end.debugLoc).setMetadata("llvm.loop", end.getMetadata("llvm.loop"));
  const mapped = (value: Value): Value => map.get(value) ?? value;
  for (const phi of target.phis) phi.addIncoming(mapped(phi.incomingValueFor(block)), copy);
  source.terminator.replaceOperand(block, copy);
  removeEdge(source, block);
  for (const original of block.instructions) if (original.hasUses) joinCopies(original, mapped(original), copy);
  for (const instruction of copy.instructions) eraseIfDead(instruction);
}
