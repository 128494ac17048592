/** Rust's iterators, once they are inlined: gives a counter to the loops over those that keep their place in another way. */
import { DominatorTree, type Loop, LoopInfo } from "../../analysis/index.ts";
import {
  type BasicBlock,
  type BrInst,
  constBool,
  constZero,
  type Instruction,
  IRBuilder,
  type IRFunction,
  isOpcode,
  type Value,
} from "../../ir/index.ts";
import { keepOnlySuccessor, removeUnreachableBlocks } from "../edit/cfg.ts";
import { prependPhi } from "../edit/make.ts";
import { isSpeculatable } from "../edit/speculate.ts";
import { closeValues } from "../lcssa.ts";
import { simplifyLoops } from "../loop-simplify.ts";
import { liesBeyond } from "./options.ts";

/** A loop that tests in its header, where it does nothing but compute. */
export interface WhileLoop {
  readonly loop: Loop;
  readonly test: BrInst;
  readonly condition: Value;
  readonly exit: BasicBlock;
  readonly preheader: BasicBlock;
  readonly latch: BasicBlock;
}

export function asWhileLoop(loop: Loop): WhileLoop | undefined {
  const { header } = loop;
  const [test, preheader, latch] = [header.terminator, loop.preheader(), loop.latch()];
  const exit = header.successors.find((to) => !loop.contains(to));
  if (test.opcode !== "br" || test.condition === null || !exit || !preheader || !latch) return undefined;
  const onlyComputes = header.instructions.every((at) => at === test || at.opcode === "phi" || isSpeculatable(at));
  return onlyComputes ? { loop, test, condition: test.condition, exit, preheader, latch } : undefined;
}

/**
 * `a..=b` cannot count past `b`, which may be the greatest number. So its last iteration sets a flag that ends the loop
 * at the next test. It leaves at once instead.
 */
function leaveWhenExhausted({ loop, test, condition, exit, preheader, latch }: WhileLoop, loops: LoopInfo): boolean {
  const { header } = loop;
  const isUnlessSet = isOpcode(condition, "select") && condition.trueValue === constBool(false);
  const flag = isUnlessSet && isOpcode(condition.condition, "trunc") ? condition.condition.value : condition;
  if (!isOpcode(flag, "phi") || flag.block !== header || exit !== test.falseTarget) return false;
  const [next, jump] = [flag.incomingValueFor(latch), latch.terminator];
  const isSetAtLast =
    isOpcode(next, "select") && next.trueValue === flag && next.falseValue.kind === "int" && next.falseValue.isOne;
  if (!isSetAtLast || flag.incomingValueFor(preheader) !== constZero(flag.type) || latch.singleSuccessor === null)
    return false;
  closeValues(header.instructions, loops);
  const isComputed = (value: Value): boolean =>
    value.kind === "instruction" && value.block === header && value.opcode !== "phi";
  if (exit.phis.some((phi) => isComputed(phi.incomingValueFor(header)))) return false;
  for (const phi of exit.phis) {
    const value = phi.incomingValueFor(header);
    phi.addIncoming(isOpcode(value, "phi") && value.block === header ? value.incomingValueFor(latch) : value, latch);
  }
  new IRBuilder(jump).condBr(next.condition, header, exit).setMetadata("llvm.loop", jump.getMetadata("llvm.loop"));
  jump.erase();
  flag.replaceAndErase(constZero(flag.type));
  return true;
}

/**
 * `chunks(n)` takes `min(n, rest)` elements off a slice until none are left. Every chunk but the last is whole, so an
 * offset that steps by `n` says where each starts. It stays within the slice, so it cannot wrap.
 */
function stepThroughChunks(
  { loop, test, condition, exit, preheader, latch }: WhileLoop,
  { dominators }: LoopInfo,
): boolean {
  const { header } = loop;
  if (!isOpcode(condition, "icmp") || condition.predicate !== (exit === test.trueTarget ? "eq" : "ne")) return false;
  const rest = condition.lhs;
  if (!isOpcode(rest, "phi") || rest.block !== header || condition.rhs !== constZero(rest.type)) return false;
  const next = rest.incomingValueFor(latch);
  const taken = isOpcode(next, "sub") && next.lhs === rest ? next.rhs : next;
  if (!isOpcode(taken, "call") || taken.intrinsic !== "umin" || !taken.args.includes(rest) || taken === next)
    return false;
  const size = taken.args.find((arg) => loop.isInvariant(arg));
  const step = taken.instructionUsers
    .filter((user) => user.opcode === "getelementptr")
    .find(({ pointer }) => isOpcode(pointer, "phi"));
  const start = step?.pointer ?? rest;
  if (!size || !step?.hasFlag("inbounds") || !isOpcode(start, "phi") || start.block !== header) return false;
  if (
    start.incomingValueFor(latch) !== step ||
    step.indices.length !== 1 ||
    header.fn.module.dataLayout.allocSize(step.sourceType) === 0
  )
    return false;
  // At the test that ends the loop the offset is past the slice, so nothing may ask what follows from it there.
  const derived = new Set<Instruction>([rest, start]);
  const stay = exit === test.trueTarget ? test.falseTarget : test.trueTarget;
  for (const value of derived)
    for (const use of value.uses) {
      if (use.user === test || (stay !== null && liesBeyond(use, test, stay, dominators))) continue;
      if (use.user.kind !== "instruction" || use.user.block !== header) return false;
      derived.add(use.user);
    }
  const [length, first] = [rest, start].map((phi) => phi.incomingValueFor(preheader));
  const offset = prependPhi(header, rest.type, start.name);
  const builder = new IRBuilder(header.firstInsertionPoint ?? test);
  offset.addIncoming(constZero(rest.type), preheader);
  offset.addIncoming(builder.add(offset, size), latch);
  test.setOperand(0, builder.icmp(exit === test.trueTarget ? "uge" : "ult", offset, length));
  const [left, place] = [builder.sub(length, offset), builder.gep(step.sourceType, first, [offset])];
  rest.replaceAndErase(left);
  start.replaceAndErase(place);
  return true;
}

const CHECKED_STEPS = new Map<string | null, "add" | "sub">([
  ["sadd.with.overflow", "add"],
  ["ssub.with.overflow", "sub"],
]);

/** Signed ranges step by a checked sum, and promise that the check passes. Returns how many changes it made. */
export function trustSteps(fn: IRFunction): number {
  let count = 0;
  for (const block of fn.blocks) {
    const branch = block.terminator;
    if (branch.opcode !== "br" || branch.falseTarget === null) continue;
    const promise = branch.trueTarget.instructions[0];
    if (!isOpcode(promise, "call") || promise.intrinsic !== "assume" || promise.args[0] !== constBool(false)) continue;
    keepOnlySuccessor(block, branch.falseTarget);
    count++;
  }
  if (count > 0) removeUnreachableBlocks(fn);
  for (const step of fn.instructions) {
    const opcode = step.parent !== null && step.opcode === "call" ? CHECKED_STEPS.get(step.intrinsic) : undefined;
    if (opcode === undefined) continue;
    const parts = step.instructionUsers;
    if (!parts.every((part) => part.opcode === "extractvalue" && part.path[0] === 0)) continue;
    const sum = new IRBuilder(step).binary(opcode, step.operand(0), step.operand(1));
    for (const part of parts) part.replaceAndErase(sum);
    step.erase();
    count++;
  }
  return count;
}

/** Returns how many loops it changed. */
export function countIterators(fn: IRFunction): number {
  const loops = new LoopInfo(new DominatorTree(fn));
  simplifyLoops(fn, loops);
  const changed = loops.postorder().filter((loop) => {
    const shape = asWhileLoop(loop);
    return shape !== undefined && (stepThroughChunks(shape, loops) || leaveWhenExhausted(shape, loops));
  });
  return changed.length;
}
