/**
 * Accesses under a condition on data that can do without it. A load can, if its element is known to be readable. A
 * store can put the old value back, if the SCoP is sure to write the element anyway: that adds no race and no fault.
 */
import type { BasicBlock } from "../../ir/index.ts";
import { delinearise } from "../algebra/delinearise.ts";
import { rangeOf } from "../algebra/intervals.ts";
import { project, without } from "../algebra/sets.ts";
import type { Conjunction, Union } from "../algebra/symbols.ts";
import { equal, negate } from "../algebra/terms.ts";
import { unionKey } from "../flow/domains.ts";
import type { Arrays, Group } from "../memory/arrays.ts";
import type { AccessSite } from "../memory/sites.ts";
import { type Polynomial, subtract, variable } from "../polynomial.ts";
import type { Context } from "../values/context.ts";
import { leadsTo } from "../values/invariants.ts";
import { readableBytes } from "../values/places.ts";

/** With more accesses than this to one array, their elements are not compared. */
const MAX_COMPARED = 24;

export class Speculation {
  private readonly subscripts = new Map<Group, Map<AccessSite, readonly (Polynomial | undefined)[]>>();
  private readonly verdicts = new Map<AccessSite, boolean>();

  constructor(
    private readonly context: Context,
    private readonly arrays: Arrays,
  ) {}

  /** A site with the same address as a load, and a block such that the address can be read whenever that runs. */
  safestTwin(load: AccessSite): { site: AccessSite; block: BasicBlock } {
    const { extent, domains } = this.context;
    const own = load.instruction.block;
    if (domains.isAffinelyReached(own)) return { site: load, block: own };
    const site = this.twins(load).find(({ instruction }) => extent.dominates(instruction.block, own)) ?? load;
    const { block } = site.instruction;
    return { site, block: this.isHarmless(site, false) ? domains.affineDominator(block) : block };
  }

  /** Whether a store under a condition on data may happen wherever the affine conditions allow. */
  canAlwaysStore(store: AccessSite): boolean {
    return !this.context.domains.isAffinelyReached(store.instruction.block) && this.isHarmless(store, true);
  }

  private twins(site: AccessSite): AccessSite[] {
    return this.arrays
      .groupOf(site)
      .sites.filter(
        (other) => other.type === site.type && other.root === site.root && equal(other.offset, site.offset),
      );
  }

  private isHarmless(site: AccessSite, asStore: boolean): boolean {
    const { domains, symbols, invariants } = this.context;
    const { block } = site.instruction;
    if (domains.isAffinelyReached(block)) return true;
    // The address itself must not depend on the condition.
    const isKnown = !symbols.hasData(site.offset) && invariants.has(site.root);
    if (!isKnown || unionKey(site.domain) !== unionKey(domains.of(domains.affineDominator(block)))) return false;
    if (asStore) return this.isCovered(site, true);
    const verdict =
      this.verdicts.get(site) ??
      (this.isCertain(site, false) || this.isAlwaysReadable(site) || this.isCovered(site, false));
    this.verdicts.set(site, verdict);
    return verdict;
  }

  /** Whether the site's element is accessed, or written, all over its domain, by the site or on the other paths. */
  private isCertain(site: AccessSite, asStore: boolean): boolean {
    const { extent, domains } = this.context;
    const above = domains.affineDominator(site.instruction.block);
    if (above === site.instruction.block) return true;
    const key = unionKey(domains.of(above));
    const twins = this.twins(site).filter(({ isWrite, domain }) => (isWrite || !asStore) && unionKey(domain) === key);
    return twins.includes(site) && leadsTo(extent, above, new Set(twins.map(({ instruction }) => instruction.block)));
  }

  private isAlwaysReadable({ root, offset, domain, size }: AccessSite): boolean {
    const { symbols, bounds, layout } = this.context;
    const bytes = readableBytes(root, layout);
    const isWithin = (piece: Conjunction): boolean => {
      const [low, high] = [bounds.lower(offset, piece), bounds.upper(offset, piece)];
      if (low === undefined || high === undefined || low.assuming.length + high.assuming.length > 0) return false;
      return rangeOf(symbols, low.value).low >= 0n && rangeOf(symbols, high.value).high <= bytes - size;
    };
    return bytes > 0 && domain.every(isWithin);
  }

  /** Whether each element that the site may touch is certainly accessed, or written, somewhere in the SCoP. */
  private isCovered(site: AccessSite, asStore: boolean): boolean {
    const group = this.arrays.groupOf(site);
    if (group.rowStrides !== undefined || group.sites.length > MAX_COMPARED) return false;
    const certain = group.sites.filter(
      (other) => other.size === site.size && (other.isWrite || !asStore) && this.isCertain(other, asStore),
    );
    const own = certain.length > 0 ? this.elements(site, false) : undefined;
    return (
      own !== undefined &&
      without(
        own,
        certain.flatMap((other) => this.elements(other, true) ?? []),
      ).length === 0
    );
  }

  /** The subscripts that a site takes on. Equal ones mean equal addresses, whether or not they stay within rows. */
  private elements(site: AccessSite, mustBeExact: boolean): Union | undefined {
    const { symbols } = this.context;
    const subscripts = this.subscriptsIn(this.arrays.groupOf(site)).get(site);
    const known = subscripts?.filter((subscript) => subscript !== undefined) ?? [];
    if (known.length !== subscripts?.length) return undefined;
    const gaps = known.map((subscript, at) =>
      subtract(variable(symbols.define({ kind: "placeholder" }, `subscript ${at}`)), subscript),
    );
    const images = site.domain.map((piece) =>
      project([...piece, ...gaps, ...gaps.map(negate)], symbols.countersIn(...piece)),
    );
    return images.filter(({ exact }) => exact || !mustBeExact).map(({ shadow }) => shadow);
  }

  private subscriptsIn(group: Group): Map<AccessSite, readonly (Polynomial | undefined)[]> {
    let found = this.subscripts.get(group);
    if (found === undefined) {
      const { bounds, symbols } = this.context;
      const sites = group.sites.filter(({ offset, domain }) => domain.length > 0 && !symbols.hasData(offset));
      const { dimensions } = delinearise(
        bounds,
        sites.map((site) => ({ ...site, domain: site.domain[0] })),
        sites.flatMap(({ rowSizes }) => rowSizes),
      );
      found = new Map(sites.map((site, at) => [site, dimensions.map((dimension) => dimension[at])]));
      this.subscripts.set(group, found);
    }
    return found;
  }
}
