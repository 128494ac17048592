/**
 * Nests that `push` their results onto a `Vec`. Between two growths of the vector, a push is a store at a place that
 * steps with the counters. So one iteration runs as written, and grows the vector if it must. Then a copy of the nest
 * runs a batch of as many iterations as there is room for, with the length in a variable, and so on by turns. The
 * vector grows when and as it would have.
 */

import { DominatorTree, type Loop, LoopInfo, predecessorsOf } from "../../analysis/index.ts";
import {
  constInt,
  constZero,
  type Instruction,
  IRBuilder,
  type IRFunction,
  i8,
  isOpcode,
  type LoadInst,
  stringAttribute,
  type Value,
} from "../../ir/index.ts";
import { preorder } from "../../support/graph/traversal.ts";
import { constantOffset, constantStep } from "../edit/address.ts";
import { instructionsOf, removeEdge } from "../edit/cfg.ts";
import { inlineCall } from "../edit/inline-call.ts";
import { hasInlinableBody, type InlineSite, inlinableCallee, isInlineSite } from "../edit/inline-legality.ts";
import { insertSlot, prependPhi } from "../edit/make.ts";
import { isLifetimeMarker } from "../edit/slots.ts";
import { isPadBlock, splitEdge } from "../edit/split.ts";
import { WorkingCopy } from "../edit/working-copy.ts";
import { closeValues } from "../lcssa.ts";
import { simplifyLoops } from "../loop-simplify.ts";
import { copiesOf } from "../unrolling/unroll.ts";
import { UNEXPECTED } from "./callbacks.ts";
import { asWhileLoop, type WhileLoop } from "./iterators.ts";
import { BATCH_SIZE, BATCHED, isPush, type PushParts, partsOfPush } from "./push-calls.ts";
import { callsOnlyArithmetic } from "./summaries.ts";

/** Whether the nest can reach the vector only through `push` and plain loads. What was lent to a call has been given back. */
function isPrivate(push: InlineSite, nest: Loop): boolean {
  const { dataLayout } = push.fn.module;
  const { base } = constantOffset(push.operand(0), dataLayout);
  if (!isOpcode(base, "alloca") && !(base.kind === "argument" && base.attributes.has("noalias"))) return false;
  const earlier = new Set(preorder([nest.header], predecessorsOf));
  const addresses = new Set<Value>([base]);
  for (const address of addresses)
    for (const { user, index } of address.uses) {
      if (user.kind !== "instruction") return false;
      if (constantStep(user, dataLayout) !== null) addresses.add(user);
      else if (user === push || user.opcode === "load" || !earlier.has(user.block)) continue;
      else if (nest.contains(user)) return false;
      else if (!isInlineSite(user)) {
        if (user.opcode !== "store" || index === 0) return false;
      } else if (user.intrinsic !== "memcpy" && !isLifetimeMarker(user)) {
        if (!["noalias", "sret"].some((name) => user.paramAttributes[index]?.has(name))) return false;
      }
    }
  return true;
}

/** The outermost nest that makes this push, and no other, in every iteration. */
function nestAround(push: InlineSite, loops: LoopInfo): WhileLoop | undefined {
  let found: WhileLoop | undefined;
  let inner = push.block;
  for (let nest = loops.loopOf(inner); nest !== null; inner = nest.header, nest = nest.parent) {
    const shape = asWhileLoop(nest);
    const isAlone = instructionsOf(nest.blocks).every((at) => at === push || !(isPush(at) || at.opcode === "invoke"));
    if (!shape || !isAlone || !loops.dominators.dominates(inner, shape.latch)) break;
    if (!nest.isInvariant(push.operand(0)) || !callsOnlyArithmetic(nest) || !isPrivate(push, nest)) break;
    if (!nest.isInnermost) found = shape;
  }
  return found;
}

function addBatches({ loop, test, exit, latch }: WhileLoop, push: InlineSite, parts: PushParts): void {
  const { header, blocks } = loop;
  const { fn } = header;
  const { dataLayout } = fn.module;
  const size = dataLayout.intPtrType();
  const field = (builder: IRBuilder, offset: number): Value => builder.gep(i8, push.operand(0), [offset]);
  const read = (builder: IRBuilder, offset: number): LoadInst => builder.load(size, field(builder, offset));
  const [batch] = copiesOf(loop, 1);
  const copyOf = <T extends Value>(value: T): T => batch.map.get(value) as T;

  // The iteration as written shows how many pushes one makes. Should the next ones make more, they grow the vector.
  const before = read(new IRBuilder(test), parts.length);
  const start = splitEdge(latch, header);
  const builder = new IRBuilder(start.terminator);
  const [length, one] = [read(builder, parts.length), constInt(size, 1)];
  const each = builder.intrinsic("umax", [size], [builder.sub(length, before), one]);
  const fitting = builder.udiv(builder.sub(read(builder, parts.capacity), length), each, BATCH_SIZE);
  const count = insertSlot(fn.entry.instructions[0], size, "len", 1);
  builder.store(length, count);
  start.terminator.replaceOperand(header, batch.header);

  for (const phi of header.phis) {
    const copy = copyOf(phi);
    copy.removeIncoming(copy.incomingBlocks[0] === batch.latch ? 1 : 0);
    copy.addIncoming(phi.incomingValueFor(start), start);
    phi.removeIncoming(start);
    phi.addIncoming(copy, batch.header);
  }
  const done = prependPhi(batch.header, size, "");
  const ending = new IRBuilder(copyOf(test));
  done.addIncoming(constZero(size), start);
  done.addIncoming(ending.add(done, one), batch.latch);
  const leavesIfTrue = exit === test.trueTarget;
  const room = ending.icmp(leavesIfTrue ? "uge" : "ult", done, fitting);
  copyOf(test).setOperand(0, ending.binary(leavesIfTrue ? "or" : "and", copyOf(test).operand(0), room));
  // The header as written only computes, so it can make the last test again.
  removeEdge(batch.header, exit);
  copyOf(test).replaceOperand(exit, header);

  const save = (position: Instruction): void => {
    const saving = new IRBuilder(position);
    saving.store(saving.load(size, count), field(saving, parts.length));
  };
  const copies = blocks.map(copyOf);
  // Only growing unwinds, and the length is saved before that.
  for (const block of copies)
    for (const target of new Set(block.successors))
      if (!copies.includes(target) && !isPadBlock(target)) save(splitEdge(block, target).terminator);
  const known = new Set(fn.instructions.filter((at) => !copies.includes(at.block)));
  // The model rules an inequality out, and the length never exceeds the capacity.
  parts.isFull.predicate = "uge";
  parts.grow.attributes = parts.grow.attributes.with(stringAttribute(UNEXPECTED));
  inlineCall(copyOf(push), parts.grow.fn);
  const vector = constantOffset(push.operand(0), dataLayout);
  for (const at of fn.instructions.filter((at) => !known.has(at))) {
    if (at.opcode === "load" || at.opcode === "store") {
      const { base, offset } = constantOffset(at.pointer, dataLayout);
      if (base === vector.base && offset === vector.offset + parts.length) at.pointer = count;
    } else if (isInlineSite(at) && at.callee === parts.grow.callee) save(at);
  }
  push.attributes = push.attributes.with(stringAttribute(BATCHED));
}

/** Returns how many nests have got batches. Their lengths are left in slots. */
export function batchPushes(fn: IRFunction, tidy: (helper: IRFunction) => void): number {
  let count = 0;
  for (const push of fn.instructions.filter(isInlineSite).filter(isPush)) {
    const loops = new LoopInfo(new DominatorTree(fn));
    simplifyLoops(fn, loops);
    const [nest, callee] = [nestAround(push, loops), inlinableCallee(push)];
    if (nest === undefined || callee === null || !hasInlinableBody(callee)) continue;
    const body = new WorkingCopy(callee, false);
    tidy(body.fn);
    const parts = partsOfPush(body.fn);
    if (parts !== undefined) {
      closeValues(instructionsOf(nest.loop.blocks), loops);
      addBatches(nest, push, parts);
      count++;
    }
    body.discard();
  }
  return count;
}
