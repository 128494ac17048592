/** Declarations and calls of intrinsics. Those of single targets are taken on trust. */
import { attributeRule } from "../attribute-table.ts";
import type { IRFunction } from "../function.ts";
import { type CallLike, isCallLike } from "../instruction-types.ts";
import { type IntrinsicInfo, intrinsicInfo } from "../intrinsics.ts";
import { NEWEST_LLVM, OLDEST_LLVM } from "../module.ts";
import { functionType, intType, primitiveBits, scalarType, type Type } from "../types.ts";
import type { Value } from "../value.ts";
import { fail } from "./fault.ts";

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

export function checkIntrinsicDeclaration(fn: IRFunction, name: string): void {
  if (!fn.isDeclaration) fail(fn, "an intrinsic cannot have a body");
  for (let use = fn.firstUse; use !== null; use = use.next) {
    const { user, index } = use;
    if (user.kind !== "instruction" && user.kind !== "global") continue;
    // A bundle may name an intrinsic.
    if (!isCallLike(user) || index < user.argCount) fail(user, `@${fn.name} is an intrinsic, so it can only be called`);
  }
  const info = intrinsicInfo(name);
  // As in LLVM, a declaration that nothing calls may say anything.
  if (info === null || !fn.hasUses) return;
  const actual = [fn.returnType, ...fn.functionType.params];
  const candidates = [NEWEST_LLVM, OLDEST_LLVM].map((version) => expectedSignature(info, actual, version));
  const types = candidates.flatMap((types) => (types === null ? [] : [functionType(types[0], types.slice(1))]));
  if (types.includes(fn.functionType)) return;
  if (types.length > 0) fail(fn, `llvm.${name} must have type ${types[0]} here`);
  if (!UPGRADED.includes(name)) fail(fn, `llvm.${name} cannot have type ${fn.functionType}`);
}

function checkSubvector(call: CallLike, whole: Type, part: Type): void {
  const index = call.operand(call.argCount - 1);
  if (whole.kind !== "vector" || part.kind !== "vector" || whole.element !== part.element)
    fail(call, "the vector and its part must have one element type");
  if (index.kind !== "int" || index.number % part.length !== 0)
    fail(call, "the index must be a constant multiple of the part's length");
  if (whole.scalable === part.scalable && index.number + part.length > whole.length)
    fail(call, "the part overruns the vector");
}

/** LLVM folds an expression of numbers as it reads it. */
function isImmediate(value: Value): boolean {
  return ["int", "float", "null"].includes(value.kind) || (value.kind === "expr" && value.operands.every(isImmediate));
}

export function checkIntrinsicCall(call: CallLike, name: string): void {
  const callee = call.calledFunction;
  const info = intrinsicInfo(name);
  if (callee === null) {
    // LLVM rewrites the calls of many retired intrinsics without looking at their declarations.
    if (info !== null) fail(call, `this call's type is not that of llvm.${name}`);
    return;
  }
  const current =
    info !== null && !(UPGRADED.includes(name) && call.argCount !== info.immediates[info.immediates.length - 1] + 1);
  for (const { index, attributes } of callee.args) {
    if ((attributes.has("immarg") || (current && info.immediates.includes(index))) && !isImmediate(call.operand(index)))
      fail(call, `argument ${index + 1} of llvm.${name} must be a constant`);
  }
  switch (name.startsWith("experimental.") ? name.slice("experimental.".length) : name) {
    case "bswap":
      if (primitiveBits(scalarType(call.type)) % 16 !== 0) fail(call, "llvm.bswap needs an even number of bytes");
      break;
    case "assume":
      for (const { tag } of call.bundles)
        if (tag !== "ignore" && tag !== "separate_storage" && attributeRule(tag) === null)
          fail(call, `"${tag}" is not an attribute, so it cannot be assumed`);
      break;
    case "gcroot":
    case "gcread":
    case "gcwrite":
      if (call.fn.gc === null) fail(call, `llvm.${name} needs a function with a garbage collector`);
      break;
    case "vector.extract":
      if (call.argCount === 2) checkSubvector(call, call.operand(0).type, call.type);
      break;
    case "vector.insert":
      if (call.argCount === 3) checkSubvector(call, call.type, call.operand(1).type);
      break;
    case "localescape":
      if (
        call.block.previous !== null ||
        callee.instructionUsers.some((other) => other !== call && other.parent === call.parent)
      )
        fail(call, "llvm.localescape may be called once, in the entry block");
      break;
    case "stepvector":
      if (call.type.kind !== "vector" || call.type.element.kind !== "int" || call.type.element.bits < 8)
        fail(call, "a step vector holds integers of at least 8 bits");
      break;
    case "memcpy.element.unordered.atomic":
    case "memmove.element.unordered.atomic":
    case "memset.element.unordered.atomic":
      if (call.args[3]?.kind !== "int") fail(call, "the size of an element must be a constant");
      break;
    case "get.active.lane.mask":
      if (primitiveBits(scalarType(call.type)) !== 1) fail(call, "a lane mask is a vector of i1");
      break;
    case "guard":
    case "deoptimize":
      if (!call.bundles.some(({ tag }) => tag === "deopt")) fail(call, `llvm.${name} needs a "deopt" bundle`);
      if (name.endsWith("deoptimize") && call.next?.opcode !== "ret")
        fail(call, `llvm.${name} must be followed by ret`);
      break;
    case "gc.statepoint":
      if (!call.paramAttributes[2]?.has("elementtype")) fail(call, "the callee of a statepoint needs elementtype");
      break;
    case "noalias.scope.decl": {
      const [list] = call.args;
      const scopes = list?.kind === "metadata" && typeof list.metadata === "object" ? list.metadata : null;
      if (scopes?.kind !== "node" || scopes.operands.length !== 1) fail(call, `llvm.${name} takes a list of one scope`);
    }
  }
}
