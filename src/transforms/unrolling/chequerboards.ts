/** Finds the loops over a chequerboard. Unrolled by two, each copy of the body has one colour, and affine bounds. */
import type { Loop, LoopInfo } from "../../analysis/index.ts";
import { type Instruction, isBinary, isCast } from "../../ir/index.ts";
import { derived, MAX_CHAIN, modulusOf, stepsByOne } from "./counters.ts";

/** Each loop of a chequerboard doubles the code. Three dimensions and the colour make four. */
const MAX_CHEQUERED = 4;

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

export function chequeredLoops(loops: LoopInfo): Set<Loop> {
  const parities = loops.fn.instructions.filter((instruction) => modulusOf(instruction) === 2);
  return new Set(parities.flatMap((parity) => chequeredBy(parity, loops)));
}
