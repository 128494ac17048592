/** What can be said of an invariant polynomial before the program runs: its range, and whether it is likely to be positive. */
import { asConstant, constantTerm, type Polynomial } from "../polynomial.ts";
import { type Conjunction, type Definition, PARAMETER_LIMIT, type Symbols } from "./symbols.ts";
import { floorDivide, magnitude } from "./terms.ts";

export interface Interval {
  readonly low: bigint;
  readonly high: bigint;
}

export const least = (values: readonly bigint[]): bigint => values.reduce((a, b) => (b - a < 0n ? b : a));
export const greatest = (values: readonly bigint[]): bigint => values.reduce((a, b) => (b - a > 0n ? b : a));

export function reach({ low, high }: Interval): bigint {
  return greatest([magnitude(low), magnitude(high)]);
}

export function integerRange(width: number, signed: boolean): Interval {
  const count = 1n << BigInt(width);
  return signed ? { low: -count / 2n, high: count / 2n - 1n } : { low: 0n, high: count - 1n };
}

export function productRange(a: Interval, b: Interval): Interval {
  const corners = [a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high];
  return { low: least(corners), high: greatest(corners) };
}

/** The bounds of a data symbol, where both are numbers. */
export function fixedRange(bounds: {
  low?: Polynomial | undefined;
  high?: Polynomial | undefined;
}): Interval | undefined {
  const [low, high] = [bounds.low, bounds.high].map((bound) => bound && asConstant(bound));
  return low === undefined || high === undefined ? undefined : { low, high };
}

const knownRanges = new WeakMap<Definition, Interval>();

function symbolRange(symbols: Symbols, id: number): Interval {
  const definition = symbols.definition(id);
  const range = knownRanges.get(definition) ?? definedRange(symbols, definition);
  knownRanges.set(definition, range);
  return range;
}

function definedRange(symbols: Symbols, definition: Definition): Interval {
  const ranges = (parts: readonly Polynomial[]): Interval[] => parts.map((part) => rangeOf(symbols, part));
  if ("operands" in definition) {
    const pick = definition.kind === "min" ? least : greatest;
    const parts = ranges(definition.operands);
    return { low: pick(parts.map(({ low }) => low)), high: pick(parts.map(({ high }) => high)) };
  }
  if (definition.kind === "cases") {
    const parts = ranges(definition.cases.map(({ value }) => value));
    return { low: least(parts.map(({ low }) => low)), high: greatest(parts.map(({ high }) => high)) };
  }
  if ("dividend" in definition) {
    const [dividend, divisor] = ranges([definition.dividend, definition.divisor]);
    if (definition.kind === "remainder") return { low: 0n, high: greatest([divisor.high - 1n, 0n]) };
    return { low: least([dividend.low, 0n]), high: greatest([dividend.high, 0n]) / greatest([divisor.low, 1n]) };
  }
  const fixed = definition.kind === "data" ? fixedRange(definition) : undefined;
  if (fixed !== undefined) return fixed;
  const { low, high } =
    definition.kind === "invariant" ? integerRange(definition.width, definition.signed) : integerRange(64, true);
  return { low: greatest([low, -PARAMETER_LIMIT]), high: least([high, PARAMETER_LIMIT - 1n]) };
}

/** The range of an invariant polynomial, given the limit on parameters. */
export function rangeOf(symbols: Symbols, polynomial: Polynomial): Interval {
  let [low, high] = [0n, 0n];
  for (const { coefficient, variables } of polynomial) {
    const term = variables
      .map((id) => symbolRange(symbols, id))
      .reduce(productRange, { low: coefficient, high: coefficient });
    low += term.low;
    high += term.high;
  }
  return { low, high };
}

/** Sizes at which loops do some work, so that an assumption that holds only for one row does not pass. */
const SIZES = [3n, 4n, 7n, 16n, 50n, 200n, 1000n];
const SAMPLES = 48;

/** Gives values to the symbols that are not made of others. */
export type Valuation = (id: number) => bigint;

function symbolAt(symbols: Symbols, id: number, sample: Valuation): bigint {
  const definition = symbols.definition(id);
  const at = (part: Polynomial): bigint => polynomialAt(symbols, part, sample);
  if ("operands" in definition) return (definition.kind === "min" ? least : greatest)(definition.operands.map(at));
  if ("dividend" in definition) {
    const [dividend, divisor] = [at(definition.dividend), greatest([at(definition.divisor), 1n])];
    const quotient = floorDivide(dividend, divisor);
    return definition.kind === "quotient" ? quotient : dividend - quotient * divisor;
  }
  if (definition.kind !== "cases") return sample(id);
  return at(definition.cases.find(({ when }) => when.every((part) => at(part) >= 0n))?.value ?? []);
}

function ordinarySize(symbols: Symbols, id: number, sample: number): bigint {
  const definition = symbols.definition(id);
  // Looked-up values are in turn small indices, and lengths that are all the same.
  if (definition.kind === "inspected") return sample % 2 === 1 ? SIZES[2] : definition.greatest ? SIZES[0] - 1n : 0n;
  if (definition.kind === "distance" && sample === 0) return 0n;
  const mixed = Math.imul(Math.imul(id + 1, 0x9e3779b1) ^ Math.imul(sample, 0x85ebca6b), 0xc2b2ae35) >>> 16;
  // In the first samples all sizes are equal.
  const size = SIZES[sample < 2 ? 3 * sample + 1 : mixed % SIZES.length];
  return size % (symbolRange(symbols, id).high + 1n);
}

export function polynomialAt(symbols: Symbols, polynomial: Polynomial, sample: Valuation): bigint {
  if (polynomial.length <= 1 && !polynomial[0]?.variables.length) return constantTerm(polynomial);
  let sum = 0n;
  for (const { coefficient, variables } of polynomial)
    sum += variables.reduce((product, id) => product * symbolAt(symbols, id, sample), coefficient);
  return sum;
}

/** Invariant constraints that must hold if some others do. */
export interface Implication {
  readonly when: Conjunction;
  readonly holds: Conjunction;
}

/**
 * Whether there are ordinary sizes for which all the implications hold, and not all idly. This only chooses
 * between assumptions, which are then tested at run time: a wrong answer costs speed alone.
 */
export function isPlausible(symbols: Symbols, ...implications: readonly Implication[]): boolean {
  const isTrue = (conjunction: Conjunction, sample: number): boolean =>
    conjunction.every(
      (constraint) => polynomialAt(symbols, constraint, (id) => ordinarySize(symbols, id, sample)) >= 0n,
    );
  let tried = false;
  for (let sample = 0; sample < SAMPLES; sample++) {
    const applying = implications.filter(({ when }) => isTrue(when, sample));
    if (applying.length === 0) continue;
    if (applying.every(({ holds }) => isTrue(holds, sample))) return true;
    tried = true;
  }
  return !tried;
}
