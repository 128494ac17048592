/**
 * On x86-64 a struct of floats, such as a point or a colour, is passed by value as `<2 x float>`, and flang keeps a
 * complex number as a struct of two. Such pairs only carry their lanes about, so they are taken apart.
 */
import {
  constInt,
  constPoison,
  elementTypeAt,
  f32,
  type Instruction,
  IRBuilder,
  type IRFunction,
  i32,
  isOpcode,
  structType,
  type Type,
  type Value,
  vectorType,
} from "../../ir/index.ts";
import { withTypeTagOf } from "../edit/type-tags.ts";

const LANES = [0, 1];
const CARRIERS = /^(load|store|phi|select|(insert|extract)(element|value)|call|invoke|ret)$/;

function isPair({ type }: Value): boolean {
  if (type.kind !== "struct") return type.kind === "vector" && type === vectorType(LANES.length, f32);
  const [lane] = type.fields;
  return lane?.kind === "float" && type === structType([lane, lane]);
}

function laneOf(builder: IRBuilder, pair: Value, at: number): Value {
  return pair.type.kind === "struct" ? builder.extractValue(pair, [at]) : builder.extractElement(pair, at);
}

function joined(builder: IRBuilder, type: Type, lanes: readonly Value[]): Value {
  return lanes.reduce(
    (pair, lane, at) =>
      type.kind === "struct" ? builder.insertValue(pair, lane, [at]) : builder.insertElement(pair, lane, at),
    constPoison(type),
  );
}

/** The lanes that stand for an instruction, which is left in place. */
function lanesOf(instruction: Instruction): Value[] | undefined {
  const builder = new IRBuilder(instruction);
  const lane = (pair: Value, at: number): Value => laneOf(builder, pair, at);
  const type = instruction.opcode === "store" ? instruction.value.type : instruction.type;
  const laneType = elementTypeAt(type, 0) ?? type;
  switch (instruction.opcode) {
    case "load":
    case "store": {
      const { pointer, align, isSimple } = instruction;
      if (!isSimple) return undefined;
      const options = { align: Math.min(align, instruction.fn.module.dataLayout.abiAlign(laneType)) };
      return LANES.map((at) => {
        const address =
          at === 0
            ? pointer
            : type.kind === "struct"
              ? builder.gep(type, pointer, [0, constInt(i32, at)])
              : builder.gep(laneType, pointer, [at]);
        const access =
          instruction.opcode === "load"
            ? builder.load(laneType, address, options)
            : builder.store(lane(instruction.value, at), address, options);
        return withTypeTagOf(instruction, access);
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
          laneType,
          incoming.map(({ value, block: from }) => ({
            value: laneOf(new IRBuilder(from.terminator), value, at),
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
  if (!touching.every(({ opcode }) => CARRIERS.test(opcode))) return 0;
  let count = 0;
  for (const instruction of touching) {
    const lanes = lanesOf(instruction);
    if (lanes === undefined) continue;
    const position = instruction.opcode === "phi" ? instruction.block.firstInsertionPoint : instruction;
    if (instruction.hasUses)
      instruction.replaceAllUsesWith(joined(new IRBuilder(position ?? instruction), instruction.type, lanes));
    instruction.erase();
    count++;
  }
  return count;
}
