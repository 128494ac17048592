/** Copies of instructions and blocks. */
import type { BasicBlock, Instruction, IRFunction, Value } from "../../ir/index.ts";
import { isDebugIntrinsic } from "./debug.ts";
import { isLifetimeMarker } from "./slots.ts";

/** Originals and their copies. Entries made beforehand, such as arguments, are substituted too. */
export type ValueMap = Map<Value, Value>;

/** A copy with the original's debug records, in no block and not yet remapped. */
export function cloneInstruction(instruction: Instruction, map: ValueMap): Instruction {
  const copy = instruction.clone();
  copy.debugRecords = instruction.debugRecords;
  map.set(instruction, copy);
  return copy;
}

/**
 * Copies `blocks` into `fn`, before `position` or at its end. The copies refer to one another as the originals do;
 * the phis of other blocks that they lead to are the caller's business.
 */
export function cloneBlocks(
  blocks: readonly BasicBlock[],
  fn: IRFunction,
  map: ValueMap,
  position: BasicBlock | null = null,
): BasicBlock[] {
  const copies = blocks.map((block) => {
    const copy = fn.addBlock(block.name, position);
    map.set(block, copy);
    for (let at = block.first; at !== null; at = at.next) copy.append(cloneInstruction(at, map));
    return copy;
  });
  const lookUp = (value: Value): Value | undefined => map.get(value);
  for (const copy of copies) for (let at = copy.first; at !== null; at = at.next) at.remap(lookUp);
  return copies;
}

/** Whether a function may hold a second copy of the instruction, on another path, with phis to join the two. */
function canDuplicate(instruction: Instruction): boolean {
  if (instruction.opcode === "alloca" || instruction.type.kind === "token" || instruction.info.class === "pad")
    return false;
  if (instruction.opcode !== "call") return true;
  if (instruction.intrinsic === "experimental.noalias.scope.decl") return false;
  return !instruction.hasAttribute("noduplicate") && !instruction.hasAttribute("convergent");
}

/** Whether all of `block` but its terminator may be copied, and is at most `budget` instructions. */
export function isCheapToCopy(block: BasicBlock, budget: number): boolean {
  let cost = 0;
  for (let at = block.firstNonPhi; at?.next; at = at.next) {
    if (!canDuplicate(at)) return false;
    if (!isDebugIntrinsic(at) && !isLifetimeMarker(at) && ++cost > budget) return false;
  }
  return !block.isAddressTaken;
}

/** Copies all of `block` but its terminator to the end of `copy`, as it runs when entered from `source`. */
export function copyAsEnteredFrom(source: BasicBlock, block: BasicBlock, copy: BasicBlock): ValueMap {
  const map: ValueMap = new Map(block.phis.map((phi) => [phi, phi.incomingValueFor(source)]));
  for (let at = block.firstNonPhi; at?.next; at = at.next) {
    const instruction = cloneInstruction(at, map);
    instruction.remap((value) => map.get(value));
    copy.append(instruction);
  }
  return map;
}
