/** Calls: attributes, operand bundles, inline assembly and `musttail`. */
import type { AttributeSet } from "../attributes.ts";
import type { InlineAsm } from "../constants.ts";
import type { Argument, IRFunction } from "../function.ts";
import { type AllocaInst, type CallLike, isCallLike, isOpcode } from "../instruction-types.ts";
import { i32, voidType } from "../types.ts";
import { checkSignature } from "./attributes.ts";
import { fail } from "./fault.ts";
import { checkIntrinsicCall } from "./intrinsics.ts";

const SINGLE_BUNDLES = [
  "deopt",
  "funclet",
  "gc-transition",
  "gc-live",
  "cfguardtarget",
  "preallocated",
  "ptrauth",
  "kcfi",
];
/** The types that only intrinsics may take or return. */
export const INTRINSIC_ONLY: readonly string[] = ["token", "x86_amx", "metadata"];

export const isForIntrinsics = (set: AttributeSet): boolean => set.has("immarg") || set.has("elementtype");

function checkInlineAsm(call: CallLike, { constraints }: InlineAsm): void {
  const parts = constraints === "" ? [] : constraints.split(",");
  const outputs = parts.filter((part) => /^=(?!\*)/.test(part)).length;
  const labels = parts.filter((part) => part.startsWith("!")).length;
  const inputs = parts.filter((part) => !/^(?:[~!]|=(?!\*))/.test(part));
  const { type } = call;
  if (outputs !== (type === voidType ? 0 : type.kind === "struct" ? type.fields.length : 1))
    fail(call, `the constraints give ${outputs} results, which does not fit the type ${type}`);
  if (parts.some((part, index) => index > 0 && parts[index - 1].startsWith("~") && !part.startsWith("~")))
    fail(call, "clobbers must come last among the constraints");
  if (inputs.length !== call.argCount)
    fail(call, `the constraints ask for ${inputs.length} arguments, not ${call.argCount}`);
  if (labels !== (call.opcode === "callbr" ? call.successors.length - 1 : 0))
    fail(call, "there must be one label constraint for each indirect target of a callbr");
  for (const [index, part] of inputs.entries())
    if (/^=?\*/.test(part) !== (call.paramAttributes[index]?.has("elementtype") ?? false))
      fail(call, "an argument has elementtype if, and only if, its constraint is indirect");
}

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
    return;
  }
  const sets = [...call.paramAttributes, ...caller.args.map((arg) => arg.attributes)];
  for (const name of ["inreg", "inalloca", "swifterror", "preallocated", "byref"])
    if (sets.some((set) => set.has(name)))
      fail(call, `${name} is not allowed with a musttail call in ${call.callingConvention}`);
}

function checkBundles(call: CallLike): void {
  const tags = call.bundles.map(({ tag }) => tag).filter((tag) => SINGLE_BUNDLES.includes(tag));
  if (new Set(tags).size < tags.length) fail(call, "an operand bundle of this call may be given only once");
  for (const { tag, operands } of call.bundles) {
    const only = operands.length === 1 ? operands[0] : null;
    if (tag === "funclet" && !(only !== null && (isOpcode(only, "catchpad") || isOpcode(only, "cleanuppad"))))
      fail(call, 'a "funclet" bundle holds one catchpad or cleanuppad');
    if (tag === "kcfi" && !(only?.kind === "int" && only.type === i32))
      fail(call, 'a "kcfi" bundle holds one i32 constant');
  }
}

export function checkCall(call: CallLike, caller: IRFunction): void {
  const { callee, intrinsic, paramAttributes } = call;
  if (paramAttributes.length > call.argCount) fail(call, "the call has attributes for more arguments than it has");
  checkSignature(call, call.functionType, paramAttributes, (index) => call.operand(index).type);
  if (call.attributes.has("speculatable") && !(callee.kind === "function" && callee.attributes.has("speculatable")))
    fail(call, "a call may be speculatable only if its callee is");
  if (call.bundles.length > 0) checkBundles(call);
  if (call.tail === "musttail") checkMustTail(call, caller);
  if (callee.kind === "asm") checkInlineAsm(call, callee);
  else if (intrinsic !== null) checkIntrinsicCall(call, intrinsic);
  else {
    if (callee.kind !== "function" && INTRINSIC_ONLY.includes(call.type.kind))
      fail(call, `only an intrinsic can return ${call.type}`);
    if (paramAttributes.some(isForIntrinsics)) fail(call, "immarg and elementtype are only for intrinsics");
  }
}

export function checkSwiftError(slot: AllocaInst | Argument): void {
  if (slot.kind === "instruction" && slot.allocatedType.kind !== "ptr")
    fail(slot, "a swifterror slot must hold a pointer");
  for (const { user, index } of slot.uses) {
    if (user.kind !== "instruction") continue;
    const passedOn = isCallLike(user) && user.paramAttributes[index]?.has("swifterror");
    if (!passedOn && user.opcode !== "load" && !(user.opcode === "store" && index === 1))
      fail(user, "a swifterror value can only be loaded, stored to, or passed as swifterror");
  }
}
