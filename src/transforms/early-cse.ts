/**
 * Merges repeated computations and loads, and forwards stores to loads, in one walk of the dominator tree (Briggs,
 * Cooper and Simpson, "Value Numbering", 1997). It simplifies instructions on the way.
 */
import {
  type AliasAnalysis,
  aliasAnalysis,
  BasicAliasAnalysis,
  DominatorTree,
  dominatorsAnalysis,
  ModRef,
  mayWrite,
  memoryEffect,
} from "../analysis/index.ts";
import {
  type BasicBlock,
  constBool,
  type Instruction,
  type IRFunction,
  i1,
  isCommutative,
  type LoadInst,
  sameValue,
  type Value,
} from "../ir/index.ts";
import { functionUnit, type Pass } from "../pass/index.ts";
import { counted } from "./counted.ts";
import { afterJoin, afterWrite, type History, isUnchanged } from "./cse/memory-history.ts";
import { removeDeadCode } from "./dce.ts";
import { isRemovable } from "./edit/erase.ts";
import { isComputation } from "./edit/speculate.ts";
import { simplifiedValue } from "./simplify/instruction.ts";

/** How many earlier instructions on the same operand are compared with a new one. */
const MAX_CANDIDATES = 64;

/** A block on the path from the root of the dominator tree, or one that the walk has left for good. */
interface Scope {
  readonly block: BasicBlock;
  readonly outer: Scope | null;
  open: boolean;
  history: History | null;
}

/** An instruction in a list of those that share an operand. Closed scopes are always at the head of the list. */
interface Entry {
  readonly instruction: Instruction;
  readonly scope: Scope;
  readonly history: History | null;
  readonly older: Entry | null;
}

class Table {
  private readonly newest = new Map<Value, Entry>();

  get isEmpty(): boolean {
    return this.newest.size === 0;
  }

  lookUp(key: Value): Entry | null {
    let entry = this.newest.get(key) ?? null;
    while (entry !== null && !entry.scope.open) entry = entry.older;
    return entry;
  }

  add(key: Value, instruction: Instruction, scope: Scope): void {
    this.newest.set(key, { instruction, scope, history: scope.history, older: this.lookUp(key) });
  }
}

/** Constant expressions are not interned, so they are filed under what they are made from. */
function keyOf(value: Value): Value {
  return value.kind === "expr" ? value.operand(0) : value;
}

function computationKey(instruction: Instruction): Value {
  const uses = instruction.operandUses;
  for (let index = 0; index < uses.length; index++)
    if (uses[index].value.kind === "instruction") return uses[index].value;
  return keyOf(instruction.operand(0));
}

/** Flags must be equal, so that no user loses a promise such as `nsw`. */
function computesSame(a: Instruction, b: Instruction): boolean {
  if (a.opcode !== b.opcode || a.type !== b.type || a.flags !== b.flags || a.detail !== b.detail) return false;
  if (a.detailType !== b.detailType || a.operandCount !== b.operandCount) return false;
  if (a.opcode === "call" && b.opcode === "call") {
    if (`${a.returnAttributes}/${a.paramAttributes}` !== `${b.returnAttributes}/${b.paramAttributes}`) return false;
  } else if (a.details !== b.details && String(a.details) !== String(b.details)) return false;
  let alike = 0;
  while (alike < a.operandCount && sameValue(a.operand(alike), b.operand(alike))) alike++;
  if (alike === a.operandCount) return true;
  return isCommutative(a.opcode) && a.operand(0) === b.operand(1) && a.operand(1) === b.operand(0);
}

function isPureCall(instruction: Instruction): boolean {
  if (instruction.opcode !== "call" || instruction.type.kind === "void" || instruction.type.kind === "token")
    return false;
  if (instruction.hasAttribute("convergent") || instruction.tail === "musttail") return false;
  return (
    memoryEffect(instruction) === ModRef.none &&
    !instruction.fn.attributes.has("presplitcoroutine") &&
    instruction.bundles.length === 0 &&
    instruction.callee.kind === "function"
  );
}

/** The survivor keeps only the promises about its value that both made. */
function keepSharedMetadata(survivor: Instruction, other: Instruction): void {
  if (survivor.attachments.length === 0 || survivor.attachments === other.attachments) return;
  survivor.attachments = survivor.attachments.filter(
    ({ name, node }) => name === "llvm.access.group" || other.getMetadata(name) === node,
  );
}

class Numbering {
  count = 0;
  private readonly computations = new Table();
  private readonly accesses = new Table();
  /** The branches whose outcome is known, by their condition. */
  private readonly outcomes = new Table();

  constructor(
    private readonly dominators: DominatorTree,
    private readonly aliases: AliasAnalysis,
  ) {}

  run(): void {
    const blocks = this.dominators.preorder();
    let scope: Scope | null = null;
    for (let index = 0; index < blocks.length; index++) {
      const block = blocks[index];
      const dominator = this.dominators.immediateDominator(block);
      for (; scope !== null && scope.block !== dominator; scope = scope.outer) scope.open = false;
      scope = { block, outer: scope, open: true, history: scope === null ? null : scope.history };
      if (dominator !== null) this.enter(scope, dominator);
      this.visitBlock(scope);
    }
  }

  private visitBlock(scope: Scope): void {
    for (let next = scope.block.first; next !== null; ) {
      const instruction: Instruction = next;
      next = instruction.next;
      const value = this.visit(instruction, scope);
      if (value === null) continue;
      instruction.replaceAndErase(value);
      this.count++;
    }
  }

  private enter(scope: Scope, dominator: BasicBlock): void {
    const branch = dominator.terminator;
    if (!scope.block.hasOneUse) scope.history = afterJoin(scope.history, scope.block, dominator);
    else if (branch.opcode === "br" && branch.condition?.kind === "instruction" && !branch.condition.hasOneUse)
      this.outcomes.add(branch.condition, branch, scope);
  }

  /** What may replace the instruction, or null after noting what it makes available. */
  private visit(instruction: Instruction, scope: Scope): Value | null {
    if (instruction.opcode !== "phi" && !this.outcomes.isEmpty) this.applyOutcomes(instruction);
    const simpler = instruction.hasUses ? simplifiedValue(instruction) : null;
    if (simpler !== null && isRemovable(instruction)) return simpler;
    if (instruction.opcode === "load" && instruction.isSimple) return this.visitLoad(instruction, scope);
    if (isComputation(instruction) || isPureCall(instruction)) return this.visitComputation(instruction, scope);
    if (mayWrite(instruction)) scope.history = afterWrite(scope.history, instruction);
    if (instruction.opcode === "store" && instruction.isSimple)
      this.accesses.add(keyOf(instruction.pointer), instruction, scope);
    return null;
  }

  private applyOutcomes(instruction: Instruction): void {
    for (let index = 0; index < instruction.operandUses.length; index++) {
      const use = instruction.operandUses[index];
      const known = use.value.type === i1 && !use.value.hasOneUse ? this.outcomes.lookUp(use.value) : null;
      if (known?.instruction.opcode !== "br") continue;
      use.set(constBool(known.instruction.trueTarget === known.scope.block));
      this.count++;
    }
  }

  private visitComputation(instruction: Instruction, scope: Scope): Value | null {
    const key = computationKey(instruction);
    const swapped = isCommutative(instruction.opcode) ? instruction.operand(1) : key;
    const twin =
      this.findTwin(instruction, key) ??
      (swapped !== key && swapped.kind !== "int" ? this.findTwin(instruction, swapped) : null);
    if (twin === null) this.computations.add(key, instruction, scope);
    else keepSharedMetadata(twin, instruction);
    return twin;
  }

  private findTwin(instruction: Instruction, key: Value): Instruction | null {
    let entry = this.computations.lookUp(key);
    for (let step = 0; entry !== null && step < MAX_CANDIDATES; step++, entry = entry.older)
      if (computesSame(entry.instruction, instruction)) return entry.instruction;
    return null;
  }

  private visitLoad(load: LoadInst, scope: Scope): Value | null {
    const key = keyOf(load.pointer);
    let entry = this.accesses.lookUp(key);
    for (let step = 0; entry !== null && step < MAX_CANDIDATES; step++, entry = entry.older) {
      const access = entry.instruction;
      if (access.opcode !== "load" && access.opcode !== "store") continue;
      if (access.accessType !== load.type || !sameValue(access.pointer, load.pointer)) continue;
      if (!isUnchanged(load, entry.history, scope.history, this.aliases)) break;
      if (access.opcode === "store") return access.value;
      keepSharedMetadata(access, load);
      return access;
    }
    this.accesses.add(key, load, scope);
    return null;
  }
}

/** Returns how many changes were made. */
export function eliminateCommonSubexpressions(
  fn: IRFunction,
  dominators = new DominatorTree(fn),
  aliases: AliasAnalysis = new BasicAliasAnalysis(fn),
): number {
  const numbering = new Numbering(dominators, aliases);
  numbering.run();
  return numbering.count + removeDeadCode(fn);
}

export const earlyCSEPass: Pass = {
  name: "early-cse",
  description: "Merge repeated computations and loads",
  unit: functionUnit,
  isLocal: true,
  requires: [dominatorsAnalysis, aliasAnalysis],
  preserves: "cfg",
  run(fn, context): boolean {
    const changes = eliminateCommonSubexpressions(fn, context.get(dominatorsAnalysis), context.get(aliasAnalysis));
    return counted(context, "instructions merged or simplified", changes);
  },
};
