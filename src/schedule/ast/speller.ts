/** Spells forms as AST expressions and conditions, using what is known at their place to keep them plain. */
import { abs, exactDiv, gcd, type Int, mod, mul, neg, sub } from "../../presburger/int.ts";
import type { Condition, Loop } from "./code.ts";
import { type Context, RowSet, type Rows } from "./constraints.ts";
import { connective, extremumExpr, integerExpr, linearExpr, nameExpr } from "./expressions.ts";
import { type Division, divisionRows, Form, namedVariable, residueOf, type Term, type Variable } from "./form.ts";
import type { AstCondition, AstExpr, Comparison } from "./nodes.ts";
import { boundValue } from "./scan.ts";

interface LoopName {
  readonly loop: Loop;
  readonly name: string;
}

/** `numerator / denominator`, which is exact. The numerator is in iterators, not in the numbers of their steps. */
interface Fraction {
  readonly numerator: Form;
  readonly denominator: Int;
}

function compare(left: AstExpr, operator: Comparison["operator"], right: AstExpr): Comparison {
  return { kind: "compare", operator, left, right };
}

function divide(kind: "floorDiv" | "mod", dividend: AstExpr, divisor: Int, truncates: boolean): AstExpr {
  return divisor === 1 ? dividend : { kind, dividend, divisor: BigInt(divisor), truncates };
}

/** `e`, when `row` says that `e` is a multiple of the divisor of its leading division. */
function congruenceOf(row: Form): Division | undefined {
  const { variable, coefficient } = row.terms[0];
  if (variable.division === undefined) return undefined;
  const { dividend, divisor } = variable.division;
  const remainder = dividend.plus(Form.of(variable), neg(divisor));
  if (coefficient > 0) return row.equals(remainder.negated()) ? variable.division : undefined;
  return row.equals(remainder.shifted(sub(1, divisor))) ? { dividend: dividend.shifted(1), divisor } : undefined;
}

export class Speller {
  constructor(
    readonly context: Context,
    /** By the key of the loop's variable. */
    private readonly iterators: ReadonlyMap<string, LoopName> = new Map(),
  ) {}

  knowing(rows: Rows): Speller {
    return new Speller(this.context.with(rows), this.iterators);
  }

  inside(loop: Loop, name: string): Speller {
    const iterators = new Map(this.iterators).set(loop.variable.key, { loop, name });
    return new Speller(this.context.with(loop.lower.rows.concat(loop.upper.rows)), iterators);
  }

  value(form: Form): AstExpr {
    const { numerator, denominator } = this.fraction(form);
    return divide("floorDiv", this.sum(numerator), denominator, true);
  }

  /** The first value of the loop's iterator. */
  lower({ lower, stride }: Loop): AstExpr {
    return this.extreme(lower, "max", "min", (row) => {
      const { variable, coefficient } = row.terms[0];
      if (stride.step !== 1) return this.value(stride.offset.plus(boundValue(row), stride.step));
      return this.quotient(row.without(variable).complement().shifted(coefficient), coefficient);
    });
  }

  /** A value that the iterator never passes, and that its next step would. */
  upper({ upper, stride }: Loop): AstExpr | undefined {
    if (upper.rows.length + upper.cases.length === 0) return undefined;
    return this.extreme(upper, "min", "max", (row) => {
      const { variable, coefficient } = row.terms[0];
      const scaled = row.without(variable).times(stride.step).plus(stride.offset, neg(coefficient));
      return this.quotient(scaled, neg(coefficient));
    });
  }

  condition({ rows, cases }: Condition): AstCondition {
    const tests = this.tests(rows);
    const alternatives = cases.map((one) => connective("and", this.tests(one)));
    return connective("and", cases.length === 0 ? tests : [...tests, connective("or", alternatives)]);
  }

  private extreme(bound: Condition, all: "min" | "max", any: "min" | "max", spell: (row: Form) => AstExpr): AstExpr {
    const operands = bound.rows.toSorted((a, b) => a.terms.length - b.terms.length).map(spell);
    const alternatives = bound.cases.map((rows) => extremumExpr(all, rows.map(spell)));
    return extremumExpr(all, alternatives.length === 0 ? operands : [...operands, extremumExpr(any, alternatives)]);
  }

  private tests(rows: Rows): AstCondition[] {
    const set = new RowSet(rows);
    return set.rows.flatMap((row) => {
      const isEquality = set.slack(row) === 0;
      if (isEquality && row.terms[0].coefficient < 0) return [];
      const congruence = congruenceOf(row);
      if (congruence === undefined)
        return [this.comparison(row, isEquality || this.context.plainlyImplies(row.negated()))];
      const { dividend, divisor } = congruence;
      const { numerator, denominator } = this.fraction(residueOf(dividend, divisor));
      const remainder = divide("mod", this.sum(numerator), mul(divisor, denominator), false);
      return [compare(remainder, "==", integerExpr(0n))];
    });
  }

  /** With each term on the side where it is positive. */
  private comparison(row: Form, isEquality: boolean): Comparison {
    const { terms, constant } = this.fraction(row).numerator.tightened();
    const whole = terms[0]?.variable.division && this.withRemainder(new Form(terms, constant), terms[0]);
    if (whole?.kind === "linear" && whole.terms.length === 1 && whole.terms[0].term.kind === "mod") {
      const [{ coefficient, term }] = whole.terms;
      const operator = isEquality ? "==" : coefficient > 0n ? ">=" : "<=";
      if (coefficient ** 2n === 1n) return compare(term, operator, integerExpr(-coefficient * whole.constant));
    }
    const positive = new Form(
      terms.filter(({ coefficient }) => coefficient > 0),
      0,
    );
    const negative = new Form(
      terms.filter(({ coefficient }) => coefficient < 0),
      0,
    ).negated();
    if (positive.terms.length === 0) {
      return compare(this.sum(negative), isEquality ? "==" : "<=", integerExpr(BigInt(constant)));
    }
    const constantOnLeft = constant > 0 && negative.terms.length > 0;
    const left = constantOnLeft ? positive.shifted(constant) : positive;
    const right = constantOnLeft ? negative : negative.shifted(neg(constant));
    return compare(this.sum(left), isEquality ? "==" : ">=", this.sum(right));
  }

  private fraction(form: Form): Fraction {
    let numerator = form;
    let denominator: Int = 1;
    for (;;) {
      const term = numerator.terms.find(
        ({ variable }) => (this.iterators.get(variable.key)?.loop.stride.step ?? 1) !== 1,
      );
      const iterator = term && this.iterators.get(term.variable.key);
      if (term === undefined || iterator === undefined) return { numerator, denominator };
      const { step, offset } = iterator.loop.stride;
      const common = gcd(step, term.coefficient);
      const distance = Form.of(namedVariable(iterator.name, term.variable.level)).plus(offset, -1);
      const scale = exactDiv(step, common);
      numerator = numerator.without(term.variable).times(scale).plus(distance, exactDiv(term.coefficient, common));
      denominator = mul(denominator, scale);
    }
  }

  private quotient(dividend: Form, divisor: Int): AstExpr {
    const common = gcd(dividend.content(), divisor);
    if (common === divisor) return this.value(dividend.dividedBy(divisor));
    if (common !== 1) return this.quotient(dividend.dividedBy(common), exactDiv(divisor, common));
    return this.division(dividend, divisor, this.context.implies(dividend));
  }

  private division(dividend: Form, divisor: Int, truncates: boolean): AstExpr {
    const { numerator, denominator } = this.fraction(dividend);
    return divide("floorDiv", this.sum(numerator), mul(divisor, denominator), truncates);
  }

  private variable(variable: Variable): AstExpr {
    if (variable.division === undefined) return nameExpr(this.iterators.get(variable.key)?.name ?? variable.key);
    const { dividend, divisor } = variable.division;
    const isExact = this.context.plainlyImplies(Form.of(variable, divisor).plus(dividend, -1));
    return isExact ? this.division(dividend, divisor, true) : this.quotient(dividend, divisor);
  }

  /** `form` with the term's division as a remainder, if that is known, or is shorter and C's `%` computes it. */
  private withRemainder(form: Form, { variable, coefficient }: Term): AstExpr | undefined {
    if (variable.division === undefined || mod(coefficient, variable.division.divisor) !== 0) return undefined;
    const { dividend, divisor } = variable.division;
    const { numerator, denominator } = this.fraction(dividend);
    const factor = exactDiv(coefficient, divisor);
    const rest = form.without(variable).plus(numerator, factor);
    if (denominator !== 1) return undefined;
    const [atLeastZero, belowDivisor] = divisionRows(Form.of(variable), variable.division);
    if (this.context.plainlyImplies(atLeastZero.negated())) return this.sum(rest);
    if (this.context.plainlyImplies(belowDivisor.negated()))
      return this.sum(rest.shifted(mul(factor, sub(1, divisor))));
    if (rest.terms.length + 1 >= form.terms.length || !this.context.implies(dividend)) return undefined;
    return linearExpr(0n, [
      { coefficient: 1n, term: this.sum(rest) },
      { coefficient: -BigInt(factor), term: divide("mod", this.sum(numerator), divisor, true) },
    ]);
  }

  /** A division by itself can take the constant in: `floord(n - 1, 32)` for `floord(n + 31, 32) - 1`. */
  private withConstantInside(form: Form, { variable, coefficient }: Term): AstExpr | undefined {
    const { division } = variable;
    if (division === undefined || abs(coefficient) !== 1 || form.constant === 0) return undefined;
    const dividend = division.dividend.shifted(mul(mul(form.constant, coefficient), division.divisor));
    if (!this.context.implies(dividend) && this.context.implies(division.dividend)) return undefined;
    return linearExpr(0n, [
      { coefficient: 1n, term: this.sum(new Form(form.without(variable).terms, 0)) },
      { coefficient: BigInt(coefficient), term: this.quotient(dividend, division.divisor) },
    ]);
  }

  /** For a form in iterators. Outer variables come first. */
  private sum(form: Form): AstExpr {
    for (const term of form.terms) {
      const shorter = this.withRemainder(form, term) ?? this.withConstantInside(form, term);
      if (shorter) return shorter;
    }
    const terms = form.terms.map((term) => ({
      coefficient: BigInt(term.coefficient),
      term: this.variable(term.variable),
    }));
    return linearExpr(BigInt(form.constant), terms.reverse());
  }
}
