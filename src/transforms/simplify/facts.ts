/** What a short look at its definition tells about a value. */
import { constInt, type Instruction, POISON_FLAGS, scalarType, type Value } from "../../ir/index.ts";

const MAX_DEPTH = 4;

const bitsOf = (user: Instruction, index: number, depth: number): bigint =>
  possibleBits(user.operand(index), depth + 1);

/** The bits of an integer, or of any lane of an integer vector, that may be set. */
export function possibleBits(value: Value, depth = 0): bigint {
  if (value.kind === "int") return value.unsigned;
  const type = scalarType(value.type);
  if (type.kind !== "int") return -1n;
  const all = constInt(type, -1).unsigned;
  if (value.kind !== "instruction" || depth === MAX_DEPTH) return all;
  switch (value.opcode) {
    case "zext":
    case "trunc":
      return bitsOf(value, 0, depth) & all;
    case "and":
      return bitsOf(value, 0, depth) & bitsOf(value, 1, depth);
    case "or":
    case "xor":
      return bitsOf(value, 0, depth) | bitsOf(value, 1, depth);
    case "select":
      return bitsOf(value, 1, depth) | bitsOf(value, 2, depth);
    case "shl":
    case "lshr": {
      const count = value.rhs;
      if (count.kind !== "int" || count.unsigned >= type.bits) return all;
      return value.opcode === "shl"
        ? (bitsOf(value, 0, depth) << count.unsigned) & all
        : bitsOf(value, 0, depth) >> count.unsigned;
    }
    default:
      return all;
  }
}

/** Whether the value is certainly neither `undef` nor poison. */
export function isWellDefined(value: Value, depth = 0): boolean {
  switch (value.kind) {
    case "argument":
      return value.attributes.has("noundef");
    case "instruction":
      break;
    default:
      return ["int", "float", "null", "zero", "global", "function"].includes(value.kind);
  }
  switch (value.opcode) {
    case "freeze":
    case "alloca":
      return true;
    case "load":
      return value.getMetadata("noundef") !== null;
    case "call":
    case "invoke":
      return value.returnAttributes.has("noundef");
    case "add":
    case "sub":
    case "mul":
    case "and":
    case "or":
    case "xor":
    case "icmp":
    case "select":
    case "zext":
    case "sext":
    case "trunc":
      if (depth === MAX_DEPTH || (value.flags & POISON_FLAGS) !== 0) return false;
      return value.operandUses.every((use) => isWellDefined(use.value, depth + 1));
    default:
      return false;
  }
}

/** Whether a pointer is the address of an object, which in the default address space is not null. */
export function isNonNull(pointer: Value): boolean {
  if (pointer.type.kind !== "ptr" || pointer.type.addressSpace !== 0) return false;
  if (pointer.kind === "global" || pointer.kind === "function") return pointer.linkage !== "extern_weak";
  if (pointer.kind === "argument") return pointer.attributes.has("nonnull");
  return (
    pointer.kind === "instruction" && pointer.opcode === "alloca" && !pointer.fn.attributes.has("null_pointer_is_valid")
  );
}
