/** Solves the phis in loop headers. */
import { type Instruction, isOpcode, type PhiInst, type Value } from "../../ir/index.ts";
import { theOnly } from "../cfg.ts";
import { alwaysContinues } from "../effects.ts";
import type { Loop, LoopInfo } from "../loops.ts";
import { addressStep } from "../pointers.ts";
import {
  isAffine,
  isRecurrenceOf,
  pointerBase,
  type Scev,
  type ScevRecurrence,
  someSubexpression,
} from "./expressions.ts";
import type { ScalarEvolution } from "./scalar-evolution.ts";
import type { Translator } from "./translate.ts";

export interface LoopInputs {
  readonly loop: Loop;
  /** The phi's value on every edge into the loop, and on every back edge. */
  readonly start: Value;
  readonly next: Value;
}

export function loopInputs(loops: LoopInfo, phi: PhiInst): LoopInputs | null {
  const loop = loops.loopOf(phi.parent);
  if (loop === null || loop.header !== phi.parent) return null;
  const valueFrom = (inside: boolean): Value | null =>
    theOnly(phi.operands.filter((_, index) => loop.contains(phi.incomingBlocks[index]) === inside));
  const [start, next] = [valueFrom(false), valueFrom(true)];
  return start && next && { loop, start, next };
}

export function solveRecurrence(translator: Translator, phi: PhiInst, inputs: LoopInputs): Scev | null {
  const { se } = translator;
  const { loop, next } = inputs;
  const start = translator.get(inputs.start);
  // Most counters add a value from outside the loop, and need no hypothesis.
  const isDirect = isOpcode(next, "add") && next.lhs === phi && loop.isInvariant(next.rhs);
  const solution =
    isDirect && translator.isFaithfulTo(next)
      ? se.addRec(start, translator.get(next.rhs), loop)
      : solveByHypothesis(translator, phi, start, inputs);
  if (solution !== null && translator.extension === null && isRecurrenceOf(solution, loop)) {
    notePromises(se, solution, phi, next);
  }
  return solution;
}

/** Lets the phi stand for itself, and sees what one iteration adds to it. */
function solveByHypothesis(translator: Translator, phi: PhiInst, start: Scev, { loop, next }: LoopInputs): Scev | null {
  const { se, known } = translator;
  const itself = translator.leaf(phi);
  const solve = (): Scev | null => {
    known.set(phi, itself);
    // After an inner loop, a walking pointer has moved by that loop's whole distance.
    const following = se.atScope(translator.get(next), loop);
    known.delete(phi);
    const step = se.subtract(following, itself);
    const keepsObject = itself.type.kind !== "ptr" || pointerBase(following) === itself;
    if (keepsObject && (se.isKnownBefore(step, loop) || isRecurrenceOf(step, loop)))
      return se.addRec(start, step, loop);
    // The phi may just lag one iteration behind another recurrence.
    if (!isRecurrenceOf(following, loop) || !isAffine(following)) return null;
    return se.add(start, following.step) === following.start ? se.addRec(start, following.step, loop) : null;
  };
  const isPhi = (part: Scev): boolean => part.kind === "unknown" && part.value === phi;
  return se.facts.supposing(
    solve,
    (result, solution) => (solution !== null || translator.extension !== null) && someSubexpression(result, isPhi),
  );
}

/** An increment's flag binds the shared expression only if breaking it would be undefined behaviour. */
function notePromises(se: ScalarEvolution, recurrence: ScevRecurrence, phi: PhiInst, next: Value): void {
  if (next.kind !== "instruction" || !isAffine(recurrence) || next.operandCount === 0 || next.operand(0) !== phi)
    return;
  const { step, loop } = recurrence;
  const isAdd = next.opcode === "add";
  const isForwards = step.kind === "constant" && step.value > 0n;
  const signed = isAdd && next.hasFlag("nsw");
  const unsigned = isAdd ? isForwards && next.hasFlag("nuw") : addressStep(next, se.layout)?.neverWraps;
  if (!signed && !unsigned) return;

  const latches = loop.latches();
  const precedesBackEdge = ({ block }: Instruction): boolean =>
    latches.every((latch) => se.dominators.dominates(block, latch));
  const beginsIteration = ({ block }: Instruction): boolean =>
    block === loop.header && block.instructions.every(alwaysContinues);
  if (!isPoisonFatal(next, loop, precedesBackEdge) && !isPoisonFatal(phi, loop, beginsIteration)) return;
  if (signed) se.facts.markExact(recurrence, "signed");
  if (unsigned) se.facts.markExact(recurrence, "unsigned");
}

const MAX_POISONED = 32;

/** Whether poison in `source` reaches a branch or an address, in an instruction of `loop` that `runs` for certain. */
function isPoisonFatal(source: Instruction, loop: Loop, runs: (instruction: Instruction) => boolean): boolean {
  const poisoned = new Set([source]);
  for (const value of poisoned) {
    for (const user of value.instructionUsers) {
      if (!loop.contains(user)) continue;
      const isAccess = (user.opcode === "load" || user.opcode === "store") && user.pointer === value;
      if ((isAccess || user.opcode === "br") && runs(user)) return true;
      const spreads = ["binary", "cast", "compare"].includes(user.info.class) || user.opcode === "getelementptr";
      if (spreads && poisoned.size < MAX_POISONED) poisoned.add(user);
    }
  }
  return false;
}
