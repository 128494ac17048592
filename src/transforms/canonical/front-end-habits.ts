/** What clang leaves in loops for LLVM to fold, and that would keep a nest from a model, or be folded wrongly. */
import { DominatorTree, LoopInfo } from "../../analysis/index.ts";
import {
  type AllocaInst,
  type CallInst,
  constZero,
  type Instruction,
  IRBuilder,
  type IRFunction,
  isCallLike,
  isOpcode,
  type Value,
} from "../../ir/index.ts";
import { preorder } from "../../support/graph/traversal.ts";
import { mathFunctionOf, pinToCondition } from "../../target/library-calls.ts";
import { instructionsOf } from "../edit/cfg.ts";
import { slotSize } from "../edit/slots.ts";

/** The function's frame holds all of these at once, which the original's did not. */
const MAX_ARRAY_BYTES = 16384;

const isCallOf = (value: Value, intrinsic: string): boolean => isOpcode(value, "call") && value.intrinsic === intrinsic;

/** The `stackrestore` calls that end a slot's life, if one of them comes before the slot is made again. */
function endsOf(slot: AllocaInst): Instruction[] | undefined {
  let save = slot.previous;
  while (save !== null && !isCallOf(save, "stacksave")) save = save.previous;
  const ends = save?.instructionUsers ?? [];
  const ending = new Set(ends.map(({ block }) => block));
  if (ends.length === 0 || ends.some((end) => end.block === slot.block && end.comesBefore(slot))) return undefined;
  const onward = (block: typeof slot.block): (typeof block)[] => (ending.has(block) ? [] : [...block.successors]);
  return preorder(onward(slot.block), onward).includes(slot.block) ? undefined : ends;
}

/**
 * In C, `float sums[n]` is a variable-length array even if `n` is a `const int`. In a loop, where it would keep the nest
 * from a model, it becomes an ordinary slot.
 */
export function fixArrayLengths(fn: IRFunction): void {
  if (!fn.instructions.some((save) => isCallOf(save, "stacksave"))) return;
  const instructions = new LoopInfo(new DominatorTree(fn)).topLevel.flatMap(({ blocks }) => instructionsOf(blocks));
  const saves = instructions.filter((save) => isCallOf(save, "stacksave"));
  const slots = instructions.filter((slot) => slot.opcode === "alloca");
  const restores = saves.flatMap((save) => save.instructionUsers);
  const ends = slots.map(endsOf);
  const bytes = slots.reduce((sum, slot) => sum + (slotSize(slot) ?? Number.POSITIVE_INFINITY), 0);
  if (bytes > MAX_ARRAY_BYTES || ends.includes(undefined) || slots.some(({ flags }) => flags !== 0)) return;
  if (!restores.every((restore) => isCallOf(restore, "stackrestore"))) return;
  for (const [at, slot] of slots.entries()) {
    new IRBuilder(slot).lifetime("start", slot);
    for (const end of ends[at] ?? []) new IRBuilder(end).lifetime("end", slot);
    slot.insertBefore(fn.entry.instructions[0]);
  }
  for (const call of [...restores, ...saves]) call.erase();
}

/**
 * `__builtin_constant_p` of what changes in a loop, as in `std::advance`, is false, as it is at `-O0`. Some code only links
 * if LLVM finds it true, so a loop with a call, assembly or a second exit keeps its tests. Returns how many were settled.
 */
export function settleConstantTests(fn: IRFunction): number {
  const tests = fn.instructions.filter((test) => isCallOf(test, "is.constant"));
  if (tests.length === 0) return 0;
  const loops = new LoopInfo(new DominatorTree(fn));
  const isOutward = (call: Instruction): boolean => isCallLike(call) && (call.opcode !== "call" || !call.intrinsic);
  const closed = new Set(
    loops
      .preorder()
      .filter((loop) => loop.exitingBlocks().length === 1 && !instructionsOf(loop.blocks).some(isOutward)),
  );
  const settled = tests.filter((test) => {
    const loop = loops.loopOf(test.block);
    return loop !== null && closed.has(loop) && !loop.isInvariant(test.operand(0));
  });
  for (const test of settled) test.replaceAndErase(constZero(test.type));
  return settled.length;
}

/** The library calls that only some iterations of a loop make. Their copies in new loops are then pinned too. */
export function pinConditionalCalls(fn: IRFunction): void {
  const calls = fn.instructions.filter((call): call is CallInst => call.opcode === "call" && !!mathFunctionOf(call));
  if (calls.length === 0) return;
  const loops = new LoopInfo(new DominatorTree(fn));
  for (const call of calls) {
    const latches = loops.loopOf(call.block)?.latches() ?? [];
    if (latches.some((latch) => !loops.dominators.dominates(call.block, latch))) pinToCondition(call);
  }
}
