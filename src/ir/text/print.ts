/** Writes modules, functions and instructions as LLVM's text. */

import type { BasicBlock } from "../basic-block.ts";
import { IMPLICIT_INTRINSICS_SINCE } from "../dialect.ts";
import type { IRFunction } from "../function.ts";
import type { GlobalAlias, GlobalValue, GlobalVariable } from "../globals.ts";
import type { Instruction } from "../instruction-types.ts";
import { mapped } from "../lists.ts";
import type { Module, SummaryField, SummaryTerm } from "../module.ts";
import { quote, spellName } from "../strings.ts";
import { structBodyText } from "../types.ts";
import type { Value } from "../value.ts";
import { pack } from "./byte-writer.ts";
import { alignment, InstructionPrinter, spaced, spacedAttributes } from "./print-instructions.ts";
import { metadataName } from "./print-metadata.ts";
import { RepeatPrinter } from "./print-repeats.ts";

/** In characters. A call of the encoder costs about as much as a line of metadata. */
const LINES_AT_ONCE = 1 << 12;
const PREDECESSORS_COLUMN = 50;
/** By the length of a label, what follows it up to that column. */
const COLONS = Array.from({ length: PREDECESSORS_COLUMN - 1 }, (_, length) =>
  pack(":".padEnd(PREDECESSORS_COLUMN - 1 - length)),
);
const FIRST_PREDECESSOR = pack(" ; preds = ");
const COMMA = pack(", ");

function summaryTerm(term: SummaryTerm): string {
  if ("fields" in term) {
    const fields = term.fields.map(summaryField).join(", ");
    return term.kind === "list" ? `(${fields})` : `[${fields}]`;
  }
  return term.kind === "string" ? quote(term.value) : `${term.kind === "reference" ? "^" : ""}${term.value}`;
}

function summaryField({ label, terms }: SummaryField): string {
  return (label === null ? "" : `${label}: `) + terms.map(summaryTerm).join(" ");
}

function prefix(value: GlobalValue): string {
  const spelt = value.linkage !== "external" || (value.kind === "global" && value.isDeclaration);
  const visibility = value.visibility === "default" ? null : value.visibility;
  return (
    spaced(spelt ? value.linkage : null) +
    (value.dsoLocal ? " dso_local" : "") +
    spaced(visibility) +
    spaced(value.dllStorage)
  );
}

function placement({ section, partition }: GlobalValue, separator: string): string {
  const property = (name: string, text: string | null): string =>
    text === null ? "" : `${separator}${name} ${quote(text)}`;
  return property("section", section) + property("partition", partition);
}

function comdat(value: GlobalValue, separator: string): string {
  if (value.comdat === null) return "";
  return `${separator}comdat${value.comdat.name === value.name ? "" : `($${spellName(value.comdat.name)})`}`;
}

class Printer extends RepeatPrinter {
  private write(text: string): void {
    this.out.write(text);
  }

  flush(): void {
    this.out.flush();
  }

  /** Lines after a blank one, if there are any. */
  private section<T>(items: Iterable<T>, line: (item: T) => string): void {
    let separator = "\n";
    let text = "";
    for (const item of items) {
      text += `${separator}${line(item)}\n`;
      separator = "";
      if (text.length < LINES_AT_ONCE) continue;
      this.write(text);
      text = "";
    }
    this.write(text);
  }

  writeModule(module: Module, functions: Iterable<IRFunction>): void {
    if (module.sourceFilename !== null) this.write(`source_filename = ${quote(module.sourceFilename)}\n`);
    if (module.dataLayout.text !== "") this.write(`target datalayout = ${quote(module.dataLayout.text)}\n`);
    if (module.targetTriple !== "") this.write(`target triple = ${quote(module.targetTriple)}\n`);
    let target = "";
    this.section(module.inlineAssembly.entries(), ([index, line]) => {
      const properties = module.assemblyTargets.get(index)?.map(([name, value]) => `${name}: ${quote(value)}`);
      if (properties !== undefined) target = properties.length > 0 ? `(${properties.join(", ")})` : "";
      return `module asm${target} ${quote(line)}`;
    });
    this.section(
      module.structs.values(),
      (type) => `${type} = type ${type.opaque ? "opaque" : structBodyText(type.fields, type.packed)}`,
    );
    this.section(module.comdats.values(), ({ name, selection }) => `$${spellName(name)} = comdat ${selection}`);
    this.section(module.globals, (variable) => this.variable(variable));
    this.section(module.aliases, (alias) => this.alias(alias));
    for (const nodes of module.namedMetadata.values()) for (const node of nodes) this.numberNode(node);
    for (const fn of functions) {
      if (fn.isImplicit && fn.attributes.isEmpty && module.llvmVersion >= IMPLICIT_INTRINSICS_SINCE) continue;
      this.write("\n");
      this.writeFunction(fn);
    }
    this.section(this.groups, ([text, number]) => `attributes #${number} = { ${text} }`);
    this.section(
      module.namedMetadata,
      ([name, nodes]) => `${metadataName(name)} = !{${nodes.map((node) => this.metadata(node)).join(", ")}}`,
    );
    this.section(this.nodes, (node) => `!${node.slot} = ${node.distinct ? "distinct " : ""}${this.nodeBody(node)}`);
    this.section(module.summary, ([number, entry]) => `^${number} = ${summaryField(entry)}`);
  }

  private definition(value: GlobalVariable | GlobalAlias): string {
    const model = value.threadLocal;
    const threadLocal = model === null ? "" : model === "generaldynamic" ? " thread_local" : ` thread_local(${model})`;
    return `${this.value(value)} =${prefix(value)}${threadLocal}${spaced(value.unnamedAddress)}`;
  }

  private variable(variable: GlobalVariable): string {
    const { initializer, codeModel } = variable;
    let text = this.definition(variable);
    if (variable.type.addressSpace !== 0) text += ` addrspace(${variable.type.addressSpace})`;
    if (variable.externallyInitialized) text += " externally_initialized";
    text += ` ${variable.isConstant ? "constant" : "global"} ${variable.valueType}`;
    if (initializer !== null) text += ` ${this.value(initializer)}`;
    text += placement(variable, ", ");
    if (codeModel !== null) text += `, code_model ${quote(codeModel)}`;
    for (const sanitizer of variable.sanitizers) text += `, ${sanitizer}`;
    text += comdat(variable, ", ") + alignment(variable.align);
    return text + this.attachments(variable.attachments, ", ") + this.group(variable.attributes);
  }

  private alias(alias: GlobalAlias): string {
    const { target } = alias;
    const untyped =
      target.kind === "expr" && ["bitcast", "getelementptr", "addrspacecast", "inttoptr"].includes(target.opcode);
    const text = `${this.definition(alias)} ${alias.kind} ${alias.valueType}, ${untyped ? this.value(target) : this.typed(target)}`;
    return text + placement(alias, ", ") + this.attachments(alias.attachments, ", ");
  }

  private header(fn: IRFunction): string {
    const { isDeclaration } = fn;
    const params = mapped(
      fn.args,
      (arg) => arg.type.text + spacedAttributes(arg.attributes) + (isDeclaration ? "" : ` ${this.localName(arg)}`),
    );
    if (fn.functionType.variadic) params.push("...");
    let text = isDeclaration ? `declare${this.attachments(fn.attachments, " ")}` : "define";
    text += `${prefix(fn)}${spaced(fn.callingConvention)}${spacedAttributes(fn.returnAttributes)} ${fn.returnType.text}`;
    text += ` ${this.value(fn)}(${params.join(", ")})${spaced(fn.unnamedAddress)}${this.codeAddressSpace(fn.type)}`;
    text += this.group(fn.attributes) + placement(fn, " ") + comdat(fn, " ");
    if (fn.align !== 0) text += ` align ${fn.align}`;
    if (fn.preferredAlign !== 0) text += ` prefalign(${fn.preferredAlign})`;
    if (fn.gc !== null) text += ` gc ${quote(fn.gc)}`;
    for (const role of ["prefix", "prologue", "personality"] as const) {
      const operand = fn[role];
      if (operand !== null) text += ` ${role} ${this.typed(operand)}`;
    }
    return isDeclaration ? text : text + this.attachments(fn.attachments, " ");
  }

  writeFunction(fn: IRFunction): void {
    this.nameLocals(fn);
    this.write(`${this.header(fn)}${fn.isDeclaration ? "" : " {"}\n`);
    for (let block = fn.firstBlock; block !== null; block = block.next) this.writeBlock(block);
    if (!fn.isDeclaration) this.write("}\n");
  }

  private writeLabel(block: BasicBlock): void {
    const { out } = this;
    const label = this.localName(block).slice(1);
    if (block.previous === null) {
      if (block.name !== "") out.write(`${label}:\n`);
      return;
    }
    out.write("\n");
    out.write(label);
    out.copy(COLONS[Math.min(label.length, COLONS.length - 1)], 0);
    let separator = FIRST_PREDECESSOR;
    for (let use = block.firstUse; use !== null; use = use.next) {
      if (use.user.kind !== "instruction" || use.user.parent === null) continue;
      out.copy(separator, 0);
      this.writeValue(use.user.parent);
      separator = COMMA;
    }
    out.write(separator === COMMA ? "\n" : " ; No predecessors!\n");
  }

  private writeBlock(block: BasicBlock): void {
    this.writeLabel(block);
    for (let inst = block.first; inst !== null; inst = inst.next) {
      if (inst.debugRecords.length > 0) this.write(this.records(inst.debugRecords));
      this.writeLine(inst);
    }
  }
}

/** Turns the pieces back into strings. */
function decoding(sink: (chunk: string) => void): (piece: Uint8Array) => void {
  const decoder = new TextDecoder();
  return (piece) => sink(decoder.decode(piece));
}

/** Hands the text to `sink` piece by piece, so that it may be longer than a string can be. */
export function writeModule(module: Module, sink: (chunk: string) => void): void {
  writeModuleBytes(module, decoding(sink));
}

/**
 * @internal The same as UTF-8. Given `functions`, it looks at each only between taking it from there and taking the next.
 */
export function writeModuleBytes(
  module: Module,
  sink: (piece: Uint8Array) => void,
  functions?: Iterable<IRFunction>,
): void {
  // Errors in lazy bodies come before any output.
  if (functions === undefined) module.materialiseAll();
  const printer = new Printer(module, sink);
  printer.writeModule(module, functions ?? module.functions);
  printer.flush();
}

export function printModule(module: Module): string {
  const chunks: string[] = [];
  writeModule(module, (chunk) => chunks.push(chunk));
  return chunks.join("");
}

/** Without the attribute groups and metadata that it refers to. */
export function printFunction(fn: IRFunction): string {
  const chunks: string[] = [];
  const printer = new Printer(
    fn.parent,
    decoding((chunk) => chunks.push(chunk)),
  );
  printer.writeFunction(fn);
  printer.flush();
  return chunks.join("");
}

/** Spells the parts of a function for as long as it does not change. */
export interface FunctionText {
  /** As an operand: `%x`, `%3`, `@g`, `42`. */
  value(value: Value): string;
  /** The same after its type. */
  typed(value: Value): string;
  instruction(instruction: Instruction): string;
}

/** Numbers the function's values once, where each `valueName` or `printInstruction` does so afresh. */
export function functionText(fn: IRFunction | null): FunctionText {
  const printer = new InstructionPrinter(fn?.parent ?? null);
  if (fn !== null) printer.nameLocals(fn);
  return printer;
}

function functionOf(value: Value): IRFunction | null {
  if (value.kind === "instruction") return value.parent?.parent ?? null;
  return value.kind === "block" || value.kind === "argument" ? value.parent : null;
}

export function printInstruction(instruction: Instruction): string {
  return functionText(functionOf(instruction)).instruction(instruction);
}

/** A value as an operand: `%x`, `%3`, `@g`, `42`. */
export function valueName(value: Value): string {
  return functionText(functionOf(value)).value(value);
}
