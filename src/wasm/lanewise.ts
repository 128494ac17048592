/** The instructions that treat each lane alone, and so can be written again for any number of lanes. */
import {
  createInstruction,
  type Instruction,
  type IRBuilder,
  isBinary,
  isCast,
  isCompare,
  type Type,
  type Value,
} from "../ir/index.ts";
import { LANEWISE_INTRINSICS } from "../scop/operations.ts";

/** 0 for a scalar. */
export const lengthOf = ({ type }: Value): number => (type.kind === "vector" ? type.length : 0);
export const inputsOf = (step: Instruction): readonly Value[] => (step.opcode === "call" ? step.args : step.operands);

export function isLanewise(step: Instruction): boolean {
  if (step.opcode === "call") return LANEWISE_INTRINSICS.has(step.intrinsic ?? "");
  if (isCast(step)) return lengthOf(step.value) === lengthOf(step);
  return isBinary(step) || isCompare(step) || /^(select|fneg|freeze|getelementptr)$/.test(step.opcode);
}

/** The same operation on other inputs, with a result of that type and no flags. */
export function redone(builder: IRBuilder, step: Instruction, type: Type, inputs: readonly Value[]): Value {
  if (step.opcode === "call") {
    const name = step.intrinsic ?? "";
    return builder.intrinsic(name, name.startsWith("fpto") ? [type, inputs[0].type] : [type], inputs);
  }
  const copy = createInstruction(step.opcode, type, inputs);
  if (isCompare(copy) && isCompare(step)) copy.predicate = step.predicate;
  if (copy.opcode === "getelementptr" && step.opcode === "getelementptr") copy.sourceType = step.sourceType;
  return builder.insert(copy);
}
