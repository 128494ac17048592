/**
 * The modeller stops at a nest's first fault. To find the others, a copy of the function is mended as its author might
 * mend it, though with no care for what it computes, and the nest is modelled again.
 */
import { DominatorTree, type Loop, LoopInfo } from "../analysis/index.ts";
import { AttributeSet, functionType, type Instruction, IRBuilder, isCallLike, type Value } from "../ir/index.ts";
import { type RejectedLoop, scopsAmong } from "../scop/find.ts";
import { Exits } from "../scop/flow/exits.ts";
import { screen } from "../scop/flow/screen.ts";
import { type Reason, type ReasonKind, Rejection } from "../scop/reasons.ts";
import { invokeToCall, keepOnlySuccessor, removeUnreachableBlocks } from "../transforms/edit/cfg.ts";
import { WorkingCopy } from "../transforms/edit/working-copy.ts";
import { simplifyLoops } from "../transforms/loop-simplify.ts";

/** Each round finds at least one more obstacle in every nest that has one. No one reads a longer list. */
const MAX_ROUNDS = 12;
const ALIEN: readonly ReasonKind[] = ["call", "may-throw", "convergent", "volatile"];
const PURE = AttributeSet.of("readnone", "nounwind", "willreturn");

/** Puts in its place an unknown but harmless function of its operands. */
function neutralise(faulty: Instruction): void {
  const instruction = faulty.opcode === "invoke" ? invokeToCall(faulty) : faulty;
  if (instruction.hasUses) {
    const operands = instruction.operands.filter(({ type }) => ["int", "float", "ptr"].includes(type.kind));
    const type = functionType(
      instruction.type,
      operands.map((operand) => operand.type),
    );
    const standIn = instruction.fn.module.addFunction("stand.in", type);
    standIn.attributes = PURE;
    instruction.replaceAllUsesWith(new IRBuilder().before(instruction).call(standIn, operands));
  }
  instruction.erase();
}

/** Whether the fault could be taken away. */
function mend({ kind, instruction }: Reason, loops: LoopInfo): boolean {
  if (instruction.erased) return true;
  if (ALIEN.includes(kind)) {
    neutralise(instruction);
    return true;
  }
  if ((kind !== "early-exit" && kind !== "error-exit") || !instruction.isTerminator || isCallLike(instruction))
    return false;
  const { block } = instruction;
  const loop = loops.loopOf(block);
  const onward = block.successors.filter((to) => loop?.contains(to));
  if (onward.length !== 1 || block.successors.length < 2 || loop?.exitingBlocks().length === 1) return false;
  keepOnlySuccessor(block, onward[0]);
  return true;
}

/** The calls and accesses that no model can hold, all at once, which saves a round for each. */
function screenedOut(nest: Loop, exits: Exits): Reason[] {
  const instructions = nest.blocks.flatMap((block) => (exits.isError(block) ? [] : block.instructions));
  return instructions.flatMap((instruction) => {
    try {
      screen([instruction]);
      return [];
    } catch (thrown) {
      if (thrown instanceof Rejection) return ALIEN.includes(thrown.reason.kind) ? [thrown.reason] : [];
      throw thrown;
    }
  });
}

/** For each outermost loop among `rejected`, which are of one function, what else keeps it from being modelled. */
export function furtherObstacles(rejected: readonly RejectedLoop[]): Map<Loop, Reason[]> {
  const nests = rejected.filter(({ loop }) => loop.parent === null);
  const found = new Map(nests.map(({ loop }): [Loop, Reason[]] => [loop, []]));
  if (nests.length === 0) return found;
  const copy = new WorkingCopy(nests[0].loop.header.fn);
  const originals = new Map<Value, Value>([...copy.map].map(([original, clone]) => [clone, original]));
  const seen = new Set<Value>(nests.map(({ reason }) => reason.instruction));
  let open = nests.map(({ loop }) => loop);
  try {
    for (let round = 0; round < MAX_ROUNDS && open.length > 0; round++) {
      const loops = new LoopInfo(new DominatorTree(copy.fn));
      const faults = open.map((nest) => {
        const loop = loops.topLevel.find(({ header }) => originals.get(header) === nest.header);
        if (loop === undefined) return [];
        const unfit = screenedOut(loop, new Exits(loops));
        return unfit.length > 0 ? unfit : scopsAmong(loops, {}, [loop]).rejected.map(({ reason }) => reason);
      });
      for (const [at, nest] of open.entries())
        for (const reason of faults[at]) {
          const instruction = originals.get(reason.instruction);
          if (instruction?.kind !== "instruction" || seen.has(instruction)) continue;
          seen.add(instruction);
          found.get(nest)?.push({ ...reason, instruction });
        }
      open = open.filter((_, at) => faults[at].filter((reason) => mend(reason, loops)).length > 0);
      removeUnreachableBlocks(copy.fn);
      simplifyLoops(copy.fn);
    }
  } finally {
    copy.discard();
  }
  return found;
}
