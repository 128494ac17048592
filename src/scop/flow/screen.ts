/** Which instructions a SCoP can hold, and how freely each can move. */

import { alwaysContinues, ModRef, memoryEffect } from "../../analysis/index.ts";
import {
  type CallInst,
  type CallLike,
  hasFixedSize,
  type Instruction,
  isOpcode,
  type Type,
  type Value,
  type VectorType,
} from "../../ir/index.ts";
import { listed } from "../../support/words.ts";
import { type ErrnoEffect, errnoEffect, isCheapCall, isHint, locatesErrno } from "../../target/library-calls.ts";
import { isDroppableMetadata } from "../../transforms/canonical/understood.ts";
import { markerOf } from "../irregular/markers.ts";
import { Rejection } from "../reasons.ts";

/** Code with more has been tiled by hand, and fills the registers already. */
const MOST_VECTOR_OPERATIONS = 32;

const BLOCK_OPERATIONS = ["memset", "memcpy", "memmove", "memset.inline", "memcpy.inline"];

export function isBlockOperation(instruction: Instruction): instruction is CallInst & { readonly intrinsic: string } {
  return instruction.opcode === "call" && BLOCK_OPERATIONS.includes(instruction.intrinsic ?? "");
}

function isPure(call: CallInst): boolean {
  return memoryEffect(call) === ModRef.none && alwaysContinues(call) && call.calledFunction !== null;
}

export function errnoSetBy(instruction: Instruction): ErrnoEffect {
  return instruction.opcode !== "call" || isPure(instruction) ? "none" : (errnoEffect(instruction) ?? "none");
}

/** Whether a call has to be made, and in its place, whatever becomes of its result. */
export function isOrderedCall(instruction: Instruction): boolean {
  return errnoSetBy(instruction) !== "none" || markerOf(instruction) !== undefined;
}

/** Whether the calls may leave different values in `errno`. */
export function doesErrnoOrderMatter(instructions: readonly Instruction[]): boolean {
  // Versioning erases lifetime markers.
  const effects = new Set(instructions.filter(({ erased }) => !erased).map(errnoSetBy));
  effects.delete("none");
  return effects.size > 1 || effects.has("either");
}

function isDivision({ opcode }: Instruction): boolean {
  return opcode === "sdiv" || opcode === "udiv" || opcode === "srem" || opcode === "urem";
}

/** Whether an instruction that touches no memory can run on any operands without harm. */
export function takesAnyOperands(instruction: Instruction): boolean {
  if (instruction.opcode === "call") {
    if (errnoSetBy(instruction) !== "none") return false;
    return (
      isCheapCall(instruction) || instruction.hasAttribute("speculatable") || errnoEffect(instruction) !== undefined
    );
  }
  if (!isDivision(instruction)) return true;
  const divisor = instruction.operand(1);
  return divisor.kind === "int" && !divisor.isZero && !divisor.isAllOnes;
}

/** Whether it is better to keep its result than to compute it again. */
export function isExpensive(instruction: Instruction): boolean {
  if (instruction.opcode === "call") return !isCheapCall(instruction);
  return instruction.opcode === "fdiv" || instruction.opcode === "frem" || !takesAnyOperands(instruction);
}

/** The source's own vectors are single values to the model. Its loops around them can be reordered and jammed. */
function isRegister(type: VectorType): boolean {
  const { element, length } = type;
  const bits = element.kind === "int" || element.kind === "float" ? length * element.bits : 0;
  return hasFixedSize(type) && isUnderstoodType(element) && bits > 0 && bits <= 512 && (bits & (bits - 1)) === 0;
}

/** A `long double` is left out: the x87 has a control word of its own, and elsewhere a library computes it. */
function isUnderstoodType(type: Type): boolean {
  if (type.kind === "ptr") return type.addressSpace === 0;
  if (type.kind === "vector") return isRegister(type);
  return type.kind === "int" || type.kind === "void" || ["half", "float", "double"].includes(type.text);
}

function kindOf({ kind, text }: Type): string {
  return kind === "vector"
    ? "SIMD vectors of an odd size or kind"
    : kind === "struct"
      ? "whole structures"
      : `values of type ${text}`;
}

/** Those that need no test but of their types. */
const isPlainOpcode = listed(`
  add sub mul sdiv udiv srem urem shl lshr ashr and or xor fneg fadd fsub fmul fdiv frem icmp fcmp select phi freeze
  trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint inttoptr bitcast
  extractelement insertelement shufflevector`);

function calleeName(call: CallLike): string {
  return call.calledFunction?.name ?? (call.callee.kind === "asm" ? "inline assembly" : "a function pointer");
}

function screenCall(call: CallInst): void {
  if (isBlockOperation(call)) {
    const isVolatile = call.operand(3);
    if (isVolatile.kind !== "int" || !isVolatile.isZero) throw new Rejection("volatile", call);
  } else if (call.hasAttribute("strictfp")) throw new Rejection("strict-floating-point", call);
  else if (call.hasAttribute("convergent") || call.hasAttribute("noduplicate"))
    throw new Rejection("convergent", call, calleeName(call));
  else if (call.bundles.length > 0 || !(isPure(call) || errnoEffect(call) !== undefined)) {
    const touchesMemory = memoryEffect(call) !== ModRef.none || call.calledFunction === null;
    throw new Rejection(touchesMemory ? "call" : "may-throw", call, calleeName(call));
  }
}

function screenInstruction(instruction: Instruction): void {
  const metadata = instruction.attachments.find(({ name }) => !isDroppableMetadata(name));
  if (metadata !== undefined) throw new Rejection("not-understood", instruction, `the metadata !${metadata.name}`);
  switch (instruction.opcode) {
    case "br":
    case "switch":
      return;
    case "invoke":
      throw new Rejection("may-throw", instruction, calleeName(instruction));
    case "alloca":
      throw new Rejection("stack-array", instruction);
    case "cmpxchg":
    case "atomicrmw":
    case "fence":
      throw new Rejection("volatile", instruction);
    case "load":
    case "store":
      if (!instruction.isSimple) throw new Rejection("volatile", instruction);
      break;
    case "call":
      if (isHint(instruction)) return;
      if (instruction.intrinsic === "stacksave") throw new Rejection("stack-array", instruction);
      screenCall(instruction);
      break;
    case "getelementptr":
      if (!hasFixedSize(instruction.sourceType))
        throw new Rejection("unsupported-type", instruction, kindOf(instruction.sourceType));
      break;
    default:
      if (instruction.isTerminator) throw new Rejection("unsupported-branch", instruction);
      // What takes structs apart is refused for its types, which says more.
      if (!isPlainOpcode(instruction.opcode) && oddType(instruction) === undefined)
        throw new Rejection("not-understood", instruction, `the instruction ${instruction.opcode}`);
  }
  const odd = oddType(instruction);
  if (odd?.kind === "ptr") throw new Rejection("not-understood", instruction, `address space ${odd.addressSpace}`);
  if (odd?.kind === "float") throw new Rejection("not-understood", instruction, `the type ${odd.text}`);
  if (odd !== undefined) throw new Rejection("unsupported-type", instruction, kindOf(odd));
}

function oddType(instruction: Instruction): Type | undefined {
  return [instruction, ...instruction.operands].find(({ type }) => !isUnderstoodType(type))?.type;
}

/** Rejects the first instruction that a SCoP cannot hold. */
export function screen(instructions: readonly Instruction[]): void {
  if (instructions[0].fn.attributes.has("strictfp")) throw new Rejection("strict-floating-point", instructions[0]);
  for (const instruction of instructions) screenInstruction(instruction);
  const simd = instructions.filter(
    ({ type, opcode }) => type.kind === "vector" && opcode !== "insertelement" && opcode !== "bitcast",
  );
  if (simd.length > MOST_VECTOR_OPERATIONS) throw new Rejection("too-large", simd[0]);
  const setter = instructions.find((instruction) => errnoSetBy(instruction) !== "none");
  if (setter?.opcode !== "call") return;
  const isErrno = (pointer: Value): boolean => isOpcode(pointer, "call") && locatesErrno(pointer);
  if (instructions.some(({ operands }) => operands.some(isErrno)))
    throw new Rejection("errno", setter, calleeName(setter));
}
