/** Tests, as branches. Each side learns what the test says of the ranges of variables. */

import type { BinaryExpression, Expression, PrivateIdentifier } from "acorn";
import { constBool, type Value } from "../../../ir/index.ts";
import { meet, type Range, range, SAFE, within } from "../../runtime/ranges.ts";
import { limitFrom } from "../numbers/ceilings.ts";
import { whole } from "../numbers/maths.ts";
import { constantOf, isInteger, literal, type Num } from "../numbers/number.ts";
import { COMPARISONS, compare, isTruthy } from "../numbers/operators.ts";
import { callLibrary } from "./calls.ts";
import type { Edge, KernelEmitter } from "./emitter.ts";
import { evaluate, evaluateAll, numberOf } from "./expressions.ts";
import { requireColumns } from "./items.ts";
import type { Limit } from "./loops.ts";
import { type Fork, fork, join } from "./merge.ts";
import { evaluateOptional } from "./optional.ts";
import { areEqual, isNullish, present, tagged } from "./primitives.ts";
import { isString, soleUnit } from "./strings.ts";
import { type JsValue, UNDEFINED } from "./values.ts";

export function truthOf(e: KernelEmitter, value: JsValue): Value {
  if (value.kind === "unusable") e.refuse(value.problem);
  if (value.kind === "tagged") return isTruthy(e, value.number);
  if (value.kind === "number") return isTruthy(e, value);
  if (value.kind === "text") return isTruthy(e, value.units.length);
  if (value.kind === "item" && value.missing) return compare(e, ">=", value.index, literal(0));
  return value.kind === "boolean" ? value.ir : constBool(value.kind !== "fixed" || Boolean(value.value));
}

const isPrimitive = (value: JsValue): boolean => tagged(value) !== undefined || isString(value);

/** Whether two objects are one, if the lowering can tell. */
function areOne(e: KernelEmitter, x: JsValue, y: JsValue): Value | undefined {
  if (x.kind === "item" && y.kind === "item" && x.objects === y.objects && typeof x.objects === "number") {
    requireColumns(e, x.objects);
    e.inputs.list[x.objects].access = "read";
    return x.missing && y.missing && x.missing.value !== y.missing.value
      ? undefined
      : compare(e, "===", x.index, y.index);
  }
  if (x.kind === "builtin" && y.kind === "builtin") return constBool(x.name === y.name);
  const given = [...e.read.values()];
  const isKnown = (value: JsValue): boolean =>
    value.kind === "object" || value.kind === "growing" || given.includes(value);
  return isKnown(x) && isKnown(y) ? constBool(x === y) : undefined;
}

function equality(e: KernelEmitter, left: JsValue, right: JsValue, isStrict: boolean): Value | undefined {
  if (left.kind === "unusable" || right.kind === "unusable") return undefined;
  if (left.kind === "fixed" && right.kind === "fixed")
    return constBool(left.value === right.value || (!isStrict && isNullish(left) && isNullish(right)));
  const [x, y] = left.kind === "tagged" || right.kind === "tagged" ? [tagged(left, e.b), tagged(right, e.b)] : [];
  if (x && y) return areEqual(e, x, y, isStrict);
  const [fixed, other] = left.kind === "fixed" ? [left, right] : [right, left];
  if (fixed.kind === "fixed" && isNullish(fixed)) {
    const mayBe = other.kind === "item" && other.missing && (!isStrict || other.missing.value === fixed.value);
    return mayBe ? e.b.not(truthOf(e, other)) : constBool(false);
  }
  if (isString(left) && isString(right)) {
    const [p, q] = [soleUnit(left), soleUnit(right)];
    return p && q ? compare(e, "===", p, q) : truthOf(e, callLibrary(e, "sameText", [left, right]));
  }
  if (!isPrimitive(left) && !isPrimitive(right)) return areOne(e, left, right);
  const mayBeMissing = (value: JsValue): boolean =>
    value.kind === "tagged" || (value.kind === "item" && Boolean(value.missing));
  return isStrict && left.kind !== right.kind && !(mayBeMissing(left) && mayBeMissing(right))
    ? constBool(false)
    : undefined;
}

/** What an ordering compares: two characters, or else numbers. */
function ordinals(e: KernelEmitter, left: JsValue, right: JsValue): [Num, Num] {
  const [p, q] = [soleUnit(left), soleUnit(right)];
  return p && q ? [p, q] : [numberOf(e, left), numberOf(e, right)];
}

export function comparison(e: KernelEmitter, operator: string, left: JsValue, right: JsValue): Value {
  if (operator[0] === "<" || operator[0] === ">") return compare(e, operator, ...ordinals(e, left, right));
  // Neither a hole nor NaN equals a number.
  const [x, y] = [left, right].map((value) =>
    left.kind === "number" || right.kind === "number" ? value : present(e, value),
  );
  const isEqual = equality(e, x, y, operator.length === 3);
  if (isEqual === undefined) return compare(e, operator, numberOf(e, x), numberOf(e, y));
  return operator[0] === "=" ? isEqual : e.b.not(isEqual);
}

export function narrow(
  edges: readonly Pick<Edge, "variables">[],
  value: Num,
  bounds: Range,
  limit: Num["limit"] = value.limit,
): void {
  for (const { variables } of edges)
    for (const [binding, held] of variables)
      if (held === value) variables.set(binding, { ...value, ...meet(value, bounds), limit });
}

function ordered(e: KernelEmitter, isStrict: boolean, x: Num, y: Num, limits: Limit[] | undefined): Fork {
  // A counter's bound becomes an integer: i < 2.5 is i < 3. In `x * x <= 4` there is no counter.
  const asBound = (bound: Num, counter: Num, isUpper: boolean): Num => {
    if (limits === undefined || isInteger(bound) || !isInteger(counter) || e.isInvariant(counter)) return bound;
    if (!bound.mayBeNaN && within(bound, SAFE)) return whole(e, isStrict === isUpper ? "ceil" : "floor", bound);
    e.knowledge.guess(bound.origins);
    return bound;
  };
  const [lesser, greater] = [asBound(x, y, false), asBound(y, x, true)];
  const sides = fork(e, compare(e, isStrict ? "<" : "<=", lesser, greater));
  if (!isInteger(lesser) || !isInteger(greater)) return sides;
  const gap = Number(isStrict);
  limits?.push({ lesser, greater, gap });
  const limit = (bound: Num, below: number): Num["limit"] => (limits ? undefined : limitFrom(e, bound, below));
  narrow(sides.yes, lesser, range(-Infinity, greater.high - gap), limit(greater, gap));
  narrow(sides.yes, greater, range(lesser.low + gap, Infinity));
  narrow(sides.no, lesser, range(greater.low + 1 - gap, Infinity));
  narrow(sides.no, greater, range(-Infinity, lesser.high - 1 + gap), limit(lesser, 1 - gap));
  return sides;
}

/** A loop that runs until its counter meets a value is guessed to come from one side, which bounds the counter. */
function untilEqual(e: KernelEmitter, counter: JsValue, end: JsValue, limits: Limit[] | undefined): Fork | undefined {
  if (!limits || !e.mayGuess || counter.kind !== "number" || end.kind !== "number") return undefined;
  if (!isInteger(counter) || !isInteger(end) || e.isInvariant(counter) || !e.isInvariant(end)) return undefined;
  const [lesser, greater] = (constantOf(end) ?? 1) <= 0 ? [end, counter] : [counter, end];
  e.guard(compare(e, "<=", lesser, greater), "guess", "has passed its end");
  return ordered(e, true, lesser, greater, limits);
}

/** `grid[y + 1] !== undefined` and its like, which expect that the element may not be there. */
function branchOnPresence(e: KernelEmitter, { operator, left, right }: BinaryExpression): Fork | undefined {
  const isNamed = right.type === "Identifier" ? right.name === "undefined" : right.type === "Literal";
  const nothing = isNamed && left.type === "MemberExpression" && /^[=!]/.test(operator) && evaluate(e, right);
  if (!nothing || !isNullish(nothing)) return undefined;
  const missing: Edge[] = [];
  const value = evaluateOptional(e, left, "anything", missing);
  const sides = e.isLive ? fork(e, comparison(e, operator, value, nothing)) : { yes: [], no: [] };
  sides[comparison(e, operator, UNDEFINED, nothing) === constBool(true) ? "yes" : "no"].push(...missing);
  return sides;
}

function branchOnComparison(e: KernelEmitter, node: BinaryExpression, limits: Limit[] | undefined): Fork {
  const { operator } = node;
  const [left, right] = evaluateAll(e, [node.left, node.right]);
  if (operator[0] !== "<" && operator[0] !== ">") {
    const counted = operator[0] === "!" && node.left.type !== "MemberExpression" && untilEqual(e, left, right, limits);
    return counted || fork(e, comparison(e, operator, left, right));
  }
  const [x, y] = ordinals(e, left, right);
  return operator[0] === "<" ? ordered(e, operator === "<", x, y, limits) : ordered(e, operator === ">", y, x, limits);
}

/** `limits` collects the orderings that hold whenever the test passes. */
export function branch(e: KernelEmitter, node: Expression | PrivateIdentifier, limits?: Limit[]): Fork {
  return e.at(node, () => {
    if (node.type === "UnaryExpression" && node.operator === "!") {
      const { yes, no } = branch(e, node.argument);
      return { yes: no, no: yes };
    }
    if (node.type === "BinaryExpression" && node.operator in COMPARISONS)
      return branchOnPresence(e, node) ?? branchOnComparison(e, node, limits);
    if (node.type !== "LogicalExpression" || node.operator === "??") {
      const missing: Edge[] = [];
      const value = evaluateOptional(e, node, "rows", missing);
      if (!e.isLive) return { yes: [], no: missing };
      const countsDown = node.type === "UpdateExpression" && node.operator === "--";
      const { yes, no } = (countsDown && untilEqual(e, value, literal(0), limits)) || fork(e, truthOf(e, value));
      return { yes, no: [...missing, ...no] };
    }
    const isAnd = node.operator === "&&";
    const first = branch(e, node.left, isAnd ? limits : undefined);
    join(e, isAnd ? first.yes : first.no);
    if (!e.isLive) return first;
    const second = branch(e, node.right, isAnd ? limits : undefined);
    return isAnd
      ? { yes: second.yes, no: [...first.no, ...second.no] }
      : { yes: [...first.yes, ...second.yes], no: second.no };
  });
}
