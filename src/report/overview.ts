/** What a report says first, and which of its entries and obstacles are worth a reader's time. */
import { type Entry, type Finding, fullPlace, type Obstacle, overallStatus } from "./entries.ts";

export interface Report {
  readonly files: readonly string[];
  /** The compiler's and our own, as they were given. */
  readonly flags: readonly string[];
  readonly entries: readonly Entry[];
  /** Nothing is only counted. */
  readonly listsAll?: boolean | undefined;
}

/** Of these there are many, and nothing more to say. */
const ONLY_COUNTED: Readonly<Record<string, (count: number) => string>> = {
  "single-loop": (count) => `${counted(count, "single loop")}, left to LLVM's vectoriser`,
  "opted-out": (count) => `${count} in functions that -lw-only or -lw-skip leave out`,
};
const MOST_NAMED = 8;

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function listed(names: readonly string[], conjunction = "and"): string {
  return names.length > 1 ? `${names.slice(0, -1).join(", ")} ${conjunction} ${names.at(-1)}` : names[0];
}

function firstFew(names: readonly string[]): string {
  return listed(
    names.length > MOST_NAMED ? [...names.slice(0, MOST_NAMED), `${names.length - MOST_NAMED} more`] : names,
  );
}

export function grouped<Item>(items: readonly Item[], keyOf: (item: Item) => string): Item[][] {
  const groups = new Map<string, Item[]>();
  for (const item of items) groups.get(keyOf(item))?.push(item) ?? groups.set(keyOf(item), [item]);
  return [...groups.values()];
}

export function worthListing({ entries, listsAll }: Report): Entry[] {
  return entries.filter(({ code }) => listsAll || !(code in ONLY_COUNTED));
}

const allObstacles = (finding: Finding): Obstacle[] => [finding, ...(finding.otherObstacles ?? [])];

/** The finding's own reason and then its other obstacles, with each message and each piece of advice once. */
export function obstaclesOf(finding: Finding): (Obstacle & { readonly repeats: string | undefined })[] {
  const groups = grouped(allObstacles(finding), ({ message }) => message);
  return groups.map(([first, ...rest], at) => {
    const others = rest.flatMap(({ cause }) => (cause && cause.line !== first.cause?.line ? cause : []));
    const places = new Set(others.map(({ file, line }) => (file === first.cause?.file ? "line " : `${file}:`) + line));
    const isNew = groups.findIndex(([{ advice }]) => advice === first.advice) === at;
    return {
      ...first,
      advice: isNew ? first.advice : undefined,
      repeats: places.size > 0 ? `The same at ${firstFew([...places])}.` : undefined,
    };
  });
}

/** Without the inner loops that were refused for an obstacle which the entry itself gives. */
export function innerWorthListing(entry: Entry): Finding[] {
  const told = new Set(allObstacles(entry).map(({ message }) => message));
  return entry.inner.filter(({ status, message }) => status !== "refused" || !told.has(message));
}

export function guessesOf({ guessedTypes = {} }: Entry): string | undefined {
  const groups = grouped(Object.entries(guessedTypes), ([, type]) => type);
  const parts = groups.map((group) => `${group.map(([name]) => name).join(", ")}: ${group[0][1]}`);
  return parts.length === 0 ? undefined : `Guessed types: ${parts.join("; ")}. kernel() plans for the real ones.`;
}

/** Sentences, of which the first has the totals. */
export function summaryOf(report: Report): string[] {
  const { entries, files } = report;
  const shown = worthListing(report);
  const having = (status: Finding["status"]): Entry[] => shown.filter((entry) => overallStatus(entry) === status);
  const [optimised, refused] = [having("optimised"), having("refused")];
  const where = files.length > 1 ? ` in ${files.length} files` : "";
  const totals = `${optimised.length} optimised, ${having("left-alone").length} left as written, ${refused.length} not optimised`;
  const unlisted = Object.entries(report.listsAll ? {} : ONLY_COUNTED).flatMap(([kind, text]) => {
    const count = entries.filter(({ code }) => code === kind).length;
    return count === 0 ? [] : text(count);
  });
  const codes = refused.flatMap((entry) => [...new Set(allObstacles(entry).map(({ code }) => code))]);
  const commonest = grouped(codes, String).sort((a, b) => b.length - a.length);
  const winners = optimised.flatMap((entry) =>
    [entry, ...entry.inner].flatMap((each) =>
      each.status === "optimised" ? `${entry.function} (${fullPlace(each)})` : [],
    ),
  );
  const isLong = shown.length > MOST_NAMED;
  return [
    shown.length > 0
      ? `${counted(shown.length, "loop nest")}${where}: ${totals}.`
      : `There are no ${entries.length > 0 ? "loop nests to list" : "loops"}${where}.`,
    unlisted.length > 0 && `Not listed without --all: ${unlisted.join("; ")}.`,
    isLong && optimised.length > 0 && `Optimised: ${firstFew(winners)}.`,
    isLong &&
      codes.length > 0 &&
      `Nests with each obstacle: ${firstFew(commonest.map((group) => `${group[0]} ${group.length}`))}.`,
  ].filter((sentence) => sentence !== false);
}
