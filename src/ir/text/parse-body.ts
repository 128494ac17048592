/** A function's blocks, with their debug records, attachments and use-list order directives. */

import type { BasicBlock } from "../basic-block.ts";
import type { IRFunction } from "../function.ts";
import { isGlobal } from "../globals.ts";
import type { Instruction } from "../instruction-types.ts";
import { type DebugRecord, withAttachment } from "../metadata.ts";
import { typeFault } from "../type-rules.ts";
import { voidType } from "../types.ts";
import type { Value } from "../value.ts";
import { RepeatParser } from "./parse-repeats.ts";
import type { Key } from "./parse-values.ts";

/** How many operands each kind of debug record has. */
const RECORD_OPERANDS = new Map([
  ["dbg_value", 4],
  ["dbg_declare", 4],
  ["dbg_declare_value", 4],
  ["dbg_assign", 7],
  ["dbg_label", 2],
]);

/** A body that has been skipped. */
export interface SkippedBody {
  readonly fn: IRFunction;
  /** Where its `{` is. */
  readonly offset: number;
  readonly argumentKeys: readonly Key[];
}

export class BodyParser extends RepeatParser {
  /** These can be made only once every body has been read. */
  readonly lastChecks: (() => unknown)[] = [];

  protected parseBody({ fn, offset, argumentKeys }: SkippedBody): void {
    try {
      this.enterFunction(fn);
      for (let index = 0; index < argumentKeys.length; index++)
        this.defineLocal(this.claimLocal(argumentKeys[index], offset), fn.args[index], offset);
      this.seek(offset + 1);
      if (this.at("}")) this.fail("a function body needs at least one block");
      do this.parseBlock(fn);
      while (!this.at("}") && !this.atWord("uselistorder"));
      while (this.takeWord("uselistorder")) this.parseUseListOrder();
      if (!this.at("}")) this.expected('"}"');
      this.checkLocalsDefined();
    } finally {
      this.leaveFunction();
    }
  }

  private parseBlock(fn: IRFunction): void {
    const { start, key } = this;
    const block = this.defineBlock(this.take("label") ? key : null, start);
    fn.insertBlock(block);
    while (!this.parseInstruction(block).isTerminator);
  }

  private parseInstruction(block: BasicBlock): Instruction {
    const records = this.at("#") ? this.parseRecords() : null;
    const { start } = this;
    const name = this.at("%") ? this.key : null;
    const inst = this.parseRepeat(name === null ? start : this.position) ?? this.parseByGrammar(start);
    inst.offset = start;
    if (records !== null) inst.debugRecords = records;
    block.append(inst);
    if (inst.type !== voidType) {
      const key = this.claimLocal(name, start);
      if (typeof key !== "number") inst.hint = key.text;
      this.defineLocal(key, inst, start);
    } else if (name !== null) this.fail("an instruction that gives no value cannot have a name", start);
    return inst;
  }

  private parseByGrammar(start: number): Instruction {
    this.seek(start);
    if (this.take("%")) this.expect("=");
    else if (this.at("label") || this.at("}"))
      this.fail("expected an instruction: a block must end in a terminator such as br or ret");
    this.commaTaken = false;
    const inst = this.parseOperation();
    this.check(typeFault(inst), start);
    if (this.commaTaken || this.take(",")) this.parseAttachments(inst);
    this.rememberLine(inst, start);
    return inst;
  }

  private parseAttachments(inst: Instruction): void {
    do {
      const { name, node } = this.parseAttachment();
      if (name === "dbg") inst.debugLoc = node;
      else
        inst.attachments =
          inst.attachments.length > 0 ? withAttachment(inst.attachments, name, node) : node.attachedAs(name);
    } while (this.take(","));
  }

  private parseRecords(): DebugRecord[] {
    const records: DebugRecord[] = [];
    this.needsVersion(19);
    while (this.at("#")) {
      const offset = this.start;
      const name = this.word.text;
      const count = RECORD_OPERANDS.get(name) ?? this.expected("a debug record");
      this.advance();
      this.expect("(");
      const operands = this.parseList(")", () => this.parseMetadata(true)).slice();
      if (operands.length !== count) this.fail(`#${name} takes ${count} operands`, offset);
      records.push({ name, operands, offset });
    }
    return records.slice();
  }

  /** Directives are checked and dropped: the order of uses means nothing. */
  protected parseUseListOrder(): void {
    this.parsePermutation(this.parseTypedValue());
  }

  protected parsePermutation(value: Value): void {
    this.expect(",");
    const { start } = this;
    this.expect("{");
    const indices = this.parseList("}", () => this.parseUnsigned());
    if (new Set(indices).size !== indices.length || indices.some((index) => index >= indices.length))
      this.fail("the indices of a use-list order must be a permutation", start);
    if (indices.every((index, position) => index === position))
      this.fail("a use-list order must change the order", start);
    const checkCount = (): void => {
      const count = value.uses.length;
      if (count !== indices.length) this.fail(`the value has ${count} uses, not ${indices.length}`, start);
    };
    if (value.kind === "instruction" || value.kind === "argument") checkCount();
    // Equal constants are one user to LLVM, and several here.
    else if (isGlobal(value)) {
      this.module.hasTiedBodies = true;
      this.lastChecks.push(
        () => value.users.some(({ kind }) => kind === "expr" || kind === "aggregate") || checkCount(),
      );
    }
  }
}
