/**
 * Unrolls time loops whose buffers take turns, by swapping two pointers or by a subscript such as `t % 2`. After one
 * period each buffer is back in its first role, so in the unrolled loop every access has a fixed base and is affine.
 */
import { DominatorTree, type Loop, LoopInfo } from "../../analysis/index.ts";
import {
  type BasicBlock,
  type Instruction,
  type IRFunction,
  isBinary,
  isCast,
  isOpcode,
  type PhiInst,
  type Value,
} from "../../ir/index.ts";
import { Exits } from "../flow/exits.ts";
import { derived, modulusOf, stepsByOne } from "./counters.ts";
import { closeLoop, plainExit, unroll } from "./unroll.ts";

const MAX_PERIOD = 3;

/** After how many iterations a pointer phi has its own value again. */
function swapPeriod(phi: PhiInst, latch: BasicBlock): number {
  let value: Value = phi;
  for (let period = 1; period <= MAX_PERIOD && isOpcode(value, "phi") && value.block === phi.block; period++) {
    value = value.incomingValueFor(latch);
    if (value === phi) return period;
  }
  return 1;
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
