/** Rewrites the ways in which front ends spell minima, maxima, lengths and conditions into the one that analyses look for. */

import {
  type BinaryInst,
  constInt,
  constZero,
  Flag,
  type Instruction,
  type IntPredicate,
  IRBuilder,
  type IRFunction,
  inverseIntPredicate,
  isOpcode,
  type SelectInst,
  swappedPredicate,
  type Value,
} from "../../ir/index.ts";
import { constantOffset } from "../edit/address.ts";
import { eraseIfDead } from "../edit/erase.ts";
import { complemented } from "../simplify/arithmetic.ts";
import { unmergeLoads } from "../unmerge-loads.ts";
import { integerBehind } from "./copied-integers.ts";

/** Returns how many instructions were rewritten. */
export function rewriteIdioms(fn: IRFunction): number {
  let count = 0;
  for (const instruction of fn.instructions) {
    if (instruction.parent === null) continue;
    if (instruction.opcode === "select" && instruction.type.kind === "ptr" && unmergeLoads(instruction)) count++;
    const value = instruction.parent === null || !instruction.hasUses ? null : rewritten(instruction);
    if (value === null) continue;
    instruction.replaceAllUsesWith(value);
    eraseIfDead(instruction);
    count++;
  }
  return count;
}

function rewritten(instruction: Instruction): Value | null {
  switch (instruction.opcode) {
    case "select":
      return extreme(instruction);
    case "sub":
      return pointerDifference(instruction);
    case "xor": {
      const compare = complemented(instruction);
      if (compare === null || !isOpcode(compare, "icmp")) return null;
      return new IRBuilder(instruction).icmp(
        inverseIntPredicate(compare.predicate),
        compare.lhs,
        compare.rhs,
        compare.name,
      );
    }
    case "icmp": {
      // C turns every comparison into an int, and compares that with zero.
      const { lhs, rhs, predicate } = instruction;
      const integer = rhs.kind === "null" && isOpcode(lhs, "inttoptr") ? integerBehind(lhs) : null;
      if (integer !== null) return new IRBuilder(instruction).icmp(predicate, integer, constZero(integer.type));
      if (!isOpcode(lhs, "zext") || lhs.value.type !== instruction.type || rhs.kind !== "int" || !rhs.isZero)
        return null;
      return predicate === "eq" ? new IRBuilder(instruction).not(lhs.value) : null;
    }
    case "ptrtoint":
      return instruction.type === instruction.fn.module.dataLayout.intPtrType()
        ? integerBehind(instruction.value)
        : null;
    case "zext":
    case "sext": {
      const inner = instruction.value;
      if (!isOpcode(inner, "zext") && !(isOpcode(inner, "sext") && instruction.opcode === "sext")) return null;
      return new IRBuilder(instruction).cast(inner.opcode, inner.value, instruction.type, instruction.name);
    }
    case "call":
      if (instruction.intrinsic === "umin") return instruction.args.find((arg) => arg === constZero(arg.type)) ?? null;
      return instruction.intrinsic === "expect" ? instruction.operand(0) : null;
    default:
      return null;
  }
}

/** `(p + n) - p` in bytes, which is how the length of a range of iterators is found. */
function pointerDifference(difference: BinaryInst): Value | null {
  const { lhs, rhs, type } = difference;
  if (!isOpcode(lhs, "ptrtoint") || !isOpcode(rhs, "ptrtoint")) return null;
  const layout = difference.fn.module.dataLayout;
  const end = lhs.value;
  if (end.type.kind !== "ptr" || type !== layout.indexType(end.type.addressSpace)) return null;
  const [to, from] = [end, rhs.value].map((pointer) => constantOffset(pointer, layout));
  if (to.base === from.base) return constInt(type, to.offset - from.offset);
  if (!isOpcode(end, "getelementptr") || end.pointer !== rhs.value) return null;
  const offset = layout.gepOffset(end.sourceType, end.indices);
  if (offset?.constant !== 0n || offset.terms.length !== 1 || !end.hasFlag("inbounds")) return null;
  const [{ index, scale }] = offset.terms;
  const flags = Flag.nsw | (difference.flags & Flag.nuw);
  return index.type === type ? new IRBuilder(difference).mul(index, constInt(type, scale), { flags }) : null;
}

/** `a < b ? a : b` and its mirror images. */
function extreme(select: SelectInst): Value | null {
  const { condition, trueValue, falseValue, type } = select;
  if (!isOpcode(condition, "icmp") || type.kind !== "int") return null;
  const { lhs, rhs } = condition;
  let predicate: IntPredicate = condition.predicate;
  if (lhs === falseValue && rhs === trueValue) predicate = swappedPredicate(predicate);
  else if (lhs !== trueValue || rhs !== falseValue) return null;
  if (predicate === "eq" || predicate === "ne") return null;
  const name = `${predicate[0]}${predicate[1] === "l" ? "min" : "max"}`;
  return new IRBuilder(select).intrinsic(name, [type], [trueValue, falseValue], select.name);
}
