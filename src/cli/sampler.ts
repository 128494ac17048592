/** Reads the arena of a running workload. tune/arena.ts has the layout. */
import { closeSync, ftruncateSync, openSync, readFileSync, readSync, writeSync } from "node:fs";
import {
  ARENA_BYTES,
  COUNTER_SLOTS,
  type Counted,
  HEADER,
  HEADER_BYTES,
  LINE_BYTES,
  MOST_SIZES,
  RECORD,
  TEXT,
  THREAD,
} from "../tune/arena.ts";
import type { NestDescription, ProfiledNest } from "../tune/profile.ts";

interface Tally {
  seconds: number;
  samples: number;
  /** The seconds spent at each list of sizes. */
  readonly sizes: Map<string, number>;
}

/** Whether a thread has work, is waiting, or is gone. */
function stateOf(thread: number): "running" | "waiting" | "gone" {
  try {
    const state = /\) (\w) [^)]*$/.exec(readFileSync(`/proc/${thread}/task/${thread}/stat`, "latin1"))?.[1];
    return state === "R" ? "running" : state === "Z" || state === "X" ? "gone" : "waiting";
  } catch {
    return "gone";
  }
}

export class Sampler {
  busySeconds = 0;
  samples = 0;
  private readonly file: number;
  /** Where the next record will start. */
  private scanned = HEADER_BYTES;
  private readonly records: number[] = [];
  /** The records of each thread that is alive. It has several if it has called `exec`, or a library hides its symbols. */
  private readonly live = new Map<number, number[]>();
  /** They are read at the end, when that takes no time from the workload. */
  private readonly texts: { readonly offset: number; readonly length: number }[] = [];
  private readonly tallies = new Map<number, Tally>();

  constructor(path: string, runsOriginal: boolean) {
    this.file = openSync(path, "w+");
    const header = new BigInt64Array(HEADER.modules);
    header[HEADER.used] = BigInt(HEADER_BYTES);
    header[HEADER.runsOriginal] = BigInt(runsOriginal);
    writeSync(this.file, header);
    ftruncateSync(this.file, ARENA_BYTES);
  }

  private words(offset: number, count: number): number[] {
    const words = new BigInt64Array(count);
    readSync(this.file, words, 0, words.byteLength, offset);
    return Array.from(words, Number);
  }

  private get used(): number {
    return this.words(0, HEADER.modules)[HEADER.used];
  }

  /** Threads that came after this were not measured. */
  get isFull(): boolean {
    return this.used > ARENA_BYTES;
  }

  /** A record that is still being written is waited for, unless its writer has ended. */
  private findRecords(hasEnded: boolean): void {
    for (const end = Math.min(this.used, ARENA_BYTES); this.scanned < end; ) {
      const head = this.words(this.scanned, TEXT.start);
      const [bytes, thread] = [head[RECORD.bytes], head[RECORD.thread]];
      if (bytes <= 0 && !hasEnded) return;
      if (bytes > 0 && thread !== 0) {
        this.records.push(this.scanned);
        this.live.set(thread, [this.scanned, ...(this.live.get(thread) ?? [])]);
      } else if (bytes > 0) this.texts.push({ offset: this.scanned + 8 * TEXT.start, length: head[TEXT.length] });
      this.scanned += Math.max(bytes, LINE_BYTES);
    }
  }

  /** Gives the time since the last sample to the nest that each running thread is in. Returns how many ran. */
  sample(seconds: number): number {
    const before = this.samples;
    this.findRecords(false);
    for (const [thread, records] of this.live) {
      const state = stateOf(thread);
      if (state === "gone") this.live.delete(thread);
      if (state !== "running") continue;
      this.busySeconds += seconds;
      this.samples++;
      const words = records.map((record) => this.words(record, THREAD.counters)).find((all) => all[THREAD.nest] !== 0);
      if (words === undefined) continue;
      const tally = this.tallies.get(words[THREAD.nest]) ?? { seconds: 0, samples: 0, sizes: new Map() };
      this.tallies.set(words[THREAD.nest], tally);
      tally.seconds += seconds;
      tally.samples++;
      const sizes = words.slice(THREAD.sizes).join();
      if (words[THREAD.sized] === words[THREAD.nest]) tally.sizes.set(sizes, (tally.sizes.get(sizes) ?? 0) + seconds);
    }
    return this.samples - before;
  }

  private counts(): Map<number, number> {
    const counts = new Map<number, number>();
    for (const record of this.records) {
      const table = this.words(record + 8 * THREAD.counters, 2 * COUNTER_SLOTS);
      for (let at = 0; at < table.length; at += 2)
        if (table[at] !== 0) counts.set(table[at], (counts.get(table[at]) ?? 0) + table[at + 1]);
    }
    return counts;
  }

  /** Once the workload has ended. Undefined if no part of it was built for this. */
  finish(): ProfiledNest[] | undefined {
    this.findRecords(true);
    const counts = this.counts();
    const described = this.texts.flatMap(({ offset, length }): (NestDescription & Counted)[] => {
      const text = Buffer.alloc(length);
      readSync(this.file, text, 0, length, offset);
      return JSON.parse(text.toString());
    });
    closeSync(this.file);
    if (this.records.length === 0) return undefined;
    // An inline function is described by each file that uses it.
    const distinct = new Map(described.map((nest) => [nest.tag, nest]));
    return [...distinct.values()].map(({ tag, refusals, parameters, ...description }) => {
      const { seconds = 0, samples = 0, sizes } = this.tallies.get(tag) ?? {};
      const values = sizes && typicalSizes(sizes, Math.min(parameters.length, MOST_SIZES));
      const failures = refusals.map((why, at): [string, number] => [why, counts.get(tag + 1 + at) ?? 0]);
      return {
        ...description,
        seconds,
        samples,
        fastCalls: counts.get(tag) ?? 0,
        fallbacks: Object.fromEntries(failures.filter(([, calls]) => calls > 0)),
        sizes: values && byName(parameters, values),
        parameterValues: values,
      };
    });
  }
}

/** The sizes of one real call: the one in the middle of the time, when calls are in order of their sizes. */
function typicalSizes(times: ReadonlyMap<string, number>, count: number): number[] | undefined {
  const volume = (sizes: readonly number[]): number => sizes.reduce((all, size) => all * (1 + Math.abs(size)), 1);
  const calls = [...times].map(([key, seconds]) => ({ sizes: key.split(",", count).map(Number), seconds }));
  let left = calls.reduce((sum, { seconds }) => sum + seconds, 0) / 2;
  for (const { sizes, seconds } of calls.sort((a, b) => volume(a.sizes) - volume(b.sizes))) {
    left -= seconds;
    if (left <= 0) return sizes;
  }
  return undefined;
}

/** Parameters that are spelt alike, as a Fortran extent and its bound are, show once unless they differ. */
function byName(names: readonly string[], values: readonly number[]): Record<string, number> {
  const nameOf = (at: number): string =>
    values[names.indexOf(names[at])] === values[at] ? names[at] : `${names[at]} (${at + 1})`;
  return Object.fromEntries(values.map((value, at) => [nameOf(at), value]));
}
