/**
 * Unrolls time loops whose buffers take turns, by swapping two pointers or by a subscript such as `t % 2`. After one
 * period each buffer is back in its first role, so in the unrolled loop every access has a fixed base and is affine.
 */
import { DominatorTree, type Loop, LoopInfo } from "../analysis/index.ts";
import {
  type BasicBlock,
  type Instruction,
  type IRFunction,
  isBinary,
  isCast,
  isOpcode,
  type PhiInst,
  type Value,
} from "../ir/index.ts";
import { cloneBlocks, type ValueMap } from "../transforms/edit/clone.ts";
import { prependPhi } from "../transforms/edit/make.ts";
import { blockOfUse, removeTrivialPhis } from "../transforms/edit/ssa.ts";
import { Exits } from "./flow/exits.ts";
import { Extent, MAX_INSTRUCTIONS } from "./flow/extent.ts";
import { errorPaths } from "./flow/results.ts";
import { screen } from "./flow/screen.ts";
import { Rejection } from "./reasons.ts";

const MAX_PERIOD = 3;
/** How many instructions may lie between a counter and its remainder, and between that and an address. */
const MAX_CHAIN = 16;

/** After how many iterations a pointer phi has its own value again. */
function swapPeriod(phi: PhiInst, latch: BasicBlock): number {
  let value: Value = phi;
  for (let period = 1; period <= MAX_PERIOD && isOpcode(value, "phi") && value.block === phi.block; period++) {
    value = value.incomingValueFor(latch);
    if (value === phi) return period;
  }
  return 1;
}

/** `start` and what is computed from it alone, or with `isLink`, from it and anything else. */
function derived(start: Instruction, isLink: (user: Instruction) => boolean): Instruction[] {
  const found = new Set([start]);
  for (const value of found)
    for (const user of value.instructionUsers) if (isLink(user) && found.size < MAX_CHAIN) found.add(user);
  return [...found];
}

/** The modulus, if a counter that steps by one picks a buffer by its remainder. */
function remainderPeriod(phi: PhiInst, latch: BasicBlock): number {
  const next = phi.incomingValueFor(latch);
  if (!isOpcode(next, "add") || next.lhs !== phi || next.rhs.kind !== "int" || !next.rhs.isOne) return 1;
  const shifted = derived(
    phi,
    (user) => isCast(user) || ((user.opcode === "add" || user.opcode === "sub") && user.rhs.kind === "int"),
  );
  const picksBuffer = (remainder: Instruction): boolean =>
    derived(
      remainder,
      (user) => isCast(user) || isBinary(user) || ["icmp", "select", "getelementptr"].includes(user.opcode),
    ).some(({ type }) => type.kind === "ptr");
  for (const user of shifted.flatMap((value) => value.instructionUsers)) {
    const by = isBinary(user) && user.rhs.kind === "int" ? user.rhs.number : 0;
    const period = user.opcode === "and" && by === 1 ? 2 : user.opcode.endsWith("rem") ? by : 0;
    if (period >= 2 && period <= MAX_PERIOD && picksBuffer(user)) return period;
  }
  return 1;
}

function periodOf(loop: Loop): number {
  const latch = loop.latch();
  if (latch === null || loop.isInnermost || !loop.isSimplified()) return 1;
  return Math.max(
    1,
    ...loop.header.phis.map((phi) => (phi.type.kind === "ptr" ? swapPeriod(phi, latch) : remainderPeriod(phi, latch))),
  );
}

/** The loop's one exit, if it has a chance of being modelled and can be copied. */
function plainExit(loop: Loop, exits: Exits, period: number): BasicBlock | undefined {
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
function closeLoop(loop: Loop, exit: BasicBlock): void {
  for (const value of loop.blocks.flatMap((block) => block.instructions)) {
    const later = value.uses.filter((use) => !loop.contains(blockOfUse(use)));
    if (later.length === 0) continue;
    const phi = prependPhi(exit, value.type, value.name);
    for (const from of exit.predecessors) phi.addIncoming(value, from);
    for (const use of later) use.set(phi);
  }
}

/** Each copy keeps the loop's tests, so the trip count need not be a multiple of the period. */
function unroll(loop: Loop, period: number): void {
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

/** Says whether it changed anything. Loops must be in `loop-simplify` form, and stay so. */
export function unrollPeriods(fn: IRFunction): boolean {
  const exits = new Exits(new LoopInfo(new DominatorTree(fn)));
  // Only the outermost periodic loop of a nest is unrolled, so one analysis serves for them all.
  const chosen: { loop: Loop; exit: BasicBlock; period: number }[] = [];
  for (const loop of exits.loops.preorder()) {
    const period = chosen.at(-1)?.loop.contains(loop) ? 1 : periodOf(loop);
    const exit = period > 1 ? plainExit(loop, exits, period) : undefined;
    if (exit !== undefined) chosen.push({ loop, exit, period });
  }
  for (const { loop, exit } of chosen) closeLoop(loop, exit);
  for (const { loop, period } of chosen) unroll(loop, period);
  return chosen.length > 0;
}
