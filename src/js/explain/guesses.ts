/** Sketches a value from what a function does with it. Names stand for it wherever they are declared: it is only a guess. */
import type { AnyNode } from "acorn";
import type { Declarations, Spot } from "../build/declarations.ts";
import { integerNamesIn } from "../build/usage.ts";
import { isFunctionNode, namesIn } from "../compile/source.ts";
import type { Fields, Sketch, Thing } from "../sketch/format.ts";
import { keyOf } from "../transform/survey.ts";
import { childrenOf, withoutCasts } from "../transform/syntax.ts";

const [SIZE, REAL] = [500, 0.5];
const MAX_DEPTH = 4;
const ARRAY_MEMBERS = /^(length|at|fill|set|subarray|slice|map|forEach|reduce|some|every|indexOf|findIndex)$/;

type IsUse = (node: AnyNode) => boolean;

export const isThing = (sketch: Sketch | undefined): sketch is Thing =>
  typeof sketch === "object" && sketch !== null && "type" in sketch;

export function allUnder(root: AnyNode): AnyNode[] {
  const nodes = [root];
  for (const node of nodes) nodes.push(...childrenOf(node));
  return nodes;
}

/** The first array or object among several guesses at one value, with the fields of all. */
function joined(guesses: readonly (Sketch | undefined)[]): Thing | undefined {
  const things = guesses.filter(isThing);
  if (things[0]?.type !== "Object") return things.find(({ type }) => type === "Array") ?? things[0];
  return { type: "Object", fields: Object.assign({}, ...things.map(({ fields }) => fields).reverse()) };
}

export class Guesser {
  private readonly nodes: readonly AnyNode[];
  private readonly integers: ReadonlySet<string>;

  /** `within` is a function, or a class for the fields that its methods use. */
  constructor(
    private readonly within: Spot,
    private readonly declarations: Declarations,
  ) {
    this.nodes = allUnder(within.node);
    this.integers = integerNamesIn(within, declarations);
  }

  ofName(name: string, depth = 0): Sketch {
    return this.of((node) => node.type === "Identifier" && node.name === name, name, depth);
  }

  fieldsOfThis(): Fields {
    return this.fieldsOf((node) => node.type === "ThisExpression", 0);
  }

  private ofPattern(pattern: AnyNode | null | undefined, depth: number): Sketch | undefined {
    if (pattern?.type === "Identifier") return this.ofName(pattern.name, depth);
    if (pattern?.type === "AssignmentPattern") return this.ofPattern(pattern.left, depth);
    if (pattern?.type === "VariableDeclaration") return this.ofPattern(pattern.declarations[0].id, depth);
    if (pattern?.type === "ArrayPattern") return { type: "Float64Array", length: SIZE };
    if (pattern?.type !== "ObjectPattern") return undefined;
    const fields = pattern.properties.flatMap((field) =>
      field.type === "Property" ? [[keyOf(field), this.ofPattern(field.value, depth + 1) ?? REAL]] : [],
    );
    return { type: "Object", fields: Object.fromEntries(fields) };
  }

  private fieldsOf(isUse: IsUse, depth: number): Fields {
    const keyIn = (node: AnyNode): string | undefined =>
      node.type === "MemberExpression" && !node.computed && isUse(node.object) && "name" in node.property
        ? (node.property.type === "PrivateIdentifier" ? "#" : "") + node.property.name
        : undefined;
    const keys = new Set(this.nodes.flatMap((node) => keyIn(node) ?? []));
    return Object.fromEntries([...keys].map((key) => [key, this.of((node) => keyIn(node) === key, key, depth + 1)]));
  }

  /** What the variables and the helpers that it is handed to do with it. */
  private handedOn(isUse: IsUse, depth: number): (Sketch | undefined)[] {
    return this.nodes.map((node) => {
      if (node.type === "VariableDeclarator")
        return node.init && isUse(node.init) ? this.ofPattern(node.id, depth + 1) : undefined;
      if (node.type !== "CallExpression" || !node.arguments.some(isUse)) return undefined;
      const { node: own, around, survey } = this.within;
      const found = this.declarations.find(namesIn(node.callee)[0], { around: [own, ...around], survey });
      const helper = found?.node.type === "VariableDeclarator" ? found.node.init : found?.node;
      if (!found || !helper || !isFunctionNode(helper)) return undefined;
      const guesser = new Guesser({ ...found, node: helper }, this.declarations);
      return guesser.ofPattern(helper.params[node.arguments.findIndex(isUse)], depth + 1);
    });
  }

  private of(isBare: IsUse, name: string, depth: number): Sketch {
    const number = this.integers.has(name.replace("#", "")) ? SIZE : REAL;
    if (depth > MAX_DEPTH) return number;
    const isUse: IsUse = (node) => isBare(withoutCasts(node));
    const isElement: IsUse = (node) => node.type === "MemberExpression" && node.computed && isUse(node.object);
    const visits = this.nodes.flatMap((node) => (node.type === "ForOfStatement" && isUse(node.right) ? node.left : []));
    const fields = this.fieldsOf(isUse, depth);
    const others = this.handedOn(isUse, depth);
    if (
      visits.length === 0 &&
      !this.nodes.some(isElement) &&
      !Object.keys(fields).some((key) => ARRAY_MEMBERS.test(key))
    )
      return (
        joined([Object.keys(fields).length > 0 ? { type: "Object", fields } : undefined, ...others]) ??
        (others.includes(SIZE) ? SIZE : number)
      );
    const item = joined([this.of(isElement, "", depth + 1), ...visits.map((left) => this.ofPattern(left, depth + 1))]);
    if (item === undefined) return joined([{ type: "Float64Array", length: SIZE * SIZE }, ...others]) ?? number;
    return { type: "Array", length: SIZE, items: [item.type === "Float64Array" ? { ...item, length: SIZE } : item] };
  }
}

/** As TypeScript would write it, but that whole numbers are told apart. */
export function typeText(sketch: Sketch | undefined): string {
  if (!isThing(sketch)) return Number.isInteger(sketch) ? "integer" : "number";
  if (sketch.type === "Array") return `${typeText(sketch.items?.[0])}[]`;
  const fields = Object.entries(sketch.fields ?? {}).map(([key, field]) => `${key}: ${typeText(field)}`);
  return sketch.type === "Object" ? `{ ${fields.join(", ")} }` : sketch.type;
}
