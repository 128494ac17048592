import { type Attachment, MDNode, type MDOperand } from "../metadata.ts";
import { escapeCharacter, quote } from "../strings.ts";
import { ValuePrinter } from "./print-values.ts";

/** These are written out where they are used, and get no number. */
const isInline = (node: MDNode): boolean => (node.tag === "DIExpression" && !node.distinct) || node.tag === "DIArgList";

export function metadataName(name: string): string {
  return `!${name.replace(/^\d|[^-a-zA-Z$._0-9]/gu, escapeCharacter)}`;
}

export class MetadataPrinter extends ValuePrinter {
  /** The nodes that have a number, in its order. */
  protected readonly nodes: MDNode[] = [];
  private readonly pending: MDNode[] = [];
  private readonly labels = new Map<readonly string[], string[]>();
  private readonly attachmentNames = new Map<string, string>();

  private isNumbered(node: MDNode): boolean {
    return this.nodes[node.slot] === node;
  }

  /** Numbers the node and all that it reaches, in preorder. */
  protected numberNode(root: MDNode): void {
    const { pending, nodes } = this;
    for (let node: MDNode | undefined = root; node !== undefined; node = pending.pop()) {
      if (this.isNumbered(node) || isInline(node)) continue;
      node.slot = nodes.length;
      nodes.push(node);
      const { operands } = node;
      for (let index = operands.length - 1; index >= 0; index--) {
        const operand = operands[index];
        if (operand instanceof MDNode && !this.isNumbered(operand) && !isBraced(node, index)) pending.push(operand);
      }
    }
  }

  protected metadata(operand: MDOperand): string {
    if (typeof operand === "string") return `!${quote(operand)}`;
    if (typeof operand !== "object" || operand === null) return String(operand);
    if (operand.kind === "string") return this.metadata(operand.value);
    if (operand.kind !== "node")
      return operand.kind === "value" ? this.typed(operand.value) : operand.words.join(" | ");
    if (!this.isNumbered(operand)) {
      if (isInline(operand)) return this.nodeBody(operand);
      this.numberNode(operand);
    }
    return `!${operand.slot}`;
  }

  protected nodeBody(node: MDNode): string {
    const { tag, fieldNames, operands } = node;
    const labels = fieldNames === null ? null : this.labelsOf(fieldNames);
    let text = tag === "" ? "!{" : `!${tag}(`;
    for (let index = 0; index < operands.length; index++) {
      const operand = operands[index];
      if (labels === null) text += (index === 0 ? "" : ", ") + this.metadata(operand);
      else if (typeof operand === "string") text += labels[index] + quote(operand);
      else if (operand instanceof MDNode && isBraced(node, index))
        text += labels[index] + this.nodeBody(operand).slice(1);
      else text += labels[index] + this.metadata(operand);
    }
    return text + (tag === "" ? "}" : ")");
  }

  /** What stands before each field's value. Nodes share their lists of names. */
  private labelsOf(names: readonly string[]): string[] {
    let labels = this.labels.get(names);
    if (labels === undefined) {
      labels = names.map((name, index) => `${index === 0 ? "" : ", "}${name}: `);
      this.labels.set(names, labels);
    }
    return labels;
  }

  protected attachments(attachments: readonly Attachment[], separator: string): string {
    let text = "";
    for (let index = 0; index < attachments.length; index++) {
      const { name, node } = attachments[index];
      let spelling = this.attachmentNames.get(name);
      if (spelling === undefined) {
        spelling = `${metadataName(name)} `;
        this.attachmentNames.set(name, spelling);
      }
      text += separator + spelling + this.metadata(node);
    }
    return text;
  }
}

/** One field in all of LLVM is a list written in place: `operands: {!0, !1}`. */
function isBraced(node: MDNode, index: number): boolean {
  return node.tag === "GenericDINode" && node.fieldNames?.[index] === "operands";
}
