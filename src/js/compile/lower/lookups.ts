/**
 * Reading at an index that an inner loop has searched for, as in `palette[nearest]`. A check there would keep the
 * optimiser from the loops around it. So a stray index reads element 0 and sets a flag, which is tested after the nest.
 * A `throw` at a bad pivot sets another.
 */
import type { Statement } from "acorn";
import { type BasicBlock, constInt, type Instruction, i32, type Value } from "../../../ir/index.ts";
import { range, within } from "../../runtime/ranges.ts";
import { integer, integerType, isInteger, literal, type Num, resized } from "../numbers/number.ts";
import { applyOperator, compare } from "../numbers/operators.ts";
import { comesFrom } from "../provenance.ts";
import type { Edge, KernelEmitter } from "./emitter.ts";
import { Restart } from "./knowledge.ts";
import type { LoopTop } from "./loops.ts";
import { hiddenBinding, type Variables } from "./values.ts";

const STRAYED = hiddenBinding("", "strayed");

const THROWN = hiddenBinding("", "thrown");

export function clearStrays(e: KernelEmitter): void {
  e.variables.set(STRAYED, literal(0)).set(THROWN, literal(0));
}

const flagOf = (e: KernelEmitter, flag = STRAYED): Num => e.variables.get(flag) as Num;

export const mayHaveThrown = (e: KernelEmitter): boolean => (flagOf(e, THROWN)?.high ?? 0) > 0;

const testComesFrom = (edges: readonly Edge[], isSource: (step: Instruction) => boolean): boolean =>
  edges.some(({ block }) =>
    block.predecessors.some(({ terminator }) => comesFrom(terminator.operand(0), isSource, false)),
  );

/**
 * Whether a branch in a loop starts with a `throw`, on a test of reals from an array that the kernel writes. A test of
 * nothing but arguments is left alone: it may be all that keeps the loops short.
 */
export function mayDefer(e: KernelEmitter, branch: Statement, edges: readonly Edge[]): boolean {
  const [first] = branch.type === "BlockStatement" ? branch.body : [branch];
  if (!e.mayGuess || !e.knowledge.mayDeferThrows || e.loops.length === 0 || first?.type !== "ThrowStatement")
    return false;
  return testComesFrom(edges, (step) => step.type.kind === "float" && e.results.has(step));
}

/** In place of a `throw`. The loops that walk the tested elements go on, and the call is given up after them. */
export function deferThrow(e: KernelEmitter, edges: readonly Edge[]): undefined {
  for (const loop of e.loops)
    loop.repeatsTest ||= !testComesFrom(
      edges,
      ({ opcode, block, type }) => opcode === "phi" && block === loop.header && type.kind === "int",
    );
  e.variables.set(THROWN, applyOperator(e, "|", flagOf(e, THROWN), literal(1)));
}

/** Starts again with no `throw` deferred, if these amounts of work or memory come from values that one may guard. */
export function requireUnguarded(e: KernelEmitter, amounts: readonly Num[]): void {
  if (!mayHaveThrown(e)) return;
  // Only then do the phis of the loops around have their back edges.
  e.lastChecks.push(() => {
    if (!amounts.some(({ ir }) => comesFrom(ir, (step) => e.results.has(step), true))) return;
    e.knowledge.mayDeferThrows = false;
    throw new Restart();
  });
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

/** Due before a return, and after a nest. */
export function checkStrays(e: KernelEmitter): void {
  if (!e.isLive || flagOf(e).high + flagOf(e, THROWN).high === 0) return;
  e.guard(compare(e, "===", flagOf(e), literal(0)), "guess", "has read out of bounds");
  e.guard(compare(e, "===", flagOf(e, THROWN), literal(0)), "throw", "has reached a throw");
  clearStrays(e);
}

/** Whether the loop that ends at `latch` has a way out besides its test and the checks that give up. */
function endsEarly(header: BasicBlock, latch: BasicBlock): boolean {
  const body = new Set([latch]);
  for (const block of body) if (block !== header) for (const before of block.predecessors) body.add(before);
  const successors = [...body].flatMap((block) => (block === latch ? [] : block.successors));
  return successors.filter((block) => !body.has(block) && block.last?.opcode !== "unreachable").length > 1;
}

/** At the end of an iteration: tests the flags, if wrong values could keep the loop going long after the function's. */
export function checkIteration(e: KernelEmitter, loop: LoopTop, iterations: number, atTop: Variables): void {
  const hasStrayed = flagOf(e).high > 0 && flagOf(e).ir !== (atTop.get(STRAYED) as Num).ir;
  const isCapped = (hasStrayed || mayHaveThrown(e)) && endsEarly(loop.header, e.b.block);
  if (iterations === Infinity || isCapped || loop.repeatsTest) checkStrays(e);
  else
    requireUnguarded(
      e,
      loop.limits.flatMap(({ lesser, greater }) => [lesser, greater]),
    );
}
