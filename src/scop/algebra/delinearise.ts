/**
 * Recovers the dimensions of an array from the strides of its accesses, after Grosser et al., "Optimistic
 * delinearization of parametrically sized arrays" (2015).
 *
 * Dividing every offset by a row length gives `offset = outer * length + inner`. If all inner parts lie within
 * `length` of each other, which is assumed, two offsets are equal exactly when both parts are.
 */
import {
  add,
  asConstant,
  constant,
  constantTerm,
  type Polynomial,
  polynomialKey,
  scale,
  subtract,
} from "../polynomial.ts";
import { outermostStride } from "../values/descriptors.ts";
import type { Bound, Bounds } from "./bounds.ts";
import { isPlausible, rangeOf } from "./intervals.ts";
import { type Conjunction, conjunctionKey } from "./symbols.ts";
import {
  collect,
  commonTerms,
  complement,
  content,
  degree,
  divide,
  equal,
  floorDivide,
  gcd,
  magnitude,
  negate,
  plus,
  shrink,
  uniqueBy,
  withoutConstant,
} from "./terms.ts";

export interface FlatAccess {
  /** In bytes. */
  readonly offset: Polynomial;
  readonly size: number;
  readonly domain: Conjunction;
  /** Constraints that hold too, but are not affine. */
  readonly guarantees: Conjunction;
}

/** For each access, its subscript in one dimension: affine, or undefined. */
type Dimension = readonly (Polynomial | undefined)[];

export interface Delinearisation {
  /** Outermost first. */
  readonly dimensions: readonly Dimension[];
  readonly assuming: Conjunction;
}

/** A constant stride below this is taken for a row length only with proof, or when a type declares it. */
const SHORTEST_GUESSED_ROW = 16n;

/** `declared` holds the sizes in bytes of the rows that the types in the addresses declare. */
export function delinearise(
  bounds: Bounds,
  accesses: readonly FlatAccess[],
  declared: readonly bigint[],
): Delinearisation {
  const keys = new Map(
    accesses.map((one) => [
      one,
      [polynomialKey(one.offset), one.size, ...[one.domain, one.guarantees].map(conjunctionKey)].join("/"),
    ]),
  );
  const distinct = uniqueBy(accesses, (one) => keys.get(one) ?? "");
  const places = new Map(distinct.map((one, at) => [keys.get(one), at]));
  const { dimensions, assuming } = ofDistinct(bounds, distinct, [...new Set(declared)]);
  return {
    dimensions: dimensions.map((dimension) => accesses.map((one) => dimension[places.get(keys.get(one)) ?? 0])),
    assuming,
  };
}

function ofDistinct(bounds: Bounds, accesses: readonly FlatAccess[], declared: readonly bigint[]): Delinearisation {
  const common = withoutConstant(bounds.symbols.separate(commonTerms(accesses.map(({ offset }) => offset))).fixed);
  const offsets = accesses.map(({ offset }) => subtract(offset, common));
  const sizes = accesses.map(({ size }) => BigInt(size));
  const period = offsets.reduce((all, offset) => gcd(all, content(withoutConstant(offset))), 0n);
  const records = splitRecords(offsets.map(constantTerm), sizes, period);
  if (records === undefined) {
    // Vectors in rows whose length need not be a multiple of theirs.
    const isWide = sizes.every(
      (size, at) => size === sizes[0] && size % period === 0n && content(offsets[at]) % period === 0n,
    );
    const elements = offsets.map((offset) => shrink(offset, period));
    return isWide
      ? new RowSplitter(bounds, accesses, sizes[0] / period).split(elements, [])
      : { dimensions: [accesses.map(() => undefined)], assuming: [] };
  }
  const fields =
    new Set(records.fields).size > 1 || records.fields[0] === undefined
      ? [records.fields.map((at) => (at === undefined ? at : constant(at)))]
      : [];
  if (period === 0n) return { dimensions: fields.length > 0 ? fields : [accesses.map(() => [])], assuming: [] };
  const indices = offsets.map((offset, at) => plus(shrink(withoutConstant(offset), period), records.indices[at]));
  const splitter = new RowSplitter(bounds, accesses);
  const shape = splitter.split(
    indices,
    declared.filter((size) => size % period === 0n).map((size) => size / period),
  );
  return { dimensions: [...shape.dimensions, ...fields], assuming: shape.assuming };
}

/**
 * Sees memory as records of `period` bytes (one endless record if it is 0), and places each access in a record and
 * a field. A field that partly overlaps another is undefined. Fails if an access straddles two records.
 */
function splitRecords(
  starts: readonly bigint[],
  sizes: readonly bigint[],
  period: bigint,
): { indices: bigint[]; fields: (bigint | undefined)[] } | undefined {
  for (const origin of new Set([0n, ...starts])) {
    const indices = starts.map((start) => (period === 0n ? 0n : floorDivide(start - origin, period)));
    const places = starts.map((start, at) => start - origin - indices[at] * period);
    if (period !== 0n && places.some((place, at) => place + sizes[at] > period)) continue;
    const unit = [...places, ...sizes].reduce(gcd);
    const clashes = (place: bigint, at: number): boolean =>
      places.some((other, position) => other > place && other < place + sizes[at] && position !== at);
    return { indices, fields: places.map((place, at) => (clashes(place, at) ? undefined : place / unit)) };
  }
  return undefined;
}

interface Division {
  readonly outer: Polynomial[];
  readonly inner: Polynomial[];
  readonly assuming: Conjunction;
}

type Subscripts = readonly (Polynomial | undefined)[];

class RowSplitter {
  constructor(
    private readonly bounds: Bounds,
    private readonly accesses: readonly FlatAccess[],
    /** The elements that each access covers. */
    private readonly width = 1n,
  ) {}

  split(indices: readonly Polynomial[], declared: readonly bigint[]): Delinearisation {
    const { symbols } = this.bounds;
    for (const length of this.rowLengths(indices, declared)) {
      const division = this.divideAll(indices, length);
      const fixed = asConstant(length);
      if (division === undefined) continue;
      if (fixed !== undefined && fixed < SHORTEST_GUESSED_ROW && !declared.includes(fixed)) {
        if (division.assuming.some((constraint) => rangeOf(symbols, constraint).low < 0n)) continue;
      }
      const remaining = declared
        .filter((size) => fixed !== undefined && size % fixed === 0n)
        .map((size) => size / (fixed ?? 1n));
      const outer = new RowSplitter(this.bounds, this.accesses).split(division.outer, remaining);
      const inner = this.split(division.inner, fixed === undefined ? declared : []);
      const isIdle = division.inner.every((index) => symbols.isInvariant(index) && equal(index, division.inner[0]));
      return {
        dimensions: [...outer.dimensions, ...(isIdle ? [] : inner.dimensions)],
        assuming: [...division.assuming, ...outer.assuming, ...inner.assuming],
      };
    }
    // Wide accesses with unequal subscripts are apart only if they are whole widths apart.
    if (indices.some((index) => content(subtract(index, constant(constantTerm(indices[0])))) % this.width !== 0n))
      return { dimensions: [indices.map(() => undefined)], assuming: [] };
    return (
      this.withoutFlatAccesses(indices, declared) ?? {
        dimensions: [indices.map((index) => (symbols.isAffine(index) ? index : undefined))],
        assuming: [],
      }
    );
  }

  /** Where some accesses run through the array as if it had no rows, or go where data says, the others keep their subscripts. */
  private withoutFlatAccesses(
    indices: readonly Polynomial[],
    declared: readonly bigint[],
  ): Delinearisation | undefined {
    const hasRows = (index: Polynomial): boolean => this.strides([index]).some((step) => degree(step) > 0);
    const shaped = [...indices.keys()].filter(
      (at) => hasRows(indices[at]) && !this.bounds.symbols.hasData(indices[at]),
    );
    if (shaped.length === 0 || shaped.length === indices.length) return undefined;
    const splitter = new RowSplitter(
      this.bounds,
      shaped.map((at) => this.accesses[at]),
      this.width,
    );
    const { dimensions, assuming } = splitter.split(
      shaped.map((at) => indices[at]),
      declared,
    );
    if (dimensions.flat().every((subscript) => subscript === undefined)) return undefined;
    return {
      dimensions: dimensions.map((dimension): Subscripts => indices.map((_, at) => dimension[shaped.indexOf(at)])),
      assuming,
    };
  }

  /** The invariant factors of all that varies, made positive, those of outer counters first. */
  private strides(indices: readonly Polynomial[]): Polynomial[] {
    const { symbols } = this.bounds;
    const order = symbols.countersIn(...indices);
    const parts = indices
      .flatMap((index) => collect(index, symbols.varies))
      .filter(({ monomial }) => monomial.length > 0);
    parts.sort((a, b) => order.indexOf(a.monomial[0]) - order.indexOf(b.monomial[0]));
    const positive = parts.map(({ coefficient }) => {
      const highest = coefficient.filter((term) => term.variables.length === degree(coefficient));
      return highest.every((term) => term.coefficient < 0n) ? negate(coefficient) : coefficient;
    });
    return uniqueBy(positive, polynomialKey);
  }

  /** Row lengths worth trying, the most likely first. */
  private rowLengths(indices: readonly Polynomial[], declared: readonly bigint[]): Polynomial[] {
    const { symbols } = this.bounds;
    const strides = this.strides(indices);
    const variable = strides.filter((step) => degree(step) > 0);
    const dividesStrides = (length: Polynomial): boolean =>
      variable.every((step) => degree(divide(step, length).remainder) === 0);
    const fixed = [
      ...declared,
      ...strides.flatMap((step) => (degree(step) === 0 ? [constantTerm(step)] : [content(step)])),
    ]
      .filter((length) => length > 1n && variable.every((step) => content(step) % length === 0n))
      .sort((a, b) => Number(a - b))
      .map(constant);
    const shifts = indices.map((index) => withoutConstant(symbols.separate(index).fixed));
    const lengthsFor = (step: Polynomial): Polynomial[] => {
      const primitive = shrink(step, content(step));
      const multiples = [...variable, ...shifts].map((part) => content(divide(part, primitive).quotient));
      return [scale(primitive, multiples.reduce(gcd)), step];
    };
    // Of `n` and `n + 1` the second is likely to be a diagonal. So may a stride be that occurs alone.
    const common = [
      ...variable.toSorted((a, b) => a.length - b.length).flatMap(lengthsFor),
      ...variable.map(withoutConstant),
    ];
    // With strides that have no common factor, such as those of a tensor view, the outermost is split off first.
    const unrelated = variable.flatMap(lengthsFor).toSorted((a, b) => degree(b) - degree(a));
    // No counter multiplies the stride of `f(i, 1)` and `f(i, 2)`, but a descriptor says that it is one.
    const described = outermostStride(symbols, indices);
    const isUnused = described !== undefined && variable.every((step) => divide(step, described).quotient.length === 0);
    const planes = isUnused ? lengthsFor(described) : [];
    return uniqueBy([...planes, ...fixed, ...common.filter(dividesStrides), ...unrelated], polynomialKey);
  }

  private divideAll(indices: readonly Polynomial[], length: Polynomial): Division | undefined {
    const { bounds } = this;
    const parts = indices.map((index, at) => this.divideOne(index, length, this.accesses[at]));
    const low = bounds.combine(
      "min",
      parts.map(({ low }) => low),
    );
    const high = bounds.combine(
      "max",
      parts.map(({ high }) => high),
    );
    if (
      low === undefined ||
      high === undefined ||
      parts.every(({ outer }) => equal(outer, parts[0].outer) && bounds.symbols.isInvariant(outer))
    )
      return undefined;
    if (this.hasOtherRows(parts) && outermostStride(bounds.symbols, [length]) === undefined) return undefined;
    const fits = plus(subtract(length, subtract(high.value, low.value)), -this.width);
    const running = this.accesses.flatMap(({ domain }) => bounds.nest(domain).when);
    if ([running, []].some((when) => !isPlausible(bounds.symbols, { when, holds: [fits] }))) return undefined;
    return {
      outer: parts.map(({ outer }) => outer),
      inner: parts.map(({ inner }) => inner),
      assuming: [fits, ...low.assuming, ...high.assuming],
    };
  }

  /** Whether an access stays in one row only because it sees rows of another length, as in a buffer that is used twice. */
  private hasOtherRows(parts: readonly { outer: Polynomial; inner: Polynomial }[]): boolean {
    const hasStrides = (movesOn: boolean): boolean => {
      const chosen = parts.filter(({ outer }) => this.bounds.symbols.isInvariant(outer) !== movesOn);
      return this.strides(chosen.map(({ inner }) => inner)).some((step) => degree(step) > 0);
    };
    return hasStrides(false) && !hasStrides(true);
  }

  private divideOne(
    index: Polynomial,
    length: Polynomial,
    { domain, guarantees }: FlatAccess,
  ): { outer: Polynomial; inner: Polynomial; low: Bound | undefined; high: Bound | undefined } {
    const { bounds } = this;
    const fixed = asConstant(length);
    const { quotient, remainder } = fixed === undefined ? divide(index, length) : this.divideToNearest(index, fixed);
    const [low, high] = [bounds.lower(remainder, domain, guarantees), bounds.upper(remainder, domain, guarantees)];
    if (low === undefined || high === undefined) return { outer: quotient, inner: remainder, low, high };
    // Division cannot tell `a[i][n-1-j]` from `a[i+1][-1-j]`: the reading that stays within the row is preferred.
    const moved = (value: Polynomial, rows: number): Polynomial => add(value, scale(length, rows));
    const isWithinRow = (rows: number): boolean =>
      isPlausible(bounds.symbols, {
        when: bounds.nest(domain).when,
        holds: [moved(low.value, rows), complement(moved(high.value, rows - 1))],
      });
    const rows = [0, 1, -1].find(isWithinRow) ?? 0;
    return {
      outer: plus(quotient, -rows),
      inner: moved(remainder, rows),
      low: { ...low, value: moved(low.value, rows) },
      high: { ...high, value: moved(high.value, rows) },
    };
  }

  /** Rounding reads the stride 73 in rows of 72 as a step along the diagonal. */
  private divideToNearest(index: Polynomial, length: bigint): { quotient: Polynomial; remainder: Polynomial } {
    const quotient = add(
      index.map(({ coefficient, variables }) => {
        const whole = (2n * magnitude(coefficient) + length - 1n) / (2n * length);
        return { coefficient: coefficient < 0n ? -whole : whole, variables };
      }),
    );
    return { quotient, remainder: subtract(index, scale(quotient, length)) };
  }
}
