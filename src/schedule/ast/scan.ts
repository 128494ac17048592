/**
 * Generates the loops for one schedule dimension.
 *
 * A loop need only cover its pieces: each piece keeps its own rows, and whatever the loops have not enforced by the time
 * it reaches its call becomes a guard there. So rational shadows and loose hulls can cost time, but never correctness.
 */
import { abs, compare, type Int, mul } from "../../presburger/int.ts";
import { InputError } from "../../support/located-error.ts";
import type { BandMember, LoopType } from "../tree/nodes.ts";
import { type Code, guarded, hoistGuards, type Stride } from "./code.ts";
import { type Context, negations, RowSet, type Rows } from "./constraints.ts";
import { ceilOf, Form, floorOf, HIDDEN, loopVariable, type Variable } from "./form.ts";
import { bindLoop, restrict, type ScanPiece, substitute, withoutLoneDivision } from "./piece.ts";
import {
  type Hull,
  hullOf,
  isLowerBound,
  orderSpans,
  type Range,
  rowsOf,
  type Span,
  separate,
  spansOf,
} from "./spans.ts";
import { extractStride } from "./strides.ts";

/** A range that needs more copies than this stays a loop. */
export const MAX_UNROLLED_COPIES = 1024;

/** The ways in which points can be ordered, and so the cases that separating them takes, grow exponentially. */
const MAX_SEPARATED_POINTS = 3;

/** A schedule dimension, and what lies beneath it. */
export interface Dimension {
  readonly depth: number;
  readonly member: BandMember | undefined;
  readonly loopType: LoopType | undefined;
  /** Whether, at equal values of this dimension, what lies beneath may put an instance of `a` before one of `b`. */
  mayPrecede(a: ScanPiece, b: ScanPiece): boolean;
  /** The code for pieces that share a value of this dimension. */
  beneath(pieces: readonly ScanPiece[], context: Context): Code[];
}

const UNIT_STRIDE: Stride = { step: 1, offset: Form.integer(0) };

/** The value at which a bound is just met. */
export function boundValue(row: Form): Form {
  const { variable, coefficient } = row.terms[0];
  const rest = row.without(variable);
  return coefficient > 0 ? ceilOf(rest.negated(), coefficient) : floorOf(rest, abs(coefficient));
}

function piecesOf(spans: readonly Span[]): readonly ScanPiece[] {
  return spans.length === 1 ? spans[0].pieces : spans.flatMap(({ pieces }) => pieces);
}

class Scanner {
  private readonly loop: Variable;

  constructor(
    private readonly dimension: Dimension,
    private readonly context: Context,
  ) {
    this.loop = loopVariable(dimension.depth);
  }

  /** For pieces in which the loop's variable is already bound. */
  scan(pieces: readonly ScanPiece[], stride = UNIT_STRIDE, loopType = this.dimension.loopType): Code[] {
    const { dimension, loop } = this;
    const mayPrecede = (a: ScanPiece, b: ScanPiece): boolean => {
      const order = compare(a.time[loop.level].constant, b.time[loop.level].constant);
      return order === 0 ? dimension.mayPrecede(a, b) : order < 0;
    };
    const tied = (a: Span, b: Span): boolean => a.pieces.some((x) => b.pieces.some((y) => mayPrecede(x, y)));
    const groups = orderSpans(spansOf(pieces, loop), loop, this.context, tied);
    return groups.flatMap((group) => this.scanGroup(group, stride, loopType));
  }

  /** For pieces whose values differ only by constants. */
  inTurn(pieces: readonly ScanPiece[], context: Context): Code[] {
    const { dimension } = this;
    const offsets = [...new Set(pieces.map(({ time }) => time[dimension.depth].constant))];
    if (offsets.length === 1) return dimension.beneath(pieces, context);
    const at = (offset: Int): ScanPiece[] => pieces.filter(({ time }) => time[dimension.depth].constant === offset);
    return offsets.sort(compare).flatMap((offset) => dimension.beneath(at(offset), context));
  }

  private scanGroup(spans: readonly Span[], stride: Stride, loopType: LoopType | undefined): Code[] {
    const { loop, context } = this;
    const finer = extractStride(piecesOf(spans), loop, spans.reduce(earlier).pieces[0]);
    if (finer) {
      const step = mul(stride.step, finer.stride.step);
      const offset = stride.offset.plus(finer.stride.offset, stride.step);
      return this.scan(finer.pieces, { step, offset }, loopType);
    }
    // One loop across scattered points would mostly run through the gaps between them.
    const areFewPoints = loopType === undefined && spans.length <= MAX_SEPARATED_POINTS && spans.every(isPoint);
    if (spans.length > 1 && (loopType === "separate" || areFewPoints)) {
      const groups = orderSpans(separate(piecesOf(spans), loop, context), loop, context, () => false);
      return groups.flatMap((group) => this.scan(piecesOf(group), stride, "atomic"));
    }
    const hull = hullOf(spans, context);
    return (loopType === "unroll" && this.unrolled(spans, hull)) || this.covered(spans, hull, stride);
  }

  private at(spans: readonly Span[], value: Form, context: Context): Code[] {
    return this.inTurn(substitute(piecesOf(spans), this.loop, value), context);
  }

  /** Whether every instance lies within `count` values of the bound. */
  private staysWithin(ranges: readonly Range[], bound: Form, count: number): boolean {
    const beyond = bound.shifted(mul(abs(bound.terms[0].coefficient), -count));
    return ranges.every((range) => {
      const opposite = range.bounds.length === 2 ? new RowSet(range.bounds).slack(beyond) : undefined;
      return opposite === undefined ? this.context.excludes([...rowsOf(range), beyond]) : opposite < 0;
    });
  }

  private unrolled(spans: readonly Span[], hull: Hull): Code[] | undefined {
    let start: Form | undefined;
    let copies = MAX_UNROLLED_COPIES + 1;
    for (const bound of hull.lower.rows) {
      if (!this.staysWithin(spans, bound, copies - 1)) continue;
      start = boundValue(bound);
      copies--;
      for (let tooFew = 0; tooFew + 1 < copies; ) {
        const probe = Math.min(2 * tooFew + 1, (tooFew + copies) >> 1);
        if (this.staysWithin(spans, bound, probe)) copies = probe;
        else tooFew = probe;
      }
    }
    const first = start;
    return first && Array.from({ length: copies }, (_, i) => this.at(spans, first.shifted(i), this.context)).flat();
  }

  private onlyValue(spans: readonly Span[], { lower, upper }: Hull): Form | undefined {
    const sole = lower.rows.length === 1 && upper.rows.length === 1;
    const candidates = lower.rows.concat(upper.rows).sort((a, b) => cost(a) - cost(b));
    const bound = candidates.slice(0, sole ? 1 : undefined).find((row) => this.staysWithin(spans, row, 1));
    return bound && boundValue(bound);
  }

  /** Remembering the bounds that were dropped as implied saves proving that again at each call. */
  private knownWithin(spans: readonly Span[], { lower, upper }: Hull): Rows {
    const isExact = spans.length === 1 && spans[0].outer.every((row) => this.context.plainlyImplies(row));
    return isExact ? spans[0].bounds : lower.rows.concat(upper.rows);
  }

  /** In place of a loop with at most one iteration, the test of its bounds: it keeps idle loops below from running. */
  private once(spans: readonly Span[], hull: Hull, value: Form): Code[] {
    const atValue = (row: Form): Form => row.substituted(this.loop, value).tightened();
    const tests = new RowSet(hull.lower.rows.concat(hull.upper.rows).map(atValue).map(withoutLoneDivision));
    const known = this.knownWithin(spans, hull).map(atValue);
    if (tests.contradictory) return [];
    return guarded(this.context, tests.rows, (inside) => this.at(spans, value, inside.with(known)));
  }

  /** One loop over all the spans, or none if it would run at most once. */
  private covered(spans: readonly Span[], hull: Hull, stride: Stride): Code[] {
    const value = this.onlyValue(spans, hull);
    const { lower, upper } = hull;
    if (value) return this.once(spans, hull, value);
    if (lower.rows.length + lower.cases.length === 0) return this.withoutStart(spans, stride);
    const body = this.inTurn(piecesOf(spans), this.context.with(this.knownWithin(spans, hull)));
    return hoistGuards({
      kind: "loop",
      variable: this.loop,
      stride,
      lower,
      upper,
      member: this.dimension.member,
      body,
    });
  }

  /** Only an empty piece may lack a lower bound. */
  private withoutStart(spans: readonly Span[], stride: Stride): Code[] {
    const pieces = piecesOf(spans);
    const present = pieces.filter(({ rows }) => this.context.admits(rows));
    const endless = spansOf(present, this.loop).find(({ bounds }) => !bounds.some(isLowerBound));
    if (endless === undefined) return this.scan(present, stride, "atomic");
    const { name = "[]" } = endless.pieces[0].statement;
    throw new InputError(`${name} has no first instance: dimension ${this.dimension.depth} has no lower bound`);
  }
}

/** Orders bounds by how plain their values are. */
function cost(bound: Form): number {
  return bound.terms.length + (abs(bound.terms[0].coefficient) === 1 ? 0 : 100);
}

/** The one that plainly starts sooner, or else the first. */
function earlier(a: Span, b: Span): Span {
  const startsSooner = (row: Form): boolean =>
    a.bounds.some((own) => own.key === row.key && own.constant < row.constant);
  return b.bounds.filter(isLowerBound).some(startsSooner) ? b : a;
}

function isPoint({ bounds }: Range): boolean {
  const set = new RowSet(bounds);
  return bounds.some((row) => set.slack(row) === 0);
}

/** The code for pieces whose `time` ends with their value along `dimension`. */
export function scanDimension(pieces: readonly ScanPiece[], context: Context, dimension: Dimension): Code[] {
  if (pieces.length === 0) return [];
  const { depth } = dimension;
  const scanner = new Scanner(dimension, context);
  const first = pieces[0].time[depth];
  if (first.level !== HIDDEN && pieces.every(({ time }) => time[depth].key === first.key)) {
    return scanner.inTurn(pieces, context);
  }
  return scanner.scan(pieces.flatMap((piece) => bindLoop(piece, loopVariable(depth))));
}

/** Like `scanDimension`, with the values in the hull of `ranges` scanned on their own, as `isolated`. */
export function scanIsolating(
  pieces: readonly ScanPiece[],
  context: Context,
  dimension: Dimension,
  ranges: readonly Range[],
  isolated: Dimension,
): Code[] {
  const bound = pieces.flatMap((piece) => bindLoop(piece, loopVariable(dimension.depth)));
  const part = (cases: readonly Rows[], as: Dimension): Code[] => {
    const parts = cases.flatMap((rows) => restrict(bound, rows));
    return new Scanner(as, context).scan(parts.filter(({ rows }) => !context.excludes(rows)));
  };
  const { lower, upper } = hullOf(ranges, context);
  const holdsThroughout = (row: Form): boolean => ranges.every((range) => context.with(rowsOf(range)).implies(row));
  const outer = new RowSet(ranges.flatMap((range) => range.outer)).rows.filter(holdsThroughout);
  const rest = context.with(lower.rows.concat(upper.rows)).gist(outer).concat(upper.rows);
  const after = negations(rest).map((rows) => lower.rows.concat(rows));
  return [
    ...part(negations(lower.rows), dimension),
    ...part([lower.rows.concat(rest)], isolated),
    ...part(after, dimension),
  ];
}
