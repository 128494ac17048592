/**
 * Two rows changing places, as in pivoting: `m[i] = m[j]`, and straight after it `m[j] = ` the row that was at `i`.
 * Their contents move, so that rows stay end to end for the loop optimiser. A row that was read before a swap may then
 * point at another's contents, so each swap starts an era, and rows of earlier ones cannot be used.
 */
import { i32, type Value, voidType } from "../../../ir/index.ts";
import { literal, type Num } from "../numbers/number.ts";
import { bytesOf } from "./allocation.ts";
import { checkedIndex, rowAt } from "./arrays.ts";
import type { KernelEmitter } from "./emitter.ts";
import { useTable } from "./rows.ts";
import type { ArrayValue, JsValue, Variables } from "./values.ts";

const NOT_A_SWAP = "replaces a row other than by swapping two";

/** The first of the two assignments. */
export interface HalfSwap {
  readonly rows: Value;
  readonly to: Value;
  readonly from: Value;
  /** Each branch has variables of its own, so these tell whether the second assignment always follows. */
  readonly variables: Variables;
  readonly refuse: () => never;
}

export const isRowOf = (row: ArrayValue, rows: ArrayValue): boolean => row.slot?.rows === rows.pointer;

export function requireCurrent(e: KernelEmitter, { era = e.era, storages, origins }: ArrayValue): void {
  if (era !== e.era && storages.some(({ isSwapped }) => isSwapped))
    useTable(
      e,
      origins.flatMap(({ home }) => home ?? []),
      "uses a row that was read before a swap: read it again",
    );
}

/** Takes the variables that hold one of the two rows, or a row of another array, into the new era. */
function followSwap(e: KernelEmitter, array: ArrayValue, moves: ReadonlyMap<Value | undefined, Value>): void {
  const era = e.era++;
  for (const [binding, row] of e.variables) {
    if (row.kind !== "array" || row.era !== era) continue;
    const index = isRowOf(row, array) ? moves.get(row.slot?.index) : undefined;
    if (index !== undefined) e.variables.set(binding, rowAt(e, array, index));
    else if (!row.storages.some((storage) => array.storages.includes(storage)))
      e.variables.set(binding, { ...row, era: e.era });
  }
}

export function swapRows(e: KernelEmitter, array: ArrayValue, key: Num, row: JsValue): void {
  const { b, halfSwap: first, variables } = e;
  const { pointer: rows } = array;
  if (array.layout !== "flat") e.refuse("replaces a row among some that are ragged, or in a workspace");
  const otherwise = e.refusal(NOT_A_SWAP);
  const refuse = (): never => useTable(e, array.origins, otherwise);
  if (row.kind !== "array" || row.slot?.rows !== rows || row.era !== e.era || array.slot !== undefined)
    useTable(e, array.origins, otherwise);
  const [to, from] = [checkedIndex(e, key, array.length), row.slot.index];
  if (first === undefined) {
    e.halfSwap = { rows, to, from, variables, refuse };
    return;
  }
  if (first.rows !== rows || first.variables !== variables) first.refuse();
  const [i, j, k, l] = [to, from, first.from, first.to].map((index) => b.trunc(index, i32));
  e.guard(b.and(b.icmp("eq", i, k), b.icmp("eq", j, l)), "guess", NOT_A_SWAP);
  e.callHost("swapRows", voidType, [rows, i, j, bytesOf(e, array, literal(1))]);
  for (const storage of array.storages) {
    e.knowledge.flag(storage, "isSwapped");
    storage.isWritten = true;
  }
  e.stores++;
  e.halfSwap = undefined;
  followSwap(
    e,
    array,
    new Map([
      [first.to, to],
      [first.from, from],
      [from, to],
      [to, from],
    ]),
  );
}
