/**
 * The recurrences that steer a loop's iterations and wait for little: a coordinate that grows by a step, a phase, an
 * envelope, a generator of random numbers. They can run some iterations ahead, and then the rest is parallel.
 */
import { type BasicBlock, type Instruction, IRBuilder, type PhiInst } from "../../ir/index.ts";
import { isHint } from "../../target/library-calls.ts";
import { takesAnyOperands } from "../flow/screen.ts";
import { mark, markerOf } from "./markers.ts";
import type { Shapes } from "./shapes.ts";

/** The branches that decide from where a block is entered. */
function branchesBefore(block: BasicBlock, { exits }: Shapes): Instruction[] {
  const above = exits.loops.dominators.immediateDominator(block);
  const between = new Set(block.predecessors);
  for (const member of between) if (member !== above) for (const from of member.predecessors) between.add(from);
  return [...between].flatMap(({ terminator }) => (terminator.successors.length > 1 ? terminator : []));
}

/** All the data that a recurrence needs to come round. */
function recurrenceOf(phi: PhiInst, shapes: Shapes): Set<Instruction> {
  const parts = new Set<Instruction>([phi]);
  for (const part of parts) {
    const isJoin = part.opcode === "phi" && part.block !== shapes.loopOf(part).header;
    for (const input of [...part.operands, ...(isJoin ? branchesBefore(part.block, shapes) : [])])
      if (input.kind === "instruction" && shapes.isData(input)) parts.add(input);
  }
  return parts;
}

/** What lanes gain most on. */
function isCostly(step: Instruction, shapes: Shapes): boolean {
  if (shapes.loopOf(step) !== shapes.root || step.opcode === "fdiv") return true;
  if (step.opcode === "load") return shapes.isScattered(step.pointer);
  if (step.opcode !== "call" || isHint(step) || markerOf(step) === "lead") return false;
  return step.intrinsic === null || step.intrinsic === "sqrt" || !takesAnyOperands(step);
}

/** The instructions of each cheap recurrence on which costly work depends. */
export function leadersOf(shapes: Shapes): Set<Instruction> {
  const leaders = new Set<Instruction>();
  for (const phi of shapes.accumulators) {
    const fed = new Set<Instruction>([phi]);
    for (const step of fed) for (const user of step.instructionUsers) if (shapes.root.contains(user)) fed.add(user);
    if (![...fed].some((step) => isCostly(step, shapes))) continue;
    const parts = [...recurrenceOf(phi, shapes)];
    if (!parts.some((part) => isCostly(part, shapes))) for (const part of parts) leaders.add(part);
  }
  return leaders;
}

/**
 * Passes each of their values to the rest of the loop through a marker, and so through a scalar of each iteration's own.
 * `opening` is the first block of an iteration that is sure to be finished.
 */
export function markLeaders({ leaders, root }: Shapes, opening: BasicBlock): void {
  const isInBody = ({ block }: Instruction): boolean => block !== root.header || opening === root.header;
  for (const leader of leaders) {
    const users = leader.instructionUsers.filter((user) => root.contains(user) && isInBody(user) && !leaders.has(user));
    if (users.length === 0) continue;
    const builder = new IRBuilder();
    if (!isInBody(leader)) builder.atStart(opening);
    else if (leader.opcode === "phi") builder.atStart(leader.block);
    else builder.after(leader);
    const copy = mark(builder, "lead", leader.type, [leader]);
    for (const user of users) user.replaceOperand(leader, copy);
  }
}
