/**
 * The extremes of a polynomial over an iteration domain, as invariant polynomials.
 *
 * Counters are replaced from the innermost outwards by the loop bound at which the polynomial is greatest, as in the
 * range test (Blume and Eigenmann, 1994). Over `0 <= j <= i < n`, `i*n + j` gives `i*n + i`, then `n*n - 1`.
 * The result is attained when the domain has points and its loops step by one; otherwise it is only a bound.
 */

import { spend } from "../../support/budget.ts";
import {
  add,
  asConstant,
  constant,
  involves,
  multiply,
  type Polynomial,
  polynomialKey,
  stride,
  subtract,
  variable,
  ZERO,
} from "../polynomial.ts";
import { splitIntoCases } from "./cases.ts";
import { rangeOf } from "./intervals.ts";
import { implies, project, simplify } from "./sets.ts";
import { type Conjunction, conjunctionKey, type Symbols } from "./symbols.ts";
import { collect, content, divide, magnitude, negate, plus, shrink, uniqueBy, variablesOf } from "./terms.ts";

/** A bound, true provided that the invariant constraints in `assuming` hold. */
export interface Bound {
  readonly value: Polynomial;
  readonly assuming: Conjunction;
}

/** A domain as a loop nest. */
export interface LoopBounds {
  /** Outermost first: a counter, and the constraints in which it is the innermost. */
  readonly levels: readonly { readonly counter: number; readonly constraints: Conjunction }[];
  /** What the invariants satisfy when the domain has points. */
  readonly when: Conjunction;
  /** Whether it has points whenever they do. */
  readonly exact: boolean;
}

/** Invariant bounds of a data symbol that its definition does not give. */
export type Inspect = (id: number, greatest: boolean) => Polynomial | undefined;

export class Bounds {
  private readonly nests = new Map<string, LoopBounds>();
  private readonly uppers = new Map<string, Bound | undefined>();

  constructor(
    readonly symbols: Symbols,
    private readonly inspect: Inspect,
  ) {}

  nest(domain: Conjunction): LoopBounds {
    const key = conjunctionKey(domain);
    const known = this.nests.get(key);
    if (known !== undefined) return known;
    const levels: LoopBounds["levels"][number][] = [];
    let [when, exact] = [domain, true];
    for (const counter of this.symbols.countersIn(...domain).reverse()) {
      levels.unshift({ counter, constraints: when.filter((constraint) => involves(constraint, counter)) });
      const outer = project(when, [counter]);
      when = outer.shadow;
      exact &&= outer.exact;
    }
    const nest = { levels, when: simplify(when), exact };
    this.nests.set(key, nest);
    return nest;
  }

  lower(polynomial: Polynomial, domain: Conjunction, guarantees: Conjunction = []): Bound | undefined {
    const bound = this.upper(negate(polynomial), domain, guarantees);
    return bound && { value: negate(bound.value), assuming: bound.assuming };
  }

  /**
   * `guarantees` are constraints that hold too but are not affine, such as a test that `y * stride + dy` is within an
   * image. Adding a multiple of one can only raise the polynomial, and may rid it of what the domain bounds badly.
   */
  upper(polynomial: Polynomial, domain: Conjunction, guarantees: Conjunction = []): Bound | undefined {
    for (const guarantee of guarantees) {
      const odd = guarantee.filter((term) => !this.symbols.isAffine([term]));
      const factor = divide(negate(polynomial), odd).quotient;
      if (!this.symbols.isInvariant(factor) || (factor.at(-1)?.coefficient ?? 0n) <= 0n) continue;
      const bound = this.upper(
        add(polynomial, multiply(guarantee, factor)),
        domain,
        guarantees.filter((other) => other !== guarantee),
      );
      if (bound !== undefined) return { value: bound.value, assuming: [...bound.assuming, factor] };
    }
    const { moving, fixed } = this.symbols.separate(polynomial);
    if (moving.length === 0) return { value: fixed, assuming: [] };
    const key = `${polynomialKey(moving)} in ${conjunctionKey(domain)}`;
    if (!this.uppers.has(key)) this.uppers.set(key, this.upperOfMoving(moving, domain));
    const bound = this.uppers.get(key);
    return bound && { value: add(bound.value, fixed), assuming: bound.assuming };
  }

  private upperOfMoving(polynomial: Polynomial, domain: Conjunction): Bound | undefined {
    spend(polynomial.length);
    const { symbols } = this;
    const other = variablesOf(polynomial).find((id) => symbols.varies(id) && !symbols.isCounter(id));
    if (other !== undefined) {
      const cases = splitIntoCases(symbols, polynomial, domain) ?? [];
      if (cases.length > 0 && cases.every(({ value }) => !involves(value, other)))
        return this.combine(
          "max",
          cases.map(({ when, value }) => this.upper(value, [...domain, ...when])),
        );
    }
    const id = other ?? symbols.countersIn(polynomial).at(-1) ?? 0;
    const atEnd = (greatest: boolean): Bound | undefined =>
      other === undefined
        ? this.atLoopEnd(polynomial, id, greatest, domain)
        : this.atSymbolEnd(polynomial, id, greatest, domain);
    const slope = stride(polynomial, id);
    const direction = symbols.isFlag(id) ? undefined : this.direction(slope, domain);
    if (direction === undefined)
      return involves(slope, id) ? undefined : this.combine("max", [atEnd(true), atEnd(false)]);
    const bound = atEnd(direction.rises);
    return bound && { value: bound.value, assuming: [...bound.assuming, ...direction.assuming] };
  }

  /** The sign of a slope. One that is a sum of products of sizes is assumed to have the sign of its coefficients. */
  private direction(slope: Polynomial, domain: Conjunction): { rises: boolean; assuming: Conjunction } | undefined {
    const fixed = asConstant(slope);
    if (fixed !== undefined) return { rises: fixed > 0n, assuming: [] };
    const signs = new Set(slope.filter((term) => term.variables.length > 0).map((term) => term.coefficient > 0n));
    for (const rises of signs) {
      const ascent = rises ? slope : negate(slope);
      if (this.symbols.isInvariant(ascent) && implies(this.nest(domain).when, ascent)) return { rises, assuming: [] };
      const least = signs.size === 1 ? this.lower(ascent, domain) : undefined;
      if (least !== undefined && this.symbols.isInvariant(ascent)) return { rises, assuming: [least.value] };
      if (least?.value.every((term) => term.coefficient > 0n))
        return { rises, assuming: [least.value, ...least.assuming] };
    }
    return undefined;
  }

  /** The bound with a counter at its first or last value. Any of its loop's bounds will do, so the best one is taken. */
  private atLoopEnd(polynomial: Polynomial, id: number, last: boolean, domain: Conjunction): Bound | undefined {
    const { symbols } = this;
    const constraints = this.nest(domain).levels.find(({ counter }) => counter === id)?.constraints ?? [];
    const stepOf = (constraint: Polynomial): bigint => asConstant(stride(constraint, id)) ?? 0n;
    const ends = constraints.filter((constraint) => stepOf(constraint) < 0n === last);
    const slope = stride(polynomial, id);
    // A curve is known to rise only within the domain, and one of several bounds may lie outside it.
    if (involves(slope, id) && ends.length > 1) return undefined;
    const candidates = ends.flatMap((constraint) => {
      const step = stepOf(constraint);
      // The constraint is `room >= divisor * counter`, or `room >= divisor * -counter`.
      const [room, divisor] = [symbols.replace(constraint, id, ZERO), magnitude(step)];
      const signed = (value: Polynomial): Polynomial => (last ? value : negate(value));
      if (divisor > 1n && !symbols.isInvariant(room) && !involves(slope, id) && content(slope) % divisor === 0n) {
        const start = subtract(polynomial, multiply(slope, variable(id)));
        return this.upper(add(start, multiply(shrink(slope, divisor), signed(room))), domain) ?? [];
      }
      const end = signed(symbols.division("quotient", room, constant(divisor)));
      return this.upper(symbols.replace(polynomial, id, end), domain) ?? [];
    });
    return candidates.length === 0 ? undefined : this.combine("min", candidates);
  }

  private atSymbolEnd(polynomial: Polynomial, id: number, greatest: boolean, domain: Conjunction): Bound | undefined {
    const end = this.symbolEnd(id, greatest, domain);
    if (end === undefined) return undefined;
    // Only the symbol's own occurrences are replaced: in a definition it may pull the other way.
    const replaced = collect(polynomial, (other) => other === id).map(({ monomial, coefficient }) =>
      monomial.reduce((product) => multiply(product, end.value), coefficient),
    );
    const bound = this.upper(add(...replaced), domain);
    return bound && { value: bound.value, assuming: [...bound.assuming, ...end.assuming] };
  }

  private symbolEnd(id: number, greatest: boolean, domain: Conjunction): Bound | undefined {
    const { symbols } = this;
    const definition = symbols.definition(id);
    const end = (part: Polynomial): Bound | undefined =>
      greatest ? this.upper(part, domain) : this.lower(part, domain);
    const outwards = greatest ? "max" : "min";
    if ("operands" in definition) {
      const ends = definition.operands.map(end);
      const known = ends.filter((bound) => bound !== undefined);
      // One known operand bounds a minimum from above, and a maximum from below.
      return this.combine(definition.kind, definition.kind !== outwards && known.length > 0 ? known : ends);
    }
    if (definition.kind === "cases")
      return this.combine(
        outwards,
        definition.cases.map(({ value }) => end(value)),
      );
    if ("dividend" in definition) {
      if (definition.kind === "remainder")
        return { value: greatest ? plus(definition.divisor, -1) : ZERO, assuming: [] };
      const bound = end(definition.dividend);
      return (
        bound && { value: symbols.division("quotient", bound.value, definition.divisor), assuming: bound.assuming }
      );
    }
    if (definition.kind !== "data") return undefined;
    const value = (greatest ? definition.high : definition.low) ?? this.inspect(id, greatest);
    return value && { value, assuming: [] };
  }

  combine(kind: "min" | "max", bounds: readonly (Bound | undefined)[]): Bound | undefined {
    const known = bounds.filter((bound) => bound !== undefined);
    if (known.length < bounds.length) return undefined;
    const sign = (a: Polynomial, b: Polynomial): Polynomial => (kind === "max" ? subtract(a, b) : subtract(b, a));
    const values = uniqueBy(
      known.map(({ value }) => value),
      polynomialKey,
    );
    const needed = values.filter(
      (value) => !values.some((other) => rangeOf(this.symbols, sign(other, value)).low > 0n),
    );
    return { value: this.symbols.extreme(kind, needed), assuming: known.flatMap(({ assuming }) => assuming) };
  }
}
