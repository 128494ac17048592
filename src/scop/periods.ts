/**
 * Unrolls time loops whose buffers take turns, by swapping two pointers or by a subscript such as `t % 2`. After one
 * period each buffer is back in its first role, so in the unrolled loop every access has a fixed base and is affine.
 * The loops over a chequerboard are unrolled too, which gives each copy of the body one colour.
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
/** Each loop of a chequerboard doubles the code. Three dimensions and the colour make four. */
const MAX_CHEQUERED = 4;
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

function stepsByOne(phi: PhiInst, latch: BasicBlock): boolean {
  const next = phi.incomingValueFor(latch);
  return isOpcode(next, "add") && next.lhs === phi && next.rhs.kind === "int" && next.rhs.isOne;
}

/** What an instruction takes the remainder by, or 0. */
export function modulusOf(instruction: Instruction): number {
  const by = isBinary(instruction) && instruction.rhs.kind === "int" ? instruction.rhs.number : 0;
  return instruction.opcode === "and" && by === 1 ? 2 : instruction.opcode.endsWith("rem") ? by : 0;
}

/** The modulus, if a counter that steps by one picks a buffer by its remainder. */
function remainderPeriod(phi: PhiInst, latch: BasicBlock): number {
  if (!stepsByOne(phi, latch)) return 1;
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
    const period = modulusOf(user);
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

/** The loops whose counters add up to a parity that starts an inner loop, or that a branch on a grid tests. */
function chequeredBy(parity: Instruction, loops: LoopInfo): Loop[] {
  const terms = new Set([parity.operand(0)]);
  const summed: Loop[] = [];
  for (const term of terms) {
    if (term.kind !== "instruction") continue;
    const loop = loops.loopOf(term.block);
    const latch = loop?.header === term.block && loop.isSimplified() ? loop.latch() : null;
    if (loop && latch && term.opcode === "phi" && stepsByOne(term, latch)) summed.push(loop);
    else if (terms.size < MAX_CHAIN && (isCast(term) || term.opcode === "add" || term.opcode === "sub"))
      for (const operand of term.operands) terms.add(operand);
    else if (loop) return [];
  }
  const users = derived(parity, (user) => isCast(user) || isBinary(user) || ["icmp", "select"].includes(user.opcode));
  const steers = users
    .flatMap((value) => value.instructionUsers)
    .some(({ opcode, block }) =>
      opcode === "phi"
        ? loops.loopOf(block)?.header === block && !loops.loopOf(block)?.contains(parity)
        : opcode === "br" && summed.length > 1,
    );
  return steers && summed.length <= MAX_CHEQUERED ? summed : [];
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

function unrollChequerboards(fn: IRFunction): boolean {
  const parities = fn.blocks.flatMap((block) => block.instructions.filter((one) => modulusOf(one) === 2));
  if (parities.length === 0) return false;
  const first = new LoopInfo(new DominatorTree(fn));
  const boards = new Set(parities.flatMap((parity) => chequeredBy(parity, first)));
  // The deepest go first, so that the copies of an outer loop hold unrolled ones.
  const depths = [...new Set([...boards].map(({ depth }) => depth))].sort((a, b) => b - a);
  let changed = false;
  for (const depth of depths) {
    const exits = new Exits(new LoopInfo(new DominatorTree(fn)));
    const chosen = [...boards].flatMap((board) => {
      const loop = board.depth === depth ? exits.loops.loopOf(board.header) : null;
      const exit = loop ? plainExit(loop, exits, 2) : undefined;
      return loop && exit ? [{ loop, exit }] : [];
    });
    for (const { loop, exit } of chosen) closeLoop(loop, exit);
    for (const { loop } of chosen) unroll(loop, 2);
    changed ||= chosen.length > 0;
  }
  return changed;
}

/** Says whether it changed anything. Loops must be in `loop-simplify` form, and stay so. */
export function unrollPeriods(fn: IRFunction): boolean {
  const hadBoards = unrollChequerboards(fn);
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
  return hadBoards || chosen.length > 0;
}
