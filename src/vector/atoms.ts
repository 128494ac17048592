import { LANE } from "../lower/nest.ts";
import { asLinear, nameExpr } from "../schedule/ast/expressions.ts";
import type { AstExpr } from "../schedule/ast/nodes.ts";
import { printExpr } from "../schedule/ast/print-c.ts";
import { add, constant, involves, type Polynomial, scale, substitute, variable } from "../scop/polynomial.ts";

/** The variable of a polynomial that stands for the lane. */
export const LANE_VARIABLE = 0;

export function atLane(polynomial: Polynomial, lane: number): Polynomial {
  if (!involves(polynomial, LANE_VARIABLE)) return polynomial;
  return substitute(polynomial, (index) => (index === LANE_VARIABLE ? constant(lane) : variable(index)));
}

export class Atoms {
  private readonly terms: AstExpr[] = [nameExpr(LANE)];
  private readonly variables = new Map([[LANE, LANE_VARIABLE]]);
  private readonly polynomials = new WeakMap<AstExpr, Polynomial>();

  termOf(index: number): AstExpr {
    return this.terms[index];
  }

  variableOf(term: AstExpr): number {
    const key = term.kind === "name" ? term.name : printExpr(term);
    const index = this.variables.get(key) ?? this.terms.push(term) - 1;
    this.variables.set(key, index);
    return index;
  }

  polynomialOf(expr: AstExpr): Polynomial {
    let polynomial = this.polynomials.get(expr);
    if (polynomial === undefined) {
      const { constant: offset, terms } = asLinear(expr);
      const parts = terms.map(({ coefficient, term }) => scale(variable(this.variableOf(term)), coefficient));
      polynomial = add(constant(offset), ...parts);
      this.polynomials.set(expr, polynomial);
    }
    return polynomial;
  }

  /** What the variables of a polynomial stand for. */
  termsOf(polynomial: Polynomial): AstExpr[] {
    return polynomial.flatMap(({ variables }) => variables.map((index) => this.terms[index]));
  }
}
