/** Typed arrays in linear memory: checked accesses, rows, views and new arrays. */

import {
  AttributeSet,
  constInt,
  Flag,
  f32,
  f64,
  i32,
  i64,
  intType,
  ptr,
  type Type,
  type Value,
  voidType,
} from "../../../ir/index.ts";
import { type Element, isTypedArray } from "../../runtime/elements.ts";
import { hull, LENGTHS, meet, type Range, range, within, ZERO } from "../../runtime/ranges.ts";
import { checkedInteger, ring } from "../numbers/arithmetic.ts";
import { callMath } from "../numbers/maths.ts";
import {
  integer,
  integerType,
  isInteger,
  literal,
  type Num,
  real,
  resized,
  toClampedByte,
  toDouble,
  toSingle,
} from "../numbers/number.ts";
import { compare, int32Of } from "../numbers/operators.ts";
import type { Emitter } from "./emitter.ts";
import { searchedIndex } from "./lookups.ts";
import type { ArrayValue, JsValue, Storage } from "./values.ts";

/** Stores of counters make the contents grow once for each round that the counters take to settle. */
const MAX_CONTENT_GROWTHS = 3;
/** An array with an element for each value of a narrow index is guessed to have one in later calls too. */
const MAX_TABLE_INDEX = 2 ** 17;

export function wholeNumber(e: Emitter, x: Num, problem: string): Num {
  if (isInteger(x)) return x;
  e.knowledge.guess(x.origins);
  return checkedInteger(e, x, "fault", problem);
}

/** `example` is the length in the call that is being compiled, where that is known. */
export function checkedIndex(e: Emitter, key: Num, length: Num, example = 0): Value {
  const { b } = e;
  const index = wholeNumber(e, key, "has an index that is not an integer");
  const type = integerType(index);
  const ir = resized(b, index, type);
  if (within(index, range(0, length.low - 1))) return ir;
  // The modeller can test this bound once, where the index itself would take a case for each way of each clamp.
  const isTable = index.high < example && index.high <= MAX_TABLE_INDEX && e.isData(index);
  const ceiling = e.mayGuess && index.low >= 0 ? (isTable ? literal(index.high) : index.ceiling?.emit()) : undefined;
  if (ceiling !== undefined && isInteger(ceiling))
    e.guard(compare(e, "<", ceiling, length), "guess", "may be out of bounds");
  else e.guard(b.icmp("ult", ir, resized(b, length, type)), "fault", "is out of bounds");
  return ir;
}

function exampleLength(e: Emitter, { storages: [{ input }], isPart }: ArrayValue): number {
  const value = input === undefined || isPart ? undefined : e.inputs.values[input];
  return isTypedArray(value) ? value.length : 0;
}

const typeOf = ({ high, bytes }: Element): Type => (high < Infinity ? intType(8 * bytes) : bytes === 4 ? f32 : f64);

const addressOf = ({ b }: Emitter, type: Type, base: Value, index: Value): Value =>
  b.gep(type, base, [index], { flags: Flag.inbounds });

function contentsOf(e: Emitter, storage: Storage, element: Element): Range {
  if (!storage.isRead && typeOf(element) === i32) {
    const before = storage.input === undefined ? ZERO : e.inputs.assumeContents(storage.input);
    storage.contents = hull(storage.contents ?? before, before);
  }
  storage.isRead = true;
  return storage.contents ?? element;
}

function noteStore(e: Emitter, storage: Storage, element: Element, stored: Range): void {
  storage.isWritten = true;
  const { contents } = storage;
  if (typeOf(element) !== i32 || (contents !== undefined && within(stored, contents))) return;
  storage.contents = ++storage.growths > MAX_CONTENT_GROWTHS ? element : hull(contents ?? stored, stored);
  if (storage.isRead) e.knowledge.isSettled = false;
}

function readRow(
  e: Emitter,
  array: ArrayValue,
  { layout, width }: NonNullable<ArrayValue["rows"]>,
  index: Value,
): ArrayValue {
  const { b } = e;
  e.halfSwap?.refuse();
  const slot = { rows: array.pointer, index };
  const row = { ...array, rows: undefined, length: width, isPart: true, slot, era: e.era };
  if (layout === "flat") {
    const start = b.mul(index, resized(b, width, index.type), { flags: Flag.nsw });
    return { ...row, pointer: addressOf(e, typeOf(array.element), array.pointer, start) };
  }
  const pointer = b.load(ptr, addressOf(e, ptr, array.pointer, index));
  if (layout === "table") return { ...row, pointer };
  const lengths = addressOf(e, ptr, array.pointer, array.length.ir);
  return { ...row, pointer, length: integer(b.load(i32, addressOf(e, i32, lengths, index)), range(0, width.high)) };
}

function requireCurrent(e: Emitter, { era = e.era, storages }: ArrayValue): void {
  if (era !== e.era && storages.some(({ isSwapped }) => isSwapped))
    e.refuse("uses a row that was read before a swap: read it again");
}

export function readElement(e: Emitter, array: ArrayValue, key: Num): JsValue {
  requireCurrent(e, array);
  const { b } = e;
  const { element, rows } = array;
  const isConstant = rows === undefined && !array.storages.some(({ isWritten }) => isWritten);
  const searched = isConstant ? searchedIndex(e, key, array.length) : undefined;
  const index = searched ?? checkedIndex(e, key, array.length, exampleLength(e, array));
  if (rows !== undefined) return readRow(e, array, rows, index);
  const contents = array.storages.map((storage) => contentsOf(e, storage, element)).reduce(hull);
  const loaded = b.load(typeOf(element), addressOf(e, typeOf(element), array.pointer, index));
  if (typeOf(element).kind === "float") return real(loaded);
  return integer(b.cast(element.low < 0 ? "sext" : "zext", loaded, integerType(contents)), contents);
}

export function writeElement(e: Emitter, array: ArrayValue, key: Num, value: Num): void {
  requireCurrent(e, array);
  const { b } = e;
  const { element } = array;
  const type = typeOf(element);
  const address = addressOf(e, type, array.pointer, checkedIndex(e, key, array.length));
  let stored: Range = element;
  if (type.kind === "float") b.store((type === f32 ? toSingle : toDouble)(b, value), address);
  else if (element.Class === Uint8ClampedArray) b.store(toClampedByte(b, value), address);
  else {
    const word = int32Of(e, value);
    if (within(word, element)) stored = range(word.low, word.high);
    b.store(b.trunc(word.ir, type), address);
  }
  for (const storage of array.storages) noteStore(e, storage, element, stored);
}

/** A position as `fill` and `subarray` take it: from the end if negative, and clamped. Mostly it is neither. */
export function positionIn(e: Emitter, given: Num, length: Num): Num {
  if (given.ir === length.ir) return length;
  if (given.low === 0 && given.high === 0) return literal(0);
  const x = wholeNumber(e, given, "has a position that is not an integer");
  const plain = integer(x.ir, x);
  if (e.mayGuess && x.high >= 0) {
    const type = integerType(x);
    e.guard(
      e.b.icmp("ule", resized(e.b, x, type), resized(e.b, length, type)),
      "guess",
      "has a position outside the array",
    );
    return integer(x.ir, meet(x, range(0, length.high)));
  }
  const fromEnd = callMath(e, "max", [ring(e, "add", length, callMath(e, "min", [plain, literal(0)])), literal(0)]);
  const fromStart = callMath(e, "min", [callMath(e, "max", [plain, literal(0)]), length]);
  const [back, forth] = [fromEnd, fromStart].map((position) => resized(e.b, position, i32));
  return integer(e.b.select(compare(e, "<", plain, literal(0)), back, forth), range(0, length.high));
}

/** Both ends are positions in the array. */
export function subarray(e: Emitter, array: ArrayValue, start: Num, end: Num): ArrayValue {
  const { b } = e;
  const [from, to] = [resized(b, start, i32), resized(b, end, i32)];
  const size = b.sub(to, from, { flags: Flag.nsw });
  if (e.mayGuess) e.guard(b.icmp("sle", from, to), "guess", "ends before it starts");
  const length = integer(e.mayGuess ? size : b.intrinsic("smax", [i32], [size, constInt(i32, 0)]), range(0, end.high));
  const pointer = addressOf(e, typeOf(array.element), array.pointer, from);
  return { ...array, pointer, length, isPart: true, slot: undefined, whole: array.isPart ? array.whole : array };
}

export function checkedLength(e: Emitter, given: Num): Num {
  const x = wholeNumber(e, given, "has a length that is not an integer");
  if (!within(x, LENGTHS))
    e.guard(e.b.icmp("ule", x.ir, constInt(x.ir.type, LENGTHS.high)), "fault", "has a length that is out of range");
  return integer(resized(e.b, x, i32), meet(LENGTHS, x));
}

function arraysIn(value: JsValue): ArrayValue[] {
  if (value.kind === "array") return [value];
  if (value.kind === "unusable") return [value.rowsSoFar ?? [], value.repeated?.item ?? []].flat().flatMap(arraysIn);
  return value.kind === "list"
    ? value.items.flatMap(arraysIn)
    : value.kind === "record"
      ? [...value.fields.values()].flatMap(arraysIn)
      : [];
}

/** Zeroed, and with `width`, so many rows. The host frees what this place made earlier, unless it is still held. */
export function newArray(e: Emitter, element: Element, count: Num, width?: Num): ArrayValue {
  const { b, knowledge } = e;
  const storage = knowledge.storage(`${e.site} ${element.Class.name}`);
  const length = checkedLength(e, count);
  const rows = width && { layout: "flat" as const, width: checkedLength(e, width) };
  for (const held of [...e.variables.values(), ...e.pending].flatMap(arraysIn))
    if (held.storages.includes(storage)) e.callHost("keep", voidType, [held.pointer]);
  const elements = b.mul(resized(b, length, i64), resized(b, rows?.width ?? literal(1), i64));
  const site = constInt(i32, [...knowledge.storages.values()].indexOf(storage));
  const pointer = e.callHost("allocate", ptr, [
    site,
    toDouble(b, integer(elements, range(0, 2 ** 62))),
    constInt(i32, element.bytes),
  ]);
  pointer.returnAttributes = AttributeSet.of("noalias");
  e.guard(b.icmp("ne", b.ptrtoint(pointer, i32), constInt(i32, 0)), "fault", "does not fit in WebAssembly's memory");
  return { kind: "array", element, storages: [storage], pointer, length, rows, isPart: false, isSubclass: false };
}
