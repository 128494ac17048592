/** The entries of a table of row pointers that the run-time check goes through: only such as it is safe to read. */
import { EVERYWHERE, project, simplify, without } from "../algebra/sets.ts";
import { type Conjunction, conjunctionKey, PARAMETER_LIMIT } from "../algebra/symbols.ts";
import { equal, magnitude, modulo, negate, plus, uniqueBy } from "../algebra/terms.ts";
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
import { recordIndex } from "./arrays.ts";
import type { AccessSite } from "./sites.ts";

/** `count` pointers, `stride` bytes apart, from `start` bytes after the base or after each pointer of the level above. */
export interface TableLevel {
  readonly start: Polynomial;
  readonly count: Polynomial;
  readonly stride: bigint;
}

interface IndexRange {
  readonly first: Polynomial;
  readonly last: Polynomial;
}

/** A range of indices for each level, all of whose combinations are reached if `when` holds. */
interface Box {
  readonly ranges: readonly IndexRange[];
  readonly when: Conjunction;
}

/** The loads that lead to a row, outermost first. */
type Path = readonly AccessSite[];

const lastOf = (path: Path): AccessSite => path[path.length - 1];

/** Whether a path is followed whatever the data, by these loads or by others of the same entries. */
function isCertain({ extent, domains }: Context, path: Path, paths: readonly Path[]): boolean {
  const block = domains.affineDominator(lastOf(path).instruction.block);
  const twins = paths
    .filter((other) => other.every(({ offset }, at) => equal(offset, path[at].offset)))
    .map((other) => lastOf(other).instruction.block);
  return twins.some((twin) => extent.dominates(twin, block)) || leadsTo(extent, block, new Set(twins));
}

function boxOf({ symbols }: Context, indices: readonly Polynomial[], domain: Conjunction): Box | undefined {
  const ids = indices.map(() => symbols.define({ kind: "placeholder" }));
  const gaps = indices.map((index, at) => subtract(variable(ids[at]), index));
  const { shadow, exact } = project([...domain, ...gaps, ...gaps.map(negate)], symbols.countersIn(...domain));
  const levelsIn = (constraint: Polynomial): number => ids.filter((id) => involves(constraint, id)).length;
  if (!exact || shadow.some((constraint) => levelsIn(constraint) > 1)) return undefined;
  const limits = (id: number, sign: bigint): Polynomial[] =>
    shadow.flatMap((constraint) => {
      const slope = asConstant(stride(constraint, id)) ?? 0n;
      const room = symbols.replace(constraint, id, ZERO);
      return slope * sign > 0n ? [scale(symbols.division("quotient", room, constant(magnitude(slope))), -sign)] : [];
    });
  const ranges = ids.map((id) => ({
    first: symbols.extreme("max", limits(id, 1n)),
    last: symbols.extreme("min", limits(id, -1n)),
  }));
  const when = shadow.filter((constraint) => levelsIn(constraint) === 0);
  return { ranges, when: simplify([...when, ...ranges.map(({ first, last }) => subtract(last, first))]) };
}

/** In a table of one level, all entries between two that are read can be read too. */
function hullOf({ symbols }: Context, boxes: readonly Box[]): Box {
  const end = (side: keyof IndexRange, none: bigint): Polynomial[] =>
    boxes.map(({ ranges: [range], when }) => {
      const otherwise = without(EVERYWHERE, [when]).map((piece) => ({ when: piece, value: constant(none) }));
      return symbols.piecewise([{ when, value: range[side] }, ...otherwise]);
    });
  const first = symbols.extreme("min", end("first", PARAMETER_LIMIT));
  const last = symbols.extreme("max", end("last", -PARAMETER_LIMIT));
  return { ranges: [{ first, last }], when: [subtract(last, first)] };
}

/** The entries are those that are certainly read. All other paths are assumed to stay among them. */
export function levelsOf(context: Context, paths: readonly Path[], strides: readonly bigint[]): TableLevel[] {
  const { domains, assumptions } = context;
  const { instruction } = lastOf(paths[0]);
  const indicesOf = (path: Path): Polynomial[] => path.map(({ offset }, at) => recordIndex(offset, strides[at]));
  const certain = paths.filter((path) => isCertain(context, path, paths));
  if (certain.length === 0) throw new Rejection("conditional-load", instruction);
  const found = certain.flatMap((path) =>
    domains
      .of(domains.affineDominator(lastOf(path).instruction.block))
      .map((piece) => ({ path, box: boxOf(context, indicesOf(path), piece) })),
  );
  const keyOf = ({ ranges, when }: Box): string =>
    `${ranges.flatMap(({ first, last }) => [first, last].map(polynomialKey))} if ${conjunctionKey(when)}`;
  const all = uniqueBy(
    found.flatMap(({ box }) => box ?? []),
    keyOf,
  );
  if (all.length === 0) throw new Rejection("unbounded-index", instruction, "a table of rows");
  const boxes = strides.length === 1 ? all : all.slice(0, 1);
  const { ranges, when } = boxes.length === 1 ? boxes[0] : hullOf(context, boxes);
  assumptions.assume("entered", when, instruction);
  const isTaken = (box: Box | undefined): boolean =>
    box !== undefined && boxes.some((own) => keyOf(own) === keyOf(box));
  for (const path of paths) {
    if (certain.includes(path) && found.every((own) => own.path !== path || isTaken(own.box))) continue;
    const isWithin = indicesOf(path).flatMap((index, at) => [
      subtract(index, ranges[at].first),
      subtract(ranges[at].last, index),
    ]);
    const { domain, instruction: load } = lastOf(path);
    if (!assumptions.tryAssume("entered", isWithin, domain, load))
      throw new Rejection(certain.includes(path) ? "unbounded-index" : "conditional-load", load, "a table of rows");
  }
  return ranges.map(({ first, last }, at) => ({
    start: plus(scale(first, strides[at]), modulo(constantTerm(paths[0][at].offset), strides[at])),
    count: plus(subtract(last, first), 1),
    stride: strides[at],
  }));
}
