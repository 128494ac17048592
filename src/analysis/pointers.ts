/** Where a pointer comes from, and where it goes. */
import {
  type DataLayout,
  Flag,
  type GepOffset,
  isCallLike,
  isNoCapture,
  isOpcode,
  type Use,
  type Value,
} from "../ir/index.ts";
import { argumentHas } from "./effects.ts";

/** Unreachable code may define a pointer by itself, so every walk up a chain of definitions is bounded. */
const MAX_STEPS = 32;

/** A `getelementptr`, as an instruction or a constant. */
export interface AddressStep {
  readonly base: Value;
  /** Null when the offset is no fixed multiple of the indices. */
  readonly offset: GepOffset | null;
  /** Whether the offset, read as signed, is promised not to carry the address past either end of memory. */
  readonly neverWraps: boolean;
}

export function addressStep(pointer: Value, layout: DataLayout): AddressStep | null {
  if ((pointer.kind !== "instruction" && pointer.kind !== "expr") || pointer.opcode !== "getelementptr") return null;
  return {
    base: pointer.operand(0),
    offset: pointer.sourceType === null ? null : layout.gepOffset(pointer.sourceType, pointer.operands.slice(1)),
    neverWraps: (pointer.flags & (Flag.inbounds | Flag.nusw)) !== 0,
  };
}

/** The pointer into the same object from which `pointer` is directly computed. */
function derivedFrom(pointer: Value): Value | null {
  if (pointer.kind === "alias") return pointer.isInterposable ? null : pointer.target;
  if (pointer.kind !== "instruction" && pointer.kind !== "expr") return null;
  const derives =
    pointer.opcode === "getelementptr" ||
    pointer.opcode === "bitcast" ||
    pointer.opcode === "addrspacecast" ||
    (isCallLike(pointer) && pointer.intrinsic === "threadlocal.address");
  return derives && pointer.operand(0).type.kind === "ptr" ? pointer.operand(0) : null;
}

/** `pointer` without its offsets and casts. */
export function underlyingObject(pointer: Value): Value {
  let object = pointer;
  for (let steps = 0, next = derivedFrom(object); next !== null && steps < MAX_STEPS; steps++) {
    object = next;
    next = derivedFrom(object);
  }
  return object;
}

/** All that `pointer` may be based on, through phis and selects too. If they are too many, just its one object. */
export function underlyingObjects(pointer: Value): Value[] {
  const first = underlyingObject(pointer);
  if (!isOpcode(first, "phi") && !isOpcode(first, "select")) return [first];
  const seen = new Set<Value>([first]);
  const objects: Value[] = [];
  for (const value of seen) {
    if (isOpcode(value, "phi")) for (const incoming of value.operands) seen.add(underlyingObject(incoming));
    else if (isOpcode(value, "select")) {
      seen.add(underlyingObject(value.trueValue)).add(underlyingObject(value.falseValue));
    } else objects.push(value);
    if (seen.size > MAX_STEPS) return [first];
  }
  return objects;
}

/** `base + offset + Σ index * scale` bytes, modulo the index width. */
export interface DecomposedPointer {
  readonly base: Value;
  readonly offset: bigint;
  readonly scales: ReadonlyMap<Value, bigint>;
}

export function decomposePointer(pointer: Value, layout: DataLayout): DecomposedPointer {
  const scales = new Map<Value, bigint>();
  let base = pointer;
  let offset = 0n;
  if (pointer.type.kind !== "ptr") return { base, offset, scales };
  for (let steps = 0; steps < MAX_STEPS; steps++) {
    const step = addressStep(base, layout);
    if (!step?.offset) break;
    offset += step.offset.constant;
    for (const { index, scale } of step.offset.terms) scales.set(index, (scales.get(index) ?? 0n) + scale);
    base = step.base;
  }
  return { base, offset: BigInt.asIntN(layout.indexType(pointer.type.addressSpace).bits, offset), scales };
}

/** An object that no pointer from outside the function refers to, unless the function lets it escape. */
export function isFunctionLocal(object: Value): boolean {
  if (object.kind === "argument") return object.attributes.has("noalias") || object.attributes.has("byval");
  if (!isCallLike(object)) return isOpcode(object, "alloca");
  return object.returnAttributes.has("noalias") || (object.calledFunction?.returnAttributes.has("noalias") ?? false);
}

/** An object that is distinct from every other identified object. */
export function isIdentifiedObject(object: Value): boolean {
  return object.kind === "global" || object.kind === "function" || isFunctionLocal(object);
}

function classifyUse({ user, index }: Use): "harmless" | "derives" | "captures" {
  if (user.kind !== "instruction") return "captures";
  switch (user.opcode) {
    case "load":
    case "store":
    case "cmpxchg":
    case "atomicrmw":
      return index === (user.opcode === "store" ? 1 : 0) && !user.isVolatile ? "harmless" : "captures";
    case "getelementptr":
    case "bitcast":
    case "addrspacecast":
    case "phi":
    case "select":
      return "derives";
    case "icmp":
      // A comparison tells something about the address, but gives nobody the right to access it.
      return "harmless";
    case "call":
    case "invoke":
      return index < user.argCount && argumentHas(user, index, isNoCapture) ? "harmless" : "captures";
    default:
      return "captures";
  }
}

/** Whether a copy of `pointer` may get anywhere that its uses do not show, anywhere in the function. */
export function isCaptured(pointer: Value): boolean {
  return isCapturedBy(pointer, () => true);
}

/** @internal The same, by one of the uses that count. */
export function isCapturedBy(pointer: Value, counts: (use: Use) => boolean): boolean {
  const copies = new Set([pointer]);
  for (const copy of copies) {
    for (let use = copy.firstUse; use !== null; use = use.next) {
      const verdict = classifyUse(use);
      if (verdict === "captures" && counts(use)) return true;
      if (verdict === "derives") copies.add(use.user);
    }
  }
  return false;
}

/** The bytes of a global variable whose definition is the one that the program will have. */
export function sizeOfGlobal(object: Value): number | undefined {
  if (object.kind !== "global" || object.initializer === null || object.isInterposable) return undefined;
  return object.parent?.dataLayout.allocSize(object.valueType);
}
