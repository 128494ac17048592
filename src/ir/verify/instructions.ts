/** The rules of single instructions, beyond their types. */
import type { BasicBlock } from "../basic-block.ts";
import type { IRFunction } from "../function.ts";
import { type Instruction, isExceptionPad, isOpcode, type MemoryInst } from "../instruction-types.ts";
import { Flag } from "../opcodes.ts";
import { typeFault } from "../type-rules.ts";
import { scalarType, voidType } from "../types.ts";
import type { Value } from "../value.ts";
import { checkCall, checkSwiftError } from "./calls.ts";
import { fail } from "./fault.ts";

const FORBIDDEN_ORDERINGS: Readonly<Record<string, readonly (string | null)[]>> = {
  load: ["release", "acq_rel"],
  store: ["acquire", "acq_rel"],
  cmpxchg: ["unordered", null],
  atomicrmw: ["unordered", null],
};

function checkAtomic(access: MemoryInst, fn: IRFunction): void {
  const { opcode, ordering, accessType } = access;
  if (FORBIDDEN_ORDERINGS[opcode].includes(ordering)) fail(access, `${opcode} cannot have the ordering ${ordering}`);
  if (access.opcode === "cmpxchg" && ["unordered", "release", "acq_rel"].includes(access.failureOrdering))
    fail(access, `a failed cmpxchg cannot have the ordering ${access.failureOrdering}`);
  if (!["int", "float", "ptr"].includes(scalarType(accessType).kind))
    fail(access, `an atomic ${opcode} cannot work on ${accessType}`);
  const bits = fn.module.dataLayout.sizeInBits(accessType);
  if (bits < 8 || (bits & (bits - 1)) !== 0) fail(access, "an atomic access must cover a power of two of bytes");
}

/** Where an exception that passes through a terminator goes. */
function unwindTarget(inst: Instruction): Value | null {
  if (inst.opcode === "invoke") return inst.unwindTarget;
  const unwinds =
    inst.opcode === "catchswitch" ? !inst.unwindsToCaller : inst.opcode === "cleanupret" && inst.operandCount === 2;
  return unwinds ? inst.operand(inst.operandCount - 1) : null;
}

function padOf(block: BasicBlock): Instruction | null {
  const first = block.firstNonPhi;
  return first !== null && isExceptionPad(first) ? first : null;
}

function checkPad(pad: Instruction): void {
  for (const { terminator } of pad.block.predecessors) {
    const unwinds =
      unwindTarget(terminator) === pad.block &&
      !(terminator.opcode === "invoke" && terminator.normalTarget === pad.block);
    if (pad.opcode === "catchpad" ? terminator !== pad.operand(0) : !unwinds)
      fail(terminator, `the block of a ${pad.opcode} can be reached only by unwinding`);
  }
  if (pad.opcode === "landingpad") {
    if (pad.operandCount === 0 && !pad.hasFlag("cleanup")) fail(pad, "a landingpad needs a clause, or cleanup");
    return;
  }
  const parent = pad.operand(0);
  const nests = parent.kind === "none" || isOpcode(parent, "catchpad") || isOpcode(parent, "cleanuppad");
  if (pad.opcode === "catchpad" ? !isOpcode(parent, "catchswitch") : !nests)
    fail(pad, `this ${pad.opcode} has the wrong kind of parent`);
  if (pad.opcode !== "catchswitch") return;
  const handlers = pad.successors.slice(0, pad.unwindsToCaller ? undefined : -1);
  if (handlers.length === 0 || handlers.some((handler) => padOf(handler)?.opcode !== "catchpad"))
    fail(pad, "a catchswitch needs handlers that start with catchpad");
}

function checkTerminator(inst: Instruction, fn: IRFunction): void {
  if (inst.opcode === "ret") {
    const type = inst.returnValue?.type ?? voidType;
    if (type !== fn.returnType) fail(inst, `the function returns ${fn.returnType}, not ${type}`);
  } else if (inst.opcode === "switch") {
    const { cases } = inst;
    if (new Set(cases.map(({ value }) => value)).size !== cases.length)
      fail(inst, "this switch has two cases for one value");
  } else if (inst.opcode === "catchret" || inst.opcode === "cleanupret") {
    const pad = inst.opcode === "catchret" ? "catchpad" : "cleanuppad";
    if (!isOpcode(inst.operand(0), pad)) fail(inst, `${inst.opcode} must return from a ${pad}`);
  }
  const target = unwindTarget(inst);
  if (target?.kind === "block" && padOf(target) === null)
    fail(inst, "the block that this unwinds to must start with an exception pad");
}

export function checkInstruction(inst: Instruction, fn: IRFunction): void {
  const fault = typeFault(inst);
  if (fault !== null) fail(inst, fault);
  const { info } = inst;
  if (info.class === "memory") {
    const access = inst as MemoryInst;
    if (access.ordering !== null || (inst.opcode !== "load" && inst.opcode !== "store")) checkAtomic(access, fn);
    if ((access.align & (access.align - 1)) !== 0) fail(inst, "an alignment must be a power of two");
    return;
  }
  if (inst.opcode === "call" || inst.opcode === "invoke" || inst.opcode === "callbr") checkCall(inst, fn);
  else if (inst.opcode === "alloca" && (inst.flags & Flag.swifterror) !== 0) checkSwiftError(inst);
  else if (inst.opcode === "fence" && (inst.ordering === "unordered" || inst.ordering === "monotonic"))
    fail(inst, `a fence cannot have the ordering ${inst.ordering}`);
  if (info.class === "terminator") checkTerminator(inst, fn);
  if (isExceptionPad(inst) || inst.opcode === "resume") {
    if (fn.personality === null) fail(inst, `a function with ${inst.opcode} needs a personality`);
    if (inst.opcode !== "resume") checkPad(inst);
  }
}
