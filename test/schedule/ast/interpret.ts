import type { AstCondition, AstExpr, AstNode } from "../../../src/schedule/ast/nodes.ts";

export interface Instance {
  statement: string;
  counters: bigint[];
}

type Values = Record<string, bigint>;

function evaluate(expr: AstExpr, values: Values): bigint {
  switch (expr.kind) {
    case "name":
      if (!(expr.name in values)) throw new Error(`${expr.name} is not in scope`);
      return values[expr.name];
    case "linear":
      return expr.terms.reduce(
        (sum, { coefficient, term }) => sum + coefficient * evaluate(term, values),
        expr.constant,
      );
    case "min":
    case "max":
      return expr.operands
        .map((operand) => evaluate(operand, values))
        .reduce((a, b) => (a < b === (expr.kind === "min") ? a : b));
    case "floorDiv":
    case "mod": {
      const dividend = evaluate(expr.dividend, values);
      const remainder = ((dividend % expr.divisor) + expr.divisor) % expr.divisor;
      if (expr.truncates && remainder !== dividend % expr.divisor)
        throw new Error("a truncating division would be wrong");
      return expr.kind === "mod" ? remainder : (dividend - remainder) / expr.divisor;
    }
  }
}

/** Evaluates every operand, as the AST allows. */
function holds(condition: AstCondition, values: Values): boolean {
  if (condition.kind !== "compare") {
    const results = condition.operands.map((operand) => holds(operand, values));
    return condition.kind === "and" ? results.every(Boolean) : results.some(Boolean);
  }
  const difference = evaluate(condition.left, values) - evaluate(condition.right, values);
  return { "<=": difference <= 0n, ">=": difference >= 0n, "==": difference === 0n }[condition.operator];
}

/** The statement instances that `ast` runs, in order. */
export function interpret(ast: AstNode, parameters: Values): Instance[] {
  const trace: Instance[] = [];
  function visit(node: AstNode, values: Values) {
    if (node.kind === "call") {
      trace.push({ statement: node.statement, counters: node.counters.map((counter) => evaluate(counter, values)) });
    } else if (node.kind === "block") for (const child of node.children) visit(child, values);
    else if (node.kind === "mark") visit(node.body, values);
    else if (node.kind === "if") {
      const taken = holds(node.condition, values) ? node.body : node.otherwise;
      if (taken) visit(taken, values);
    } else {
      if (node.upper === undefined) throw new Error("the loop never ends");
      if (node.iterator in values) throw new Error(`${node.iterator} is already in scope`);
      const last = evaluate(node.upper, values);
      for (let i = evaluate(node.lower, values); i <= last; i += node.step)
        visit(node.body, { ...values, [node.iterator]: i });
    }
  }
  visit(ast, parameters);
  return trace;
}

export function spell({ statement, counters }: Instance) {
  return `${statement}(${counters.join(",")})`;
}
