/** Calls. Every helper is inlined, so each call has its own types. */
import type { AnyNode, CallExpression } from "acorn";
import { ELEMENTS } from "../../runtime/elements.ts";
import { callMath } from "../numbers/maths.ts";
import { literal, type Num } from "../numbers/number.ts";
import { type FunctionNode, namesIn, nodesUnder } from "../source.ts";
import { newArray, positionIn, subarray, wholeNumber } from "./arrays.ts";
import { truthOf } from "./conditions.ts";
import type { Emitter, Frame } from "./emitter.ts";
import { evaluate, evaluateAll, evaluateMember, numberOf } from "./expressions.ts";
import { GENERIC_METHODS, libraryFunction } from "./library.ts";
import { readProperty } from "./members.ts";
import { join } from "./merge.ts";
import { blankArray, elementMadeBy, isPlain, requireEqual, takeBlank, UNEVEN } from "./rows.ts";
import { execute, returnValueOf } from "./statements.ts";
import { type ArrayValue, bool, type Closure, type JsValue, Scope, UNDEFINED, type Unusable } from "./values.ts";
import { bindPattern, declare, declareAll } from "./variables.ts";

interface Hoisted {
  readonly variables: ReadonlySet<string>;
  /** Those declared in blocks, which are variables of the whole function too, but only in sloppy mode. */
  readonly functions: readonly string[];
}

const hoisted = new WeakMap<AnyNode, Hoisted>();

function findHoisted(e: Emitter, body: AnyNode): Hoisted {
  const nodes = nodesUnder(body);
  const variables = new Set(
    nodes.flatMap((node) =>
      node.type === "VariableDeclaration" && node.kind === "var"
        ? node.declarations.flatMap(({ id }) => namesIn(id))
        : [],
    ),
  );
  const own: readonly AnyNode[] = body.type === "BlockStatement" ? body.body : [];
  const declared = nodes.filter((node) => node.type === "FunctionDeclaration");
  const functions = declared.flatMap((node) => {
    if (own.includes(node)) return [];
    const [name] = namesIn(node.id);
    if (variables.has(name) || declared.some((other) => other.id?.name === name && own.includes(other)))
      e.at(node, () => e.refuse("is declared inside a block, and again outside: declare it with const"));
    return [name];
  });
  return { variables, functions };
}

/** Lowers a function's body in the current frame. */
export function runFunction(e: Emitter, node: FunctionNode, args: readonly JsValue[]): void {
  const { params, body } = node;
  if (node.async || node.generator) e.refuse("is async or a generator");
  e.scope = new Scope(e.scope);
  // These are declared and never initialised, so that they cannot be taken for names from outside.
  if (node.type !== "ArrowFunctionExpression") declare(e, "arguments", true);
  if (node.type === "FunctionExpression" && node.id) declare(e, node.id.name, true);
  for (const name of params.flatMap(namesIn)) declare(e, name, false);
  for (const [at, param] of params.entries())
    if (param.type === "RestElement") bindPattern(e, param.argument, { kind: "list", items: args.slice(at) }, true);
    else bindPattern(e, param, args[at] ?? UNDEFINED, true);
  const parameters = e.scope.bindings;
  e.scope = new Scope(e.scope);
  e.at(body, () => {
    const names = hoisted.get(body) ?? findHoisted(e, body);
    hoisted.set(body, names);
    for (const name of names.functions) declare(e, name, true);
    for (const name of names.variables) {
      const shadowed = parameters.get(name);
      e.variables.set(declare(e, name, false), (shadowed && e.variables.get(shadowed)) ?? UNDEFINED);
    }
    if (body.type !== "BlockStatement") return returnValueOf(e, body);
    declareAll(e, body.body);
    for (const statement of body.body) execute(e, statement);
    returnValueOf(e, undefined);
  });
}

function holdsClosure(value: JsValue): boolean {
  if (value.kind === "list") return value.items.some(holdsClosure);
  return value.kind === "closure" || (value.kind === "record" && [...value.fields.values()].some(holdsClosure));
}

function inline(e: Emitter, { node, source, scope }: Closure, args: readonly JsValue[]): JsValue {
  const [caller, outer] = [e.frame, e.scope];
  for (let frame: Frame | undefined = caller; frame !== undefined; frame = frame.caller)
    if (frame.node === node && scope.surroundings !== "library") e.refuse("is recursive");
  const frame: Frame = { source, node, caller, path: `${e.site}>`, targets: [], returns: [] };
  [e.frame, e.scope] = [frame, scope];
  e.holding(args, () => e.at(node, () => runFunction(e, node, args)));
  [e.frame, e.scope] = [caller, outer];
  if (frame.returns.length === 0) e.refuse("never returns");
  const value = join(e, frame.returns);
  if (!holdsClosure(value))
    for (const binding of e.variables.keys()) if (binding.path.startsWith(frame.path)) e.variables.delete(binding);
  return value;
}

function callLibrary(e: Emitter, name: string, args: readonly JsValue[]): JsValue {
  return inline(e, libraryFunction(name) ?? e.refuse("is not a function that can be compiled"), args);
}

export function construct(e: Emitter, Type: JsValue, args: readonly JsValue[]): JsValue {
  if (Type.kind === "builtin" && Type.name === "Array" && args.length === 1 && args[0].kind === "number")
    return blankArray(e, args[0]);
  const element =
    (Type.kind === "builtin" ? ELEMENTS.get(Type.name) : undefined) ??
    e.refuse("makes something other than a typed array");
  const [first = literal(0)] = args;
  if (first.kind === "list" || (first.kind === "array" && !first.isSubclass))
    return callLibrary(e, "copy", [Type, first]);
  return newArray(e, element, numberOf(e, first));
}

/** So many rows from a callback, which is given `item`. If it is `() => new Float64Array(m)`, it is called only once. */
function newRows(e: Emitter, count: Num, maker: JsValue, item: JsValue, whole: readonly JsValue[]): JsValue {
  const made = maker.kind === "closure" && maker.node.params.length === 0 ? maker.node.body : undefined;
  if (maker.kind !== "closure" || made?.type !== "NewExpression" || ![made.callee, ...made.arguments].every(isPlain))
    return callLibrary(e, "repeat", [count, maker, item, ...whole]);
  const { node } = maker;
  const parts: AnyNode = { ...made, type: "ArrayExpression", elements: [made.callee, ...made.arguments] };
  const list = inline(e, { ...maker, node: { ...node, type: "ArrowFunctionExpression", body: parts } }, []);
  const [Type, width = UNDEFINED] = list.kind === "list" ? list.items : [];
  return width.kind === "number"
    ? newArray(e, elementMadeBy(e, Type), count, width)
    : callLibrary(e, "repeat", [count, maker, item]);
}

function arrayFrom(e: Emitter, [source = UNDEFINED, maker = UNDEFINED]: readonly JsValue[]): JsValue {
  if (source.kind === "array" && source.rows) return callLibrary(e, "rowsFrom", [source, maker]);
  const length = source.kind === "record" && source.fields.size === 1 ? source.fields.get("length") : undefined;
  if (length === undefined) e.refuse("is not of the form Array.from({ length: n }, () => new Float64Array(m))");
  return newRows(e, numberOf(e, length), maker, UNDEFINED, []);
}

/** What `make(index)` returns, which must be an array that nothing else holds, since a copy will stand for it. */
function freshRow(e: Emitter, make: JsValue, index: JsValue): ArrayValue {
  const row = invoke(e, make, [index]);
  const own = [...e.knowledge.storages].flatMap(([key, storage]) => (key.startsWith(`${e.site}>`) ? [storage] : []));
  const isFresh = row.kind === "array" && !row.rows && !row.isPart && row.storages.every((one) => own.includes(one));
  return isFresh ? row : e.refuse("makes a plain array of something other than new typed arrays");
}

/** `new Array(n).fill(item)`, and its `map`. */
function callOnBlank(e: Emitter, object: Unusable, name: unknown, args: readonly JsValue[]): JsValue {
  const { repeated, problem } = object;
  const [first = UNDEFINED] = args;
  if (name === "map" && repeated) return newRows(e, repeated.length, first, repeated.item, [object]);
  const length = name === "fill" && args.length <= 1 ? takeBlank(e, object)?.length : undefined;
  return length
    ? { kind: "unusable", problem, repeated: { length, item: first } }
    : e.refuse(`calls a method of something that ${problem}`);
}

function callBuiltin(e: Emitter, name: string, args: readonly JsValue[]): JsValue {
  const [owner, member] = name.split(".");
  const [first = UNDEFINED, second = UNDEFINED] = args;
  const number = (value: JsValue): Num => numberOf(e, value);
  if (owner === "Math" && member !== undefined) return callMath(e, member, args.map(number));
  if (ELEMENTS.has(owner) && (member === "from" || member === "of")) {
    const Type: JsValue = { kind: "builtin", name: owner };
    if (member === "of") return callLibrary(e, "copy", [Type, { kind: "list", items: args }]);
    if (first.kind === "record" && first.fields.size === 1 && first.fields.has("length"))
      return callLibrary(e, "tabulate", [Type, first, second]);
    if (first.kind === "list" || (first.kind === "array" && !first.isSubclass))
      return callLibrary(e, second === UNDEFINED || first.kind === "list" ? "copy" : "mapCopy", [Type, first, second]);
  }
  switch (name) {
    case "Array.from":
      return arrayFrom(e, args);
    case "Array.isArray":
      if (first.kind === "unusable" || first.kind === "builtin") e.refuse("is not supported");
      return bool(first.kind === "list" || (first.kind === "array" && first.rows !== undefined));
    case "Array":
      return construct(e, { kind: "builtin", name }, args);
    case "fresh":
      return freshRow(e, first, second);
    case "rowsLike":
      return first.kind === "array" ? newArray(e, first.element, number(second), first.length) : UNDEFINED;
    case "matches":
      if (first.kind !== "array" || second.kind !== "array" || first.element !== second.element)
        e.refuse("makes rows of several types");
      requireEqual(e, first.length, second.length, UNEVEN);
      return first;
    case "__name":
      return first.kind === "closure" && second.kind === "fixed"
        ? first
        : e.refuse("is not a function that can be compiled");
    case "position":
      return positionIn(e, number(first), number(second));
    case "whole":
      return wholeNumber(e, number(first), "has an offset that is not an integer");
    case "view":
      return first.kind === "array" ? subarray(e, first, number(second), number(args[2])) : UNDEFINED;
    case "mayOverlap":
      return bool(
        first.kind === "array" &&
          second.kind === "array" &&
          first.storages.some((storage) => second.storages.includes(storage)),
      );
    case "check":
      e.guard(truthOf(e, first), "throw", "is out of bounds");
      return UNDEFINED;
    default:
      return callLibrary(e, name, args);
  }
}

function invoke(e: Emitter, callee: JsValue, args: readonly JsValue[]): JsValue {
  if (callee.kind === "closure") return inline(e, callee, args);
  return callee.kind === "builtin"
    ? callBuiltin(e, callee.name, args)
    : e.refuse("is not a function that can be compiled");
}

export function call(e: Emitter, { callee, arguments: nodes }: CallExpression): JsValue {
  if (callee.type !== "MemberExpression") return invoke(e, evaluate(e, callee), evaluateAll(e, nodes));
  const [object, key] = evaluateMember(e, callee);
  const args = (): JsValue[] => e.holding([object], () => evaluateAll(e, nodes));
  if (object.kind === "unusable" && key.kind === "fixed") return callOnBlank(e, object, key.value, args());
  if (object.kind === "array" && object.rows && key.kind === "fixed" && key.value === "map")
    return callLibrary(e, "mapRows", [object, ...args()]);
  if ((object.kind !== "array" && object.kind !== "list") || key.kind !== "fixed") {
    const method = e.at(callee, () => readProperty(e, object, key));
    return invoke(e, method, args());
  }
  const isKnown =
    (object.kind === "list" || object.rows ? GENERIC_METHODS.includes(String(key.value)) : true) &&
    !(object.kind === "array" && object.isSubclass);
  return isKnown
    ? callLibrary(e, `.${key.value}`, [object, ...args()])
    : e.refuse("is not a method of a plain typed array");
}
