/** Reads a module in two steps: all that stands outside function bodies, and then each body. */
import { LocatedError } from "../../support/located-error.ts";
import { DataLayout } from "../data-layout.ts";
import { ASM_BLOCKS_SINCE, DEFAULT_LLVM, llvmVersionIn, NEWEST_LLVM, OLDEST_LLVM } from "../dialect.ts";
import { intrinsicInfo, SHORT_SIGNATURES_SINCE } from "../intrinsics.ts";
import type { Module, SummaryField, SummaryTerm } from "../module.ts";
import { IRError } from "../value.ts";
import { GlobalParser } from "./parse-globals.ts";

export interface ParseOptions {
  /** The name that errors give. */
  readonly file?: string;
  /** Leave each body as text until something looks at its blocks. Errors in it are thrown then. */
  readonly lazy?: boolean;
  /** The LLVM that must be able to read the module when it is printed. By default, the one that wrote it. */
  readonly llvmVersion?: number;
}

const BYTE_ORDER_MARK = [0xef, 0xbb, 0xbf];
const BITCODE = "this is LLVM bitcode; turn it into text with llvm-dis, or compile with -S -emit-llvm";
const UTF_16 = "this file is in UTF-16; save it as UTF-8";
const OTHER_FORMATS: readonly [readonly number[], string][] = [
  [[0x42, 0x43, 0xc0, 0xde], BITCODE],
  [[0xde, 0xc0, 0x17, 0x0b], BITCODE],
  [[0xff, 0xfe], UTF_16],
  [[0xfe, 0xff], UTF_16],
  [[0x7f, 0x45, 0x4c, 0x46], "this is an object file, not LLVM IR; compile with -S -emit-llvm"],
];

class ModuleParser extends GlobalParser {
  parse(): Module {
    const startsWith = (magic: readonly number[]): boolean => magic.every((byte, index) => this.bytes[index] === byte);
    for (const [magic, reason] of OTHER_FORMATS)
      if (startsWith(magic)) throw new LocatedError(reason, { file: this.source.file, line: 1, column: 1 });
    try {
      this.seek(startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.length : 0);
      while (!this.at("end")) this.parseEntity();
      this.finishTypes();
      this.finishGlobals();
      this.finishMetadata();
      this.finishDefinitions();
    } catch (error) {
      // A stray quote or brace in a body that was skipped shows only later. The first error is the one to report.
      if (error instanceof LocatedError)
        for (const { fn } of this.bodies) this.readEarly(fn.materialise.bind(fn), error);
      throw error;
    }
    this.moduleIsRead = true;
    this.module.llvmVersion = this.givenVersion ?? this.inferVersion();
    return this.module;
  }

  private readEarly(materialise: () => void, later: LocatedError): void {
    this.leaveFunction();
    try {
      materialise();
    } catch (error) {
      // What a body lacks may be in the part that was never read.
      const telling = error instanceof LocatedError && !error.reason.includes("no size");
      if (telling && error.location.line <= later.location.line) throw error;
    }
  }

  private inferVersion(): number {
    const ident = this.module.namedMetadata.get("llvm.ident")?.[0]?.operands[0];
    for (const fn of this.module.functions) {
      const info = fn.intrinsic === null ? null : intrinsicInfo(fn.intrinsic);
      const arity = (version: number): number | undefined =>
        info?.signature([fn.type, fn.type, fn.type], version).length;
      if (arity(OLDEST_LLVM) !== arity(NEWEST_LLVM) && arity(OLDEST_LLVM) === fn.args.length + 1)
        this.writtenBefore(SHORT_SIGNATURES_SINCE);
    }
    const producer = typeof ident === "string" ? llvmVersionIn(ident) : null;
    return Math.max(OLDEST_LLVM, this.oldestVersion, producer ?? Math.min(this.newestVersion, DEFAULT_LLVM));
  }

  private parseEntity(): void {
    const { start, key } = this;
    if (this.at("!")) this.isNumbered ? this.parseNodeDefinition() : this.parseNamedMetadata();
    else if (this.at("%")) this.parseTypeDefinition();
    else if (this.at("$")) this.parseComdatDefinition();
    else if (this.at("^")) this.parseSummaryEntry();
    else if (this.take("@")) {
      this.expect("=");
      this.parseGlobalDefinition(key, start);
    } else if (this.takeWord("define")) this.parseFunction(true);
    else if (this.takeWord("declare")) this.parseFunction(false);
    else if (this.takeWord("attributes")) this.parseAttributeGroup();
    else if (this.takeWord("source_filename")) this.module.sourceFilename = this.parseSetting();
    else if (this.takeWord("target")) this.parseTarget();
    else if (this.takeWord("module")) this.parseAssembly();
    else if (this.takeWord("uselistorder")) this.parseUseListOrder();
    else if (this.takeWord("uselistorder_bb")) {
      const owner = this.parseGlobal(null);
      this.expect(",");
      if (this.at("%") && this.isNumbered) this.expected("a block's name, not its number");
      this.parsePermutation(this.parseBlockOf(owner));
    } else this.expected("LLVM IR: a function, a global, a type, attributes or metadata");
  }

  private parseAssembly(): void {
    const { inlineAssembly, assemblyTargets } = this.module;
    this.expectWord("asm");
    const property = (): [string, string] => {
      const { text } = this.word;
      return this.take("label") ? [text, this.parseString()] : this.expected('a property\'s name and ":"');
    };
    const target = this.take("(") ? this.parseList(")", property) : [];
    if (target.length > 0 || assemblyTargets.size > 0) assemblyTargets.set(inlineAssembly.length, target);
    const count = inlineAssembly.length;
    do inlineAssembly.push(this.parseString());
    while (this.at("string"));
    if (target.length > 0 || inlineAssembly.length > count + 1) this.needsVersion(ASM_BLOCKS_SINCE);
  }

  private parseSetting(): string {
    this.expect("=");
    return this.parseString();
  }

  private parseTarget(): void {
    if (this.takeWord("triple")) {
      this.module.targetTriple = this.parseSetting();
      return;
    }
    if (!this.takeWord("datalayout")) this.expected('"triple" or "datalayout"');
    this.expect("=");
    const { start } = this;
    try {
      this.module.dataLayout = new DataLayout(this.parseString());
    } catch (error) {
      if (error instanceof IRError) this.fail(error.message, start);
      throw error;
    }
  }

  private parseSummaryEntry(): void {
    const { number } = this;
    this.advance();
    this.expect("=");
    const label = this.word.text;
    if (!this.take("label")) this.expected("the kind of a summary entry");
    if (!this.at("(") && !this.at("integer")) this.expected('"("');
    this.module.summary.set(number, { label, terms: [this.parseSummaryTerm()] });
  }

  private parseSummaryField(): SummaryField {
    const { text } = this.word;
    const label = this.take("label") ? text : null;
    const terms = [this.parseSummaryTerm()];
    while (!this.at(",") && !this.at(")") && !this.at("]")) terms.push(this.parseSummaryTerm());
    return { label, terms };
  }

  private parseSummaryTerm(): SummaryTerm {
    const { number } = this;
    if (this.take("(")) return { kind: "list", fields: this.parseList(")", () => this.parseSummaryField()) };
    if (this.take("[")) return { kind: "range", fields: this.parseList("]", () => this.parseSummaryField()) };
    if (this.isNumbered && this.take("^")) return { kind: "reference", value: BigInt(number) };
    if (this.at("integer")) return { kind: "number", value: BigInt(this.parseInteger()) };
    if (this.at("string")) return { kind: "string", value: this.parseString() };
    return { kind: "word", value: this.parseWord('a value or ")"') };
  }
}

/** Throws a `LocatedError` for text that is not well-formed, well-typed IR. It does not verify. */
export function parseModule(text: string | Uint8Array, options: ParseOptions = {}): Module {
  const bytes = typeof text === "string" ? new TextEncoder().encode(text) : text;
  if (!ArrayBuffer.isView(bytes)) throw new IRError("parseModule takes a string or a Uint8Array");
  const parser = new ModuleParser({ file: options.file ?? "<input>", bytes, nodes: [] }, options.llvmVersion);
  const module = parser.parse();
  if (options.lazy === true) return module;
  module.materialiseAll();
  for (const check of parser.lastChecks) check();
  return module;
}
