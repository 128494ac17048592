/** A function's text, its syntax tree, and places in it. */
import {
  type AnyNode,
  type ArrowFunctionExpression,
  type ClassExpression,
  type FunctionDeclaration,
  type FunctionExpression,
  getLineInfo,
  parse,
} from "acorn";
import { type Place, Refusal } from "../runtime/refusal.ts";

export type FunctionNode = FunctionExpression | ArrowFunctionExpression | FunctionDeclaration;

export const MAX_SOURCE_LENGTH = 200_000;

/** A method's text is no expression, unless it stands in an object, or for a private one in a class. */
const WRAPPINGS = [
  ["(", "\n)"],
  ["({", "\n})"],
  ["(class{", "\n})"],
];

function functionIn(text: string, isMember: boolean): FunctionNode | ClassExpression | undefined {
  try {
    const { body } = parse(text, {
      ecmaVersion: "latest",
      allowImportExportEverywhere: true,
      allowSuperOutsideMethod: true,
      checkPrivateFields: false,
    });
    if (body.length !== 1 || body[0].type !== "ExpressionStatement") return undefined;
    const [{ expression }] = body;
    const [member] =
      expression.type === "ObjectExpression"
        ? expression.properties
        : isMember && expression.type === "ClassExpression"
          ? expression.body.body
          : [];
    const node = member?.type === "Property" || member?.type === "MethodDefinition" ? member.value : expression;
    const isWhole = node.type === "ClassExpression" && !isMember;
    return node.type === "FunctionExpression" || node.type === "ArrowFunctionExpression" || isWhole ? node : undefined;
  } catch {
    return undefined;
  }
}

export class Source {
  readonly node: FunctionNode | ClassExpression;
  private readonly shift: number;

  constructor(
    readonly text: string,
    readonly name: string,
  ) {
    const start = { function: name, line: 1, column: 1 };
    if (text.length > MAX_SOURCE_LENGTH)
      throw new Refusal(`the function is longer than ${MAX_SOURCE_LENGTH} characters`, start);
    for (const [before, after] of WRAPPINGS) {
      const node = functionIn(before + text + after, before !== "(");
      if (node === undefined) continue;
      this.node = node;
      this.shift = before.length;
      return;
    }
    throw new Refusal("the function's source cannot be read: it may be bound or built in", start);
  }

  placeOf(node: AnyNode): Place {
    const { line, column } = getLineInfo(this.text, Math.max(0, node.start - this.shift));
    return { function: this.name, line, column: column + 1 };
  }

  /** The first words of a node, for a message. */
  quote(node: AnyNode): string {
    const text = this.text.slice(Math.max(0, node.start - this.shift), node.end - this.shift).replace(/\s+/g, " ");
    return `\`${text.length > 40 ? `${text.slice(0, 37)}...` : text}\``;
  }
}

export const isFunctionNode = (node: AnyNode): node is FunctionNode => node.type.includes("Function");

export const isLoop = ({ type }: AnyNode): boolean => /^(For|While|DoWhile)/.test(type);

/** The nodes under `root`, itself among them, without the insides of functions and of what `isClosed`. */
export function nodesUnder(root: AnyNode, isClosed?: (node: AnyNode) => boolean): AnyNode[] {
  const nodes = [root];
  for (const node of nodes) {
    if (isFunctionNode(node) || isClosed?.(node)) continue;
    for (const child of Object.values(node).flat()) if (typeof child?.type === "string") nodes.push(child);
  }
  return nodes;
}

/** The names that a pattern binds. */
export function namesIn(pattern: AnyNode | null): string[] {
  switch (pattern?.type) {
    case "Identifier":
      return [pattern.name];
    case "ArrayPattern":
      return pattern.elements.flatMap(namesIn);
    case "ObjectPattern":
      return pattern.properties.flatMap((property) =>
        namesIn(property.type === "Property" ? property.value : property),
      );
    case "AssignmentPattern":
      return namesIn(pattern.left);
    case "RestElement":
      return namesIn(pattern.argument);
    default:
      return [];
  }
}
