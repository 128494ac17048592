/** What the optimiser makes of a function's text, without running it. */
import type { AnyNode, Pattern } from "acorn";
import type { Outcome } from "../../report/outcome.ts";
import { Refusal } from "../runtime/refusal.ts";
import { History, Inputs } from "./inputs.ts";
import { lowerKernel } from "./lower/lower.ts";
import { isFunctionNode, nodesUnder, Source } from "./source.ts";
import { optimise } from "./translate.ts";

export interface Example {
  readonly name?: string;
  /** By default they are guessed from their use: what is indexed is a `Float64Array`, and numbers are integers. */
  readonly args?: readonly unknown[] | undefined;
  readonly scope?: object | undefined;
}

const SIZE = 256;
const ARRAY_MEMBERS = ["length", "fill", "set", "subarray", "slice", "map", "forEach", "reduce"];

/** Names stand for what they are given, wherever they are declared: this is only a guess. */
function guessArguments({ node }: Source): unknown[] {
  const nodes = nodesUnder(node.body);
  for (const inner of nodes) if (isFunctionNode(inner) && "params" in inner) nodes.push(...nodesUnder(inner.body));
  const guess = (isUse: (candidate: AnyNode) => boolean, depth: number): unknown => {
    const members = nodes.flatMap((use) => (use.type === "MemberExpression" && isUse(use.object) ? [use] : []));
    const targets = nodes.flatMap((use) =>
      use.type === "VariableDeclarator" && use.init && isUse(use.init) ? [use.id] : [],
    );
    const keyOf = ({ property, computed }: (typeof members)[number]): string =>
      !computed && property.type === "Identifier" ? property.name : "length";
    if (depth > 3) return SIZE;
    if (members.some((member) => ARRAY_MEMBERS.includes(keyOf(member)))) {
      const element = guess((use) => members.some((member) => member === use && member.computed), depth + 1);
      return typeof element === "number" ? new Float64Array(SIZE) : [new Float64Array(SIZE)];
    }
    const fields = members.map((member) => [
      keyOf(member),
      guess((use) => members.some((other) => other === use && keyOf(other) === keyOf(member)), depth + 1),
    ]);
    const others = targets.map((target) => forPattern(target, depth + 1)).filter((value) => typeof value === "object");
    return fields.length > 0 ? Object.assign(Object.fromEntries(fields), ...others) : (others[0] ?? SIZE);
  };
  const forPattern = (pattern: Pattern, depth: number): unknown => {
    if (pattern.type === "Identifier")
      return guess((use) => use.type === "Identifier" && use.name === pattern.name, depth);
    if (pattern.type !== "ObjectPattern") return undefined;
    return Object.fromEntries(
      pattern.properties.flatMap((field) =>
        field.type === "Property" && field.key.type === "Identifier"
          ? [[field.key.name, forPattern(field.value, depth + 1)]]
          : [],
      ),
    );
  };
  return ("params" in node ? node.params : []).map((param) => forPattern(param, 0));
}

/**
 * Tells `observe` of each loop nest, or returns why the function cannot be compiled. Locations count from the start
 * of the function's text, and their file is its name.
 */
export function explainKernel(
  text: string,
  { name = "", args, scope = {} }: Example,
  observe: (outcome: Outcome) => void,
): Refusal | undefined {
  try {
    const source = new Source(text, name);
    const inputs = new Inputs({ args: args ?? guessArguments(source), scope }, new History(), false);
    const lowered = lowerKernel(source, inputs, true);
    optimise(args ? lowered : { ...lowered, example: undefined }, observe);
    return undefined;
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}
