/**
 * Restores SSA form for a value that has several definitions, by looking backwards from each use (Braun et al.,
 * "Simple and Efficient Construction of Static Single Assignment Form", 2013), with a worklist for their recursion.
 */
import {
  type BasicBlock,
  constPoison,
  type Instruction,
  newMarks,
  type PhiInst,
  type Type,
  type Use,
  type Value,
} from "../../ir/index.ts";
import { prependPhi } from "./make.ts";

/** The block at whose end a phi reads its operand, or else the user's own. */
export function blockOfUse({ user, index }: Use): BasicBlock | null {
  if (user.kind !== "instruction") return null;
  return user.opcode === "phi" ? user.incomingBlocks[index] : user.parent;
}

/** The one value besides itself that a phi merges, or null if there are more. */
function soleIncoming(phi: PhiInst): Value | null {
  let sole: Value | null = null;
  for (let index = 0; index < phi.operandUses.length; index++) {
    const { value } = phi.operandUses[index];
    if (value === phi || value === sole) continue;
    if (sole !== null) return null;
    sole = value;
  }
  return sole ?? constPoison(phi.type);
}

/** Removes those of `phis` that merge only one value. */
export function removeTrivialPhis(phis: readonly PhiInst[]): void {
  const candidate = newMarks(1);
  for (let index = 0; index < phis.length; index++) phis[index].mark = candidate;
  const pending = phis.slice();
  for (let phi = pending.pop(); phi !== undefined; phi = pending.pop()) {
    const sole = phi.erased ? null : soleIncoming(phi);
    if (sole === null) continue;
    for (const user of phi.instructionUsers) if (user.opcode === "phi" && user.mark === candidate) pending.push(user);
    phi.replaceAndErase(sole);
  }
}

/** Call `define` for every definition, then ask for values, then call `finish`. */
export class SSAUpdater {
  private readonly atEnd = new Map<BasicBlock, Value>();
  private readonly atStart = new Map<BasicBlock, Value>();
  private readonly phis: PhiInst[] = [];

  constructor(
    private readonly type: Type,
    private readonly name: string,
  ) {}

  /** Says what the value is at the end of `block`. */
  define(block: BasicBlock, value: Value): void {
    this.atEnd.set(block, value);
  }

  valueAtEnd(block: BasicBlock): Value {
    return this.atEnd.get(block) ?? this.valueAtStart(block);
  }

  valueAtStart(block: BasicBlock): Value {
    const path: BasicBlock[] = [];
    let at = block;
    let value = this.atStart.get(at);
    while (value === undefined) {
      path.push(at);
      // An unreachable cycle of blocks finds this placeholder.
      this.atStart.set(at, constPoison(this.type));
      const source = at.singlePredecessor;
      if (source === null) value = this.newPhi(at);
      else {
        at = source;
        value = this.atEnd.get(at) ?? this.atStart.get(at);
      }
    }
    for (const passed of path) this.atStart.set(passed, value);
    return value;
  }

  /** Gives a use the value that reaches it. A definition in the user's own block is taken to come later. */
  rewrite(use: Use): void {
    const { user, index } = use;
    if (user.kind !== "instruction") return;
    use.set(user.opcode === "phi" ? this.valueAtEnd(user.incomingBlocks[index]) : this.valueAtStart(user.block));
  }

  /** Completes the new phis and returns those that are needed. */
  finish(): PhiInst[] {
    for (const phi of this.phis)
      for (const source of phi.block.predecessors) phi.addIncoming(this.valueAtEnd(source), source);
    removeTrivialPhis(this.phis);
    return this.phis.filter((phi) => !phi.erased);
  }

  private newPhi(block: BasicBlock): Value {
    if (!block.hasUses) return constPoison(this.type);
    const phi = prependPhi(block, this.type, this.name);
    this.phis.push(phi);
    return phi;
  }
}

/** Repairs the uses of `original` outside its block, now that `copy` stands for it at the end of `copyBlock`. */
export function joinCopies(original: Instruction, copy: Value, copyBlock: BasicBlock): void {
  const outside = original.uses.filter((use) => blockOfUse(use) !== original.parent);
  if (outside.length === 0) return;
  const updater = new SSAUpdater(original.type, original.name);
  updater.define(original.block, original);
  updater.define(copyBlock, copy);
  for (const use of outside) updater.rewrite(use);
  updater.finish();
}
