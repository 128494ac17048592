/** Replaces one call by a copy of its callee's body. */

import { mayThrow } from "../../analysis/index.ts";
import {
  type AllocaInst,
  type BasicBlock,
  type CallInst,
  constInt,
  constPoison,
  type Instruction,
  type InvokeInst,
  IRBuilder,
  type IRFunction,
  i64,
  type LandingPadInst,
  stringAttribute,
  type Value,
} from "../../ir/index.ts";
import { absorbSuccessor, addEdgeLike, callToInvoke, instructionsOf, invokeToCall } from "./cfg.ts";
import { cloneBlocks, cloneInstruction, type ValueMap } from "./clone.ts";
import type { InlineSite } from "./inline-legality.ts";
import { hasTooManyRecords, InlinedMetadata } from "./inline-metadata.ts";
import { appendJump, insertSlot, prependPhi, suffixed } from "./make.ts";
import { isLifetimeMarker } from "./slots.ts";
import { splitBlock, splitEdge } from "./split.ts";

/**
 * `body` is the callee or a working copy of it. `inlinableCallee` and `hasInlinableBody` must have allowed the call.
 * Blocks that only unwinding led to may become unreachable.
 */
export function inlineCall(site: InlineSite, body: IRFunction): void {
  mergeAttributes(site.fn, body);
  const unwinds = site.opcode === "invoke" && !site.hasAttribute("nounwind") && body.instructions.some(mayUnwind);
  const call = site.opcode === "invoke" && !unwinds ? invokeToCall(site) : site;
  const metadata = new InlinedMetadata(call, body.subprogram !== null, hasTooManyRecords(body));
  const map: ValueMap = new Map();
  const byValue = bindArguments(call, body, map);
  const inPlace = call.opcode === "call" && body.blockCount === 1 && body.entry.terminator.opcode === "ret";
  const blocks = inPlace ? [] : cloneBlocks(body.blocks, call.fn, map, call.block.next);
  const copies = inPlace ? cloneBefore(call, body.entry, map) : instructionsOf(blocks);

  for (const copy of copies) {
    metadata.update(copy);
    if (copy.opcode === "call" && copy.tail === "tail") copy.tail = null;
    if (copy.opcode === "alloca") call.fn.entry.insert(copy, call.fn.entry.first);
  }
  const returns = copies.filter((copy) => copy.opcode === "ret");
  const unmarked = copies.filter(
    (copy): copy is AllocaInst => copy.opcode === "alloca" && !copy.users.some(isLifetimeMarker),
  );
  const start = copies.find((copy) => copy.opcode !== "alloca" && !copy.erased) ?? copies[0];
  const earlierRecords = call.debugRecords;
  call.debugRecords = [];
  start.debugRecords = [...earlierRecords, ...start.debugRecords];
  for (const slot of unmarked) new IRBuilder(start).lifetime("start", slot);
  for (const slot of [...byValue, ...unmarked]) for (const exit of returns) new IRBuilder(exit).lifetime("end", slot);

  if (call.opcode === "invoke") forwardUnwinding(call, copies);
  if (inPlace) {
    if (call.hasUses) call.replaceAllUsesWith(returns[0].operand(0));
    returns[0].erase();
    call.erase();
  } else connect(call, blocks[0], returns);
}

function mayUnwind(instruction: Instruction): boolean {
  return instruction.opcode === "landingpad" || mayThrow(instruction);
}

function mergeAttributes(caller: IRFunction, callee: IRFunction): void {
  if (caller.personality === null) caller.personality = callee.personality;
  if (callee.blockCount > 1 && !callee.attributes.has("mustprogress"))
    caller.attributes = caller.attributes.without("mustprogress");
  const name = "min-legal-vector-width";
  const [own, needed] = [caller, callee].map((fn) => fn.attributes.string(name));
  if (needed === null) caller.attributes = caller.attributes.without(name);
  else if (own !== null && Number(own) < Number(needed))
    caller.attributes = caller.attributes.with(stringAttribute(name, needed));
}

/** Maps the parameters to the arguments, or to fresh copies of those passed `byval`, which it returns. */
function bindArguments(call: InlineSite, body: IRFunction, map: ValueMap): AllocaInst[] {
  const slots: AllocaInst[] = [];
  for (const { index, attributes } of body.args) {
    const type = attributes.type("byval") ?? call.paramAttributes[index]?.type("byval") ?? null;
    let value: Value = call.operand(index);
    if (type !== null) {
      const name = suffixed(body.args[index].name, "byval");
      const slot = insertSlot(call.fn.entry.first ?? call, type, name, attributes.integer("align") ?? 1);
      new IRBuilder(call).lifetime("start", slot);
      new IRBuilder(call).memcpy(slot, value, constInt(i64, call.fn.module.dataLayout.allocSize(type)));
      slots.push(slot);
      value = slot;
    }
    map.set(body.args[index], value);
  }
  return slots;
}

function cloneBefore(position: Instruction, block: BasicBlock, map: ValueMap): Instruction[] {
  const lookUp = (value: Value): Value | undefined => map.get(value);
  const copies = block.instructions.map((instruction) => cloneInstruction(instruction, map));
  for (const copy of copies) {
    copy.remap(lookUp);
    copy.insertBefore(position);
  }
  return copies;
}

/** Sends what the body throws, or fails to catch, to the landing pad of `invoke`. */
function forwardUnwinding(invoke: InvokeInst, copies: readonly Instruction[]): void {
  const padBlock = invoke.unwindTarget;
  const pad = padBlock.firstNonPhi as LandingPadInst;
  const invokes: InvokeInst[] = [];
  // From the end, so that each split moves only the instructions up to the next call.
  for (const copy of copies.toReversed()) {
    if (copy.opcode === "landingpad") {
      for (const clause of pad.operands) copy.appendOperand(clause);
      copy.flags |= pad.flags;
    } else if (copy.opcode === "call" && !copy.erased && canBeInvoked(copy)) invokes.push(callToInvoke(copy, padBlock));
  }
  for (const inner of invokes) addEdgeLike(inner.block, padBlock, invoke.block);

  const resumes = copies.filter((copy) => copy.opcode === "resume");
  if (resumes.length === 0) return;
  const handler = splitBlock(pad.next ?? padBlock.terminator, suffixed(padBlock.name, "body"));
  const joins = [...padBlock.phis, pad].map((value) => {
    const phi = prependPhi(handler, value.type, value.name);
    value.replaceAllUsesWith(phi);
    phi.addIncoming(value, padBlock);
    return [phi, value] as const;
  });
  for (const [phi, value] of joins)
    for (const resume of resumes)
      phi.addIncoming(value.opcode === "phi" ? value.incomingValueFor(invoke.block) : resume.value, resume.block);
  for (const resume of resumes) replaceByJump(resume, handler);
}

function canBeInvoked(call: CallInst): boolean {
  if (call.callee.kind === "asm") return call.callee.options.includes("unwind");
  return call.intrinsic === null && mayThrow(call);
}

function replaceByJump(terminator: Instruction, target: BasicBlock): void {
  const block = terminator.block;
  terminator.erase();
  appendJump(block, target, terminator.debugLoc);
}

/** Replaces the call by a jump to `entry`, and the returns by jumps to what follows the call. */
function connect(site: InlineSite, entry: BasicBlock, returns: readonly Instruction[]): void {
  const head = site.block;
  if (site.opcode === "invoke") splitEdge(head, site.normalTarget);
  const call = site.opcode === "invoke" ? invokeToCall(site) : site;
  const rest = splitBlock(call.next ?? head.terminator);
  if (returns.length > 0) rest.insertAfter(returns[returns.length - 1].block);
  if (call.hasUses && returns.length > 1) {
    const result = prependPhi(rest, call.type, call.name);
    for (const exit of returns) result.addIncoming(exit.operand(0), exit.block);
    call.replaceAllUsesWith(result);
  } else if (call.hasUses) call.replaceAllUsesWith(returns[0]?.operand(0) ?? constPoison(call.type));
  for (const exit of returns) replaceByJump(exit, rest);
  head.terminator.replaceOperand(rest, entry);
  call.erase();
  absorbSuccessor(head);
}
