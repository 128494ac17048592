/** Unrolls a loop by a small factor, in a form that the modeller reads. */
import { type Loop, mayUnroll } from "../../analysis/index.ts";
import { type BasicBlock, type Instruction, isOpcode } from "../../ir/index.ts";
import { cloneBlocks, type ValueMap } from "../../transforms/edit/clone.ts";
import { prependPhi } from "../../transforms/edit/make.ts";
import { blockOfUse, removeTrivialPhis } from "../../transforms/edit/ssa.ts";
import type { Exits } from "../flow/exits.ts";
import { Extent, MAX_INSTRUCTIONS } from "../flow/extent.ts";
import { errorPaths } from "../flow/results.ts";
import { screen } from "../flow/screen.ts";
import { Rejection } from "../reasons.ts";

/** The loop's one exit, if it has a chance of being modelled and can be copied. */
export function plainExit(loop: Loop, exits: Exits, period: number): BasicBlock | undefined {
  if (!mayUnroll(loop)) return undefined;
  try {
    const extent = new Extent([loop], exits);
    screen(extent.instructions);
    const instructions = loop.blocks.flatMap((block) => block.instructions);
    const afterErrors = errorPaths(extent);
    const isUsedOnError = (value: Instruction): boolean =>
      value.uses.some((use) => afterErrors.has(blockOfUse(use) ?? loop.header));
    const isCopyable =
      instructions.length * period < MAX_INSTRUCTIONS && instructions.every((value) => !isUsedOnError(value));
    // Each copy would test for equality only every other value.
    const testsEquality = extent.tests(loop).some(({ terminator }) => {
      const test = terminator.operand(0);
      return isOpcode(test, "icmp") && (test.predicate === "eq" || test.predicate === "ne");
    });
    return isCopyable && !testsEquality ? extent.exit : undefined;
  } catch (thrown) {
    if (thrown instanceof Rejection) return undefined;
    throw thrown;
  }
}

/** Makes all that is used after the loop pass through a phi of its exit. */
export function closeLoop(loop: Loop, exit: BasicBlock): void {
  for (const value of loop.blocks.flatMap((block) => block.instructions)) {
    const later = value.uses.filter((use) => !loop.contains(blockOfUse(use)));
    if (later.length === 0) continue;
    const phi = prependPhi(exit, value.type, value.name);
    for (const from of exit.predecessors) phi.addIncoming(value, from);
    for (const use of later) use.set(phi);
  }
}

/** Each copy keeps the loop's tests, so the trip count need not be a multiple of the period. */
export function unroll(loop: Loop, period: number): void {
  const { header, blocks } = loop;
  const latch = loop.latch() ?? header;
  const phis = header.phis;
  const leaving = loop
    .exitBlocks()
    .flatMap((exit) => exit.phis)
    .map((phi) => ({ phi, entries: phi.incoming.filter(({ block }) => loop.contains(block)) }));
  // Alias scopes speak of one iteration, and would now span several.
  for (const access of blocks.flatMap((block) => block.instructions))
    for (const name of ["alias.scope", "noalias"]) access.setMetadata(name, null);
  const copies = Array.from({ length: period - 1 }, () => {
    const map: ValueMap = new Map();
    const copied = cloneBlocks(blocks, header.fn, map);
    const blockFor = (block: BasicBlock): BasicBlock => copied[blocks.indexOf(block)];
    for (const { phi, entries } of leaving)
      for (const { value, block } of entries) phi.addIncoming(map.get(value) ?? value, blockFor(block));
    return { header: blockFor(header), latch: blockFor(latch) };
  });
  const chain = [{ header, latch }, ...copies];
  const carried = chain.map((copy) => copy.header.phis.map((phi) => phi.incomingValueFor(copy.latch)));
  for (const [at, copy] of chain.entries()) {
    const next = chain[(at + 1) % period];
    copy.latch.terminator.replaceOperand(copy.header, next.header);
    for (const [position, phi] of next.header.phis.entries()) {
      for (const { block } of phi.incoming) if (next.header !== header || block === latch) phi.removeIncoming(block);
      phi.addIncoming(carried[at][position], copy.latch);
    }
  }
  removeTrivialPhis([...copies.flatMap((copy) => copy.header.phis), ...phis]);
}
