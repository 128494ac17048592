/** Two runs of one workload, with the original loops and with ours, set side by side. */
import type { TunedNest } from "../plan/options.ts";
import type { Profile, ProfiledNest } from "./profile.ts";

export interface RankedNest extends Omit<ProfiledNest, "seconds" | "samples"> {
  /** Of the run with the original loops, from 0 to 1. */
  readonly share: number;
  readonly originalSeconds: number;
  readonly seconds: number;
  /** For an optimised nest that was sampled often enough. */
  readonly gain?: number | undefined;
  /** The new loops were sampled too seldom to be timed, so `gain` is the least that it can be. */
  readonly isGainAtLeast?: boolean | undefined;
  readonly verdict: TunedNest["verdict"];
}

/** Where two runs first part. */
export interface Difference {
  /** "standard output", "exit status", or the name of a file. */
  readonly what: string;
  readonly line?: number;
  readonly original: string;
  readonly optimised: string;
}

export interface Comparison {
  readonly command: readonly string[];
  /** The exit status, of a run that failed if either did. */
  readonly status: number;
  /** What was compared. */
  readonly compared: readonly string[];
  readonly differences: readonly Difference[];
  readonly originalSeconds: number;
  readonly seconds: number;
  readonly gain: number;
  /** The greatest share first. */
  readonly nests: readonly RankedNest[];
}

/** A nest with less could not change the whole run by as much as two runs differ anyway. */
const COLD_SHARE = 0.002;
const LEAST_SAMPLES = 5;
/** What should have had this many samples gets none only once in twenty runs. */
const MISSED_SAMPLES = 3;
/** What two timings of the same code may differ by, besides the error of sampling. */
const NOISE = 0.03;

/** `resolution` is the time that one sample of the optimised run stands for. */
function ranked(before: ProfiledNest | undefined, after: ProfiledNest, total: number, resolution: number): RankedNest {
  const { seconds, samples: fastSamples = Number.POSITIVE_INFINITY, ...description } = after;
  const { seconds: originalSeconds = 0, samples = Number.POSITIVE_INFINITY } = before ?? {};
  const { sizes, parameterValues } = before?.sizes ? before : after;
  const isMeasured = after.status === "optimised" && originalSeconds > 0 && samples >= LEAST_SAMPLES;
  // New loops may be so quick that they fall between the samples.
  const doubt = after.fastCalls > 0 && fastSamples < LEAST_SAMPLES ? MISSED_SAMPLES * resolution : 0;
  const gain = isMeasured && seconds + doubt > 0 ? originalSeconds / (seconds + doubt) : undefined;
  const refusals = Object.keys(after.fallbacks);
  // Sizes that were too small may yet pay, once the nest is planned for them.
  const neverPasses = after.fastCalls === 0 && refusals.length > 0 && !refusals.includes("too-small");
  const loses = after.fastCalls > 0 && doubt === 0 && (gain ?? 1) < 1 - NOISE - 2 / Math.sqrt(samples);
  const isCold = Math.max(originalSeconds, seconds + doubt / MISSED_SAMPLES) < COLD_SHARE * total;
  return {
    ...description,
    sizes,
    parameterValues,
    share: originalSeconds / total,
    originalSeconds,
    seconds,
    gain,
    isGainAtLeast: (isMeasured && doubt > 0) || undefined,
    verdict: isCold ? "cold" : loses || neverPasses || after.code === "lost" ? "lost" : "hot",
  };
}

export function rankNests(original: Profile, optimised: Profile): RankedNest[] {
  const before = new Map(original.nests.map((nest) => [nest.id, nest]));
  const inNests = original.nests.reduce((sum, { seconds }) => sum + seconds, 0);
  const total = Math.max(original.seconds, original.busySeconds, inNests);
  return optimised.nests
    .map((nest) =>
      ranked(
        before.get(nest.id),
        nest,
        total,
        Math.max(optimised.seconds, optimised.busySeconds) / (optimised.samples + 1),
      ),
    )
    .sort((a, b) => b.share - a.share || b.seconds - a.seconds);
}
