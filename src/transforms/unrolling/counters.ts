import { type BasicBlock, type Instruction, isBinary, isOpcode, type PhiInst } from "../../ir/index.ts";

/** How many instructions may lie between a counter and its remainder, and between that and an address. */
export const MAX_CHAIN = 16;

/** `start` and what is computed from it alone, or with `isLink`, from it and anything else. */
export function derived(start: Instruction, isLink: (user: Instruction) => boolean): Instruction[] {
  const found = new Set([start]);
  for (const value of found)
    for (const user of value.instructionUsers) if (isLink(user) && found.size < MAX_CHAIN) found.add(user);
  return [...found];
}

export function stepsByOne(phi: PhiInst, latch: BasicBlock): boolean {
  const next = phi.incomingValueFor(latch);
  return isOpcode(next, "add") && next.lhs === phi && next.rhs.kind === "int" && next.rhs.isOne;
}

/** What an instruction takes the remainder by, or 0. */
export function modulusOf(instruction: Instruction): number {
  const by = isBinary(instruction) && instruction.rhs.kind === "int" ? instruction.rhs.number : 0;
  return instruction.opcode === "and" && by === 1 ? 2 : instruction.opcode.endsWith("rem") ? by : 0;
}
