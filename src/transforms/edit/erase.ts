/** Erasing instructions that nothing needs. */
import { hasSideEffects } from "../../analysis/index.ts";
import { type CallInst, type Instruction, isExceptionPad, type Value } from "../../ir/index.ts";
import { isDebugIntrinsic } from "./debug.ts";
import { isLifetimeMarker, markedPointer } from "./slots.ts";

/** Whether the instruction matters only through its result. */
export function isRemovable(instruction: Instruction): boolean {
  switch (instruction.opcode) {
    case "call":
      return isRemovableCall(instruction);
    // The commonest, answered at once.
    case "store":
    case "br":
      return false;
    case "getelementptr":
    case "icmp":
    case "phi":
      return true;
    default:
      return !instruction.isTerminator && !isExceptionPad(instruction) && !hasSideEffects(instruction);
  }
}

function isRemovableCall(instruction: CallInst): boolean {
  if (isLifetimeMarker(instruction)) {
    const pointer = markedPointer(instruction);
    if (pointer.kind !== "instruction") return pointer.kind === "undef" || pointer.kind === "poison";
    for (let use = pointer.firstUse; use !== null; use = use.next) if (!isLifetimeMarker(use.user)) return false;
    return pointer.opcode === "alloca";
  }
  if (instruction.intrinsic === "assume") {
    const condition = instruction.operand(0);
    return condition.kind === "int" && !condition.isZero && instruction.bundles.length === 0;
  }
  return instruction.tail !== "musttail" && !isDebugIntrinsic(instruction) && !hasSideEffects(instruction);
}

export function isDead(instruction: Instruction): boolean {
  return instruction.firstUse === null && instruction.parent !== null && isRemovable(instruction);
}

/** Erases `value` if it is an instruction that nothing needs, and then the operands that only it needed. */
export function eraseIfDead(value: Value): boolean {
  if (value.kind !== "instruction" || !isDead(value)) return false;
  const pending = [value];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    if (!isDead(next)) continue;
    for (let index = 0; index < next.operandUses.length; index++) {
      const operand = next.operandUses[index].value;
      if (operand.kind === "instruction") pending.push(operand);
    }
    next.erase();
  }
  return true;
}
