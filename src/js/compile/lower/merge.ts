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
  type Num,
  resized,
  toDouble,
  toSingle,
} from "../numbers/number.ts";
import type { Edge, Emitter } from "./emitter.ts";
import { tagged } from "./primitives.ts";
import { type JsValue, MIXED, UNDEFINED, type Variables } from "./values.ts";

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

/** A pattern that covers both values. Its IR means nothing until `assemble` replaces it. */
export function common(a: JsValue, b: JsValue): JsValue {
  if (a === b) return a;
  if (a.kind === "number" && b.kind === "number") return commonNumber(a, b);
  if (a.kind === "boolean" && b.kind === "boolean") return a;
  if (a.kind === "fixed" && b.kind === "fixed" && a.value === b.value) return a;
  if (a.kind === "array" && b.kind === "array" && a.element === b.element && a.rows?.layout === b.rows?.layout)
    return {
      ...a,
      storages: [...new Set([...a.storages, ...b.storages])],
      length: commonNumber(a.length, b.length),
      rows: a.rows && b.rows && { ...a.rows, width: commonNumber(a.rows.width, b.rows.width) },
      era: (a.era ?? b.era) === (b.era ?? a.era) ? (a.era ?? b.era) : -1,
      isPart: a.isPart || b.isPart,
      isSubclass: a.isSubclass || b.isSubclass,
    };
  if (a.kind === "list" && b.kind === "list" && a.items.length === b.items.length)
    return { kind: "list", items: a.items.map((item, at) => common(item, b.items[at])), isCopy: true };
  if (a.kind === "record" && b.kind === "record" && String([...a.fields.keys()]) === String([...b.fields.keys()]))
    return {
      kind: "record",
      fields: new Map([...a.fields].map(([key, field]) => [key, common(field, b.fields.get(key) ?? MIXED)])),
    };
  const [x, y] = [tagged(a), tagged(b)];
  return x && y ? { kind: "tagged", tag: commonNumber(x.tag, y.tag), number: commonNumber(x.number, y.number) } : MIXED;
}

export function childrenOf(value: JsValue): readonly JsValue[] {
  if (value.kind === "tagged") return [value.tag, value.number];
  if (value.kind === "array") return value.rows ? [value.length, value.rows.width] : [value.length];
  return value.kind === "list" ? value.items : value.kind === "record" ? [...value.fields.values()] : [];
}

/** The run-time parts of a value, converted to those of a pattern that covers it. */
export function partsOf(b: IRBuilder, given: JsValue, pattern: JsValue): Value[] {
  const value = (pattern.kind === "tagged" && tagged(given, b)) || given;
  if (pattern.kind === "number" && value.kind === "number") {
    if (pattern.form !== "integer") return [(pattern.form === "single" ? toSingle : toDouble)(b, value)];
    return [resized(b, value, integerType(pattern)), ...(pattern.mayBeMinusZero ? [toDouble(b, value)] : [])];
  }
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
  const build = (value: JsValue): JsValue => {
    switch (value.kind) {
      case "number":
        return number(value);
      case "boolean":
        return { ...value, ir: parts[taken++] };
      case "tagged":
        return { ...value, tag: number(value.tag), number: number(value.number) };
      case "array":
        return {
          ...value,
          whole: undefined,
          slot: undefined,
          pointer: parts[taken++],
          length: number(value.length),
          rows: value.rows && { ...value.rows, width: number(value.rows.width) },
        };
      case "list":
        return { ...value, items: value.items.map(build), isCopy: true, input: undefined };
      case "record":
        return {
          ...value,
          fields: new Map([...value.fields].map(([key, field]) => [key, build(field)])),
          isCopy: true,
        };
      default:
        return value;
    }
  };
  return build(pattern);
}

/** Whether two values differ at most in what is known of them. */
export const isSame = (a: JsValue, b: JsValue): boolean =>
  a === b || (a.kind === "number" && b.kind === "number" && a.ir === b.ir && a.signed === b.signed);

/** Goes on from where the edges meet, and gives the value that they bring. With no edges, the code is dead. */
export function join(e: Emitter, edges: readonly Edge[]): JsValue {
  const { b } = e;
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
