/** Each instruction that is neither a phi nor a branch. */
import {
  type AllocaInst,
  type AtomicRMWInst,
  type CmpXchgInst,
  type Instruction,
  isBinary,
  isCast,
  isCompare,
  isOpcode,
  type Value,
} from "../../ir/index.ts";
import { isStaticSlot } from "../../transforms/edit/slots.ts";
import { constant, type Node } from "../graph.ts";
import { type Context, lowerCall, nextArgument } from "./calls.ts";
import { lowerIntrinsic } from "./intrinsics.ts";
import {
  applyOperator,
  applyToScalars,
  bitcast,
  elementAddress,
  extractElement,
  extractValue,
  insertElement,
  insertValue,
  select,
  shuffleVector,
} from "./operators.ts";
import { Unsupported } from "./types.ts";
import type { Lowered } from "./values.ts";

const ATOMIC_OPERATORS: Readonly<Record<string, string>> = { min: "smin", max: "smax", fmin: "minnum", fmax: "maxnum" };

function allocate({ values, frame }: Context, slot: AllocaInst): Node {
  const { g, types } = values;
  const size = types.layout.allocSize(slot.allocatedType);
  const align = slot.align || types.layout.preferredAlign(slot.allocatedType);
  if (isStaticSlot(slot) && slot.count.kind === "int")
    return frame().reserve(size * Number(slot.count.unsigned), align);
  return frame().allocate(g.op("i32.mul", values.resized(slot.count, 32, false), constant("i32", size)), align);
}

/** There is one thread, so an atomic update is a load and a store. */
function update({ values, memory }: Context, instruction: AtomicRMWInst | CmpXchgInst): Lowered {
  const type = values.types.scalar(instruction.operand(1).type);
  const [pointer, operand, replacement] = instruction.operands.map((value) => values.scalar(value));
  const apply = (name: string, a: Node, b: Node): Node =>
    applyToScalars(values, { name, predicate: "eq", source: type, result: type }, [a, b]);
  const old = memory.loadScalar(type, pointer);
  if (instruction.opcode === "cmpxchg") {
    const matches = apply("icmp", old, operand);
    memory.storeScalar(type, values.g.select(matches, replacement, old), pointer);
    return [old, matches];
  }
  const { operation } = instruction;
  let result = operand;
  if (operation === "nand")
    result = apply("xor", apply("and", old, operand), constant(old.type, BigInt.asUintN(type.bits, -1n)));
  else if (operation !== "xchg") result = apply(ATOMIC_OPERATORS[operation] ?? operation, old, operand);
  memory.storeScalar(type, result, pointer);
  return [old];
}

export function lowerInstruction(context: Context, instruction: Instruction): Lowered {
  const { values, memory } = context;
  const { type } = instruction;
  switch (instruction.opcode) {
    case "load":
      return memory.load(type, values.scalar(instruction.pointer));
    case "store":
      memory.store(instruction.value.type, values.parts(instruction.value), values.scalar(instruction.pointer));
      return [];
    case "getelementptr":
      return elementAddress(values, instruction);
    case "call":
    case "invoke":
      return instruction.intrinsic === null
        ? lowerCall(context, instruction)
        : lowerIntrinsic(context, instruction, instruction.intrinsic);
    case "select":
      return select(values, instruction);
    case "freeze":
      return values.get(instruction.value);
    case "sitofp":
    case "uitofp": {
      // Lanes of 64 bits convert only one at a time, so they are taken from before their extension.
      let [name, value]: [string, Value] = [instruction.opcode, instruction.value];
      while (isOpcode(value, "zext") || (isOpcode(value, "sext") && name === "sitofp"))
        [name, value] = [value.opcode === "zext" ? "uitofp" : name, value.value];
      return type.kind === "vector"
        ? applyOperator(values, name, type, [value])
        : applyOperator(values, instruction.opcode, type, instruction.operands);
    }
    case "bitcast":
      return bitcast(values, instruction.value, type);
    case "ptrtoint":
    case "ptrtoaddr":
    case "inttoptr":
    case "addrspacecast":
      return applyOperator(values, "zext", type, instruction.operands);
    case "extractelement":
      return extractElement(values, instruction);
    case "insertelement":
      return insertElement(values, instruction);
    case "shufflevector":
      return shuffleVector(values, instruction);
    case "extractvalue":
      return extractValue(values, instruction);
    case "insertvalue":
      return insertValue(values, instruction);
    case "alloca":
      return [values.pointerTo(allocate(context, instruction))];
    case "va_arg":
      return nextArgument(context, instruction);
    case "atomicrmw":
    case "cmpxchg":
      return update(context, instruction);
    case "fence":
      return [];
    default: {
      const { opcode, operands } = instruction;
      if (isCompare(instruction)) return applyOperator(values, opcode, type, operands, instruction.predicate);
      if (isBinary(instruction) || isCast(instruction) || opcode === "fneg")
        return applyOperator(values, opcode, type, operands);
      throw new Unsupported(`the instruction ${opcode}`);
    }
  }
}
