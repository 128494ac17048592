/** Tells the edges that a loop is meant to take from those that report an error or give up early. */

import { alwaysContinues, type Loop, type LoopInfo, ModRef, memoryEffect } from "../../analysis/index.ts";
import { type BasicBlock, type Instruction, isCallLike } from "../../ir/index.ts";
import { UNEXPECTED } from "../../transforms/canonical/callbacks.ts";
import { isUnusualVersion } from "../values/descriptors.ts";

/** How far a failure may be from its `abort` or `throw`. */
const MAX_ERROR_BLOCKS = 8;

function onlyComputes(call: Instruction): boolean {
  return memoryEffect(call) === ModRef.none && alwaysContinues(call);
}

function calls(block: BasicBlock, attribute: string): boolean {
  for (let at = block.first; at !== null; at = at.next)
    if (isCallLike(at) && (at.hasAttribute(attribute) || at.attributes.get(attribute) !== null) && !onlyComputes(at))
      return true;
  return false;
}

function isErrorBlock(start: BasicBlock): boolean {
  if (calls(start, "cold") || calls(start, UNEXPECTED) || isUnusualVersion(start)) return true;
  let block: BasicBlock | null = start;
  for (let steps = 0; block !== null && steps < MAX_ERROR_BLOCKS; steps++) {
    const last: BasicBlock["terminator"] = block.terminator;
    if (last.opcode === "unreachable" || calls(block, "noreturn")) return true;
    block = last.opcode === "invoke" ? last.normalTarget : block.singleSuccessor;
  }
  return false;
}

export class Exits {
  private readonly expected = new Map<BasicBlock, readonly BasicBlock[]>();
  private readonly ends = new Map<Loop, BasicBlock | undefined>();
  private readonly errors = new Map<BasicBlock, boolean>();

  constructor(readonly loops: LoopInfo) {}

  isError(block: BasicBlock): boolean {
    if (!this.errors.has(block)) this.errors.set(block, isErrorBlock(block));
    return this.errors.get(block) ?? false;
  }

  /** Where the loop goes when it has run its course: the exit of its header, else of its latch, else its first. */
  endOf(loop: Loop): BasicBlock | undefined {
    if (!this.ends.has(loop)) {
      const own = loop.blocks.filter(
        (block) => this.loops.loopOf(block) === loop && block.terminator.opcode !== "invoke",
      );
      const targets = [loop.header, ...loop.latches(), ...own]
        .filter((block) => own.includes(block))
        .flatMap((block) => block.successors.filter((to) => !loop.contains(to)));
      this.ends.set(
        loop,
        targets.find((to) => !this.isError(to) && this.loops.loopOf(to) === loop.parent) ?? targets[0],
      );
    }
    return this.ends.get(loop);
  }

  /** The successors of `block`, each once, but for those that the run-time check rules out. */
  successors(block: BasicBlock): readonly BasicBlock[] {
    let expected = this.expected.get(block);
    if (expected === undefined) {
      const loop = this.loops.loopOf(block);
      const all = [...new Set(block.successors)];
      const end = loop === null ? undefined : this.endOf(loop);
      expected = all.filter(
        (to) => to === end || ((loop?.contains(to) ?? true) && (all.length === 1 || !this.isError(to))),
      );
      if (expected.length === 0) expected = all;
      this.expected.set(block, expected);
    }
    return expected;
  }
}
