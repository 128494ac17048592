/** The sizes that a nest may be called with. Few are known when compiling, so plans are first made for nominal ones. */
import { sequence, variableRow } from "../presburger/row.ts";
import type { Scop, Statement } from "../scop/model.ts";
import { accessesMemory } from "../scop/operations.ts";
import { type Piece, wholeStatements } from "./piece.ts";
import { type Profile, profileStatements } from "./profile.ts";
import { isConstantBound, LARGEST_TELLING_BOUND, rangeOf, type Sizes, type TripBound } from "./trip-counts.ts";

/** Extents by the number of long loops that index the data: large enough that the data overflows the caches. */
const NOMINAL_EXTENTS = [1, 1_000_000, 2000, 1000, 128, 64];
/** These three are typical of the stencils, filters and convolutions among the benchmarks. */
const NOMINAL_TIME_STEPS = 100;
const NOMINAL_TAPS = 16;
const NOMINAL_TAPS_PER_SIDE = 5;
/** Features, coordinates and channels mostly number between 2 and 100. */
const SHORT_EXTENT = 16;
/** For a parameter that is neither a length nor a stride. */
const OTHER_VALUE = 1000;

function lengthsIn({ row }: TripBound): number[] {
  return sequence(0, row.length - 1).filter((at) => row[at + 1] > 0);
}

/** A likely number of iterations for each loop of a statement, from the part that it plays in the accesses. */
function likelyExtents({ loops }: Statement, { operations, bounds }: Profile): number[] {
  const counters = sequence(0, loops.length);
  const addresses = operations.flatMap(({ address }) => address ?? []);
  const written = operations.flatMap(({ operation, address }) => (operation.kind === "store" && address) || []);
  const isTime = (c: number): boolean => addresses.every(({ strides }) => strides[c] === 0);
  // A counter that slides a window along another counter's dimension, as in `in[x + tap]`.
  const slidesWith = (c: number, other: number): boolean =>
    other !== c && addresses.some(({ strides }) => [1, 2].includes(Math.abs(strides[other] / strides[c])));
  const isSummedOver = (c: number): boolean =>
    bounds[c].some(({ isTriangular }) => !isTriangular) &&
    written.every(({ strides }) => strides[c] === 0) &&
    counters.some((other) => slidesWith(c, other) && written.some(({ strides }) => strides[other] !== 0));
  // Its length is what the other's is short by, as in `x <= width - size` and `tap < size`.
  const shortens = (c: number): boolean =>
    counters.some(
      (other) =>
        slidesWith(c, other) &&
        bounds[other].some(({ row }) => bounds[c].flatMap(lengthsIn).some((at) => row[at + 1] < 0)),
    );
  const open = counters.filter(
    (c) => !bounds[c].some((bound) => isConstantBound(bound) && bound.row[0] <= NOMINAL_TAPS),
  );
  const taps = open.filter(open.some(shortens) ? shortens : isSummedOver);
  const long = open.filter((c) => !isTime(c) && !taps.includes(c)).length;
  const rank = Math.min(long + (long > 2 ? Math.floor(taps.length / 2) : 0), NOMINAL_EXTENTS.length - 1);
  return counters.map((c) => {
    if (taps.includes(c)) return taps.length > 1 ? NOMINAL_TAPS_PER_SIDE : NOMINAL_TAPS;
    return isTime(c) ? NOMINAL_TIME_STEPS : NOMINAL_EXTENTS[Math.max(rank, 1)];
  });
}

/** The value of its parameters at which a loop has about `extent` iterations, or covers that many in its strides. */
function valueFor({ row }: TripBound, extent: number): number {
  const slope = row.slice(1).reduce((sum, entry) => sum + Math.max(entry, 0), 0);
  return Math.max(1, Math.round((extent - row[0] / Math.min(slope, 1)) / Math.max(slope, 1)));
}

export class SizeSpace {
  readonly nominal: Sizes;
  /** The parameters that say how long loops are, those of the busiest statement first. */
  readonly lengths: readonly number[];
  /** For each parameter, the most that it can be. */
  readonly largest: readonly number[];
  /** The parameters that say only how far an innermost loop steps, as BLAS's `incx` does. They are mostly 1. */
  private readonly increments: readonly number[];
  /** The lengths of the deepest statement's innermost loop, unless they are known or other loops of it share them. */
  private readonly innermost: readonly number[];
  /** For a parameter that is only the stride of some rows, the bounds of the loop that runs along them. */
  private readonly rows = new Map<number, readonly TripBound[]>();

  /** `typical` gives the parameters' values in real calls, where someone knows them. */
  constructor(
    scop: Scop,
    profiles: readonly Profile[],
    private readonly typical?: readonly (number | undefined)[],
  ) {
    const { context, parameters, statements } = scop;
    this.largest = parameters.map((_, at) => {
      const most = context.involves(at) ? context.maximum(variableRow(parameters.length, at)) : undefined;
      return typeof most === "number" && most < LARGEST_TELLING_BOUND ? most : Number.POSITIVE_INFINITY;
    });
    const values = new Map<number, number>();
    const deepestFirst = sequence(0, statements.length).sort(
      (a, b) => statements[b].loops.length - statements[a].loops.length,
    );
    for (const at of deepestFirst) {
      const extents = likelyExtents(statements[at], profiles[at]);
      for (const [c, ofLoop] of profiles[at].bounds.entries())
        for (const bound of ofLoop)
          for (const length of lengthsIn(bound).filter((length) => !values.has(length)))
            values.set(
              length,
              Math.min(this.largest[length], Math.max(1, typical?.[length] ?? valueFor(bound, extents[c]))),
            );
    }
    this.lengths = [...values.keys()];
    const [last = [], ...outer] = (profiles[deepestFirst[0]]?.bounds ?? [])
      .map((ofLoop) => ofLoop.flatMap(lengthsIn))
      .reverse();
    this.innermost = outer.length > 0 ? last.filter((at) => !typical?.[at] && !outer.flat().includes(at)) : [];
    for (const at of deepestFirst) this.findRows(profiles[at], parameters.length);
    const strides = statements.flatMap(({ operations, loops }) =>
      operations
        .filter(accessesMemory)
        .flatMap(({ access }) => access.offset.map(({ variables }) => variables))
        .filter((factors) => factors.length === 2 && factors[1] === parameters.length + loops.length - 1)
        .flatMap(([stride]) => (stride < parameters.length ? stride : [])),
    );
    this.increments = [...new Set(strides)].filter((at) => !this.lengths.includes(at) && !this.rows.has(at));
    this.nominal = this.at([...values.values()]);
  }

  private findRows({ operations, bounds }: Profile, parameters: number): void {
    for (const { operation, address } of operations) {
      const along = address?.strides.findIndex((stride) => Math.abs(stride) === address.size) ?? -1;
      if (!accessesMemory(operation) || along < 0) continue;
      for (const { variables } of operation.access.offset) {
        const [stride, counter] = variables;
        const isOnlyStride = stride < parameters && !this.lengths.includes(stride) && !this.rows.has(stride);
        if (variables.length === 2 && counter >= parameters && isOnlyStride) this.rows.set(stride, bounds[along]);
      }
    }
  }

  /** A call in which the work around the innermost loop counts, as it never does at the nominal sizes. */
  withShortInnermost({ values }: Sizes): Sizes | undefined {
    if (!this.innermost.some((at) => values[at] > SHORT_EXTENT)) return undefined;
    return this.at(
      this.lengths.map((at) => (this.innermost.includes(at) ? Math.min(values[at], SHORT_EXTENT) : values[at])),
    );
  }

  /** The sizes with these values for `lengths`. Rows are taken to follow each other without a gap. */
  at(lengths: readonly number[], density = 0.5): Sizes {
    const values = this.largest.map(
      (_, at) =>
        lengths[this.lengths.indexOf(at)] ?? this.typical?.[at] ?? (this.increments.includes(at) ? 1 : OTHER_VALUE),
    );
    const sizes = { values, density };
    for (const [stride, bounds] of this.rows) values[stride] = Math.max(1, rangeOf(bounds)(sizes));
    return sizes;
  }
}

/** A piece for each statement, at the nominal sizes. */
export function nominalPieces(scop: Scop): Piece[] {
  const profiles = profileStatements(scop);
  return wholeStatements(scop, profiles, new SizeSpace(scop, profiles).nominal);
}
