/** What stops LLVM's vectoriser in an innermost loop, but not us. It is seen before slots are promoted, and after. */

import {
  BasicAliasAnalysis,
  type Loop,
  type LoopInfo,
  pragmasOf,
  ScalarEvolution,
  underlyingObject,
} from "../../analysis/index.ts";
import {
  hasFixedSize,
  type Instruction,
  isConstant,
  isOpcode,
  type LoadInst,
  mdTuple,
  type StoreInst,
  type Value,
} from "../../ir/index.ts";
import { errnoEffect, mathFunctionOf } from "../../target/library-calls.ts";
import { instructionsOf } from "../edit/cfg.ts";
import { swapPeriod } from "../unrolling/periods.ts";
import { isIndirectCall } from "./callbacks.ts";
import { advances, sourcesOf } from "./searches.ts";

/** A pass over some indices takes a cycle or less for each: a tenth of so many operations in scalar code. */
export const ARITHMETIC_FOR_AN_INSPECTION = 20;

/** Operations. At two in a cycle, fewer take little longer than the addition that waits for the one before. */
const COSTLY_TERM = 10;

/** In bytes. LLVM takes such records apart as well as we do. */
const SMALL_RECORD = 16;

export function arithmeticIn(instructions: readonly Instruction[]): number {
  return instructions.filter(({ type, opcode }) => type.kind === "float" && opcode !== "load" && opcode !== "phi")
    .length;
}

/** Whether the loop's bound, or the base of an array, is read again in each iteration because a store might change it. */
function reloadsInvariants(loop: Loop, instructions: readonly Instruction[]): boolean {
  const isInMemory = ({ pointer }: LoadInst | StoreInst): boolean => !isOpcode(underlyingObject(pointer), "alloca");
  const stores = instructions.filter((store): store is StoreInst => store.opcode === "store" && isInMemory(store));
  const moving = stores.filter(({ pointer }) => advances(pointer, loop));
  // A loop that also updates a field, as a coder does its state, is a recurrence whatever we test.
  if (moving.length === 0 || moving.length < stores.length) return false;
  const bounds = loop.exitingBlocks().flatMap(({ terminator }) => sourcesOf(terminator, loop));
  const aliases = new BasicAliasAnalysis(loop.header.fn);
  return instructions.some((load) => {
    // An accessor, such as a vector's `size()`, hides its loads until it is inlined.
    if (load.opcode === "call" && load.intrinsic === null)
      return load.type.kind === "ptr" && moving.some(({ value: { type } }) => type.text === "i8");
    if (load.opcode !== "load" || !isInMemory(load) || (load.type.kind !== "ptr" && !bounds.includes(load)))
      return false;
    return moving.some((store) => aliases.mayOverwrite(store, load)) && !advances(load.pointer, loop);
  });
}

/** Whether the loop loads at indices that it reads as it goes. */
export function gathers(loop: Loop): boolean {
  const isIndex = (load: Instruction): boolean =>
    load.opcode === "load" && load.type.kind === "int" && advances(load.pointer, loop);
  return loop.blocks.some(({ instructions }) =>
    instructions.some((load) => load.opcode === "load" && sourcesOf(load.pointer, loop).some(isIndex)),
  );
}

const MIXES_BUFFERS = "lw.mixes_buffers";

/**
 * LLVM takes buffers that take turns for one object, and gives up on a loop that walks them at different strides, as a
 * butterfly does. Unrolling their period hides that, so such loops are marked beforehand.
 */
export function markMixedBuffers(around: Loop, loops: LoopInfo): void {
  const latch = around.latch();
  const swapped = around.header.phis.filter((phi) => latch && phi.type.kind === "ptr" && swapPeriod(phi, latch) > 1);
  if (swapped.length === 0) return;
  const evolution = new ScalarEvolution(loops);
  for (const loop of around.preorder().filter(({ isInnermost }) => isInnermost)) {
    const accesses = instructionsOf(loop.blocks)
      .filter((access) => access.opcode === "load" || access.opcode === "store")
      .filter(({ pointer }) => swapped.some((phi) => phi === underlyingObject(pointer)));
    const strides = accesses.flatMap(({ pointer }) => {
      const address = evolution.get(pointer);
      return address.kind === "addrec" && address.loop === loop ? address.step : [];
    });
    if (new Set(strides).size > 1 && accesses.some(({ opcode }) => opcode === "store"))
      loop.header.terminator.setMetadata(MIXES_BUFFERS, mdTuple([]));
  }
}

/** Whether something stops it that a model of the loop does not show. */
export function hasHiddenObstacle(loop: Loop): boolean {
  if (!loop.isInnermost) return false;
  const instructions = instructionsOf(loop.blocks);
  // In the source a group's length is unknown, and LLVM's vector loop is made for long ones.
  return (
    (pragmasOf(loop).likelySize ?? 1) > 1 ||
    loop.header.terminator.getMetadata(MIXES_BUFFERS) !== null ||
    instructions.some(isIndirectCall) ||
    reloadsInvariants(loop, instructions) ||
    // LLVM cannot bound such indices, to test for overlap. We can, by going through them first.
    (arithmeticIn(instructions) >= 4 * ARITHMETIC_FOR_AN_INSPECTION && gathers(loop))
  );
}

export function setsErrno(call: Instruction): boolean {
  return call.opcode === "call" && (errnoEffect(call) ?? "none") !== "none";
}

/** Of such a call with fixed arguments. LLVM folds constants, and hoists the root of an unsigned count, which cannot fail. */
export function isRepeatedByLlvm(call: Instruction): boolean {
  if (call.opcode !== "call" || call.args.every(isConstant)) return false;
  return mathFunctionOf(call) !== "sqrt" || !isOpcode(call.args[0], "uitofp");
}

/** Whether it may pick a record of some size in each iteration. An accessor hides that until it is inlined. */
function picksRecord(step: Instruction, loop: Loop): boolean {
  if (step.opcode === "call")
    return step.intrinsic === null && step.type.kind === "ptr" && step.args.some((arg) => advances(arg, loop));
  if (step.opcode !== "getelementptr" || step.operandCount < 2) return false;
  const { sourceType } = step;
  const isRecord = (sourceType.kind === "struct" || sourceType.kind === "array") && hasFixedSize(sourceType);
  return isRecord && step.fn.module.dataLayout.allocSize(sourceType) > SMALL_RECORD && advances(step, loop);
}

/** Whether a value is one that the loop keeps from earlier iterations. */
function isKept(value: Value, loop: Loop): boolean {
  if (isOpcode(value, "phi")) return value.block === loop.header;
  if (!isOpcode(value, "load") || !isOpcode(value.pointer, "alloca")) return false;
  const stores = value.pointer.instructionUsers.filter(({ opcode }) => opcode === "store");
  return stores.some((store) => loop.contains(store)) && stores.some((store) => !loop.contains(store));
}

/** Whether it adds up terms that take longer than their additions, in an order that LLVM may not change. */
export function sumsCostlyTerms(loop: Loop): boolean {
  const instructions = instructionsOf(loop.blocks);
  const addsInOrder = (step: Instruction): boolean => {
    const isProduct = step.opcode === "call" && step.intrinsic === "fmuladd";
    const addends = isProduct ? [step.args[2]] : step.opcode === "fadd" || step.opcode === "fsub" ? step.operands : [];
    return !step.hasFlag("reassoc") && addends.some((addend) => isKept(addend, loop));
  };
  const isCostly = arithmeticIn(instructions) >= COSTLY_TERM || instructions.some(({ opcode }) => opcode === "fdiv");
  return isCostly && instructions.some(addsInOrder);
}

/** Whether it compares numbers with one that it keeps, as a running maximum is. */
function keepsExtremum(loop: Loop, instructions: readonly Instruction[]): boolean {
  const isCompared = (test: Instruction): boolean =>
    test.opcode === "fcmp" && test.operands.some((operand) => isKept(operand, loop));
  const storesMemory = (store: Instruction): boolean => store.opcode === "store" && !isOpcode(store.pointer, "alloca");
  return instructions.some(isCompared) && !instructions.some(storesMemory);
}

/** Whether a single loop is worth a model, since LLVM will vectorise it badly or not at all. */
export function stopsVectoriser(loop: Loop): boolean {
  if (!loop.isInnermost) return false;
  const instructions = instructionsOf(loop.blocks);
  if (instructions.some(setsErrno) || hasHiddenObstacle(loop) || keepsExtremum(loop, instructions)) return true;
  return (
    arithmeticIn(instructions) >= ARITHMETIC_FOR_AN_INSPECTION &&
    (gathers(loop) || instructions.some((step) => picksRecord(step, loop)))
  );
}
