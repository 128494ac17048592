/** The rules of single instructions, beyond their types. */
import { hasFixedSize } from "../data-layout.ts";
import type { IRFunction } from "../function.ts";
import type { CastInst, Instruction, MemoryInst } from "../instruction-types.ts";
import { Flag } from "../opcodes.ts";
import { typeFault } from "../type-rules.ts";
import { scalarType, voidType } from "../types.ts";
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
  if (
    !["int", "float", "ptr"].includes(scalarType(accessType).kind) ||
    (opcode === "atomicrmw" && !hasFixedSize(accessType))
  )
    fail(access, `an atomic ${opcode} cannot work on ${accessType}`);
  const bits = fn.module.dataLayout.sizeInBits(accessType);
  if (bits < 8 || (bits & (bits - 1)) !== 0) fail(access, "an atomic access must cover a power of two of bytes");
}

function checkAddress(cast: CastInst, fn: IRFunction): void {
  const pointer = scalarType(cast.value.type);
  const type = fn.module.dataLayout.indexType(pointer.kind === "ptr" ? pointer.addressSpace : 0);
  if (scalarType(cast.type) !== type) fail(cast, `the address of a ${pointer} has type ${type}`);
}

function checkTerminator(inst: Instruction, fn: IRFunction): void {
  if (inst.opcode === "ret") {
    const type = inst.returnValue?.type ?? voidType;
    if (type !== fn.returnType) fail(inst, `the function returns ${fn.returnType}, not ${type}`);
  } else if (inst.opcode === "switch") {
    const { cases } = inst;
    if (new Set(cases.map(({ value }) => value)).size !== cases.length)
      fail(inst, "this switch has two cases for one value");
  }
}

export function checkInstruction(inst: Instruction, fn: IRFunction): void {
  const fault = typeFault(inst);
  if (fault !== null) fail(inst, fault);
  const { info } = inst;
  if (info.class === "memory") {
    const access = inst as MemoryInst;
    if (access.ordering !== null || (inst.opcode !== "load" && inst.opcode !== "store")) checkAtomic(access, fn);
    return;
  }
  if (inst.opcode === "call" || inst.opcode === "invoke" || inst.opcode === "callbr") checkCall(inst, fn);
  else if (inst.opcode === "alloca" && (inst.flags & Flag.swifterror) !== 0) checkSwiftError(inst);
  else if (inst.opcode === "fence" && (inst.ordering === "unordered" || inst.ordering === "monotonic"))
    fail(inst, `a fence cannot have the ordering ${inst.ordering}`);
  if (info.class === "terminator") checkTerminator(inst, fn);
  else if (inst.opcode === "ptrtoaddr") checkAddress(inst, fn);
}
