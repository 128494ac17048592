import { rowExpr } from "../lower/expressions.ts";
import type { Sizes } from "../plan/trip-counts.ts";
import type { Row } from "../presburger/row.ts";
import { nameExpr } from "../schedule/ast/expressions.ts";
import { printExpr } from "../schedule/ast/print-c.ts";
import { type Measure, measureAt } from "./samples.ts";

/** Holds when `least <= measure < below`. */
export interface Threshold {
  readonly measure: Measure;
  /** A power of two. If it is given, the limits are on the measure's remainder. */
  readonly modulus?: number;
  readonly least: number;
  readonly below: number;
}

/** Passes when all the thresholds of any one of its cases hold. */
export type SizeTest = readonly (readonly Threshold[])[];

export function passes(test: SizeTest, sizes: Sizes): boolean {
  const holds = ({ measure, modulus = Number.POSITIVE_INFINITY, least, below }: Threshold): boolean => {
    const value = measureAt(measure, sizes) % modulus;
    return value >= least && value < below;
  };
  return test.some((thresholds) => thresholds.every(holds));
}

/** The test, with each of some rows over the parameters at least zero. Their constants must be small. */
export function requiring(rows: readonly Row[], test: SizeTest): SizeTest {
  const needed = rows.map((row) => ({
    measure: [row.map(Number).with(0, Math.max(0, Number(row[0]) + 1))],
    least: Math.max(1, -Number(row[0])),
    below: Number.POSITIVE_INFINITY,
  }));
  const implies = (one: Threshold, other: Threshold): boolean =>
    !one.modulus && one.measure.join(" ") === other.measure.join(" ") && one.least >= other.least;
  return test.map((own) => [...own, ...needed.filter((other) => !own.some((one) => implies(one, other)))]);
}

/** `factor` spells a row over the parameters. */
export function thresholdText(
  { measure, modulus, least, below }: Threshold,
  factor: (row: readonly number[]) => string,
): string {
  const product = measure
    .map(factor)
    .map((text) => ((measure.length > 1 || modulus) && text.includes(" ") ? `(${text})` : text))
    .join(" * ")
    .concat(modulus ? ` % ${modulus}` : "");
  if (!Number.isFinite(below)) return `${product} >= ${least}`;
  return `${least > 0 ? `${least} <= ` : ""}${product} < ${below}`;
}

export function printSizeTest(test: SizeTest, parameters: readonly string[]): string {
  const factor = (row: readonly number[]): string => printExpr(rowExpr(row, parameters.map(nameExpr)));
  const cases = test.map((thresholds) => thresholds.map((one) => thresholdText(one, factor)).join(" and ") || "called");
  return cases.join("\n  or ");
}

export interface Sample {
  /** Of each measure. */
  readonly values: readonly number[];
  /** Of each plan, by `benefitOf`. */
  readonly benefits: readonly number[];
}

// The weights are chosen with `bench/losses`, to keep losses rare at the least cost in gains and in comparisons.

/** Splits on one measure merge, so a case has far fewer comparisons than this. */
const DEEPEST = 12;
/** What a case has to add to the mean benefit. */
const LEAST_IMPROVEMENT = 0.006;
/** The widest tile, above which edges no longer decide. */
const CLOSE_BELOW = 64;
/** How much more a shortfall from the margin counts than a gain beyond it, and how much more again a loss does. */
const DOUBT = 6;
const LOSS = 20;

/** What it is worth to run a plan with this estimated gain, against 0 for the original loops. */
export function benefitOf(gain: number, margin: number): number {
  // A call that is too large for the scratch falls back by itself.
  if (gain === 0) return -LEAST_IMPROVEMENT;
  const beyond = Math.log(Math.max(gain, 0.1) / margin);
  return beyond >= 0 ? beyond : DOUBT * beyond + LOSS * Math.min(0, beyond + Math.log(margin));
}

type Ranges = readonly (readonly [least: number, below: number])[];

/** The calls within some ranges of the measures, and the plan that they go to: -1 for none. */
interface Leaf {
  readonly ranges: Ranges;
  readonly plan: number;
}

interface Tree {
  readonly leaves: readonly Leaf[];
  /** The sum of its benefits, less the price of its leaves. */
  readonly worth: number;
}

/** What each choice loses against the best, the original loops first. It is capped so that all real losses look alike. */
function regretsOf({ benefits }: Sample): number[] {
  const best = Math.max(0, ...benefits);
  return [0, ...benefits].map((benefit) => Math.min(1, best - benefit));
}

/**
 * Among small sizes, where edges decide, a threshold stands at the one that was tried. Among large ones it stands
 * halfway, at as round a number as lies there.
 */
function between(before: number, after: number): number {
  if (before < CLOSE_BELOW) return after;
  const middle = Math.sqrt(before * after);
  const rounded = [1, 2, 3].map((digits) => Math.ceil(Number(middle.toPrecision(digits))));
  return rounded.find((value) => value > before && value <= after) ?? after;
}

/** The split that leaves the least variance in the regrets. */
function bestSplit(samples: readonly Sample[]): { measure: number; least: number } | undefined {
  const rows = samples.map((sample) => ({ values: sample.values, regrets: regretsOf(sample) }));
  const totals = rows[0].regrets.map((_, choice) => rows.reduce((sum, { regrets }) => sum + regrets[choice], 0));
  const squares = (sums: readonly number[], count: number): number =>
    sums.reduce((sum, one) => sum + one * one, 0) / count;
  let [best, explained]: [ReturnType<typeof bestSplit>, number] = [undefined, squares(totals, rows.length) + 1e-3];
  for (const measure of rows[0].values.keys()) {
    const [lower, upper] = [totals.map(() => 0), [...totals]];
    rows.sort((a, b) => a.values[measure] - b.values[measure]);
    for (let count = 1; count < rows.length; count++) {
      for (const [choice, regret] of rows[count - 1].regrets.entries()) {
        lower[choice] += regret;
        upper[choice] -= regret;
      }
      const [before, after] = [rows[count - 1].values[measure], rows[count].values[measure]];
      if (before === after) continue;
      const own = squares(lower, count) + squares(upper, rows.length - count);
      if (own > explained) [best, explained] = [{ measure, least: between(before, after) }, own];
    }
  }
  return best;
}

function grow(samples: readonly Sample[], ranges: Ranges, depth: number, price: number): Tree {
  const totals = samples[0].benefits.map((_, plan) => samples.reduce((sum, { benefits }) => sum + benefits[plan], 0));
  const most = Math.max(0, ...totals);
  const whole = { leaves: [{ ranges, plan: most > 0 ? totals.indexOf(most) : -1 }], worth: most - price };
  const perfect = samples.reduce((sum, { benefits }) => sum + Math.max(0, ...benefits), 0);
  const split = depth > 0 && perfect - most > price ? bestSplit(samples) : undefined;
  if (split === undefined) return whole;
  const { measure, least } = split;
  const half = (from: number, below: number): Tree => {
    const own = samples.filter(({ values }) => values[measure] >= from && values[measure] < below);
    return grow(own, ranges.with(measure, [from, below]), depth - 1, price);
  };
  const [low, high] = [half(ranges[measure][0], least), half(least, ranges[measure][1])];
  const worth = low.worth + high.worth;
  return worth > whole.worth ? { leaves: [...low.leaves, ...high.leaves], worth } : whole;
}

function holds(ranges: Ranges, { values }: Sample): boolean {
  return ranges.every(([least, below], at) => values[at] >= least && values[at] < below);
}

/**
 * A tree says in several leaves what one case could. So each limit goes that keeps out only calls which would do about
 * as well with the leaf's plan, and then each case that the others cover.
 */
function simplified(leaves: readonly Leaf[], samples: readonly Sample[], price: number): Leaf[] {
  const current = new Map(
    samples.map((sample) => [
      sample,
      sample.benefits[leaves.find(({ ranges }) => holds(ranges, sample))?.plan ?? -1] ?? 0,
    ]),
  );
  const regretOf = ({ ranges, plan }: Leaf): number =>
    samples.reduce(
      (sum, one) => sum + (holds(ranges, one) ? Math.max(0, (current.get(one) ?? 0) - one.benefits[plan]) : 0),
      0,
    );
  const widened = (leaf: Leaf): Leaf =>
    leaf.ranges.reduce((narrow, _, at) => {
      const without = ({ ranges, plan }: Leaf, side: 0 | 1): Leaf => {
        const range = side === 0 ? ([0, ranges[at][1]] as const) : ([ranges[at][0], Number.POSITIVE_INFINITY] as const);
        const wider = { plan, ranges: ranges.with(at, range) };
        return regretOf(wider) <= price ? wider : { ranges, plan };
      };
      return without(without(narrow, 1), 0);
    }, leaf);
  const cases = leaves.filter(({ plan }) => plan >= 0).map(widened);
  const isCovered = (leaf: Leaf): boolean =>
    samples.every(
      (one) =>
        !holds(leaf.ranges, one) ||
        cases.some((other) => other !== leaf && other.plan === leaf.plan && holds(other.ranges, one)),
    );
  for (const leaf of [...cases]) if (isCovered(leaf)) cases.splice(cases.indexOf(leaf), 1);
  return cases;
}

/**
 * A test for each plan; one that no call passes has no cases. A call that passes two does about as well with either.
 * The first measure is the amount of work.
 */
export function fitSizeTests(measures: readonly Measure[], samples: readonly Sample[]): SizeTest[] {
  const all: Ranges = measures.map(() => [0, Number.POSITIVE_INFINITY]);
  const price = LEAST_IMPROVEMENT * samples.length;
  const cases = simplified(grow(samples, all, DEEPEST, price).leaves, samples, price / 2);
  // Few samples are tiny in every way, so each case also keeps out all that is smaller than any call that gains.
  const smallest = Math.min(...samples.flatMap(({ values, benefits }) => (Math.max(...benefits) > 0 ? values[0] : [])));
  const thresholdsOf = ({ ranges }: Leaf): Threshold[] =>
    ranges.flatMap(([from, below], at) => {
      const least = at === 0 ? Math.max(from, smallest) : from;
      return least > 0 || Number.isFinite(below) ? { measure: measures[at], least, below } : [];
    });
  return samples[0].benefits.map((_, plan) => cases.filter((leaf) => leaf.plan === plan).map(thresholdsOf));
}
