/** Calls of the language's own functions and methods, and the primitives from which library.ts makes most of them. */
import type { AnyNode, CallExpression } from "acorn";
import { ELEMENTS } from "../../runtime/elements.ts";
import { hostMath } from "../../runtime/maths.ts";
import { callMath } from "../numbers/maths.ts";
import { literal, type Num } from "../numbers/number.ts";
import { isTyped, positionIn, subarray, wholeNumber } from "./arrays.ts";
import { viewOf } from "./buffers.ts";
import { callLibrary } from "./calls.ts";
import { instantiate } from "./classes.ts";
import { truthOf } from "./conditions.ts";
import type { KernelEmitter } from "./emitter.ts";
import { evaluate, evaluateAll, numberOf } from "./expressions.ts";
import { add, lengthOf, makeArray, makeTypedArray, memoryOf, replace, store } from "./growing.ts";
import { libraryFunction } from "./library.ts";
import { arrayLiteral, listOf } from "./lists.ts";
import { isArray, readProperty, relyOn, requireIterable, writeProperty } from "./members.ts";
import { copyFields, fieldsOf } from "./objects.ts";
import { isNullish, present, tagged } from "./primitives.ts";
import { dropFirst, shorten } from "./shrinking.ts";
import { pureKey, sort } from "./sorting.ts";
import { isString, unitAt } from "./strings.ts";
import { bool, type JsValue, UNDEFINED } from "./values.ts";

export function construct(e: KernelEmitter, Type: JsValue, args: readonly JsValue[]): JsValue {
  if (Type.kind !== "builtin") return instantiate(e, Type, args);
  const [first = literal(0), ...rest] = args;
  if (Type.name === "Array") {
    if (args.length !== 1) return arrayLiteral(e, args);
    const length = first.kind === "number" ? first : e.refuse("has a length that is not a number");
    return makeArray(e, e.knowledge.origin(e.site), length, false);
  }
  const element = ELEMENTS.get(Type.name) ?? e.refuse("makes something that cannot be compiled");
  if (first.kind === "buffer") return viewOf(e, first.array, element, rest);
  if (!isArray(first)) return makeTypedArray(e, element, numberOf(e, first));
  if (!isTyped(first)) requireIterable(e, first);
  return callLibrary(e, "copy", [Type, first]);
}

/** `new Array(length).fill(value)`, which has no holes. Where rows or objects follow, a primitive only keeps their places. */
function filled(e: KernelEmitter, length: Num, value: JsValue): JsValue {
  const origin = e.knowledge.origin(e.site);
  const holdsObjects = (): boolean => origin.depth > 0 || origin.type.flavour === "objects";
  if (isNullish(value) || (tagged(value) && holdsObjects())) {
    const refuse = e.refusal("fills an array of numbers with null");
    if (value.kind === "fixed" && value.value === null) e.lastChecks.push(() => holdsObjects() || refuse());
    return makeArray(e, origin, length, false);
  }
  const { isTyped: wasTyped } = origin;
  const array = callLibrary(e, "plain.fill", [e.holding([value], () => makeArray(e, origin, length, true)), value]);
  if (value.kind === "number") origin.isTyped = wasTyped;
  return array;
}

/** The length in `new Array(length)` or `Array(length)`. */
function lengthIn(e: KernelEmitter, node: AnyNode | null | undefined): AnyNode | undefined {
  if ((node?.type !== "NewExpression" && node?.type !== "CallExpression") || node.arguments.length !== 1)
    return undefined;
  if (node.callee.type !== "Identifier" || node.callee.name !== "Array") return undefined;
  const Type = evaluate(e, node.callee);
  return Type.kind === "builtin" && Type.name === "Array" && node.arguments[0].type !== "SpreadElement"
    ? node.arguments[0]
    : undefined;
}

function methodCall(node: AnyNode, name: string): { object: AnyNode; args: readonly AnyNode[] } | undefined {
  if (node.type !== "CallExpression" || node.callee.type !== "MemberExpression" || node.arguments.length > 1)
    return undefined;
  const { object, property, computed } = node.callee;
  return !computed && property.type === "Identifier" && property.name === name
    ? { object, args: node.arguments }
    : undefined;
}

/** `Array(n).fill(x)`, and `map` on that or on `[...Array(n)]`: the ways to get rid of a new array's holes. */
export function callOnNewArray(e: KernelEmitter, node: CallExpression): JsValue | undefined {
  const map = methodCall(node, "map");
  const source = map?.object ?? node;
  const fill = methodCall(source, "fill");
  const [only, ...others] = map && source.type === "ArrayExpression" ? source.elements : [];
  const size = lengthIn(
    e,
    fill?.object ?? (only?.type === "SpreadElement" && others.length === 0 ? only.argument : undefined),
  );
  if (size === undefined) return undefined;
  const [length, item = UNDEFINED] = evaluateAll(e, [size, ...(fill?.args ?? [])]);
  if (length.kind !== "number") e.refuse("has a length that is not a number");
  for (const key of [fill ? "fill" : "values", ...(map ? ["map"] : [])]) relyOn(e, listOf(e, []), key);
  if (map === undefined) return filled(e, length, item);
  const whole: JsValue = { kind: "unusable", problem: "is an array that is only there to be mapped" };
  return callLibrary(e, "repeat", [length, item, whole, ...e.holding([item], () => evaluateAll(e, map.args))]);
}

/** What is spread. There `a.keys()` and `Array(n).keys()` are used up at once, and are as good as arrays. */
export function evaluateIterable(e: KernelEmitter, node: AnyNode): JsValue {
  const keys = methodCall(node, "keys");
  if (keys === undefined || keys.args.length > 0) return evaluate(e, node);
  const size = lengthIn(e, keys.object);
  const source = evaluate(e, size ?? keys.object);
  if (size ? source.kind !== "number" : !isArray(source)) e.refuse("goes through something other than an array");
  relyOn(e, size ? listOf(e, []) : source, "keys");
  const length = size ? source : readProperty(e, source, { kind: "fixed", value: "length" });
  return e.at(node, () => callLibrary(e, "indices", [length]));
}

/** For `{ length: n }`. */
function lengthOnly(e: KernelEmitter, value: JsValue): JsValue | undefined {
  const fields = value.kind === "object" && !value.lineage ? fieldsOf(e, value) : [];
  return fields.length === 1 && fields[0][0] === "length" ? fields[0][1] : undefined;
}

function from(
  e: KernelEmitter,
  owner: string,
  [source = UNDEFINED, f = UNDEFINED, ...rest]: readonly JsValue[],
): JsValue {
  const [Type, length] = [{ kind: "builtin", name: owner } as const, lengthOnly(e, source)];
  if (rest.length > 0) e.refuse("is given a value for this");
  if (length && owner === "Array" && f === UNDEFINED) return filled(e, numberOf(e, length), f);
  if (length) return callLibrary(e, "tabulate", [Type, length, f]);
  requireIterable(e, source);
  // A typed array's source has been read to its end before the callback can change it.
  return callLibrary(e, owner === "Array" || f === UNDEFINED || source.kind === "list" ? "copy" : "mapCopy", [
    Type,
    source,
    f,
  ]);
}

const builtin = (name: string): JsValue => ({ kind: "builtin", name });

/** The free names of library.ts. */
const PRIMITIVES: Readonly<Record<string, (e: KernelEmitter, ...args: JsValue[]) => JsValue | undefined>> = {
  position: (e, given, length) => positionIn(e, numberOf(e, given), numberOf(e, length)),
  whole: (e, x) => wholeNumber(e, numberOf(e, x), "has an offset that is not an integer"),
  view: (e, a, start, end) => (a.kind === "array" ? subarray(e, a, numberOf(e, start), numberOf(e, end)) : undefined),
  piece: (e, text, start, end) =>
    text.kind === "text"
      ? { kind: "text", units: subarray(e, text.units, numberOf(e, start), numberOf(e, end)) }
      : e.refuse("cuts a string that is not the caller's"),
  mayOverlap: (_, a, b) =>
    bool(
      a.kind === "array" &&
        b.kind === "array" &&
        a.storages.some((one) => b.storages.some((other) => one === other || (one.isViewed && other.isViewed))),
    ),
  mayHaveHoles: (e, a) =>
    bool(
      isArray(a) &&
        a.kind !== "list" &&
        memoryOf(e, a).widths.length === 0 &&
        memoryOf(e, a).storages.some((storage) => storage.mayHaveHoles),
    ),
  present,
  once: (_, x) => (x.kind === "item" ? { ...x, isUnique: true } : x),
  keyOf: pureKey,
  replace: (e, a, index, value) => void replace(e, a, numberOf(e, index), value),
  shorten: (e, a, length) => void shorten(e, a, numberOf(e, length)),
  dropFirst: (e, a) => void dropFirst(e, a),
  check: (e, holds) => void e.guard(truthOf(e, holds), "throw", "is out of bounds"),
  expect: (e, holds) => void e.guard(truthOf(e, holds), "fault", "is too long, or changes as it is read"),
  unitAt: (e, text, index) => unitAt(e, text, numberOf(e, index)),
  /** The class of the arrays that its methods make. */
  classOf(e, a) {
    relyOn(e, a, "constructor");
    return builtin(isTyped(a) ? a.element.Class.name : "Array");
  },
  /** `blank`, then `put` for each index in turn, then `full`. */
  blank(e, Type, length) {
    if (Type.kind !== "builtin" || Type.name !== "Array") return construct(e, Type, [numberOf(e, length)]);
    const origin = e.knowledge.origin(e.site);
    return makeArray(e, origin, origin.grows ? undefined : numberOf(e, length), true);
  },
  put: (e, a, index, value) =>
    void (a.kind === "growing" && a.origin.grows ? add(e, a, value) : store(e, a, numberOf(e, index), value)),
  full(e, a) {
    if (a.kind === "growing" && !a.origin.grows) e.variables.set(a.count, memoryOf(e, a).length);
    return a;
  },
};

/** `Object.prototype.toString.call(value)`. */
export function tagOf(e: KernelEmitter, value: JsValue): JsValue {
  if (value.kind !== "number" && !isArray(value)) e.refuse("is not supported");
  if (isArray(value)) relyOn(e, value, "[Symbol.toStringTag]");
  return {
    kind: "fixed",
    value: `[object ${isTyped(value) ? value.element.Class.name : isArray(value) ? "Array" : "Number"}]`,
  };
}

export function callBuiltin(e: KernelEmitter, name: string, args: readonly JsValue[]): JsValue {
  const [owner, member] = name.split(".");
  const [first = UNDEFINED, second = UNDEFINED] = args;
  if (owner === "Math" && member !== undefined) {
    // As a callback it is given more than it looks at.
    const used = /^(min|max|hypot)$/.test(member) ? args : args.slice(0, hostMath(member).length);
    return callMath(
      e,
      member,
      used.map((arg) => numberOf(e, arg)),
    );
  }
  if (member === "from" && (ELEMENTS.has(owner) || owner === "Array")) return from(e, owner, args);
  if (member === "of" && ELEMENTS.has(owner)) return callLibrary(e, "copy", [builtin(owner), listOf(e, args)]);
  if (Object.hasOwn(PRIMITIVES, name)) return PRIMITIVES[name](e, ...args) ?? UNDEFINED;
  switch (name) {
    case "Array":
      return construct(e, builtin(name), args);
    case "Array.isArray":
    case "ArrayBuffer.isView":
      if (first.kind === "unusable" || first.kind === "builtin") e.refuse("is not supported");
      return bool(member === "isView" ? isTyped(first) : isArray(first) && !isTyped(first));
    case "Object.assign":
      if (first.kind !== "object" && first.kind !== "outside") e.refuse("assigns to something other than an object");
      for (const source of args.slice(1))
        copyFields(e, source, (key, value) => writeProperty(e, first, { kind: "fixed", value: key }, value));
      return first;
    case "__name":
      return first.kind === "closure" && second.kind === "fixed"
        ? first
        : e.refuse("is not a function that can be compiled");
    default:
      return callLibrary(e, name, args);
  }
}

/** The methods that call a function. A second argument would be its `this`. */
const TAKES_CALLBACK = /^(forEach|map|flatMap|filter|some|every|find|findIndex)$/;

export function callMethod(e: KernelEmitter, object: JsValue, name: string, args: readonly JsValue[]): JsValue {
  const family = isString(object) ? "text" : isTyped(object) ? "typed" : "plain";
  if (isTyped(object) && object.flavour === "subclass" && /^(map|slice|subarray|filter)$/.test(name))
    e.refuse("is not a method of a plain typed array");
  if (TAKES_CALLBACK.test(name) && args.length > 1) e.refuse("is given a value for this");
  relyOn(e, object, name);
  const [part] = args;
  if (
    object.kind === "fixed" &&
    args.length === 1 &&
    part.kind === "fixed" &&
    /^(startsWith|endsWith|includes)$/.test(name)
  )
    return bool(Reflect.apply(Reflect.get(String.prototype, name), object.value, [part.value]));
  const words = object.kind === "list" && args.length === 1 ? [part, ...object.items] : [];
  if (/^(includes|indexOf)$/.test(name) && words.length > 0 && words.every((word) => word.kind === "fixed")) {
    const at = words.slice(1).findIndex(({ value }) => value === words[0].value);
    return name === "indexOf" ? literal(at) : bool(at >= 0);
  }
  if (name === "sort") return sort(e, object, part);
  if (name === "push" && family === "plain") {
    for (const value of args) e.holding(args, () => add(e, object, value));
    return object.kind === "growing" ? lengthOf(e, object) : e.refuse("pushes nothing");
  }
  const own = `${family}.${name}`;
  return callLibrary(e, family === "text" || libraryFunction(own) ? own : `array.${name}`, [object, ...args]);
}
