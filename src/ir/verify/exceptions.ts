/** Exception pads, and the edges that lead to them. */
import type { BasicBlock } from "../basic-block.ts";
import type { IRFunction } from "../function.ts";
import { type Instruction, isExceptionPad, isOpcode } from "../instruction-types.ts";
import type { Type } from "../types.ts";
import type { Value } from "../value.ts";
import { fail } from "./fault.ts";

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
  if (pad.block.previous === null) fail(pad, `${pad.opcode} cannot stand in the entry block`);
  for (const { terminator } of pad.block.predecessors) {
    const unwinds =
      unwindTarget(terminator) === pad.block &&
      !(terminator.opcode === "invoke" && terminator.normalTarget === pad.block);
    if (pad.opcode === "catchpad" ? terminator !== pad.operand(0) : !unwinds)
      fail(terminator, `the block of a ${pad.opcode} can be reached only by unwinding`);
  }
  if (pad.opcode === "landingpad") {
    if (pad.operandCount === 0 && !pad.hasFlag("cleanup")) fail(pad, "a landingpad needs a clause, or cleanup");
    if (pad.operands.some(({ type }) => type.kind !== "ptr" && type.kind !== "array"))
      fail(pad, "a catch clause takes a pointer");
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

function checkUnwinding(inst: Instruction): void {
  if (inst.opcode === "catchret" || inst.opcode === "cleanupret") {
    const pad = inst.opcode === "catchret" ? "catchpad" : "cleanuppad";
    if (!isOpcode(inst.operand(0), pad)) fail(inst, `${inst.opcode} must return from a ${pad}`);
  }
  const target = unwindTarget(inst);
  if (target?.kind !== "block") return;
  const pad = padOf(target) ?? fail(inst, "the block that this unwinds to must start with an exception pad");
  if (inst.opcode === "invoke") return;
  if (pad.opcode === "landingpad") fail(inst, `${inst.opcode} cannot unwind to a landingpad`);
  if (pad === inst || pad === inst.operand(0)) fail(inst, "a pad cannot handle the exceptions that leave it");
}

/** Pads come first in their blocks and the rest are terminators, so no other instruction is looked at. */
export function checkExceptionHandling(fn: IRFunction): void {
  let exceptionType: Type | null = null;
  const checkHandler = (inst: Instruction): void => {
    if (fn.personality === null) fail(inst, `a function with ${inst.opcode} needs a personality`);
    if (inst.opcode !== "resume") checkPad(inst);
    if (inst.opcode !== "resume" && inst.opcode !== "landingpad") return;
    const { type } = inst.opcode === "resume" ? inst.value : inst;
    exceptionType ??= type;
    if (type !== exceptionType) fail(inst, `the exceptions of this function have type ${exceptionType}, not ${type}`);
  };
  for (let block = fn.firstBlock; block !== null; block = block.next) {
    const pad = padOf(block);
    if (pad !== null) checkHandler(pad);
    const { terminator } = block;
    if (terminator.opcode === "resume") checkHandler(terminator);
    else if (terminator.opcode !== "br") checkUnwinding(terminator);
  }
}
