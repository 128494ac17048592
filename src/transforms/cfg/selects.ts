/** Replaces branches around a little code without effects by selects. */

import {
  type BasicBlock,
  type BrInst,
  constBool,
  eraseBlocks,
  type Instruction,
  IRBuilder,
  isCast,
  isOpcode,
  type Value,
} from "../../ir/index.ts";
import { addEdgeLike, removeEdge } from "../edit/cfg.ts";
import { forgetAssignments, isDebugIntrinsic } from "../edit/debug.ts";
import { eraseIfDead } from "../edit/erase.ts";
import { appendJump } from "../edit/make.ts";
import { forgetPath, isLoadableAt, isSpeculatable, raisesFloatExceptions } from "../edit/speculate.ts";
import { isPredictable } from "../edit/weights.ts";

export interface SpeculationLimits {
  /** How many instructions of a branch's arm may be run unconditionally. With none, no select is made. */
  readonly speculation: number;
  /** Floating-point arithmetic stays under its condition. */
  readonly floatsMayTrap?: boolean;
  /** A predictable branch, or one on data, stays where LLVM would keep it. It cannot get one back, and selects chain the iterations of a search. */
  readonly followsLlvm?: boolean;
}

/** Whether all of `arm` but its branch could run before `branch`, the only way into it, within the limits. */
function canHoist(arm: BasicBlock, branch: BrInst, limits: SpeculationLimits): boolean {
  if (!arm.hasOneUse || arm === branch.parent || arm.last?.opcode !== "br") return false;
  if (limits.followsLlvm && (isPredictable(branch) || isPredictable(arm.last))) return false;
  let cost = 0;
  for (let at = arm.first; at?.next; at = at.next) {
    if (isDebugIntrinsic(at)) continue;
    if (limits.floatsMayTrap && raisesFloatExceptions(at)) return false;
    if (at.opcode === "call" && at.intrinsic === "sqrt") return false;
    if ((at.opcode !== "load" && !isSpeculatable(at)) || (!isCast(at) && ++cost > limits.speculation)) return false;
  }
  // Loads come last, since judging them costs most.
  for (let at = arm.first; at !== null; at = at.next)
    if (at.opcode === "load" && !isLoadableAt(at.pointer, at, branch)) return false;
  return true;
}

function hoist(arm: BasicBlock, position: Instruction): void {
  forgetAssignments(arm, position);
  for (let at = arm.first; at?.next; at = arm.first) {
    forgetPath(at);
    at.insertBefore(position);
  }
}

function jumpTarget(block: BasicBlock): BasicBlock | null {
  const end = block.terminator;
  return end.opcode === "br" && end.condition === null ? end.trueTarget : null;
}

/** Flattens the diamond or triangle that starts at `block`. Its join may have other predecessors too. */
export function convertToSelects(block: BasicBlock, limits: SpeculationLimits): boolean {
  const branch = block.terminator;
  if (branch.opcode !== "br" || branch.condition === null) return false;
  const { trueTarget, falseTarget } = branch;
  const afterTrue = jumpTarget(trueTarget);
  const afterFalse = jumpTarget(falseTarget);
  const join =
    afterTrue === falseTarget ? falseTarget : afterFalse === trueTarget || afterTrue === afterFalse ? afterFalse : null;
  if (join === null || trueTarget === falseTarget) return false;
  if (trueTarget !== join && !canHoist(trueTarget, branch, limits)) return false;
  return (falseTarget === join || canHoist(falseTarget, branch, limits)) && flatten(branch, join, limits);
}

/** The values that LLVM 22 chooses by selects, where the arms have their join to themselves and where they do not. */
const LLVMS_SELECTS = { alone: 3, shared: 1 };

function comparesData(condition: Value): boolean {
  const isLoaded = (value: Value): boolean => isOpcode(isCast(value) ? value.operand(0) : value, "load");
  return isOpcode(condition, "fcmp") || (isOpcode(condition, "icmp") && condition.operands.some(isLoaded));
}

function flatten(branch: BrInst, join: BasicBlock, limits: SpeculationLimits): boolean {
  const { block, successors } = branch;
  const condition = branch.operand(0);
  const arms = successors.filter((target) => target !== join);
  const [whenTrue, whenFalse] = successors.map((target) => (target === join ? block : target));
  const phis = join.phis;
  const differing = phis.filter((phi) => phi.incomingValueFor(whenTrue) !== phi.incomingValueFor(whenFalse));
  const most =
    limits.followsLlvm && comparesData(condition)
      ? LLVMS_SELECTS[join.predecessors.length > 2 ? "shared" : "alone"]
      : limits.speculation;
  if (differing.length > most) return false;

  for (const arm of arms) hoist(arm, branch);
  const builder = new IRBuilder(branch);
  for (const phi of phis) {
    const value = choose(builder, condition, phi.incomingValueFor(whenTrue), phi.incomingValueFor(whenFalse), phi.name);
    phi.removeIncoming(whenTrue);
    phi.removeIncoming(whenFalse);
    phi.addIncoming(value, block);
  }
  const loop = [block, ...arms]
    .map((source) => source.terminator.getMetadata("llvm.loop"))
    .find((node) => node !== null);
  branch.erase();
  appendJump(block, join, branch.debugLoc).setMetadata("llvm.loop", loop ?? null);
  eraseBlocks(arms);
  eraseIfDead(condition);
  return true;
}

function choose(builder: IRBuilder, condition: Value, a: Value, b: Value, name: string): Value {
  return a === b ? a : builder.select(condition, a, b, name);
}

/**
 * Joins the two branches of `a && b` or `a || b` into one. The joint condition is a select rather than an `and` or
 * `or`, since `b` may be poison where it was not evaluated.
 */
export function joinConditions(block: BasicBlock, limits: SpeculationLimits): boolean {
  const first = block.terminator;
  if (first.opcode !== "br" || first.condition === null || first.trueTarget === first.falseTarget) return false;
  const { trueTarget, falseTarget } = first;
  return joinArm(first, trueTarget, falseTarget, limits) || joinArm(first, falseTarget, trueTarget, limits);
}

/** `first` leads to `arm` and `shared`. They are joined if `arm` ends in a branch to `shared` too. */
function joinArm(first: BrInst, arm: BasicBlock, shared: BasicBlock, limits: SpeculationLimits): boolean {
  const second = arm.terminator;
  if (second.opcode !== "br" || (second.trueTarget === shared) === (second.falseTarget === shared)) return false;
  if (!canHoist(arm, first, limits)) return false;
  const { block } = first;
  for (let phi = shared.first; phi?.opcode === "phi"; phi = phi.next)
    if (phi.incomingValueFor(block) !== phi.incomingValueFor(arm)) return false;

  hoist(arm, first);
  const skipped = constBool(second.trueTarget === shared);
  const [a, b] = arm === first.trueTarget ? [second.operand(0), skipped] : [skipped, second.operand(0)];
  const builder = new IRBuilder(first);
  const branch = builder.condBr(builder.select(first.operand(0), a, b), second.trueTarget, second.falseTarget);
  branch.setMetadata("llvm.loop", second.getMetadata("llvm.loop") ?? first.getMetadata("llvm.loop"));
  addEdgeLike(block, second.trueTarget === shared ? second.falseTarget : second.trueTarget, arm);
  for (const successor of second.successors) removeEdge(arm, successor);
  first.erase();
  arm.erase();
  return true;
}
