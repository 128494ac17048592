/** Whole lines of instructions. Those that fit a pattern (pattern.ts) are put together from its pieces. */
import type { Instruction } from "../instruction-types.ts";
import { voidType } from "../types.ts";
import { isLocal, type Pattern } from "./pattern.ts";
import { InstructionPrinter } from "./print-instructions.ts";

interface Spelling {
  readonly pattern: Pattern;
  /** The text around the holes, and last what follows the location. */
  readonly pieces: readonly string[];
}

/** Nothing that is printed has this character. */
const HOLE = "\0";

export class RepeatPrinter extends InstructionPrinter {
  private readonly spelt: Spelling[] = [];

  protected line(inst: Instruction): string {
    const { pattern, operandUses } = inst;
    const pieces = pattern?.fits(inst) ? this.piecesOf(pattern, inst) : null;
    if (pattern === null || pieces === null) return `  ${this.instruction(inst)}\n`;
    let text = inst.type === voidType ? pieces[0] : `  ${inst.spelling}${pieces[0]}`;
    let piece = 1;
    for (let hole = pattern.firstHole; hole !== null; hole = hole.next)
      text = text + this.value(operandUses[hole.index].value) + pieces[piece++];
    return text + this.location(inst) + pieces[piece];
  }

  private piecesOf(pattern: Pattern, inst: Instruction): readonly string[] | null {
    const known = pattern.slot < this.spelt.length ? this.spelt[pattern.slot] : null;
    return known?.pattern === pattern ? known.pieces : this.spellPattern(pattern, inst);
  }

  /** Null if a hole of this instruction has come to hold a constant. */
  private spellPattern(pattern: Pattern, inst: Instruction): string[] | null {
    for (let hole = pattern.firstHole; hole !== null; hole = hole.next)
      if (!isLocal(inst.operand(hole.index))) return null;
    this.localStandIn = HOLE;
    const operation = this.operation(inst);
    this.localStandIn = null;
    // Metadata is numbered in the order of the text.
    this.location(inst);
    const text = `${inst.type === voidType ? "  " : " = "}${operation}${HOLE}${this.attachments(inst.attachments, ", ")}\n`;
    const pieces = text.split(HOLE);

    pattern.slot = this.spelt.push({ pattern, pieces }) - 1;
    return pieces;
  }
}
