/**
 * The ranges that pieces take up along one loop: their order, their separation into disjoint ranges
 * (Quilleré, Rajopadhye and Wilde, "Generation of efficient nested loops from polyhedra", 2000), and their hull.
 */
import { stronglyConnectedComponents } from "../../support/graph/components.ts";
import type { Condition } from "./code.ts";
import { type Context, commonRows, eliminate, negations, RowSet, type Rows } from "./constraints.ts";
import { Form, loopVariable, type Variable } from "./form.ts";
import { restrict, type ScanPiece, shadowOf } from "./piece.ts";

export interface Range {
  /** Rows in which the loop's variable leads, outside any division. */
  readonly bounds: Rows;
  /** Rows on outer variables alone. */
  readonly outer: Rows;
}

/** Pieces that have no instance outside a range. */
export interface Span extends Range {
  readonly pieces: readonly ScanPiece[];
}

export function isLowerBound(row: Form): boolean {
  return row.terms[0].coefficient > 0;
}

export function rangeOf(shadow: Rows | undefined, loop: Variable): Range | undefined {
  if (shadow === undefined) return undefined;
  const { level } = loop;
  const bounds = shadow.filter((row) => row.level === level);
  const outer = shadow.filter((row) => row.level < level);
  if (bounds.every((row) => row.terms[0].variable.division === undefined)) return { bounds, outer };
  const affine = eliminate(bounds, level, (variable) => variable.division !== undefined);
  return rangeOf(affine?.concat(outer), loop);
}

/** One span for each distinct list of bounds. */
export function spansOf(
  pieces: readonly ScanPiece[],
  loop: Variable,
  rowsOfPiece = (piece: ScanPiece): Rows | undefined => shadowOf(piece, loop.level),
): Span[] {
  const spans: Span[] = [];
  for (const piece of pieces) {
    const range = rangeOf(rowsOfPiece(piece), loop);
    if (range === undefined) continue;
    const { bounds } = range;
    const at = spans.findIndex(
      (span) =>
        span.bounds.length === bounds.length && span.bounds.every((row) => bounds.some((own) => own.equals(row))),
    );
    if (at < 0) spans.push({ bounds, outer: range.outer, pieces: [piece] });
    else
      spans[at] = { bounds, outer: commonRows([spans[at].outer, range.outer]), pieces: [...spans[at].pieces, piece] };
  }
  return spans;
}

export function rowsOf({ bounds, outer }: Range): Rows {
  return outer.concat(bounds);
}

function plainlyEndsBefore(a: Range, b: Range): boolean {
  return a.bounds.some((end) => {
    const { key, constant } = end.negated();
    return !isLowerBound(end) && b.bounds.some((start) => start.key === key && start.constant < constant);
  });
}

/**
 * The spans in groups that can run one after the other, as small as their order allows.
 * `tied(a, b)` says whether `a` may have to run before `b` where they share a value.
 */
export function orderSpans(
  spans: readonly Span[],
  loop: Variable,
  context: Context,
  tied: (a: Span, b: Span) => boolean,
): (readonly Span[])[] {
  if (spans.length <= 1) return spans.length === 0 ? [] : [spans];
  const later = Form.of(loopVariable(loop.level + 1));
  const distance = later.plus(Form.of(loop), -1);
  const copies = spans.map(({ bounds, outer }) => outer.concat(bounds.map((row) => row.substituted(loop, later))));
  const successors = (span: Span): Span[] => {
    const inside = context.with(rowsOf(span));
    const follows = (other: Span, i: number): boolean => {
      if (plainlyEndsBefore(other, span)) return false;
      return (
        plainlyEndsBefore(span, other) || !inside.excludes([...copies[i], distance.shifted(tied(span, other) ? 0 : -1)])
      );
    };
    return spans.filter((other, i) => other !== span && follows(other, i));
  };
  // Starting from the last keeps unrelated spans in the order they came in.
  return stronglyConnectedComponents(spans.toReversed(), successors).map((group) =>
    spans.filter((span) => group.includes(span)),
  );
}

/** Without the bounds that others make needless. The only bound on its side cannot be one of those. */
function essentialBounds({ bounds, outer }: Range, context: Context): Rows {
  const lower = bounds.filter(isLowerBound);
  const upper = bounds.filter((row) => !isLowerBound(row));
  const inside = context.with(outer);
  const neededLower = lower.length > 1 ? inside.with(upper).gist(lower) : lower;
  return neededLower.concat(upper.length > 1 ? inside.with(neededLower).gist(upper) : upper);
}

/**
 * Spans with disjoint bounds, in each of which the same pieces are present throughout. Only bounds that a piece states
 * outright count. Those of its shadow merely say that an inner loop has iterations, and cause no guard.
 */
export function separate(pieces: readonly ScanPiece[], loop: Variable, context: Context): Span[] {
  const spans = spansOf(pieces, loop, ({ rows }) => rows);
  if (spans.length <= 1) return spans;
  const inside = context.with(commonRows(spans.map(({ outer }) => outer)));
  let regions: { readonly bounds: Rows; readonly members: readonly Span[] }[] = [];
  const subtract = (from: Rows, bounds: Rows): Rows[] => {
    const within = inside.with(from);
    if (within.excludes(bounds)) return [from];
    return negations(within.gist(bounds)).map((rows) => new RowSet(from.concat(rows)).rows);
  };
  for (const span of spans) {
    const own = essentialBounds(span, inside);
    let rest = [own];
    regions = regions.flatMap((region) => {
      if (inside.with(region.bounds).excludes(own)) return [region];
      rest = rest.flatMap((part) => subtract(part, region.bounds));
      const both = { bounds: new RowSet(region.bounds.concat(own)).rows, members: [...region.members, span] };
      return [both, ...subtract(region.bounds, own).map((bounds) => ({ bounds, members: region.members }))];
    });
    regions.push(...rest.map((bounds) => ({ bounds, members: [span] })));
  }
  return regions.flatMap(({ bounds, members }) => {
    const within = inside.with(bounds);
    const present = members.filter(({ outer }) => !within.excludes(outer));
    const parts = present.flatMap((span) => restrict(span.pieces, bounds));
    return parts.length === 0 ? [] : [{ bounds, outer: commonRows(present.map(({ outer }) => outer)), pieces: parts }];
  });
}

export interface Hull {
  readonly lower: Condition;
  readonly upper: Condition;
}

/** Bounds that cover all the ranges. Where none holds for all, or only a constant, each range adds a case. */
export function hullOf(all: readonly Range[], context: Context): Hull {
  // Ranges whose bounds differ only by constants, as shifted statements have, count as one.
  const loosest = {
    bounds: commonRows(all.map(({ bounds }) => bounds)),
    outer: commonRows(all.map(({ outer }) => outer)),
  };
  const areAlike = all.every(({ bounds }) => bounds.length === loosest.bounds.length);
  const inhabited = areAlike ? [loosest] : all.filter((range) => !context.excludes(rowsOf(range)));
  const ranges = inhabited.length === 0 ? all.slice(0, 1) : inhabited;
  const own = ranges.map((range) => essentialBounds(range, context));
  const insides = ranges.length === 1 ? [] : ranges.map((range) => context.with(rowsOf(range)));
  let common = own[0];
  if (ranges.length > 1) {
    const valid = own.flat().filter((row) => insides.every((inside) => inside.implies(row)));
    common = essentialBounds(
      { bounds: new RowSet(valid).rows, outer: commonRows(ranges.map(({ outer }) => outer)) },
      context,
    );
  }
  const side = (isOnSide: (row: Form) => boolean): Condition => {
    const rows = common.filter(isOnSide);
    if (ranges.length === 1 || rows.some(({ terms }) => terms.length > 1)) return { rows, cases: [] };
    const cases: Rows[] = [];
    for (const [i, { outer }] of ranges.entries()) {
      const covered = context.with(outer.concat(common));
      const tighter = own[i].filter((row) => isOnSide(row) && !covered.implies(row));
      if (tighter.length === 0) return { rows, cases: [] };
      cases.push(tighter);
    }
    // A case that lies within another adds nothing.
    const needed = new Set(cases.keys());
    for (const i of cases.keys()) {
      const inside = context.with(common.concat(cases[i]));
      if ([...needed].some((j) => j !== i && cases[j].every((row) => inside.implies(row)))) needed.delete(i);
    }
    return { rows, cases: cases.filter((_, i) => needed.has(i)) };
  };
  return { lower: side(isLowerBound), upper: side((row) => !isLowerBound(row)) };
}
