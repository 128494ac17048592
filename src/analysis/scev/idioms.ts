/** Instructions that are arithmetic in disguise. */
import { type BinaryInst, type Instruction, intType, isOpcode, type Value } from "../../ir/index.ts";
import { type Scev, type ScevMinMax, trailingZeros } from "./expressions.ts";
import type { ScalarEvolution } from "./scalar-evolution.ts";

const MIN_MAX: readonly ScevMinMax["kind"][] = ["smax", "smin", "umax", "umin"];

/** `llvm.smax` and its kin, or a select between the two integers that it compares. */
export function minMaxIdiom(instruction: Instruction): { kind: ScevMinMax["kind"]; operands: Value[] } | null {
  if (instruction.type.kind !== "int") return null;
  if (instruction.opcode === "call") {
    const kind = MIN_MAX.find((name) => name === instruction.intrinsic);
    return kind === undefined ? null : { kind, operands: instruction.args };
  }
  if (instruction.opcode !== "select" || !isOpcode(instruction.condition, "icmp")) return null;
  const { trueValue, falseValue } = instruction;
  const { predicate, lhs, rhs } = instruction.condition;
  const picksLeft = trueValue === lhs && falseValue === rhs;
  if (predicate === "eq" || predicate === "ne" || !(picksLeft || (trueValue === rhs && falseValue === lhs)))
    return null;
  const extreme = (predicate[1] === "g") === picksLeft ? "max" : "min";
  return { kind: `${predicate[0] === "s" ? "s" : "u"}${extreme}`, operands: [lhs, rhs] };
}

/** Divisions, and the shifts and masks that stand for them. */
export function translateBitwise(se: ScalarEvolution, instruction: BinaryInst): Scev | null {
  const [left, right] = [se.get(instruction.lhs), se.get(instruction.rhs)];
  if (instruction.opcode === "udiv") return se.udiv(left, right);
  if (right.kind !== "constant") return null;
  const { width } = left;
  const type = intType(width);
  const bits = BigInt.asUintN(width, right.value);
  const lowBits = (mask: bigint): Scev | null => {
    if (mask <= 0n || (mask & (mask + 1n)) !== 0n) return null;
    return se.resize(se.truncate(left, intType(mask.toString(2).length)), type, "unsigned");
  };
  switch (instruction.opcode) {
    case "urem":
      return bits === 0n ? null : (lowBits(bits - 1n) ?? se.subtract(left, se.mul(se.udiv(left, right), right)));
    case "lshr":
      return bits < width ? se.udiv(left, se.constant(type, 1n << bits)) : null;
    case "and": {
      // A mask of adjacent ones keeps the low bits of a quotient.
      const unit = se.constant(type, bits & -bits);
      const kept = lowBits(bits | ((bits & -bits) - 1n));
      return kept && se.mul(se.udiv(kept, unit), unit);
    }
    case "or":
      return bits >> BigInt(trailingZeros(left)) === 0n ? se.add(left, right) : null;
    case "xor":
      return right.value === -1n ? se.subtract(right, left) : null;
    case "ashr": {
      const { lhs, rhs } = instruction;
      if (bits >= width || !isOpcode(lhs, "shl") || lhs.rhs !== rhs) return null;
      return se.resize(se.truncate(se.get(lhs.lhs), intType(width - Number(bits))), type, "signed");
    }
    default:
      return null;
  }
}
