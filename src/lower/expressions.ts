/** Arithmetic on the bounds and conditions of a nest. */
import type { Row } from "../presburger/row.ts";
import {
  asLinear,
  connective,
  integerExpr,
  linearExpr,
  substituteCondition,
  substituteExpr,
} from "../schedule/ast/expressions.ts";
import type { AstCondition, AstExpr } from "../schedule/ast/nodes.ts";
import { descendants, type Instance, type Loop, mapChildren, type Nest } from "./nest.ts";

export type Operand = AstExpr | number;

export function exprOf(value: Operand): AstExpr {
  return typeof value === "number" ? integerExpr(BigInt(value)) : value;
}

export function plus(...operands: Operand[]): AstExpr {
  return linearExpr(
    0n,
    operands.map((operand) => ({ coefficient: 1n, term: exprOf(operand) })),
  );
}

export function times(factor: number, operand: Operand): AstExpr {
  return linearExpr(0n, [{ coefficient: BigInt(factor), term: exprOf(operand) }]);
}

export function minus(a: Operand, b: Operand): AstExpr {
  return plus(a, times(-1, b));
}

export function constantOf(expr: AstExpr): number | undefined {
  const { constant, terms } = asLinear(expr);
  return terms.length === 0 ? Number(constant) : undefined;
}

export function floorDiv(dividend: AstExpr, divisor: number): AstExpr {
  const known = constantOf(dividend);
  if (known !== undefined) return exprOf(Math.floor(known / divisor));
  return divisor === 1 ? dividend : { kind: "floorDiv", dividend, divisor: BigInt(divisor), truncates: false };
}

export function roundDown(expr: AstExpr, multiple: number): AstExpr {
  return times(multiple, floorDiv(expr, multiple));
}

/** Of operands that differ by a constant, only the one that counts is kept. */
export function extremum(kind: "min" | "max", ...all: Operand[]): AstExpr {
  const operands: AstExpr[] = [];
  for (const operand of all.map(exprOf).flatMap((expr) => (expr.kind === kind ? expr.operands : [expr]))) {
    const gaps = operands.map((other) => constantOf(minus(operand, other)));
    const rival = gaps.findIndex((gap) => gap !== undefined);
    if (rival < 0) operands.push(operand);
    else if ((gaps[rival] ?? 0) > 0 === (kind === "max")) operands[rival] = operand;
  }
  return operands.length === 1 ? operands[0] : { kind, operands };
}

export function atMost(left: Operand, right: Operand): AstCondition {
  return { kind: "compare", operator: "<=", left: exprOf(left), right: exprOf(right) };
}

export function negation(condition: AstCondition): AstCondition {
  if (condition.kind !== "compare")
    return connective(condition.kind === "and" ? "or" : "and", condition.operands.map(negation));
  const { operator, left, right } = condition;
  const [below, above] = [atMost(plus(left, 1), right), atMost(plus(right, 1), left)];
  return operator === "==" ? connective("or", [below, above]) : operator === "<=" ? above : below;
}

export function rowExpr(row: Row, variables: readonly AstExpr[]): AstExpr {
  const terms = row
    .slice(1)
    .flatMap((coefficient, at) =>
      coefficient === 0 ? [] : [{ coefficient: BigInt(coefficient), term: variables[at] }],
    );
  return linearExpr(BigInt(row[0]), terms);
}

function partsOf(expr: AstExpr | AstCondition): readonly (AstExpr | AstCondition)[] {
  switch (expr.kind) {
    case "name":
      return [];
    case "linear":
      return expr.terms.map(({ term }) => term);
    case "floorDiv":
    case "mod":
      return [expr.dividend];
    case "compare":
      return [expr.left, expr.right];
    default:
      return expr.operands;
  }
}

export function namesIn(expr: AstExpr | AstCondition): string[] {
  return expr.kind === "name" ? [expr.name] : partsOf(expr).flatMap(namesIn);
}

export function mentions(expr: AstExpr | AstCondition, name: string): boolean {
  return expr.kind === "name" ? expr.name === name : partsOf(expr).some((part) => mentions(part, name));
}

export function isLinearIn(expr: AstExpr, name: string): boolean {
  return asLinear(expr).terms.every(({ term }) => term.kind === "name" || !mentions(term, name));
}

/** A bound on `expr`, in the direction `kind`, while `name` runs from `first` to `last`. */
export function extreme(kind: "min" | "max", expr: AstExpr, name: string, first: AstExpr, last: AstExpr): AstExpr {
  if (!mentions(expr, name)) return expr;
  const bound = (part: AstExpr, direction = kind): AstExpr => extreme(direction, part, name, first, last);
  switch (expr.kind) {
    case "name":
      return kind === "min" ? first : last;
    case "linear": {
      const opposite = kind === "min" ? "max" : "min";
      return linearExpr(
        expr.constant,
        expr.terms.map(({ coefficient, term }) => ({
          coefficient,
          term: bound(term, coefficient > 0n ? kind : opposite),
        })),
      );
    }
    case "min":
    case "max":
      return extremum(expr.kind, ...expr.operands.map((operand) => bound(operand)));
    case "floorDiv":
      return floorDiv(bound(expr.dividend), Number(expr.divisor));
    case "mod":
      return exprOf(kind === "min" ? 0 : Number(expr.divisor) - 1);
  }
}

export type Bindings = ReadonlyMap<string, AstExpr>;

export function bindInstance(instance: Instance, values: Bindings): Instance {
  const { counters, places } = instance;
  const bind = (expr: AstExpr): AstExpr => substituteExpr(expr, values);
  return {
    ...instance,
    counters: counters.map(bind),
    places: new Map([...places].map(([access, { buffer, index }]) => [access, { buffer, index: index.map(bind) }])),
  };
}

/** The masks of runs are left as they are. */
export function bindNest(nest: Nest, values: Bindings): Nest {
  const bound = mapChildren(nest, (child) => bindNest(child, values));
  if (nest.kind === "block" || bound.kind === "block") return bound;
  if (bound.kind === "straight")
    return { ...bound, instances: bound.instances.map((instance) => bindInstance(instance, values)) };
  if (bound.kind === "if") return { ...bound, condition: substituteCondition(bound.condition, values) };
  const [lower, upper, step] = [bound.lower, bound.upper, bound.step].map((expr) => substituteExpr(expr, values));
  return { ...bound, lower, upper, step };
}

/** Tells whether an expression keeps its value throughout a run of the loop. */
export function fixedIn(loop: Loop): (expr: AstExpr | AstCondition) => boolean {
  const moving = new Set(descendants(loop).flatMap((node) => (node.kind === "loop" ? [node.iterator] : [])));
  return (expr) => !namesIn(expr).some((name) => moving.has(name));
}
