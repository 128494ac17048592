/** Alias analysis from distinct objects, escapes, constant distances, types, and the attributes of calls. */
import {
  type CallLike,
  type DataLayout,
  type Instruction,
  type IRFunction,
  isCallLike,
  isConstant,
  isOpcode,
  type LoadInst,
  type StoreInst,
  type Value,
} from "../../ir/index.ts";
import { argumentHas, callEffects, isByValue, ModRef, memoryEffect } from "../effects.ts";
import {
  decomposePointer,
  isCaptured,
  isFunctionLocal,
  isIdentifiedObject,
  underlyingObject,
  underlyingObjects,
} from "../pointers.ts";
import { type AliasAnalysis, type AliasResult, locationOf, type MemoryLocation } from "./alias-analysis.ts";
import { tagsMayAlias } from "./type-based.ts";

/** It remembers which objects escape, so make a new one after giving an object a new way to. */
export class BasicAliasAnalysis implements AliasAnalysis {
  private readonly layout: DataLayout;
  private readonly captured = new Map<Value, boolean>();

  constructor(fn: IRFunction) {
    this.layout = fn.module.dataLayout;
  }

  alias(a: MemoryLocation, b: MemoryLocation): AliasResult {
    if (a.size === 0 || b.size === 0) return "no";
    if (a.pointer === b.pointer) return a.size === null || b.size === null ? "may" : "must";
    const others = underlyingObjects(b.pointer);
    const isApart = (x: Value): boolean => others.every((y) => this.excludes(x, y) || this.excludes(y, x));
    if (underlyingObjects(a.pointer).every(isApart)) return "no";
    // Addresses outrank types, so that punning through a union that is in plain view keeps working.
    const byAddress = this.compareAddresses(a, b);
    return byAddress !== "may" || tagsMayAlias(a.tbaa ?? null, b.tbaa ?? null) ? byAddress : "no";
  }

  /** @internal Whether a store may change what a load reads, in any iteration of the loops around them. */
  mayOverwrite(store: StoreInst, load: LoadInst): boolean {
    const [a, b] = [store, load].map((access) => ({ ...locationOf(access), size: null }));
    return this.alias(a, b) !== "no";
  }

  modRef(instruction: Instruction, location: MemoryLocation): ModRef {
    const effect = memoryEffect(instruction);
    if (effect === ModRef.none) return effect;
    const objects = underlyingObjects(location.pointer);
    const isReadOnly = objects.every((object) => object.kind === "global" && object.isConstant);
    const possible = isReadOnly ? effect & ModRef.read : effect;
    const isPrivate = (): boolean => objects.every((object) => object !== instruction && this.isUnescaped(object));
    if (isCallLike(instruction)) return possible & this.callModRef(instruction, location, isPrivate());
    switch (instruction.opcode) {
      case "load":
      case "store":
      case "cmpxchg":
      case "atomicrmw": {
        const { ordering } = instruction;
        const isRelaxed = ordering === null || ordering === "unordered";
        // An ordered access can make other threads' writes visible, to any memory that they can reach.
        if (!isRelaxed && !isPrivate()) return possible;
        return this.alias(locationOf(instruction), location) === "no" ? ModRef.none : possible;
      }
      default:
        return possible;
    }
  }

  private callModRef(call: CallLike, location: MemoryLocation, isPrivate: boolean): ModRef {
    if (call.intrinsic === "stackrestore" || call.hasAttribute("returns_twice")) return ModRef.readwrite;
    const effects = callEffects(call);
    let result = isPrivate ? ModRef.none : effects.other;
    if (result === ModRef.readwrite) return result;
    call.args.forEach((pointer, index) => {
      const isVector = pointer.type.kind === "vector" && pointer.type.element.kind === "ptr";
      if (pointer.type.kind !== "ptr" && !isVector) return;
      const effect = argumentEffect(call, index, effects.argument);
      if ((effect & ~result) === 0) return;
      if (isVector || this.alias({ pointer, size: argumentSize(call) }, location) !== "no") result |= effect;
    });
    return result;
  }

  /** Whether a pointer based on `other` cannot refer to `object`. */
  private excludes(object: Value, other: Value): boolean {
    if (object === other || !isIdentifiedObject(object)) return false;
    if (isIdentifiedObject(other)) return true;
    if (!isFunctionLocal(object)) return false;
    if (other.kind === "argument" || isConstant(other)) return true;
    return (isOpcode(other, "load") || isOpcode(other, "inttoptr") || isCallLike(other)) && this.isUnescaped(object);
  }

  private isUnescaped(object: Value): boolean {
    if (!isFunctionLocal(object)) return false;
    const captured = this.captured.get(object) ?? isCaptured(object);
    this.captured.set(object, captured);
    return !captured;
  }

  private compareAddresses(a: MemoryLocation, b: MemoryLocation): AliasResult {
    if (a.size === null || b.size === null || a.pointer.type.kind !== "ptr") return "may";
    if (underlyingObject(a.pointer) !== underlyingObject(b.pointer)) return "may";
    const from = decomposePointer(a.pointer, this.layout);
    const to = decomposePointer(b.pointer, this.layout);
    if (from.base !== to.base) return "may";
    // Addresses wrap, so of the variable part of the distance only its power-of-two factor is certain.
    let varying = 0n;
    for (const [index, scale] of from.scales) varying |= (to.scales.get(index) ?? 0n) - scale;
    for (const [index, scale] of to.scales) if (!from.scales.has(index)) varying |= scale;
    const period =
      varying === 0n ? 1n << BigInt(this.layout.indexType(a.pointer.type.addressSpace).bits) : varying & -varying;
    const distance = (to.offset - from.offset) & (period - 1n);
    if (distance >= a.size && period - distance >= b.size) return "no";
    if (varying !== 0n) return "may";
    return distance === 0n ? "must" : "partial";
  }
}

function argumentEffect(call: CallLike, index: number, allowed: ModRef): ModRef {
  if (argumentHas(call, index, isByValue)) return ModRef.read;
  const has = (name: string): boolean => argumentHas(call, index, (attributes) => attributes.has(name));
  if (has("readnone")) return ModRef.none;
  return allowed & (has("readonly") ? ModRef.read : has("writeonly") ? ModRef.write : ModRef.readwrite);
}

function argumentSize(call: CallLike): number | null {
  if (call.intrinsic !== "memcpy" && call.intrinsic !== "memmove" && call.intrinsic !== "memset") return null;
  const length = call.operand(2);
  return length.kind === "int" && Number.isSafeInteger(length.number) && length.number >= 0 ? length.number : null;
}
