/**
 * The static view of instructions: a union that narrows by `opcode`. At run time all share one shape
 * (see instruction.ts). Named operands can be assigned to, and the use lists follow.
 */
import type { AttributeSet } from "./attributes.ts";
import type { BasicBlock } from "./basic-block.ts";
import type { ConstantInt } from "./constants.ts";
import type { IRFunction } from "./function.ts";
import type { InstructionBase } from "./instruction.ts";
import type {
  AtomicOrdering,
  BinaryOpcode,
  CastOpcode,
  FloatPredicate,
  IntPredicate,
  Opcode,
  OpcodeOf,
} from "./opcodes.ts";
import type { FunctionType, Type } from "./types.ts";
import type { Value } from "./value.ts";

interface Inst<O extends Opcode> extends InstructionBase {
  readonly opcode: O;
  clone(): this;
}

export interface BinaryInst<O extends BinaryOpcode = BinaryOpcode> extends Inst<O> {
  lhs: Value;
  rhs: Value;
}
export interface CastInst<O extends CastOpcode = CastOpcode> extends Inst<O> {
  value: Value;
}
export interface FNegInst extends Inst<"fneg"> {
  value: Value;
}
export interface FreezeInst extends Inst<"freeze"> {
  value: Value;
}
export interface ICmpInst extends Inst<"icmp"> {
  predicate: IntPredicate;
  lhs: Value;
  rhs: Value;
}
export interface FCmpInst extends Inst<"fcmp"> {
  predicate: FloatPredicate;
  lhs: Value;
  rhs: Value;
}
export interface SelectInst extends Inst<"select"> {
  condition: Value;
  trueValue: Value;
  falseValue: Value;
}

export interface Incoming {
  readonly value: Value;
  readonly block: BasicBlock;
}
/** Its operands are the incoming values. As in LLVM, it is not a user of the blocks, and has one entry for each edge. */
export interface PhiInst extends Inst<"phi"> {
  /** A snapshot. */
  readonly incoming: Incoming[];
  /** In step with the operands. */
  readonly incomingBlocks: readonly BasicBlock[];
  addIncoming(value: Value, block: BasicBlock): void;
  /** Throws when the block has no entry. */
  incomingValueFor(block: BasicBlock): Value;
  setIncomingValueFor(block: BasicBlock, value: Value): void;
  setIncomingBlock(index: number, block: BasicBlock): void;
  replaceIncomingBlock(old: BasicBlock, replacement: BasicBlock): void;
  /** Removes one entry: the one at an index, or the last for a block, if there is any. */
  removeIncoming(entry: BasicBlock | number): void;
}

export interface AllocaInst extends Inst<"alloca"> {
  allocatedType: Type;
  /** The number of elements: `i32 1` unless the text gives one. */
  count: Value;
  /** In bytes; 0 when the text gives none, which means the type's preferred alignment. */
  align: number;
}
interface Atomic {
  /** Null when the access is not atomic. */
  ordering: AtomicOrdering | null;
  syncScope: string | null;
}
interface Access extends Atomic {
  pointer: Value;
  /** In bytes; 0 when the text gives none, which for a load or store means the type's ABI alignment. */
  align: number;
  /** The type that is read or written. */
  readonly accessType: Type;
  readonly isVolatile: boolean;
  /** Neither volatile nor atomic. */
  readonly isSimple: boolean;
}
export interface LoadInst extends Inst<"load">, Access {}
/** Operands: value, pointer. */
export interface StoreInst extends Inst<"store">, Access {
  value: Value;
}
/** Operands: pointer, expected value, new value. */
export interface CmpXchgInst extends Inst<"cmpxchg">, Access {
  failureOrdering: AtomicOrdering;
}
export interface AtomicRMWInst extends Inst<"atomicrmw">, Access {
  operation: string;
  value: Value;
}
export interface FenceInst extends Inst<"fence">, Atomic {}
export interface GetElementPtrInst extends Inst<"getelementptr"> {
  sourceType: Type;
  pointer: Value;
  readonly indices: Value[];
}

export interface ExtractElementInst extends Inst<"extractelement"> {
  vector: Value;
  index: Value;
}
export interface InsertElementInst extends Inst<"insertelement"> {
  vector: Value;
  value: Value;
  index: Value;
}
/** The third operand is the mask, a constant vector. */
export interface ShuffleVectorInst extends Inst<"shufflevector"> {
  lhs: Value;
  rhs: Value;
  /** -1 for a poison lane. */
  readonly mask: number[];
}
export interface ExtractValueInst extends Inst<"extractvalue"> {
  aggregate: Value;
  path: readonly number[];
}
export interface InsertValueInst extends Inst<"insertvalue"> {
  aggregate: Value;
  value: Value;
  path: readonly number[];
}
export interface VAArgInst extends Inst<"va_arg"> {
  pointer: Value;
}

/** An operand bundle's tag, and how many operands it has. */
export interface BundleShape {
  readonly tag: string;
  readonly size: number;
}
export type TailKind = "tail" | "musttail" | "notail";

/** Operands: the arguments, the bundles' operands, any successors, and last the callee. */
interface CallSite {
  callee: Value;
  functionType: FunctionType;
  /** The callee, when it is a function of the call's own type. */
  readonly calledFunction: IRFunction | null;
  /** The callee's name without `llvm.` and type suffixes, such as "memcpy" or "masked.load"; null if no intrinsic. */
  readonly intrinsic: string | null;
  /** A snapshot. Argument i is operand i. */
  readonly args: Value[];
  readonly argCount: number;
  readonly bundles: { tag: string; operands: Value[] }[];
  /** Such as "fastcc" or "cc 10"; "" for C's. */
  callingConvention: string;
  tail: TailKind | null;
  /** The call's own function attributes. */
  attributes: AttributeSet;
  returnAttributes: AttributeSet;
  /** May be shorter than `args`. */
  paramAttributes: readonly AttributeSet[];
  /** Whether the call or its callee has this function attribute. */
  hasAttribute(name: string): boolean;
}
export interface CallInst extends Inst<"call">, CallSite {}
export interface InvokeInst extends Inst<"invoke">, CallSite {
  readonly normalTarget: BasicBlock;
  readonly unwindTarget: BasicBlock;
}
export interface CallBrInst extends Inst<"callbr">, CallSite {}

export interface RetInst extends Inst<"ret"> {
  readonly returnValue: Value | null;
}
/** Operands: the target; or condition, true target, false target. */
export interface BrInst extends Inst<"br"> {
  /** Null for an unconditional branch. Use `setOperand(0, ...)` to change it. */
  readonly condition: Value | null;
  /** Both are the one target of an unconditional branch. */
  trueTarget: BasicBlock;
  falseTarget: BasicBlock;
}
export interface SwitchCase {
  readonly value: ConstantInt;
  readonly target: BasicBlock;
}
/** Operands: condition, default target, then each case's value and target. */
export interface SwitchInst extends Inst<"switch"> {
  condition: Value;
  defaultTarget: BasicBlock;
  /** A snapshot. */
  readonly cases: SwitchCase[];
  addCase(value: ConstantInt, target: BasicBlock): void;
  removeCase(index: number): void;
}
/** Operands: the address, then the possible targets. */
export interface IndirectBrInst extends Inst<"indirectbr"> {}
export interface UnreachableInst extends Inst<"unreachable"> {}
export interface ResumeInst extends Inst<"resume"> {
  value: Value;
}
/** Operands are the clauses: a filter if of array type, else a catch. `cleanup` is a flag. */
export interface LandingPadInst extends Inst<"landingpad"> {}
/** Operands: the parent pad, the handlers, and the unwind target unless it unwinds to the caller. */
export interface CatchSwitchInst extends Inst<"catchswitch"> {
  unwindsToCaller: boolean;
}
/** Operands: the parent pad, then the arguments. */
export interface FuncletPadInst<O extends "catchpad" | "cleanuppad" = "catchpad" | "cleanuppad"> extends Inst<O> {}
/** Operands: the pad, then the target; a `cleanupret` that unwinds to the caller has none. */
export interface FuncletRetInst<O extends "catchret" | "cleanupret" = "catchret" | "cleanupret"> extends Inst<O> {}

export type Instruction =
  | BinaryInst
  | CastInst
  | FNegInst
  | FreezeInst
  | ICmpInst
  | FCmpInst
  | SelectInst
  | PhiInst
  | AllocaInst
  | LoadInst
  | StoreInst
  | CmpXchgInst
  | AtomicRMWInst
  | FenceInst
  | GetElementPtrInst
  | ExtractElementInst
  | InsertElementInst
  | ShuffleVectorInst
  | ExtractValueInst
  | InsertValueInst
  | VAArgInst
  | CallInst
  | InvokeInst
  | CallBrInst
  | RetInst
  | BrInst
  | SwitchInst
  | IndirectBrInst
  | UnreachableInst
  | ResumeInst
  | LandingPadInst
  | CatchSwitchInst
  | FuncletPadInst
  | FuncletRetInst;

/** The type of the instructions with opcode `O`. */
export type InstructionOf<O extends Opcode> = Having<Instruction, O>;
type Having<I, O> = I extends { opcode: infer Own } ? ([Own & O] extends [never] ? never : I) : never;

export type Terminator = InstructionOf<OpcodeOf<"terminator">>;
export type CompareInst = ICmpInst | FCmpInst;
export type CallLike = CallInst | InvokeInst | CallBrInst;
export type MemoryInst = InstructionOf<OpcodeOf<"memory">>;

export function isOpcode<O extends Opcode>(value: Value, opcode: O): value is InstructionOf<O> & { opcode: O } {
  return value.kind === "instruction" && value.opcode === opcode;
}
export function isBinary(value: Value): value is BinaryInst {
  return value.kind === "instruction" && value.info.class === "binary";
}
export function isCast(value: Value): value is CastInst {
  return value.kind === "instruction" && value.info.class === "cast";
}
export function isCompare(value: Value): value is CompareInst {
  return value.kind === "instruction" && value.info.class === "compare";
}
export function isTerminator(value: Value): value is Terminator {
  return value.kind === "instruction" && value.info.class === "terminator";
}
export function isCallLike(value: Value): value is CallLike {
  return (
    value.kind === "instruction" && (value.opcode === "call" || value.opcode === "invoke" || value.opcode === "callbr")
  );
}
/** Whether it must come first in its block, after the phis, and be reached only by unwinding. */
export function isExceptionPad(instruction: Instruction): boolean {
  return instruction.info.class === "pad" || instruction.opcode === "catchswitch";
}
