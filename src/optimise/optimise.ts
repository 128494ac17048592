/** The optimiser's one entry: from the model of a SCoP to checked new loops and the sizes they are for, or to why not. */

import { termsOf } from "../cost/gain.ts";
import type { Prospect } from "../cost/irregular.ts";
import type { GivenPlan } from "../plan/given.ts";
import type { Settings } from "../plan/options.ts";
import { MAX_INSTRUCTIONS } from "../scop/flow/extent.ts";
import type { Scop } from "../scop/model.ts";
import { stepsSpent } from "../support/budget.ts";
import { type Candidate, Search } from "./search.ts";
import { realise, type Version } from "./version.ts";
import { Versioner } from "./versioner.ts";

export interface Optimised extends Version {
  readonly kind: "optimised";
  /** At the sizes that the first plan was made for. */
  readonly gain: number;
  /** For calls of other shapes. The first whose size test passes runs. */
  readonly others: readonly Version[];
  /** The file that the plan came from, if it is a user's. */
  readonly origin?: string;
  /** For lanes across an irregular loop, how many they are, and how full they are expected to be. */
  readonly prospect?: Prospect;
}

export type Verdict = Optimised | { readonly kind: "already-good" | "too-small" | "too-large" };

/** Only so small a nest gets plans for calls of other shapes. Each takes as long to plan and compile as the first. */
const SMALL = { operations: 20, steps: 40_000 };

const MODEST_LENGTH = 128;

/** What a large nest has to gain beyond the margin. One of 300 operations takes a second more to finish and compile. */
const PREMIUM = { perOperation: 0.001, most: 0.25 };

export function optimiseScop(written: Scop, settings: Settings, force: boolean): Verdict {
  if (written.statements.length === 0) return { kind: "too-small" };
  const search = new Search(written, settings);
  const { nominal, lengths } = search.space;
  const { margin, leastCycles } = termsOf(settings.machine);
  if (!force && search.originalCycles(nominal) < leastCycles) return { kind: "too-small" };
  const before = stepsSpent();
  // The problems of an ensemble are small, and each lane may need scratch for its own.
  const modest = search.space.at(lengths.map((at) => Math.min(nominal.values[at], MODEST_LENGTH)));
  const together = search.planAsEnsemble(modest);
  if (together === undefined && written.extent.instructions.length > MAX_INSTRUCTIONS) return { kind: "too-large" };
  const [planned, sizes] = together ? [together, modest] : [search.planAt(nominal), nominal];
  const operations = written.statements.flatMap((statement) => statement.operations).length;
  const isSmall = operations <= SMALL.operations && stepsSpent() - before <= SMALL.steps;
  if (force) {
    const only = search.versionOf(search.realise(planned), undefined);
    return { ...only, kind: "optimised", gain: only.gainAt(sizes), others: [] };
  }
  // What is limited by memory at the nominal sizes may still gain where it fits the caches.
  const cached = search.space.at(
    lengths.map((at) => Math.min(nominal.values[at], Math.ceil(nominal.values[at] ** 0.7) + 16)),
  );
  const least =
    margin + (settings.machine.isLastOptimiser ? 0 : Math.min(PREMIUM.most, PREMIUM.perOperation * operations));
  const pays = (candidate: Candidate): boolean =>
    [sizes, cached].some((each) => search.gainAt(each, candidate) >= least);
  // The recipes that are proved may be worse than those that were guessed.
  const first = pays(planned) ? search.realise(planned) : undefined;
  if (first === undefined || !pays(first)) return { kind: "already-good" };
  const [main, ...others] = new Versioner(search, settings).versionsBeside(
    first,
    isSmall ? (settings.mostVersions ?? 1) : 1,
  );
  if (main === undefined) return { kind: "already-good" };
  return { ...main, kind: "optimised", gain: search.gainAt(sizes, first), others };
}

/** A user's plan is carried out whatever it costs, and at any size. */
export function lowerGiven(given: GivenPlan, settings: Settings): Optimised {
  const version = { ...realise(given, settings), sizeTest: undefined, gainAt: () => 1 };
  return { ...version, kind: "optimised", origin: given.origin, gain: 1, others: [] };
}
