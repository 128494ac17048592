/**
 * A loop whose bound is read from a table, and is the same in all iterations of a loop further out, as the taps of a
 * resampling filter are in all rows. It is made to run up to a limit, with its body under the old test. The limit is
 * the bound itself, but any greater one would do, so the model may take the greatest in the table.
 */

import { DominatorTree, type Loop, LoopInfo, mayUnroll } from "../../analysis/index.ts";
import {
  type BasicBlock,
  constInt,
  createInstruction,
  Flag,
  type ICmpInst,
  type Instruction,
  IRBuilder,
  type IRFunction,
  i64,
  isOpcode,
  mdTuple,
  type PhiInst,
  type Value,
} from "../../ir/index.ts";
import { preorder } from "../../support/graph/traversal.ts";
import { prependPhi } from "../edit/make.ts";
import { isComputation } from "../edit/speculate.ts";
import { splitEdge } from "../edit/split.ts";
import { blockOfUse } from "../edit/ssa.ts";
import { stepsByOne } from "../unrolling/counters.ts";
import { callsOnlyArithmetic } from "./summaries.ts";
import { gathers } from "./vectoriser-obstacles.ts";

const LIMIT = "lw.limit";

/** Whether a loop does the same with any greater value in its place. */
export function isRaisableLimit(value: Value): boolean {
  return isOpcode(value, "freeze") && value.getMetadata(LIMIT) !== null;
}

interface Candidate {
  readonly loop: Loop;
  readonly preheader: BasicBlock;
  readonly latch: BasicBlock;
  readonly test: ICmpInst;
  readonly start: Value;
}

/** The instruction that adds a fixed step to a phi. */
function incrementOf(phi: PhiInst, loop: Loop, latch: BasicBlock): Instruction | undefined {
  const next = phi.incomingValueFor(latch);
  if (!isOpcode(next, "add") && !isOpcode(next, "getelementptr")) return undefined;
  const [first, ...steps] = next.operands;
  return first === phi && steps.every((step) => loop.isInvariant(step)) ? next : undefined;
}

/** Whether the values are looked up by the counters of some loops around `loop`, but not of one that is around those. */
function isSharedLookUp(values: readonly Value[], loop: Loop, loops: LoopInfo): boolean {
  const isFollowed = (value: Value): value is Instruction =>
    value.kind === "instruction" && value.opcode !== "phi" && loops.loopOf(value.block) !== null;
  const sourcesOf = (roots: readonly Value[]): Value[] =>
    preorder(roots, (value) => (isFollowed(value) ? value.operands : []));
  const levelsOf = (roots: readonly Value[]): Loop[] =>
    sourcesOf(roots).flatMap((phi) => (isOpcode(phi, "phi") ? (loops.loopOf(phi.block) ?? []) : []));
  const levels = levelsOf(values);
  return (
    sourcesOf(values).some((load) => isOpcode(load, "load") && levelsOf([load]).length > 0) &&
    levels.every(
      (level) => level !== loop && level.contains(loop) && level.parent !== null && callsOnlyArithmetic(level.parent),
    )
  );
}

function asCandidate(loop: Loop, loops: LoopInfo): Candidate | undefined {
  const { header } = loop;
  const [preheader, latch, branch] = [loop.preheader(), loop.latch(), header.terminator];
  if (loop.depth < 3 || preheader === null || latch === null || latch === header || branch.opcode !== "br")
    return undefined;
  const test = branch.operand(0);
  if (
    !isOpcode(test, "icmp") ||
    !loop.contains(branch.trueTarget) ||
    loop.exitingBlocks().some((block) => block !== header)
  )
    return undefined;
  const counter = test.lhs;
  if (!isOpcode(counter, "phi") || counter.block !== header || !stepsByOne(counter, latch)) return undefined;
  const start = counter.incomingValueFor(preheader);
  // The length is worked out in 64 bits, unless it is the bound itself.
  const isFromZero = start.kind === "int" && start.isZero;
  if (!(isFromZero ? /^[su]l/.test(test.predicate) : test.predicate.startsWith("sl") && counter.type.text === "i32"))
    return undefined;
  // The header runs in the extra iterations too, and the inductions go on through them.
  const bound = preorder<Value>([test.rhs], (value) =>
    value.kind === "instruction" && value.block === header && value.opcode !== "phi" ? value.operands : [],
  );
  const isIdle = (instruction: Instruction): boolean => {
    const isUsedAfter = instruction.uses.some((use) => !loop.contains(blockOfUse(use)));
    if (instruction.opcode === "phi") return !isUsedAfter || incrementOf(instruction, loop, latch) === undefined;
    if (instruction === branch) return true;
    return (
      !isUsedAfter &&
      (instruction.opcode === "load"
        ? bound.includes(instruction)
        : isComputation(instruction) && !/div|rem/.test(instruction.opcode))
    );
  };
  return header.instructions.every(isIdle) &&
    !gathers(loop) &&
    mayUnroll(loop) &&
    isSharedLookUp([start, test.rhs], loop, loops)
    ? { loop, preheader, latch, test, start }
    : undefined;
}

function guardBody({ loop, preheader, latch, test, start }: Candidate): void {
  const { header } = loop;
  const branch = header.terminator;
  const [body] = branch.successors;
  const increments = header.phis.map((phi) => ({ phi, increment: incrementOf(phi, loop, latch) }));
  const properties = latch.terminator.getMetadata("llvm.loop");
  latch.terminator.setMetadata("llvm.loop", null);
  const [guard, next] = [splitEdge(header, body), splitEdge(latch, header)];
  next.terminator.setMetadata("llvm.loop", properties);
  for (const { phi, increment } of increments) {
    const value = increment?.clone() ?? prependPhi(next, phi.type, phi.name);
    if (value.opcode !== "phi") value.insertBefore(next.terminator);
    else {
      value.addIncoming(phi.incomingValueFor(next), latch);
      value.addIncoming(phi, guard);
    }
    phi.removeIncoming(next);
    phi.addIncoming(value, next);
  }
  const builder = new IRBuilder(branch);
  let [counter, length] = test.operands;
  if (start.kind !== "int" || !start.isZero) {
    // The old counter starts at data, so it is no function of the model's.
    const fresh = prependPhi(header, i64, "tap");
    fresh.addIncoming(constInt(i64, 0), preheader);
    fresh.addIncoming(new IRBuilder(next.terminator).add(fresh, constInt(i64, 1), { flags: Flag.nsw }), next);
    [counter, length] = [fresh, builder.sub(builder.sext(length, i64), builder.sext(start, i64), { flags: Flag.nsw })];
  }
  const limit = builder.insert(createInstruction("freeze", length.type, [length]));
  limit.name = "limit";
  limit.setMetadata(LIMIT, mdTuple([]));
  branch.setOperand(0, builder.icmp(test.predicate, counter, limit));
  const jump = guard.terminator;
  new IRBuilder(jump).condBr(builder.icmp(test.predicate, counter, length), body, next);
  jump.erase();
}

/** Loops must be in `loop-simplify` form, and stay so. */
export function guardTableBounds(fn: IRFunction): void {
  const loops = new LoopInfo(new DominatorTree(fn));
  const innermost = loops.preorder().filter(({ isInnermost }) => isInnermost);
  for (const candidate of innermost.flatMap((loop) => asCandidate(loop, loops) ?? [])) guardBody(candidate);
}

/** Gives the original loops their own tests back. LLVM then folds the guards. */
export function restoreTableBounds(fn: IRFunction): void {
  for (const limit of fn.instructions.filter(isRaisableLimit)) {
    const branch = limit.block.terminator;
    const guard = branch.successors.at(0)?.terminator;
    const raised = branch.operand(0);
    if (!isOpcode(raised, "icmp") || raised.rhs !== limit || guard?.operandCount !== 3) continue;
    const test = guard.operand(0);
    if (isOpcode(test, "icmp") && test.block === limit.block) branch.setOperand(0, test);
  }
}
