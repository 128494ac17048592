/** Whole lines of instructions. Those that fit a pattern (pattern.ts) are put together from its pieces. */

import { BasicBlock } from "../basic-block.ts";
import { isGlobal } from "../globals.ts";
import { InstructionBase } from "../instruction.ts";
import type { Instruction } from "../instruction-types.ts";
import type { Attachment } from "../metadata.ts";
import type { Module } from "../module.ts";
import { voidType } from "../types.ts";
import { isLocal, type Value } from "../value.ts";
import { ByteWriter, type Packed, pack } from "./byte-writer.ts";
import type { Pattern } from "./pattern.ts";
import { InstructionPrinter } from "./print-instructions.ts";
import { HOLE, MAX_REMEMBERED } from "./print-values.ts";

const INDENT = pack("  ");
const NEWLINE = pack("\n");

let printers = 0;

export class RepeatPrinter extends InstructionPrinter {
  protected readonly out: ByteWriter;
  private readonly serial = ++printers;
  private readonly lineEnds = new Map<readonly Attachment[], Packed>();

  constructor(module: Module | null, sink: (piece: Uint8Array) => void) {
    super(module);
    this.out = new ByteWriter(sink);
  }

  protected writeLine(inst: Instruction): void {
    const { out } = this;
    const { pattern, operandUses } = inst;
    if (
      pattern === null ||
      !pattern.fits(inst) ||
      (pattern.speltBy !== this.serial && !this.spellPattern(pattern, inst))
    ) {
      out.write(`  ${this.instruction(inst)}\n`);
      return;
    }
    if (inst.type !== voidType) {
      out.copy(INDENT, 0);
      this.writeValue(inst);
    }
    const { pieces } = pattern;
    for (let at = out.copy(pieces, 0); at < pieces.length; at = out.copy(pieces, at + 1))
      this.writeValue(operandUses[pieces[at]].value);
    if (inst.debugLoc !== null) out.write(this.location(inst));
    out.copy(inst.attachments.length === 0 ? NEWLINE : this.lineEnd(inst.attachments), 0);
  }

  protected writeValue(value: Value): void {
    const isNamed = value instanceof InstructionBase || value instanceof BasicBlock;
    if (isNamed && value.parent !== null && value.spelling !== null) this.out.copy(value.spelling.packed, 0);
    else this.out.write(this.value(value));
  }

  private lineEnd(attachments: readonly Attachment[]): Packed {
    let packed = this.lineEnds.get(attachments);
    if (packed === undefined) {
      packed = pack(`${this.attachments(attachments, ", ")}\n`);
      if (this.lineEnds.size < MAX_REMEMBERED) this.lineEnds.set(attachments, packed);
    }
    return packed;
  }

  /** False if this instruction does not show where the holes are, as when one has come to hold a constant. */
  private spellPattern(pattern: Pattern, inst: Instruction): boolean {
    const hidden: Value[] = [];
    for (let hole = pattern.firstHole; hole !== null; hole = hole.next) {
      const value = inst.operand(hole.index);
      if (!(isLocal(value) || isGlobal(value)) || pattern.operands.includes(value)) return false;
      hidden.push(value);
    }
    this.hidden = hidden;
    const text = (inst.type === voidType ? "  " : " = ") + this.operation(inst);
    this.hidden = null;
    const pieces: number[] = [];
    let start = 0;
    for (let hole = pattern.firstHole; hole !== null; hole = hole.next) {
      const end = text.indexOf(HOLE, start);
      pack(text, pieces, start, end).push(hole.index);
      start = end + 1;
    }
    pattern.speltBy = this.serial;
    pattern.pieces = pack(text, pieces, start).slice();
    return true;
  }
}
