/**
 * Lanes take both arms of a choice. Where one arm divides or takes a root, as for the few rays that hit a sphere, a
 * branch goes round it when no lane wants it. The test costs a small part of what the divider does.
 */
import {
  type Instruction,
  IRBuilder,
  type IRFunction,
  isBinary,
  isCast,
  isCompare,
  type SelectInst,
  type Value,
} from "../ir/index.ts";
import { splitBlock } from "../transforms/edit/split.ts";

const isSlow = (step: Instruction): boolean =>
  step.type.kind === "vector" && (step.opcode === "fdiv" || (step.opcode === "call" && step.intrinsic === "sqrt"));

const onlyComputes = (step: Instruction): boolean =>
  isSlow(step) ||
  isBinary(step) ||
  isCast(step) ||
  isCompare(step) ||
  /^(select|fneg|shufflevector|insertelement)$/.test(step.opcode);

/** What nothing needs but one arm of some choices, in order. `arm` is the number of that operand. */
function onlyFor(choices: readonly Instruction[], arm: number): Instruction[] {
  const found = new Set<Value>();
  for (let step = choices[choices.length - 1].previous; step !== null; step = step.previous) {
    const isServed = step.uses.every(
      ({ user, index }) => found.has(user as Value) || (index === arm && choices.includes(user as Instruction)),
    );
    if (isServed && onlyComputes(step) && !choices.includes(step)) found.add(step);
  }
  return [...found].reverse() as Instruction[];
}

/** `choices` have one condition, and are in order. */
function skip(choices: readonly SelectInst[], arm: number): boolean {
  const last = choices[choices.length - 1];
  const { block: before, condition } = last;
  const steps = before.instructions;
  const isUsedEarly = ({ instructionUsers }: Instruction): boolean =>
    instructionUsers.some(
      (user) => user.opcode !== "phi" && user.block === before && steps.indexOf(user) <= steps.indexOf(last),
    );
  const skipped = onlyFor(choices, arm);
  if (!skipped.some(isSlow) || choices.some(isUsedEarly)) return false;
  const after = splitBlock(last.next ?? last, "chosen");
  const wanted = before.fn.addBlock("wanted", after);
  const b = new IRBuilder(wanted);
  const end = b.br(after);
  for (const step of [...skipped, ...choices]) step.insertBefore(end);
  before.terminator.erase();
  const lanes = arm === 1 ? condition : b.atEnd(before).not(condition);
  b.atEnd(before).condBr(b.intrinsic("vector.reduce.or", [lanes.type], [lanes]), wanted, after);
  for (const choice of choices) {
    const phi = b.atStart(after).phi(choice.type, [{ value: choice.operand(3 - arm), block: before }]);
    choice.replaceAllUsesWith(phi);
    phi.addIncoming(choice, wanted);
  }
  return true;
}

export function skipSlowArms(fn: IRFunction): void {
  for (const { instructions } of fn.blocks.filter((block) => block.instructions.some(isSlow))) {
    const groups = new Map<Value, SelectInst[]>();
    for (const step of instructions)
      if (step.opcode === "select" && step.condition.type.kind === "vector" && step.type !== step.condition.type)
        groups.set(step.condition, [...(groups.get(step.condition) ?? []), step]);
    // The last choices are the outermost. Those that move with an arm are left in it.
    const [{ block }] = instructions;
    for (const choices of [...groups.values()].reverse())
      if (choices.every((choice) => choice.block === block)) [1, 2].some((arm) => skip(choices, arm));
  }
}
