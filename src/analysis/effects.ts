/** What an instruction may do besides giving its result, judged from itself and its attributes alone. */
import {
  AttributeSet,
  type CallLike,
  type Instruction,
  isCallLike,
  type MemoryAccess,
  memoryAccess,
} from "../ir/index.ts";
import { calleeAttributes } from "../ir/intrinsics.ts";

/** Bits: whether memory may be read, and whether it may be written. */
export const ModRef = { none: 0, read: 1, write: 2, readwrite: 3 } as const satisfies Record<MemoryAccess, number>;
export type ModRef = number;

/** What a call may do to memory behind its pointer arguments, to memory the module cannot name, and to the rest. */
export interface CallEffects {
  readonly argument: ModRef;
  readonly inaccessible: ModRef;
  readonly other: ModRef;
}

const effectsBySet = new WeakMap<AttributeSet, CallEffects>();

function effectsOf(attributes: AttributeSet): CallEffects {
  let effects = effectsBySet.get(attributes);
  if (effects === undefined) {
    effects = {
      argument: ModRef[memoryAccess(attributes, "argmem")],
      inaccessible: ModRef[memoryAccess(attributes, "inaccessiblemem")],
      other: ModRef[memoryAccess(attributes, "other")],
    };
    effectsBySet.set(attributes, effects);
  }
  return effects;
}

export function callEffects(call: CallLike): CallEffects {
  const own = effectsOf(call.attributes);
  // Operand bundles can add effects of which the callee's attributes know nothing.
  const hasBundles = call.opcode === "call" ? call.operandCount > call.argCount + 1 : call.bundles.length > 0;
  const callee = call.calledFunction;
  if (callee === null || (hasBundles && call.intrinsic !== "assume")) return own;
  const declared = effectsOf(calleeAttributes(callee));
  return {
    argument: own.argument & declared.argument,
    inaccessible: own.inaccessible & declared.inaccessible,
    other: own.other & declared.other,
  };
}

/** Whether the call or its callee gives argument `index` attributes that pass `test`. */
export function argumentHas(call: CallLike, index: number, test: (attributes: AttributeSet) => boolean): boolean {
  return (
    test(call.paramAttributes[index] ?? AttributeSet.empty) ||
    test(call.calledFunction?.args[index]?.attributes ?? AttributeSet.empty)
  );
}

export const isByValue = (attributes: AttributeSet): boolean => attributes.has("byval");

/** A volatile or ordered access counts as both a read and a write, so that no other access moves across it. */
export function memoryEffect(instruction: Instruction): ModRef {
  switch (instruction.opcode) {
    case "load":
    case "store":
      if (instruction.isVolatile || (instruction.ordering ?? "unordered") !== "unordered") return ModRef.readwrite;
      return instruction.opcode === "load" ? ModRef.read : ModRef.write;
    case "call":
    case "invoke":
    case "callbr": {
      const { argument, inaccessible, other } = callEffects(instruction);
      const effect = argument | inaccessible | other;
      if ((effect & ModRef.read) !== 0) return effect;
      for (let index = 0; index < instruction.argCount; index++)
        if (argumentHas(instruction, index, isByValue)) return effect | ModRef.read;
      return effect;
    }
    case "cmpxchg":
    case "atomicrmw":
    case "fence":
    case "va_arg":
    case "catchpad":
    case "catchret":
      return ModRef.readwrite;
    default:
      return ModRef.none;
  }
}

export function mayWrite(instruction: Instruction): boolean {
  return (memoryEffect(instruction) & ModRef.write) !== 0;
}

/** Whether it may unwind, out of the function or to a handler in it. */
export function mayThrow(instruction: Instruction): boolean {
  if (isCallLike(instruction)) return !instruction.hasAttribute("nounwind");
  const { opcode } = instruction;
  return opcode === "resume" || opcode === "cleanupret" || opcode === "catchswitch";
}

/** Whether it is certain to finish, by returning or by unwinding. */
function willReturn(instruction: Instruction): boolean {
  if (isCallLike(instruction)) return instruction.hasAttribute("willreturn");
  return instruction.opcode !== "store" || !instruction.isVolatile;
}

/** Whether control is certain to pass on to the next instruction or block. */
export function alwaysContinues(instruction: Instruction): boolean {
  return willReturn(instruction) && !mayThrow(instruction);
}

/** Whether it must stay even if its result is unused. Terminators and exception pads stay for other reasons. */
export function hasSideEffects(instruction: Instruction): boolean {
  return mayWrite(instruction) || !alwaysContinues(instruction);
}
