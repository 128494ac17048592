/** The outcomes of a run as plain data, one entry to a nest: what `explain` prints in each of its forms. */
import type { DebugPosition } from "../ir/index.ts";
import type { Reason } from "../scop/reasons.ts";
import { printLoops } from "./c/loops.ts";
import { runTimeCheck } from "./check.ts";
import { type Outcome, obstacleOf, verdictOf } from "./outcome.ts";
import { type LoopSite, ownerName } from "./sites.ts";

export interface Position {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

export interface Obstacle {
  /** A fixed word for tools, such as `already-good` or `early-exit`. */
  readonly code: string;
  readonly message: string;
  /** The code at fault. */
  readonly cause?: Position | undefined;
  readonly advice?: string | undefined;
}

/** What became of one loop and the loops inside it. */
export interface Finding extends Obstacle {
  readonly status: "optimised" | "left-alone" | "refused";
  /** Absent without debug information. */
  readonly location?: Position | undefined;
  readonly lastLine?: number | undefined;
  /** The name of the loop's header block. */
  readonly label?: string;
  /** What else keeps a refused nest from being modelled. */
  readonly otherObstacles?: readonly Obstacle[];
  /** The new loops, as C. Neighbours that are optimised together have them once, in the first. */
  readonly loops?: string;
  /** What must hold at run time for the new loops to be used. */
  readonly assumes?: readonly string[];
  /** The neighbour whose `loops` cover this nest too. */
  readonly sharedWith?: Pick<Finding, "location" | "label">;
}

export interface Entry extends Finding {
  /** As the source spells it. */
  readonly function: string;
  readonly symbol: string;
  /** When the outermost loop is refused, the loops inside it are tried on their own. */
  readonly inner: Finding[];
  /** For JavaScript, the type that each argument was taken to have. */
  readonly guessedTypes?: Readonly<Record<string, string>>;
}

/** How the positions in debug information map to the user's files. */
export type Locator = (position: DebugPosition) => Position;

/** Sees each new finding while its outcome is still valid. `at` says which of the outcome's loops it is for. */
export type Illustrator = (finding: Finding, outcome: Outcome, at: number, locate: Locator) => void;

export class Entries {
  private readonly bySite = new Map<LoopSite, Entry>();

  constructor(
    private readonly locate: Locator,
    private readonly illustrate?: Illustrator,
  ) {}

  readonly observe = (outcome: Outcome): void => {
    const { function: fn, loops, result } = outcome;
    // A failure undoes what was done to the function before it.
    if (result.kind === "failed")
      for (const [site, { symbol, code }] of this.bySite)
        if (symbol === fn.name && code !== "failed") this.bySite.delete(site);
    for (const [at, site] of loops.entries()) {
      const outer = site.within && this.bySite.get(site.within);
      const finding = this.findingOf(outcome, at);
      const entry = { function: ownerName(fn), symbol: fn.name, ...finding, inner: [] };
      if (outer === undefined) this.bySite.set(site, entry);
      else outer.inner.push(finding);
      this.illustrate?.(outer === undefined ? entry : finding, outcome, at, this.locate);
    }
  };

  private findingOf(outcome: Outcome, at: number): Finding {
    const { loops, result } = outcome;
    const place = ({ start, label }: LoopSite): Pick<Finding, "location" | "label"> => ({
      location: start && this.locate(start),
      label,
    });
    const { message, advice } = verdictOf(outcome, at);
    const { start, lastLine } = loops[at];
    const moved = start === undefined ? 0 : this.locate(start).line - start.line;
    const common = { ...place(loops[at]), lastLine: lastLine && lastLine + moved, message, advice };
    if (result.kind === "rejected") {
      const otherObstacles = result.further.map((reason) => this.obstacle(reason));
      return { status: "refused", ...common, ...this.obstacle(result.reason), message, otherObstacles };
    }
    if (result.kind !== "optimised") return { status: "left-alone", code: result.kind, ...common };
    const details =
      at === 0
        ? { loops: printLoops(result.optimised), assumes: runTimeCheck(result.optimised) }
        : { sharedWith: place(loops[0]) };
    return { status: "optimised", code: "optimised", ...common, ...details };
  }

  private obstacle(reason: Reason): Obstacle {
    const { message, advice, cause } = obstacleOf(reason);
    return { code: reason.kind, message, advice, cause: cause && this.locate(cause) };
  }

  /** In the order of the source. */
  list(): Entry[] {
    const entries = [...this.bySite.values()];
    for (const { inner } of entries) inner.sort(bySource);
    return entries.sort(bySource);
  }
}

export function bySource({ location: a }: Finding, { location: b }: Finding): number {
  if (a === undefined || b === undefined) return Number(a === undefined) - Number(b === undefined);
  return a.file === b.file ? a.line - b.line || a.column - b.column : a.file < b.file ? -1 : 1;
}

function isPartlyOptimised({ inner }: Entry): boolean {
  return inner.some(({ status }) => status === "optimised");
}

export function overallStatus(finding: Finding | Entry): Finding["status"] {
  return "inner" in finding && isPartlyOptimised(finding) ? "optimised" : finding.status;
}

export function headline(finding: Finding | Entry): string {
  if ("inner" in finding && isPartlyOptimised(finding)) return "optimised inside its outer loop, which stays";
  return { optimised: "optimised", "left-alone": "left as written", refused: "not optimised" }[finding.status];
}

/** As in "line 12". */
export function placeName({ location, label }: Pick<Finding, "location" | "label">): string {
  return location ? `line ${location.line}` : label ? `block '${label}'` : "an unnamed block";
}

export function fullPlace({ location, label }: Pick<Finding, "location" | "label">): string {
  return location ? `${location.file}:${location.line}` : placeName({ label });
}
