/** What clang leaves in loops for LLVM to fold, and that would keep a nest from a model, or be folded wrongly. */
import { DominatorTree, LoopInfo } from "../../analysis/index.ts";
import {
  type AllocaInst,
  type CallInst,
  constNumber,
  Flag,
  type Instruction,
  IRBuilder,
  type IRFunction,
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

/** LLVM compiles `pow(x, 2)` as `x * x`, so it is no call, and sets no `errno`. */
export function multiplySquares(fn: IRFunction): void {
  for (const call of fn.instructions) {
    if (call.opcode !== "call" || call.argCount !== 2) continue;
    const isPower = /^powi?$/.test(call.intrinsic ?? mathFunctionOf(call) ?? "");
    const [base, exponent] = call.args;
    if (
      !isPower ||
      exponent !== constNumber(exponent.type, 2) ||
      base.type !== call.type ||
      call.hasAttribute("strictfp")
    )
      continue;
    call.replaceAllUsesWith(new IRBuilder(call).fmul(base, base, { flags: call.flags & Flag.fast }));
    call.erase();
  }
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
