/** The optimiser's one entry: from the model of a SCoP to checked new loops and the sizes they are for, or to why not. */

import { termsOf } from "../cost/gain.ts";
import { measureAt, measuresOf, sampleSizes } from "../cost/samples.ts";
import { benefitOf, fitSizeTests } from "../cost/size-tests.ts";
import type { GivenPlan } from "../plan/given.ts";
import type { Settings } from "../plan/options.ts";
import type { Sizes } from "../plan/trip-counts.ts";
import type { Scop } from "../scop/model.ts";
import { stepsSpent, unlessOverBudget } from "../support/budget.ts";
import { type Candidate, Search } from "./search.ts";
import { type Realised, realise, type Version } from "./version.ts";

export interface Optimised extends Version {
  readonly kind: "optimised";
  /** At the sizes that the first plan was made for. */
  readonly gain: number;
  /** For calls of other shapes. No call passes the size tests of two versions. */
  readonly others: readonly Version[];
  /** The file that the plan came from, if it is a user's. */
  readonly origin?: string;
}

export type Verdict = Optimised | { readonly kind: "already-good" | "too-small" };

/** A nest that takes fewer cycles than this many times the cost of entering its fast version is not planned. */
const LEAST_ENTRIES = 4;
/** Sizes at which plans are compared: enough to place a threshold within a rung or two in three dimensions. */
const SAMPLES = { ahead: 256, justInTime: 48 };
/** The sizes that a plan is made for count as this share of all the samples. */
const NOMINAL_SHARE = 1 / 16;
/** Where a plan gains less than this, another is tried. */
const GOOD_GAIN = 2.5;
/** The length of a loop in the skinny calls that further plans are made for. */
const SKINNY = 2;
/** How many times its nominal length a loop has in the huge calls. */
const STRETCH = 32;
/** What another version has to add to the mean benefit, to pay for its code and for compiling it. */
const LEAST_BENEFIT_OF_VERSION = 0.06;
/** Only a nest that was planned in fewer steps is planned again. */
const QUICK_STEPS = 40_000;

class Versioner {
  readonly samples: Sizes[];
  private readonly benefits = new Map<Candidate, number[]>();

  constructor(
    private readonly search: Search,
    private readonly settings: Settings,
  ) {
    const { space, forms } = search;
    const count = SAMPLES[settings.machine.isJustInTime ? "justInTime" : "ahead"];
    const spread = sampleSizes(space, forms.plain.profiles, count);
    this.samples = [
      ...spread,
      ...Array.from({ length: Math.ceil(NOMINAL_SHARE * spread.length) }, () => space.nominal),
    ];
  }

  private benefitsOf(candidate: Candidate): number[] {
    const { margin } = termsOf(this.settings.machine);
    const known = new Map<Sizes, number>();
    const at = (sizes: Sizes): number =>
      known.get(sizes) ?? known.set(sizes, benefitOf(this.search.gainAt(sizes, candidate), margin)).get(sizes) ?? 0;
    const benefits = this.benefits.get(candidate) ?? this.samples.map(at);
    this.benefits.set(candidate, benefits);
    return benefits;
  }

  /** The mean benefit if each call took the best of these. */
  worth(candidates: readonly Candidate[]): number {
    const all = candidates.map((candidate) => this.benefitsOf(candidate));
    const best = this.samples.map((_, at) => Math.max(0, ...all.map((benefits) => benefits[at])));
    return best.reduce((a, b) => a + b, 0) / best.length;
  }

  /** Plans for the calls that the first does little for: those with one short loop, and those too large for its scratch. */
  alternatives(first: Candidate): Candidate[] {
    const { search } = this;
    const { space } = search;
    const lengths = space.lengths.map((at) => space.nominal.values[at]);
    if (lengths.length < 2) return [];
    const skinny = lengths.map((_, at) => space.at(lengths.with(at, SKINNY)));
    const stretched = (long: number): number[] =>
      lengths.map((length, at) => (at === long ? STRETCH * length : length));
    const huge = lengths.map((_, at) => space.at(stretched(at)));
    return [
      ...skinny.filter((sizes) => search.gainAt(sizes, first) < GOOD_GAIN),
      ...huge.filter((sizes) => search.gainAt(sizes, first) === 0),
    ].flatMap((sizes) => unlessOverBudget(() => search.planAt(sizes)) ?? []);
  }

  /** Greedily, those that are worth their code. */
  choose(first: Candidate, alternatives: readonly Candidate[]): Candidate[] {
    const chosen = [first];
    while (chosen.length < (this.settings.mostVersions ?? 1) && alternatives.length > 0) {
      const worths = alternatives.map((other) => this.worth([...chosen, other]));
      if (Math.max(...worths) < this.worth(chosen) + LEAST_BENEFIT_OF_VERSION) break;
      chosen.push(alternatives[worths.indexOf(Math.max(...worths))]);
    }
    return chosen;
  }

  /** Those that some call goes to. */
  versions(candidates: readonly (Candidate & Realised)[]): Version[] {
    const { space, forms } = this.search;
    const measures = measuresOf(space, forms.plain.profiles);
    const all = candidates.map((candidate) => this.benefitsOf(candidate));
    const samples = this.samples.map((sizes, at) => ({
      values: measures.map((measure) => measureAt(measure, sizes)),
      benefits: all.map((benefits) => benefits[at]),
    }));
    return fitSizeTests(measures, samples).flatMap((sizeTest, at) =>
      sizeTest.length > 0 ? this.search.versionOf(candidates[at], sizeTest) : [],
    );
  }
}

export function optimiseScop(written: Scop, settings: Settings, force: boolean): Verdict {
  if (written.statements.length === 0) return { kind: "too-small" };
  const search = new Search(written, settings);
  const { nominal, lengths } = search.space;
  const { margin, entryCycles } = termsOf(settings.machine);
  if (!force && search.originalCycles(nominal) < LEAST_ENTRIES * entryCycles) return { kind: "too-small" };
  const before = stepsSpent();
  const planned = search.planAt(nominal);
  const isQuick = stepsSpent() - before < QUICK_STEPS;
  if (force) {
    const only = search.versionOf(search.realise(planned), undefined);
    return { ...only, kind: "optimised", gain: only.gainAt(nominal), others: [] };
  }
  // What is limited by memory at the nominal sizes may still gain where it fits the caches.
  const cached = search.space.at(
    lengths.map((at) => Math.min(nominal.values[at], Math.ceil(nominal.values[at] ** 0.7) + 16)),
  );
  if ([nominal, cached].every((sizes) => search.gainAt(sizes, planned) < margin)) return { kind: "already-good" };
  const versioner = new Versioner(search, settings);
  const first = search.realise(planned);
  const alternatives = (settings.mostVersions ?? 1) > 1 && isQuick ? versioner.alternatives(first) : [];
  const further = versioner.choose(first, alternatives).slice(1);
  const [main, ...others] = versioner.versions([
    first,
    ...further.flatMap((other) => unlessOverBudget(() => search.realise(other)) ?? []),
  ]);
  if (main === undefined) return { kind: "already-good" };
  return { ...main, kind: "optimised", gain: search.gainAt(nominal, first), others };
}

/** A user's plan is carried out whatever it costs, and at any size. */
export function lowerGiven(given: GivenPlan, settings: Settings): Optimised {
  const version = { ...realise(given, settings), sizeTest: undefined, gainAt: () => 1 };
  return { ...version, kind: "optimised", origin: given.origin, gain: 1, others: [] };
}
