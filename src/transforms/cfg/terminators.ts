/** Simplifies a block's terminator where some of its edges cannot be taken or make no difference. */
import { type BasicBlock, type BrInst, IRBuilder, type SwitchInst, type Value } from "../../ir/index.ts";
import { invokeToCall, keepOnlySuccessor, makeUnreachable, removeEdge } from "../edit/cfg.ts";
import { firstEffective } from "../edit/debug.ts";
import { eraseIfDead } from "../edit/erase.ts";
import { complemented } from "../simplify/arithmetic.ts";

/** Where a conditional branch or a switch goes when its condition is `value`; null if that is no constant. */
export function targetFor(branch: BrInst | SwitchInst, value: Value): BasicBlock | null {
  if (value.kind !== "int") return null;
  if (branch.opcode === "br") return value.isZero ? branch.falseTarget : branch.trueTarget;
  for (const entry of branch.cases) if (entry.value === value) return entry.target;
  return branch.defaultTarget;
}

function isDeadEnd(block: BasicBlock): boolean {
  return firstEffective(block.first)?.opcode === "unreachable";
}

/** The one successor that is no dead end. */
function possibleTarget({ operandUses }: BrInst | SwitchInst): BasicBlock | "none" | "several" {
  let found: BasicBlock | null = null;
  for (let index = 1; index < operandUses.length; index++) {
    const { value } = operandUses[index];
    if (value.kind !== "block" || value === found || isDeadEnd(value)) continue;
    if (found !== null) return "several";
    found = value;
  }
  return found ?? "none";
}

export function simplifyTerminator(block: BasicBlock): boolean {
  const end = block.terminator;
  if (end.opcode === "invoke") {
    // Under structured exception handling, a fault unwinds too.
    if (!end.hasAttribute("nounwind") || end.unwindTarget.firstNonPhi?.opcode !== "landingpad") return false;
    invokeToCall(end);
    return true;
  }
  if ((end.opcode !== "br" && end.opcode !== "switch") || end.condition === null) return false;
  const condition = end.condition;
  const possible = possibleTarget(end);
  if (possible === "none" || condition.kind === "poison" || condition.kind === "undef") {
    makeUnreachable(end);
    eraseIfDead(condition);
    return true;
  }
  const target = targetFor(end, condition) ?? (possible === "several" ? null : possible);
  if (target !== null) keepOnlySuccessor(block, target);
  return target !== null || (end.opcode === "br" ? removeNegation(end, condition) : pruneSwitch(end));
}

function removeNegation(branch: BrInst, condition: Value): boolean {
  const opposite = complemented(condition);
  if (opposite === null || opposite === condition) return false;
  branch.setOperand(0, opposite);
  [branch.trueTarget, branch.falseTarget] = [branch.falseTarget, branch.trueTarget];
  const weights = branch.getMetadata("prof")?.clone();
  weights?.operands.push(...weights.operands.splice(-2).reverse());
  branch.setMetadata("prof", weights ?? null);
  eraseIfDead(condition);
  return true;
}

/** Drops the cases that go where the default does, and turns a switch with one case into a branch. */
function pruneSwitch(end: SwitchInst): boolean {
  const { block, cases, defaultTarget } = end;
  for (let index = cases.length - 1; index >= 0; index--) {
    if (cases[index].target !== defaultTarget) continue;
    end.removeCase(index);
    end.setMetadata("prof", null);
    removeEdge(block, defaultTarget);
  }
  const left = end.cases;
  if (left.length > 1) return left.length < cases.length;
  const builder = new IRBuilder(end);
  const branch = builder.condBr(builder.icmp("eq", end.condition, left[0].value), left[0].target, defaultTarget);
  branch.setMetadata("llvm.loop", end.getMetadata("llvm.loop"));
  end.erase();
  return true;
}

/** Ends a block at the first call that cannot return. */
export function cutAfterNoReturn(block: BasicBlock): boolean {
  for (let at = block.first; at?.next; at = at.next) {
    if (at.opcode !== "call" || !at.hasAttribute("noreturn") || at.tail === "musttail") continue;
    if (at.next.opcode === "unreachable") return false;
    makeUnreachable(at.next);
    return true;
  }
  return false;
}
