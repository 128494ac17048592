/**
 * Constant folding. Each function gives the constant result, or null when it does not know one.
 *
 * It gives only what every machine would compute: nothing with `undef`, no division that traps, and no
 * floating-point arithmetic that involves a NaN (whose payload is the machine's) or a subnormal (which may be flushed).
 * Flags are ignored, which is sound: the wrapped value is one of those that poison stands for.
 */
import {
  type Constant,
  type ConstantFloat,
  type ConstantInt,
  constAggregate,
  constantElement,
  constBool,
  constFloat,
  constFloatFromBits,
  constInt,
  constPoison,
  constZero,
  isConstant,
  isZeroConstant,
} from "./constants.ts";
import { type Instruction, isBinary, isCast, type ShuffleVectorInst } from "./instruction-types.ts";
import {
  type BinaryOpcode,
  type CastOpcode,
  FLOAT_PREDICATES,
  type FloatPredicate,
  type IntPredicate,
} from "./opcodes.ts";
import { f32, f64, i1, scalarType, type Type, withShapeOf } from "./types.ts";
import type { Value } from "./value.ts";

/** Larger vectors and aggregates are not taken apart. */
const MAX_ELEMENTS = 1024;

function build(type: Type, element: (index: number) => Constant | null): Constant | null {
  const fixed = type.kind === "array" || (type.kind === "vector" && !type.scalable);
  const count = fixed ? type.length : type.kind === "struct" ? type.fields.length : Infinity;
  if (count > MAX_ELEMENTS) return null;
  const elements: Constant[] = [];
  for (let index = 0; index < count; index++) {
    const folded = element(index);
    if (folded === null) return null;
    elements.push(folded);
  }
  return constAggregate(type, elements);
}

/** Applies a scalar rule to scalars, or to each lane of vectors. Poison in gives poison out. */
function lanewise(
  type: Type,
  a: Value,
  b: Value,
  rule: (a: Constant, b: Constant) => Constant | null,
): Constant | null {
  if (!isConstant(a) || !isConstant(b)) return null;
  if (a.kind === "poison" || b.kind === "poison") return constPoison(type);
  if (type.kind !== "vector") return rule(a, b);
  return build(type, (lane) => {
    const x = constantElement(a, lane);
    const y = constantElement(b, lane);
    return x && y && lanewise(type.element, x, y, rule);
  });
}

function foldIntegers(opcode: BinaryOpcode, a: ConstantInt, b: ConstantInt): Constant | null {
  const { type, value: x } = a;
  const y = b.value;
  switch (opcode) {
    case "add":
      return constInt(type, x + y);
    case "sub":
      return constInt(type, x - y);
    case "mul":
      return constInt(type, x * y);
    case "and":
      return constInt(type, x & y);
    case "or":
      return constInt(type, x | y);
    case "xor":
      return constInt(type, x ^ y);
    case "udiv":
    case "urem":
      return y === 0n ? null : constInt(type, opcode === "udiv" ? a.unsigned / b.unsigned : a.unsigned % b.unsigned);
    case "sdiv":
    case "srem":
      if (y === 0n || (y === -1n && x === -(1n << BigInt(type.bits - 1)))) return null;
      return constInt(type, opcode === "sdiv" ? x / y : x % y);
    default: {
      const count = b.unsigned;
      if (count >= type.bits) return constPoison(type);
      return constInt(type, opcode === "shl" ? x << count : (opcode === "lshr" ? a.unsigned : x) >> count);
    }
  }
}

function isSubnormal(type: Type, value: number): boolean {
  return value !== 0 && Math.abs(value) < (type === f32 ? 2 ** -126 : 2 ** -1022);
}

/** A float or double whose value means the same on every machine, or a NaN. */
function isPortable(constant: Constant): constant is ConstantFloat {
  return (
    constant.kind === "float" &&
    (constant.type === f32 || constant.type === f64) &&
    !isSubnormal(constant.type, constant.value)
  );
}

function floatResult(type: Type, value: number): Constant | null {
  return (type !== f32 && type !== f64) || Number.isNaN(value) || isSubnormal(type, value)
    ? null
    : constFloat(type, value);
}

/** For floats, computing in double and rounding again is exact (Figueroa, "When is double rounding innocuous?", 1995). */
function foldFloats(opcode: BinaryOpcode, x: number, y: number): number {
  if (opcode === "fadd") return x + y;
  if (opcode === "fsub") return x - y;
  if (opcode === "fmul") return x * y;
  return opcode === "fdiv" ? x / y : x % y;
}

export function foldBinary(opcode: BinaryOpcode, lhs: Value, rhs: Value): Constant | null {
  return lanewise(lhs.type, lhs, rhs, (a, b) => {
    if (a.kind === "int" && b.kind === "int") return foldIntegers(opcode, a, b);
    return isPortable(a) && isPortable(b) ? floatResult(a.type, foldFloats(opcode, a.value, b.value)) : null;
  });
}

export function foldFNeg(value: Value): Constant | null {
  return lanewise(value.type, value, value, (a) =>
    a.kind === "float" && a.type.text !== "ppc_fp128"
      ? constFloatFromBits(a.type, a.bits ^ (1n << BigInt(a.type.bits - 1)))
      : null,
  );
}

export function foldICmp(predicate: IntPredicate, lhs: Value, rhs: Value): Constant | null {
  return lanewise(withShapeOf(lhs.type, i1), lhs, rhs, (a, b) => {
    const read = (constant: Constant): bigint | null =>
      constant.kind === "int"
        ? predicate[0] === "s"
          ? constant.value
          : constant.unsigned
        : constant.kind === "null"
          ? 0n
          : null;
    const x = read(a);
    const y = read(b);
    if (x === null || y === null) return null;
    if (predicate === "eq" || predicate === "ne") return constBool((x === y) === (predicate === "eq"));
    return constBool(x === y ? predicate[2] === "e" : x > y === (predicate[1] === "g"));
  });
}

export function foldFCmp(predicate: FloatPredicate, lhs: Value, rhs: Value): Constant | null {
  return lanewise(withShapeOf(lhs.type, i1), lhs, rhs, (a, b) => {
    if (!isPortable(a) || !isPortable(b)) return null;
    const outcome = a.value === b.value ? 1 : a.value > b.value ? 2 : a.value < b.value ? 4 : 8;
    return constBool((FLOAT_PREDICATES.indexOf(predicate) & outcome) !== 0);
  });
}

function castInteger(opcode: CastOpcode, a: ConstantInt, type: Type): Constant | null {
  const value = opcode === "sext" || opcode === "sitofp" ? a.value : a.unsigned;
  if (type.kind === "int") return constInt(type, value);
  if (type.kind !== "float") return value === 0n ? constZero(type) : null;
  if (opcode === "bitcast") return type.bits <= 64 ? constFloatFromBits(type, value) : null;
  // Going through a double would round a large integer twice.
  return type === f64 || Number.isSafeInteger(Number(value)) ? floatResult(type, Number(value)) : null;
}

function castFloat(opcode: CastOpcode, a: ConstantFloat, type: Type): Constant | null {
  if (opcode === "bitcast") return type.kind === "int" && type.bits <= 64 ? constInt(type, a.bits) : null;
  if (!isPortable(a)) return null;
  if (type.kind !== "int") return floatResult(type, a.value);
  // Out of range the result is poison, but programs lean on what their machine gives.
  if (!Number.isFinite(a.value)) return null;
  const whole = BigInt(Math.trunc(a.value));
  const result = constInt(type, whole);
  return (opcode === "fptosi" ? result.value : result.unsigned) === whole ? result : null;
}

export function foldCast(opcode: CastOpcode, value: Value, type: Type): Constant | null {
  if (opcode === "addrspacecast" || !isConstant(value)) return null;
  const target = scalarType(type);
  // How a bitcast regroups lanes depends on the byte order.
  if (withShapeOf(value.type, target) !== type)
    return isZeroConstant(value) && type.kind !== "x86_amx" ? constZero(type) : null;
  if (target.kind !== "int" && target.kind !== "float" && target.kind !== "ptr") return null;
  return lanewise(type, value, value, (a) => {
    if (a.kind === "int") return castInteger(opcode, a, target);
    if (a.kind === "float") return castFloat(opcode, a, target);
    return a.kind === "null" ? constZero(target) : null;
  });
}

function foldSelect(condition: Constant, a: Constant, b: Constant): Constant | null {
  if (condition.kind === "poison") return constPoison(a.type);
  if (condition.kind === "int") return condition.isZero ? b : a;
  if (condition.type.kind !== "vector") return null;
  return build(a.type, (lane) => {
    const [chosen, x, y] = [condition, a, b].map((vector) => constantElement(vector, lane));
    return chosen && x && y && foldSelect(chosen, x, y);
  });
}

function foldShuffle({ lhs, rhs, mask, type }: ShuffleVectorInst): Constant | null {
  const length = lhs.type.kind === "vector" ? lhs.type.length : 0;
  return build(type, (lane) =>
    mask[lane] < 0
      ? constPoison(scalarType(type))
      : constantElement(mask[lane] < length ? lhs : rhs, mask[lane] % length),
  );
}

function insertAt(aggregate: Constant | null, path: readonly number[], member: Constant): Constant | null {
  if (path.length === 0) return member;
  if (aggregate === null) return null;
  return build(aggregate.type, (index) => {
    const old = constantElement(aggregate, index);
    return index === path[0] ? insertAt(old, path.slice(1), member) : old;
  });
}

function isWellDefined(constant: Value): boolean {
  if (constant.kind === "aggregate") return constant.elements.every(isWellDefined);
  return constant.kind !== "undef" && constant.kind !== "poison" && constant.kind !== "expr";
}

/** The value of an instruction whose operands are all constants. */
export function foldInstruction(inst: Instruction): Constant | null {
  const uses = inst.operandUses;
  for (let index = 0; index < uses.length; index++) if (!isConstant(uses[index].value)) return null;
  return foldConstants(inst);
}

function foldConstants(inst: Instruction): Constant | null {
  if (isBinary(inst)) return foldBinary(inst.opcode, inst.lhs, inst.rhs);
  if (isCast(inst)) return foldCast(inst.opcode, inst.value, inst.type);
  const [a, b, c] = inst.operands as Constant[];
  switch (inst.opcode) {
    case "fneg":
      return foldFNeg(a);
    case "icmp":
      return foldICmp(inst.predicate, a, b);
    case "fcmp":
      return foldFCmp(inst.predicate, a, b);
    case "select":
      return foldSelect(a, b, c);
    case "freeze":
      return isWellDefined(a) ? a : null;
    case "getelementptr":
      return inst.type === a.type && inst.indices.every(isZeroConstant) ? a : null;
    case "extractelement":
      return b.kind === "int" ? constantElement(a, Number(b.unsigned)) : null;
    case "insertelement":
      return c.kind === "int" ? insertAt(a, [Number(c.unsigned)], b) : null;
    case "shufflevector":
      return foldShuffle(inst);
    case "extractvalue":
      return inst.path.reduce<Constant | null>((outer, index) => outer && constantElement(outer, index), a);
    case "insertvalue":
      return insertAt(a, inst.path, b);
    default:
      return null;
  }
}
