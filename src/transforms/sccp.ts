/** Sparse conditional constant propagation (Wegman and Zadeck, "Constant Propagation with Conditional Branches", 1991). */
import {
  type BasicBlock,
  type Constant,
  foldBinary,
  foldCast,
  foldFCmp,
  foldFNeg,
  foldICmp,
  type Instruction,
  type IRFunction,
  isBinary,
  isCast,
  isConstant,
  isZeroConstant,
  type Value,
} from "../ir/index.ts";
import { functionUnit, type Pass } from "../pass/index.ts";
import { targetFor } from "./cfg/terminators.ts";
import { counted } from "./counted.ts";
import { keepOnlySuccessor, removeUnreachableBlocks } from "./edit/cfg.ts";
import { loadedConstant } from "./simplify/constant-load.ts";

/** A value only ever falls, from "unseen" through one constant to "varying". */
type Fact = "unseen" | Constant | "varying";

function meet(a: Fact, b: Fact): Fact {
  return a === "unseen" || a === b ? b : b === "unseen" ? a : "varying";
}

class Solver {
  readonly facts = new Map<Instruction, Fact>();
  /** For each block that can run, the blocks that can lead to it. */
  private readonly entered = new Map<BasicBlock, Set<BasicBlock>>();
  private readonly pending = new Set<Instruction>();

  constructor(fn: IRFunction) {
    this.entered.set(fn.entry, new Set());
    for (const instruction of fn.entry.instructions) this.pending.add(instruction);
    for (const instruction of this.pending) {
      this.pending.delete(instruction);
      this.visit(instruction);
    }
  }

  /** `undef` may be another value at each use, so it is no constant. */
  private factOf(value: Value): Fact {
    if (value.kind === "instruction") return this.facts.get(value) ?? "unseen";
    return isConstant(value) && value.kind !== "undef" && value.kind !== "poison" ? value : "varying";
  }

  private factOfResult(folded: Constant | null): Fact {
    return folded === null ? "varying" : this.factOf(folded);
  }

  private visit(instruction: Instruction): void {
    if (instruction.isTerminator) for (const target of this.targets(instruction)) this.enter(instruction.block, target);
    const old = this.factOf(instruction);
    if (old === "varying" || !instruction.hasUses) return;
    const fact = meet(old, this.evaluate(instruction));
    if (fact === old) return;
    this.facts.set(instruction, fact);
    for (const user of instruction.instructionUsers) if (this.entered.has(user.block)) this.pending.add(user);
  }

  private targets(end: Instruction): BasicBlock[] {
    if ((end.opcode !== "br" && end.opcode !== "switch") || end.condition === null) return end.successors;
    const fact = this.factOf(end.condition);
    if (fact === "unseen") return [];
    const target = fact === "varying" ? null : targetFor(end, fact);
    return target === null ? end.successors : [target];
  }

  private enter(source: BasicBlock, block: BasicBlock): void {
    const sources = this.entered.get(block);
    if (sources?.has(source)) return;
    this.entered.set(block, (sources ?? new Set<BasicBlock>()).add(source));
    for (const instruction of sources === undefined ? block.instructions : block.phis) this.pending.add(instruction);
  }

  private evaluate(instruction: Instruction): Fact {
    if (instruction.opcode === "phi") {
      const sources = this.entered.get(instruction.block);
      const taken = instruction.operandUses.filter(({ index }) => sources?.has(instruction.incomingBlocks[index]));
      return taken.reduce<Fact>((fact, { value }) => meet(fact, this.factOf(value)), "unseen");
    }
    if (instruction.opcode === "load") return this.factOfResult(loadedConstant(instruction));
    const [a, b = a, c = a] = instruction.operands.map((operand) => this.factOf(operand));
    if (a === undefined || instruction.isTerminator) return "varying";
    if (instruction.opcode === "select" && a !== "unseen")
      return a !== "varying" && a.kind === "int" ? (a.isZero ? c : b) : meet(b, c);
    if (a === "unseen" || b === "unseen") return "unseen";
    if (a !== "varying" && b !== "varying") return this.factOfResult(fold(instruction, a, b));
    const absorbs = instruction.opcode === "and" || instruction.opcode === "mul";
    return (absorbs ? [a, b].find((fact) => fact !== "varying" && isZeroConstant(fact)) : undefined) ?? "varying";
  }
}

function fold(instruction: Instruction, a: Constant, b: Constant): Constant | null {
  if (isBinary(instruction)) return foldBinary(instruction.opcode, a, b);
  if (isCast(instruction)) return foldCast(instruction.opcode, a, instruction.type);
  if (instruction.opcode === "icmp") return foldICmp(instruction.predicate, a, b);
  if (instruction.opcode === "fcmp") return foldFCmp(instruction.predicate, a, b);
  return instruction.opcode === "fneg" ? foldFNeg(a) : null;
}

/** Returns how many instructions and branches were found constant. */
function propagateConstants(fn: IRFunction): number {
  let count = 0;
  for (const [instruction, fact] of new Solver(fn).facts) {
    if (typeof fact === "string") continue;
    instruction.replaceAndErase(fact);
    count++;
  }
  for (const block of fn.blocks) {
    const end = block.terminator;
    const isBranch = end.opcode === "br" || end.opcode === "switch";
    const target = isBranch && end.condition !== null ? targetFor(end, end.condition) : null;
    if (target === null) continue;
    keepOnlySuccessor(block, target);
    count++;
  }
  if (count > 0) removeUnreachableBlocks(fn);
  return count;
}

export const sccpPass: Pass = {
  name: "sccp",
  description: "Propagate constants along the branches that can be taken",
  unit: functionUnit,
  isLocal: true,
  run: (fn, context) => counted(context, "constants found", propagateConstants(fn)),
};
