/** The pairs of arrays that must not overlap, with the exact bytes that each covers. */
import {
  isCaptured,
  isFunctionLocal,
  isIdentifiedObject,
  sizeOfGlobal,
  tagsMayAlias,
  underlyingObject,
} from "../../analysis/index.ts";
import { isOpcode, type MDNode, type Value } from "../../ir/index.ts";
import { isWrittenBy } from "../../target/front-ends.ts";
import { rangeOf } from "../algebra/intervals.ts";
import { plus } from "../algebra/terms.ts";
import { constant, type Polynomial, subtract, ZERO } from "../polynomial.ts";
import { Rejection } from "../reasons.ts";
import type { Context } from "../values/context.ts";
import type { Arrays, Group } from "./arrays.ts";
import type { AccessSite } from "./sites.ts";
import { levelsOf, type TableLevel } from "./tables.ts";

/** The bytes from `low` up to `high` after a pointer, or after each pointer in a table. */
export interface ByteRange {
  readonly base: Value;
  readonly low: Polynomial;
  readonly high: Polynomial;
  /** The levels of the table, outermost first. */
  readonly rows?: readonly TableLevel[];
}

/** With the same span twice, its rows must not overlap each other. */
export interface Separation {
  readonly written: ByteRange;
  readonly other: ByteRange;
  /** Whether the two may instead have the very same base. */
  readonly mayCoincide: boolean;
  /** Whether a store to `written` could change a size or a pointer in `other` on which the check relies. */
  readonly protects?: boolean;
}

/** A separation, with the arrays that it is about. */
export interface AliasPair {
  readonly separation: Separation;
  readonly written: Group;
  readonly other: Group;
}

/** In bytes. */
const SMALL_TABLE = 4096;

function areDistinctObjects(a: Group, b: Group): boolean {
  const [x, y] = [underlyingObject(a.base), underlyingObject(b.base)];
  if (x === y) return false;
  // No table can point to a local array whose address is never stored.
  const isHidden = ({ rowStrides }: Group, object: Value): boolean =>
    rowStrides === undefined && isOpcode(object, "alloca") && !isCaptured(object);
  if (a.rowStrides !== undefined || b.rowStrides !== undefined) return isHidden(a, x) || isHidden(b, y);
  const excludes = (own: Value, other: Value): boolean =>
    (isFunctionLocal(own) && other.kind === "argument") || (own.kind === "global" && own.isConstant);
  return (isIdentifiedObject(x) && isIdentifiedObject(y)) || excludes(x, y) || excludes(y, x);
}

export class Separations {
  readonly pairs: readonly AliasPair[];
  private readonly spans = new Map<Group, ByteRange>();
  private readonly parts = new Map<string, Separation>();

  constructor(
    private readonly context: Context,
    readonly arrays: Arrays,
    mayCoincide: (written: Group, read: Group) => boolean,
  ) {
    this.pairs = this.find(mayCoincide);
  }

  /** The separation of just some stores of a pair from some of its loads. Rows are always taken whole. */
  part(
    { separation, written, other }: AliasPair,
    stores: readonly AccessSite[],
    loads: readonly AccessSite[],
  ): Separation {
    const { symbols } = this.context;
    const narrowed = (group: Group, sites: readonly AccessSite[]): Group =>
      group.rowStrides !== undefined || sites.length === group.sites.length ? group : { ...group, sites };
    const [a, b] = [narrowed(written, stores), narrowed(other, loads)];
    if (a === written && b === other) return separation;
    const key = [a, b].map(({ sites }) => sites.map((site) => symbols.idOf(site))).join(" ");
    const part = this.parts.get(key) ?? { written: this.span(a), other: this.span(b), mayCoincide: false };
    this.parts.set(key, part);
    return part;
  }

  private find(mayCoincide: (written: Group, read: Group) => boolean): AliasPair[] {
    const { symbols } = this.context;
    const groups = this.arrays.groups.filter(
      (group) => group.local === undefined && group.sites.some(({ domain }) => domain.length > 0),
    );
    const scattered = new Set(groups.filter(({ sites }) => sites.some(({ offset }) => symbols.hasData(offset))));
    const found: AliasPair[] = [];
    for (const [at, written] of groups.entries()) {
      if (!written.isWritten) continue;
      // Subscripts tell addresses apart only if the offsets do not wrap around, which finding the span sees to.
      if (!scattered.has(written)) this.span(written);
      for (const [position, other] of groups.entries()) {
        const isOwn = other === written && written.rowStrides === undefined;
        if (isOwn || (other.isWritten && position < at) || areDistinctObjects(written, other)) continue;
        if (
          other !== written &&
          (scattered.has(written) || scattered.has(other)) &&
          this.areApartByType(written, other)
        )
          continue;
        const [a, b] = [this.span(written), this.span(other)];
        const isBefore = (first: ByteRange, second: ByteRange): boolean =>
          rangeOf(symbols, subtract(second.low, first.high)).low >= 0n;
        if (a.base === b.base && !a.rows && !b.rows && (isBefore(a, b) || isBefore(b, a))) continue;
        found.push({ separation: { written: a, other: b, mayCoincide: mayCoincide(written, other) }, written, other });
      }
    }
    return found;
  }

  /**
   * Only where an index comes from data, so that a range would cost an inspector or cannot be had. A plain store may give
   * allocated memory a new type (C11 6.5p6), as in a conversion in place, so all must be updates. Flang's tags hold for
   * one call, and so not once it is inlined.
   */
  private areApartByType(written: Group, other: Group): boolean {
    const { extent } = this.context;
    const tagsOf = ({ sites }: Group): (MDNode | null)[] => [
      ...new Set(sites.map(({ instruction }) => instruction.getMetadata("tbaa"))),
    ];
    return (
      !isWrittenBy(extent.entry.fn.module, "flang") &&
      [written, other].every((group) => this.isOnlyUpdated(group)) &&
      tagsOf(written).every((tag) => tagsOf(other).every((its) => !tagsMayAlias(tag, its)))
    );
  }

  /** Whether each store follows a load of the same element. */
  private isOnlyUpdated({ sites }: Group): boolean {
    const { extent } = this.context;
    const precedes = (load: AccessSite, store: AccessSite): boolean =>
      !load.isWrite &&
      load.root === store.root &&
      subtract(load.offset, store.offset).length === 0 &&
      extent.exits.loops.dominators.dominates(load.instruction.block, store.instruction.block) &&
      extent.position(load.instruction) < extent.position(store.instruction);
    return sites.every((store) => !store.isWrite || sites.some((load) => precedes(load, store)));
  }

  /** One invariant load stands for all of the same entry, and may itself lie in a branch that the site does not need. */
  private pathAsFollowed(site: AccessSite): readonly AccessSite[] {
    const path = this.arrays.pathTo(site);
    const { instruction, domain } = site;
    const entry = path.at(-1);
    return entry === undefined || this.context.extent.dominates(entry.instruction.block, instruction.block)
      ? path
      : path.with(-1, { ...entry, instruction, domain });
  }

  private span(group: Group): ByteRange {
    const known = this.spans.get(group);
    if (known !== undefined) return known;
    const { bounds, assumptions, names, layout } = this.context;
    const reaches = group.sites.flatMap((site) => this.arrays.reaches(site).map((reach) => ({ ...reach, site })));
    // No index leads out of its object. That is all there is to know of a small table, and spares an inspector.
    const isAlone = this.arrays.groups.every((other) => other === group || other.base !== group.base);
    const bytes = isAlone && group.rowStrides === undefined ? sizeOfGlobal(group.base) : undefined;
    const whole =
      bytes === undefined
        ? undefined
        : { low: { value: ZERO, assuming: [] }, high: { value: constant(bytes), assuming: [] } };
    const ends = reaches.map(({ offset, domain, site }) => {
      if (whole && (bytes ?? 0) <= SMALL_TABLE && this.context.symbols.hasData(offset)) return whole;
      const [low, high] = [
        bounds.lower(offset, domain, site.guarantees),
        bounds.upper(plus(offset, site.size), domain, site.guarantees),
      ];
      const found = low && high ? { low, high } : whole;
      if (found === undefined)
        throw new Rejection("unbounded-index", site.instruction, names.of(group.base) ?? "an array");
      return found;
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
    const paths = group.sites.map((site) => this.pathAsFollowed(site));
    const span = {
      base: group.base,
      low,
      high,
      ...(group.rowStrides === undefined ? {} : { rows: levelsOf(this.context, paths, group.rowStrides) }),
    };
    this.spans.set(group, span);
    return span;
  }
}
