/** Sorts the accesses of an extent into arrays, and gives subscripts to those of written ones. */
import type { Instruction, Value } from "../../ir/index.ts";
import { splitIntoCases } from "../algebra/cases.ts";
import { type Delinearisation, delinearise } from "../algebra/delinearise.ts";
import type { Conjunction } from "../algebra/symbols.ts";
import { content, equal, floorDivide, gcd, modulo, plus, shrink, withoutConstant } from "../algebra/terms.ts";
import { constant, constantTerm, type Polynomial, polynomialKey } from "../polynomial.ts";
import { Rejection } from "../reasons.ts";
import type { Context } from "../values/context.ts";
import { type ByteRange, overlap } from "../values/places.ts";
import { FlatLoops } from "./flat-loops.ts";
import { asLocalArray, type LocalArray } from "./local-arrays.ts";
import { type AccessSite, findSites } from "./sites.ts";

/** A site on a convex part of its domain where its address makes no choices. */
export interface Reach {
  readonly domain: Conjunction;
  readonly offset: Polynomial;
  readonly subscripts: readonly (Polynomial | undefined)[];
  /** A bit for each of the site's flags, which is its value here. */
  readonly choice?: number;
}

/** The sites that read or write one array. */
export interface Group {
  /** For an array of rows, the table of their pointers. */
  readonly base: Value;
  readonly sites: readonly AccessSite[];
  readonly isWritten: boolean;
  /** For an array of rows, the bytes between two entries in each level of its table, outermost first. */
  readonly rowStrides?: readonly bigint[];
  readonly local?: LocalArray | undefined;
}

/** As in `float ****weights`. */
const MAX_LEVELS = 3;
/** Each doubles the number of loads. A plane has two directions. */
const MOST_FLAGS = 2;

export class Arrays {
  readonly groups: Group[] = [];
  readonly flatLoops: FlatLoops;
  private readonly sites = new Map<Instruction, AccessSite[]>();
  private readonly paths = new Map<AccessSite, readonly AccessSite[]>();
  private readonly groupBySite = new Map<AccessSite, Group>();
  private readonly reachesBySite = new Map<AccessSite, readonly Reach[]>();

  constructor(private readonly context: Context) {
    const { invariants } = context;
    const all = findSites(context);
    for (const site of all) this.sites.set(site.instruction, [...this.sitesOf(site.instruction), site]);
    const tables = new Set(all.filter(({ root }) => !invariants.has(root)).map((site) => this.tableEntry(site).root));
    // The first row of a table is invariant, but is still a row.
    for (const site of all) {
      const { root } = site;
      const [entry] = context.extent.contains(root) && root.opcode === "load" ? this.sitesOf(root) : [];
      if (entry === undefined || !tables.has(entry.root)) continue;
      this.paths.set(site, [...this.pathTo(entry), this.tableEntry(site)]);
      if (this.pathTo(site).length > MAX_LEVELS) throw new Rejection("changing-pointer", site.instruction);
    }
    const rows = [...this.paths.keys()];
    for (const sites of groupBy(
      all.filter((site) => !this.paths.has(site)),
      ({ root }) => root,
    ))
      this.addObject(sites);
    for (const inTable of groupBy(rows, (site) => this.pathTo(site)[0].root))
      for (const sites of groupBy(inTable, (site) => this.pathTo(site).length)) this.addRows(sites);
    for (const group of this.groups) for (const site of group.sites) this.groupBySite.set(site, group);
    // The check does not keep the sites of one array apart, so no load from written rows may be made in advance.
    const isFixed = (site: AccessSite): boolean => this.groupOf(site).isWritten && invariants.has(site.instruction);
    for (const site of rows)
      if (isFixed(site) || this.mayBeAssigned(this.tableEntry(site)))
        throw new Rejection("changing-pointer", site.instruction);
    for (const [call, [target, source]] of this.sites)
      if (call.opcode === "call" && call.intrinsic === "memmove" && this.groupOf(target) === this.groupOf(source))
        throw new Rejection("block-operation", call, "memmove");
    this.flatLoops = new FlatLoops(context, this.groups);
  }

  sitesOf(instruction: Instruction): readonly AccessSite[] {
    return this.sites.get(instruction) ?? [];
  }

  groupOf(site: AccessSite): Group {
    return this.groupBySite.get(site) ?? this.groups[0];
  }

  reaches(site: AccessSite): readonly Reach[] {
    return this.reachesBySite.get(site) ?? [];
  }

  /** The conditions that choose among a few elements for a load, if no other data does. It is then one load from each. */
  flagsOf(site: AccessSite): number[] {
    const { symbols } = this.context;
    const data = symbols.sourcesOf(site.offset).filter((id) => !symbols.isCounter(id));
    return site.instruction.opcode === "load" && data.length <= MOST_FLAGS && data.every(symbols.isFlag) ? data : [];
  }

  /** The offset of a site for each value of its flags. */
  offsetsOf(site: AccessSite): Polynomial[] {
    const { symbols } = this.context;
    return this.flagsOf(site).reduce(
      (offsets, flag) =>
        [0, 1].flatMap((value) => offsets.map((offset) => symbols.replace(offset, flag, constant(value)))),
      [site.offset],
    );
  }

  /** The loads of the pointers that lead to a site's row, outermost first. */
  pathTo(site: AccessSite): readonly AccessSite[] {
    return this.paths.get(site) ?? [];
  }

  /** Whether a load gives a pointer to more pointers, which the check then reads. */
  leadsToTable(load: Instruction): boolean {
    return [...this.paths.values()].some((path) => path.slice(0, -1).some(({ instruction }) => instruction === load));
  }

  /** The load of the pointer to the row that a site is in. */
  private tableEntry({ root, instruction }: AccessSite): AccessSite {
    const { extent, invariants, symbols } = this.context;
    const [entry] = extent.contains(root) && root.opcode === "load" ? this.sitesOf(root) : [];
    if (extent.contains(root) && invariants.isCandidate(root) && !invariants.has(root))
      throw new Rejection("conditional-load", root);
    if (entry === undefined || !symbols.isAffine(entry.offset)) throw new Rejection("changing-pointer", instruction);
    return entry;
  }

  /** Assumes what the addresses need. */
  establish(): void {
    for (const { needs, domain, instruction } of this.groups.flatMap(({ sites }) => sites))
      this.context.assumptions.meet(needs, domain, instruction);
  }

  findSubscripts(): void {
    for (const group of this.groups) this.addReaches(group);
  }

  /** A store to another field of the table's structs leaves their pointers as they are. */
  private mayBeAssigned(entry: AccessSite): boolean {
    return this.groupOf(entry).sites.some((store) => {
      if (!store.isWrite) return false;
      const period = gcd(content(withoutConstant(store.offset)), content(withoutConstant(entry.offset)));
      const gap = modulo(constantTerm(store.offset) - constantTerm(entry.offset), period || 1n);
      return gap < entry.size || gap + BigInt(store.size) > period;
    });
  }

  /** The arrays in a struct are arrays of their own, and so is what is loaded in advance. The check keeps them apart. */
  private addObject(sites: readonly AccessSite[]): void {
    const base = sites[0].root;
    const add = (members: readonly AccessSite[]): void => {
      this.groups.push({ base, sites: members, isWritten: members.some(({ isWrite }) => isWrite) });
    };
    const local = asLocalArray(this.context, sites);
    if (local !== undefined) this.groups.push({ base, sites, isWritten: true, local });
    else if (!sites.some(({ isWrite }) => isWrite)) add(sites);
    else {
      let clusters: ByteRange[] = [];
      const moving = sites.filter(({ instruction }) => !this.context.invariants.has(instruction));
      for (const site of sites) if (this.context.invariants.has(site.instruction)) add([site]);
      for (const { byteRange } of moving) {
        const touched = [byteRange, ...clusters.filter((cluster) => overlap(cluster, byteRange))];
        const [start, end] = [
          Math.min(...touched.map(({ start }) => start)),
          Math.max(...touched.map(({ end }) => end)),
        ];
        clusters = [...clusters.filter((cluster) => !touched.includes(cluster)), { start, end }];
      }
      const members = groupBy(moving, ({ byteRange }) => clusters.findIndex((cluster) => overlap(cluster, byteRange)));
      for (const plane of members.flatMap((cluster) => this.planesOf(cluster))) add(plane);
    }
  }

  /**
   * A single loop that stores to several planes of one array, as `a[i]` and `a[plane + i]`, has no strides from which to
   * tell how far apart those are. So each is taken for an array of its own.
   */
  private planesOf(sites: readonly AccessSite[]): (readonly AccessSite[])[] {
    const { symbols } = this.context;
    const offsets = sites.map(({ offset }) => offset);
    if (symbols.countersIn(...offsets).length !== 1 || offsets.some((offset) => symbols.hasData(offset)))
      return [sites];
    if (!sites.every(({ domain }) => symbols.countersIn(...domain.flat()).length === 1)) return [sites];
    const moving = offsets.map((offset) => symbols.separate(offset).moving);
    const planes = groupBy(sites, ({ offset }) => polynomialKey(withoutConstant(offset)));
    const written = planes.filter((plane) => plane.some(({ isWrite }) => isWrite));
    return written.length > 1 && moving.every((part) => equal(part, moving[0]) && symbols.isAffine(part))
      ? planes
      : [sites];
  }

  /** The entries of a table may be structs with several pointers, each of which leads to an array. */
  private addRows(sites: readonly AccessSite[]): void {
    const [first] = sites.map((site) => this.pathTo(site));
    const rowStrides = first.map(
      ({ size }, level) =>
        sites.reduce((common, site) => gcd(common, content(withoutConstant(this.pathTo(site)[level].offset))), 0n) ||
        BigInt(size),
    );
    const fields = (site: AccessSite): string =>
      this.pathTo(site)
        .map(({ offset }, level) => modulo(constantTerm(offset), rowStrides[level]))
        .join();
    const indices = (site: AccessSite): string =>
      this.pathTo(site)
        .map(({ offset }) => polynomialKey(offset))
        .join();
    for (const members of groupBy(sites, fields)) {
      const isWritten = members.some(({ isWrite }) => isWrite);
      // The check goes through one box of rows for each group, and a stencil reads no corner of the box around it all.
      for (const part of isWritten || first.length === 1 ? [members] : groupBy(members, indices))
        this.groups.push({ base: first[0].root, sites: part, isWritten, rowStrides });
    }
  }

  /** Neighbouring nests that see one array in different shapes are better modelled apart, each with its subscripts. */
  private refuseReshaping(
    parts: readonly { site: AccessSite; offset: Polynomial }[],
    { dimensions }: Delinearisation,
  ): void {
    const { extent, symbols } = this.context;
    const nestOf = ({ instruction }: AccessSite): unknown => extent.loopsAround(instruction.block).at(0);
    const lost = parts.find(
      ({ offset }, at) => !symbols.hasData(offset) && dimensions.every((dimension) => dimension[at] === undefined),
    );
    const isShared = new Set(parts.map(({ site }) => nestOf(site)).filter((nest) => nest !== undefined)).size > 1;
    if (lost !== undefined && isShared) throw new Rejection("too-large", lost.site.instruction);
  }

  private addReaches(group: Group): void {
    const { symbols, bounds, assumptions } = this.context;
    const { flatLoops } = this;
    const parts = group.sites.flatMap((site) =>
      this.offsetsOf(site).flatMap((offset, choice) =>
        site.domain.flatMap((piece) => {
          const cases = (symbols.isAffine(offset) ? undefined : splitIntoCases(symbols, offset, piece)) ?? [
            { when: [], value: offset },
          ];
          return cases.map(({ when, value }) => ({ site, choice, offset: value, domain: [...piece, ...when] }));
        }),
      ),
    );
    const needsShape = group.isWritten && group.local === undefined && parts.length > 0;
    const shape = needsShape
      ? delinearise(
          bounds,
          parts.map(({ offset, site, domain }) => ({
            ...site,
            offset: flatLoops.polynomial(offset),
            domain: flatLoops.domain(domain),
          })),
          group.sites.flatMap(({ rowSizes }) => rowSizes),
        )
      : undefined;
    if (shape !== undefined) this.refuseReshaping(parts, shape);
    assumptions.assume("rows", shape?.assuming ?? [], (group.sites.at(-1) ?? group.sites[0]).instruction);
    for (const [at, { site, choice, offset, domain }] of parts.entries()) {
      const strides = group.isWritten ? (group.rowStrides ?? []) : [];
      const row = strides.map((size, level) => recordIndex(this.pathTo(site)[level].offset, size));
      const columns =
        group.local === undefined
          ? (shape?.dimensions.map((dimension) => dimension[at]) ?? [])
          : [recordIndex(offset, BigInt(site.size))];
      this.reachesBySite.set(site, [
        ...this.reaches(site),
        { domain, choice, offset, subscripts: [...row, ...columns] },
      ]);
    }
  }
}

/** The number of the record that an offset lies in. All but its constant term must be multiples of the record's size. */
export function recordIndex(offset: Polynomial, size: bigint): Polynomial {
  return plus(shrink(withoutConstant(offset), size), floorDivide(constantTerm(offset), size));
}

export function groupBy<T, K>(items: readonly T[], keyOf: (item: T) => K): T[][] {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return [...groups.values()];
}
