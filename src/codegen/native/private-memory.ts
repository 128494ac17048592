/**
 * Memory that only this file can reach: a static variable whose address goes nowhere, or a block from `malloc` that only
 * a static pointer holds. LLVM knows that nothing else overlaps it (GlobalsAA), and forgets that in every function once
 * one of them turns the address into an integer or passes it on. So a fast version does neither.
 */
import { underlyingObject } from "../../analysis/index.ts";
import { type GlobalVariable, isOpcode, isZeroConstant, type Use, type Value } from "../../ir/index.ts";
import type { Aliasing } from "../platform.ts";

/** A variable that is only loaded and stored, as clang's locals are before its optimiser has run. */
function isCell(pointer: Value): boolean {
  return pointer.uses.every(
    ({ user, index }) =>
      isOpcode(user, "load") ||
      (isOpcode(user, "store") && index === 1) ||
      (isOpcode(user, "call") && user.intrinsic?.startsWith("lifetime.")),
  );
}

const loadsOf = (cell: Value): Value[] => cell.users.filter((user) => isOpcode(user, "load"));

/** The values that a use passes a pointer on to, or undefined if it may go anywhere. It may be stored in `home`. */
function passedOn({ user, index }: Use, home: Value | undefined): Value[] | undefined {
  if (user.kind === "expr") return user.opcode === "getelementptr" ? [user] : undefined;
  if (user.kind !== "instruction") return undefined;
  if (user.opcode === "getelementptr" || user.opcode === "phi" || user.opcode === "select") return [user];
  if (user.opcode === "load" || user.opcode === "icmp") return [];
  if (user.opcode === "store") {
    if (index === 1 || user.pointer === home) return [];
    return isOpcode(user.pointer, "alloca") && isCell(user.pointer) ? loadsOf(user.pointer) : undefined;
  }
  if (user.opcode !== "call") return undefined;
  const isFree = user.calledFunction?.name === "free" && user.calledFunction.isDeclaration;
  const isAccess = /^(mem(set|cpy|move)|masked\.(load|store)|prefetch)$/.test(user.intrinsic ?? "");
  return isFree || isAccess ? [] : undefined;
}

/** All the values that may point where the `sources` do, unless one of them escapes. */
function derivedFrom(sources: readonly Value[], home?: Value): Set<Value> | undefined {
  const derived = new Set(sources);
  for (const { uses } of derived)
    for (const use of uses) {
      const next = passedOn(use, home);
      if (next === undefined) return undefined;
      for (const value of next) derived.add(value);
    }
  return derived;
}

function isStatic(value: Value): value is GlobalVariable {
  if (value.kind !== "global" || !value.hasLocalLinkage || value.section !== null) return false;
  value.findAllUses();
  return true;
}

/** All that may point into the blocks of a static pointer, if it alone holds them. */
function blocksBehind(holder: Value): Set<Value> | undefined {
  if (!isStatic(holder) || holder.initializer === null || !isZeroConstant(holder.initializer)) return undefined;
  if (!isCell(holder) || loadsOf(holder).some(({ type }) => type.kind !== "ptr")) return undefined;
  const stored = holder.users.flatMap((user) =>
    isOpcode(user, "store") && !isZeroConstant(user.value) ? user.value : [],
  );
  const isFresh = (value: Value): boolean => isOpcode(value, "call") && value.returnAttributes.has("noalias");
  return stored.every(isFresh) ? derivedFrom([...stored, ...loadsOf(holder)], holder) : undefined;
}

/** Answers for one fast version, before its code is written. */
export class PrivateMemory implements Aliasing {
  private readonly known = new Map<Value, Set<Value> | undefined>();

  /** All that may point into the same object as `pointer`, if that is private. */
  private aliasesOf(pointer: Value): Set<Value> | undefined {
    const object = underlyingObject(pointer);
    if (!this.known.has(object)) {
      const own = isStatic(object) ? derivedFrom([object]) : undefined;
      this.known.set(object, isOpcode(object, "load") ? blocksBehind(object.pointer) : own);
    }
    return this.known.get(object);
  }

  areDistinct(a: Value, b: Value): boolean {
    const excludes = (own: Value, other: Value): boolean => this.aliasesOf(own)?.has(underlyingObject(other)) === false;
    return excludes(a, b) || excludes(b, a);
  }

  isHeld(value: Value): boolean {
    return isOpcode(value, "load") && this.aliasesOf(value) !== undefined;
  }
}
