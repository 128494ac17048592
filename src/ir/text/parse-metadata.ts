/** Metadata. Tagged nodes are read generically; the verifier knows which fields each may have. */
import { type Attachment, type MDKeywords, MDNode, type MDOperand, type Metadata, ValueMetadata } from "../metadata.ts";
import { metadataType } from "../types.ts";
import { ConstantParser } from "./parse-constants.ts";
import type { Word } from "./words.ts";

/** A tree of the lists of field names seen so far, so that nodes share them. */
class FieldNames {
  private readonly longer = new Map<Word, FieldNames>();

  constructor(readonly names: readonly string[]) {}

  /** Null when the name is there already. */
  with(word: Word): FieldNames | null {
    let next = this.longer.get(word);
    if (next === undefined) {
      if (this.names.includes(word.text)) return null;
      next = new FieldNames([...this.names, word.text]);
      this.longer.set(word, next);
    }
    return next;
  }
}

const MAX_FIELDS = 256;
/** The operands of every node that has been mentioned and not defined. */
const UNDEFINED: MDOperand[] = [];

export class MetadataParser extends ConstantParser {
  private readonly numberedNodes = this.source.nodes;
  private undefinedNodes = 0;
  private readonly noFields = new FieldNames([]);
  private readonly keywords = new Map<string, MDKeywords>();
  /** Fields are gathered here, so that each node gets an array of just the right size. */
  private readonly fieldStack: MDOperand[] = [];

  private nodeNumbered(number: number): MDNode {
    let node = this.numberedNodes[number];
    if (node === undefined) {
      if (this.moduleIsRead) this.fail(`!${number} is not defined`);
      node = new MDNode("", null, UNDEFINED);
      node.offset = this.start;
      this.numberedNodes[number] = node;
      this.undefinedNodes++;
    }
    this.advance();
    return node;
  }

  /** `!0 = ...` */
  protected parseNodeDefinition(): void {
    const { start, number } = this;
    const node = this.nodeNumbered(number);
    if (node.operands !== UNDEFINED) this.fail(`!${number} is already defined`, start);
    this.expect("=");
    node.distinct = this.takeWord("distinct");
    this.parseNodeBody(node);
    this.undefinedNodes--;
  }

  /** `!name = !{...}` */
  protected parseNamedMetadata(): void {
    const name = this.word.text;
    this.advance();
    this.expect("=");
    if (!this.take("bang") || !this.take("{")) this.expected('"!{"');
    const nodes = this.module.namedMetadata.get(name) ?? [];
    for (const node of this.parseList("}", () => this.parseNode())) nodes.push(node);
    this.module.namedMetadata.set(name, nodes);
  }

  protected finishMetadata(): void {
    if (this.undefinedNodes === 0) return;
    for (const [number, node] of Object.entries(this.numberedNodes))
      if (node?.operands === UNDEFINED) this.fail(`!${number} is not defined`, node.offset);
  }

  protected parseNode(): MDNode {
    if (this.token === "!" && this.isNumbered) return this.nodeNumbered(this.number);
    const node = new MDNode("", null, UNDEFINED);
    this.parseNodeBody(node);
    return node;
  }

  private parseNodeBody(node: MDNode): void {
    node.offset = this.start;
    if (this.take("bang")) {
      this.expect("{");
      node.operands = this.parseList("}", () => (this.takeWord("null") ? null : this.parseMetadata(false)));
      return;
    }
    if (!this.at("!") || this.isNumbered) this.expected("a metadata node");
    if (!this.word.classified) this.word.classify();
    node.tag = this.word.text;
    this.advance();
    this.expect("(");
    if (this.at("label")) this.parseFieldList(node);
    else
      node.operands = this.parseList(")", () =>
        node.tag === "DIArgList" ? this.parseMetadata(true) : this.parseField(),
      );
  }

  private parseFieldList(node: MDNode): void {
    const stack = this.fieldStack;
    const base = stack.length;
    let names = this.noFields;
    this.descend();
    do {
      if (!this.at("label") || this.isNumbered) this.expected("a field's name");
      if (names.names.length === MAX_FIELDS) this.fail(`a node may have at most ${MAX_FIELDS} fields`);
      if (!this.word.classified) this.word.classify();
      names = names.with(this.word) ?? this.fail(`the field "${this.word.text}" is given twice`);
      this.advance();
      stack.push(this.parseField());
    } while (this.take(","));
    this.nesting--;
    if (!this.take(")")) this.expected('"," or ")"');
    node.fieldNames = names.names;
    node.operands = stack.splice(base);
  }

  private parseField(): MDOperand {
    if (this.at("!")) return this.parseNode();
    if (this.at("string")) return this.parseString();
    if (this.take("{")) {
      const operands = this.parseList("}", () => (this.takeWord("null") ? null : this.parseMetadata(false)));
      return new MDNode("", null, operands);
    }
    if (this.at("integer") || this.hexadecimal() !== null) {
      const value = this.parseInteger();
      return this.at("|") ? this.parseKeywords(String(value)) : value;
    }
    if (!this.at("word") || this.word.type !== null) {
      const value = this.parseMetadata(false);
      return typeof value === "string" ? { kind: "string", value } : value;
    }
    const text = this.parseWord("a value");
    return text === "null" ? null : text === "true" ? true : text === "false" ? false : this.parseKeywords(text);
  }

  private parseKeywords(first: string): MDKeywords {
    let text = first;
    while (this.take("|")) text += `|${this.at("integer") ? this.parseInteger() : this.parseWord("a flag")}`;
    let keywords = this.keywords.get(text);
    if (keywords === undefined) {
      keywords = { kind: "keywords", words: text.split("|") };
      this.keywords.set(text, keywords);
    }
    return keywords;
  }

  /** Only an argument of a call or of a debug record may be a local value. */
  protected parseMetadata(mayBeLocal: boolean): Metadata {
    const { start } = this;
    if (this.at("!")) return this.parseNode();
    if (this.take("bang")) {
      if (this.at("string")) return this.parseString();
      this.seek(start);
      return this.parseNode();
    }
    if (this.at(",") || this.at("}") || this.at(")")) this.expected("a metadata operand");
    const type = this.parseType();
    if (type === metadataType) this.fail("metadata cannot be wrapped in metadata", start);
    return new ValueMetadata(mayBeLocal ? this.parseValue(type) : this.parseConstant(type));
  }

  protected get atAttachment(): boolean {
    return this.token === "!" && !this.isNumbered;
  }

  protected parseAttachment(): Attachment {
    if (!this.atAttachment) this.expected("a metadata attachment");
    if (!this.word.classified) this.word.classify();
    const name = this.word.text;
    this.advance();
    return { name, node: this.parseNode() };
  }
}
