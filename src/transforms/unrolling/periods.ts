/**
 * Finds time loops whose buffers take turns, by swapping two pointers or by a subscript such as `t % 2`. After one
 * period each buffer is back in its first role, so in the unrolled loop every access has a fixed base and is affine.
 */
import type { Loop, LoopInfo } from "../../analysis/index.ts";
import {
  type BasicBlock,
  type Instruction,
  isBinary,
  isCast,
  isOpcode,
  type PhiInst,
  type Value,
} from "../../ir/index.ts";
import { isSearch } from "../canonical/searches.ts";
import { callsOnlyArithmetic } from "../canonical/summaries.ts";
import { chequeredLoops } from "./chequerboards.ts";
import { derived, modulusOf, stepsByOne } from "./counters.ts";
import type { Unrolling } from "./unroll.ts";

const MAX_PERIOD = 3;

/** After how many iterations a pointer phi has its own value again. */
export function swapPeriod(phi: PhiInst, latch: BasicBlock): number {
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

/** Whether the unrolled loop has a chance of being modelled. */
function isPromising(loop: Loop): boolean {
  // Each copy would test for equality only every other value.
  const testsEquality = (loop.isRotated() ? loop.latches() : [loop.header]).some(({ terminator }) => {
    const test = terminator.operand(0);
    return isOpcode(test, "icmp") && (test.predicate === "eq" || test.predicate === "ne");
  });
  return !testsEquality && !loop.preorder().some(isSearch) && callsOnlyArithmetic(loop);
}

/** These loops, and those over a chequerboard, which have a period of two. All must be in `loop-simplify` form. */
export function periodicLoops(loops: LoopInfo): Unrolling[] {
  const chequered = chequeredLoops(loops);
  let outermost: Loop | undefined;
  return loops.preorder().flatMap((loop) => {
    const period = outermost?.contains(loop) ? 1 : periodOf(loop);
    const factor = chequered.has(loop) && period !== 2 ? 2 * period : period;
    if (factor === 1 || !isPromising(loop)) return [];
    if (period > 1) outermost = loop;
    return [{ loop, factor }];
  });
}
