// Compiled, never run. Each expected error is a promise about what the compiler refuses.
import { type BinaryInst, type Instruction, InstVisitor, isOpcode, type Value } from "../../../src/ir/index.ts";

export function firstOperand(value: Value): Value | null {
  if (isOpcode(value, "sub")) return value.lhs;
  if (value.kind !== "instruction") return null;
  if (value.opcode === "add" || value.opcode === "icmp") return value.lhs;
  // @ts-expect-error A load stores no value.
  if (value.opcode === "load") return value.value;
  return value.opcode === "store" ? value.value : null;
}

export class Silent extends InstVisitor {
  override visitAdd(_add: BinaryInst): void {}
}

export class AlsoSilent extends InstVisitor<void> {}

// @ts-expect-error It has a result, and no visitInstruction.
export class Incomplete extends InstVisitor<number | undefined> {}

export class Cost extends InstVisitor<number> {
  override visitInstruction(): number {
    return 1;
  }
}

export const cost = (instruction: Instruction): number => new Cost().visit(instruction);
