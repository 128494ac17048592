/** Takes out of a loop the loads that each lane would otherwise repeat, under a mask, in every iteration. */
import { hasSideEffects, type Loop } from "../../analysis/index.ts";
import { type BasicBlock, constZero, type Instruction, IRBuilder } from "../../ir/index.ts";
import { copyAsEnteredFrom } from "../../transforms/edit/clone.ts";
import { splitEdge } from "../../transforms/edit/split.ts";
import { takesAnyOperands } from "../flow/screen.ts";
import type { Shapes } from "./shapes.ts";

/**
 * The loads of a loop that give each lane a value of its own, the same in all iterations. Each is sure to run once the
 * header's test has passed, and reads nothing that the twin writes, or the run-time check would fail.
 */
export function hoistableLoads(loop: Loop, shapes: Shapes): Instruction[] {
  const { header } = loop;
  const { dominators } = shapes.exits.loops;
  if (header.terminator.opcode !== "br" || header.instructions.some(hasSideEffects)) return [];
  const ends = [...loop.latches(), ...loop.exitingBlocks().filter((block) => block !== header)];
  const isFixed = (part: Instruction): boolean =>
    part.opcode !== "phi" && part.opcode !== "load" && part.opcode !== "call" && takesAnyOperands(part);
  return loop.blocks
    .filter((block) => ends.every((end) => dominators.dominates(block, end)))
    .flatMap(({ instructions }) => instructions)
    .filter(
      (load) =>
        load.opcode === "load" &&
        shapes.loopOf(load) === loop &&
        shapes.varies(load.pointer) &&
        !shapes.isWritten(load.pointer) &&
        shapes.sliceOf(load.pointer, loop).every(isFixed),
    );
}

/** Returns whether there were any. It leaves `shapes` and its loops stale. */
export function hoistLoads(loop: Loop, shapes: Shapes): boolean {
  const loads = hoistableLoads(loop, shapes);
  const { header } = loop;
  const preheader = loop.preheader();
  if (loads.length === 0 || preheader === null) return false;
  const needed = new Set(loads.flatMap((load) => shapes.sliceOf(load, loop)));
  const inOrder = loop.blocks.flatMap(({ instructions }) => instructions.filter((part) => needed.has(part)));
  const entry = splitEdge(preheader, header, "hoisted");
  const [test, loading] = ["first", "loading"].map((name) => header.fn.addBlock(name, entry));
  preheader.terminator.replaceOperand(entry, test);
  const first = copyAsEnteredFrom(entry, header, test);
  const branch = header.terminator;
  const builder = new IRBuilder(test);
  builder.debugLoc = branch.debugLoc;
  const isTested = loop.isExiting(header);
  if (isTested) {
    const [whenTrue, whenFalse] = header.successors.map((to): BasicBlock => (loop.contains(to) ? loading : entry));
    builder.condBr(first.get(branch.operand(0)) ?? branch.operand(0), whenTrue, whenFalse);
  } else builder.br(loading);
  const copies = new Map(inOrder.map((part) => [part, builder.atEnd(loading).insert(part.clone())]));
  for (const copy of copies.values()) copy.remap((value) => copies.get(value as Instruction));
  builder.br(entry);
  for (const load of loads) {
    // One in the header has run before its test.
    const skipped = isTested ? [{ value: first.get(load) ?? constZero(load.type), block: test }] : [];
    const incoming = [{ value: copies.get(load) as Instruction, block: loading }, ...skipped];
    load.replaceAndErase(builder.atStart(entry).phi(load.type, incoming, load.name));
  }
  return true;
}
