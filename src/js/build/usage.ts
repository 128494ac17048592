/** Which of a function's numbers are sizes, positions or bits, and so integers. It is a guess, on which only speed depends. */
import type { AnyNode } from "acorn";
import { isFunctionNode, namesIn } from "../compile/source.ts";
import { childrenOf } from "../transform/syntax.ts";
import { initialiserOf } from "./constants.ts";
import type { Declarations, Spot } from "./declarations.ts";

/** Of calls of helpers. */
const MAX_DEPTH = 2;

function nodesIn(root: AnyNode, isClosed?: (node: AnyNode) => boolean): AnyNode[] {
  const nodes = [root];
  for (const node of nodes) if (!isClosed?.(node)) nodes.push(...childrenOf(node));
  return nodes;
}

/** What is in a subscript or the arguments of a call says nothing of the result. */
const wordsIn = (root: AnyNode): string[] =>
  nodesIn(
    root,
    (node) =>
      (node.type === "MemberExpression" && node.computed) ||
      (node.type === "CallExpression" && !isMinOrMax(node.callee)),
  ).flatMap((node) => (node.type === "Identifier" || node.type === "PrivateIdentifier" ? [node.name] : []));

const isMinOrMax = (callee: AnyNode): boolean =>
  callee.type === "MemberExpression" && /^m(in|ax)$/.test(namesIn(callee.property)[0]);

function integersOf(node: AnyNode): (AnyNode | null | undefined)[] {
  if (node.type === "ForStatement") return [node.init, node.test, node.update];
  if (node.type === "MemberExpression" && node.computed) return [node.property];
  if (node.type === "NewExpression") return node.arguments;
  if (node.type === "Property" && namesIn(node.key)[0] === "length") return [node.value];
  return node.type === "BinaryExpression" && /^(<<|>>>?|&|\^)$/.test(node.operator) ? [node.right] : [];
}

/** Names of variables and of properties alike. */
export function integerNamesIn(spot: Spot, declarations: Declarations, depth = 0): Set<string> {
  const nodes = nodesIn(spot.node);
  const passed = (call: AnyNode): AnyNode[] => {
    if (call.type !== "CallExpression" || call.callee.type !== "Identifier" || depth === MAX_DEPTH) return [];
    const found = declarations.find(call.callee.name, spot);
    const helper = found && (initialiserOf(found.node, call.callee.name) ?? found.node);
    if (!helper || !isFunctionNode(helper)) return [];
    const inner = integerNamesIn({ ...found, node: helper }, declarations, depth + 1);
    return call.arguments.filter((_, at) => namesIn(helper.params[at] ?? null).some((name) => inner.has(name)));
  };
  const names = new Set(
    [...nodes.flatMap(integersOf), ...nodes.flatMap(passed)].flatMap((node) => (node ? wordsIn(node) : [])),
  );
  const sources = nodes.flatMap((node): [string[], AnyNode][] => {
    if (node.type === "VariableDeclarator") return node.init ? [[namesIn(node.id), node.init]] : [];
    return node.type === "AssignmentExpression" ? [[wordsIn(node.left), node.right]] : [];
  });
  // A set's iterator also visits what is added meanwhile.
  for (const name of names)
    for (const [targets, value] of sources)
      for (const word of targets.includes(name) ? wordsIn(value) : []) names.add(word);
  return names;
}
