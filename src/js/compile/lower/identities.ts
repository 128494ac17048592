/**
 * Objects and growing arrays keep their state in variables, which works while the lowering knows which one a value is
 * (partial escape analysis: Stadler, Würthinger and Mössenböck, 2014). Where paths bring different ones, each is copied
 * as it is then. The copy is right as long as the original does not change, so from then on it may not.
 */
import { CALL } from "../../runtime/inputs.ts";
import type { KernelEmitter } from "./emitter.ts";
import { completed } from "./growing.ts";
import { moveToMemory } from "./lists.ts";
import { moveInputToMemory } from "./outside.ts";
import { childrenOf } from "./patterns.ts";
import { type Identity, type JsValue, MIXED } from "./values.ts";

/** Parts that are shared are merged as often as they occur, so this bounds that work. */
export const MAX_PARTS = 5000;

const counts = new WeakMap<JsValue, number>();

export function partsIn(value: JsValue): number {
  const count = counts.get(value) ?? childrenOf(value).reduce((total, child) => total + partsIn(child), 1);
  counts.set(value, count);
  return count;
}

export const newIdentity = (e: KernelEmitter): Identity => ({
  site: e.site,
  born: e.tick(),
  changed: 0,
  isCopied: false,
});

export function noteChange(e: KernelEmitter, identity: Identity): void {
  if (identity.isCopied) e.refuse("changes something that has been one of several, or has been put in an array");
  identity.changed = e.tick();
}

/** Whether this iteration of the innermost loop has made it. */
export const isFresh = (e: KernelEmitter, { born }: Identity): boolean => e.loops.every(({ start }) => start < born);

/** Whether a value is, or holds, something with an identity. */
export const hasIdentity = (value: JsValue): boolean =>
  value.kind === "object" || value.kind === "growing" || (value.kind === "list" && value.items.some(hasIdentity));

/** A value that can be merged with others, and that is the same as this one for good. */
export function copyOf(e: KernelEmitter, root: JsValue): JsValue {
  let parts = 0;
  const copy = (value: JsValue, depth: number): JsValue => {
    parts += partsIn(value);
    if (!hasIdentity(value)) return value;
    if (parts > MAX_PARTS || depth > MAX_DEPTH) return MIXED;
    if (value.kind === "list") return { ...value, items: value.items.map((item) => copy(item, depth + 1)) };
    if (value.kind !== "object" && value.kind !== "growing") return value;
    const array = value.kind === "growing" ? completed(e, value) : MIXED;
    value.isCopied = true;
    // A change that came earlier in a loop comes later too, in its next iteration.
    if (e.loops.some(({ start }) => start > value.born && start < value.changed)) return MIXED;
    if (value.kind === "growing") return array;
    const fields = new Map<string, JsValue>();
    for (const [key, binding] of value.fields) {
      const field = e.variables.get(binding);
      if (field !== undefined) fields.set(key, copy(field, depth + 1));
    }
    return value.storedAs ? MIXED : { kind: "record", fields, lineage: value.lineage, sites: [value.site] };
  };
  return copy(root, 0);
}

/** An object may hold itself. */
const MAX_DEPTH = 8;

/** A list cannot be merged with an array in memory, nor with one of another length, unless it is in memory too. */
export function reconcile(e: KernelEmitter, values: readonly JsValue[]): void {
  for (const value of values) {
    // Nor can one of its objects with another, unless both are known by their places.
    const holder =
      value.kind === "outside" && values.some((other) => other !== value) ? e.inputs.list[value.input].parent : CALL;
    if (e.inputs.list[holder]?.shape.kind === "list") moveInputToMemory(e, holder);
  }
  const lengths = new Set(
    values.flatMap((value) =>
      value.kind === "list" ? value.items.length : value.kind === "array" && value.flavour !== "typed" ? -1 : [],
    ),
  );
  for (const value of lengths.size > 1 ? values : [])
    if (value.kind === "list" && value.items.every(({ kind }) => kind === "number" || kind === "list"))
      moveToMemory(e, value);
}

/** For values that are all on this path, one of which will be chosen. */
export function copiesOf(e: KernelEmitter, values: readonly JsValue[]): JsValue[] {
  const copies = values.map((value) => copyOf(e, value));
  reconcile(e, copies);
  return copies;
}
