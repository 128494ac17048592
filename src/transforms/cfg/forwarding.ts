/** Removes blocks that only jump to another. */
import { type BasicBlock, type BrInst, isOpcode, type PhiInst, type Value } from "../../ir/index.ts";
import { removeEdge } from "../edit/cfg.ts";
import { firstEffective } from "../edit/debug.ts";
import { canRedirect } from "../edit/split.ts";
import { blockOfUse } from "../edit/ssa.ts";

/** What `phi` would get from `source` if that led straight past `block`. */
function valuePast(phi: PhiInst, block: BasicBlock, source: BasicBlock): Value {
  const value = phi.incomingValueFor(block);
  return isOpcode(value, "phi") && value.parent === block ? value.incomingValueFor(source) : value;
}

/** Loop headers stay, and so does a block that gathers the edges to one: nested loops must not come to share a header. */
export function removeForwardingBlock(block: BasicBlock, headers: ReadonlySet<BasicBlock>): boolean {
  const jump = firstEffective(block.first);
  return jump?.opcode === "br" && jump.condition === null && bypass(block, jump, headers);
}

function bypass(block: BasicBlock, jump: BrInst, headers: ReadonlySet<BasicBlock>): boolean {
  const target = jump.trueTarget;
  const sources = block.predecessors;
  if (sources.length === 0 || target === block || headers.has(block) || block.isAddressTaken) return false;
  if (!sources.every(canRedirect) || (headers.has(target) && sources.length > 1)) return false;
  const loop = jump.getMetadata("llvm.loop");
  if (loop !== null && sources.some((source) => source.terminator.getMetadata("llvm.loop") !== null)) return false;
  const onlyFeedsTarget = (phi: PhiInst): boolean =>
    phi.uses.every((use) => isOpcode(use.user, "phi") && use.user.parent === target && blockOfUse(use) === block);
  if (!block.phis.every(onlyFeedsTarget)) return false;
  const phis = target.phis;
  // Two edges from one block must bring the same values.
  const conflicts = (source: BasicBlock): boolean =>
    phis[0].incomingBlocks.includes(source) &&
    phis.some((phi) => phi.incomingValueFor(source) !== valuePast(phi, block, source));
  if (phis.length > 0 && sources.some(conflicts)) return false;

  for (const phi of phis) for (const source of sources) phi.addIncoming(valuePast(phi, block, source), source);
  removeEdge(block, target);
  for (const source of loop === null ? [] : sources) source.terminator.setMetadata("llvm.loop", loop);
  block.replaceUsesWhere(target, null);
  block.erase();
  return true;
}
