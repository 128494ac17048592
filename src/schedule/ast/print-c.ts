/** Prints an AST as C in isl's spelling: `min`, `max` and `floord` are left for the reader to define. */
import { linearExpr } from "./expressions.ts";
import type { AstCondition, AstExpr, AstNode, DivisionExpr, ForNode, IfNode, LinearExpr } from "./nodes.ts";

/** How tightly a piece of text binds. */
const SUM = 0;
const PRODUCT = 1;
const ATOM = 2;

function bracket(text: string, binds: number, needed: number): string {
  return binds < needed ? `(${text})` : text;
}

function printLinear({ constant, terms }: LinearExpr, needed: number): string {
  if (terms.length === 0) return `${constant}`;
  let text = "";
  for (const { coefficient, term } of terms) {
    const size = coefficient < 0n ? -coefficient : coefficient;
    if (text !== "") text += coefficient < 0n ? " - " : " + ";
    else if (coefficient < 0n) text = "-";
    text += size === 1n ? printOperand(term, text === "-" ? ATOM : PRODUCT) : `${size} * ${printOperand(term, ATOM)}`;
  }
  if (constant !== 0n) text += constant < 0n ? ` - ${-constant}` : ` + ${constant}`;
  return bracket(text, terms.length === 1 && constant === 0n ? PRODUCT : SUM, needed);
}

function printTruncating({ kind, dividend, divisor }: DivisionExpr): string {
  return `${printOperand(dividend, ATOM)} ${kind === "mod" ? "%" : "/"} ${divisor}`;
}

function printDivision(expr: DivisionExpr, needed: number): string {
  if (expr.truncates) return bracket(printTruncating(expr), PRODUCT, needed);
  if (expr.kind === "floorDiv") return `floord(${printExpr(expr.dividend)}, ${expr.divisor})`;
  const remainder = linearExpr(0n, [
    { coefficient: 1n, term: expr.dividend },
    { coefficient: -expr.divisor, term: { ...expr, kind: "floorDiv" } },
  ]);
  return printOperand(remainder, needed);
}

function printOperand(expr: AstExpr, needed: number): string {
  switch (expr.kind) {
    case "name":
      return expr.name;
    case "linear":
      return printLinear(expr, needed);
    case "min":
    case "max":
      return expr.operands.map(printExpr).reduce((left, right) => `${expr.kind}(${left}, ${right})`);
    case "floorDiv":
    case "mod":
      return printDivision(expr, needed);
  }
}

export function printExpr(expr: AstExpr): string {
  return printOperand(expr, SUM);
}

export function printCondition(condition: AstCondition): string {
  if (condition.kind !== "compare") {
    return condition.operands
      .map((operand) => (operand.kind === "compare" ? printCondition(operand) : `(${printCondition(operand)})`))
      .join(condition.kind === "and" ? " && " : " || ");
  }
  const { operator, left, right } = condition;
  const rightText = printExpr(right);
  // Whether a remainder is zero does not depend on how the division rounds.
  if (operator === "==" && left.kind === "mod" && rightText === "0") return `${printTruncating(left)} == 0`;
  return `${printExpr(left)} ${operator} ${rightText}`;
}

function printLoopHeader({ iterator, lower, upper, step }: ForNode): string {
  let test = "1";
  if (upper?.kind === "linear" && upper.constant < 0n && upper.terms.length > 0) {
    test = `${iterator} < ${printExpr(linearExpr(1n, [{ coefficient: 1n, term: upper }]))}`;
  } else if (upper) test = `${iterator} <= ${printExpr(upper)}`;
  return `for (int ${iterator} = ${printExpr(lower)}; ${test}; ${iterator} += ${step})`;
}

/** Whether a body needs braces: it is several lines side by side, or an `else` in it could attach to an outer `if`. */
function needsBraces(node: AstNode): boolean {
  return node.kind === "block" || node.kind === "mark" || (node.kind === "if" && node.otherwise !== undefined);
}

class CPrinter {
  text = "";

  private line(indent: string, text: string): void {
    this.text += `${indent}${text}\n`;
  }

  headed(header: string, body: AstNode, indent: string): void {
    const braces = needsBraces(body);
    this.line(indent, braces ? `${header} {`.trimStart() : header);
    this.statement(body, `${indent}  `);
    if (braces) this.line(indent, "}");
  }

  private ifElse(first: IfNode, indent: string): void {
    let keyword = "if";
    let node: AstNode | undefined = first;
    for (; node?.kind === "if"; node = node.otherwise) {
      this.line(indent, `${keyword} (${printCondition(node.condition)}) {`);
      this.statement(node.body, `${indent}  `);
      keyword = "} else if";
    }
    if (node) {
      this.line(indent, "} else {");
      this.statement(node, `${indent}  `);
    }
    this.line(indent, "}");
  }

  statement(node: AstNode, indent: string): void {
    switch (node.kind) {
      case "call":
        this.line(indent, `${node.statement}(${node.counters.map(printExpr).join(", ")});`);
        break;
      case "block":
        for (const child of node.children) this.statement(child, indent);
        break;
      case "mark":
        // A line break, or a backslash or its trigraph before one, would change where the comment ends.
        this.line(indent, `// ${node.name.replace(/[\r\n\u2028\u2029\\]|\?\?\//g, " ")}`);
        this.statement(node.body, indent);
        break;
      case "for":
        this.headed(printLoopHeader(node), node.body, indent);
        break;
      case "if":
        if (node.otherwise) this.ifElse(node, indent);
        else this.headed(`if (${printCondition(node.condition)})`, node.body, indent);
        break;
    }
  }
}

/** The AST as one C statement, with one call to a line. */
export function printC(ast: AstNode): string {
  const printer = new CPrinter();
  if (ast.kind === "block") printer.headed("", ast, "");
  else printer.statement(ast, "");
  return printer.text;
}
