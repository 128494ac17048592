/** Entries for a terminal. Each starts with `file:line:column:`, which editors can follow. */
import {
  type Entry,
  type Finding,
  fullPlace,
  headline,
  type Obstacle,
  overallStatus,
  type Position,
  placeName,
} from "./entries.ts";
import { guessesOf, innerWorthListing, obstaclesOf, type Report, summaryOf, worthListing } from "./overview.ts";

export interface TextOptions {
  readonly linesOf: (file: string) => readonly string[];
  readonly colour?: boolean;
}

const COLOURS = { optimised: 32, "left-alone": 34, refused: 35 };
/** The most of a line that is quoted on either side of a caret. */
const EXCERPT_RADIUS = 100;

const indented = (lines: readonly string[]): string[] => lines.map((line) => line && `  ${line}`);

/** The line, cut at a column. Clang counts columns in bytes, and JavaScript in UTF-16 units. */
export function cutAt(text: string, { file, column }: Position): [before: string, after: string] {
  const bytes = new TextEncoder().encode(text).subarray(0, Math.max(0, column - 1));
  const at = /\.[cm]?[jt]sx?$/i.test(file) ? column - 1 : new TextDecoder().decode(bytes).length;
  return [text.slice(0, at), text.slice(at)];
}

function excerpt(position: Position, { linesOf }: TextOptions): string[] {
  const text = linesOf(position.file)[position.line - 1];
  if (text === undefined) return [`at ${position.file}:${position.line}:${position.column}`];
  const [before, after] = cutAt(text, position);
  const [lead, number] = [before.slice(-EXCERPT_RADIUS), String(position.line).padStart(4)];
  // Tabs stay tabs, so that the caret lines up at any tab width.
  const caret = `${" ".repeat(number.length)} | ${lead.replace(/[^\t]/gu, " ")}^`;
  return [`${number} | ${lead}${after.slice(0, EXCERPT_RADIUS)}`, caret];
}

function obstacleLines({ location }: Finding, { cause, advice }: Obstacle, options: TextOptions): string[] {
  return [
    ...(cause && cause.file !== location?.file ? [`In ${cause.file}:`] : []),
    ...(cause ? excerpt(cause, options) : []),
    ...(advice ? [`To change that: ${advice}.`] : []),
  ];
}

function details(finding: Finding, options: TextOptions): string[] {
  const { loops, assumes = [], sharedWith } = finding;
  return [
    ...obstaclesOf(finding).flatMap((obstacle, at) => [
      ...(at > 0 ? [`Also, ${obstacle.message}:`] : []),
      ...obstacleLines(finding, obstacle, options),
      ...(obstacle.repeats ? [obstacle.repeats] : []),
    ]),
    ...(sharedWith ? [`Its new loops are among those of the nest at ${placeName(sharedWith)}.`] : []),
    ...(loops ? ["", ...indented(loops.trimEnd().split("\n"))] : []),
    ...(assumes.length > 0 ? ["", "The new loops run when:", ...assumes.map((each) => `- ${each}`)] : []),
  ];
}

/** Source text could otherwise send commands to the terminal. */
export const plain = (text: string): string => text.replace(/[^\P{Cc}\t]/gu, "?");

function entryLines(entry: Entry, { files }: Report, options: TextOptions): string[] {
  const block = (lead: string, finding: Finding): string[] => {
    const verdict = options.colour
      ? `\x1b[1;${COLOURS[overallStatus(finding)]}m${headline(finding)}\x1b[0m`
      : headline(finding);
    return [`${plain(lead)}: ${verdict}: ${plain(finding.message)}`, ...indented(details(finding, options).map(plain))];
  };
  const { location } = entry;
  const lead = location
    ? `${fullPlace(entry)}:${location.column}: in ${entry.function}`
    : `${files.length === 1 ? `${files[0]}: ` : ""}in ${entry.function}, at ${placeName(entry)}`;
  const guesses = guessesOf(entry);
  return [
    ...block(lead, entry),
    ...(guesses ? indented([plain(guesses)]) : []),
    ...innerWorthListing(entry).flatMap((finding) => [
      "",
      ...indented(block(`Inside it, at ${placeName(finding)}`, finding)),
    ]),
  ];
}

export function reportAsText(report: Report, options: TextOptions): string {
  const blocks = [
    summaryOf(report).map(plain),
    ...worthListing(report).map((entry) => entryLines(entry, report, options)),
  ];
  return `${blocks.map((lines) => lines.join("\n")).join("\n\n")}\n`;
}
