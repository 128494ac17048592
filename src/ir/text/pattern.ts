/**
 * Compilers write the same few instructions again and again: with local names and `!dbg` locations taken out, a large
 * module has about one distinct line in twenty. A pattern is such a line, with holes for its local operands. The
 * parser builds later instructions from it (parse-repeats.ts), and the printer spells it once for all that still fit.
 */
import { type Details, instructionFromRow } from "../instruction-node.ts";
import { type Instruction, isCallLike } from "../instruction-types.ts";
import type { Attachment } from "../metadata.ts";
import type { OpcodeInfo } from "../opcodes.ts";
import type { Type } from "../types.ts";
import type { Value } from "../value.ts";

/** A list, in the order of the text. */
export interface Hole {
  /** Which operand it is. */
  readonly index: number;
  readonly type: Type;
  readonly next: Hole | null;
}

export const isLocal = (value: Value): boolean =>
  value.kind === "instruction" || value.kind === "block" || value.kind === "argument";

/** Two instructions must not share an operand that can be edited, or that may wrap a local value. */
const isShareable = (value: Value): boolean =>
  value.kind === "aggregate" ? value.interned : value.kind !== "expr" && value.kind !== "metadata";

export class Pattern {
  /** Its position in the list of the last printer that met it. */
  slot = 0;
  /** The last run of the verifier that found an instruction like it sound. */
  soundIn: object | null = null;
  readonly firstHole: Hole | null = null;
  readonly holeCount: number = 0;
  /** Null in the holes. */
  readonly operands: readonly (Value | null)[];
  private readonly info: OpcodeInfo;
  private readonly type: Type;
  private readonly flags: number;
  private readonly attachments: readonly Attachment[];
  private readonly detail: number | string;
  private readonly detailType: Type | null;
  private readonly details: Details;

  /** Null for an instruction that cannot stand for others. */
  static of(inst: Instruction): Pattern | null {
    // A phi's blocks are not operands. What `ret` and `musttail` may say depends on the function.
    if (inst.opcode === "phi" || inst.opcode === "ret" || (inst.opcode === "call" && inst.tail === "musttail"))
      return null;
    const { operands } = inst;
    return operands.every(isShareable) ? new Pattern(inst, operands) : null;
  }

  private constructor(inst: Instruction, operands: (Value | null)[]) {
    this.operands = operands;
    this.info = inst.info;
    this.type = inst.type;
    this.flags = inst.flags;
    this.attachments = inst.attachments;
    this.detail = inst.detail;
    this.detailType = inst.detailType;
    this.details = inst.details;
    // A callee is written first, but is the last operand.
    const turn = isCallLike(inst) ? operands.length - 1 : 0;
    for (let written = operands.length - 1; written >= 0; written--) {
      const index = (written + turn) % operands.length;
      const value = inst.operand(index);
      if (!isLocal(value)) continue;
      this.firstHole = { index, type: value.type, next: this.firstHole };
      this.holeCount++;
      operands[index] = null;
    }
  }

  /** `operands` are its own, with the holes filled. */
  instantiate(operands: readonly Value[]): Instruction {
    const inst = instructionFromRow(this.info, this.type, operands);
    inst.flags = this.flags;
    inst.attachments = this.attachments;
    inst.detail = this.detail;
    inst.detailType = this.detailType;
    inst.details = this.details;
    inst.pattern = this;
    return inst;
  }

  /** Whether an instruction that was made from it still differs from it only in the holes. */
  fits(inst: Instruction): boolean {
    const { operands } = this;
    const uses = inst.operandUses;
    if (inst.flags !== this.flags || inst.attachments !== this.attachments || uses.length !== operands.length)
      return false;
    if (inst.detail !== this.detail || inst.detailType !== this.detailType || inst.details !== this.details)
      return false;
    for (let index = 0; index < uses.length; index++)
      if (operands[index] !== null && operands[index] !== uses[index].value) return false;
    for (let hole = this.firstHole; hole !== null; hole = hole.next)
      if (uses[hole.index].value.type !== hole.type) return false;
    return true;
  }
}
