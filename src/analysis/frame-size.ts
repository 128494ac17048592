/**
 * About how much stack a function will take once LLVM has compiled it: the slots that stay in memory, and what is live
 * at once beyond the registers. Lifetimes are intervals of the layout (Poletto and Sarkar, "Linear scan register
 * allocation", 1999), so each loop's blocks must lie together. On 25 frames of 1 to 6 KiB from real programs, it was
 * within a factor of two of LLVM's figure, and within a half for those above 3 KiB.
 */
import { type AllocaInst, type Instruction, type IRFunction, isOpcode, type Type, type Value } from "../ir/index.ts";
import { DominatorTree } from "./dominators.ts";
import { type Loop, LoopInfo } from "./loops.ts";

export interface RegisterFile {
  readonly vectorRegisters: number;
  readonly vectorBits: number;
}

const GENERAL_REGISTERS = 14;
const WORD = 8;
/** LLVM shares fewer slots among the values that it saves around calls. Fitted to the same frames. */
const AROUND_CALLS = 1.375;

interface Lifetime {
  readonly start: number;
  end: number;
  /** The innermost loop that it is made in. */
  readonly loop: Loop | null;
  readonly type: Type;
  /** A vector with one value in all its lanes takes one register, however wide it is. */
  readonly isSplat?: boolean;
}

/** A constant offset costs no register. */
function baseOf(value: Value): Value {
  const isOffset =
    value.kind === "instruction" &&
    value.opcode === "getelementptr" &&
    value.indices.every(({ kind }) => kind === "int");
  return isOffset ? baseOf(value.pointer) : value;
}

const isCall = (step: Instruction): boolean => step.opcode === "call" && step.intrinsic === null;

function lifetimesIn(fn: IRFunction, promoted: ReadonlySet<Value>): Lifetime[] {
  const loops = new LoopInfo(new DominatorTree(fn));
  const steps = fn.instructions;
  const spans = new Map<Loop, { start: number; end: number }>();
  for (const [at, { parent }] of steps.entries())
    for (let loop = parent && loops.loopOf(parent); loop; loop = loop.parent)
      spans.set(loop, { start: spans.get(loop)?.start ?? at, end: at });
  const lifetimes = new Map<Value, Lifetime>(
    fn.args.map((arg) => [arg, { start: 0, end: 0, loop: null, type: arg.type }]),
  );
  const ended: Lifetime[] = [];
  const isMadeIn = (loop: Loop, value: Value): boolean => {
    const home = lifetimes.get(baseOf(value))?.loop;
    return home != null && loop.contains(home);
  };
  for (const [at, step] of steps.entries()) {
    let [start, loop] = [at, step.parent && loops.loopOf(step.parent)];
    const isHoistable = step.type.kind !== "void" && !["phi", "load"].includes(step.opcode) && !isCall(step);
    while (isHoistable && loop && !step.operands.some((operand) => isMadeIn(loop as Loop, operand)))
      [start, loop] = [spans.get(loop)?.start ?? at, loop.parent];
    for (const used of step.operands.map(baseOf)) {
      // A store gives a slot a new value, unless it is in a loop that carries the old one round.
      const old = lifetimes.get(used);
      if (promoted.has(used) && step.opcode === "store" && step.value.kind === "poison") {
        if (old) ended.push(old);
        lifetimes.delete(used);
        continue;
      }
      if (promoted.has(used) && (old === undefined || (step.opcode === "store" && (!loop || isMadeIn(loop, used))))) {
        if (old) ended.push(old);
        lifetimes.set(used, { start, end: start, loop, type: (used as AllocaInst).allocatedType });
      }
      const lifetime = lifetimes.get(used);
      if (lifetime === undefined) continue;
      lifetime.end = Math.max(lifetime.end, start);
      for (let around = loop; around && !isMadeIn(around, used); around = around.parent)
        lifetime.end = Math.max(lifetime.end, spans.get(around)?.end ?? 0);
    }
    const isSplat =
      step.opcode === "shufflevector"
        ? isOpcode(step.operand(0), "insertelement") && step.operand(1).kind === "poison"
        : step.opcode === "insertelement" && step.operand(0).kind === "poison";
    if (step.opcode !== "alloca" && baseOf(step) === step)
      lifetimes.set(step, { start, end: start, loop, type: step.type, isSplat });
  }
  return [...ended, ...lifetimes.values()];
}

/** In bytes. */
export function estimateFrame(fn: IRFunction, { vectorRegisters, vectorBits }: RegisterFile): number {
  const { dataLayout } = fn.module;
  const steps = fn.instructions;
  const slots = steps.filter((step) => step.opcode === "alloca");
  const promoted = new Set<Value>(slots);
  for (const step of steps)
    for (const used of baseOf(step) === step ? step.operands : [])
      if (!((step.opcode === "load" || step.opcode === "store") && step.pointer === used))
        promoted.delete(baseOf(used));
  const [vectors, words] = [0, 0].map(() => new Float64Array(steps.length + 1));
  for (const { start, end, type, isSplat } of lifetimesIn(fn, promoted)) {
    if (start === end) continue;
    const isWord = type.kind === "int" || type.kind === "ptr" || (type.kind === "vector" && type.element.text === "i1");
    const [changes, bytes] = isWord
      ? [words, WORD]
      : [vectors, Math.min(dataLayout.allocSize(type), isSplat ? vectorBits / 8 : Number.POSITIVE_INFINITY)];
    changes[start] += bytes;
    changes[end] -= bytes;
  }
  const spilled = (changes: Float64Array, room: number): number => {
    let [live, most] = [0, 0];
    for (const [at, step] of steps.entries()) {
      live += changes[at];
      most = Math.max(most, isCall(step) ? AROUND_CALLS * live : live - room);
    }
    return most;
  };
  const kept = slots.reduce(
    (sum, slot) => sum + (promoted.has(slot) ? 0 : dataLayout.allocSize(slot.allocatedType)),
    0,
  );
  return kept + spilled(vectors, (vectorRegisters * vectorBits) / 8) + spilled(words, GENERAL_REGISTERS * WORD);
}
