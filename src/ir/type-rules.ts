/** Which operand and result types each opcode accepts. The builder, the parser and the verifier all ask here. */
import { isConstant, splatValue } from "./constants.ts";
import { holdsScalableVector, isSized } from "./data-layout.ts";
import {
  type CallLike,
  type GetElementPtrInst,
  type Instruction,
  isBinary,
  isCast,
  type MemoryInst,
} from "./instruction-types.ts";
import { type BinaryOpcode, type CastOpcode, FLOAT_PREDICATES, Flag, INT_PREDICATES } from "./opcodes.ts";
import {
  elementTypeAt,
  i1,
  i32,
  primitiveBits,
  scalarType,
  type Type,
  tokenType,
  vectorType,
  withShapeOf,
} from "./types.ts";
import type { Value } from "./value.ts";

const kindOf = (type: Type): Type["kind"] => scalarType(type).kind;

function sameShape(a: Type, b: Type): boolean {
  if (a.kind !== "vector" || b.kind !== "vector") return a.kind !== "vector" && b.kind !== "vector";
  return a.length === b.length && a.scalable === b.scalable;
}

/** Whether an instruction or an argument can have the type. */
export function isFirstClass(type: Type): boolean {
  return type.kind !== "void" && type.kind !== "function" && !(type.kind === "struct" && type.opaque);
}

export function isValidCast(opcode: CastOpcode, from: Type, to: Type): boolean {
  const a = scalarType(from);
  const b = scalarType(to);
  const between = (source: string, target: string): boolean =>
    a.kind === source && b.kind === target && sameShape(from, to);
  switch (opcode) {
    case "trunc":
      return between("int", "int") && primitiveBits(a) > primitiveBits(b);
    case "zext":
    case "sext":
      return between("int", "int") && primitiveBits(a) < primitiveBits(b);
    case "fptrunc":
      return between("float", "float") && primitiveBits(a) > primitiveBits(b);
    case "fpext":
      return between("float", "float") && primitiveBits(a) < primitiveBits(b);
    case "fptoui":
    case "fptosi":
      return between("float", "int");
    case "uitofp":
    case "sitofp":
      return between("int", "float");
    case "ptrtoint":
    case "ptrtoaddr":
      return between("ptr", "int");
    case "inttoptr":
      return between("int", "ptr");
    case "addrspacecast":
      return between("ptr", "ptr") && a !== b;
    case "bitcast": {
      const lanes = (type: Type): number => (type.kind === "vector" ? type.length : 1);
      const scalable = (type: Type): boolean => type.kind === "vector" && type.scalable;
      if (scalable(from) !== scalable(to)) return false;
      if (a.kind === "ptr" || b.kind === "ptr")
        return (a === b || a.kind === "byte" || b.kind === "byte") && lanes(from) === lanes(to);
      if (from.kind === "target") return to.kind === "target";
      return primitiveBits(from) > 0 && primitiveBits(from) === primitiveBits(to);
    }
  }
}

function binaryFault(opcode: BinaryOpcode, lhs: Type, rhs: Type): string | null {
  if (lhs !== rhs) return `the operands of ${opcode} must have one type, not ${lhs} and ${rhs}`;
  const isFloat = opcode[0] === "f";
  if (kindOf(lhs) === (isFloat ? "float" : "int")) return null;
  return `${opcode} needs ${isFloat ? "floating-point" : "integer"} operands, not ${lhs}`;
}

/** A `getelementptr` gives a vector of pointers when any operand is a vector. */
export function gepResultType(operands: readonly Value[]): Type {
  const pointer = operands[0].type;
  for (let index = 0; index < operands.length; index++) {
    const { type } = operands[index];
    if (type.kind === "vector") return withShapeOf(type, scalarType(pointer));
  }
  return pointer;
}

function gepFault({ sourceType, operandUses: operands, type: result }: GetElementPtrInst): string | null {
  const base = operands[0].value.type;
  if (kindOf(base) !== "ptr") return `the base of getelementptr must be a pointer, not ${base}`;
  if (operands.length > 1 && !isSized(sourceType)) return `getelementptr cannot index ${sourceType}, which has no size`;
  if (sourceType.kind === "struct" && operands.length > 1 && holdsScalableVector(sourceType))
    return `getelementptr cannot index ${sourceType}, which holds scalable vectors`;
  let type = sourceType;
  for (let position = 1; position < operands.length; position++) {
    const index = operands[position].value;
    if (kindOf(index.type) !== "int") return `a getelementptr index must be an integer, not ${index.type}`;
    if (index.type.kind === "vector" && !sameShape(index.type, result))
      return "the vector operands of getelementptr must have one length";
    if (position === 1) continue;
    if (type.kind === "struct") {
      const field = index.kind === "int" ? index : (splatValue(index) ?? index);
      const isScalable = index.type.kind === "vector" && index.type.scalable;
      const next = field.kind === "int" && field.type === i32 && !isScalable ? elementTypeAt(type, field.number) : null;
      if (next === null) return `an index into ${type} must be an i32 constant that names one of its fields`;
      type = next;
    } else if (type.kind === "array" || type.kind === "vector") type = type.element;
    else return `getelementptr cannot index into ${type}`;
  }
  return null;
}

/** What `extractvalue` finds at a path, or null. */
export function typeAtPath(aggregate: Type, path: readonly number[]): Type | null {
  let type: Type | null = path.length === 0 ? null : aggregate;
  for (const index of path) type = type === null || type.kind === "vector" ? null : elementTypeAt(type, index);
  return type;
}

export function shuffleResultType(source: Type, mask: Type): Type {
  return mask.kind === "vector" ? vectorType(mask.length, scalarType(source), mask.scalable) : source;
}

function shuffleFault(lhs: Type, rhs: Type, mask: Value): string | null {
  if (lhs.kind !== "vector" || lhs !== rhs) return `shufflevector needs two vectors of one type, not ${lhs} and ${rhs}`;
  const { type } = mask;
  if (
    type.kind !== "vector" ||
    type.element !== i32 ||
    type.scalable !== lhs.scalable ||
    !isConstant(mask) ||
    mask.kind === "expr"
  )
    return "a shuffle mask must be a constant vector of i32";
  const outside = (lane: Value): boolean =>
    lane.kind === "int" ? lane.unsigned >= 2 * lhs.length : lane.kind !== "undef" && lane.kind !== "poison";
  return mask.kind === "aggregate" && mask.elements.some(outside)
    ? "a shuffle mask names a lane that does not exist"
    : null;
}

function callFault(call: CallLike): string | null {
  const { params, variadic, returnType } = call.functionType;
  const count = call.argCount;
  if (call.callee.type.kind !== "ptr") return `a callee must be a pointer, not ${call.callee.type}`;
  if (count < params.length || (count > params.length && !variadic))
    return `the call has ${count} arguments, but its type takes ${params.length}`;
  for (let index = 0; index < params.length; index++) {
    const type = call.operand(index).type;
    if (type !== params[index])
      return `argument ${index + 1} has type ${type}, but the call's type takes ${params[index]}`;
  }
  return call.type === returnType ? null : `the call has type ${call.type}, but its callee returns ${returnType}`;
}

const FLOAT_OPERATIONS = /^f(add|sub|max|min|(?:maximum|minimum)(?:num)?)$/;

function accessFault(access: MemoryInst): string | null {
  const { opcode, accessType } = access;
  if (access.pointer.type.kind !== "ptr") return `${opcode} needs a pointer, not ${access.pointer.type}`;
  if (!isSized(accessType)) return `cannot ${opcode} a value of type ${accessType}, which has no size`;
  if ((access.align & (access.align - 1)) !== 0) return "an alignment must be a power of two";
  if (access.opcode === "cmpxchg") {
    if (access.operand(2).type !== accessType) return "the two values of cmpxchg must have one type";
    if (accessType.kind !== "int" && accessType.kind !== "ptr") return "cmpxchg needs integers or pointers";
  } else if (access.opcode === "atomicrmw") {
    const { operation } = access;
    const fits = FLOAT_OPERATIONS.test(operation)
      ? kindOf(accessType) === "float"
      : (access.flags & Flag.elementwise ? kindOf(accessType) : accessType.kind) === "int" ||
        (operation === "xchg" && (accessType.kind === "float" || accessType.kind === "ptr"));
    if (!fits) return `atomicrmw ${operation} cannot work on ${accessType}`;
  }
  return null;
}

/** Whether fast-math flags and `nofpclass` apply to the type. */
export function holdsFloats(type: Type): boolean {
  if (type.kind === "array") return holdsFloats(type.element);
  if (type.kind !== "struct") return kindOf(type) === "float";
  return (
    type.name === null &&
    type.fields.length > 0 &&
    type.fields.every((field) => field === type.fields[0] && kindOf(field) === "float")
  );
}

function expect(what: string, actual: Type, expected: Type): string | null {
  return actual === expected ? null : `${what} must have type ${expected}, not ${actual}`;
}

function laneFault(opcode: string, vector: Type, index: Type): string | null {
  if (vector.kind !== "vector") return `${opcode} needs a vector, not ${vector}`;
  return index.kind === "int" ? null : `the index of ${opcode} must be an integer, not ${index}`;
}

/** Why the instruction is ill-typed, or null. */
export function typeFault(inst: Instruction): string | null {
  if ((inst.flags & Flag.fast) !== 0 && inst.opcode !== "fcmp" && !holdsFloats(inst.type))
    return `fast-math flags need a floating-point result, not ${inst.type}`;
  switch (inst.opcode) {
    case "load":
    case "store":
    case "cmpxchg":
    case "atomicrmw":
      return accessFault(inst);
    case "getelementptr":
      return gepFault(inst);
    case "call":
    case "invoke":
    case "callbr":
      return callFault(inst);
    case "br":
      if (inst.trueTarget.kind !== "block" || inst.falseTarget.kind !== "block") return "a branch must lead to a block";
      return inst.condition === null ? null : expect("a branch condition", inst.condition.type, i1);
    case "icmp":
    case "fcmp": {
      const { type } = inst.lhs;
      const predicates: readonly string[] = inst.opcode === "icmp" ? INT_PREDICATES : FLOAT_PREDICATES;
      if (!predicates.includes(inst.predicate)) return `${inst.opcode} has no predicate ${inst.predicate}`;
      if (type !== inst.rhs.type)
        return `the operands of ${inst.opcode} must have one type, not ${type} and ${inst.rhs.type}`;
      const kind = kindOf(type);
      const fits = inst.opcode === "fcmp" ? kind === "float" : kind === "int" || kind === "ptr";
      return fits ? null : `${inst.opcode} cannot compare values of type ${type}`;
    }
    case "alloca":
      if (!isSized(inst.allocatedType)) return `cannot allocate ${inst.allocatedType}, which has no size`;
      return inst.count.type.kind === "int" ? null : `an element count must be an integer, not ${inst.count.type}`;
    case "phi":
      if (!isFirstClass(inst.type) || inst.type === tokenType) return `a phi cannot have type ${inst.type}`;
      for (const { value } of inst.operandUses)
        if (value.type !== inst.type) return expect("an incoming value", value.type, inst.type);
      return null;
    case "select": {
      const condition = inst.condition.type;
      if (inst.type === tokenType) return "select cannot choose between tokens";
      return (
        expect("the condition of select", condition, condition.kind === "vector" ? withShapeOf(inst.type, i1) : i1) ??
        expect("the second value of select", inst.falseValue.type, inst.trueValue.type) ??
        expect("select", inst.type, inst.trueValue.type)
      );
    }
    case "switch": {
      const { type } = inst.condition;
      if (type.kind !== "int") return `switch needs an integer, not ${type}`;
      const fits = inst.cases.every(({ value }) => value.kind === "int" && value.type === type);
      return fits ? null : `each case must be a constant of type ${type}`;
    }
    case "indirectbr":
      return inst.operand(0).type.kind === "ptr" ? null : "indirectbr needs a pointer";
    case "fneg":
      return kindOf(inst.value.type) === "float" ? null : `fneg needs a floating-point operand, not ${inst.value.type}`;
    case "extractelement":
      return laneFault(inst.opcode, inst.vector.type, inst.index.type);
    case "insertelement":
      return (
        laneFault(inst.opcode, inst.vector.type, inst.index.type) ??
        expect("the element", inst.value.type, scalarType(inst.type))
      );
    case "shufflevector":
      return shuffleFault(inst.lhs.type, inst.rhs.type, inst.operand(2));
    case "extractvalue":
    case "insertvalue": {
      const member = typeAtPath(inst.aggregate.type, inst.path);
      if (member === null) return `${inst.aggregate.type} has no member at ${inst.path.join(", ")}`;
      return inst.opcode === "insertvalue" ? expect("the member", inst.value.type, member) : null;
    }
    case "va_arg":
      return isFirstClass(inst.type) ? null : `va_arg cannot give a ${inst.type}`;
    default:
      if (isBinary(inst))
        return binaryFault(inst.opcode, inst.lhs.type, inst.rhs.type) ?? expect(inst.opcode, inst.type, inst.lhs.type);
      if (isCast(inst) && !isValidCast(inst.opcode, inst.value.type, inst.type))
        return `${inst.opcode} cannot convert ${inst.value.type} to ${inst.type}`;
      return null;
  }
}
