import { simplify } from "../algebra/sets.ts";
import type { Conjunction } from "../algebra/symbols.ts";
import { collect, complement, content, degree, divide, equal, gcd, plus, shrink } from "../algebra/terms.ts";
import {
  add,
  asConstant,
  involves,
  multiply,
  type Polynomial,
  polynomialKey,
  scale,
  stride,
  substitute,
  subtract,
  variable,
  ZERO,
} from "../polynomial.ts";
import type { Context } from "../values/context.ts";
import type { Group } from "./arrays.ts";
import type { AccessSite } from "./sites.ts";

interface Split {
  /** Outermost first. */
  readonly counters: readonly number[];
  readonly value: Polynomial;
  readonly oldBounds: Conjunction;
  readonly newBounds: Conjunction;
}

const isLength = (polynomial: Polynomial): boolean => (asConstant(polynomial) ?? 2n) > 1n;

function hasOnlyBounds(domain: Conjunction, counter: number, bounds: Conjunction): boolean {
  const own = domain.filter((constraint) => involves(constraint, counter));
  const isBound = (constraint: Polynomial): boolean => bounds.some((bound) => equal(bound, constraint));
  return own.length === 0 || (own.every(isBound) && bounds.every((bound) => own.some((one) => equal(bound, one))));
}

export class FlatLoops {
  private readonly splits = new Map<number, Split>();

  constructor(
    private readonly context: Context,
    groups: readonly Group[],
  ) {
    // The subscripts of local arrays and of tables of rows would not stay affine.
    const leftAlone = groups.flatMap(({ local, rowStrides, sites }) =>
      local === undefined && rowStrides === undefined ? [] : sites.flatMap(({ domain }) => domain.flat()),
    );
    const consider = (counter: number, site: AccessSite, strides: readonly Polynomial[]): void => {
      if (!this.splits.has(counter) && !leftAlone.some((constraint) => involves(constraint, counter)))
        this.consider(counter, site, strides);
    };
    const all = groups.flatMap(({ sites }) => sites);
    for (const [counter, strides] of this.divisorsIn(all)) {
      const site = all.find(({ offset }) => context.symbols.countersIn(offset).includes(counter));
      if (site !== undefined) consider(counter, site, strides);
    }
    for (const { sites } of groups.filter(({ isWritten }) => isWritten)) {
      const strides = this.rowStrides(sites);
      for (const site of strides.length > 0 ? sites : [])
        for (const counter of context.symbols.countersIn(site.offset)) {
          const step = asConstant(stride(site.offset, counter));
          if (step === undefined || step === 0n) continue;
          consider(
            counter,
            site,
            strides.map((bytes) => shrink(bytes, gcd(content(bytes), step))),
          );
        }
    }
  }

  readonly polynomial = (polynomial: Polynomial): Polynomial =>
    [...this.splits].reduce(
      (result, [counter, { value, newBounds }]) =>
        this.withoutDivisions(this.context.symbols.replace(result, counter, value), newBounds),
      polynomial,
    );

  /** Whether a quotient or a remainder is affine in the new counters. */
  takesApart(value: Polynomial): boolean {
    const { symbols } = this.context;
    return this.splits.size > 0 && !symbols.isAffine(value) && symbols.isAffine(this.polynomial(value));
  }

  /** `(k1 * m + k2) / m` is `k1`, where `k2` runs from 0 to `m - 1`. */
  private withoutDivisions(polynomial: Polynomial, within: Conjunction): Polynomial {
    const { symbols, bounds } = this.context;
    const own = symbols.countersIn(...within);
    return substitute(polynomial, (id) => {
      const definition = symbols.definition(id);
      if (!("dividend" in definition) || !symbols.varies(id)) return variable(id);
      const { kind, divisor } = definition;
      const dividend = this.withoutDivisions(definition.dividend, within);
      const { quotient, remainder } = divide(dividend, divisor);
      const isDigits = symbols.sourcesOf(remainder).every((source) => own.includes(source));
      const [low, high] = isDigits ? [bounds.lower(remainder, within), bounds.upper(remainder, within)] : [];
      // What these bounds assume is that the lengths are not negative, as is assumed anyway.
      if (low?.value.length === 0 && high !== undefined && equal(plus(high.value, 1), divisor))
        return kind === "quotient" ? quotient : remainder;
      return symbols.division(kind, dividend, divisor);
    });
  }

  /** For each counter that addresses take apart, the values of its digits, the least first. */
  private divisorsIn(sites: readonly AccessSite[]): Map<number, Polynomial[]> {
    const { symbols } = this.context;
    const found = new Map<number, Polynomial[]>();
    for (const id of symbols.closure(...sites.map(({ offset }) => offset))) {
      const definition = symbols.definition(id);
      if (!("dividend" in definition)) continue;
      let { dividend, divisor } = definition;
      for (;;) {
        const inner = dividend[0]?.variables[0];
        if (inner === undefined || !equal(dividend, variable(inner))) break;
        const part = symbols.definition(inner);
        if (part.kind === "counter") found.set(inner, [...(found.get(inner) ?? []), divisor]);
        if (!("dividend" in part)) break;
        dividend = part.dividend;
        if (part.kind === "quotient") divisor = multiply(divisor, part.divisor);
      }
    }
    for (const divisors of found.values())
      divisors.sort((a, b) => degree(a) - degree(b) || Number(content(a) - content(b)));
    return found;
  }

  counters(counters: readonly number[]): number[] {
    return counters.flatMap((counter) => this.splits.get(counter)?.counters ?? counter);
  }

  /** Whether a domain is still affine in the new counters: it bounds the old ones only as their loops do. */
  admits(domain: Conjunction): boolean {
    return [...this.splits].every(([counter, { oldBounds }]) => hasOnlyBounds(domain, counter, oldBounds));
  }

  /** Of a domain that is not admitted, this is a superset. */
  domain(domain: Conjunction): Conjunction {
    let result = domain;
    for (const [counter, { newBounds }] of this.splits) {
      const others = result.filter((constraint) => !involves(constraint, counter));
      if (others.length < result.length) result = simplify([...others, ...newBounds]);
    }
    return result;
  }

  /** The strides that depend on parameters, the shortest first. Multiples of one stride give their common part. */
  private rowStrides(sites: readonly AccessSite[]): Polynomial[] {
    const parts = sites.flatMap(({ offset }) => collect(offset, this.context.symbols.varies));
    const strides = parts.filter(
      ({ monomial, coefficient }) =>
        monomial.length > 0 && degree(coefficient) > 0 && coefficient.every((term) => term.coefficient > 0n),
    );
    const common = new Map<string, Polynomial>();
    for (const { coefficient } of strides) {
      const unit = shrink(coefficient, content(coefficient));
      const known = common.get(polynomialKey(unit)) ?? coefficient;
      common.set(polynomialKey(unit), scale(unit, gcd(content(known), content(coefficient))));
    }
    return [...common.values()].sort((a, b) => degree(a) - degree(b));
  }

  private consider(counter: number, site: AccessSite, strides: readonly Polynomial[]): void {
    const { symbols, extent, counting, domains, assumptions } = this.context;
    const definition = symbols.definition(counter);
    const oldBounds = site.domain[0]?.filter((constraint) => involves(constraint, counter)) ?? [];
    const last = oldBounds.find((bound) => asConstant(stride(bound, counter)) === -1n);
    if (last === undefined || definition.kind !== "counter") return;
    const count = plus(add(last, variable(counter)), 1);
    if (!symbols.isInvariant(count) || !oldBounds.some((bound) => equal(bound, variable(counter)))) return;
    const loop = extent.loopsAround(site.instruction.block).find((around) => counting.counter(around) === counter);
    const body = loop?.blocks.filter((block) => block !== loop.header && extent.hasBlock(block)) ?? [];
    const pieces = [...site.domain, ...body.flatMap((block) => domains.of(block))];
    if (!pieces.every((piece) => hasOnlyBounds(piece, counter, [variable(counter), last]))) return;
    // From the innermost: the lengths of the rows, and last the number of the largest.
    const lengths: Polynomial[] = [];
    let [covered, rest]: Polynomial[] = [plus(ZERO, 1), count];
    for (const step of strides) {
      const length = divide(step, covered);
      const rows = divide(rest, length.quotient.length === 0 ? step : length.quotient);
      if (
        length.remainder.length > 0 ||
        !isLength(length.quotient) ||
        rows.remainder.length > 0 ||
        !isLength(rows.quotient)
      )
        continue;
      lengths.push(length.quotient);
      [covered, rest] = [step, rows.quotient];
    }
    if (lengths.length === 0) return;
    assumptions.assume("sizes", lengths, site.instruction);
    const extents = [rest, ...lengths.reverse()];
    const counters = extents.map((_, at) =>
      symbols.define({ ...definition, depth: definition.depth + at / extents.length }),
    );
    const value = counters.reduce((outer: Polynomial, id, at) => add(multiply(outer, extents[at]), variable(id)), ZERO);
    const newBounds = counters.flatMap((id, at) => [variable(id), complement(subtract(variable(id), extents[at]))]);
    this.splits.set(counter, { counters, value, oldBounds: [variable(counter), last], newBounds });
  }
}
