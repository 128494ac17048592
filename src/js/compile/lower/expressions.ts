/** Expressions, in the order in which the language evaluates them. */

import type {
  AnyNode,
  ArrayExpression,
  AssignmentExpression,
  BinaryExpression,
  Literal,
  LogicalExpression,
  MemberExpression,
  ObjectExpression,
  UnaryExpression,
} from "acorn";
import { i32 } from "../../../ir/index.ts";
import { ELEMENTS } from "../../runtime/elements.ts";
import { range } from "../../runtime/ranges.ts";
import { negate } from "../numbers/arithmetic.ts";
import { integer, literal, type Num } from "../numbers/number.ts";
import { applyOperator, COMPARISONS, complement } from "../numbers/operators.ts";
import { isTyped } from "./arrays.ts";
import { construct, evaluateIterable } from "./builtins.ts";
import { call, callLibrary } from "./calls.ts";
import { isInstance, readSuper } from "./classes.ts";
import { branch, comparison, truthOf } from "./conditions.ts";
import type { Edge, KernelEmitter } from "./emitter.ts";
import { add, makeArray } from "./growing.ts";
import { arrayLiteral } from "./lists.ts";
import { isArray, keyOf, memberKeyOf, readProperty, requireIterable } from "./members.ts";
import { after, fork, join } from "./merge.ts";
import { copyFields, defineField, newObject } from "./objects.ts";
import { evaluateOptional, type Leniency } from "./optional.ts";
import { converted, isMissing, isNullish, present, settled, tagged } from "./primitives.ts";
import { isString } from "./strings.ts";
import { bool, type JsValue, UNDEFINED } from "./values.ts";
import { bindPattern, readName, readThis, referenceTo } from "./variables.ts";

export function numberOf(e: KernelEmitter, value: JsValue): Num {
  if (value.kind === "number") return value;
  if (value.kind === "tagged") return converted(e, value);
  if (value.kind === "fixed" && isNullish(value)) return literal(Number(value.value));
  if (value.kind === "boolean") return integer(e.b.zext(value.ir, i32), range(0, 1));
  return e.refuse(value.kind === "unusable" ? value.problem : "computes with something that is not a number");
}

function constant(e: KernelEmitter, { value, regex }: Literal): JsValue {
  if (typeof value === "number") return literal(value);
  if (typeof value === "boolean") return bool(value);
  return typeof value === "string" || (value === null && !regex)
    ? { kind: "fixed", value }
    : e.refuse("is not supported");
}

function typeName(e: KernelEmitter, value: JsValue): string {
  if (value.kind === "unusable" || (value.kind === "item" && value.missing)) e.refuse("is not supported");
  if (value.kind === "builtin") return /^(Math|Object\.prototype)$/.test(value.name) ? "object" : "function";
  if (value.kind === "number" || value.kind === "boolean") return value.kind;
  if (isString(value)) return "string";
  return value.kind === "fixed" ? typeof value.value : value.kind === "closure" ? "function" : "object";
}

function unary(e: KernelEmitter, { operator, argument }: UnaryExpression): JsValue {
  if (operator === "delete") e.refuse("is not supported");
  const value = evaluate(e, argument);
  if (operator === "void") return UNDEFINED;
  if (operator === "typeof") return { kind: "fixed", value: typeName(e, settled(e, value)) };
  if (operator === "!") return bool(e.b.not(truthOf(e, value)));
  const x = numberOf(e, value);
  return operator === "-" ? negate(e, x) : operator === "~" ? complement(e, x) : x;
}

function instanceOf(e: KernelEmitter, value: JsValue, Class: JsValue): boolean {
  if (Class.kind !== "builtin") return isInstance(e, value, Class);
  const isKnown = tagged(value) !== undefined || (isArray(value) && !(isTyped(value) && value.flavour === "subclass"));
  if (!isKnown || (Class.name !== "Array" && !ELEMENTS.has(Class.name))) e.refuse("is not supported");
  return isArray(value) && (isTyped(value) ? value.element.Class.name : "Array") === Class.name;
}

function binary(e: KernelEmitter, { operator, left, right }: BinaryExpression): JsValue {
  const [x, y] = evaluateAll(e, [left, right]);
  if (operator in COMPARISONS) return bool(comparison(e, operator, x, y));
  if (operator === "instanceof") return bool(instanceOf(e, x, y));
  return applyOperator(e, operator, numberOf(e, x), numberOf(e, y));
}

function shortCircuit(e: KernelEmitter, operator: string, given: JsValue, right: () => JsValue): JsValue {
  const left = operator === "??" ? present(e, given) : given;
  if (operator === "??" && left.kind !== "item") {
    if (left.kind === "unusable") e.refuse(left.problem);
    if (left.kind !== "tagged") return isNullish(left) ? right() : left;
    const { yes, no } = fork(e, isMissing(e, left));
    return join(e, [...after(e, yes, right), ...after(e, no, () => left)]);
  }
  const { yes, no } = fork(e, truthOf(e, left));
  const [taken, skipped] = operator === "&&" ? [yes, no] : [no, yes];
  // What is truthy is no hole.
  const kept = operator === "||" && left.kind === "tagged" && left.tag.high === 0 ? left.number : left;
  const value = left.kind === "boolean" ? bool(operator === "||") : kept;
  return join(e, [...after(e, taken, right), ...skipped.map((edge): Edge => ({ ...edge, value }))]);
}

function assign(e: KernelEmitter, { operator, left, right }: AssignmentExpression): JsValue {
  if (left.type === "ArrayPattern" || left.type === "ObjectPattern") {
    const value = evaluate(e, right);
    bindPattern(e, left, value, false);
    return value;
  }
  const target = referenceTo(e, left);
  const stored = (value: JsValue): JsValue => {
    target.write(value);
    return value;
  };
  const source = (): JsValue => e.holding(target.held, () => evaluate(e, right));
  if (operator === "=") return stored(source());
  const [name, old] = [operator.slice(0, -1), target.read()];
  if (["&&", "||", "??"].includes(name)) return shortCircuit(e, name, old, () => stored(source()));
  return stored(applyOperator(e, name, numberOf(e, old), numberOf(e, source())));
}

function objectLiteral(e: KernelEmitter, { properties }: ObjectExpression): JsValue {
  const object = newObject(e);
  for (const property of properties) {
    if (property.type === "SpreadElement") {
      copyFields(e, evaluate(e, property.argument), (key, value) => defineField(e, object, key, value));
      continue;
    }
    if (property.kind !== "init") e.refuse("has an accessor");
    const key = keyOf(e, property.key, property.computed);
    if (key.kind !== "fixed" || key.value === "__proto__") e.refuse("has a key that is not a plain name");
    defineField(e, object, String(key.value), evaluate(e, property.value));
  }
  return object;
}

function arrayExpression(e: KernelEmitter, { elements }: ArrayExpression): JsValue {
  const items: JsValue[] = [];
  /** Once an array of unknown length is spread, this has the items. */
  let array = elements.length === 0 ? makeArray(e, e.knowledge.origin(e.site), undefined, true) : undefined;
  for (const node of elements) {
    const isSpread = node?.type === "SpreadElement";
    const value = e.holding(items, () =>
      isSpread ? evaluateIterable(e, node.argument) : evaluate(e, node ?? e.refuse("has a hole")),
    );
    if (isSpread) requireIterable(e, value);
    if (!isSpread || value.kind === "list") items.push(...(isSpread && value.kind === "list" ? value.items : [value]));
    else if (elements.length === 1) return callLibrary(e, "copy", [{ kind: "builtin", name: "Array" }, value]);
    else {
      array ??= e.holding([...items, value], () => makeArray(e, e.knowledge.origin(e.site), undefined, true));
      for (const item of items.splice(0)) add(e, array, item);
      e.at(node, () => callLibrary(e, "append", [array as JsValue, value]));
    }
  }
  for (const item of array ? items : []) add(e, array as JsValue, item);
  return array ?? arrayLiteral(e, items);
}

export function evaluateAll(e: KernelEmitter, nodes: readonly (AnyNode | null)[]): JsValue[] {
  const values: JsValue[] = [];
  for (const node of nodes) {
    const isSpread = node?.type === "SpreadElement";
    const value = e.holding(values, () => evaluate(e, (isSpread ? node.argument : node) ?? e.refuse("has a hole")));
    if (isSpread) requireIterable(e, value);
    if (!isSpread) values.push(value);
    else
      values.push(...(value.kind === "list" ? value.items : e.refuse("spreads something whose length is not fixed")));
  }
  return values;
}

/** The object and the key of a member expression. */
export function evaluateMember(e: KernelEmitter, node: MemberExpression): [JsValue, JsValue] {
  const owner = evaluate(e, node.object);
  return [owner, e.holding([owner], () => memberKeyOf(e, node))];
}

/** `rest` goes on from an expression that has a value, and `otherwise` from one that has found nothing. */
function optional(
  e: KernelEmitter,
  node: AnyNode,
  leniency: Leniency,
  rest: (value: JsValue) => JsValue,
  otherwise: () => JsValue,
): JsValue {
  const missing: Edge[] = [];
  const value = evaluateOptional(e, node, leniency, missing);
  if (missing.length === 0) return rest(value);
  return join(e, [...(e.isLive ? e.leave(rest(value)) : []), ...after(e, missing, otherwise)]);
}

function logical(e: KernelEmitter, { operator, left, right }: LogicalExpression): JsValue {
  const second = (): JsValue => evaluate(e, right);
  const rest = (value: JsValue): JsValue => shortCircuit(e, operator, value, second);
  return operator === "&&"
    ? optional(e, left, "rows", rest, () => UNDEFINED)
    : optional(e, left, "anything", rest, second);
}

function lowerExpression(e: KernelEmitter, node: AnyNode): JsValue {
  switch (node.type) {
    case "Literal":
      return constant(e, node);
    case "Identifier":
      return readName(e, node.name);
    case "ThisExpression":
      return readThis(e);
    case "MemberExpression":
      return node.object.type === "Super" ? readSuper(e, node) : readProperty(e, ...evaluateMember(e, node));
    case "ChainExpression":
      return optional(
        e,
        node,
        "nothing",
        (value) => value,
        () => UNDEFINED,
      );
    case "UnaryExpression":
      return unary(e, node);
    case "BinaryExpression":
      return binary(e, node);
    case "LogicalExpression":
      return logical(e, node);
    case "ConditionalExpression": {
      const { yes, no } = branch(e, node.test);
      return join(e, [
        ...after(e, yes, () => evaluate(e, node.consequent)),
        ...after(e, no, () => evaluate(e, node.alternate)),
      ]);
    }
    case "AssignmentExpression":
      return assign(e, node);
    case "UpdateExpression": {
      const target = referenceTo(e, node.argument);
      const old = numberOf(e, target.read());
      const updated = applyOperator(e, node.operator[0], old, literal(1));
      target.write(updated);
      return node.prefix ? updated : old;
    }
    case "SequenceExpression":
      return evaluateAll(e, node.expressions)[node.expressions.length - 1];
    case "CallExpression":
      return call(e, node);
    case "NewExpression":
      return construct(e, evaluate(e, node.callee), evaluateAll(e, node.arguments));
    case "ArrayExpression":
      return arrayExpression(e, node);
    case "ObjectExpression":
      return objectLiteral(e, node);
    case "ArrowFunctionExpression":
    case "FunctionExpression":
      return { kind: "closure", node, source: e.frame.source, scope: e.scope };
    default:
      return e.refuse("is not supported");
  }
}

export function evaluate(e: KernelEmitter, node: AnyNode): JsValue {
  return e.at(node, () => lowerExpression(e, node));
}
