/**
 * Compilers write the same few instructions again and again: with the names of values, `!dbg` locations and a sole other
 * attachment taken out, a large module has about one distinct line in forty. A pattern is such a line, with holes for
 * those operands. The parser builds later instructions from it (parse-repeats.ts), and the verifier judges it and the
 * printer spells it once for all that still fit.
 */

import { type Details, instructionFromRow } from "../instruction-node.ts";
import { type Instruction, isCallLike } from "../instruction-types.ts";
import type { Attachment } from "../metadata.ts";
import type { OpcodeInfo } from "../opcodes.ts";
import { type Type, voidType } from "../types.ts";
import { isLocal, type Value } from "../value.ts";
import type { Packed } from "./byte-writer.ts";

/** A list, in the order of the text. */
export interface Hole {
  /** Which operand it is. */
  readonly index: number;
  readonly type: Type;
  readonly next: Hole | null;
}

/** Two instructions must not share an operand that can be edited, or that may wrap a local value. */
const isShareable = (value: Value): boolean =>
  value.kind === "aggregate" ? value.interned : value.kind !== "expr" && value.kind !== "metadata";

export class Pattern {
  /** The last printer that met it, and its pieces of text for that one, with the index of an operand between each two. */
  speltBy = 0;
  pieces: Packed = [0];
  /** The last run of the verifier that found an instruction like it sound. */
  soundIn = 0;
  readonly firstHole: Hole | null = null;
  readonly holeCount: number = 0;
  /** Null in the holes. */
  readonly operands: readonly (Value | null)[];
  /** What a `ret` gives, which must suit the function. */
  readonly returned: Type | null;
  private readonly info: OpcodeInfo;
  private readonly type: Type;
  private readonly flags: number;
  /** Those of the first such line. */
  readonly attachments: readonly Attachment[];
  private readonly detail: number | string;
  private readonly detailType: Type | null;
  private readonly details: Details;

  /** Null for an instruction that cannot stand for others. Its local operands become holes, and so do those in `named`. */
  static of(inst: Instruction, named: readonly (Value | null)[]): Pattern | null {
    // A phi's blocks are not operands. What `musttail` may say depends on the function.
    if (inst.opcode === "phi" || (inst.opcode === "call" && inst.tail === "musttail")) return null;
    const { operands } = inst;
    return operands.every(isShareable) ? new Pattern(inst, operands, named) : null;
  }

  private constructor(inst: Instruction, operands: (Value | null)[], named: readonly (Value | null)[]) {
    this.operands = operands;
    this.returned = inst.opcode === "ret" ? (inst.returnValue?.type ?? voidType) : null;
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
      if (!isLocal(value) && !named.includes(value)) continue;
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

  /** Whether an instruction of this pattern still differs from it only in holes and metadata. `setUse` has watched its operands. */
  fits(inst: Instruction): boolean {
    return (
      inst.flags === this.flags &&
      inst.detail === this.detail &&
      inst.detailType === this.detailType &&
      inst.details === this.details
    );
  }
}
