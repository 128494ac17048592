/** Array literals and short arrays of the caller's, whose items are values of their own and need no memory. */
import { constInt } from "../../../ir/index.ts";
import { constantOf, literal, type Num } from "../numbers/number.ts";
import { checkedIndex } from "./arrays.ts";
import type { KernelEmitter } from "./emitter.ts";
import { add, makeArray, store } from "./growing.ts";
import { copiesOf, MAX_PARTS, partsIn } from "./identities.ts";
import { itemAt } from "./items.ts";
import { Restart } from "./knowledge.ts";
import { tryWritingOut } from "./list-loops.ts";
import { moveInputToMemory } from "./outside.ts";
import { assemble, common, partsOf } from "./patterns.ts";
import { type JsValue, type List, UNDEFINED } from "./values.ts";

/** A longer table is better looked up in memory than by a chain of selects. */
const MAX_SELECTS = 64;

export function listOf(e: KernelEmitter, items: readonly JsValue[], origins: List["origins"] = []): List {
  const list: List = { kind: "list", items, origins };
  return partsIn(list) > MAX_PARTS ? e.refuse(`has more than ${MAX_PARTS} parts`) : list;
}

export function arrayLiteral(e: KernelEmitter, items: readonly JsValue[]): JsValue {
  const origin = e.knowledge.origin(e.site);
  if (!origin.isInMemory) return listOf(e, items, [origin]);
  return e.holding(items, () => {
    origin.literalLength = items.length;
    const grows = origin.grows && !origin.isSparse;
    const array = makeArray(e, origin, grows || origin.isSparse ? undefined : literal(items.length), true);
    for (const [at, item] of items.entries()) grows ? add(e, array, item) : store(e, array, literal(at), item);
    return array;
  });
}

/** Starts again with the list as an array in memory, unless that has been tried. */
export function moveToMemory(e: KernelEmitter, { origins }: List): void {
  for (const origin of origins) {
    if (typeof origin === "number") moveInputToMemory(e, origin);
    else if (!origin.isInMemory) {
      origin.isInMemory = true;
      throw new Restart();
    }
  }
}

/** A small table, such as the offsets of a cell's neighbours, is a chain of selects. */
export function pick(e: KernelEmitter, list: List, key: Num): JsValue {
  const { b } = e;
  const fixed = constantOf(key);
  if (fixed !== undefined) return list.items[fixed] ?? UNDEFINED;
  const [objects] = list.origins;
  if (
    typeof objects === "number" &&
    !list.isCopy &&
    list.items.length > 0 &&
    list.items.every(({ kind }) => kind === "outside")
  )
    return itemAt(e, objects, undefined, checkedIndex(e, key, literal(list.items.length)), list.items.length);
  if (list.items.length > MAX_SELECTS || list.origins.some((origin) => typeof origin === "number"))
    moveToMemory(e, list);
  if (list.items.length === 0) return UNDEFINED;
  const index = checkedIndex(e, key, literal(list.items.length));
  const items = copiesOf(e, list.items);
  const pattern = items.reduce(common);
  if (pattern.kind === "unusable" && list.origins.length > 0) tryWritingOut(e, key, list);
  const parts = items
    .map((item) => partsOf(b, item, pattern))
    .reduce((earlier, own, at) => {
      const isThis = b.icmp("eq", index, constInt(index.type, at));
      return own.map((part, position) =>
        part === earlier[position] ? part : b.select(isThis, part, earlier[position]),
      );
    });
  return assemble(pattern, parts);
}
