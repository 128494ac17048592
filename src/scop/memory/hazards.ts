/**
 * What could make the run-time check load something that the original never does.
 *
 * The check works from the values that memory has on entry. The original follows the model up to its first
 * departure: an error exit, or a store that changes a size, a pointer or a condition which the model takes for fixed.
 * So a load in advance is safe once every departure that could come before the original's own load is ruled out.
 */
import { type Loop, tagsMayAlias } from "../../analysis/index.ts";
import type { Instruction } from "../../ir/index.ts";
import { Rejection } from "../reasons.ts";
import { inspects, polynomialsOf, type Sources } from "../sources.ts";
import type { Context } from "../values/context.ts";
import type { AliasPair, Separation, Separations } from "./separations.ts";
import type { AccessSite } from "./sites.ts";

export interface Hazard {
  /** What the test that rules it out is computed from. */
  readonly sources: Sources;
  /** Of the last instruction concerned. */
  readonly position: number;
  /** None for an error exit, which an assumption rules out. */
  readonly separation?: Separation;
}

function mayChange(store: AccessSite, load: AccessSite): boolean {
  if (!store.isWrite || store.domain.length === 0 || load.domain.length === 0) return false;
  return tagsMayAlias(store.instruction.getMetadata("tbaa"), load.instruction.getMetadata("tbaa"));
}

export class Hazards {
  private readonly protecting = new Map<Separation, Separation>();

  constructor(
    private readonly context: Context,
    private readonly separations: Separations,
    /** The values on which addresses and control flow depend. It may still grow. */
    private readonly steering: Sources,
  ) {}

  get exist(): boolean {
    return this.context.extent.errorEdges.length > 0 || this.exposedPairs().length > 0;
  }

  /** Before the first run of a hoist. `late` is the outermost loop around it in whose first iteration it may not run. */
  before(hoisted: Instruction, point: Instruction, late: Loop | undefined): Hazard[] {
    const { context } = this;
    const { extent, invariants, conditions, domains } = context;
    const at = (instruction: Instruction): number => extent.position(instruction);
    const copies = invariants.copiesOf(hoisted);
    // From a branch, each arm leads to a copy of its own.
    const arms = copies.includes(point)
      ? []
      : copies.filter((copy) => copy === hoisted || at(copy) < extent.position(extent.join(point.block)));
    const last = Math.max(at(point), ...arms.map(at));
    // Once a copy has run, the hoist is known to be safe.
    const mayComeFirst = (instruction: Instruction): boolean =>
      (at(instruction) < last || late?.contains(instruction) === true) &&
      !copies.some((copy) => at(copy) <= at(instruction) && extent.dominates(copy.block, instruction.block));
    const isSeen = ({ instruction: store }: AccessSite, { instruction: load }: AccessSite): boolean =>
      at(store) < at(load) ||
      extent.loopsAround(load.block).some((loop) => loop.contains(store) && (loop === late || !loop.contains(point)));
    const stores = this.exposedPairs().flatMap(({ pair, loads }) => {
      const early = loads.filter(({ instruction }) => at(instruction) < last || mayComeFirst(instruction));
      const changes = (store: AccessSite, load: AccessSite): boolean => mayChange(store, load) && isSeen(store, load);
      const sites = pair.written.sites.filter(
        (store) => mayComeFirst(store.instruction) && early.some((load) => changes(store, load)),
      );
      const changed = early.filter((load) => sites.some((store) => changes(store, load)));
      return sites.length === 0 ? [] : [{ pair, sites, changed }];
    });
    const errors = extent.errorEdges
      .filter(({ from }) => mayComeFirst(from.terminator))
      .map((edge) => ({
        sources: context.sources().add(...conditions.ofEdge(edge).holds.flat(), ...domains.of(edge.from).flat()),
        position: at(edge.from.terminator),
      }));
    const parts = stores.map(({ pair, sites, changed }) =>
      this.hazard(this.separations.part(pair, sites, changed), [...sites, ...changed]),
    );
    const plain = parts.filter(({ separation }) => !this.loads(separation));
    // A test that goes through a table of rows loads as far as the whole extent does.
    return [...errors, ...plain, ...(plain.length < parts.length ? this.toInspectors() : [])];
  }

  /** Before a loop of the check that loads. */
  toInspectors(): Hazard[] {
    return this.exposedPairs().map(({ pair: { separation, written }, loads }) =>
      this.hazard(this.protection(separation), [...written.sites, ...loads]),
    );
  }

  /** All separations, with those marked that must be tested before the loops of the check. */
  finalSeparations(): Separation[] {
    const { symbols, inspections } = this.context;
    const exposed = this.exposedPairs();
    const tables = new Set(exposed.flatMap(({ pair }) => (pair.separation.written.rows ? [pair.written] : [])));
    const hasLoops =
      inspections.found.size > 0 || this.separations.pairs.some(({ separation }) => this.loads(separation));
    for (const { pair, loads } of hasLoops ? exposed : []) {
      // One table can be gone through safely, but a test cannot protect the loop that it needs itself.
      const { written, other } = pair.separation;
      if (
        tables.size > 1 ||
        (written.rows?.length ?? 0) > 1 ||
        other.rows ||
        inspects(symbols, polynomialsOf(pair.separation))
      )
        throw new Rejection("unprotected-load", loads[0].instruction);
      this.protection(pair.separation);
    }
    return this.separations.pairs.map(({ separation }) => this.protecting.get(separation) ?? separation);
  }

  private loads(separation: Separation): boolean {
    const { written, other } = separation;
    return Boolean(written.rows ?? other.rows) || inspects(this.context.symbols, polynomialsOf(separation));
  }

  private protection(separation: Separation): Separation {
    const { assumptions, extent } = this.context;
    const known = this.protecting.get(separation);
    if (known !== undefined) return known;
    // The entries from the table's base up to one that the original reads are all within one object.
    const { rows } = separation.written;
    if (rows !== undefined) assumptions.assume("entered", [rows[0].start], extent.instructions[0]);
    const marked = { ...separation, protects: true };
    this.protecting.set(separation, marked);
    return marked;
  }

  private hazard(separation: Separation, sites: readonly AccessSite[]): Required<Hazard> {
    const position = Math.max(...sites.map(({ instruction }) => this.context.extent.position(instruction)));
    return { separation, position, sources: this.context.sources().addSeparation(separation) };
  }

  /** The pairs in which a store may change a load that the check makes and then acts on. */
  private exposedPairs(): { pair: AliasPair; loads: AccessSite[] }[] {
    const { invariants, inspections } = this.context;
    const steering = new Set([...this.steering.values].map((value) => invariants.representative(value)));
    const isFollowed = (load: Instruction): boolean =>
      invariants.has(load)
        ? steering.has(invariants.representative(load))
        : inspections.follows(load) || this.separations.arrays.leadsToTable(load);
    return this.separations.pairs.flatMap((pair) => {
      const loads = pair.other.sites.filter(
        (load) => isFollowed(load.instruction) && pair.written.sites.some((store) => mayChange(store, load)),
      );
      return loads.length > 0 ? [{ pair, loads }] : [];
    });
  }
}
