/** The one unroller. The other files of this folder choose the loops that the model needs unrolled. */

import { DominatorTree, type Loop, LoopInfo, mayUnroll } from "../../analysis/index.ts";
import type { BasicBlock, IRFunction } from "../../ir/index.ts";
import { instructionsOf, keepOnlySuccessor, makeUnreachable } from "../edit/cfg.ts";
import { cloneBlocks, type ValueMap } from "../edit/clone.ts";
import { removeTrivialPhis } from "../edit/ssa.ts";
import { closeValues } from "../lcssa.ts";
import { simplifyLoop } from "../loop-simplify.ts";

export interface Unrolling {
  readonly loop: Loop;
  readonly factor: number;
  /** The header runs at most `factor` times, so that no loop need be left. */
  readonly isComplete?: boolean;
}

/** In instructions: as many as one model holds. */
const MAX_UNROLLED_SIZE = 2500;

/** `chosen` are loops of one analysis of `fn`. Returns how many were unrolled. Their tests are left to be folded. */
export function unrollLoops(fn: IRFunction, chosen: readonly Unrolling[]): number {
  let count = 0;
  // The deepest go first, so that the copies of an outer loop hold unrolled ones.
  for (const depth of new Set(chosen.map(({ loop }) => loop.depth).sort((a, b) => b - a))) {
    const loops = new LoopInfo(new DominatorTree(fn));
    const level = chosen.flatMap((unrolling) => {
      const loop = unrolling.loop.depth === depth ? loops.loopOf(unrolling.loop.header) : null;
      if (loop?.header !== unrolling.loop.header || !mayUnroll(loop)) return [];
      const size = loop.blocks.reduce((sum, block) => sum + block.instructions.length, 0);
      return size * unrolling.factor < MAX_UNROLLED_SIZE ? [{ ...unrolling, loop }] : [];
    });
    // Unrolling leaves the analyses stale, so all loops are prepared first.
    for (const { loop } of level) simplifyLoop(loop, loops);
    const ready = level.filter(({ loop }) => loop.isSimplified());
    closeValues(
      ready.flatMap(({ loop }) => instructionsOf(loop.blocks)),
      loops,
    );
    for (const unrolling of ready) unroll(unrolling);
    count += ready.length;
  }
  return count;
}

export interface LoopCopy {
  readonly header: BasicBlock;
  readonly latch: BasicBlock;
  readonly map: ValueMap;
}

/** Copies of a simplified, closed loop, which leave by its exits. Nothing enters them yet. */
export function copiesOf(loop: Loop, count: number): LoopCopy[] {
  const { header, blocks } = loop;
  const leaving = loop
    .exitBlocks()
    .flatMap((exit) => exit.phis)
    .map((phi) => ({ phi, entries: phi.incoming.filter(({ block }) => loop.contains(block)) }));
  // Alias scopes speak of one iteration, and would now span several.
  for (const access of instructionsOf(blocks))
    for (const name of ["alias.scope", "noalias"]) access.setMetadata(name, null);
  return Array.from({ length: count }, () => {
    const map: ValueMap = new Map();
    const copied = cloneBlocks(blocks, header.fn, map);
    const blockFor = (block: BasicBlock): BasicBlock => copied[blocks.indexOf(block)];
    for (const { phi, entries } of leaving)
      for (const { value, block } of entries) phi.addIncoming(map.get(value) ?? value, blockFor(block));
    return { header: blockFor(header), latch: blockFor(loop.latch() ?? header), map };
  });
}

/** Runs the first iteration before the loop, if the loop allows it. The analyses are stale afterwards. */
export function peelLoop(loop: Loop, loops: LoopInfo): boolean {
  simplifyLoop(loop, loops);
  const [{ header }, preheader] = [loop, loop.preheader()];
  if (preheader === null || !loop.isSimplified() || !mayUnroll(loop)) return false;
  closeValues(instructionsOf(loop.blocks), loops);
  const [first] = copiesOf(loop, 1);
  preheader.terminator.replaceOperand(header, first.header);
  first.latch.terminator.replaceOperand(first.header, header);
  first.latch.terminator.setMetadata("llvm.loop", null);
  const [own, copied] = [header.phis, first.header.phis];
  for (const [at, phi] of own.entries()) {
    phi.removeIncoming(preheader);
    phi.addIncoming(copied[at].incomingValueFor(first.latch), first.latch);
    copied[at].removeIncoming(first.latch);
  }
  removeTrivialPhis(copied);
  return true;
}

/** Each copy keeps the loop's tests, so the trip count need not be a multiple of the factor. */
function unroll({ loop, factor, isComplete }: Unrolling): void {
  const { header } = loop;
  const latch = loop.latch() ?? header;
  const copies = copiesOf(loop, factor - 1);
  const chain = [{ header, latch }, ...copies];
  const carried = chain.map((copy) => copy.header.phis.map((phi) => phi.incomingValueFor(copy.latch)));
  for (const [at, copy] of chain.entries()) {
    const next = chain[(at + 1) % factor];
    copy.latch.terminator.replaceOperand(copy.header, next.header);
    if (isComplete || next.header !== header) copy.latch.terminator.setMetadata("llvm.loop", null);
    for (const [position, phi] of next.header.phis.entries()) {
      for (const { block } of phi.incoming) if (next.header !== header || block === latch) phi.removeIncoming(block);
      phi.addIncoming(carried[at][position], copy.latch);
    }
  }
  if (isComplete) removeBackEdge(chain[factor - 1].latch, header);
  removeTrivialPhis([...copies, chain[0]].flatMap((copy) => copy.header.phis));
}

function removeBackEdge(latch: BasicBlock, header: BasicBlock): void {
  const exit = latch.successors.find((block) => block !== header);
  if (exit === undefined) makeUnreachable(latch.terminator);
  else keepOnlySuccessor(latch, exit);
}
