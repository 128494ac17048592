/** Whole lines of instructions. Those that fit a pattern (pattern.ts) are put together from its pieces. */

import { isGlobal } from "../globals.ts";
import type { Instruction } from "../instruction-types.ts";
import type { Attachment } from "../metadata.ts";
import type { Module } from "../module.ts";
import { voidType } from "../types.ts";
import { isLocal, type Value } from "../value.ts";
import { ByteWriter, TextPool } from "./byte-writer.ts";
import type { Pattern } from "./pattern.ts";
import { InstructionPrinter } from "./print-instructions.ts";
import { HOLE, MAX_REMEMBERED } from "./print-values.ts";

/** What follows a pattern's last piece in the pool. The others are followed by the index of an operand. */
const END = -1;

let printers = 0;

export class RepeatPrinter extends InstructionPrinter {
  protected readonly out: ByteWriter;
  private readonly serial = ++printers;
  /** For each pattern its pieces, with the operands that stand between them. */
  private readonly pool = new TextPool();
  private readonly lineEnds = new Map<readonly Attachment[], string>();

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
      out.write("  ");
      out.write(inst.spelling);
    }
    const { cells } = this.pool;
    let at = out.copy(cells, pattern.spelling);
    for (; cells[at] !== END; at = out.copy(cells, at + 1)) out.write(this.value(operandUses[cells[at]].value));
    if (inst.debugLoc !== null) out.write(this.location(inst));
    out.write(inst.attachments.length === 0 ? "\n" : this.lineEnd(inst.attachments));
  }

  private lineEnd(attachments: readonly Attachment[]): string {
    let text = this.lineEnds.get(attachments);
    if (text === undefined) {
      text = `${this.attachments(attachments, ", ")}\n`;
      if (this.lineEnds.size < MAX_REMEMBERED) this.lineEnds.set(attachments, text);
    }
    return text;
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
    const { pool } = this;
    pattern.speltBy = this.serial;
    pattern.spelling = pool.size;
    let start = 0;
    for (let hole = pattern.firstHole; hole !== null; hole = hole.next) {
      const end = text.indexOf(HOLE, start);
      pool.addText(text, start, end);
      pool.addNumber(hole.index);
      start = end + 1;
    }
    pool.addText(text, start, text.length);
    pool.addNumber(END);
    return true;
  }
}
