/** The builder's insertion point, and the path that every new instruction takes: check, fold, insert. */
import type { BasicBlock } from "./basic-block.ts";
import { foldInstruction } from "./fold.ts";
import type { IRFunction } from "./function.ts";
import type { Instruction } from "./instruction-types.ts";
import type { MDNode } from "./metadata.ts";
import { expectKind } from "./misuse.ts";
import type { Module } from "./module.ts";
import { Flag } from "./opcodes.ts";
import { typeFault } from "./type-rules.ts";
import { IRError, type Value } from "./value.ts";

export interface BuildOptions {
  /** A hint: the printer makes names unique. */
  readonly name?: string;
  /** Bits of `Flag`. */
  readonly flags?: number;
}
/** A string alone is a name. */
export type Options = string | BuildOptions;

export class BuilderCore {
  /** The `!dbg` location that new instructions get. Moving the insertion point does not change it. */
  debugLoc: MDNode | null = null;
  private endOf: BasicBlock | null = null;
  private position: Instruction | null = null;

  /** Starts at the end of a block, or before an instruction and with its location. */
  constructor(start?: BasicBlock | Instruction) {
    if (start?.kind === "block") this.atEnd(start);
    else if (start !== undefined) this.before(start).debugLoc = start.debugLoc;
  }

  atEnd(block: BasicBlock): this {
    expectKind(block, "block", "where the builder goes");
    this.endOf = block;
    this.position = null;
    return this;
  }

  /** The point follows the instruction if that is moved. */
  before(instruction: Instruction): this {
    expectKind(instruction, "instruction", "where the builder goes");
    this.position = instruction;
    return this;
  }

  /** After a phi means after all the phis of its block. */
  after(instruction: Instruction): this {
    if (instruction.opcode === "phi") return this.atStart(instruction.block);
    return instruction.next === null ? this.atEnd(instruction.block) : this.before(instruction.next);
  }

  /** Past the phis and any exception pad. */
  atStart(block: BasicBlock): this {
    const first = block.firstInsertionPoint;
    return first === null ? this.atEnd(block) : this.before(first);
  }

  /** Before the terminator, or at the end while there is none. */
  beforeTerminator(block: BasicBlock): this {
    return block.hasTerminator ? this.before(block.terminator) : this.atEnd(block);
  }

  /** Where new instructions go. */
  get block(): BasicBlock {
    const block = this.position === null ? this.endOf : this.position.parent;
    if (block === null) throw new IRError("the builder has no insertion point");
    return block;
  }

  get fn(): IRFunction {
    return this.block.fn;
  }

  get module(): Module {
    return this.fn.module;
  }

  /** Checks and inserts an instruction made elsewhere, such as a clone. It keeps its location, if it has one. */
  insert<I extends Instruction>(instruction: I, options?: Options): I {
    return this.build(instruction, options, () => this.place(instruction));
  }

  protected foldOrInsert(instruction: Instruction, options?: Options): Value {
    return this.build(instruction, options, () => {
      const folded = foldInstruction(instruction);
      if (folded === null) return this.place(instruction);
      instruction.erase();
      return folded;
    });
  }

  /** An instruction that is refused must not stay among the users of its operands. */
  private build<Result>(instruction: Instruction, options: Options | undefined, finish: () => Result): Result {
    try {
      const { name = instruction.name, flags = 0 }: BuildOptions =
        typeof options === "string" ? { name: options } : (options ?? {});
      instruction.name = name;
      instruction.flags |= flags;
      const allowed = instruction.info.flags | (instruction.opcode === "landingpad" ? Flag.cleanup : 0);
      const fault = (flags & ~allowed) === 0 ? typeFault(instruction) : `${instruction.opcode} cannot have these flags`;
      if (fault !== null) throw new IRError(fault);
      return finish();
    } catch (error) {
      instruction.erase();
      throw error;
    }
  }

  /** A phi joins the block's other phis, wherever in the block the builder stands. */
  private place<I extends Instruction>(instruction: I): I {
    const block = this.block;
    const callee = instruction.opcode === "call" ? instruction.calledFunction : null;
    if (callee?.parent && callee.parent !== (block.parent?.parent ?? callee.parent))
      throw new IRError(`@${callee.name} is in another module`);
    const isPhi = instruction.opcode === "phi";
    if (!isPhi) instruction.debugLoc ??= this.debugLoc;
    const position = isPhi && this.position?.opcode !== "phi" ? block.firstNonPhi : this.position;
    block.insert(instruction, position);
    return instruction;
  }
}
