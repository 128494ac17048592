/** The pairs of arrays that must not overlap, with the exact bytes that each covers. */
import { isFunctionLocal, isIdentifiedObject, underlyingObject } from "../../analysis/index.ts";
import type { Value } from "../../ir/index.ts";
import { rangeOf } from "../algebra/intervals.ts";
import { EVERYWHERE, project, simplify, without } from "../algebra/sets.ts";
import { type Conjunction, conjunctionKey, PARAMETER_LIMIT } from "../algebra/symbols.ts";
import { equal, magnitude, negate, plus, uniqueBy } from "../algebra/terms.ts";
import {
  asConstant,
  constant,
  constantTerm,
  involves,
  type Polynomial,
  polynomialKey,
  scale,
  stride,
  subtract,
  variable,
  ZERO,
} from "../polynomial.ts";
import { Rejection } from "../reasons.ts";
import type { Context } from "../values/context.ts";
import { leadsTo } from "../values/invariants.ts";
import { type Arrays, type Group, recordIndex } from "./arrays.ts";
import type { Site } from "./sites.ts";

/** The bytes from `low` up to `high` after a pointer, or after each pointer in a table. */
export interface Span {
  readonly base: Value;
  readonly low: Polynomial;
  readonly high: Polynomial;
  /** The table has `count` pointers, `stride` bytes apart, from `start` bytes after the base. */
  readonly rows?: { readonly start: Polynomial; readonly count: Polynomial; readonly stride: bigint };
}

/** With the same span twice, its rows must not overlap each other. */
export interface Separation {
  readonly written: Span;
  readonly other: Span;
  /** Whether the two may instead have the very same base. */
  readonly mayCoincide: boolean;
  /** Whether a store to `written` could change a size or a pointer in `other` on which the check relies. */
  readonly protects?: boolean;
}

/** A separation, with the arrays that it is about. */
export interface Pair {
  readonly separation: Separation;
  readonly written: Group;
  readonly other: Group;
}

function areDistinctObjects(a: Group, b: Group): boolean {
  if (a.rowStride !== undefined || b.rowStride !== undefined) return false;
  const [x, y] = [underlyingObject(a.base), underlyingObject(b.base)];
  if (x === y) return false;
  const excludes = (own: Value, other: Value): boolean =>
    (isFunctionLocal(own) && other.kind === "argument") || (own.kind === "global" && own.isConstant);
  return (isIdentifiedObject(x) && isIdentifiedObject(y)) || excludes(x, y) || excludes(y, x);
}

export class Separations {
  readonly pairs: readonly Pair[];
  private readonly spans = new Map<Group, Span>();
  private readonly parts = new Map<string, Separation>();

  constructor(
    private readonly context: Context,
    private readonly arrays: Arrays,
    mayCoincide: (written: Group, read: Group) => boolean,
  ) {
    this.pairs = this.find(mayCoincide);
  }

  /** The separation of just some stores of a pair from some of its loads. Rows are always taken whole. */
  part({ separation, written, other }: Pair, stores: readonly Site[], loads: readonly Site[]): Separation {
    const { symbols } = this.context;
    const narrowed = (group: Group, sites: readonly Site[]): Group =>
      group.rowStride !== undefined || sites.length === group.sites.length ? group : { ...group, sites };
    const [a, b] = [narrowed(written, stores), narrowed(other, loads)];
    if (a === written && b === other) return separation;
    const key = [a, b].map(({ sites }) => sites.map((site) => symbols.idOf(site))).join(" ");
    const part = this.parts.get(key) ?? { written: this.span(a), other: this.span(b), mayCoincide: false };
    this.parts.set(key, part);
    return part;
  }

  private find(mayCoincide: (written: Group, read: Group) => boolean): Pair[] {
    const { symbols } = this.context;
    const groups = this.arrays.groups.filter(
      (group) => group.local === undefined && group.sites.some(({ domain }) => domain.length > 0),
    );
    const found: Pair[] = [];
    for (const [at, written] of groups.entries()) {
      if (!written.isWritten) continue;
      // Subscripts tell addresses apart only if the offsets do not wrap around, which finding the span sees to.
      if (written.sites.every(({ offset }) => !symbols.hasData(offset))) this.span(written);
      for (const [position, other] of groups.entries()) {
        const isOwn = other === written && written.rowStride === undefined;
        if (isOwn || (other.isWritten && position < at) || areDistinctObjects(written, other)) continue;
        const [a, b] = [this.span(written), this.span(other)];
        const isBefore = (first: Span, second: Span): boolean =>
          rangeOf(symbols, subtract(second.low, first.high)).low >= 0n;
        if (a.base === b.base && !a.rows && !b.rows && (isBefore(a, b) || isBefore(b, a))) continue;
        found.push({ separation: { written: a, other: b, mayCoincide: mayCoincide(written, other) }, written, other });
      }
    }
    return found;
  }

  private span(group: Group): Span {
    const known = this.spans.get(group);
    if (known !== undefined) return known;
    const { bounds, assumptions, names, layout } = this.context;
    const reaches = group.sites.flatMap((site) => this.arrays.reaches(site).map((reach) => ({ ...reach, site })));
    const ends = reaches.map(({ offset, domain, site }) => {
      const [low, high] = [
        bounds.lower(offset, domain, site.guarantees),
        bounds.upper(plus(offset, site.size), domain, site.guarantees),
      ];
      if (low === undefined || high === undefined)
        throw new Rejection("unbounded-index", site.instruction, names.of(group.base) ?? "an array");
      return { low, high };
    });
    const { instruction } = group.sites[group.sites.length - 1];
    const [low, high] = [
      bounds.combine(
        "min",
        ends.map(({ low }) => low),
      ),
      bounds.combine(
        "max",
        ends.map(({ high }) => high),
      ),
    ].map((bound) => {
      assumptions.assume("sizes", bound?.assuming ?? [], instruction);
      return bound?.value ?? ZERO;
    });
    const half = 1n << BigInt(Math.min(layout.pointerBits(), 60) - 1);
    if (group.isWritten) assumptions.assume("sizes", [plus(subtract(low, high), half)], instruction);
    const span = {
      base: group.base,
      low,
      high,
      ...(group.rowStride === undefined ? {} : { rows: this.rowsOf(group, group.rowStride) }),
    };
    this.spans.set(group, span);
    return span;
  }

  /** From the first entry of the table that is certainly read to the last, so that the check can read all between. */
  private rowsOf(group: Group, rowStride: bigint): NonNullable<Span["rows"]> {
    const { symbols, assumptions } = this.context;
    const entries = [...new Set(group.sites.map((site) => this.arrays.tableEntry(site)))];
    const all = entries.flatMap((entry) =>
      this.certainDomain(entry, entries).map((piece) => this.indexRange(entry, piece, rowStride)),
    );
    const ranges = uniqueBy(
      all,
      ({ first, last, when }) => `${polynomialKey(first)} to ${polynomialKey(last)} if ${conjunctionKey(when)}`,
    );
    const end = (side: "first" | "last", none: bigint): Polynomial[] =>
      ranges.map((range) => {
        const when = simplify([...range.when, subtract(range.last, range.first)]);
        const otherwise =
          ranges.length === 1
            ? []
            : without(EVERYWHERE, [when]).map((piece) => ({ when: piece, value: constant(none) }));
        if (ranges.length === 1) assumptions.assume("entered", when, entries[0].instruction);
        return symbols.piecewise([{ when, value: range[side] }, ...otherwise]);
      });
    const [first, last] = [
      symbols.extreme("min", end("first", PARAMETER_LIMIT)),
      symbols.extreme("max", end("last", -PARAMETER_LIMIT)),
    ];
    assumptions.assume("entered", [subtract(last, first)], entries[0].instruction);
    const { offset } = entries[0];
    const field = constantTerm(offset) - constantTerm(recordIndex(offset, rowStride)) * rowStride;
    return { start: plus(scale(first, rowStride), field), count: plus(subtract(last, first), 1), stride: rowStride };
  }

  /** Where an entry is read whatever the data, by this load or by another of the same entry. */
  private certainDomain(entry: Site, entries: readonly Site[]): readonly Conjunction[] {
    const { extent, domains } = this.context;
    const block = domains.affineDominator(entry.instruction.block);
    const twins = entries
      .filter(({ offset }) => equal(offset, entry.offset))
      .map(({ instruction }) => instruction.block);
    if (!twins.some((twin) => extent.dominates(twin, block)) && !leadsTo(extent, block, new Set(twins)))
      throw new Rejection("conditional-load", entry.instruction);
    return domains.of(block);
  }

  private indexRange(
    entry: Site,
    domain: Conjunction,
    rowStride: bigint,
  ): { first: Polynomial; last: Polynomial; when: Conjunction } {
    const { symbols } = this.context;
    const index = symbols.define({ kind: "placeholder" });
    const gap = subtract(variable(index), recordIndex(entry.offset, rowStride));
    const { shadow, exact } = project([...domain, gap, negate(gap)], symbols.countersIn(...domain));
    if (!exact) throw new Rejection("unbounded-index", entry.instruction, "a table of rows");
    const limits = (sign: bigint): Polynomial[] =>
      shadow.flatMap((constraint) => {
        const slope = asConstant(stride(constraint, index)) ?? 0n;
        const room = symbols.replace(constraint, index, ZERO);
        return slope * sign > 0n ? [scale(symbols.division("quotient", room, constant(magnitude(slope))), -sign)] : [];
      });
    const when = shadow.filter((constraint) => !involves(constraint, index));
    return { first: symbols.extreme("max", limits(1n)), last: symbols.extreme("min", limits(-1n)), when };
  }
}
