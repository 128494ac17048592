/**
 * Reading at an index that an inner loop has searched for, as in `palette[nearest]`. A check there would keep the
 * optimiser from the loops around it. So a stray index reads element 0 and sets a flag, which is tested after the nest.
 */
import { constInt, i32, type Value } from "../../../ir/index.ts";
import { range, within } from "../../runtime/ranges.ts";
import { integer, integerType, isInteger, literal, type Num, resized } from "../numbers/number.ts";
import { applyOperator, compare } from "../numbers/operators.ts";
import type { KernelEmitter } from "./emitter.ts";
import { hiddenBinding } from "./values.ts";

const STRAYED = hiddenBinding("", "strayed");

export function clearStrays(e: KernelEmitter): void {
  e.variables.set(STRAYED, literal(0));
}

const flagOf = (e: KernelEmitter): Num => e.variables.get(STRAYED) as Num;

/** Undefined for an index that is better checked at once. */
export function searchedIndex(e: KernelEmitter, key: Num, length: Num): Value | undefined {
  if (!e.mayGuess || e.loops.length === 0 || !isInteger(key) || within(key, range(0, length.low - 1))) return undefined;
  if (!e.isSearched(key)) return undefined;
  const { b } = e;
  const type = integerType(key);
  e.guard(compare(e, ">", length, literal(0)), "guess", "reads from an empty array");
  const index = resized(b, key, type);
  const isStray = b.icmp("uge", index, resized(b, length, type));
  e.variables.set(STRAYED, applyOperator(e, "|", flagOf(e), integer(b.zext(isStray, i32), range(0, 1))));
  return b.select(isStray, constInt(type, 0), index);
}

/** Due before a return, and in each iteration of a loop that wrong values could keep from ending. */
export function checkStrays(e: KernelEmitter): void {
  if (!e.isLive || flagOf(e).high === 0) return;
  e.guard(compare(e, "===", flagOf(e), literal(0)), "guess", "has read out of bounds");
  clearStrays(e);
}
