/** Whole lines of instructions. Those that fit a pattern (pattern.ts) are put together from its pieces. */
import type { Instruction } from "../instruction-types.ts";
import type { Module } from "../module.ts";
import { voidType } from "../types.ts";
import { isLocal } from "../value.ts";
import { ByteWriter, TextPool } from "./byte-writer.ts";
import type { Pattern } from "./pattern.ts";
import { InstructionPrinter } from "./print-instructions.ts";

/** Nothing that is printed has this character. */
const HOLE = "\0";
/** What may follow a piece, besides the operand with some index. */
enum Next {
  Location = -1,
}

let printers = 0;

export class RepeatPrinter extends InstructionPrinter {
  protected readonly out: ByteWriter;
  private readonly serial = ++printers;
  /** For each pattern its pieces, with what stands between them. The last follows the location. */
  private readonly pool = new TextPool();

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
    for (; cells[at] !== Next.Location; at = out.copy(cells, at + 1))
      out.write(this.value(operandUses[cells[at]].value));
    if (inst.debugLoc !== null) out.write(this.location(inst));
    out.copy(cells, at + 1);
  }

  /** False if a hole of this instruction has come to hold a constant. */
  private spellPattern(pattern: Pattern, inst: Instruction): boolean {
    for (let hole = pattern.firstHole; hole !== null; hole = hole.next)
      if (!isLocal(inst.operand(hole.index))) return false;
    this.localStandIn = HOLE;
    const text = (inst.type === voidType ? "  " : " = ") + this.operation(inst);
    this.localStandIn = null;
    // Metadata is numbered in the order of the text.
    this.location(inst);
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
    pool.addNumber(Next.Location);
    const last = `${this.attachments(inst.attachments, ", ")}\n`;
    pool.addText(last, 0, last.length);
    return true;
  }
}
