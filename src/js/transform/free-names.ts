/** The names that a function, a class or an object uses and does not declare. `this` and `#x` count as names. */
import type { AnyNode } from "acorn";
import { isFunctionNode, namesIn, nodesUnder } from "../compile/source.ts";
import { childrenOf, withoutCasts } from "./syntax.ts";

/** Each with whether it is assigned. */
export type Uses = Map<string, boolean>;

/** What a statement declares, whether for its block or its function. */
export function declaredBy(node: AnyNode): string[] {
  if (node.type === "VariableDeclaration") return node.declarations.flatMap(({ id }) => namesIn(id));
  if (node.type === "ImportDeclaration") return node.specifiers.map(({ local }) => local.name);
  if ("declaration" in node) return node.declaration ? declaredBy(node.declaration) : [];
  return node.type.endsWith("Declaration") && "id" in node && node.id ? namesIn(node.id) : [];
}

export const variablesOf = (body: AnyNode): string[] =>
  nodesUnder(body).flatMap((node) =>
    node.type === "VariableDeclaration" && node.kind === "var" ? declaredBy(node) : [],
  );

/** What a node declares for its own insides. */
export function boundBy(node: AnyNode): string[] {
  if (isFunctionNode(node)) {
    const implicit = node.type === "ArrowFunctionExpression" ? [] : ["this", "arguments"];
    const own = node.type === "FunctionExpression" ? namesIn(node.id ?? null) : [];
    return [...implicit, ...own, ...node.params.flatMap(namesIn), ...variablesOf(node.body)];
  }
  const lexical = (statements: AnyNode[]): string[] =>
    statements.filter((one) => one.type !== "VariableDeclaration" || one.kind !== "var").flatMap(declaredBy);
  switch (node.type) {
    case "Program":
      return [...node.body.flatMap(declaredBy), ...variablesOf(node)];
    case "BlockStatement":
    case "StaticBlock":
    case "ForStatement":
    case "ForInStatement":
    case "ForOfStatement":
      return lexical(childrenOf(node));
    case "SwitchStatement":
      return lexical(node.cases.flatMap(({ consequent }) => consequent));
    case "CatchClause":
      return namesIn(node.param ?? null);
    case "ClassBody":
      return [
        "this",
        ...node.body.flatMap((member) =>
          "key" in member && member.key.type === "PrivateIdentifier" ? [`#${member.key.name}`] : [],
        ),
      ];
    default:
      return [];
  }
}

function assignedBy(node: AnyNode): string[] {
  if (node.type === "UpdateExpression") return namesIn(withoutCasts(node.argument));
  const assigns =
    node.type === "AssignmentExpression" || node.type === "ForInStatement" || node.type === "ForOfStatement";
  return assigns ? namesIn(withoutCasts(node.left)) : [];
}

/** Whether an identifier there is only a word, as a key or a label is. */
function isWord(child: AnyNode, node: AnyNode): boolean {
  if (child.type !== "Identifier") return false;
  if (
    "label" in node ||
    node.type === "MetaProperty" ||
    ("id" in node && node.type.startsWith("Class") && child === node.id)
  )
    return true;
  if (!("computed" in node) || node.computed) return false;
  return "property" in node ? child === node.property : child === node.key && child !== node.value;
}

const known = new WeakMap<AnyNode, Uses>();

function collect(node: AnyNode, uses: Uses): void {
  const add = (name: string, isAssigned = false): void => void uses.set(name, isAssigned || uses.get(name) === true);
  if (node.type === "Identifier") add(node.name);
  else if (node.type === "PrivateIdentifier") add(`#${node.name}`);
  else if (node.type === "ThisExpression" || node.type === "Super") add("this");
  else if (isFunctionNode(node) || /^(Block|For|Switch|Catch|ClassBody|StaticBlock)/.test(node.type))
    for (const [name, isAssigned] of freeNamesOf(node)) add(name, isAssigned);
  else collectInside(node, uses);
}

function collectInside(node: AnyNode, uses: Uses): void {
  for (const name of assignedBy(node)) uses.set(name, true);
  for (const child of childrenOf(node))
    if (!isWord(child, node) && !(isFunctionNode(node) && child === node.id)) collect(child, uses);
}

export function freeNamesOf(node: AnyNode): Uses {
  let uses = known.get(node);
  if (uses !== undefined) return uses;
  uses = new Map();
  collectInside(node, uses);
  for (const name of boundBy(node)) uses.delete(name);
  known.set(node, uses);
  return uses;
}
