/**
 * Arrays of rows that a kernel makes. We guess that they get rows of one length, one after another, each made for the
 * purpose. Then all are allocated at once and end to end, each row is made in its place, and the loop which makes and
 * fills them is an ordinary nest:
 *
 *     const c = [];
 *     for (let i = 0; i < n; i++) { const row = []; for (...) row.push(...); c.push(row); }
 *
 * Any other array of rows is a table of their addresses.
 */
import { i32, type Value } from "../../../ir/index.ts";
import { LENGTHS } from "../../runtime/ranges.ts";
import { constantOf, type Num, resized } from "../numbers/number.ts";
import { compare } from "../numbers/operators.ts";
import { entryAt, rowAt } from "./arrays.ts";
import type { KernelEmitter } from "./emitter.ts";
import { completed, countOf, isSameType, isTable, memoryOf } from "./growing.ts";
import { copyOf } from "./identities.ts";
import { Restart } from "./knowledge.ts";
import { nextIndex, requireNext } from "./order.ts";
import { newSize, type Size, type Term } from "./sizes.ts";
import { requireCurrent } from "./swaps.ts";
import { type ArrayValue, type Growing, type JsValue, type Origin, UNDEFINED } from "./values.ts";

/** Until a width is seen to have a wider range. The product of two such is still an i32. */
const FIRST_WIDEST = 2 ** 15;

/** Starts again with tables for these arrays. That is no help to the caller's own, nor to rows of rows. */
export function useTable(e: KernelEmitter, origins: readonly Origin[], problem: string | (() => never)): never {
  if (origins.every(isTable) || origins.some(({ depth }) => depth !== 1))
    return typeof problem === "string" ? e.refuse(problem) : problem();
  for (const origin of origins) origin.isTable = true;
  throw new Restart();
}

export function widthOf(e: KernelEmitter, origin: Origin, level: number): Size {
  const refuse = e.refusal("makes rows whose length is not known before its loops");
  const { widest } = origin;
  return newSize(e, widest[level] ?? FIRST_WIDEST, {
    doWithout: () => useTable(e, [origin], refuse),
    // One that grows twice may be feeding itself.
    widen: (high) => {
      widest[level] = widest[level] === undefined ? high : LENGTHS.high;
    },
  });
}

export interface Claim {
  readonly row: ArrayValue;
  readonly index: Num;
  readonly sizes: readonly (Size | undefined)[];
  /** Tells what the row is to the program. */
  hold<T extends JsValue>(row: T): T;
}

const NOT_IN_TURN = "does not make its rows one after another";

/** The place of a new array, if it is known to become the next row of another. */
export function claimRow(e: KernelEmitter, origin: Origin, length: Num): Claim | undefined {
  const { home } = origin;
  // One that has just learnt its type teaches it to its home when it is stored.
  if (!home || isTable(home) || !isSameType(home.type, origin.type) || home.depth !== origin.depth + 1)
    return undefined;
  const rows = e.growing.get(home);
  if (rows === undefined || rows.isCopied || e.variables.get(rows.pending) !== UNDEFINED || isTable(origin))
    return useTable(e, [home], NOT_IN_TURN);
  const [memory, open] = [memoryOf(e, rows), e.variables.get(rows.open)];
  if (open?.kind === "growing") copyOf(e, open);
  e.guard(compare(e, "<", countOf(e, rows), memory.length), "guess", "makes more rows than there is room for");
  const index = nextIndex(e, rows);
  const row = { ...rowAt(e, memory, resized(e.b, index, i32)), origins: [origin] };
  const sizes = rows.sizes.slice(1);
  const hold = <T extends JsValue>(value: T): T => {
    e.variables.set(rows.pending, value).set(rows.open, value.kind === "growing" ? value : UNDEFINED);
    return value;
  };
  if (origin.grows) return { row, index, sizes, hold };
  if (sizes[0]) sizes[0].terms ??= (): Term[] => [{ times: 1, factors: [length] }];
  e.guard(compare(e, "===", length, row.length), "guess", "makes rows of different lengths");
  return { row: { ...row, length }, index, sizes, hold };
}

/** Stores the next row, which is in its place already. */
export function placeRow(e: KernelEmitter, rows: Growing, value: JsValue, key: Num | undefined): void {
  const { origin } = rows;
  const pending = e.variables.get(rows.pending);
  const [row, made] = [value, pending].map((one) =>
    one?.kind === "array" || one?.kind === "growing" ? memoryOf(e, one) : undefined,
  );
  const strangers = row?.origins.filter(({ home }) => home === undefined || isTable(home)) ?? [];
  for (const stranger of strangers) stranger.home = origin;
  if (strangers.length > 0) throw new Restart();
  if (row === undefined || row.pointer !== made?.pointer) useTable(e, [origin], NOT_IN_TURN);
  if (key) requireNext(e, rows, key, NOT_IN_TURN);
  if (key && pending?.kind === "growing" && pending.place) pending.place.index = key;
  e.variables.set(rows.pending, UNDEFINED);
}

/** The row that is still growing, if that seems to be the one which is meant. Any other must be whole. */
export function openRow(e: KernelEmitter, rows: Growing, key: Num): Growing | undefined {
  const open = e.variables.get(rows.open);
  if (open?.kind !== "growing" || open.place === undefined || e.variables.get(rows.pending) !== UNDEFINED)
    return undefined;
  const { loop, index } = open.place;
  const { ir } = key;
  const isLast = ir.kind === "instruction" && ir.opcode === "sub" && ir.lhs === countOf(e, rows).ir;
  const isCounter = ir.kind === "instruction" && ir.opcode === "phi" && ir.block === loop?.header;
  const isMeant = ir === index.ir || isLast || isCounter;
  const mayBeWhole =
    !e.loops.some((around) => around === loop) && (constantOf(key) === undefined || constantOf(index) === undefined);
  if (!isMeant && mayBeWhole) completed(e, open);
  else e.guard(compare(e, isMeant ? "===" : "!==", key, index), "guess", "is not the row that it seemed to be");
  return isMeant ? open : undefined;
}

/** The index has been checked. */
export function storeInTable(e: KernelEmitter, table: ArrayValue, index: Value, value: JsValue): void {
  const { b, knowledge } = e;
  const row = copyOf(e, value);
  if (row.kind !== "array") e.refuse("stores a row that goes on growing");
  requireCurrent(e, { ...row, era: -1 });
  const [entry, length] = entryAt(e, table, index);
  e.stores++;
  b.store(row.pointer, entry);
  b.store(resized(b, row.length, i32), length);
  for (const storage of row.storages) {
    knowledge.flag(storage, "isKept");
    for (const { rows } of table.storages) {
      if (!rows.has(storage)) knowledge.isSettled = false;
      rows.add(storage);
    }
  }
}
