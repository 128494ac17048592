/** What one run of a workload tells of its nests. JavaScript's kernels write the same, as `{ version: 1, nests }`. */
import type { Finding, Position } from "../report/entries.ts";

export interface NestDescription {
  /** The same in every run. */
  readonly id: string;
  readonly function: string;
  readonly location?: Position | undefined;
  readonly lastLine?: number | undefined;
  readonly status: Finding["status"];
  readonly code?: string;
  readonly message: string;
  readonly cause?: Position | undefined;
  readonly advice?: string | undefined;
}

export interface ProfiledNest extends NestDescription {
  /** In the nest and in what it calls, but not in other nests. Summed over threads. */
  readonly seconds: number;
  /** How many samples `seconds` rests on. Absent if each call was timed. */
  readonly samples?: number;
  readonly fastCalls: number;
  /** The calls that ran the original loops, by the reason. */
  readonly fallbacks: Readonly<Record<string, number>>;
  /** Those at which it spent most time, by their names in the source. */
  readonly sizes?: Readonly<Record<string, number>> | undefined;
  /** The same, one for each of the model's parameters, of which several may stand for one size. */
  readonly parameterValues?: readonly number[] | undefined;
}

export interface Profile {
  readonly seconds: number;
  /** The time that threads spent running, which exceeds `seconds` if several ran at once. */
  readonly busySeconds: number;
  /** Of running threads, in nests or not. */
  readonly samples: number;
  readonly nests: readonly ProfiledNest[];
}

/** One entry for each nest, from those of several threads or processes. */
export function merged(nests: readonly ProfiledNest[]): ProfiledNest[] {
  const byId = new Map<string, ProfiledNest>();
  for (const nest of nests.toSorted((a, b) => b.seconds - a.seconds)) {
    const known = byId.get(nest.id);
    const fallbacks = { ...known?.fallbacks };
    for (const [why, calls] of Object.entries(nest.fallbacks)) fallbacks[why] = (fallbacks[why] ?? 0) + calls;
    const [seconds, fastCalls] = [nest.seconds + (known?.seconds ?? 0), nest.fastCalls + (known?.fastCalls ?? 0)];
    byId.set(nest.id, { ...(known ?? nest), seconds, fastCalls, fallbacks });
  }
  return [...byId.values()];
}
