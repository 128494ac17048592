/**
 * Two rows changing places, as in pivoting: `m[i] = m[j]`, and straight after it `m[j] = ` the row that was at `i`.
 * Their contents move, so that rows stay end to end for the loop optimiser. A row that was read before a swap may then
 * point at another's contents, so each swap starts an era, and rows of earlier ones cannot be used.
 */
import { constInt, i32, type Value, voidType } from "../../../ir/index.ts";
import { type Num, resized } from "../numbers/number.ts";
import { checkedIndex } from "./arrays.ts";
import type { Emitter } from "./emitter.ts";
import type { ArrayValue, JsValue, Variables } from "./values.ts";

export const NOT_A_SWAP = "replaces a row other than by swapping two";

/** The first of the two assignments. */
export interface HalfSwap {
  readonly rows: Value;
  readonly to: Value;
  readonly from: Value;
  /** Each branch has variables of its own, so these tell whether the second assignment always follows. */
  readonly variables: Variables;
  readonly refuse: () => never;
}

export function writeRow(e: Emitter, array: ArrayValue, key: Num, row: JsValue): void {
  const { b, halfSwap: first, variables } = e;
  const { pointer: rows, element } = array;
  if (array.rows?.layout !== "flat") e.refuse("replaces a row among some that are ragged, or in a workspace");
  if (row.kind !== "array" || row.slot?.rows !== rows || row.era !== e.era) e.refuse(NOT_A_SWAP);
  const [to, from] = [checkedIndex(e, key, array.length), row.slot.index].map((index) => b.trunc(index, i32));
  if (first === undefined) {
    e.halfSwap = { rows, to, from, variables, refuse: e.refusal(NOT_A_SWAP) };
    return;
  }
  if (first.rows !== rows || first.variables !== variables) first.refuse();
  e.guard(b.and(b.icmp("eq", to, first.from), b.icmp("eq", from, first.to)), "fault", NOT_A_SWAP);
  e.callHost("swapRows", voidType, [rows, to, from, resized(b, array.rows.width, i32), constInt(i32, element.bytes)]);
  for (const storage of array.storages) {
    if (!storage.isSwapped) e.knowledge.isSettled = false;
    storage.isSwapped = storage.isWritten = true;
  }
  e.halfSwap = undefined;
  e.era++;
}
