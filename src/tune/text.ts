import { plain } from "../report/text.ts";
import type { Comparison } from "./comparison.ts";
import { aboutNest, findings, gainText, percent, placeOf, worthListing } from "./wording.ts";

/** The page and the JSON have the rest. */
const MOST_LISTED = 20;

export function comparisonAsText(comparison: Comparison): string {
  const nests = worthListing(comparison);
  const row = (share: string, gain: string, text: string): string =>
    `${share.padStart(6)} ${gain.padStart(7)}  ${text}`;
  const table = nests
    .slice(0, MOST_LISTED)
    .flatMap((nest) => [
      row(percent(nest.share), gainText(nest), `${nest.function}  ${placeOf(nest)}`.trimEnd()),
      ...aboutNest(nest).map((sentence) => row("", "", `  ${sentence}`)),
    ]);
  const lines = [
    ...findings(comparison),
    ...(nests.length > 0 ? ["", row("share", "gain", "nest"), ...table] : []),
    ...(nests.length > MOST_LISTED ? [`--html and --json list ${nests.length - MOST_LISTED} more.`] : []),
  ];
  return `${lines.map(plain).join("\n")}\n`;
}
