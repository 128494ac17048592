/** A spread of sizes, tiny, skinny and large, at which plans are compared; and the quantities that tell them apart. */
import { instancesAt, type Profile } from "../plan/profile.ts";
import type { SizeSpace } from "../plan/sizes.ts";
import { isConstantBound, type Sizes, type TripBound, valueAt } from "../plan/trip-counts.ts";
import { sequence } from "../presburger/row.ts";

// These say only where plans are compared. They follow the sizes at which `bench/losses` has found losses.

/** Dense among the lengths that edges and overheads decide. */
export const LADDER = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128, 256, 1024, 4096, 131_072];
const CORNERS = { short: [1, 2, 3, 4, 8], middling: 64, long: 16_384 };
const ALONG_AXES = [16, 4, 32, 8, 2, 64, 1];
/** How far above its nominal value a length may go: from the 1,000 of a product of matrices to the top of the ladder. */
const REACH = 132;
/** Calls that would take minutes teach nothing that shorter ones do not. */
const MOST_INSTANCES = 1e11;
/** The statements whose numbers of instances are measures. */
const BUSIEST = 2;

/** A product of trip counts, each a row of integers over the parameters. */
export type Measure = readonly (readonly number[])[];

export function measureAt(measure: Measure, sizes: Sizes): number {
  return measure.reduce((product, row) => product * Math.max(0, valueAt({ row }, sizes)), 1);
}

export function busiestFirst({ nominal }: SizeSpace, profiles: readonly Profile[]): Profile[] {
  return profiles.toSorted((a, b) => instancesAt(b, nominal) - instancesAt(a, nominal));
}

/** A loop that goes in strides is measured by what it covers. */
export function integral({ row }: TripBound): number[] {
  const unit = Math.min(1, ...row.slice(1).flatMap((entry) => (entry === 0 ? [] : Math.abs(entry))));
  return row.map((entry) => Math.round(entry / unit));
}

/** First the busiest statement's number of instances; then the length of each loop, and the size of each array. */
export function measuresOf(space: SizeSpace, profiles: readonly Profile[]): Measure[] {
  const { nominal } = space;
  const measures = new Map<string, Measure>();
  const add = (bounds: readonly (TripBound | undefined)[]): void => {
    const rows = bounds.flatMap((bound) => (bound && !isConstantBound(bound) ? [integral(bound)] : []));
    // A power of a length says no more than the length, and nor does another constant term.
    const factors = new Map(rows.map((row) => [String(row.slice(1)), row]));
    const key = [...factors.keys()].sort().join("*");
    if (rows.length > 0 && !measures.has(key)) measures.set(key, factors.size > 1 ? rows : [rows[0]]);
  };
  const tightestOf = ({ bounds }: Profile): TripBound[] =>
    bounds.map((ofLoop) => ofLoop.toSorted((a, b) => valueAt(a, nominal) - valueAt(b, nominal))[0]);
  const ranked = busiestFirst(space, profiles);
  add(tightestOf(ranked[0]));
  const uncovered = new Set(space.lengths);
  for (const bound of ranked.flatMap(({ bounds }) => bounds.flat()))
    if ([...uncovered].filter((at) => bound.row[at + 1] > 0 && uncovered.delete(at)).length > 0) add([bound]);
  for (const profile of ranked.slice(0, BUSIEST)) {
    const tightest = tightestOf(profile);
    add(tightest);
    for (const { address } of profile.operations) add(tightest.filter((_, c) => address?.strides[c]));
  }
  return [...measures.values()];
}

/** Calls with one long loop and the rest short, or the reverse. Plans lose there first, and a spread seldom gets there. */
function corners(ladders: readonly (readonly number[])[]): number[][] {
  const withOne = (own: number, others: number): number[][] =>
    ladders.map((_, one) =>
      ladders.map((ladder, at) => Math.min(at === one ? own : others, ladder[ladder.length - 1])),
    );
  const [longOnes, shortOnes] = [
    CORNERS.short.map((short) => withOne(CORNERS.long, short)),
    CORNERS.short.slice(0, 2).map((short) => withOne(short, CORNERS.middling)),
  ];
  return [...longOnes, ...shortOnes].flat();
}

/** Calls that are nominal but for one short loop. They are the likeliest, so their thresholds should be the most exact. */
function axes(ladders: readonly (readonly number[])[], nominal: readonly number[]): number[][] {
  return ALONG_AXES.flatMap((length) =>
    ladders.flatMap((ladder, at) => (ladder.includes(length) ? [nominal.with(at, length)] : [])),
  );
}

/** Points of an additive recurrence of low discrepancy (Roberts, "The unreasonable effectiveness of quasirandom sequences", 2018). */
function spread(ladders: readonly (readonly number[])[], count: number): number[][] {
  // The root of x ** (d + 1) = x + 1.
  const root = sequence(0, 20).reduce((x) => (1 + x) ** (1 / (ladders.length + 1)), 2);
  return sequence(0, count).map((draw) =>
    ladders.map((ladder, at) => ladder[Math.floor(((draw / root ** (at + 1) + 0.5) % 1) * ladder.length)]),
  );
}

/** At most `count` sizes at which the busiest statement runs. */
export function sampleSizes(space: SizeSpace, profiles: readonly Profile[], count: number): Sizes[] {
  const ladders = space.lengths.map((at) => {
    const most = Math.min(space.largest[at], REACH * space.nominal.values[at]);
    return LADDER.filter((length, rung) => rung === 0 || length <= most);
  });
  const [busiest] = busiestFirst(space, profiles);
  const samples = new Map<string, Sizes>();
  const nominal = space.lengths.map((at) => space.nominal.values[at]);
  const chosen = [corners(ladders), axes(ladders, nominal)].flatMap((points) => points.slice(0, count / 4));
  for (const lengths of [...chosen, ...spread(ladders, 2 * count)]) {
    const sizes = space.at(lengths);
    const instances = instancesAt(busiest, sizes);
    if (samples.size < count && instances > 0 && instances <= MOST_INSTANCES) samples.set(String(lengths), sizes);
  }
  return [...samples.values()];
}
