/** Index arithmetic over pieces of source text, so that it can be multiplied out and tidied before it is printed. */
import { asLinear, extremumExpr, linearExpr, nameExpr } from "../../schedule/ast/expressions.ts";
import type { AstExpr } from "../../schedule/ast/nodes.ts";
import { printExpr } from "../../schedule/ast/print-c.ts";
import { add, constant, constantTerm, multiply, type Polynomial, scale, variable } from "../../scop/polynomial.ts";
import { arithmetic, bracketed } from "./text.ts";

export class Terms {
  private readonly texts: string[] = [];
  private readonly byText = new Map<string, Polynomial>();
  /** Counters are written before sizes, outermost first. */
  private readonly ranks = new Map<number, number>();

  /** `text` must need no brackets. */
  atom(text: string): Polynomial {
    const known = this.byText.get(text) ?? variable(this.texts.push(text) - 1);
    this.byText.set(text, known);
    return known;
  }

  textsIn(polynomial: Polynomial): string[] {
    return [...new Set(polynomial.flatMap(({ variables }) => variables))].map((id) => this.texts[id]);
  }

  counter(name: string, depth: number): void {
    this.ranks.set(this.atom(name)[0].variables[0], depth);
  }

  fromExpr(expr: AstExpr): Polynomial {
    if (expr.kind === "name") return this.atom(expr.name);
    if (expr.kind !== "linear") {
      const text = printExpr(this.tidy(expr));
      return this.atom(/^\w+\(.*\)$/.test(text) ? text : bracketed(arithmetic(text)));
    }
    const terms = expr.terms.map(({ coefficient, term }) => scale(this.fromExpr(term), coefficient));
    return add(constant(expr.constant), ...terms);
  }

  toExpr(polynomial: Polynomial): AstExpr {
    const rank = (id: number): number => this.ranks.get(id) ?? Number.MAX_SAFE_INTEGER;
    const terms = polynomial
      .filter(({ variables }) => variables.length > 0)
      .map(({ coefficient, variables }) => ({ coefficient, ids: variables.toSorted((a, b) => rank(a) - rank(b)) }))
      .sort(
        (a, b) =>
          Number(b.coefficient > 0n) - Number(a.coefficient > 0n) ||
          b.ids.length - a.ids.length ||
          rank(a.ids[0]) - rank(b.ids[0]),
      )
      .map(({ coefficient, ids }) => {
        const text = ids.map((id) => this.texts[id]).join(" * ");
        this.byText.set(text, ids.map(variable).reduce(multiply));
        return { coefficient, term: nameExpr(text) };
      });
    return linearExpr(constantTerm(polynomial), terms);
  }

  print(polynomial: Polynomial): string {
    return printExpr(this.toExpr(polynomial));
  }

  /** Orders the terms of sums, and takes what is added to a minimum or a maximum inside it. */
  tidy(expr: AstExpr): AstExpr {
    if ("operands" in expr) return { ...expr, operands: expr.operands.map((operand) => this.tidy(operand)) };
    if ("dividend" in expr) return { ...expr, dividend: this.tidy(expr.dividend) };
    const { constant: offset, terms } = asLinear(expr);
    const [extreme, another] = terms.filter(({ term }) => "operands" in term);
    if (extreme === undefined || another !== undefined || !("operands" in extreme.term))
      return this.toExpr(this.fromExpr(expr));
    const { coefficient, term } = extreme;
    const rest = terms.filter((other) => other !== extreme);
    return extremumExpr(
      (term.kind === "min") === coefficient > 0n ? "min" : "max",
      term.operands.map((operand) => this.tidy(linearExpr(offset, [{ coefficient, term: operand }, ...rest]))),
    );
  }
}
