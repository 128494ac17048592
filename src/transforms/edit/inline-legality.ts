/** When a call may be replaced by its callee's body. */
import {
  type AttributeSet,
  attributeText,
  type CallInst,
  type Instruction,
  type InvokeInst,
  type IRFunction,
  isCallLike,
} from "../../ir/index.ts";
import { isDebugIntrinsic } from "./debug.ts";
import { isLifetimeMarker, isStaticSlot } from "./slots.ts";

export type InlineSite = CallInst | InvokeInst;

const NEVER_INLINED = ["noinline", "optnone", "naked", "presplitcoroutine", "returns_twice"];
/** Attributes that change what the instructions of a body mean, or what is added to them later. */
const MUST_AGREE =
  /^(target-(cpu|features)|strictfp|null_pointer_is_valid|sanitize_|nosanitize_|no-builtin|denormal|ssp|safestack|shadowcallstack|speculative_load_hardening|aarch64_|vscale_range|instrument-function-(entry|exit)$|.*-fp-math$)/;
const SPECIAL_PARAMETERS = ["inalloca", "preallocated", "swifterror", "swiftasync"];
/** Intrinsics that speak of the frame they are called in. */
const FRAME_BOUND =
  /^(va_start|localescape|frameaddress|returnaddress|addressofreturnaddress|sponentry|eh\.(?!typeid)|coro\.|gcroot|icall\.branch|experimental\.(deoptimize|guard|convergence))/;

const semanticsOf = new WeakMap<AttributeSet, string>();

function semantics({ attributes }: IRFunction): string {
  let text = semanticsOf.get(attributes);
  if (text === undefined) {
    const relevant = attributes.list.filter(({ name }) => MUST_AGREE.test(name));
    text = relevant
      .map((entry) => attributeText(entry))
      .sort()
      .join();
    semanticsOf.set(attributes, text);
  }
  return text;
}

/** The callee, if all but its body allows inlining it here. This does not parse a lazy body. */
export function inlinableCallee(call: InlineSite): IRFunction | null {
  const callee = call.calledFunction;
  if (callee === null || callee.isDeclaration || callee.isInterposable) return null;
  if (NEVER_INLINED.some((name) => call.hasAttribute(name))) return null;
  if (call.tail === "musttail" || call.bundles.length > 0) return null;
  if (callee.functionType.variadic || call.callingConvention !== callee.callingConvention) return null;
  if (callee.args.some(({ attributes }) => SPECIAL_PARAMETERS.some((name) => attributes.has(name)))) return null;
  if (call.opcode === "invoke" && call.unwindTarget.firstNonPhi?.opcode !== "landingpad") return null;
  const caller = call.fn;
  if (callee.gc !== caller.gc || callee.prologue !== null) return null;
  if (callee.personality !== null && caller.personality !== null && callee.personality !== caller.personality)
    return null;
  return semantics(callee) === semantics(caller) ? callee : null;
}

function canMoveToAnotherFrame(instruction: Instruction): boolean {
  switch (instruction.opcode) {
    case "alloca":
      return isStaticSlot(instruction);
    case "indirectbr":
    case "callbr":
    case "catchswitch":
    case "cleanuppad":
      return false;
    default:
      if (!isCallLike(instruction)) return true;
      if (instruction.tail === "musttail" || FRAME_BOUND.test(instruction.intrinsic ?? "")) return false;
      return !instruction.hasAttribute("returns_twice") && !instruction.hasAttribute("noduplicate");
  }
}

export function hasInlinableBody(fn: IRFunction): boolean {
  for (let block = fn.firstBlock; block !== null; block = block.next) {
    if (block.isAddressTaken) return false;
    for (let at = block.first; at !== null; at = at.next) if (!canMoveToAnotherFrame(at)) return false;
  }
  return true;
}

export function isInlineSite(instruction: Instruction): instruction is InlineSite {
  return instruction.opcode === "call" || instruction.opcode === "invoke";
}

/** The number of instructions, debug information and lifetime markers aside. */
export function sizeOf(fn: IRFunction): number {
  let size = 0;
  for (let block = fn.firstBlock; block !== null; block = block.next)
    for (let at = block.first; at !== null; at = at.next) if (!isDebugIntrinsic(at) && !isLifetimeMarker(at)) size++;
  return size;
}
