/**
 * Reading at an index that an inner loop has searched for, as in `palette[nearest]`. A check there would keep the
 * optimiser from the loops around it. So a stray index reads element 0 and sets a flag, which is tested after the nest.
 * A `throw` at a bad pivot sets another.
 */
import type { Statement } from "acorn";
import { constInt, i32, type Value } from "../../../ir/index.ts";
import { range, within } from "../../runtime/ranges.ts";
import { integer, integerType, isInteger, literal, type Num, resized } from "../numbers/number.ts";
import { applyOperator, compare } from "../numbers/operators.ts";
import { comesFrom } from "../provenance.ts";
import type { Edge, KernelEmitter } from "./emitter.ts";
import { hiddenBinding } from "./values.ts";

const STRAYED = hiddenBinding("", "strayed");

const THROWN = hiddenBinding("", "thrown");

export function clearStrays(e: KernelEmitter): void {
  e.variables.set(STRAYED, literal(0)).set(THROWN, literal(0));
}

const flagOf = (e: KernelEmitter, flag = STRAYED): Num => e.variables.get(flag) as Num;

export const mayHaveThrown = (e: KernelEmitter): boolean => (flagOf(e, THROWN)?.high ?? 0) > 0;

/**
 * Whether a branch only throws, on a test of reals that the kernel has stored. A test of the arguments is left alone:
 * it may be all that keeps the loops short.
 */
export function mayDefer(e: KernelEmitter, branch: Statement, edges: readonly Edge[]): boolean {
  const [first] = branch.type === "BlockStatement" ? branch.body : [branch];
  const isOnResults = ({ block }: Edge): boolean =>
    block.predecessors.some(({ terminator }) => comesFrom(terminator.operand(0), (step) => e.results.has(step), false));
  return e.mayGuess && e.loops.length > 0 && first?.type === "ThrowStatement" && edges.some(isOnResults);
}

/** In place of a `throw`. The loops go on, and the call is given up after them. */
export function deferThrow(e: KernelEmitter): undefined {
  e.variables.set(THROWN, applyOperator(e, "|", flagOf(e, THROWN), literal(1)));
}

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
  if (!e.isLive || flagOf(e).high + flagOf(e, THROWN).high === 0) return;
  e.guard(compare(e, "===", flagOf(e), literal(0)), "guess", "has read out of bounds");
  e.guard(compare(e, "===", flagOf(e, THROWN), literal(0)), "throw", "has reached a throw");
  clearStrays(e);
}
