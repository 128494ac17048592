/**
 * The bytes that a plan moves into a cache, by footprints (Ferrante, Sarkar and Thrash, "On estimating and enhancing
 * cache effectiveness", 1991): a loop whose single iteration fits the cache loads each line that it touches once.
 */
import type { Access, ScopArray } from "../../scop/model.ts";
import { accessesMemory } from "../../scop/operations.ts";
import type { Piece } from "../piece.ts";
import { type LoopPlan, type Plan, tripsOf } from "../plan.ts";
import type { NominalAddress } from "../profile.ts";

const LINE = 64;
/** How many address streams the hardware follows at once, and the run of bytes that it takes to pick one up. */
const STREAMS = 32;
const RUN_UP = 1024;
const WORST_SCATTER = 12;
/** Scratch that overflows the cache also has to be mapped, page by page. */
const FRESH_MEMORY = 2;

/** `count` runs of `length` contiguous bytes. */
interface Shape {
  readonly count: number;
  readonly length: number;
}

function shapeOf({ strides, size }: NominalAddress, extents: readonly number[], isPrivate: boolean): Shape {
  const moving = strides
    .map((stride, c) => ({ stride: Math.abs(stride), extent: extents[c] }))
    .filter(({ stride }) => stride > 0);
  if (isPrivate) return { count: 1, length: moving.reduce((bytes, { extent }) => bytes * extent, size) };
  let [count, length, rows, previous] = [1, size, 1, 0];
  for (const { stride, extent } of moving.sort((a, b) => a.stride - b.stride)) {
    if (stride <= Math.max(LINE, Math.min(length, RUN_UP))) length += stride * (extent - 1);
    // Counters with one stride slide along one dimension.
    else if (stride === previous) rows += extent - 1;
    else [count, rows] = [count * rows, extent];
    previous = stride;
  }
  return { count: count * rows, length };
}

const bytesOf = ({ count, length }: Shape): number => count * Math.max(length, LINE);

function scatter({ count, length }: Shape): number {
  return count > STREAMS ? Math.min(WORST_SCATTER, 1 + RUN_UP / length) : 1;
}

/** Sums over the arrays that the pieces touch. Accesses to an array with the same strides count as one. */
function overArrays(
  pieces: readonly Piece[],
  skipped: ReadonlySet<ScopArray>,
  bytes: (at: number, address: NominalAddress, access: Access) => number,
  storeWeight: number,
): number {
  const most = new Map<ScopArray, number>();
  for (const [at, piece] of pieces.entries())
    for (const { operation, address } of piece.profile.operations) {
      if (!accessesMemory(operation) || address === undefined || skipped.has(operation.access.array)) continue;
      const { array } = operation.access;
      const amount = bytes(at, address, operation.access) * (operation.kind === "store" ? storeWeight : 1);
      most.set(array, Math.max(amount, most.get(array) ?? 0));
    }
  return [...most.values()].reduce((sum, amount) => sum + amount, 0);
}

function footprint(pieces: readonly Piece[], skipped: ReadonlySet<ScopArray>): number {
  return overArrays(
    pieces,
    skipped,
    (at, address, { array }) => bytesOf(shapeOf(address, pieces[at].extents, array.kind === "private")),
    1,
  );
}

/** What a loop that keeps its lines loads, weighted up where it fetches them in many short runs. */
function streamed(loop: LoopPlan, skipped: ReadonlySet<ScopArray>): number {
  return overArrays(
    loop.outside,
    skipped,
    (at, address, access) => {
      const isPrivate = access.array.kind === "private";
      const [each, all] = [loop.inside, loop.outside].map((pieces) => shapeOf(address, pieces[at].extents, isPrivate));
      // Windows and the blocks of a recurrence cut rows short on purpose, and the work on them hides the wait.
      const isBlocked = loop.outside[at].steps.some(
        ({ role }) => role.kind === "panel" || (role.kind === "tile" && !role.parallel),
      );
      if (isBlocked && loop.outside[at].packed.includes(access)) return bytesOf(all);
      return (isPrivate ? FRESH_MEMORY : Math.max(scatter(each), isBlocked ? 1 : scatter(all))) * bytesOf(all);
    },
    1.5,
  );
}

/** `local` gives the private arrays that live within one iteration of a loop, and so never leave the cache. */
export function traffic(plan: Plan, capacity: number, local: (loop: LoopPlan) => ReadonlySet<ScopArray>): number {
  if (plan.kind === "leaf") return 0;
  if (plan.kind === "sequence") return plan.children.reduce((sum, child) => sum + traffic(child, capacity, local), 0);
  const skipped = local(plan);
  if (footprint(plan.inside, skipped) <= capacity) return streamed(plan, skipped);
  return tripsOf(plan) * traffic(plan.body, capacity, local);
}
