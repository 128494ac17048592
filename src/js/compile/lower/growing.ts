/**
 * The arrays that a kernel makes. A plain one starts as numbers of a fixed length; what the code then does with it is
 * learnt by its `Origin`, and the lowering starts again: that it grows, or holds booleans, rows or objects.
 */
import { constInt, i32, type Value } from "../../../ir/index.ts";
import { DOUBLE, type Element } from "../../runtime/elements.ts";
import { LENGTHS, meet, range } from "../../runtime/ranges.ts";
import { integer, literal, type Num, resized } from "../numbers/number.ts";
import { applyOperator, compare } from "../numbers/operators.ts";
import { allocate, enlarged } from "./allocation.ts";
import { checkedIndex, checkedLength, isTyped, readElement, storeAt, wholeNumber } from "./arrays.ts";
import type { KernelEmitter } from "./emitter.ts";
import { numberOf } from "./expressions.ts";
import { newIdentity, noteChange } from "./identities.ts";
import { layoutOf, requireColumns, storeItemOf, storeObject } from "./items.ts";
import { Restart } from "./knowledge.ts";
import { moveToMemory } from "./lists.ts";
import { after, fork, join } from "./merge.ts";
import { givenPart, nextIndex, requireAscending, requireNext } from "./order.ts";
import { claimRow, openRow, placeRow, storeInTable, useTable, widthOf } from "./rows.ts";
import { newSize, type Size, termsOf } from "./sizes.ts";
import { isOnlySeeded, noteSparseStore, requireLast, roomFor, ruleOutSparse, trySparse } from "./sparse.ts";
import { isRowOf, requireCurrent, swapRows } from "./swaps.ts";
import {
  type ArrayType,
  type ArrayValue,
  type Growing,
  hiddenBinding,
  type JsValue,
  MIXED,
  type Origin,
  UNDEFINED,
} from "./values.ts";

/** The room that an array which moves has at first, and gains each time beside doubling. */
const LEAST_ROOM = 16;

export const isTable = (origin: Origin): boolean => origin.depth === 1 && origin.isTable;
const hasFlatRows = (origin: Origin): boolean => origin.depth > 0 && !isTable(origin);
const isFilledInOrder = (origin: Origin): boolean =>
  hasFlatRows(origin) || (origin.type.flavour === "objects" && origin.depth === 0);

export function memoryOf(e: KernelEmitter, array: Growing | ArrayValue): ArrayValue {
  const memory = array.kind === "array" ? array : e.variables.get(array.memory);
  return memory?.kind === "array" ? memory : e.refuse(MIXED.problem);
}

export function countOf(e: KernelEmitter, { count }: Growing): Num {
  const number = numberOf(e, e.variables.get(count) ?? MIXED);
  return { ...number, ...meet(number, LENGTHS) };
}

/** Without a length it starts empty and grows. `isDense` promises that each element is stored before it is read. */
export function makeArray(
  e: KernelEmitter,
  origin: Origin,
  given: Num | undefined,
  isDense: boolean,
): ArrayValue | Growing {
  const length = given ? checkedLength(e, given) : literal(0);
  origin.grows ||= given === undefined;
  const { type, depth, isSparse } = origin;
  if (isSparse && (given || depth > 0 || type.flavour === "objects")) ruleOutSparse(origin);
  const grows = origin.grows && !isSparse;
  if (grows && given && isFilledInOrder(origin)) useTable(e, [origin], "is pushed to, after holes");
  const claim = claimRow(e, origin, length);
  const moves = grows && origin.moves && !hasFlatRows(origin) && claim === undefined;
  if (moves || (grows && given)) requireAscending(origin);
  const doWithout = (): never => {
    if (hasFlatRows(origin)) return refuseUnlessTable();
    origin.moves = true;
    throw new Restart();
  };
  const refuse = e.refusal("makes a number of rows that is not known before its loops");
  const refuseUnlessTable = (): never => useTable(e, [origin], refuse);
  const sizes: readonly (Size | undefined)[] = claim?.sizes ?? [
    grows && !moves ? newSize(e, LENGTHS.high, { doWithout, widen: () => {} }) : undefined,
    ...Array.from({ length: hasFlatRows(origin) ? depth : 0 }, (_, level) => widthOf(e, origin, level)),
  ];
  const room = isSparse ? roomFor(e, origin, sizes[0]) : sizes[0];
  const memory =
    claim?.row ??
    allocate(e, {
      ...type,
      kind: "array",
      storages: [e.knowledge.storage(e.site)],
      origins: [origin],
      length: moves ? checkedLength(e, applyOperator(e, "+", length, literal(LEAST_ROOM))) : (room?.value ?? length),
      widths: isTable(origin)
        ? [integer(constInt(i32, 0), LENGTHS)]
        : sizes.slice(1).flatMap((size) => size?.value ?? []),
      layout: isTable(origin) ? "ragged" : "flat",
      isView: false,
    });
  if (isSparse) e.knowledge.flag(memory.storages[0], "isSparse");
  if (isSparse || (given && !isDense && depth === 0 && type.flavour !== "typed" && type.flavour !== "objects"))
    e.knowledge.flag(memory.storages[0], "mayHaveHoles");
  if (!grows && !isFilledInOrder(origin)) return claim ? claim.hold(memory) : memory;
  const [state, count, pending, open] = ["memory", "count", "pending", "open"].map((name) =>
    hiddenBinding(e.site, name),
  );
  const place = claim && { loop: e.loops.at(-1), index: claim.index };
  const array: Growing = {
    ...newIdentity(e),
    kind: "growing",
    origin,
    memory: state,
    count,
    sizes,
    additions: [],
    pending,
    open,
    place,
  };
  e.variables.set(state, memory).set(count, grows ? length : literal(0));
  if (hasFlatRows(origin)) e.variables.set(pending, UNDEFINED).set(open, UNDEFINED);
  if (grows && sizes[0]) sizes[0].terms ??= (): ReturnType<typeof termsOf> => termsOf(array, length);
  e.growing.set(origin, array);
  return claim ? claim.hold(array) : array;
}

export function makeTypedArray(e: KernelEmitter, element: Element, length: Num): JsValue {
  const origin = e.knowledge.origin(`${e.site} ${element.Class.name}`);
  origin.type = { element, flavour: "typed" };
  origin.moves = false;
  return makeArray(e, origin, length, true);
}

export function lengthOf(e: KernelEmitter, array: Growing | ArrayValue): Num {
  if (array.kind === "array") requireLast(e, array);
  if (array.kind === "array" || !array.origin.grows) return memoryOf(e, array).length;
  const [count, { length: room }] = [countOf(e, array), memoryOf(e, array)];
  if (!array.origin.isDescending) return count;
  const isBegun = compare(e, ">", count, literal(0));
  return integer(e.b.select(isBegun, resized(e.b, room, i32), constInt(i32, 0)), range(0, room.high));
}

/** The array as it is now, which must be whole: all its rows are there, and each is as long as the others. */
export function completed(e: KernelEmitter, array: Growing): ArrayValue {
  const [memory, count, open] = [memoryOf(e, array), countOf(e, array), e.variables.get(array.open)];
  if (open?.kind === "growing") completed(e, open);
  if (array.origin.grows && !array.origin.isDescending && array.place === undefined)
    return { ...memory, length: integer(resized(e.b, count, i32), count) };
  e.guard(compare(e, "===", count, memory.length), "guess", "leaves an array with holes, or rows of different lengths");
  return memory;
}

export const readGrowing = (e: KernelEmitter, array: Growing, key: Num): JsValue =>
  openRow(e, array, key) ?? readElement(e, givenPart(e, array, key), key);

const isOfCaller = ({ flavour, objects }: ArrayType): boolean => flavour === "objects" && typeof objects === "number";

function typeHolding(e: KernelEmitter, value: JsValue): [ArrayType, depth: number, origins: readonly Origin[]] {
  if (value.kind === "list") moveToMemory(e, value);
  if (value.kind === "object") return [{ element: DOUBLE, flavour: "objects", objects: layoutOf(e, value) }, 0, []];
  if (value.kind === "outside") requireColumns(e, e.inputs.list[value.input].parent);
  if (value.kind === "item") {
    const { objects } = value;
    if (typeof objects === "number") requireColumns(e, objects);
    return [{ element: DOUBLE, flavour: typeof objects === "number" ? "references" : "objects", objects }, 0, []];
  }
  if (value.kind === "unusable") e.refuse(`stores something that ${value.problem}`);
  if (value.kind === "number" || value.kind === "tagged" || value.kind === "boolean")
    return [{ element: DOUBLE, flavour: value.kind === "boolean" ? "booleans" : "numbers" }, 0, []];
  const row = value.kind === "array" || value.kind === "growing" ? memoryOf(e, value) : undefined;
  if (row === undefined || row.isView || row.layout !== "flat" || isOfCaller(row))
    return e.refuse("stores something other than a number, a boolean, a whole array, a new object or an array's item");
  const { element, flavour, objects } = row;
  return [{ element, flavour, objects }, row.widths.length + 1, row.origins];
}

export const isSameType = (a: ArrayType, b: ArrayType): boolean =>
  a.element === b.element && a.flavour === b.flavour && a.objects === b.objects;

/** Makes sure that the array is of a type to hold the value. */
function prepareFor(e: KernelEmitter, array: ArrayValue, value: JsValue): void {
  if (isTyped(array)) return;
  const [type, depth, rows] = typeHolding(e, value);
  const fits = isSameType(array, type) && depth === array.widths.length;
  const isOpen = (origin: Origin): boolean => !origin.isTyped || rows.some((row) => origin.rows.has(row));
  const pupils = array.origins.filter((origin) => !isSameType(origin.type, type) || origin.depth !== depth);
  if (!fits && (pupils.length === 0 || !pupils.every(isOpen))) e.refuse("stores values of several types in one array");
  for (const origin of array.origins) {
    if (rows.some((row) => !origin.rows.has(row))) e.knowledge.isSettled = false;
    for (const row of rows) origin.rows.add(row);
    Object.assign(origin, { type, depth, isTyped: true });
  }
  if (!fits) throw new Restart();
}

/** The index has been checked. */
function storeItem(e: KernelEmitter, array: ArrayValue, index: Value, value: JsValue): void {
  if (array.widths.length > 0) storeInTable(e, array, index, value);
  else if (value.kind === "object" && !isTyped(array)) storeObject(e, array, index, value);
  else if (value.kind === "item" && !isTyped(array)) storeItemOf(e, array, index, value);
  else storeAt(e, array, index, value);
}

function makeRoom(e: KernelEmitter, array: Growing, count: Num): void {
  const memory = memoryOf(e, array);
  const hasRoom = compare(e, "<", count, memory.length);
  if (!array.origin.grows || array.sizes[0] !== undefined) {
    e.guard(hasRoom, "guess", "adds more to an array than there is room for");
    return;
  }
  if (typeof memory.objects === "object" && memory.objects.isChanged)
    e.refuse("adds to an array of objects that are changed");
  const { yes, no } = fork(e, hasRoom);
  const grow = (): undefined => {
    const room = applyOperator(e, "+", applyOperator(e, "*", memory.length, literal(2)), literal(LEAST_ROOM));
    e.variables.set(array.memory, enlarged(e, memory, checkedLength(e, room)));
  };
  join(e, [...yes, ...after(e, no, grow)]);
}

/** Gives an array its next item, which the program stores under `key` if it does not push it. */
function append(e: KernelEmitter, array: Growing, value: JsValue, key?: Num): void {
  noteChange(e, array);
  if (key === undefined) requireAscending(array.origin);
  array.additions.push(e.loops.filter(({ start }) => start > array.born));
  const count = countOf(e, array);
  if (hasFlatRows(array.origin)) placeRow(e, array, value, key);
  else {
    if (key) requireNext(e, array, key, "does not store the next item of an array");
    e.holding([value], () => makeRoom(e, array, count));
    storeItem(e, memoryOf(e, array), resized(e.b, nextIndex(e, array), i32), value);
  }
  const below = { ...count, ...meet(count, range(0, LENGTHS.high - 1)) };
  e.variables.set(array.count, { ...applyOperator(e, "+", below, literal(1)), signed: undefined });
}

/** Starts again with the array as one that grows, unless it cannot. */
export function letGrow(e: KernelEmitter, array: JsValue): never {
  if (array.kind === "list") for (const origin of array.origins) if (typeof origin === "object") origin.grows = true;
  if (array.kind === "list") moveToMemory(e, array);
  const origins =
    array.kind === "growing" ? [array.origin] : array.kind === "array" && !isTyped(array) ? array.origins : [];
  for (const origin of origins) if (origin.isSparse) ruleOutSparse(origin);
  if (origins.every(({ grows }) => grows))
    e.refuse("changes the length of an array that is the caller's, or a row, or one of several");
  for (const origin of origins) origin.grows = true;
  throw new Restart();
}

/** `push`. */
export function add(e: KernelEmitter, array: JsValue, value: JsValue): void {
  if (array.kind !== "growing" || !array.origin.grows) letGrow(e, array);
  array.origin.isSparse = false;
  prepareFor(e, memoryOf(e, array), value);
  append(e, array, value);
}

/** How many items it had before the loops that we are in. */
function countBefore(e: KernelEmitter, array: Growing): Num {
  const before = e.loops.find(({ start }) => start > array.born)?.entry.get(array.count);
  return before?.kind === "number" ? before : countOf(e, array);
}

/** Whether an assignment seems to add an item: its index is past all that the array had before these loops. */
function seemsToAdd(e: KernelEmitter, array: Growing, key: Num): boolean {
  if (key.ir === countOf(e, array).ir) return true;
  return key.ir !== array.latest?.ir && Math.max(key.low, 0) >= countBefore(e, array).high;
}

/** Whether an assignment seems to replace a row: the loops that gave the array its rows have ended. */
const seemsFull = (e: KernelEmitter, { additions }: Growing): boolean =>
  additions.length > 0 && additions.every((loops) => loops.length > 0 && !e.loops.includes(loops[0]));

/** Assigns to an item that is there already. */
export function replace(e: KernelEmitter, array: JsValue, key: Num, value: JsValue): void {
  if (array.kind !== "growing" || isFilledInOrder(array.origin)) store(e, array, key, value);
  else storeItem(e, memoryOf(e, array), checkedIndex(e, key, givenPart(e, array, key).length), value);
}

function storeInGrowing(e: KernelEmitter, array: Growing, key: Num, value: JsValue): void {
  const { origin } = array;
  const memory = memoryOf(e, array);
  const isMove = value.kind === "array" && isRowOf(value, memory) && e.variables.get(array.pending) !== value;
  const overwrite = (): undefined => void replace(e, array, key, value);
  if (origin.depth === 1 && hasFlatRows(origin) && !isMove && seemsFull(e, array))
    useTable(e, [origin], "replaces a row");
  if (hasFlatRows(origin) && isMove) swapRows(e, completed(e, array), key, value);
  else if (isFilledInOrder(origin)) append(e, array, value, key);
  else if (!e.mayGuess) {
    const { yes, no } = fork(e, compare(e, "===", key, countOf(e, array)));
    join(e, [...after(e, yes, () => void append(e, array, value)), ...after(e, no, overwrite)]);
  } else if (seemsToAdd(e, array, key)) {
    if (key.low > 0 && array.additions.length === 0 && countBefore(e, array).high === 0) trySparse([origin]);
    array.latest = key;
    append(e, array, value, key);
  } else {
    e.guard(compare(e, "<", key, origin.isDescending ? memory.length : countOf(e, array)), "guess", "adds to an array");
    overwrite();
  }
}

const isPastEnd = (key: Num, length: number): boolean => Math.max(key.low, 0) >= length && key.high >= 0;

function storeInFixed(e: KernelEmitter, array: ArrayValue, key: Num, value: JsValue): void {
  const { widths, layout, storages, origins } = array;
  requireCurrent(e, array);
  if (array.flavour === "objects" && widths.length === 0) e.refuse("replaces an object in an array");
  if (!isTyped(array) && origins.length > 0 && isPastEnd(key, array.length.high)) letGrow(e, array);
  if (widths.length === 0 && origins.every((origin) => isOnlySeeded(e, origin, key))) trySparse(origins);
  noteSparseStore(e, array, key);
  if (widths.length > 0 && (layout === "flat" || storages.some(({ input }) => input !== undefined)))
    swapRows(e, array, key, value);
  else storeItem(e, array, checkedIndex(e, key, array.length), value);
}

/** `array[key] = value`. */
export function store(e: KernelEmitter, array: JsValue, key: Num, value: JsValue): void {
  if (array.kind === "list") {
    if (isPastEnd(key, array.items.length)) letGrow(e, array);
    moveToMemory(e, array);
  }
  if (array.kind !== "array" && array.kind !== "growing")
    e.refuse("changes something that is not an array of one type");
  prepareFor(e, memoryOf(e, array), value);
  const index = wholeNumber(e, key, "has an index that is not an integer");
  if (array.kind === "array") storeInFixed(e, array, index, value);
  else storeInGrowing(e, array, index, value);
}
