/** What an iteration waits for where its accesses cross the rows of an array. */

import { OPEN_ROWS } from "../plan/lanes.ts";
import { countersMovedBy, lockstepOf, strideAlong } from "../plan/piece.ts";
import { stridesAt } from "../plan/profile.ts";
import type { Sizes } from "../plan/trip-counts.ts";
import { CHUNK_BYTES } from "../vector/recipes/transposed.ts";
import type { Body, BodyPrice, Walker } from "./body.ts";
import { isLookup, LINE } from "./traffic.ts";

/** Beyond this stride no prefetcher follows (AMD's and Intel's optimisation manuals give 512 bytes to 2 KiB). */
const FAR_STRIDE = 512;
/** Also the distance at which lines share a set of the first cache, on x86-64. */
export const PAGE = 4096;
/** A walk down this many pages misses the first level of address translation; then the caches; then the second level. From Zen 3's sizes. */
const TRANSLATED_PAGES = [64, 256, 1500];
/** For each of those misses. Fitted to the column sums and transposes of `bench/losses`. */
const FAR_LINE_CYCLES = { source: 1, planned: 2.5 };
/** Even a short walk down a strip is slow if the rows share a few sets, which cannot be ruled out: for a few rows, and for more. Fitted likewise. */
const SET_CONFLICT_CYCLES = [0.5, 2.5];
/** Of the first cache: 12 since Ice Lake and Zen 5, and 8 before. */
const WAYS = 12;
/** For a store whose line was evicted since the last one. `turn` and `smooth_rows` of `bench/losses` take 13 to 45 on Zen 5. */
const EVICTED_STORE_CYCLES = 16;

/** The rows, a whole number of pages apart, that an access comes back to for more of the same lines. */
function crowdedRows(
  { piece, address, copies, width }: Walker,
  { column, lanes }: Body,
  trips: number,
  sizes: Sizes,
): number {
  const isCrowded = (along: number | undefined): boolean => {
    const step = along === undefined ? 0 : strideAlong(piece, address.strides, along);
    if (along === undefined || Math.abs(step) < FAR_STRIDE) return false;
    return address.unknown & countersMovedBy(piece, along) ? sizes.isCrowded === true : step % PAGE === 0;
  };
  if (width > 1) return isCrowded(lanes?.column) ? copies * (lanes?.column === column ? width * trips : width) : 0;
  if (isCrowded(column)) return copies * trips;
  return isCrowded(lockstepOf(piece, "jam")?.column) ? copies : 0;
}

function evictions({ walkers }: BodyPrice, body: Body, trips: number, sizes: Sizes): number {
  let [rows, stores] = [0, 0];
  for (const walker of walkers) {
    const { piece, operation, address, copies, width } = walker;
    const own = address.indirect ? 0 : crowdedRows(walker, body, trips, sizes);
    rows += own;
    if (own === 0 || operation.kind !== "store") continue;
    const isInChunks = width > 1 && Math.abs(strideAlong(piece, address.strides, body.column)) === address.size;
    stores += copies * width * (isInChunks ? address.size / CHUNK_BYTES : 1);
  }
  return rows > WAYS ? stores * EVICTED_STORE_CYCLES : 0;
}

/** For each iteration of a loop that has `trips` of them. */
export function rowCycles(price: BodyPrice, body: Body, trips: number, sizes: Sizes, isSource: boolean): number {
  const { column, lanes } = body;
  let cycles = evictions(price, body, trips, sizes);
  for (const { piece, operation, address, copies, width, isSecondField } of price.walkers) {
    if (isLookup(address) || isSecondField) continue;
    const strides = stridesAt(operation.access, address, sizes);
    const step = Math.abs(strideAlong(piece, strides, column));
    const across = lanes && width > 1 ? Math.abs(strideAlong(piece, strides, lanes.column)) : 0;
    if (across >= FAR_STRIDE && width > OPEN_ROWS) cycles += FAR_LINE_CYCLES.planned * copies * width;
    const rows = trips * (lanes?.column === column ? width : 1);
    const pages = isSource ? rows * Math.min(1, step / PAGE) : rows;
    if (step < FAR_STRIDE) continue;
    // Lanes that follow each other down a diagonal find most of their lines already there.
    const follows = lanes?.column !== column && Math.abs(step - across) < LINE;
    const lines = follows ? 1 : Math.min(width, Math.ceil((width * Math.max(across, address.size)) / LINE));
    const misses = TRANSLATED_PAGES.filter((reach) => pages > reach).length;
    const conflicts = width > 1 && misses === 0 ? SET_CONFLICT_CYCLES[rows > OPEN_ROWS ? 1 : 0] : 0;
    cycles += (misses * FAR_LINE_CYCLES[isSource ? "source" : "planned"] + conflicts) * copies * lines;
  }
  return cycles;
}
