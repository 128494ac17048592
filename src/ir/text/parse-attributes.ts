import { type AttributePosition, attributeRule } from "../attribute-table.ts";
import {
  type Attribute,
  type AttributeArgument,
  AttributeSet,
  type AttributeTerm,
  attribute,
  attributeText,
  stringAttribute,
} from "../attributes.ts";
import { ATTRIBUTE_VERSIONS } from "../dialect.ts";
import { MetadataParser } from "./parse-metadata.ts";
import type { Word } from "./words.ts";

const CONVENTION = new RegExp(
  `^(?:(?:c|fast|cold|tail|ghc|anyreg|graal|hhvm|hhvm_c|swift|swifttail|webkit_js|cxx_fast_tls|cfguard_check|win64
  |intel_ocl_bi|(?:preserve|x86|arm|avr|msp430|m68k|riscv|cheriot)_\\w+)cc|(?:ptx|spir|amdgpu|aarch64)_\\w+|cc\\d*)$`.replace(
    /\s/g,
    "",
  ),
);
/** The keywords that can start a constant, and so end an argument's attributes. */
const VALUE_KEYWORD =
  /^(?:null|true|false|none|undef|poison|zeroinitializer|c|splat|blockaddress|dso_local_equivalent|no_cfi|ptrauth|asm|target|addrspace|[fus]0x.*)$/;
const MAX_ATTRIBUTES = 1024;

/** Function attributes as written: those spelt out, and the numbers of groups. */
export interface FunctionAttributes {
  readonly own: AttributeSet;
  readonly groups: readonly number[];
}

export class AttributeParser extends MetadataParser {
  private readonly groups = new Map<number, AttributeSet>();
  /** A tree of the sets seen so far, so that equal sets are one object. */
  private readonly longerSets = new Map<AttributeSet, Map<Word | string, AttributeSet>>();

  protected parseCallingConvention(): string {
    if (!this.at("word") || this.word.type !== null || !CONVENTION.test(this.word.text)) return "";
    const name = this.parseWord("a calling convention");
    if (name === "cc") return `cc ${this.parseUnsigned()}`;
    if (name !== "riscv_vls_cc" || !this.take("(")) return name === "ccc" ? "" : name;
    const length = this.parseUnsigned();
    this.expect(")");
    return `${name}(${length})`;
  }

  protected parseAttributes(position: AttributePosition, from = AttributeSet.empty, inGroup = false): AttributeSet {
    let set = from;
    while (this.token === "word" || this.token === "string") {
      const { word } = this;
      const isFirstOnParameter = position === "parameter" && set === AttributeSet.empty;
      if (isFirstOnParameter && word.aloneOnParameter !== null && this.take("word")) {
        set = word.aloneOnParameter;
        continue;
      }
      let entry: Attribute | null = null;
      if (this.at("string")) entry = stringAttribute(this.parseString(), this.take("=") ? this.parseString() : "");
      else if (word.type !== null || word.opcode !== null) break;
      else {
        const rule = attributeRule(word.text);
        if (rule === null && !this.isFutureAttribute(position, inGroup)) break;
        if (rule !== null && !rule.positions.includes(position))
          this.fail(`${word.text} does not apply to a ${position === "return" ? "result" : position}`);
        this.advance();
        if (rule?.argument !== "none")
          entry = this.parseAttributeArguments(word.text, rule?.argument ?? "optional", inGroup);
      }
      set = this.extend(set, entry === null ? word : attributeText(entry), entry, position);
      if (isFirstOnParameter && entry === null) word.aloneOnParameter = set;
    }
    return set;
  }

  private isFutureAttribute(position: AttributePosition, inGroup: boolean): boolean {
    return (position !== "function" || inGroup) && !VALUE_KEYWORD.test(this.word.text) && this.isFromTheFuture;
  }

  /** `key` is the attribute's text, or its keyword when `entry` is null. */
  private extend(
    set: AttributeSet,
    key: Word | string,
    entry: Attribute | null,
    position: AttributePosition,
  ): AttributeSet {
    let longer = this.longerSets.get(set);
    if (longer === undefined) {
      longer = new Map();
      this.longerSets.set(set, longer);
    }
    let next = longer.get(key);
    if (next === undefined) {
      if (set.list.length === MAX_ATTRIBUTES) this.fail(`at most ${MAX_ATTRIBUTES} attributes may stand together`);
      const added = entry ?? attribute((key as Word).text);
      const versions = added.value === null ? ATTRIBUTE_VERSIONS.get(added.name) : undefined;
      if (versions !== undefined) {
        this.needsVersion(versions[0]);
        this.writtenBefore(versions[1] + 1);
      }
      if (position === "function" && added.value === null && added.name.startsWith("read")) this.writtenBefore(16);
      next = new AttributeSet([...set.list, added]);
      longer.set(key, next);
    }
    return next;
  }

  private parseAttributeArguments(name: string, shape: string, inGroup: boolean): Attribute {
    const isAlignment = name === "align" || name === "alignstack";
    if (isAlignment && ((inGroup && this.take("=")) || name === "align")) return attribute(name, this.parseAlignment());
    if (shape === "optional" && !this.at("(")) return attribute(name);
    this.expect("(");
    if (shape === "list" || shape === "optional") {
      if (this.at(")")) this.expected(`an argument of ${name}`);
      return { name, value: null, args: this.parseArguments() };
    }
    const { start } = this;
    const term = shape === "type" ? this.parseType() : isAlignment ? this.parseAlignment() : this.parseInteger();
    if (typeof term !== "object" && term <= 0) this.fail(`${name} needs a positive number`, start);
    this.expect(")");
    return attribute(name, term);
  }

  private parseArguments(): AttributeArgument[] {
    return this.parseList(")", () => {
      let label: string | null = this.word.text;
      if (!this.take("label")) label = null;
      const terms = [this.parseTerm()];
      // As in `argmem : read`.
      if (label === null && typeof terms[0] === "string" && this.take(":"))
        return { label: terms[0], terms: [this.parseTerm()] };
      // As in `denormal_fpenv(ieee|dynamic)`.
      while (!this.at(",") && !this.at(")")) terms.push(this.take("|") ? "|" : this.parseTerm());
      return { label, terms };
    });
  }

  private parseTerm(): AttributeTerm {
    if (this.at("integer")) return BigInt(this.parseInteger());
    if (this.at("string")) return { kind: "string", value: this.parseString() };
    if (this.take("(")) return { kind: "list", args: this.parseArguments() };
    return this.at("word") && this.word.type !== null ? this.parseType() : this.parseWord('an argument or ")"');
  }

  protected parseFunctionAttributes(): FunctionAttributes {
    let own = this.parseAttributes("function");
    const groups: number[] = [];
    while (this.at("#") && this.isNumbered) {
      groups.push(this.number);
      this.advance();
      own = this.parseAttributes("function", own);
    }
    return { own, groups };
  }

  /** As in LLVM, a group that is never defined is empty. */
  protected resolveAttributes({ own, groups }: FunctionAttributes): AttributeSet {
    let set = own;
    for (const number of groups) {
      const group = this.groups.get(number) ?? AttributeSet.empty;
      set = set.isEmpty ? group : set.with(...group.list);
    }
    return set;
  }

  /** `attributes #0 = { ... }`, after its first word. */
  protected parseAttributeGroup(): void {
    const { number } = this;
    if (!this.isNumbered || !this.take("#")) this.expected("the number of an attribute group");
    this.expect("=");
    this.expect("{");
    const group = this.parseAttributes("function", this.groups.get(number), true);
    if (this.at("word")) this.fail(`"${this.word.text}" is not an attribute`);
    if (group.isEmpty) this.expected("an attribute");
    this.groups.set(number, group);
    this.expect("}");
  }
}
