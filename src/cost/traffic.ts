/**
 * The bytes that a plan moves into a cache, by footprints (Ferrante, Sarkar and Thrash, "On estimating and enhancing
 * cache effectiveness", 1991): a loop whose single iteration fits the cache loads each line that it touches once.
 */
import type { Piece } from "../plan/piece.ts";
import { depthOf, type LoopPlan, leavesOf, type Plan } from "../plan/plan.ts";
import { type NominalAddress, type Profile, stridesAt } from "../plan/profile.ts";
import type { Sizes } from "../plan/trip-counts.ts";
import type { Access, ScopArray } from "../scop/model.ts";
import { accessesMemory } from "../scop/operations.ts";
import type { Locality } from "./locality.ts";

// Round figures for recent x86-64 cores. They are estimates, checked only by the predictions that `npm run bench` prints.

export const LINE = 64;
/** How many address streams the hardware follows at once, and the run of bytes that it takes to pick one up. */
const STREAMS = 32;
const RUN_UP = 1024;
/** Scratch that overflows the cache also has to be mapped, page by page. */
const FRESH_MEMORY = 2;
/** A line that is written is also written back, partly behind other work. */
const WRITING = 1.5;

/** Accesses of a statement to one array with the same strides, which count as one. */
interface AccessGroup {
  readonly access: Access;
  readonly address: NominalAddress;
  /** Equal for sweeps that may share lines. */
  readonly rows: string;
  isWritten: boolean;
  isGuarded: boolean;
}

/** `count` runs of `length` contiguous bytes. */
interface Footprint {
  readonly count: number;
  readonly length: number;
}

/** The counters that move an access, shortest stride first. */
type Layout = readonly { readonly counter: number; readonly stride: number }[];

const sweepsByProfile = new WeakMap<Profile, AccessGroup[]>();

/** Names the array, and which of its rows they are if the access takes only every second one, or third. */
function rowsOf({ array }: Access, { strides, offset }: NominalAddress): string {
  const pitch = Math.min(...strides.map(Math.abs).filter((stride) => stride >= RUN_UP));
  const sixths = array.kind === "memory" ? Math.round((6 * offset) / pitch) % 6 : 0;
  return sixths === 0 ? array.name : `${array.name} ${(sixths + 6) % 6}`;
}

function sweepsOf(profile: Profile): AccessGroup[] {
  const known = sweepsByProfile.get(profile);
  if (known !== undefined) return known;
  const sweeps: AccessGroup[] = [];
  for (const { operation, address } of profile.operations) {
    if (!accessesMemory(operation) || address === undefined || isLookup(address)) continue;
    const { access } = operation;
    const rows = rowsOf(access, address);
    const twin = sweeps.find(
      (other) => other.rows === rows && String(other.address.strides) === String(address.strides),
    );
    const sweep = twin ?? { access, address, rows, isWritten: false, isGuarded: true };
    sweep.isWritten ||= operation.kind === "store";
    sweep.isGuarded &&= operation.guard !== undefined;
    if (twin === undefined) sweeps.push(sweep);
  }
  sweepsByProfile.set(profile, sweeps);
  return sweeps;
}

/** Data alone picks the element. Such tables are small as a rule, and no order of the loops changes their misses. */
export function isLookup({ strides, indirect }: NominalAddress): boolean {
  return indirect !== 0 && strides.every((stride, c) => stride === 0 || indirect & (1 << c));
}

const bytesOf = ({ count, length }: Footprint): number => count * Math.max(length, LINE);

function scatter({ count, length }: Footprint, { worstScatter }: Cache): number {
  return count > STREAMS ? Math.min(worstScatter, 1 + RUN_UP / length) : 1;
}

/** The largest number of values that the loop's counter takes for any of its pieces. */
export function extentAt(loop: LoopPlan, sizes: Sizes): number {
  const depth = depthOf(loop);
  let most = 0;
  for (const { steps } of loop.inside) most = Math.max(most, steps[depth].range(sizes));
  return most;
}

export interface Cache {
  readonly sure: number;
  readonly limit: number;
  /** The share of the accesses with a guard that are made. A lane that is off fetches nothing. */
  readonly density: number;
  /** The cost of a line that is fetched on demand, against one that is streamed. */
  readonly worstScatter: number;
}

export class Traffic {
  private readonly layouts = new Map<AccessGroup, Layout>();
  private readonly scratches = new Map<Plan, number>();
  private readonly footprints = new Map<Piece, Footprint[]>();

  constructor(
    private readonly locality: Locality,
    private readonly sizes: Sizes,
  ) {}

  private layoutOf(sweep: AccessGroup): Layout {
    const layout =
      this.layouts.get(sweep) ??
      stridesAt(sweep.access, sweep.address, this.sizes)
        .map((stride, counter) => ({ counter, stride: Math.abs(stride) }))
        .filter(({ stride }) => stride > 0)
        .sort((a, b) => a.stride - b.stride);
    this.layouts.set(sweep, layout);
    return layout;
  }

  private footprintOf(sweep: AccessGroup, extents: readonly number[]): Footprint {
    const isPrivate = sweep.access.array.kind === "private";
    let count = 1;
    let length = sweep.address.size;
    let rows = 1;
    let previous = 0;
    for (const { counter, stride } of this.layoutOf(sweep)) {
      const extent = extents[counter];
      if (isPrivate) length *= extent;
      else if (stride <= Math.min(length + (length > LINE ? 2 * LINE : LINE), RUN_UP)) length += stride * (extent - 1);
      // Counters with one stride slide along one dimension.
      else if (stride === previous) rows += extent - 1;
      else {
        count *= rows;
        rows = extent;
      }
      previous = stride;
    }
    return { count: count * rows, length };
  }

  /** For each sweep, in one iteration of the loops around the piece. */
  private footprintsOf(piece: Piece): Footprint[] {
    let footprints = this.footprints.get(piece);
    if (footprints === undefined) {
      const extents = piece.ranges.map((range) => Math.max(1, range(this.sizes)));
      footprints = sweepsOf(piece.profile).map((sweep) => this.footprintOf(sweep, extents));
      this.footprints.set(piece, footprints);
    }
    return footprints;
  }

  /** Sums over the arrays that the pieces touch, taking for each the most that `bytes` gives. */
  private overArrays(
    pieces: readonly Piece[],
    isCounted: (array: ScopArray) => boolean,
    bytes: (footprint: Footprint, sweep: AccessGroup, piece: number, at: number) => number,
  ): number {
    const seen: string[] = [];
    const most: number[] = [];
    let sum = 0;
    for (let position = 0; position < pieces.length; position++) {
      const sweeps = sweepsOf(pieces[position].profile);
      for (let at = 0; at < sweeps.length; at++) {
        const { access, rows } = sweeps[at];
        if (!isCounted(access.array)) continue;
        const amount = bytes(this.footprintsOf(pieces[position])[at], sweeps[at], position, at);
        const slot = seen.includes(rows) ? seen.indexOf(rows) : seen.push(rows) - 1;
        const before = most[slot] ?? 0;
        most[slot] = Math.max(before, amount);
        sum += most[slot] - before;
      }
    }
    return sum;
  }

  /** The bytes of the program's own memory that the pieces touch. */
  touched(pieces: readonly Piece[]): number {
    return this.overArrays(pieces, ({ kind }) => kind === "memory", bytesOf);
  }

  /** The rows that the pieces reach through tables of pointers or of offsets. */
  rowsOfTables(pieces: readonly Piece[]): number {
    return this.overArrays(
      pieces,
      () => true,
      ({ count }, { address }) => (address.indirect ? count : 0),
    );
  }

  /** The most scratch that any loop of the plan needs for the values that outlive one of its iterations. */
  scratch(plan: Plan): number {
    if (plan.kind === "leaf" || !this.locality.hasPrivateArrays) return 0;
    if (plan.kind === "sequence") return Math.max(...plan.children.map((child) => this.scratch(child)));
    const known = this.scratches.get(plan);
    if (known !== undefined) return known;
    const local = this.locality.localTo(plan);
    const own = this.overArrays(plan.outside, (array) => array.kind === "private" && !local.has(array), bytesOf);
    const most = Math.max(own, this.scratch(plan.body));
    this.scratches.set(plan, most);
    return most;
  }

  /** What a loop that keeps its lines loads, weighted up where it fetches them in many short runs. */
  private streamed(cache: Cache, { outside, inside }: LoopPlan, isCounted: (array: ScopArray) => boolean): number {
    return this.overArrays(outside, isCounted, (all, { access, isWritten, isGuarded }, position, at) => {
      const { steps, packed } = outside[position];
      const share = isGuarded && !packed.includes(access) ? cache.density : 1;
      const bytes = bytesOf(all) * (isWritten ? WRITING : 1) * share;
      if (access.array.kind === "private") return FRESH_MEMORY * bytes;
      // Panels and the blocks of a recurrence cut rows short on purpose, and the work on them hides the wait.
      const isBlocked = steps.some(({ role }) => role.kind === "panel" || (role.kind === "tile" && !role.parallel));
      if (isBlocked && packed.includes(access)) return bytes;
      return (
        Math.max(scatter(this.footprintsOf(inside[position])[at], cache), isBlocked ? 1 : scatter(all, cache)) * bytes
      );
    });
  }

  /**
   * Into a cache that starts without any of it. An iteration keeps its lines if it has at most `sure` bytes, loses them
   * all from `limit` on, and some in between. Private arrays that live within one iteration never leave the cache.
   */
  into(cache: Cache, plan: Plan): number {
    if (plan.kind === "leaf") return 0;
    if (plan.kind === "sequence") return plan.children.reduce((sum, child) => sum + this.into(cache, child), 0);
    const { role, inside, body } = plan;
    const extent = extentAt(plan, this.sizes);
    const local = this.locality.localTo(plan);
    const isCounted = (array: ScopArray): boolean => !local.has(array);
    if (extent === 0) return 0;
    const lost = Math.min(1, (this.overArrays(inside, isCounted, bytesOf) - cache.sure) / (cache.limit - cache.sure));
    if (lost <= 0) return this.streamed(cache, plan, isCounted);
    const again = Math.max(1, extent / (role.kind === "plain" ? 1 : role.size)) * this.into(cache, body);
    return lost < 1 ? lost * again + (1 - lost) * this.streamed(cache, plan, isCounted) : again;
  }
}

export function outermostPieces(plan: Plan): readonly Piece[] {
  if (plan.kind === "sequence") return plan.children.flatMap(outermostPieces);
  return plan.kind === "loop" ? plan.outside : leavesOf(plan);
}
