/** Decides which calls go to a plan, and whether calls of other shapes deserve plans of their own. */

import { termsOf } from "../cost/gain.ts";
import { uncrowdedRows } from "../cost/hazards.ts";
import { LADDER, type Measure, measureAt, measuresOf, sampleSizes } from "../cost/samples.ts";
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
/** How many sizes just inside the thresholds are priced after each fit, as shares of the samples. They halve the predicted losses in `bench/losses`. */
const EDGE_SHARES = [0.4, 0.15];

export class Versioner {
  private readonly samples: Sizes[];
  private readonly measures: readonly Measure[];
  private readonly benefits = new Map<Candidate, Map<Sizes, number>>();

  constructor(
    private readonly search: Search,
    private readonly settings: Settings,
  ) {
    const { space, forms } = search;
    const count = SAMPLES[settings.machine.isJustInTime ? "justInTime" : "ahead"];
    const all = sampleSizes(space, forms.plain.profiles, count);
    const nominal = Array.from(
      { length: Math.ceil(NOMINAL_SHARE * Math.min(count, all.length + 1)) },
      () => space.nominal,
    );
    this.samples = [...all, ...nominal];
    this.measures = measuresOf(space, forms.plain.profiles);
  }

  /** Those that some call goes to, of `first` and up to `most` in all. */
  versionsBeside(first: Candidate & Realised, most: number): Version[] {
    const { search } = this;
    const further = most > 1 ? this.worthTheirCode(first, this.alternatives(first), most) : [];
    const candidates = [first, ...further.flatMap((other) => unlessOverBudget(() => search.realise(other)) ?? [])];
    let tests = this.fit(candidates);
    const count = this.samples.length;
    for (const share of EDGE_SHARES) {
      const edges = this.edgesOf(tests, candidates).slice(0, share * count);
      if (edges.every(({ sizes, candidate }) => this.benefitAt(sizes, candidate) >= 0)) break;
      this.samples.push(...edges.map(({ sizes }) => sizes));
      tests = this.fit(candidates);
    }
    return candidates.flatMap((candidate, at) =>
      tests[at].length > 0 ? search.versionOf(candidate, this.withoutHazards(tests[at], candidate)) : [],
    );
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

  /** Sizes that are not yet samples and only just pass: each is a sample with one loop cut as short as the test allows. Least gain first. */
  private edgesOf(
    tests: readonly SizeTest[],
    candidates: readonly Candidate[],
  ): { sizes: Sizes; candidate: Candidate }[] {
    const { space } = this.search;
    const seen = new Set(this.samples.map(({ values }) => String(values)));
    const passing = this.samples.flatMap((sizes) => {
      const at = tests.findIndex((test) => passes(test, sizes));
      return at < 0 ? [] : { sizes, at, benefit: this.benefitAt(sizes, candidates[at]) };
    });
    return passing
      .sort((a, b) => a.benefit - b.benefit)
      .flatMap(({ sizes, at }) => {
        const lengths = space.lengths.map((length) => sizes.values[length]);
        return lengths.flatMap((length, axis) => {
          const cut = (to: number): Sizes => space.at(lengths.with(axis, to));
          const edge = cut(LADDER.find((to) => to >= length || passes(tests[at], cut(to))) ?? length);
          const isNew = !seen.has(String(edge.values)) && passes(tests[at], edge) && this.search.runsAt(edge);
          seen.add(String(edge.values));
          return isNew ? { sizes: edge, candidate: candidates[at] } : [];
        });
      });
  }

  /** Each case that loses where rows crowd a few sets of the cache leaves such strides out. A kernel is timed instead. */
  private withoutHazards(test: SizeTest, candidate: Candidate): SizeTest {
    const { nominal } = this.search.space;
    const uncrowded = this.settings.machine.isJustInTime ? [] : uncrowdedRows(candidate.scop);
    const ifCrowded = (sizes: Sizes): number => this.benefitAt({ ...sizes, isCrowded: true }, candidate);
    if (uncrowded.length === 0 || ifCrowded(nominal) >= this.benefitAt(nominal, candidate)) return test;
    return test.map((thresholds) => {
      const inside = this.samples.filter((sizes) => passes([thresholds], sizes));
      return inside.reduce((sum, sizes) => sum + ifCrowded(sizes), 0) < 0 ? [...thresholds, ...uncrowded] : thresholds;
    });
  }
}
