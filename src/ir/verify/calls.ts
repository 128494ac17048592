/** Calls: their attributes and conventions, and `musttail`. */
import type { AttributeSet } from "../attributes.ts";
import type { Argument, IRFunction } from "../function.ts";
import { type AllocaInst, type CallLike, isCallLike, isOpcode } from "../instruction-types.ts";
import { checkSignature } from "./attributes.ts";
import { checkBundles } from "./bundles.ts";
import { fail } from "./fault.ts";
import { checkInlineAsm } from "./inline-asm.ts";
import { checkIntrinsicCall } from "./intrinsics.ts";

/** Functions that only the hardware or a driver may call. */
const ENTRY_POINT = /^(?:amdgpu_kernel|amdgpu_(?:[cehglpv]s|cs_chain|cs_chain_preserve))$/;
/** The attributes that decide how an argument is passed. */
const PASSING = [
  "sret",
  "byval",
  "inalloca",
  "inreg",
  "swiftself",
  "swiftasync",
  "swifterror",
  "preallocated",
  "byref",
];
/** The types that only intrinsics may take or return. */
export const INTRINSIC_ONLY: readonly string[] = ["token", "x86_amx", "metadata"];

export const isForIntrinsics = (set: AttributeSet): boolean => set.has("immarg") || set.has("elementtype");

function checkMustTail(call: CallLike, caller: IRFunction): void {
  const cast = call.next?.opcode === "bitcast" ? call.next : null;
  const ret = (cast ?? call).next;
  if (ret?.opcode !== "ret") fail(call, "a musttail call must be followed by ret");
  const result = ret.returnValue;
  if (result !== null && result !== (cast ?? call) && result.kind !== "undef" && result.kind !== "poison")
    fail(ret, "the result of a musttail call must be returned");
  if (call.callingConvention !== caller.callingConvention)
    fail(call, "a musttail call needs its caller's calling convention");
  if (!call.callingConvention.endsWith("tailcc")) {
    if (call.functionType !== caller.functionType) fail(call, "a musttail call needs its caller's type");
    for (const { index, attributes } of caller.args)
      if (PASSING.some((name) => attributes.has(name) !== (call.paramAttributes[index]?.has(name) ?? false)))
        fail(call, `a musttail call must pass argument ${index + 1} as its caller takes it`);
    return;
  }
  if (caller.functionType.variadic || call.type !== caller.returnType)
    fail(call, `a musttail call in ${call.callingConvention} needs its caller's result, and cannot be variadic`);
  const sets = [...call.paramAttributes, ...caller.args.map((arg) => arg.attributes)];
  for (const name of ["inreg", "inalloca", "swifterror", "preallocated", "byref"])
    if (sets.some((set) => set.has(name)))
      fail(call, `${name} is not allowed with a musttail call in ${call.callingConvention}`);
}

/** The attributes that say where an argument's memory comes from. */
function checkArgument(call: CallLike, index: number, attributes: AttributeSet): void {
  const value = call.operand(index);
  if (attributes.has("inalloca") && isOpcode(value, "alloca") && !value.hasFlag("inalloca"))
    fail(call, "the slot of an inalloca argument must be inalloca too");
  if (attributes.has("swifterror")) {
    const isSlot = isOpcode(value, "alloca") && value.hasFlag("swifterror");
    if (!isSlot && !(value.kind === "argument" && value.attributes.has("swifterror")))
      fail(call, "a swifterror argument must be a swifterror slot or parameter");
  }
  if (call.intrinsic !== null) return;
  if (attributes.has("sret") && index >= call.functionType.params.length)
    fail(call, "a variadic argument cannot be sret");
  if (
    attributes.has("preallocated") &&
    call.bundles.some(({ tag }) => tag === "preallocated") === (call.tail === "musttail")
  )
    fail(call, 'a preallocated argument needs either a "preallocated" bundle or musttail');
}

/** Whether a rule asks what its operands are, beyond their types and those of intrinsics. */
export function looksAtOperands(call: CallLike): boolean {
  return (
    call.bundles.length > 0 ||
    call.attributes.has("speculatable") ||
    call.paramAttributes.some((set) => set.has("inalloca") || set.has("swifterror"))
  );
}

export function checkCall(call: CallLike, caller: IRFunction): void {
  const { callee, intrinsic, paramAttributes } = call;
  if (paramAttributes.length > call.argCount) fail(call, "the call has attributes for more arguments than it has");
  checkSignature(call, call.functionType, paramAttributes, (index) => call.operand(index).type);
  if (call.attributes.has("speculatable") && !(callee.kind === "function" && callee.attributes.has("speculatable")))
    fail(call, "a call may be speculatable only if its callee is");
  if (call.bundles.length > 0) checkBundles(call);
  for (let index = 0; index < paramAttributes.length; index++)
    if (call.operand(index).type.kind === "ptr") checkArgument(call, index, paramAttributes[index]);
  if (
    call.callingConvention !== "" &&
    intrinsic === null &&
    caller.module.llvmVersion >= 21 &&
    ENTRY_POINT.test(call.callingConvention)
  )
    fail(call, `a function with ${call.callingConvention} cannot be called`);
  if (call.tail === "musttail") checkMustTail(call, caller);
  if (callee.kind === "asm") checkInlineAsm(call, callee);
  else if (intrinsic !== null) checkIntrinsicCall(call, intrinsic);
  else {
    if (call.opcode === "callbr") fail(call, "a callbr calls inline assembly or an intrinsic");
    if (
      callee.kind !== "function" &&
      call.functionType.params.some(({ kind }) => kind === "metadata" || kind === "token")
    )
      fail(call, "only an intrinsic can take metadata or a token");
    if (callee.kind !== "function" && INTRINSIC_ONLY.includes(call.type.kind))
      fail(call, `only an intrinsic can return ${call.type}`);
    if (paramAttributes.some(isForIntrinsics)) fail(call, "immarg and elementtype are only for intrinsics");
  }
}

export function checkSwiftError(slot: AllocaInst | Argument): void {
  if (slot.kind === "instruction" && slot.allocatedType.kind !== "ptr")
    fail(slot, "a swifterror slot must hold a pointer");
  if (slot.kind === "instruction" && !(slot.count.kind === "int" && slot.count.isOne))
    fail(slot, "a swifterror slot cannot be an array");
  for (const { user, index } of slot.uses) {
    if (user.kind !== "instruction") continue;
    const passedOn = isCallLike(user) && user.paramAttributes[index]?.has("swifterror");
    if (!passedOn && user.opcode !== "load" && !(user.opcode === "store" && index === 1))
      fail(user, "a swifterror value can only be loaded, stored to, or passed as swifterror");
  }
}
