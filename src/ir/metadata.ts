/** Metadata as generic data: a node is a tag and a list of operands, so nodes that LLVM adds later need no code. */
import { SharedValue } from "./constants.ts";
import { metadataType, type Type } from "./types.ts";
import type { Value } from "./value.ts";

/** A JavaScript string is a metadata string. */
export type Metadata = MDNode | ValueMetadata | string;
/** Numbers, booleans and keywords occur only in tagged nodes. An integer is a bigint only beyond 2^53. */
export type MDOperand = Metadata | MDKeywords | MDStringField | number | bigint | boolean | null;

/** An enumerator such as `DW_TAG_member`, or flags joined by `|`. */
export interface MDKeywords {
  readonly kind: "keywords";
  readonly words: readonly string[];
}

/** `value: !"x"`: a string in a field that takes any metadata, which is spelt unlike `name: "x"`. */
export interface MDStringField {
  readonly kind: "string";
  readonly value: string;
}

/** Nodes are compared by identity. LLVM merges equal nodes that are not `distinct` when it reads them. */
export class MDNode {
  readonly kind = "node";
  distinct = false;
  /** @internal Where the parser found it, or -1. */ offset = -1;
  /** @internal Its number in the last printer that met it. */ slot = 0;
  /** @internal The last run of the verifier that met it. */ metIn = 0;
  /** @internal Whether the verifier has accepted it as a `!tbaa`. */ isSoundTag = false;
  private alone: readonly Attachment[] | null = null;

  constructor(
    /** "DILocation", "DISubprogram" and so on; "" for a tuple, `!{...}`. */
    public tag: string,
    /** The operands' names, in a node that names them. Shared between nodes. */
    public fieldNames: readonly string[] | null,
    public operands: MDOperand[],
  ) {}

  /** Null when the field is absent. */
  field(name: string): MDOperand {
    const index = this.fieldNames?.indexOf(name) ?? -1;
    return index < 0 ? null : this.operands[index];
  }

  nodeField(name: string): MDNode | null {
    const value = this.field(name);
    return value instanceof MDNode ? value : null;
  }

  stringField(name: string): string | null {
    const value = this.field(name);
    return typeof value === "string" ? value : null;
  }

  numberField(name: string): number | null {
    const value = this.field(name);
    return typeof value === "number" ? value : null;
  }

  /** Changes this node for all that refer to it; `clone` it first to change it for one. */
  setField(name: string, value: MDOperand): void {
    const names = this.fieldNames ?? [];
    if (names.includes(name)) this.operands[names.indexOf(name)] = value;
    else {
      this.fieldNames = [...names, name];
      this.operands.push(value);
    }
  }

  /** @internal Most instructions with an attachment have just one, and one of few: they share their lists. */
  attachedAs(name: string): readonly Attachment[] {
    if (this.alone?.[0].name !== name) this.alone = [{ name, node: this }];
    return this.alone;
  }

  /** A shallow copy. */
  clone(): MDNode {
    const copy = new MDNode(this.tag, this.fieldNames, [...this.operands]);
    copy.distinct = this.distinct;
    return copy;
  }
}

/** A value mentioned in metadata. It follows `replaceAllUsesWith`, and becomes poison when the value is erased. */
export class ValueMetadata {
  readonly kind = "value";

  constructor(public value: Value) {
    value.attachMention(this);
  }
}

/** Metadata passed to an intrinsic. */
export class MetadataOperand extends SharedValue {
  readonly kind = "metadata";
  readonly type: Type = metadataType;

  constructor(readonly metadata: Metadata) {
    super();
  }
}

/** `#dbg_value(...)` and its kin. The last operand is the location. */
export interface DebugRecord {
  readonly name: string;
  readonly operands: readonly Metadata[];
  /** @internal */ readonly offset?: number;
}

/** `!tbaa !3`, without the `!`. Lists of these are immutable and may be shared. */
export interface Attachment {
  readonly name: string;
  readonly node: MDNode;
}

export function findAttachment(attachments: readonly Attachment[], name: string): MDNode | null {
  for (let index = 0; index < attachments.length; index++)
    if (attachments[index].name === name) return attachments[index].node;
  return null;
}

export function withAttachment(attachments: readonly Attachment[], name: string, node: MDNode | null): Attachment[] {
  const others = attachments.filter((entry) => entry.name !== name);
  return node === null ? others : [...others, { name, node }];
}

/** `!{...}`. Constants among the operands are wrapped. */
export function mdTuple(operands: readonly (Metadata | Value | null)[], distinct = false): MDNode {
  const wrapped = operands.map((item) =>
    item === null || typeof item === "string" || item.kind === "node" || item.kind === "value"
      ? item
      : new ValueMetadata(item),
  );
  const node = new MDNode("", null, wrapped);
  node.distinct = distinct;
  return node;
}

/** A tagged node: `mdNode("DILocation", { line: 3, column: 1, scope })`. */
export function mdNode(tag: string, fields: Readonly<Record<string, MDOperand>>, distinct = false): MDNode {
  const node = new MDNode(tag, Object.keys(fields), Object.values(fields));
  node.distinct = distinct;
  return node;
}

export function mdKeywords(...words: string[]): MDKeywords {
  return { kind: "keywords", words };
}

/** The same metadata with the values it mentions mapped; itself when none changes. */
export function remapMetadata(metadata: Metadata, map: (value: Value) => Value): Metadata {
  if (typeof metadata === "string") return metadata;
  if (metadata.kind === "value") {
    const value = map(metadata.value);
    return value === metadata.value ? metadata : new ValueMetadata(value);
  }
  if (metadata.tag !== "DIArgList") return metadata;
  const operands = metadata.operands.map((item) => (item instanceof ValueMetadata ? remapMetadata(item, map) : item));
  return new MDNode(metadata.tag, null, operands);
}

/** The `DISubprogram` around a `DILocation`, a variable or a scope. */
export function enclosingSubprogram(node: MDNode): MDNode | null {
  // Malformed input can make scopes cyclic; a second walker at half speed notices.
  let behind: MDNode | null = node;
  let steps = 0;
  for (let scope: MDNode | null = node; scope !== null; ) {
    if (scope.tag === "DISubprogram") return scope;
    scope = scope.nodeField("scope");
    if (scope === behind) break;
    if (steps++ % 2 === 1) behind = behind?.nodeField("scope") ?? null;
  }
  return null;
}

export interface DebugPosition {
  readonly file: string;
  readonly directory: string;
  readonly line: number;
  /** 0 when unknown. */
  readonly column: number;
}

/** Where a `DILocation`, `DISubprogram` or variable is in the user's source. */
export function debugPosition(node: MDNode | null): DebugPosition | null {
  const file = node?.nodeField("file") ?? node?.nodeField("scope")?.nodeField("file");
  if (!node || !file) return null;
  return {
    file: file.stringField("filename") ?? "",
    directory: file.stringField("directory") ?? "",
    line: node.numberField("line") ?? 0,
    column: node.numberField("column") ?? 0,
  };
}

/** The constant that an operand holds, as in `!{i32 1}`. */
export function constantOperand(operand: MDOperand | undefined): Value | null {
  return operand instanceof ValueMetadata ? operand.value : null;
}

export function integerOperand(operand: MDOperand | undefined): bigint | null {
  const value = constantOperand(operand);
  return value?.kind === "int" ? value.value : null;
}
