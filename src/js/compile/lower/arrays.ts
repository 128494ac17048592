/** Arrays in linear memory: checked accesses to their elements and rows, and views of them. */
import {
  constInt,
  Flag,
  f32,
  f64,
  i32,
  i64,
  intType,
  isOpcode,
  ptr,
  type Type,
  type Value,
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
import { compare, int32Of, isTruthy } from "../numbers/operators.ts";
import { isInvariant, isIrregular } from "../provenance.ts";
import { narrow } from "./conditions.ts";
import type { KernelEmitter } from "./emitter.ts";
import { numberOf } from "./expressions.ts";
import { itemAt } from "./items.ts";
import { searchedIndex } from "./lookups.ts";
import { holey, present, settled } from "./primitives.ts";
import { requireCurrent } from "./swaps.ts";
import { type ArrayType, type ArrayValue, bool, type JsValue, type Storage } from "./values.ts";

/** Stores of counters make the contents grow once for each round that the counters take to settle. */
const MAX_CONTENT_GROWTHS = 3;
/** An array with an element for each value of a narrow index is guessed to have one in later calls too. */
const MAX_TABLE_INDEX = 2 ** 17;

const LOOSE = 2 ** 31 - 2;

export function wholeNumber(e: KernelEmitter, x: Num, problem: string): Num {
  if (isInteger(x)) return x;
  e.knowledge.guess(x.origins);
  return checkedInteger(e, x, "fault", problem);
}

/** In `phase & (size - 1)`, the second. */
function wrappingMask(index: Value): Value | undefined {
  const isMask = (value: Value): boolean =>
    isOpcode(value, "sub") && value.rhs.kind === "int" && value.rhs.isOne && isInvariant(value);
  return isOpcode(index, "and") && index.type === i32 ? index.operands.find(isMask) : undefined;
}

/** `example` is the length in the call that is being compiled, where that is known. */
export function checkedIndex(e: KernelEmitter, key: Num, length: Num, example = 0): Value {
  const { b } = e;
  const index = wholeNumber(e, key, "has an index that is not an integer");
  const type = integerType(index);
  const ir = resized(b, index, type);
  if (within(index, range(0, length.low - 1))) return ir;
  // The modeller can test this bound once, where the index itself would take a case for each way of each clamp.
  const isTable = index.high < example && index.high <= MAX_TABLE_INDEX && isIrregular(ir);
  const ceiling = e.mayGuess && index.low >= 0 ? (isTable ? literal(index.high) : index.ceiling?.emit()) : undefined;
  const mask = e.mayGuess && ceiling === undefined ? wrappingMask(ir) : undefined;
  if (mask !== undefined) e.guard(b.icmp("ult", mask, resized(b, length, i32)), "guess", "may be out of bounds");
  else if (ceiling !== undefined && isInteger(ceiling))
    e.guard(compare(e, "<", ceiling, length), "guess", "may be out of bounds");
  else e.guard(b.icmp("ult", ir, resized(b, length, type)), "fault", "is out of bounds");
  // A position that moves by data or wraps around has no range but this.
  if (!within(index, range(-LOOSE, LOOSE))) narrow([e], index, range(0, length.high - 1));
  return ir;
}

function exampleLength(e: KernelEmitter, { storages: [{ input }], isView, slot }: ArrayValue): number {
  const value = input === undefined || isView || slot ? undefined : e.inputs.values[input];
  return isTypedArray(value) || Array.isArray(value) ? value.length : 0;
}

const typeOf = ({ high, bytes }: Element): Type => (high < Infinity ? intType(8 * bytes) : bytes === 4 ? f32 : f64);

export const addressOf = ({ b }: KernelEmitter, type: Type, base: Value, index: Value): Value =>
  b.gep(type, base, [index], { flags: Flag.inbounds });

/** How many elements each of the innermost items takes. */
export const fieldsIn = ({ objects }: ArrayType): number => (typeof objects === "object" ? objects.fields.length : 1);

/** The code units of a string are not an array to the program. */
export const asValue = (array: ArrayValue): JsValue =>
  array.flavour === "text" && array.widths.length === 0 ? { kind: "text", units: array } : array;

export const isTyped = (value: JsValue): value is ArrayValue & { flavour: "typed" | "subclass" } =>
  value.kind === "array" && value.widths.length === 0 && (value.flavour === "typed" || value.flavour === "subclass");

function contentsOf(e: KernelEmitter, storage: Storage, element: Element): Range {
  if (!storage.isRead && typeOf(element) === i32 && !storage.isViewed) {
    const before = storage.input === undefined ? ZERO : e.inputs.assumeContents(storage.input);
    storage.contents = hull(storage.contents ?? before, before);
  }
  storage.isRead = true;
  return (storage.isViewed ? undefined : storage.contents) ?? element;
}

function noteStore(e: KernelEmitter, storage: Storage, element: Element, stored: Range): void {
  storage.isWritten = true;
  e.stores++;
  const { contents } = storage;
  if (typeOf(element) !== i32 || storage.isViewed || (contents !== undefined && within(stored, contents))) return;
  storage.contents = ++storage.growths > MAX_CONTENT_GROWTHS ? element : hull(contents ?? stored, stored);
  if (storage.isRead) e.knowledge.isSettled = false;
}

/** Where a table has the address of a row, and its length. */
export function entryAt(e: KernelEmitter, { pointer }: ArrayValue, index: Value): [Value, Value] {
  const entry = addressOf(e, i64, pointer, index);
  return [entry, addressOf(e, i32, entry, constInt(i32, 1))];
}

/** The index has been checked. */
export function rowAt(e: KernelEmitter, array: ArrayValue, index: Value): ArrayValue {
  const { b } = e;
  const { layout, pointer: rows, storages } = array;
  const [length, ...widths] = array.widths;
  const origins = [...new Set(array.origins.flatMap((origin) => [...origin.rows]))];
  const row: ArrayValue = { ...array, origins, length, widths, layout: "flat", slot: { rows, index }, era: e.era };
  if (layout === "flat") {
    const times = (product: Value, size: Num): Value =>
      b.mul(product, resized(b, size, index.type), { flags: Flag.nsw });
    const start = [...array.widths, literal(fieldsIn(array))].reduce(times, index);
    return { ...row, pointer: addressOf(e, typeOf(array.element), rows, start) };
  }
  const [entry, lengths] = entryAt(e, array, index);
  const pointer = b.load(ptr, entry);
  if (layout === "table") return { ...row, pointer };
  const ragged = { ...row, pointer, length: integer(b.load(i32, lengths), range(0, length.high)) };
  if (storages.every(({ input }) => input !== undefined)) return ragged;
  e.guard(b.icmp("ne", b.ptrtoint(pointer, i32), constInt(i32, 0)), "fault", "reads a row that is not there");
  const held = storages.flatMap((storage) => (storage.rows.size > 0 ? [...storage.rows] : storage));
  return { ...ragged, storages: [...new Set(held)], era: -1 };
}

/** The index has been checked. */
export function loadAt(e: KernelEmitter, array: ArrayValue, index: Value): Num {
  const { b } = e;
  const { element } = array;
  const contents = array.storages.map((storage) => contentsOf(e, storage, element)).reduce(hull);
  const loaded = b.load(typeOf(element), addressOf(e, typeOf(element), array.pointer, index));
  if (array.storages.some(({ isWritten }) => isWritten)) e.results.add(loaded);
  if (typeOf(element).kind === "float") return real(loaded);
  return integer(b.cast(element.low < 0 ? "sext" : "zext", loaded, integerType(contents)), contents);
}

export function readElement(e: KernelEmitter, array: ArrayValue, key: Num): JsValue {
  requireCurrent(e, array);
  const { storages, objects, widths } = array;
  const isConstant = widths.length === 0 && objects === undefined && !storages.some(({ isWritten }) => isWritten);
  const searched = isConstant ? searchedIndex(e, key, array.length) : undefined;
  const index = searched ?? checkedIndex(e, key, array.length, exampleLength(e, array));
  if (widths.length > 0) {
    e.halfSwap?.refuse();
    return asValue(rowAt(e, array, index));
  }
  if (objects !== undefined && array.flavour === "objects")
    return itemAt(e, objects, typeof objects === "number" ? undefined : array, index, array.length.high);
  const number = loadAt(e, array, index);
  const value = storages.some(({ mayHaveHoles }) => mayHaveHoles) ? holey(number) : number;
  if (objects !== undefined)
    return itemAt(e, objects, undefined, e.b.cast("fptosi", numberOf(e, present(e, value)).ir, i32), LENGTHS.high);
  return array.flavour === "booleans" ? bool(isTruthy(e, numberOf(e, present(e, value)))) : value;
}

/** What a plain array holds for a number or a boolean. */
function plainNumber(e: KernelEmitter, { flavour, storages }: ArrayValue, value: JsValue): Num {
  const isOwn = storages.every(({ input }) => input === undefined);
  if (flavour === "numbers" && isOwn && value.kind === "tagged" && value.mayBeHole && value.tag.high === 0) {
    for (const storage of storages) e.knowledge.flag(storage, "mayHaveHoles");
    return value.number;
  }
  const known = settled(e, value);
  if (known.kind === "unusable") e.refuse(`stores something that ${known.problem}`);
  return `${known.kind}s` === flavour
    ? numberOf(e, known)
    : e.refuse(`stores something else in an array of ${flavour}`);
}

/** The index has been checked. */
export function storeAt(e: KernelEmitter, array: ArrayValue, index: Value, given: JsValue): void {
  const { b } = e;
  const { element } = array;
  const type = typeOf(element);
  const value = isTyped(array) ? numberOf(e, given) : plainNumber(e, array, given);
  const address = addressOf(e, type, array.pointer, index);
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
export function positionIn(e: KernelEmitter, given: Num, length: Num): Num {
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
export function subarray(e: KernelEmitter, array: ArrayValue, start: Num, end: Num): ArrayValue {
  const { b } = e;
  const [from, to] = [resized(b, start, i32), resized(b, end, i32)];
  const size = b.sub(to, from, { flags: Flag.nsw });
  if (e.mayGuess) e.guard(b.icmp("sle", from, to), "guess", "ends before it starts");
  const length = integer(e.mayGuess ? size : b.intrinsic("smax", [i32], [size, constInt(i32, 0)]), range(0, end.high));
  const pointer = addressOf(e, typeOf(array.element), array.pointer, from);
  return {
    ...array,
    pointer,
    length,
    origins: [],
    isView: true,
    slot: undefined,
    whole: array.isView ? array.whole : array,
  };
}

export function checkedLength(e: KernelEmitter, given: Num): Num {
  const x = wholeNumber(e, given, "has a length that is not an integer");
  if (!within(x, LENGTHS))
    e.guard(e.b.icmp("ule", x.ir, constInt(x.ir.type, LENGTHS.high)), "fault", "has a length that is out of range");
  return integer(resized(e.b, x, i32), meet(LENGTHS, x));
}
