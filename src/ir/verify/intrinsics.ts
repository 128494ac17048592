/** Declarations and calls of intrinsics. Those of single targets are taken on trust. */
import { isConstant } from "../constants.ts";
import { NEWEST_LLVM, OLDEST_LLVM } from "../dialect.ts";
import type { IRFunction } from "../function.ts";
import { type CallLike, isCallLike } from "../instruction-types.ts";
import { type IntrinsicInfo, intrinsicInfo } from "../intrinsics.ts";
import { functionType, intType, scalarType, type Type } from "../types.ts";
import type { Value } from "../value.ts";
import { fail } from "./fault.ts";
import { checkIntrinsicArguments } from "./intrinsic-arguments.ts";

/** LLVM still reads older forms of these, with other numbers of arguments. */
const UPGRADED = ["memcpy", "memmove", "memset", "ctlz", "cttz", "prefetch"];

/** The signature that the table gives for the overloaded types found in `actual`. */
function expectedSignature(info: IntrinsicInfo, actual: readonly Type[], version: number): Type[] | null {
  // Types that no signature holds otherwise show where each overloaded type goes.
  const probes = info.overloads.map((_, index) => intType(1000 + index));
  const probed = info.signature(probes, version);
  if (probed.length !== actual.length) return null;
  const overloads = probes.map((probe) => actual[probed.lastIndexOf(probe)]);
  const fits = info.overloads.every((kind, index) => kind === "any" || scalarType(overloads[index]).kind === kind);
  return fits ? info.signature(overloads, version) : null;
}

const soundTypes = new WeakMap<IntrinsicInfo, WeakSet<Type>>();

export function checkIntrinsicDeclaration(fn: IRFunction, name: string): void {
  if (!fn.isDeclaration) fail(fn, "an intrinsic cannot have a body");
  for (let use = fn.firstUse; use !== null; use = use.next) {
    const { user, index } = use;
    const isStored = user.kind === "aggregate" && user.hasUses;
    if (user.kind !== "instruction" && user.kind !== "global" && !isStored) continue;
    // A bundle may name an intrinsic.
    if (!isCallLike(user) || index < user.argCount)
      fail(user.kind === "aggregate" ? fn : user, `@${fn.name} is an intrinsic, so it can only be called`);
  }
  const info = intrinsicInfo(name);
  // As in LLVM, a declaration that nothing calls may say anything.
  if (info === null || !fn.hasUses || soundTypes.get(info)?.has(fn.functionType)) return;
  const actual = [fn.returnType, ...fn.functionType.params];
  const candidates = [NEWEST_LLVM, OLDEST_LLVM].map((version) => expectedSignature(info, actual, version));
  const types = candidates.flatMap((types) => (types === null ? [] : [functionType(types[0], types.slice(1))]));
  if (types.includes(fn.functionType))
    soundTypes.set(info, (soundTypes.get(info) ?? new WeakSet()).add(fn.functionType));
  else if (types.length > 0) fail(fn, `llvm.${name} must have type ${types[0]} here`);
  else if (!UPGRADED.includes(name)) fail(fn, `llvm.${name} cannot have type ${fn.functionType}`);
}

/** LLVM folds an expression of numbers as it reads it. */
function isImmediate(value: Value): boolean {
  return ["int", "float", "null"].includes(value.kind) || (value.kind === "expr" && value.operands.every(isImmediate));
}

export function checkIntrinsicCall(call: CallLike, name: string): void {
  const callee = call.calledFunction;
  const info = intrinsicInfo(name);
  if (call.opcode === "invoke" && info !== null) fail(call, `llvm.${name} cannot be invoked`);
  if (callee === null) {
    // LLVM rewrites the calls of many retired intrinsics without looking at their declarations.
    if (info !== null) fail(call, `this call's type is not that of llvm.${name}`);
    return;
  }
  const current =
    info !== null && !(UPGRADED.includes(name) && call.argCount !== info.immediates[info.immediates.length - 1] + 1);
  for (let index = 0; index < callee.args.length; index++) {
    const { attributes, type } = callee.args[index];
    if (type.kind === "x86_amx" && isConstant(call.operand(index)))
      fail(call, "an x86_amx argument cannot be a constant");
    if ((attributes.has("immarg") || (current && info.immediates.includes(index))) && !isImmediate(call.operand(index)))
      fail(call, `argument ${index + 1} of llvm.${name} must be a constant`);
  }
  checkIntrinsicArguments(call, name);
}
