/**
 * The shape of a body. Each block ends in its only terminator, and starts with its phis, which have one entry for
 * each incoming edge. Nothing leads to the entry block. Operands belong to this function and dominate their uses.
 */

import { Dominance } from "../../support/graph/dominance.ts";
import type { BasicBlock } from "../basic-block.ts";
import { BlockTable } from "../block-table.ts";
import { SharedValue, sameValue } from "../constants.ts";
import type { IRFunction } from "../function.ts";
import { InstructionBase } from "../instruction.ts";
import { type Instruction, type InvokeInst, isExceptionPad, type PhiInst } from "../instruction-types.ts";
import { newMarks } from "../marks.ts";
import { valueName } from "../text/print.ts";
import type { Use, Value } from "../value.ts";
import { fail } from "./fault.ts";

function checkPhi(phi: PhiInst, sources: readonly BasicBlock[]): void {
  const edges = new Map<BasicBlock, number>();
  for (const source of sources) edges.set(source, (edges.get(source) ?? 0) + 1);
  const entries = new Map<BasicBlock, { value: Value; count: number }>();
  for (const { value, block } of phi.incoming) {
    const entry = entries.get(block) ?? { value, count: 0 };
    entries.set(block, entry);
    entry.count++;
    if (!edges.has(block)) fail(phi, `this phi has an entry for ${valueName(block)}, which is not a predecessor`);
    if (!sameValue(entry.value, value)) fail(phi, `this phi has different values for ${valueName(block)}`);
  }
  for (const [block, count] of edges) {
    const found = entries.get(block)?.count ?? 0;
    if (found !== count) fail(phi, `this phi has ${found} entries for ${valueName(block)}, and needs ${count}`);
  }
}

/** Whether the few edges into its block come from different blocks, and the phi has just those. */
function isPlainlyWhole({ incomingBlocks }: PhiInst, sources: readonly BasicBlock[]): boolean {
  if (incomingBlocks.length !== sources.length || sources.length > FEW_EDGES) return false;
  for (let index = 0; index < sources.length; index++)
    if (!incomingBlocks.includes(sources[index]) || sources.indexOf(sources[index]) < index) return false;
  return true;
}

function checkBlock(block: BasicBlock): void {
  if (!block.hasTerminator) fail(block, "this block does not end in a terminator");
  const body = block.firstNonPhi;
  if (body !== block.first) {
    const sources = block.predecessors;
    for (let phi = block.first; phi?.opcode === "phi"; phi = phi.next) {
      if (!isPlainlyWhole(phi, sources)) checkPhi(phi, sources);
      if (phi.debugRecords.length > 0) fail(phi, "debug records cannot stand before a phi");
    }
  }
  for (let inst = body; inst !== null; inst = inst.next) {
    if (inst.opcode === "phi") fail(inst, "phis must come first in their block");
    if (inst.isTerminator && inst.next !== null) fail(inst, "a terminator must be the last instruction of its block");
    if (inst !== body && isExceptionPad(inst))
      fail(inst, `${inst.opcode} must come first in its block, after any phis`);
  }
}

/** How many edges into a block count as few. */
const FEW_EDGES = 32;
/** Walking back over these many edges for each block of a function takes about as long as building its dominator tree. */
const STEPS_PER_BLOCK = 8;

class BlockDominance extends Dominance<BasicBlock> {
  protected override newTable(): BlockTable<number> {
    return new BlockTable();
  }
}

class UseChecker {
  private tree: Dominance<BasicBlock> | null = null;
  private steps: number;

  constructor(private readonly fn: IRFunction) {
    this.steps = STEPS_PER_BLOCK * fn.blockCount;
  }

  /** A cheap proof of dominance: whether going backwards from `place` meets `home` on every path, within the steps left. */
  private leadsOnlyFrom(place: BasicBlock, home: BasicBlock): boolean {
    const met = newMarks(1);
    home.mark = place.mark = met;
    const pending = [place];
    for (let block = pending.pop(); block !== undefined; block = pending.pop()) {
      if (block.previous === null) return false;
      for (let use = block.firstUse; use !== null; use = use.next) {
        if (--this.steps < 0) return false;
        const source = use.user.kind === "instruction" ? use.user.parent : null;
        if (source === null || source.mark === met) continue;
        source.mark = met;
        pending.push(source);
      }
    }
    return true;
  }

  /** Unoptimised code seldom needs it: its values are used near where they are made, or are made in the entry block. */
  private get dominance(): Dominance<BasicBlock> {
    this.tree ??= new BlockDominance([this.fn.entry], (block) => (block.parent === this.fn ? block.successors : []));
    return this.tree;
  }

  checkBlock(block: BasicBlock): void {
    block.ensureOrdered();
    const { entry } = this.fn;
    for (let inst = block.first; inst !== null; inst = inst.next) {
      const uses = inst.operandUses;
      for (let index = 0; index < uses.length; index++) {
        const { value } = uses[index];
        // Most operands are made further up in the block, or in the entry block, or are plain constants.
        const isPlain =
          value instanceof InstructionBase
            ? value.parent === block
              ? value.order < inst.order && inst.opcode !== "phi"
              : value.parent === entry && value.next !== null && inst.opcode !== "phi"
            : value instanceof SharedValue;
        if (!isPlain) this.check(inst, uses[index]);
      }
    }
  }

  private check(user: Instruction, use: Use): void {
    const { value } = use;
    const { kind } = value;
    if (kind === "instruction") {
      if (value.parent?.parent !== this.fn)
        fail(user, `the ${value.opcode} in operand ${use.index} ${whereabouts(value)}`);
      if (!this.dominates(value, user, use.index))
        fail(
          user,
          value === user ? "only a phi may use its own value" : `${valueName(value)} does not dominate this use`,
        );
    } else if (kind === "block" || kind === "argument") {
      if (value.parent !== this.fn) fail(user, `the ${kind} in operand ${use.index} is not in this function`);
      if (kind === "block" && value.previous === null) fail(user, "nothing may branch to the entry block");
    } else if ((kind === "function" || kind === "global") && value.parent !== this.fn.parent)
      fail(user, `@${value.name} is not in this module`);
  }

  private dominates(definition: Instruction, user: Instruction, index: number): boolean {
    const home = definition.block;
    const isPhi = user.opcode === "phi";
    const place = isPhi ? user.incomingBlocks[index] : user.block;
    if (definition.opcode === "invoke")
      return (
        (isPhi && place === home && user.parent === definition.normalTarget) ||
        this.normalEdgeDominates(definition, place)
      );
    if (place === home) return isPhi || definition.comesBefore(user) || !this.dominance.isReachable(place);
    return (
      home.previous === null ||
      (this.tree === null && this.leadsOnlyFrom(place, home)) ||
      this.dominance.dominates(home, place)
    );
  }

  /** The result of an invoke exists only along that edge. */
  private normalEdgeDominates({ normalTarget: target, parent }: InvokeInst, place: BasicBlock): boolean {
    const { dominance } = this;
    const onlyWayIn = target.predecessors.every((other) => other === parent || dominance.dominates(target, other));
    return !dominance.isReachable(place) || (onlyWayIn && dominance.dominates(target, place));
  }
}

function whereabouts(value: Instruction): string {
  if (value.erased) return "has been erased";
  return value.parent?.parent ? "is in another function" : "is in no function";
}

export function checkSsa(fn: IRFunction): void {
  const entry = fn.firstBlock;
  if (entry?.hasUses && entry.users.some((user) => user.kind === "expr" && user.hasUses))
    fail(entry, "the entry block has no address");
  for (let block = fn.firstBlock; block !== null; block = block.next) checkBlock(block);
  const uses = new UseChecker(fn);
  for (let block = fn.firstBlock; block !== null; block = block.next) uses.checkBlock(block);
}
