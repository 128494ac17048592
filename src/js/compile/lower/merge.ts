/** Where paths meet: one type for the values that they bring, and phis for the parts that differ. */

import { constBool, type IRBuilder, type Value } from "../../../ir/index.ts";
import { hull, type Range } from "../../runtime/ranges.ts";
import { originsOf } from "../numbers/arithmetic.ts";
import { commonCeiling } from "../numbers/ceilings.ts";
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
import type { Edge, Emitter } from "./emitter.ts";
import { copyOf, hasIdentity, reconcile } from "./identities.ts";
import { isNullish, tagged } from "./primitives.ts";
import {
  type ArrayValue,
  type Fixed,
  type Item,
  type JsValue,
  MIXED,
  type RecordValue,
  UNDEFINED,
  type Variables,
} from "./values.ts";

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

/** Copies, on each edge, the objects that are not the same on all of them. That may add checks to the edge. */
function withCopies(e: Emitter, edges: readonly Edge[]): Edge[] {
  const differs = (valueOn: (edge: Edge) => JsValue | undefined): boolean => {
    const values = edges.map(valueOn);
    return (
      values.every((value) => value) &&
      values.some((value) => value !== values[0]) &&
      values.some((value) => value && hasIdentity(value))
    );
  };
  const bindings = [...edges[0].variables.keys()].filter((binding) =>
    differs(({ variables }) => variables.get(binding)),
  );
  const isValueCopied = differs(({ value }) => value ?? UNDEFINED);
  if (bindings.length === 0 && !isValueCopied) return [...edges];
  return edges.map(({ block, variables, value = UNDEFINED }) => {
    e.b.atEnd(block);
    e.variables = variables;
    const copies = new Map(variables);
    for (const binding of bindings) copies.set(binding, copyOf(e, variables.get(binding) ?? MIXED));
    const copy = isValueCopied ? copyOf(e, value) : value;
    return { block: e.b.block, variables: copies, value: copy };
  });
}

/** Goes on from where the edges meet, and gives the value that they bring. With no edges, the code is dead. */
export function join(e: Emitter, given: readonly Edge[]): JsValue {
  const { b } = e;
  const edges = given.length > 1 ? withCopies(e, given) : given;
  e.isLive = edges.length > 0;
  if (edges.length === 0) return UNDEFINED;
  const [first] = edges;
  if (edges.length === 1) {
    b.atEnd(first.block);
    e.variables = first.variables;
    return first.value ?? UNDEFINED;
  }
  const block = e.fn.addBlock();
  const merge = (values: readonly JsValue[], name: string): JsValue => {
    const [one] = values;
    if (values.every((value) => value === one)) return one;
    reconcile(e, values);
    const pattern = values.reduce(common);
    if (one.kind === "number" && pattern.kind === "number" && values.every((value) => isSame(value, one)))
      return { ...one, low: pattern.low, high: pattern.high, drifts: pattern.drifts, limit: undefined };
    const brought = edges.map((edge, at) => partsOf(b.atEnd(edge.block), values[at], pattern));
    const phis = brought[0].map((part, index) =>
      brought.every((parts) => parts[index] === part)
        ? part
        : b.atEnd(block).phi(
            part.type,
            edges.map((edge, at) => ({ value: brought[at][index], block: edge.block })),
            name,
          ),
    );
    const merged = assemble(pattern, phis);
    if (merged.kind !== "number" || !isInteger(merged)) return merged;
    const ceiling = commonCeiling(
      e,
      values.filter((value) => value.kind === "number"),
    );
    return { ...merged, ceiling, limit: ceiling };
  };
  const variables: Variables = new Map();
  for (const binding of first.variables.keys()) {
    const values = edges.flatMap((edge) => edge.variables.get(binding) ?? []);
    if (values.length === edges.length) variables.set(binding, merge(values, binding.name));
  }
  // A field that only some paths have given its object is there or not.
  for (const edge of edges)
    for (const binding of edge.variables.keys())
      if (binding.isField && !variables.has(binding)) variables.set(binding, MIXED);
  const value = merge(
    edges.map((edge) => edge.value ?? UNDEFINED),
    "",
  );
  for (const edge of edges) b.atEnd(edge.block).br(block);
  b.atEnd(block);
  e.variables = variables;
  return value;
}

export interface Fork {
  readonly yes: Edge[];
  readonly no: Edge[];
}

/** A side that a constant rules out has no edge, so its code is never lowered. */
export function fork(e: Emitter, condition: Value): Fork {
  if (condition.kind === "int")
    return condition === constBool(true) ? { yes: e.leave(), no: [] } : { yes: [], no: e.leave() };
  const [yes, no] = [0, 1].map(
    (): Edge => ({ block: e.fn.addBlock(), variables: new Map(e.variables), value: undefined }),
  );
  e.b.condBr(condition, yes.block, no.block);
  e.isLive = false;
  return { yes: [yes], no: [no] };
}

/** Runs `action` after the edges, if there are any, and gives the edge that leaves it with its value. */
export function after(e: Emitter, edges: readonly Edge[], action: () => JsValue | undefined): Edge[] {
  join(e, edges);
  return e.isLive ? e.leave(action()) : [];
}
