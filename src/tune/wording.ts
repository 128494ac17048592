/** A comparison in words, for the terminal and for the page alike. */
import { fullPlace, headline } from "../report/entries.ts";
import { counted, listed } from "../report/overview.ts";
import type { Comparison, Difference, RankedNest } from "./comparison.ts";

/** JavaScript's kernels give their reasons in words. */
const REFUSALS: Readonly<Record<string, string>> = {
  "too-small": "the sizes were too small to pay",
  overlap: "two arrays may alias",
  "no-wrap": "a counter or an index might wrap around",
  entered: "a loop had no work to do",
  rows: "a subscript left its row",
  sizes: "a size was out of range",
  "error-exit": "an assertion or an early exit might be taken",
  processor: "the processor lacks the instructions",
  "floating-point-mode": "traps were on, or rounding was not to nearest",
  "library-error": "a mathematical function, called once for the whole nest, reported an error",
  "special-power": "a fixed argument of pow was one for which LLVM may have a shorter way",
  scratch: "no scratch memory was free",
};
/** The sampler takes 150 to 1,000 samples in a second. */
const SHORT_SECONDS = 0.5;

export const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;
const duration = (seconds: number): string => `${Number(seconds.toPrecision(3))} s`;
const times = (gain: number): string => `${gain.toFixed(gain < 10 ? 2 : 0)}x`;
const calls = (count: number): string => `${count.toLocaleString("en")} call${count === 1 ? "" : "s"}`;

export function gainText({ gain, isGainAtLeast }: RankedNest): string {
  return gain === undefined ? "" : `${isGainAtLeast ? ">" : ""}${times(gain)}`;
}

export const placeOf = (nest: RankedNest): string => (nest.location ? fullPlace(nest) : "");

export const worthListing = ({ nests }: Comparison): RankedNest[] => nests.filter(({ verdict }) => verdict !== "cold");

function differenceLines({ what, line, original, optimised }: Difference): string[] {
  return [
    `The two runs DIFFER in ${what}${line === undefined ? "" : `, first at line ${line}`}:`,
    `  original:  ${original}`,
    `  optimised: ${optimised}`,
  ];
}

export function findings(comparison: Comparison): string[] {
  const { compared, differences, originalSeconds, seconds, gain, nests } = comparison;
  const shareOf = (status: RankedNest["status"]): number =>
    nests.reduce((sum, nest) => sum + (nest.status === status ? nest.share : 0), 0);
  const [optimised, leftAlone, refused] = (["optimised", "left-alone", "refused"] as const).map(shareOf);
  const cold = nests.length - worthListing(comparison).length;
  return [
    ...(differences.length === 0
      ? [`The two runs had the same ${listed(compared)}.`]
      : [
          ...differences.flatMap(differenceLines),
          "Unless that differs on every run, as a timing does, it is a bug in Loopwright.",
        ]),
    `The whole run took ${duration(originalSeconds)} with the original loops and ${duration(seconds)} with ours: ${times(gain)}.`,
    `Of the original time, ${percent(optimised)} was in optimised nests, ${percent(leftAlone)} in loops left as written, ` +
      `${percent(refused)} in refused nests, and ${percent(Math.max(0, 1 - optimised - leftAlone - refused))} elsewhere.`,
    ...(cold > 0 ? [`Not listed: ${counted(cold, "loop")} that took next to no time.`] : []),
    ...(originalSeconds < SHORT_SECONDS
      ? ["The run was too short for good figures. Give it a second of work or more."]
      : []),
  ];
}

/** Sentences about one nest, of which the first is its verdict. */
export function aboutNest(nest: RankedNest): string[] {
  const { status, message, cause, advice, fastCalls, fallbacks, sizes = {}, verdict } = nest;
  const failures = Object.entries(fallbacks)
    .sort(([, a], [, b]) => b - a)
    .map(([why, count]) => `${calls(count)} fell back because ${REFUSALS[why] ?? why}`);
  const typical = Object.entries(sizes).map(([name, size]) => `${name} = ${size}`);
  return [
    `${headline({ ...nest, code: "" })}: ${message}${cause ? ` (${fullPlace({ location: cause })})` : ""}`,
    advice !== undefined && `To change that: ${advice}.`,
    (status === "optimised" || failures.length > 0) && `${[`${calls(fastCalls)} ran fast`, ...failures].join("; ")}.`,
    typical.length > 0 && `Typical sizes: ${typical.join(", ")}.`,
    status === "optimised" && verdict === "lost" && "It does not pay on this workload, so the record turns it off.",
  ].filter((sentence) => sentence !== false);
}
