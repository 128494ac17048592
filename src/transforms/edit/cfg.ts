/** Removal of edges and blocks, and changes of terminators. Phis are kept right. */

import {
  type BasicBlock,
  type CallInst,
  type CallLike,
  constPoison,
  createInstruction,
  eraseBlocks,
  type Instruction,
  type InvokeInst,
  type IRFunction,
  newMarks,
  voidType,
} from "../../ir/index.ts";
import type { CallDetails } from "../../ir/instruction-node.ts";

import { eraseIfDead } from "./erase.ts";
import { appendJump } from "./make.ts";
import { renameSource, splitBlock } from "./split.ts";

/** Takes the entry for one edge from `source` out of the phis of `target`. */
export function removeEdge(source: BasicBlock, target: BasicBlock): void {
  for (let phi = target.first; phi?.opcode === "phi"; phi = phi.next) phi.removeIncoming(source);
}

/** Gives the phis of `target` an entry for a new edge from `source`, with the values that come from `model`. */
export function addEdgeLike(source: BasicBlock, target: BasicBlock, model: BasicBlock): void {
  for (let phi = target.first; phi?.opcode === "phi"; phi = phi.next)
    phi.addIncoming(phi.incomingValueFor(model), source);
}

/** Replaces a branch or switch by a jump to `target`, one of its successors. */
export function keepOnlySuccessor(block: BasicBlock, target: BasicBlock): void {
  const old = block.terminator;
  const successors = old.successors;
  const kept = successors.indexOf(target);
  for (const [index, successor] of successors.entries()) if (index !== kept) removeEdge(block, successor);
  const condition = old.operand(0);
  old.erase();
  appendJump(block, target, old.debugLoc).setMetadata("llvm.loop", old.getMetadata("llvm.loop"));
  eraseIfDead(condition);
}

/** Replaces `start` and the rest of its block by `unreachable`. */
export function makeUnreachable(start: Instruction): void {
  const block = start.block;
  for (const successor of block.successors) removeEdge(block, successor);
  for (let at = block.last; at !== null && !start.erased; at = block.last) {
    if (at.hasUses) at.replaceAllUsesWith(constPoison(at.type));
    at.erase();
  }
  const end = createInstruction("unreachable", voidType, []);
  end.debugLoc = start.debugLoc;
  block.append(end);
}

export interface Exploration {
  /** The reachable blocks. */
  readonly postorder: BasicBlock[];
  /** The two ends of the edges that close cycles. */
  readonly headers: Set<BasicBlock>;
  readonly latches: Set<BasicBlock>;
}

/** Passes call this many times on each function, so it reads the terminators' operands in place. */
export function explore(fn: IRFunction): Exploration {
  const found: Exploration = { postorder: [], headers: new Set(), latches: new Set() };
  const path = [fn.entry];
  const nextOperands = [0];
  const onPath = newMarks(2);
  path[0].mark = onPath;
  while (path.length > 0) {
    const top = path.length - 1;
    const block = path[top];
    const operands = block.terminator.operandUses;
    if (nextOperands[top] === operands.length) {
      block.mark = onPath + 1;
      found.postorder.push(block);
      path.pop();
      nextOperands.pop();
      continue;
    }
    const target = operands[nextOperands[top]++].value;
    if (target.kind !== "block") continue;
    if (target.mark < onPath) {
      target.mark = onPath;
      path.push(target);
      nextOperands.push(0);
    } else if (target.mark === onPath) {
      found.headers.add(target);
      found.latches.add(block);
    }
  }
  return found;
}

export function removeUnreachableBlocks(fn: IRFunction): boolean {
  return removeBlocksOutside(fn, explore(fn).postorder);
}

/** Erases all blocks but the reachable ones given. */
export function removeBlocksOutside(fn: IRFunction, reachable: readonly BasicBlock[]): boolean {
  if (reachable.length === fn.blockCount) return false;
  const reached = newMarks(1);
  for (let index = 0; index < reachable.length; index++) reachable[index].mark = reached;
  const dead = fn.blocks.filter((block) => block.mark !== reached);
  for (const block of dead)
    for (const successor of block.successors) if (successor.mark === reached) removeEdge(block, successor);
  eraseBlocks(dead);
  return true;
}

/** Appends to `block` the block that it jumps to, if nothing else leads there. */
export function absorbSuccessor(block: BasicBlock): boolean {
  const jump = block.terminator;
  if (jump.opcode !== "br" || jump.condition !== null) return false;
  const next = jump.trueTarget;
  if (next === block || !next.hasOneUse) return false;
  for (let phi = next.first; phi?.opcode === "phi"; phi = next.first)
    phi.replaceAndErase(phi.operand(0) === phi ? constPoison(phi.type) : phi.operand(0));
  jump.erase();
  block.takeTail(next.first ?? next.terminator);
  renameSource(block, next);
  next.erase();
  return true;
}

function copyCallSite(from: CallLike, to: CallLike, extraOperands: number): void {
  to.details = { ...(from.details as CallDetails), extraOperands, tail: null };
  to.functionType = from.functionType;
  to.name = from.name;
  to.debugLoc = from.debugLoc;
  to.attachments = from.attachments;
  to.setMetadata("prof", null);
}

/** For an `invoke` that cannot unwind. */
export function invokeToCall(invoke: InvokeInst): CallInst {
  const { block, normalTarget, unwindTarget } = invoke;
  const operands = invoke.operands.filter((operand) => operand.kind !== "block");
  const call = createInstruction("call", invoke.type, operands);
  copyCallSite(invoke, call, operands.length - 1 - invoke.argCount);
  call.debugRecords = invoke.debugRecords;
  invoke.debugRecords = [];
  call.insertBefore(invoke);
  invoke.replaceAndErase(call);
  appendJump(block, normalTarget, call.debugLoc);
  removeEdge(block, unwindTarget);
  return call;
}

/** Makes `call` unwind to `pad`, whose phis are the caller's business. */
export function callToInvoke(call: CallInst, pad: BasicBlock): InvokeInst {
  const block = call.block;
  const rest = splitBlock(call.next ?? block.terminator);
  const operands = [...call.operands.slice(0, -1), rest, pad, call.callee];
  const invoke = createInstruction("invoke", call.type, operands);
  copyCallSite(call, invoke, operands.length - 1 - call.argCount);
  block.terminator.erase();
  block.append(invoke);
  call.replaceAndErase(invoke);
  return invoke;
}

export const instructionsOf = (blocks: readonly BasicBlock[]): Instruction[] =>
  blocks.flatMap((block) => block.instructions);
