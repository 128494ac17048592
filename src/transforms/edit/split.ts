/** Splitting of blocks and edges. Phis are kept right; dominators and loops are the caller's business. */
import { type BasicBlock, type Instruction, IRError, isExceptionPad } from "../../ir/index.ts";
import { appendJump, prependPhi, suffixed } from "./make.ts";

/** Tells the phis after `block` that its terminator used to be in `previous`. */
export function renameSource(block: BasicBlock, previous: BasicBlock): void {
  const { successors } = block;
  const distinct = successors.length > 2 ? [...new Set(successors)] : successors;
  for (let index = 0; index < distinct.length; index++)
    for (let phi = distinct[index].first; phi?.opcode === "phi"; phi = phi.next)
      phi.replaceIncomingBlock(previous, block);
}

/** Moves `start` and all after it to a new block, which is returned and which the old block jumps to. */
export function splitBlock(start: Instruction, name = suffixed(start.block.name, "split")): BasicBlock {
  if (start.opcode === "phi" || isExceptionPad(start)) throw new IRError(`cannot split a block at a ${start.opcode}`);
  const head = start.block;
  const tail = head.fn.addBlock(name, head.next);
  tail.takeTail(start);
  appendJump(head, tail, start.debugLoc);
  renameSource(tail, head);
  return tail;
}

/** Whether the edges out of `source` may be given other targets. */
export function canRedirect(source: BasicBlock): boolean {
  const opcode = source.terminator.opcode;
  return opcode === "br" || opcode === "switch" || opcode === "invoke";
}

export function isPadBlock(block: BasicBlock): boolean {
  const first = block.firstNonPhi;
  return first !== null && isExceptionPad(first);
}

/** Unwinding edges and computed jumps cannot be split. */
export function canSplitEdges(sources: readonly BasicBlock[], target: BasicBlock): boolean {
  return !isPadBlock(target) && sources.every(canRedirect);
}

/** Leads all edges from `sources` to `target` through one new block, which is returned. */
export function splitPredecessors(target: BasicBlock, sources: readonly BasicBlock[], name = ""): BasicBlock {
  if (sources.length === 0 || !canSplitEdges(sources, target))
    throw new IRError(`cannot split these edges to the block "${target.name}"`);
  const moved = new Set(sources);
  const middle = target.fn.addBlock(name, target);
  appendJump(middle, target, sources[0].terminator.debugLoc);
  for (const source of moved) source.terminator.replaceOperand(target, middle);
  for (const phi of target.phis) {
    const entries = phi.incoming;
    const taken = entries.filter(({ block }) => moved.has(block));
    phi.dropOperands();
    phi.details = null;
    let merged = taken[0].value;
    if (taken.some(({ value }) => value !== merged)) {
      const inner = prependPhi(middle, phi.type, phi.name);
      for (const { value, block } of taken) inner.addIncoming(value, block);
      merged = inner;
    }
    for (const entry of entries) {
      if (entry === taken[0]) phi.addIncoming(merged, middle);
      else if (!moved.has(entry.block)) phi.addIncoming(entry.value, entry.block);
    }
  }
  return middle;
}

/** Puts a new block, which is returned, on the edge or edges from `source` to `target`. */
export function splitEdge(source: BasicBlock, target: BasicBlock, name = suffixed(source.name, "edge")): BasicBlock {
  return splitPredecessors(target, [source], name);
}
