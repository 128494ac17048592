/** Decides which calls go to a plan, and whether calls of other shapes deserve plans of their own. */
import { termsOf } from "../cost/gain.ts";
import { type Measure, measureAt, measuresOf, sampleSizes } from "../cost/samples.ts";
import { benefitOf, fitSizeTests, passes, type SizeTest } from "../cost/size-tests.ts";
import type { Settings } from "../plan/options.ts";
import type { Sizes } from "../plan/trip-counts.ts";
import { unlessOverBudget } from "../support/budget.ts";
import type { Candidate, Search } from "./search.ts";
import type { Realised, Version } from "./version.ts";

/** Sizes at which plans are compared: enough to place a threshold within a rung or two in three dimensions. */
const SAMPLES = { ahead: 128, justInTime: 32 };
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
/** For each sample, this many more sizes are looked at, and priced only if they lie just inside a threshold. */
const SPARES = 6;

export class Versioner {
  private readonly samples: Sizes[];
  private readonly spares: readonly Sizes[];
  private readonly measures: readonly Measure[];
  private readonly benefits = new Map<Candidate, Map<Sizes, number>>();

  constructor(
    private readonly search: Search,
    private readonly settings: Settings,
  ) {
    const { space, forms } = search;
    const count = SAMPLES[settings.machine.isJustInTime ? "justInTime" : "ahead"];
    const all = sampleSizes(space, forms.plain.profiles, SPARES * count);
    const nominal = Array.from(
      { length: Math.ceil(NOMINAL_SHARE * Math.min(count, all.length + 1)) },
      () => space.nominal,
    );
    [this.samples, this.spares] = [[...all.slice(0, count), ...nominal], all.slice(count)];
    this.measures = measuresOf(space, forms.plain.profiles);
  }

  /** Those that some call goes to, of `first` and up to `most` in all. */
  versionsBeside(first: Candidate & Realised, most: number): Version[] {
    const { search } = this;
    const further = most > 1 ? this.worthTheirCode(first, this.alternatives(first), most) : [];
    const candidates = [first, ...further.flatMap((other) => unlessOverBudget(() => search.realise(other)) ?? [])];
    const rough = this.fit(candidates);
    const doubtful = this.spares.filter((sizes) => rough.some((test) => this.isBarelyPassed(test, sizes)));
    this.samples.push(...doubtful.slice(0, this.samples.length / 2));
    const tests = doubtful.length > 0 ? this.fit(candidates) : rough;
    return tests.flatMap((test, at) => (test.length > 0 ? search.versionOf(candidates[at], test) : []));
  }

  private benefitAt(sizes: Sizes, candidate: Candidate): number {
    const known = this.benefits.get(candidate) ?? new Map<Sizes, number>();
    const benefit =
      known.get(sizes) ?? benefitOf(this.search.gainAt(sizes, candidate), termsOf(this.settings.machine).margin);
    this.benefits.set(candidate, known.set(sizes, benefit));
    return benefit;
  }

  /** The mean benefit if each call took the best of these. */
  private worth(candidates: readonly Candidate[]): number {
    const best = this.samples.map((sizes) => Math.max(0, ...candidates.map((one) => this.benefitAt(sizes, one))));
    return best.reduce((a, b) => a + b, 0) / best.length;
  }

  /** Plans for the calls that the first does little for: those with one short loop, and those too large for its scratch. */
  private alternatives(first: Candidate): Candidate[] {
    const { search } = this;
    const { space } = search;
    const lengths = space.lengths.map((at) => space.nominal.values[at]);
    if (lengths.length < 2) return [];
    const skinny = lengths.map((_, at) => space.at(lengths.with(at, SKINNY)));
    const huge = lengths.map((length, at) => space.at(lengths.with(at, STRETCH * length)));
    return [
      ...skinny.filter((sizes) => search.runsAt(sizes) && search.gainAt(sizes, first) < GOOD_GAIN),
      ...huge.filter((sizes) => search.gainAt(sizes, first) === 0),
    ].flatMap((sizes) => unlessOverBudget(() => search.planAt(sizes)) ?? []);
  }

  /** Greedily, best first. */
  private worthTheirCode(first: Candidate, alternatives: readonly Candidate[], most: number): Candidate[] {
    const chosen = [first];
    while (chosen.length < most && alternatives.length > 0) {
      const worths = alternatives.map((other) => this.worth([...chosen, other]));
      if (Math.max(...worths) < this.worth(chosen) + LEAST_BENEFIT_OF_VERSION) break;
      chosen.push(alternatives[worths.indexOf(Math.max(...worths))]);
    }
    return chosen.slice(1);
  }

  private fit(candidates: readonly Candidate[]): SizeTest[] {
    const { measures } = this;
    const samples = this.samples.map((sizes) => ({
      values: measures.map((measure) => measureAt(measure, sizes)),
      benefits: candidates.map((candidate) => this.benefitAt(sizes, candidate)),
    }));
    return fitSizeTests(measures, samples);
  }

  /** Whether the call passes, and would not with one of its loops half as long or has one of the shortest. */
  private isBarelyPassed(test: SizeTest, sizes: Sizes): boolean {
    const { space } = this.search;
    const lengths = space.lengths.map((at) => sizes.values[at]);
    const fails = (length: number, at: number): boolean =>
      length === 1 || !passes(test, space.at(lengths.with(at, length >> 1)));
    return passes(test, sizes) && lengths.some(fails);
  }
}
