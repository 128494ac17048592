/** Whether two functions that we made differ only in names and source locations. */
import { type Instruction, type IRFunction, sameValue, type Value } from "../../ir/index.ts";

/** All that an instruction is, but for its operands. */
function shapeOf(instruction: Instruction): string {
  const { opcode, type, flags, detail, detailType, details, attachments, operandCount } = instruction;
  const rest =
    instruction.opcode === "call"
      ? [instruction.callingConvention, instruction.attributes, instruction.paramAttributes.join("|")]
      : opcode === "phi" || JSON.stringify(details);
  return [opcode, type, flags, detail, detailType, operandCount, attachments.map(({ name }) => name), rest].join(" ");
}

function operandsOf(instruction: Instruction): Value[] {
  return [...instruction.operands, ...(instruction.opcode === "phi" ? instruction.incomingBlocks : [])];
}

export function isSameFunction(a: IRFunction, b: IRFunction): boolean {
  const header = ({ functionType, blockCount, section, attributes, args }: IRFunction): string =>
    [functionType, blockCount, section, attributes, ...args.map((arg) => arg.attributes)].join("|");
  if (header(a) !== header(b)) return false;
  const [ofA, ofB] = [a, b].map((fn): Value[] => [
    ...fn.args,
    ...fn.blocks.flatMap((block) => [block, ...block.instructions]),
  ]);
  const twins = new Map(ofA.map((value, at) => [value, ofB[at]]));
  return (
    ofA.length === ofB.length &&
    ofA.every((value, at) => {
      const twin = ofB[at];
      if (value.kind !== "instruction" || twin.kind !== "instruction") return value.kind === twin.kind;
      const others = operandsOf(twin);
      return (
        shapeOf(value) === shapeOf(twin) &&
        operandsOf(value).every((operand, index) => sameValue(twins.get(operand) ?? operand, others[index]))
      );
    })
  );
}
