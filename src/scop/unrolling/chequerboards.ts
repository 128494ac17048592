/** Unrolls the loops over a chequerboard by two. Each copy of the body then has one colour, and affine bounds. */
import { DominatorTree, type Loop, LoopInfo } from "../../analysis/index.ts";
import { type Instruction, type IRFunction, isBinary, isCast } from "../../ir/index.ts";
import { Exits } from "../flow/exits.ts";
import { derived, MAX_CHAIN, modulusOf, stepsByOne } from "./counters.ts";
import { closeLoop, plainExit, unroll } from "./unroll.ts";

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

/** Says whether it changed anything. */
export function unrollChequerboards(fn: IRFunction): boolean {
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
