/** Replaces branches around a little code without effects by selects. */
import {
  type BasicBlock,
  type BrInst,
  constBool,
  eraseBlocks,
  type Instruction,
  IRBuilder,
  isCast,
  type Value,
} from "../../ir/index.ts";
import { addEdgeLike, removeEdge } from "../edit/cfg.ts";
import { dropVariableLocations, isDebugIntrinsic } from "../edit/debug.ts";
import { eraseIfDead } from "../edit/erase.ts";
import { appendJump } from "../edit/make.ts";
import { forgetPath, isLoadableAt, isSpeculatable } from "../edit/speculate.ts";

/** Whether all of `arm` but its branch could run before `branch`, the only way into it, within `budget` instructions. */
function canHoist(arm: BasicBlock, branch: BrInst, budget: number): boolean {
  if (!arm.hasOneUse || arm === branch.parent || arm.last?.opcode !== "br") return false;
  let cost = 0;
  for (let at = arm.first; at?.next; at = at.next) {
    if (isDebugIntrinsic(at)) continue;
    if (!(at.opcode === "load" ? isLoadableAt(at.pointer, at, branch) : isSpeculatable(at))) return false;
    if (!isCast(at) && ++cost > budget) return false;
  }
  return true;
}

function hoist(arm: BasicBlock, position: Instruction): void {
  dropVariableLocations(arm.first);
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
export function convertToSelects(block: BasicBlock, budget: number): boolean {
  const branch = block.terminator;
  if (branch.opcode !== "br" || branch.condition === null) return false;
  const { trueTarget, falseTarget, condition } = branch;
  const [afterTrue, afterFalse] = [jumpTarget(trueTarget), jumpTarget(falseTarget)];
  const join =
    afterTrue === falseTarget ? falseTarget : afterFalse === trueTarget || afterTrue === afterFalse ? afterFalse : null;
  if (join === null || trueTarget === falseTarget) return false;
  const arms = [trueTarget, falseTarget].filter((target) => target !== join);
  if (!arms.every((arm) => canHoist(arm, branch, budget))) return false;
  const [whenTrue, whenFalse] = [trueTarget, falseTarget].map((target) => (target === join ? block : target));
  const phis = join.phis;
  const differing = phis.filter((phi) => phi.incomingValueFor(whenTrue) !== phi.incomingValueFor(whenFalse));
  if (differing.length > budget) return false;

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
export function joinConditions(block: BasicBlock, budget: number): boolean {
  const first = block.terminator;
  if (first.opcode !== "br" || first.condition === null || first.trueTarget === first.falseTarget) return false;
  for (const onTrue of [true, false]) {
    const [arm, shared] = onTrue ? [first.trueTarget, first.falseTarget] : [first.falseTarget, first.trueTarget];
    const second = arm.terminator;
    if (second.opcode !== "br" || second.condition === null || second.trueTarget === second.falseTarget) continue;
    if (!second.successors.includes(shared) || !canHoist(arm, first, budget)) continue;
    if (shared.phis.some((phi) => phi.incomingValueFor(block) !== phi.incomingValueFor(arm))) continue;

    hoist(arm, first);
    const skipped = constBool(second.trueTarget === shared);
    const [a, b] = onTrue ? [second.condition, skipped] : [skipped, second.condition];
    const builder = new IRBuilder(first);
    const branch = builder.condBr(builder.select(first.condition, a, b), second.trueTarget, second.falseTarget);
    branch.setMetadata("llvm.loop", second.getMetadata("llvm.loop") ?? first.getMetadata("llvm.loop"));
    const other = second.trueTarget === shared ? second.falseTarget : second.trueTarget;
    addEdgeLike(block, other, arm);
    for (const successor of second.successors) removeEdge(arm, successor);
    first.erase();
    arm.erase();
    return true;
  }
  return false;
}
