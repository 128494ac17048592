/**
 * Indirect call promotion. A call through a pointer that is fixed in a loop is tested against the file's own functions
 * of that type, which can then be inlined. The way to any other target is an error exit, ruled out on entry.
 */

import { DominatorTree, type Loop, LoopInfo } from "../../analysis/index.ts";
import {
  type Argument,
  type CallInst,
  type Instruction,
  IRBuilder,
  type IRFunction,
  isCallLike,
  stringAttribute,
} from "../../ir/index.ts";
import { materialiseAddressTakers } from "../../ir/text/unparsed.ts";
import { prependPhi } from "../edit/make.ts";
import { splitBlock } from "../edit/split.ts";

/** On a call that remains for the targets which were not foreseen. */
export const UNEXPECTED = "lw-unexpected";
/** Each is inlined, and all are in the body of the fast version. */
const MAX_TARGETS = 4;
const MAX_ADDRESS_STEPS = 16;

export function isIndirectCall(call: Instruction): call is CallInst & { readonly callee: Argument | Instruction } {
  return call.opcode === "call" && (call.callee.kind === "argument" || call.callee.kind === "instruction");
}

/** The functions of the file whose address is taken and that fit the call, unless they are many. */
export function likelyTargets(call: CallInst, isHelper: (callee: IRFunction) => boolean): IRFunction[] {
  materialiseAddressTakers(call.fn.module);
  const isPassed = (callee: IRFunction): boolean =>
    callee.uses.some(({ user }) => user.kind !== "instruction" || !isCallLike(user) || user.callee !== callee);
  const fitting = call.fn.module.functions.filter(
    (callee) =>
      callee.functionType === call.functionType &&
      callee.callingConvention === call.callingConvention &&
      !callee.isDeclaration &&
      isPassed(callee),
  );
  const targets = fitting.length > 2 * MAX_TARGETS || call.bundles.length > 0 ? [] : fitting.filter(isHelper);
  return targets.length > MAX_TARGETS ? [] : targets;
}

/** Whether the pointer comes from outside the loop, or is loaded from such a place. */
function hasFixedTarget(call: CallInst, loop: Loop): boolean {
  const sources = new Set([call.callee]);
  for (const source of sources) {
    if (source.kind !== "instruction" || !loop.contains(source)) continue;
    if (sources.size > MAX_ADDRESS_STEPS || !["load", "getelementptr"].includes(source.opcode)) return false;
    for (const operand of source.operands) sources.add(operand);
  }
  return true;
}

function promote(call: CallInst, targets: readonly IRFunction[]): void {
  const { block, fn, callee } = call;
  const other = splitBlock(call, "callback.other");
  const join = splitBlock(call.next ?? call, "callback.end");
  const result = call.hasUses ? prependPhi(join, call.type, call.name) : undefined;
  if (result !== undefined) call.replaceAllUsesWith(result);
  result?.addIncoming(call, other);
  const builder = new IRBuilder(block.terminator);
  const matches = targets.map((target) => builder.icmp("eq", callee, target, `is_${target.name}`));
  let choice = fn.addBlock("callback", other);
  builder.condBr(
    matches.reduce((any, match) => builder.or(any, match)),
    choice,
    other,
  );
  block.last?.erase();
  for (const [at, target] of targets.entries()) {
    let arm = choice;
    if (at + 1 < targets.length) {
      builder.atEnd(choice);
      [arm, choice] = [fn.addBlock("callback", other), fn.addBlock("callback", other)];
      builder.condBr(matches[at], arm, choice);
    }
    const direct = call.clone();
    direct.replaceOperand(callee, target);
    arm.append(direct);
    builder.atEnd(arm).br(join);
    result?.addIncoming(direct, arm);
  }
  call.attributes = call.attributes.with(stringAttribute(UNEXPECTED));
}

/** Returns how many calls were promoted. */
export function promoteCallbacks(fn: IRFunction, isHelper: (callee: IRFunction) => boolean): number {
  const calls = fn.instructions.filter(isIndirectCall).filter((call) => call.attributes.string(UNEXPECTED) === null);
  if (calls.length === 0) return 0;
  const loops = new LoopInfo(new DominatorTree(fn));
  const chosen = calls.flatMap((call) => {
    const loop = loops.loopOf(call.block);
    const targets = loop !== null && hasFixedTarget(call, loop) ? likelyTargets(call, isHelper) : [];
    return targets.length > 0 ? [{ call, targets }] : [];
  });
  for (const { call, targets } of chosen) promote(call, targets);
  return chosen.length;
}
