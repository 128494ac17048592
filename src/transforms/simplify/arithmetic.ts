/** Identities of binary operators and casts whose result is a value that already exists. */
import {
  type BinaryInst,
  type CastInst,
  type ConstantInt,
  constNumber,
  constPoison,
  constUndef,
  constZero,
  Flag,
  isCast,
  isCommutative,
  isConstant,
  isOpcode,
  scalarType,
  splatValue,
  type Type,
  type Value,
} from "../../ir/index.ts";
import { possibleBits } from "./facts.ts";

/** An integer constant, or the one in every lane of a vector. */
export function intConstant(value: Value): ConstantInt | null {
  if (value.kind === "int") return value;
  const lane = value.kind === "instruction" ? null : splatValue(value);
  return lane?.kind === "int" ? lane : null;
}

/** The `x` of `x ^ -1`. */
export function complemented(value: Value): Value | null {
  return isOpcode(value, "xor") && intConstant(value.rhs)?.isAllOnes ? value.lhs : null;
}

export function simplifyBinary(inst: BinaryInst): Value | null {
  const { lhs, rhs } = inst;
  const swaps = isConstant(lhs) && isCommutative(inst.opcode);
  const x = swaps ? rhs : lhs;
  const y = swaps ? lhs : rhs;
  if (x.kind === "poison" || y.kind === "poison") return constPoison(inst.type);
  if (inst.opcode[0] === "f") return simplifyFloat(inst, x, y);
  const constant = intConstant(y);
  return (constant === null ? null : withConstant(inst, x, constant)) ?? withOperands(inst, x, y);
}

function withConstant({ opcode, type }: BinaryInst, x: Value, c: ConstantInt): Value | null {
  switch (opcode) {
    case "add":
    case "sub":
      return c.isZero ? x : null;
    case "xor":
      return c.isZero ? x : c.isAllOnes ? complemented(x) : null;
    case "or":
      return c.isZero ? x : c.isAllOnes ? constNumber(type, -1) : null;
    case "mul":
      return c.isOne ? x : c.isZero ? constZero(type) : null;
    case "and": {
      const bits = possibleBits(x);
      return (bits & c.unsigned) === bits ? x : (bits & c.unsigned) === 0n ? constZero(type) : null;
    }
    case "udiv":
    case "sdiv": {
      const undoes = isOpcode(x, "mul") && intConstant(x.rhs) === c && x.hasFlag(opcode === "sdiv" ? "nsw" : "nuw");
      return c.isOne ? x : undoes ? x.lhs : null;
    }
    case "urem":
    case "srem":
      return c.isOne ? constZero(type) : null;
    default:
      if (c.unsigned >= c.type.bits) return constPoison(type);
      if (c.isZero) return x;
      return opcode === "lshr" ? shiftedBack(x, c) : null;
  }
}

/** `((high << c) | low) >> c`, where `low` lies below the shift: how a packed pair is taken apart. */
function shiftedBack(x: Value, c: ConstantInt): Value | null {
  const isLow = (value: Value): boolean => possibleBits(value) >> c.unsigned === 0n;
  if (isLow(x)) return constZero(x.type);
  const high = isOpcode(x, "or") ? (isLow(x.lhs) ? x.rhs : isLow(x.rhs) ? x.lhs : x) : x;
  return isOpcode(high, "shl") && high.flags & Flag.nuw && intConstant(high.rhs) === c ? high.lhs : null;
}

const areOpposite = (x: Value, y: Value): boolean => complemented(x) === y || complemented(y) === x;

function withOperands({ opcode, type }: BinaryInst, x: Value, y: Value): Value | null {
  switch (opcode) {
    case "add":
      return isOpcode(x, "sub") && x.rhs === y ? x.lhs : isOpcode(y, "sub") && y.rhs === x ? y.lhs : null;
    case "sub":
      if (x === y) return constZero(type);
      if (isOpcode(x, "add")) return x.rhs === y ? x.lhs : x.lhs === y ? x.rhs : null;
      return isOpcode(y, "sub") && y.lhs === x ? y.rhs : null;
    case "xor":
      return x === y ? constZero(type) : null;
    case "and":
      return x === y ? x : areOpposite(x, y) ? constZero(type) : null;
    case "or":
      return x === y ? x : areOpposite(x, y) ? constNumber(type, -1) : null;
    case "mul":
      return null;
    default:
      // Zero, shifted or divided.
      return intConstant(x)?.isZero ? x : null;
  }
}

/** Where subnormals are flushed, even multiplying by one changes a value. */
function simplifyFloat(inst: BinaryInst, x: Value, y: Value): Value | null {
  const c = splatValue(y) ?? y;
  if (c.kind !== "float" || c.type.bits > 64) return null;
  if (inst.fn.attributes.list.some(({ name }) => name.startsWith("denormal") || name === "strictfp")) return null;
  if (inst.opcode === "fmul" || inst.opcode === "fdiv") return c.value === 1 ? x : null;
  if (inst.opcode === "frem" || c.value !== 0) return null;
  return inst.flags & Flag.nsz || Object.is(c.value, inst.opcode === "fadd" ? -0 : 0) ? x : null;
}

export function simplifyCast({ opcode, type, value }: CastInst): Value | null {
  if (value.type === type) return value;
  if (value.kind === "undef") {
    if (opcode === "zext" || opcode === "sext") return constZero(type);
    return opcode === "trunc" || opcode === "bitcast" ? constUndef(type) : null;
  }
  if (opcode === "trunc" && type.kind === "int" && BigInt.asUintN(type.bits, possibleBits(value)) === 0n)
    return constZero(type);
  const inner = opcode === "trunc" ? lowPart(value, scalarType(type)) : value;
  if (!isCast(inner) || inner.value.type !== type) return null;
  if (opcode === "trunc") return inner.opcode === "zext" || inner.opcode === "sext" ? inner.value : null;
  return opcode === "bitcast" && inner.opcode === "bitcast" ? inner.value : null;
}

/** A value that equals `value` in the bits of the narrower `type`. */
function lowPart(value: Value, type: Type): Value {
  if (!isOpcode(value, "or") || type.kind !== "int") return value;
  const isHigh = (part: Value): boolean => BigInt.asUintN(type.bits, possibleBits(part)) === 0n;
  return isHigh(value.rhs) ? value.lhs : isHigh(value.lhs) ? value.rhs : value;
}
