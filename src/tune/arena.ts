/**
 * The file through which a profiled program speaks to `tune`. Every process maps it, and each thread keeps a record
 * there up to date with the nest that it is in. `tune` samples the records from outside. So the program reads no
 * clock, gets no signal, and has nothing to write at its end, however it ends.
 *
 *     header | the hashes of the modules that have described themselves | records...
 *
 * Each constant below is the index of a 64-bit word, unless its name says bytes.
 */
import type { Refusal } from "../codegen/versioning/flow.ts";

/** Names the arena. The number is the version of its layout. */
export const ARENA_VARIABLE = "LOOPWRIGHT_ARENA_1";
/** The file is sparse. This is room for 30,000 threads. */
export const ARENA_BYTES = 1 << 28;

/** `used` counts the bytes claimed, the header's among them. */
export const HEADER = { used: 0, runsOriginal: 1, modules: 8 };
export const MODULE_SLOTS = 4096;
export const HEADER_BYTES = 8 * (HEADER.modules + MODULE_SLOTS);

/** Records are whole cache lines. `bytes` is written last, and says that the rest is there. */
export const LINE_BYTES = 64;
export const RECORD = { bytes: 0, thread: 1 };
/** With no thread, the record holds a module's `NestDescription`s as JSON. */
export const TEXT = { length: 2, start: 3 };
/** `sizes` are the parameters of the nest `sized`. `counters` is a hash table of pairs: a key and a count. */
export const THREAD = { runsOriginal: 2, nest: 3, sized: 4, sizes: 5, counters: 24 };
export const MOST_SIZES = THREAD.counters - THREAD.sizes;
export const COUNTER_SLOTS = 512;
export const THREAD_BYTES = 8 * (THREAD.counters + 2 * COUNTER_SLOTS);

/** A counter's key is its nest's tag, plus 0 for the fast version or else 1 + an index into `refusals`. */
export const KEYS_PER_NEST = 32;

export interface Counted {
  /** A multiple of `KEYS_PER_NEST`. */
  readonly tag: number;
  readonly refusals: readonly Refusal[];
  /** The names of its sizes. */
  readonly parameters: readonly string[];
}
