/** A short look at where a value comes from. Only speed depends on the answers. */
import type { Instruction, Value } from "../../ir/index.ts";

const MAX_SEARCH = 64;

export function comesFrom(start: Value, isSource: (value: Instruction) => boolean, inDoubt: boolean): boolean {
  const found = new Set([start]);
  for (const value of found) {
    if (value.kind !== "instruction") continue;
    if (isSource(value)) return true;
    if (found.size > MAX_SEARCH) return inDoubt;
    for (const operand of value.operands) found.add(operand);
  }
  return false;
}

/** Whether it seems to be the same all through the call. */
export function isInvariant(value: Value): boolean {
  return !comesFrom(value, ({ opcode }) => opcode === "load" || opcode === "phi", true);
}

/** Whether an integer seems to follow no sum of counters: it comes from data, a double, a mask or a quotient. */
export function isIrregular(value: Value): boolean {
  const bends = (step: Instruction): boolean =>
    /^(load|fptosi|bitcast|and|sdiv)$/.test(step.opcode) && !isInvariant(step);
  return comesFrom(value, bends, true);
}
