/** `sort`, where it cannot matter in which order the engine compares: by the difference of two keys that only read. */
import type { AnyNode } from "acorn";
import { literal } from "../numbers/number.ts";
import { namesIn } from "../source.ts";
import { isTyped } from "./arrays.ts";
import { callLibrary, invoke } from "./calls.ts";
import type { KernelEmitter } from "./emitter.ts";
import { completed, memoryOf } from "./growing.ts";
import { noteChange } from "./identities.ts";
import { moveToMemory } from "./lists.ts";
import { isSame } from "./patterns.ts";
import { type JsValue, UNDEFINED } from "./values.ts";

/** Whether the second expression is the first with `y` for `x`, and neither has the other's name. */
function mirrors(first: AnyNode, second: AnyNode, x: string, y: string): boolean {
  const other = (key: string): never => Reflect.get(second, key) as never;
  const alike = (...keys: string[]): boolean => keys.every((key) => mirrors(Reflect.get(first, key), other(key), x, y));
  if (first.type !== second.type) return false;
  switch (first.type) {
    case "Identifier":
      return first.name !== y && first.name !== "arguments" && other("name") === (first.name === x ? y : first.name);
    case "ThisExpression":
      return true;
    case "Literal":
      return first.raw === other("raw");
    case "UnaryExpression":
      return first.operator === other("operator") && alike("argument");
    case "BinaryExpression":
      return first.operator === other("operator") && alike("left", "right");
    case "MemberExpression": {
      const [one, two] = [first.property, other("property") as AnyNode];
      const isSameName = one.type === two.type && Reflect.get(one, "name") === Reflect.get(two, "name");
      return (
        first.computed === other("computed") && alike("object") && (first.computed ? alike("property") : isSameName)
      );
    }
    case "CallExpression": {
      const args: AnyNode[] = other("arguments");
      return (
        alike("callee") &&
        args.length === first.arguments.length &&
        first.arguments.every((arg, at) => mirrors(arg, args[at], x, y))
      );
    }
    default:
      return false;
  }
}

/** The key as a function, and 1 or -1 for the direction. */
function orderOf(comparator: JsValue): [JsValue, JsValue] | undefined {
  if (comparator.kind !== "closure" || comparator.node.type === "ClassExpression") return undefined;
  const { node } = comparator;
  const { params, body } = node;
  const [only, ...others] = body.type === "BlockStatement" ? body.body : [];
  const difference = only?.type === "ReturnStatement" && others.length === 0 ? only.argument : body;
  if (difference?.type !== "BinaryExpression" || difference.operator !== "-") return undefined;
  if (params.length !== 2 || params.some(({ type }) => type !== "Identifier")) return undefined;
  const names = params.flatMap(namesIn);
  const left = [0, 1].find((at) => mirrors(difference.left, difference.right, names[at], names[1 - at]));
  if (left === undefined || names[0] === names[1]) return undefined;
  const key = { ...node, params: [params[left]], body: difference.left } as typeof node;
  return [{ ...comparator, node: key }, literal(left === 0 ? 1 : -1)];
}

/** The key of one item. It is worked out once, where the engine would do so for each comparison. */
export function pureKey(e: KernelEmitter, key: JsValue, item: JsValue): JsValue {
  const [before, { stores }] = [new Map(e.variables), e];
  const value = invoke(e, key, [item]);
  const isPure =
    e.stores === stores && [...before].every(([binding, old]) => isSame(old, e.variables.get(binding) ?? old));
  return isPure ? value : e.refuse("sorts by a key that changes something");
}

export function sort(e: KernelEmitter, array: JsValue, comparator: JsValue = UNDEFINED): JsValue {
  if (array.kind === "list") moveToMemory(e, array);
  if (isTyped(array) && comparator === UNDEFINED) return callLibrary(e, "sortTyped", [array]);
  const order = orderOf(comparator);
  if (order === undefined || (array.kind !== "array" && array.kind !== "growing"))
    return e.refuse("sorts by other than the difference of two keys, as in `a.size - b.size`");
  const { flavour, widths } = memoryOf(e, array);
  if (isTyped(array) || (flavour === "numbers" && widths.length === 0))
    return callLibrary(e, "sort", [array, ...order]);
  const sorted = callLibrary(e, "sortedCopy", [array, ...order]);
  if (flavour !== "objects" || widths.length > 0) return callLibrary(e, "overwrite", [array, sorted]);
  // Objects that have been read keep their places in the old memory.
  if (array.kind !== "growing" || array.place !== undefined || sorted.kind !== "growing")
    return e.refuse("sorts objects in an array that is the caller's, or a row, or one of several");
  completed(e, array);
  noteChange(e, array);
  e.variables.set(array.memory, { ...memoryOf(e, sorted), origins: [array.origin] });
  return array;
}
