/** Building and substituting into AST expressions. Sums stay flat, with like names collected. */
import type { AstCondition, AstExpr, LinearExpr, LinearTerm } from "./nodes.ts";

export function integerExpr(value: bigint): LinearExpr {
  return { kind: "linear", constant: value, terms: [] };
}

export function nameExpr(name: string): AstExpr {
  return { kind: "name", name };
}

export function asLinear(expr: AstExpr): LinearExpr {
  return expr.kind === "linear" ? expr : { kind: "linear", constant: 0n, terms: [{ coefficient: 1n, term: expr }] };
}

function isSameTerm(a: AstExpr, b: AstExpr): boolean {
  return a === b || (a.kind === "name" && b.kind === "name" && a.name === b.name);
}

/** `constant + sum(coefficient * term)`, for terms of any kind. */
export function linearExpr(constant: bigint, parts: readonly LinearTerm[]): AstExpr {
  let total = constant;
  const collected: LinearTerm[] = [];
  for (const part of parts) {
    const linear = asLinear(part.term);
    total += part.coefficient * linear.constant;
    for (const { coefficient, term } of linear.terms) {
      const at = collected.findIndex((other) => isSameTerm(other.term, term));
      if (at < 0) collected.push({ coefficient: part.coefficient * coefficient, term });
      else collected[at] = { coefficient: collected[at].coefficient + part.coefficient * coefficient, term };
    }
  }
  const terms = collected.filter(({ coefficient }) => coefficient !== 0n);
  if (total === 0n && terms.length === 1 && terms[0].coefficient === 1n) return terms[0].term;
  return { kind: "linear", constant: total, terms };
}

export function extremumExpr(kind: "min" | "max", operands: readonly AstExpr[]): AstExpr {
  return operands.length === 1 ? operands[0] : { kind, operands };
}

export function connective(kind: "and" | "or", operands: readonly AstCondition[]): AstCondition {
  return operands.length === 1 ? operands[0] : { kind, operands };
}

/** `expr` with each name that `values` holds replaced by its value. */
export function substituteExpr(expr: AstExpr, values: ReadonlyMap<string, AstExpr>): AstExpr {
  switch (expr.kind) {
    case "name":
      return values.get(expr.name) ?? expr;
    case "linear":
      return linearExpr(
        expr.constant,
        expr.terms.map(({ coefficient, term }) => ({ coefficient, term: substituteExpr(term, values) })),
      );
    case "min":
    case "max":
      return { ...expr, operands: expr.operands.map((operand) => substituteExpr(operand, values)) };
    case "floorDiv":
    case "mod":
      return { ...expr, dividend: substituteExpr(expr.dividend, values) };
  }
}

export function substituteCondition(condition: AstCondition, values: ReadonlyMap<string, AstExpr>): AstCondition {
  if (condition.kind === "compare") {
    return {
      ...condition,
      left: substituteExpr(condition.left, values),
      right: substituteExpr(condition.right, values),
    };
  }
  return { ...condition, operands: condition.operands.map((operand) => substituteCondition(operand, values)) };
}
