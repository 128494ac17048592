/** One type for the values that several paths bring, and the parts of each value that exist at run time. */
import type { IRBuilder, Value } from "../../../ir/index.ts";
import { hull, type Range } from "../../runtime/ranges.ts";
import { originsOf } from "../numbers/arithmetic.ts";
import {
  type Drifts,
  fitsSingle,
  integerType,
  isInteger,
  literal,
  type Num,
  resized,
  toDouble,
  toSingle,
} from "../numbers/number.ts";
import { isNullish, tagged } from "./primitives.ts";
import { type ArrayValue, type Fixed, type Item, type JsValue, MIXED, type RecordValue } from "./values.ts";

function commonDrifts(a: Drifts | undefined, b: Drifts | undefined): Drifts {
  const common = new Map<string, Range>();
  for (const [variable, drift] of a ?? []) {
    const other = b?.get(variable);
    if (other !== undefined) common.set(variable, hull(drift, other));
  }
  return common;
}

function commonNumber(a: Num, b: Num): Num {
  const isSingle = fitsSingle(a) && fitsSingle(b) && (a.form === "single" || b.form === "single");
  const form = isInteger(a) && isInteger(b) ? "integer" : isSingle ? "single" : "double";
  return {
    kind: "number",
    form,
    ir: a.ir,
    ...hull(a, b),
    mayBeNaN: a.mayBeNaN || b.mayBeNaN,
    mayBeMinusZero: a.mayBeMinusZero || b.mayBeMinusZero,
    origins: form === "integer" ? undefined : originsOf(a, b),
    drifts: commonDrifts(a.drifts, b.drifts),
  };
}

const union = <T>(a: readonly T[], b: readonly T[]): T[] => [...new Set([...a, ...b])];

function commonArray(a: ArrayValue, b: ArrayValue): JsValue {
  const flavours = union([a.flavour], [b.flavour]).sort();
  const isAlike =
    a.element === b.element && a.objects === b.objects && a.layout === b.layout && a.widths.length === b.widths.length;
  if (!isAlike || (flavours.length > 1 && String(flavours) !== "subclass,typed")) return MIXED;
  return {
    ...a,
    flavour: flavours[0],
    storages: union(a.storages, b.storages),
    origins: union(a.origins, b.origins),
    length: commonNumber(a.length, b.length),
    widths: a.widths.map((width, at) => commonNumber(width, b.widths[at])),
    era: (a.era ?? b.era) === (b.era ?? a.era) ? (a.era ?? b.era) : -1,
    isView: a.isView || b.isView,
  };
}

/** `null` or `undefined`, as one of the caller's objects. */
const missingItem = (objects: number, missing: Fixed): Item => ({
  kind: "item",
  objects,
  array: undefined,
  index: literal(-1),
  missing,
});

function commonItem(a: Item, other: JsValue): JsValue {
  const b =
    other.kind === "fixed" && isNullish(other) && typeof a.objects === "number" ? missingItem(a.objects, other) : other;
  if (b.kind !== "item" || a.objects !== b.objects || (a.missing && b.missing && a.missing.value !== b.missing.value))
    return MIXED;
  const array = a.array && b.array && commonArray(a.array, b.array);
  if (array !== undefined && array.kind !== "array") return MIXED;
  return { ...a, array, index: commonNumber(a.index, b.index), missing: a.missing ?? b.missing };
}

/** A pattern that covers both values. Its IR means nothing until `assemble` replaces it. */
export function common(a: JsValue, b: JsValue): JsValue {
  if (a === b) return a;
  if (a.kind === "number" && b.kind === "number") return commonNumber(a, b);
  if (a.kind === "boolean" && b.kind === "boolean") return a;
  if (a.kind === "fixed" && b.kind === "fixed" && a.value === b.value) return a;
  if (a.kind === "outside" && b.kind === "outside" && a.input === b.input) return a;
  if (a.kind === "array" && b.kind === "array") return commonArray(a, b);
  if (a.kind === "text" && b.kind === "text") {
    const units = commonArray(a.units, b.units);
    return units.kind === "array" ? { kind: "text", units } : MIXED;
  }
  if (a.kind === "character" && b.kind === "character")
    return { kind: "character", unit: commonNumber(a.unit, b.unit) };
  if (a.kind === "item" || b.kind === "item") return a.kind === "item" ? commonItem(a, b) : common(b, a);
  if (a.kind === "list" && b.kind === "list" && a.items.length === b.items.length)
    return {
      kind: "list",
      items: a.items.map((item, at) => common(item, b.items[at])),
      origins: union(a.origins, b.origins),
      isCopy: true,
    };
  const formOf = ({ fields, lineage }: RecordValue): string => JSON.stringify([[...fields.keys()], lineage]);
  if (a.kind === "record" && b.kind === "record" && formOf(a) === formOf(b))
    return {
      ...a,
      fields: new Map([...a.fields].map(([key, field]) => [key, common(field, b.fields.get(key) ?? MIXED)])),
      sites: union(a.sites, b.sites),
    };
  const [x, y] = [tagged(a), tagged(b)];
  if (x === undefined || y === undefined) return MIXED;
  return {
    kind: "tagged",
    tag: commonNumber(x.tag, y.tag),
    number: commonNumber(x.number, y.number),
    mayBeHole: x.mayBeHole || y.mayBeHole,
  };
}

export function childrenOf(value: JsValue): readonly JsValue[] {
  switch (value.kind) {
    case "tagged":
      return [value.tag, value.number];
    case "array":
      return [value.length, ...value.widths];
    case "text":
      return [value.units];
    case "character":
      return [value.unit];
    case "item":
      return value.array ? [value.index, value.array] : [value.index];
    case "list":
      return value.items;
    case "record":
      return [...value.fields.values()];
    default:
      return [];
  }
}

/** The value with other children, each of the same kind as the one whose place it takes. */
export function mapChildren(value: JsValue, map: <T extends JsValue>(child: T) => T): JsValue {
  switch (value.kind) {
    case "tagged":
      return { ...value, tag: map(value.tag), number: map(value.number) };
    case "array":
      return { ...value, length: map(value.length), widths: value.widths.map(map) };
    case "text":
      return { ...value, units: map(value.units) };
    case "character":
      return { ...value, unit: map(value.unit) };
    case "item":
      return { ...value, index: map(value.index), array: value.array && map(value.array) };
    case "list":
      return { ...value, items: value.items.map(map), isCopy: true };
    case "record":
      return { ...value, fields: new Map([...value.fields].map(([key, field]) => [key, map(field)])) };
    default:
      return value;
  }
}

/** The run-time parts of a value, converted to those of a pattern that covers it. */
export function partsOf(b: IRBuilder, given: JsValue, pattern: JsValue): Value[] {
  const value = (pattern.kind === "tagged" && tagged(given, b)) || given;
  if (pattern.kind === "number" && value.kind === "number") {
    if (pattern.form !== "integer") return [(pattern.form === "single" ? toSingle : toDouble)(b, value)];
    return [resized(b, value, integerType(pattern)), ...(pattern.mayBeMinusZero ? [toDouble(b, value)] : [])];
  }
  if (pattern.kind === "item" && value.kind === "fixed") return partsOf(b, literal(-1), pattern.index);
  if (pattern.kind !== value.kind) return [];
  const children = childrenOf(value);
  const own = value.kind === "boolean" ? [value.ir] : value.kind === "array" ? [value.pointer] : [];
  return [...own, ...childrenOf(pattern).flatMap((child, at) => partsOf(b, children[at], child))];
}

export function assemble(pattern: JsValue, parts: readonly Value[]): JsValue {
  let taken = 0;
  const number = (facts: Num): Num => ({
    ...facts,
    ir: parts[taken++],
    signed: isInteger(facts) && facts.mayBeMinusZero ? parts[taken++] : undefined,
    rounded: undefined,
    ratio: undefined,
    ceiling: undefined,
    limit: undefined,
  });
  const build = <T extends JsValue>(value: T): T => {
    if (value.kind === "number") return number(value) as T;
    if (value.kind === "boolean") return { ...value, ir: parts[taken++] };
    const own =
      value.kind === "array" ? { ...value, whole: undefined, slot: undefined, pointer: parts[taken++] } : value;
    return mapChildren(own, build) as T;
  };
  return build(pattern);
}

/** Whether two values differ at most in what is known of them. */
export const isSame = (a: JsValue, b: JsValue): boolean =>
  a === b || (a.kind === "number" && b.kind === "number" && a.ir === b.ir && a.signed === b.signed);
