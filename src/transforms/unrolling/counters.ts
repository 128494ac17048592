import type { Loop } from "../../analysis/index.ts";
import {
  type BasicBlock,
  type Instruction,
  type IRBuilder,
  i64,
  isBinary,
  isOpcode,
  type PhiInst,
  type Value,
} from "../../ir/index.ts";
import { postorder } from "../../support/graph/traversal.ts";
import { isSpeculatable, raisesFloatExceptions } from "../edit/speculate.ts";

/** How many instructions may lie between a counter and its remainder, and between that and an address. */
export const MAX_CHAIN = 16;

/** `start` and what is computed from it alone, or with `isLink`, from it and anything else. */
export function derived(start: Instruction, isLink: (user: Instruction) => boolean): Instruction[] {
  const found = new Set([start]);
  for (const value of found)
    for (const user of value.instructionUsers) if (isLink(user) && found.size < MAX_CHAIN) found.add(user);
  return [...found];
}

export function stepsByOne(phi: PhiInst, latch: BasicBlock): boolean {
  const next = phi.incomingValueFor(latch);
  return isOpcode(next, "add") && next.lhs === phi && next.rhs.kind === "int" && next.rhs.isOne;
}

/** What an instruction takes the remainder by, or 0. */
export function modulusOf(instruction: Instruction): number {
  const by = isBinary(instruction) && instruction.rhs.kind === "int" ? instruction.rhs.number : 0;
  return instruction.opcode === "and" && by === 1 ? 2 : instruction.opcode.endsWith("rem") ? by : 0;
}

/** The instruction that adds one and the same amount to a header's phi in each iteration. */
export function stepOf(phi: PhiInst, loop: Loop): Instruction | undefined {
  const next = phi.incomingValueFor(loop.latch() ?? loop.header);
  if (!isOpcode(next, "add") && !isOpcode(next, "sub") && !isOpcode(next, "getelementptr")) return undefined;
  return next.operandCount === 2 && next.operand(0) === phi && loop.isInvariant(next.operand(1)) ? next : undefined;
}

/** `start` after so many steps. */
export function advanced(builder: IRBuilder, start: Value, step: Instruction, count: Value): Value {
  const amount = step.opcode === "getelementptr" ? builder.sextOrTrunc(step.operand(1), i64) : step.operand(1);
  const total = builder.mul(amount, builder.sextOrTrunc(count, amount.type));
  if (step.opcode === "getelementptr") return builder.gep(step.sourceType, start, [total]);
  return step.opcode === "add" ? builder.add(start, total) : builder.sub(start, total);
}

/** Moves a short computation from invariants out of the loop, and out of as many around it as it can leave. */
export function hoistInvariant(value: Value, loop: Loop): void {
  for (let around: Loop | null = loop; around !== null; around = around.parent) {
    const [level, preheader] = [around, around.preheader()];
    const isInside = (part: Value): part is Instruction => !level.isInvariant(part);
    const slice = postorder([value].filter(isInside), (part) =>
      part.opcode === "phi" ? [] : part.operands.filter(isInside),
    );
    if (preheader === null || slice.length > MAX_CHAIN || !slice.every(isSpeculatable)) return;
    if (slice.some(raisesFloatExceptions)) return;
    for (const part of slice) part.insertBefore(preheader.terminator);
  }
}

/** Lets `stepOf` see the steps that the source works out anew in each iteration, as in `row += width`. */
export function hoistSteps(loops: readonly Loop[]): void {
  for (const loop of loops)
    for (const phi of loop.header.phis) {
      const next = phi.incomingValueFor(loop.latch() ?? loop.header);
      if (isOpcode(next, "getelementptr") && next.pointer === phi) hoistInvariant(next.operand(1), loop);
    }
}

/** How many iterations a loop's first test allows, if that compares a counter; else NaN. Other exits may come sooner. */
export function tripsOf(loop: Loop, numberOf: (value: Value) => number): number {
  const [{ header }, before] = [loop, loop.preheader()];
  const { terminator } = header;
  const test = terminator.opcode === "br" && loop.contains(terminator.successors[0]) ? terminator.condition : null;
  if (!before || !loop.latch() || !test || !isOpcode(test, "icmp") || !loop.isExiting(header)) return Number.NaN;
  const terms = test.operands.map((operand) => {
    const narrow = isOpcode(operand, "sext") ? operand.value : operand;
    return isOpcode(narrow, "add") && narrow.hasFlag("nsw") ? narrow.operands : [narrow];
  });
  const side = terms.findIndex(([first]) => isOpcode(first, "phi") && first.block === header);
  const [[counter, lead], bound] = [terms[side] ?? [], test.operands[1 - side]];
  if (side < 0 || !isOpcode(counter, "phi") || !/^s[lg][te]$/.test(test.predicate)) return Number.NaN;
  const next = stepOf(counter, loop);
  if (next === undefined || counter.type.kind !== "int") return Number.NaN;
  const step = (next.opcode === "add" ? 1 : -1) * numberOf(next.operand(1));
  const steps = (numberOf(bound) - (lead ? numberOf(lead) : 0) - numberOf(counter.incomingValueFor(before))) / step;
  const rises = test.predicate.startsWith(side === 0 ? "sl" : "sg");
  if (step > 0 !== rises) return Number.NaN;
  return test.predicate.endsWith("e") ? Math.floor(steps) + 1 : Math.ceil(steps);
}

export const constantTripsOf = (loop: Loop): number =>
  tripsOf(loop, (value) => (value.kind === "int" ? value.number : Number.NaN));
