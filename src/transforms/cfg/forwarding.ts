/** Removes blocks that only jump to another. */
import { type BasicBlock, type BrInst, type Instruction, isOpcode, type PhiInst, type Value } from "../../ir/index.ts";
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

/** Whether the phis of `block` can go, with those of `target` taking their values straight from `sources`. */
function canMergePhis(block: BasicBlock, target: BasicBlock, sources: readonly BasicBlock[]): boolean {
  for (let phi = block.first; phi?.opcode === "phi"; phi = phi.next)
    for (let use = phi.firstUse; use !== null; use = use.next)
      if (!isOpcode(use.user, "phi") || use.user.parent !== target || blockOfUse(use) !== block) return false;
  const { first } = target;
  if (first?.opcode !== "phi") return true;
  // Two edges from one block must bring the same values.
  for (let index = 0; index < sources.length; index++) {
    const source = sources[index];
    if (!first.incomingBlocks.includes(source)) continue;
    for (let phi: Instruction | null = first; phi?.opcode === "phi"; phi = phi.next)
      if (phi.incomingValueFor(source) !== valuePast(phi, block, source)) return false;
  }
  return true;
}

function bypass(block: BasicBlock, jump: BrInst, headers: ReadonlySet<BasicBlock>): boolean {
  const target = jump.trueTarget;
  const sources = block.predecessors;
  if (sources.length === 0 || target === block || headers.has(block) || block.isAddressTaken) return false;
  if ((sources.length > 1 && headers.has(target)) || !canMergePhis(block, target, sources)) return false;
  const loop = jump.getMetadata("llvm.loop");
  for (let index = 0; index < sources.length; index++) {
    const source = sources[index];
    if (!canRedirect(source) || (loop !== null && source.terminator.getMetadata("llvm.loop") !== null)) return false;
  }

  for (let phi = target.first; phi?.opcode === "phi"; phi = phi.next)
    for (let index = 0; index < sources.length; index++)
      phi.addIncoming(valuePast(phi, block, sources[index]), sources[index]);
  removeEdge(block, target);
  if (loop !== null) for (const source of sources) source.terminator.setMetadata("llvm.loop", loop);
  block.replaceUsesWhere(target, null);
  block.erase();
  return true;
}
