/** Operations that compute a polynomial whose symbols are not all counters and parameters. */

import { type IntType, i64, type Value } from "../../ir/index.ts";
import { implies, isEmpty } from "../algebra/sets.ts";
import type { Conjunction, Symbols, Union } from "../algebra/symbols.ts";
import { collect, equal, ONE, plus } from "../algebra/terms.ts";
import type { Operation } from "../model.ts";
import { asConstant, constant, type Polynomial, ZERO } from "../polynomial.ts";
import type { Drafts, Truth } from "./drafts.ts";

export class Formulas {
  constructor(
    private readonly symbols: Symbols,
    private readonly drafts: Drafts,
    /** Where the operations run. */
    private readonly domain: Conjunction,
    private readonly operationFor: (value: Value) => Operation,
  ) {}

  /** Whether a symbol needs an operation: an `Index` cannot hold it. */
  readonly isComputed = (id: number): boolean => this.symbols.varies(id) && !this.symbols.isCounter(id);

  polynomial(polynomial: Polynomial, type: IntType, isComputed: (id: number) => boolean = this.isComputed): Operation {
    const { drafts } = this;
    const terms = collect(polynomial, isComputed).map(({ monomial, coefficient }) => {
      const factors = monomial.map((id) => this.symbol(id, type));
      if (factors.length === 0 || !equal(coefficient, ONE)) factors.push(drafts.index(coefficient, type));
      return factors.reduce((product, factor) => drafts.binary("mul", product, factor));
    });
    return terms.length === 0 ? drafts.index(ZERO, type) : terms.reduce((sum, term) => drafts.binary("add", sum, term));
  }

  holds(union: Union): Truth {
    const { drafts } = this;
    const all = (piece: Conjunction): Truth =>
      piece.reduce(
        (truth: Truth, constraint) =>
          drafts.and(truth, () => drafts.compare("sge", this.wide(constraint), this.wide(ZERO))),
        true,
      );
    return union.reduce((truth: Truth, piece) => drafts.or(truth, () => all(piece)), false);
  }

  private wide(polynomial: Polynomial): Operation {
    return this.polynomial(polynomial, i64);
  }

  private symbol(id: number, type: IntType): Operation {
    const { drafts } = this;
    const definition = this.symbols.definition(id);
    if ("signed" in definition) return drafts.resize(this.operationFor(definition.value), type, definition.signed);
    let wide = this.wide(ZERO);
    if ("operands" in definition) {
      const predicate = definition.kind === "min" ? "slt" : "sgt";
      wide = definition.operands
        .map((operand) => this.wide(operand))
        .reduce((a, b) => drafts.select(drafts.compare(predicate, a, b), a, b));
    } else if ("dividend" in definition) wide = this.division(definition.kind, definition.dividend, definition.divisor);
    else if (definition.kind === "cases") {
      const [first, ...others] = definition.cases.filter(({ when }) => !isEmpty([...this.domain, ...when]));
      wide = others.reduce(
        (rest, { when, value }) => drafts.select(this.holds([when]), this.wide(value), rest),
        this.wide(first?.value ?? ZERO),
      );
    }
    return drafts.resize(wide, type, true);
  }

  /** Rounds down, as the count of a loop that runs no times needs. A divisor is made positive even where the result is not used. */
  private division(kind: "quotient" | "remainder", dividend: Polynomial, divisor: Polynomial): Operation {
    const { drafts } = this;
    const [top, fixed] = [this.wide(dividend), asConstant(divisor)];
    if (fixed !== undefined && (fixed & (fixed - 1n)) === 0n) {
      if (kind === "remainder") return drafts.binary("and", top, this.wide(plus(divisor, -1)));
      return drafts.binary("ashr", top, this.wide(constant(fixed.toString(2).length - 1)));
    }
    const [given, one] = [this.wide(divisor), this.wide(ONE)];
    const bottom = fixed === undefined ? drafts.select(drafts.compare("sgt", given, one), given, one) : given;
    if (implies(this.domain, dividend)) return drafts.binary(kind === "quotient" ? "sdiv" : "srem", top, bottom);
    // A negative dividend is complemented, divided and complemented again.
    const sign = drafts.binary("ashr", top, this.wide(constant(63)));
    const quotient = drafts.binary("xor", drafts.binary("sdiv", drafts.binary("xor", top, sign), bottom), sign);
    return kind === "quotient" ? quotient : drafts.binary("sub", top, drafts.binary("mul", quotient, bottom));
  }
}
