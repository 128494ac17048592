/**
 * Reads the lines that repeat an earlier one (pattern.ts). A line that the grammar has read and checked is kept as a
 * pattern. A later line with the same bytes around its holes, and values of the same types in them, is built from that
 * without being cut into tokens. Anything else, any error included, is left to the grammar.
 */
import type { Instruction } from "../instruction-types.ts";
import type { Value } from "../value.ts";
import { Byte, CLASSES, Class, Each, markZero } from "./characters.ts";
import { LineCache, MAX_CELLS } from "./line-cache.ts";
import { InstructionParser } from "./parse-instructions.ts";
import type { Key } from "./parse-values.ts";
import { Pattern } from "./pattern.ts";

/** The cell that follows one with a sigil, other than a type's or an intrinsic's name, which goes by where it first stands. */
enum After {
  Hole = -1,
  Text = -2,
  Unsuited = -3,
}
/** `!dbg`, as a cell. */
const DBG = 0x67626421;
const NONE = -1;

export class RepeatParser extends InstructionParser {
  private readonly patterns = new LineCache<Pattern>(this.bytes.length);
  /** Of the line last scanned: its holes' names and places, the numbers of its location and attachment, and its end. */
  private readonly holeKeys: Key[] = [];
  private readonly holeOffsets: number[] = [];
  private holeCount = 0;
  private location = NONE;
  private attachment = NONE;
  private lineEnd = NONE;
  /** How many other "!" it has. */
  private bangs = 0;

  private valueInHole(position: number): Value | null {
    const key = this.holeKeys[position];
    return this.bytes[this.holeOffsets[position]] === Byte.At ? this.globalNamed(key) : this.localNamed(key);
  }

  /** Reads an instruction from `from`, which is after its name if it has one. On null, the caller must seek. */
  protected parseRepeat(from: number): Instruction | null {
    const count = this.scanLine(from);
    const pattern = count === NONE ? null : this.patterns.find(count);
    if (pattern === null || (pattern.returned !== null && pattern.returned !== this.fn?.returnType)) return null;
    const debugLoc = this.location === NONE ? null : this.source.nodes[this.location];
    const attached = this.attachment === NONE ? null : this.source.nodes[this.attachment];
    if (debugLoc === undefined || attached === undefined) return null;
    const operands = pattern.operands.slice();
    for (let hole = pattern.firstHole, position = 0; hole !== null; hole = hole.next, position++) {
      const value =
        this.valueInHole(position) ?? this.awaitLocal(this.holeKeys[position], hole.type, this.holeOffsets[position]);
      if (value.type !== hole.type) return null;
      operands[hole.index] = value;
    }
    this.seek(this.lineEnd);
    if (!this.endsInstruction) return null;
    const inst = pattern.instantiate(operands as Value[]);
    inst.debugLoc = debugLoc;
    if (attached !== null) inst.attachments = attached.attachedAs(pattern.attachments[0].name);
    return inst;
  }

  /** Whether the token can only start something new. An instruction may go on over several lines. */
  private get endsInstruction(): boolean {
    const { token, word } = this;
    if (token === "word") return word.opcode !== null || word.text === "tail";
    return token === "%" || token === "label" || token === "}" || (token === "#" && !this.isNumbered);
  }

  /** Puts the rest of the line in the cache's cells, four bytes to each or up to a sigil, and says how many it filled. */
  private scanLine(from: number): number {
    const { view } = this;
    const { cells } = this.patterns;
    const limit = this.bytes.length - "!dbg !0".length - 4;
    this.holeCount = this.bangs = 0;
    this.location = this.attachment = this.lineEnd = NONE;
    for (let at = from, count = 0; at < limit && count < MAX_CELLS - 1; ) {
      const four = view.getInt32(at, true);
      // "!" and "%" differ in this bit alone.
      const sigils =
        markZero((four | (0x04 * Each.Byte)) ^ (Byte.Percent * Each.Byte)) | markZero(four ^ (Byte.At * Each.Byte));
      const marks = (sigils | markZero(four ^ (Byte.Newline * Each.Byte))) & (0x80 * Each.Byte);
      cells[count++] = four & (marks ^ (marks - 1));
      if (marks === 0) {
        at += 4;
        continue;
      }
      at += (31 - Math.clz32(marks & (0 - marks))) >> 3;
      const byte = view.getUint8(at);
      if (byte === Byte.Newline) {
        this.lineEnd = at;
        return count;
      }
      const after =
        byte === Byte.Percent ? this.scanLocal(at) : byte === Byte.At ? this.scanGlobal(at) : this.scanBang(at);
      if (after === After.Unsuited) break;
      cells[count++] = after;
      at = after === After.Text ? at + 1 : this.position;
    }
    return NONE;
  }

  private scanLocal(at: number): number {
    const kind = CLASSES[this.bytes[at + 1]];
    if (kind > Class.Name) return After.Text;
    if (kind === Class.Name) this.scanName(at + 1);
    else if (!this.scanDigits(at + 1)) return After.Unsuited;
    return this.word.namedType === null ? this.addHole(at) : this.word.offset;
  }

  /** The rules of an intrinsic's calls are its own. */
  private scanGlobal(at: number): number {
    if (CLASSES[this.bytes[at + 1]] !== Class.Name) return After.Text;
    this.scanName(at + 1);
    const { global, offset } = this.word;
    return global === null || (global.kind === "function" && global.intrinsic !== null) ? offset : this.addHole(at);
  }

  private addHole(at: number): After {
    this.holeKeys[this.holeCount] = this.key;
    this.holeOffsets[this.holeCount++] = at;
    return After.Hole;
  }

  private scanBang(at: number): After {
    const { bytes } = this;
    if (this.view.getInt32(at, true) === DBG) return this.scanLocation(at);
    if (++this.bangs !== 2 || CLASSES[bytes[at + 1]] !== Class.Digit || !this.scanDigits(at + 1)) return After.Text;
    if (bytes[this.position] !== Byte.Newline && bytes[this.position] !== Byte.Return) return After.Text;
    this.attachment = this.number;
    return After.Hole;
  }

  private scanLocation(at: number): After {
    const { bytes } = this;
    const isPlain =
      bytes[at + 4] === Byte.Space && bytes[at + 5] === Byte.Bang && CLASSES[bytes[at + 6]] === Class.Digit;
    if (!isPlain || !this.scanDigits(at + 6)) return After.Unsuited;
    this.location = this.number;
    return After.Hole;
  }

  /** Whether the grammar has just read to the end of the scanned line, and each sigil in it started a token. */
  private isPlainLine(from: number): boolean {
    const { bytes, previousEnd } = this;
    if (previousEnd + (bytes[previousEnd] === Byte.Return ? 1 : 0) !== this.lineEnd) return false;
    let quoted = false;
    for (let at = from; at < previousEnd; at++) {
      const byte = bytes[at];
      if (byte === Byte.Quote) quoted = !quoted;
      else if (
        quoted
          ? byte === Byte.Percent || byte === Byte.Bang || byte === Byte.At
          : byte === Byte.Backslash || CLASSES[byte] === Class.Comment
      )
        return false;
    }
    return true;
  }

  /** Call it when the grammar has read the line that `parseRepeat` could not. */
  protected rememberLine(inst: Instruction, start: number): void {
    if (!this.isPlainLine(start)) return;
    const { attachments } = inst;
    if (
      this.attachment !== NONE &&
      (attachments.length !== 1 || attachments[0].node !== this.source.nodes[this.attachment])
    )
      return;
    const named: (Value | null)[] = [];
    for (let position = 0; position < this.holeCount; position++) named.push(this.valueInHole(position));
    const pattern = Pattern.of(inst, named);
    if (pattern?.holeCount !== this.holeCount) return;
    // What was scanned as a hole may be a numbered type, and a value may have a quoted name or that of a type.
    for (let hole = pattern.firstHole, position = 0; hole !== null; hole = hole.next, position++)
      if (named[position] !== inst.operand(hole.index)) return;
    this.patterns.keep(pattern);
    inst.pattern = pattern;
  }
}
