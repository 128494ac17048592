/** `sort`, where it cannot matter in which order the engine compares: by the difference of two keys that only read. */
import type { AnyNode } from "acorn";
import { literal } from "../numbers/number.ts";
import { namesIn } from "../source.ts";
import { isTyped } from "./arrays.ts";
import { callLibrary } from "./calls.ts";
import type { KernelEmitter } from "./emitter.ts";
import { memoryOf } from "./growing.ts";
import { moveToMemory } from "./lists.ts";
import { type JsValue, UNDEFINED } from "./values.ts";

/** For `x` the empty name, and for `table[x]` that of the table. */
function tableIn(key: AnyNode, x: string): string | undefined {
  if (key.type === "Identifier") return key.name === x ? "" : undefined;
  const isLookup = key.type === "MemberExpression" && key.computed && tableIn(key.property, x) === "";
  return isLookup && key.object.type === "Identifier" ? key.object.name : undefined;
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
  const left = [0, 1].find((at) => tableIn(difference.left, names[at]) !== undefined);
  if (left === undefined || names[0] === names[1]) return undefined;
  const table = tableIn(difference.left, names[left]) as string;
  if (table !== tableIn(difference.right, names[1 - left]) || names.includes(table)) return undefined;
  const key = { ...node, params: [params[left]], body: difference.left } as typeof node;
  return [{ ...comparator, node: key }, literal(left === 0 ? 1 : -1)];
}

export function sort(e: KernelEmitter, array: JsValue, comparator: JsValue = UNDEFINED): JsValue {
  if (array.kind === "list") moveToMemory(e, array);
  if (isTyped(array) && comparator === UNDEFINED) return callLibrary(e, "sortTyped", [array]);
  const memory = array.kind === "array" || array.kind === "growing" ? memoryOf(e, array) : undefined;
  const order = orderOf(comparator);
  if (
    order === undefined ||
    !memory ||
    !(isTyped(memory) || (memory.flavour === "numbers" && memory.widths.length === 0))
  )
    return e.refuse("sorts other than numbers, or by other than `a - b` or `table[a] - table[b]`");
  return callLibrary(e, "sort", [array, ...order]);
}
