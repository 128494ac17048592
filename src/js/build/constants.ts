/** The value of an expression that is the same in every run, such as `2 * RADIUS + 1`. */
import type { AnyNode } from "acorn";
import { namesIn } from "../compile/source.ts";
import { withoutCasts } from "../transform/syntax.ts";
import type { Declarations, Spot } from "./declarations.ts";

export type Constant = number | string | boolean;

const MAX_DEPTH = 12;

const OPERATORS: Readonly<Record<string, (x: number, y: number) => number>> = {
  "+": (x, y) => x + y,
  "-": (x, y) => x - y,
  "*": (x, y) => x * y,
  "/": (x, y) => x / y,
  "**": (x, y) => x ** y,
  "<<": (x, y) => x << y,
  ">>": (x, y) => x >> y,
};

/** What a declarator first gives to one of its names. */
export function initialiserOf(node: AnyNode, name: string): AnyNode | undefined {
  if (node.type !== "VariableDeclarator" || !node.init) return undefined;
  const init = withoutCasts(node.init);
  if (node.id.type === "Identifier") return init;
  if (node.id.type !== "ArrayPattern" || init.type !== "ArrayExpression") return undefined;
  return (
    init.elements[node.id.elements.findIndex((part) => part?.type === "Identifier" && part.name === name)] ?? undefined
  );
}

export function constantNamed(
  name: string,
  at: Omit<Spot, "node">,
  declarations: Declarations,
  depth = 0,
): Constant | undefined {
  const found = declarations.find(name, at);
  const [statement] = found?.around ?? [];
  if (!found || statement.type !== "VariableDeclaration" || statement.kind !== "const") return undefined;
  // An import may have renamed it.
  const own = found.node.type === "VariableDeclarator" ? namesIn(found.node.id) : [];
  const node = initialiserOf(found.node, own.length === 1 ? own[0] : name);
  return node && constantAt({ ...found, node }, declarations, depth + 1);
}

export function constantAt(spot: Spot, declarations: Declarations, depth = 0): Constant | undefined {
  const node = withoutCasts(spot.node);
  const numberAt = (part: AnyNode): number => {
    const value = constantAt({ ...spot, node: part }, declarations, depth + 1);
    return typeof value === "number" ? value : Number.NaN;
  };
  if (depth > MAX_DEPTH) return undefined;
  if (node.type === "Identifier") return constantNamed(node.name, spot, declarations, depth);
  if (node.type === "Literal")
    return /^(number|string|boolean)$/.test(typeof node.value) ? (node.value as Constant) : undefined;
  let value: unknown;
  if (node.type === "UnaryExpression" && node.operator === "-") value = 0 - numberAt(node.argument);
  if (node.type === "BinaryExpression") value = OPERATORS[node.operator]?.(numberAt(node.left), numberAt(node.right));
  if (node.type === "MemberExpression" && namesIn(node.object)[0] === "Math")
    value = Reflect.get(Math, namesIn(node.property)[0]);
  return Number.isFinite(value) ? (value as number) : undefined;
}
