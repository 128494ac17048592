/**
 * What each value within a loop would be like if the loop's iterations were lanes: the same in all of them or not, and
 * a formula in the counters or data (Karrenberg and Hack, "Whole-function vectorization", 2011).
 * It only steers the rewriting of a twin and its price. Whether that can run in lanes is for the model to prove.
 */

import { addressStep, decomposePointer, type Loop, underlyingObject } from "../../analysis/index.ts";
import {
  type BasicBlock,
  type DataLayout,
  type Instruction,
  i1,
  isOpcode,
  type PhiInst,
  type Value,
} from "../../ir/index.ts";
import { preorder } from "../../support/graph/traversal.ts";
import { listed } from "../../support/words.ts";
import { instructionsOf } from "../../transforms/edit/cfg.ts";
import { stepOf } from "../../transforms/unrolling/counters.ts";
import { gcd } from "../algebra/terms.ts";
import type { Exits } from "../flow/exits.ts";
import type { FlowEdge } from "../flow/extent.ts";
import { isBlockOperation, takesAnyOperands } from "../flow/screen.ts";
import { leadersOf } from "./leaders.ts";
import { markerOf } from "./markers.ts";

/** The condition on which a block stays in its loop: each of `terms` must be `sense`. */
export interface Staying {
  readonly terms: readonly Value[];
  readonly sense: boolean;
}

const keepsAffine = listed("add sub mul shl sext zext trunc getelementptr icmp select smin smax umin umax");

function areOtherFields(a: Value, b: Value, layout: DataLayout): boolean {
  const [first, second] = [a, b].map((pointer) => decomposePointer(pointer, layout));
  const record = [...first.scales.values(), ...second.scales.values()].reduce(gcd, 0n);
  return first.base === second.base && record > 0n && (first.offset - second.offset) % record !== 0n;
}

export function stayingOf({ terminator }: BasicBlock, loop: Loop): Staying | undefined {
  if (terminator.opcode !== "br" || terminator.condition === null) return undefined;
  const sense = loop.contains(terminator.trueTarget);
  if (sense === loop.contains(terminator.falseTarget)) return undefined;
  const [pending, terms]: Value[][] = [[terminator.condition], []];
  const seen = new Set<Value>();
  for (let term = pending.pop(); term !== undefined; term = pending.pop()) {
    if (seen.has(term)) continue;
    seen.add(term);
    const shortCut = isOpcode(term, "select") ? term.operand(sense ? 2 : 1) : undefined;
    if (isOpcode(term, sense ? "and" : "or")) pending.push(term.rhs, term.lhs);
    else if (isOpcode(term, "select") && shortCut?.kind === "int" && shortCut.isZero === sense)
      pending.push(term.operand(sense ? 1 : 2), term.operand(0));
    else terms.push(term);
  }
  return { terms, sense };
}

export class Shapes {
  readonly instructions: readonly Instruction[];
  /** The loops within whose iterations no formula counts. */
  readonly divergent = new Set<Loop>();
  /** Those of them that some lanes leave before others. */
  readonly ragged = new Set<Loop>();
  /** The phis that carry a result from one iteration to the next. */
  readonly accumulators: readonly PhiInst[];
  /** Those of them that can run ahead, with all that they need. */
  readonly leaders: ReadonlySet<Instruction>;
  private readonly changing = new Set<Value>();
  private readonly data = new Set<Value>();
  private readonly varying = new Set<Value>();
  /** What is made from a choice between paths, or from the variables of a divergent loop. */
  private readonly chosen = new Set<Value>();
  private readonly ordered = new Set<Value>();
  private readonly strides = new Map<Value, number>();
  /** Stores and block operations. */
  private readonly written: readonly Instruction[];
  private readonly layout: DataLayout;

  /** `root` and the loops within it must have preheaders and single latches. */
  constructor(
    readonly root: Loop,
    readonly exits: Exits,
  ) {
    this.layout = root.header.fn.module.dataLayout;
    const all = instructionsOf(root.blocks);
    this.instructions = all;
    this.written = all.filter((store) => store.opcode === "store" || isBlockOperation(store));
    const rereads = all.filter((load) => load.opcode === "load" && this.isWritten(load.pointer));
    const phis = all.filter((phi): phi is PhiInst => phi.opcode === "phi" && phi.operandCount > 1);
    this.spread(this.changing, [...phis, ...rereads]);
    this.spread(
      this.data,
      all.filter((instruction) => this.changing.has(instruction) && !this.isAffineStep(instruction)),
    );
    const merges = phis.filter((phi) => this.loopOf(phi).header !== phi.block);
    this.spread(this.chosen, merges);
    this.findDivergent();
    this.spread(this.varying, [...root.header.phis, ...rereads]);
    this.findVarying(merges);
    for (const instruction of all) this.strides.set(instruction, this.findStride(instruction));
    this.accumulators = root.header.phis.filter((phi) => stepOf(phi, root) === undefined);
    const shared = rereads.filter((load) => this.isShared(load.operand(0)));
    this.leaders = leadersOf(this);
    this.spread(this.ordered, [...this.accumulators.filter((phi) => !this.leaders.has(phi)), ...shared]);
  }

  loopOf({ block }: Instruction): Loop {
    return this.exits.loops.loopOf(block) ?? this.root;
  }

  /** Whether no formula in the counters gives it. */
  isData(value: Value): boolean {
    return this.data.has(value);
  }

  varies(value: Value): boolean {
    return this.varying.has(value);
  }

  /** Whether it has to wait for what earlier iterations did. */
  isOrdered(instruction: Instruction): boolean {
    return this.ordered.has(instruction) || (instruction.opcode === "store" && this.isShared(instruction.pointer));
  }

  /** By how much it grows from lane to lane; NaN unless that is a known constant. */
  stride(value: Value): number {
    return this.strides.get(value) ?? 0;
  }

  /** Whether the loop stores through the pointer that this one is made from, and not just to other fields of its records. */
  isWritten(pointer: Value): boolean {
    const object = underlyingObject(pointer);
    return this.written.some((write) =>
      write.opcode === "store"
        ? underlyingObject(write.pointer) === object && !areOtherFields(write.pointer, pointer, this.layout)
        : underlyingObject(write.operand(0)) === object,
    );
  }

  /** Whether each lane has an address of its own, which depends on data. */
  isScattered(pointer: Value): boolean {
    return this.isData(pointer) && Number.isNaN(this.stride(pointer));
  }

  /** Whether the model cannot be expected to bound an address. */
  isLookedUp(pointer: Value): boolean {
    return this.isScattered(pointer) || (this.isData(pointer) && this.chosen.has(pointer));
  }

  /** Whether a phi of a loop's header comes round by arithmetic alone, which could go on after the loop has ended. */
  isFreeRunning(phi: PhiInst): boolean {
    const loop = this.loopOf(phi);
    const parts = new Set<Instruction>([phi]);
    for (const part of parts) {
      if (part.opcode === "phi" ? part.block !== loop.header : part.opcode === "load" || !takesAnyOperands(part))
        return false;
      if (markerOf(part) !== undefined || this.loopOf(part) !== loop) return false;
      for (const input of part.operands) if (input.kind === "instruction" && loop.contains(input)) parts.add(input);
    }
    return true;
  }

  /** Whether the address is in a local array that is made anew in each iteration. */
  isPrivate(pointer: Value): boolean {
    const object = underlyingObject(pointer);
    return (
      isOpcode(object, "alloca") &&
      object.instructionUsers.some(
        (user) => user.opcode === "call" && user.intrinsic === "lifetime.start" && this.root.contains(user),
      )
    );
  }

  /** The edges that leave a loop, other than those that report an error. */
  exitsOf(loop: Loop): FlowEdge[] {
    return loop
      .exitingBlocks()
      .flatMap((from) =>
        [...new Set(from.successors)]
          .filter((to) => !loop.contains(to) && !this.exits.isError(to))
          .map((to) => ({ from, to })),
      );
  }

  /** Whether a formula in the counters says when the loop ends. */
  isCounted(loop: Loop): boolean {
    const [exit, other] = this.exitsOf(loop);
    if (exit === undefined || other !== undefined || this.loopOf(exit.from.terminator) !== loop) return false;
    const terms = stayingOf(exit.from, loop)?.terms ?? [];
    return (
      this.exits.loops.dominators.dominates(exit.from, loop.latch() ?? loop.header) &&
      terms.some((term) => this.counts(term, loop)) &&
      !terms.some((term) => this.isData(term))
    );
  }

  /** The part of a divergent loop's first test that a formula decides, as `n < limit` in `n < limit && small(z)`. */
  boundOf(loop: Loop): Value | undefined {
    const isExit = this.exitsOf(loop).some(({ from }) => from === loop.header);
    return isExit ? stayingOf(loop.header, loop)?.terms.find((term) => this.counts(term, loop)) : undefined;
  }

  /** The instructions of a loop that a value is computed from, as far back as phis. */
  sliceOf(value: Value, loop: Loop): Instruction[] {
    const slice = new Set(value.kind === "instruction" && loop.contains(value) ? [value] : []);
    for (const member of slice)
      for (const operand of member.opcode === "phi" ? [] : member.operands)
        if (operand.kind === "instruction" && loop.contains(operand)) slice.add(operand);
    return [...slice];
  }

  private counts(term: Value, loop: Loop): boolean {
    if (!isOpcode(term, "icmp") || this.isData(term)) return false;
    const phis = this.sliceOf(term, loop).filter((part): part is PhiInst => part.opcode === "phi");
    return phis.length > 0 && phis.every((phi) => phi.block === loop.header && stepOf(phi, loop) !== undefined);
  }

  private isShared(pointer: Value): boolean {
    if (this.isPrivate(pointer) || this.isInOwnRow(pointer)) return false;
    return this.stride(pointer) === 0 || this.isScattered(pointer);
  }

  /** Whether each lane takes its row from an entry of its own in a table. */
  private isInOwnRow(pointer: Value): boolean {
    const row = underlyingObject(pointer);
    return isOpcode(row, "load") && Math.abs(this.stride(row.pointer)) > 0;
  }

  private spread(marked: Set<Value>, seeds: readonly Instruction[]): void {
    const reached = new Set(seeds.filter((seed) => !marked.has(seed)));
    for (const instruction of reached) {
      marked.add(instruction);
      for (const user of instruction.instructionUsers)
        if (!marked.has(user) && this.root.contains(user)) reached.add(user);
    }
  }

  private isAffineStep(instruction: Instruction): boolean {
    const { opcode, operands } = instruction;
    if (instruction.opcode === "phi") return instruction.operandCount === 1 || this.isInduction(instruction);
    if (opcode === "mul") return !operands.every((factor) => this.changing.has(factor));
    if (opcode === "shl") return !this.changing.has(operands[1]);
    if (opcode === "and" || opcode === "or" || opcode === "xor")
      return instruction.type === i1 || instruction.hasFlag("disjoint");
    return keepsAffine((instruction.opcode === "call" && instruction.intrinsic) || opcode);
  }

  /** Whether a phi only has fixed amounts added to it, perhaps by inner loops. */
  private isInduction(phi: PhiInst): boolean {
    const loop = this.loopOf(phi);
    if (loop.header !== phi.block) return false;
    let value = phi.incomingValueFor(loop.latch() ?? loop.header);
    while (value !== phi) {
      if (
        value.kind !== "instruction" ||
        !loop.contains(value) ||
        (value.block === loop.header && value.opcode === "phi")
      )
        return false;
      if (value.opcode === "phi") {
        const inner = this.loopOf(value);
        if (value.operandCount > 1 && inner.header !== value.block) return false;
        value =
          value.operandCount === 1 ? value.operand(0) : value.incomingValueFor(inner.enteringBlock() ?? inner.header);
      } else {
        const [first, ...amounts] = value.operands;
        if (!["add", "sub", "getelementptr"].includes(value.opcode)) return false;
        if (amounts.some((amount) => this.changing.has(amount))) return false;
        value = first;
      }
    }
    return true;
  }

  /** What such a loop carries or leaves behind is data, which can make other loops divergent in turn. */
  private findDivergent(): void {
    const inner = this.root.preorder().slice(1);
    const next = (): Loop | undefined => inner.find((loop) => !this.divergent.has(loop) && !this.isCounted(loop));
    for (let loop = next(); loop !== undefined; loop = next()) this.addDivergent(loop);
  }

  private addDivergent(loop: Loop): void {
    this.divergent.add(loop);
    const isBounded = this.boundOf(loop) !== undefined;
    const carried = loop.header.phis.filter((phi) => !isBounded || stepOf(phi, loop) === undefined);
    for (const marked of [this.changing, this.data, this.chosen])
      this.spread(marked, [...carried, ...this.later(loop)]);
  }

  /** The users of a loop's values that come after it. */
  private later(loop: Loop): Instruction[] {
    return loop.blocks
      .flatMap(({ instructions }) => instructions.flatMap(({ instructionUsers }) => instructionUsers))
      .filter((user) => !loop.contains(user) && this.root.contains(user));
  }

  /** The branches between `above` and `block` on which lanes that have all come to the first may part. */
  private partingsBetween(above: BasicBlock, block: BasicBlock): BasicBlock[] {
    const between = new Set(block === above ? [] : block.predecessors);
    for (const member of between) if (member !== above) for (const from of member.predecessors) between.add(from);
    return [...between].filter(({ terminator }) => this.varies(terminator));
  }

  /** Whether lanes may come to a block by different edges. Those that meet again before it all take the same. */
  private mayArriveApart(block: BasicBlock): boolean {
    const { dominators } = this.exits.loops;
    const above = dominators.immediateDominator(block) ?? block;
    const leadsToSeveral = (parting: BasicBlock): boolean => {
      const onward = (from: BasicBlock): BasicBlock[] =>
        from.successors.filter((to) => to !== block && to !== above && dominators.dominates(above, to));
      return preorder([parting], onward).filter(({ successors }) => successors.includes(block)).length > 1;
    };
    const partings = this.partingsBetween(above, block);
    // Lanes that go round a loop again may take another way next time.
    return partings.some(
      (parting) => this.loopOf(parting.terminator) !== this.loopOf(block.terminator) || leadsToSeveral(parting),
    );
  }

  /** A branch on which lanes part makes more values vary, and so perhaps more branches. */
  private findVarying(merges: readonly PhiInst[]): void {
    const { dominators } = this.exits.loops;
    const joins = [...new Set(merges.map(({ block }) => block))];
    for (let known = -1; known < this.varying.size; ) {
      known = this.varying.size;
      for (const block of joins)
        if (block.phis.some((phi) => !this.varies(phi)) && this.mayArriveApart(block))
          this.spread(this.varying, block.phis);
      for (const loop of this.divergent) {
        const parts = ({ from }: FlowEdge): boolean =>
          this.varies(from.terminator) ||
          (!dominators.dominates(from, loop.latch() ?? from) && this.partingsBetween(loop.header, from).length > 0);
        if (this.ragged.has(loop) || !this.exitsOf(loop).some(parts)) continue;
        this.ragged.add(loop);
        this.spread(this.varying, [...loop.header.phis.filter((phi) => !this.isFreeRunning(phi)), ...this.later(loop)]);
      }
    }
  }

  private findStride(instruction: Instruction): number {
    if (!this.varies(instruction)) return 0;
    const [first, second] = instruction.operands;
    const factor = second?.kind === "int" ? Number(second.value) : Number.NaN;
    switch (instruction.opcode) {
      case "phi": {
        if (this.isData(instruction)) return Number.NaN;
        const loop = this.loopOf(instruction);
        if (loop.header !== instruction.block) return this.stride(first);
        if (loop !== this.root) return this.stride(instruction.incomingValueFor(loop.enteringBlock() ?? loop.header));
        const step = stepOf(instruction, loop);
        const moved = step && addressStep(step, this.layout)?.offset;
        if (moved) return moved.terms.length === 0 ? Number(moved.constant) : Number.NaN;
        const amount = step?.operand(1);
        return amount?.kind === "int" ? Number(amount.value) * (step?.opcode === "sub" ? -1 : 1) : Number.NaN;
      }
      case "add":
        return this.stride(first) + this.stride(second);
      case "sub":
        return this.stride(first) - this.stride(second);
      case "mul":
        return first.kind === "int" ? Number(first.value) * this.stride(second) : this.stride(first) * factor;
      case "shl":
        return this.stride(first) * 2 ** factor;
      case "sext":
      case "zext":
      case "trunc":
        return this.stride(first);
      case "getelementptr":
        return (addressStep(instruction, this.layout)?.offset?.terms ?? []).reduce(
          (sum, { index, scale }) => sum + this.stride(index) * Number(scale),
          this.stride(first),
        );
      default:
        return Number.NaN;
    }
  }
}
