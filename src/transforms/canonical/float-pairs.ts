/**
 * On x86-64 a struct of floats, such as a point or a colour, is passed by value as `<2 x float>`. Once the helpers are
 * inlined those vectors only carry their lanes about, so they are taken apart.
 */
import {
  constPoison,
  f32,
  type Instruction,
  IRBuilder,
  type IRFunction,
  isOpcode,
  type Value,
  vectorType,
} from "../../ir/index.ts";

const LANES = [0, 1];
const CARRIERS = ["load", "store", "phi", "select", "insertelement", "extractelement", "call", "invoke", "ret"];

const isPair = ({ type }: Value): boolean => type.kind === "vector" && type === vectorType(LANES.length, f32);

function joined(builder: IRBuilder, lanes: readonly Value[]): Value {
  const empty: Value = constPoison(vectorType(LANES.length, f32));
  return lanes.reduce((pair, lane, at) => builder.insertElement(pair, lane, at), empty);
}

/** The lanes that stand for an instruction, which is left in place. */
function lanesOf(instruction: Instruction): Value[] | undefined {
  const builder = new IRBuilder(instruction);
  const lane = (pair: Value, at: number): Value => builder.extractElement(pair, at);
  switch (instruction.opcode) {
    case "load":
    case "store": {
      const { pointer, align, isSimple } = instruction;
      if (!isSimple) return undefined;
      const options = { align: Math.min(align ?? 4, 4) };
      return LANES.map((at) => {
        const address = at === 0 ? pointer : builder.gep(f32, pointer, [at]);
        return instruction.opcode === "load"
          ? builder.load(f32, address, options)
          : builder.store(lane(instruction.value, at), address, options);
      });
    }
    case "select": {
      const { condition, trueValue, falseValue } = instruction;
      if (condition.type.kind === "vector") return undefined;
      return LANES.map((at) => builder.select(condition, lane(trueValue, at), lane(falseValue, at)));
    }
    case "phi": {
      const { incoming, block } = instruction;
      const sources = incoming.map((entry) => entry.block);
      const hasRoom =
        block.firstInsertionPoint !== null && sources.every(({ terminator }) => isOpcode(terminator, "br"));
      if (!hasRoom || new Set(sources).size < sources.length) return undefined;
      return LANES.map((at) =>
        builder.phi(
          f32,
          incoming.map(({ value, block: from }) => ({
            value: new IRBuilder(from.terminator).extractElement(value, at),
            block: from,
          })),
        ),
      );
    }
    default:
      return undefined;
  }
}

/** Returns how many instructions were split. It leaves lanes that are inserted and extracted again, to be folded. */
export function splitFloatPairs(fn: IRFunction): number {
  const touching = fn.instructions.filter(
    (instruction) => isPair(instruction) || instruction.operandUses.some(({ value }) => isPair(value)),
  );
  // Vectors that are computed with are the programmer's own.
  if (!touching.every(({ opcode }) => CARRIERS.includes(opcode))) return 0;
  let count = 0;
  for (const instruction of touching) {
    const lanes = lanesOf(instruction);
    if (lanes === undefined) continue;
    const position = instruction.opcode === "phi" ? instruction.block.firstInsertionPoint : instruction;
    if (instruction.hasUses) instruction.replaceAllUsesWith(joined(new IRBuilder(position ?? instruction), lanes));
    instruction.erase();
    count++;
  }
  return count;
}
