/** Plans one nest at one size or another, and says what a plan gains where. */

import type { Author } from "../cost/body.ts";
import { CostModel } from "../cost/cost-model.ts";
import { gainAt, type Priced } from "../cost/gain.ts";
import { Original } from "../cost/original.ts";
import { Pricer } from "../cost/pricer.ts";
import { busiestFirst } from "../cost/samples.ts";
import { requiring, type SizeTest } from "../cost/size-tests.ts";
import { descendants, isThreaded } from "../lower/nest.ts";
import type { Settings } from "../plan/options.ts";
import { wholeStatements } from "../plan/piece.ts";
import type { Plan } from "../plan/plan.ts";
import { planPieces } from "../plan/planner.ts";
import { instancesAt, type Profile, workAt } from "../plan/profile.ts";
import { SizeSpace } from "../plan/sizes.ts";
import { ensembles, isLargeNest } from "../plan/strategies/ensemble.ts";
import type { Sizes } from "../plan/trip-counts.ts";
import type { Scop } from "../scop/model.ts";
import { unlessOverBudget, withBudget } from "../support/budget.ts";
import { stage } from "../support/stages.ts";
import { MOST_SCRATCH_BYTES, STACK_SCRATCH_BYTES } from "../target/machine.ts";
import { type Form, Forms } from "./forms.ts";
import { type Planned, type Realised, realise, type Version } from "./version.ts";

/** A rewrite costs scratch and code that the estimate does not see in full, so it has to be this much faster. */
const LEAST_GAIN_OF_REWRITE = 1.3;
/** It may show that gain only where the innermost loop is short, if it loses no more than this where that is long. */
const MOST_LOSS_OF_REWRITE = 1.05;

/** Checking a blocked plan takes many steps, though quick ones, and it is only done for a plan that gains. */
const REALISING_BUDGETS = 3;

const LEAST_GAIN_OF_ENSEMBLE = 1.4;

export type Candidate = Planned & Priced & Pick<Form, "profiles">;

export class Search {
  readonly space: SizeSpace;
  readonly forms: Forms;
  private rewritten: readonly Form[] | undefined;
  private readonly original: Original;

  constructor(
    written: Scop,
    private readonly settings: Settings,
    private readonly mayRewrite = true,
  ) {
    this.forms = this.budgeted("rewrite", () => new Forms(written));
    this.space = new SizeSpace(this.forms.plain.scop, this.forms.plain.profiles, settings.typical);
    const { profiles, dependences } = this.budgeted("rewrite", () => this.forms.of(written));
    this.original = new Original(written, profiles, dependences, settings.host, this.space.nominal);
  }

  private get candidates(): readonly Form[] {
    const { forms, settings } = this;
    this.rewritten ??= this.mayRewrite
      ? (unlessOverBudget(() => this.budgeted("rewrite", () => forms.candidates(settings))) ?? [forms.plain])
      : [forms.of(forms.written)];
    return this.rewritten;
  }

  private get author(): Author {
    const { machine, mayAllocate } = this.settings;
    return { machine, isSource: false, scratchBytes: mayAllocate ? MOST_SCRATCH_BYTES : STACK_SCRATCH_BYTES };
  }

  /** A stage has the budget to itself, so that a nest is not given up half way for what it has already cost. */
  private budgeted<T>(name: string, work: () => T, budgets = 1): T {
    return withBudget(budgets * (this.settings.budget ?? Number.POSITIVE_INFINITY), () => stage(name, work));
  }

  /** How many times more work a form seems to do than the written one, because its domains have other shapes. */
  private excess(profiles: readonly Profile[], sizes: Sizes): number {
    const written = this.forms.of(this.forms.written).profiles;
    return profiles === written ? 1 : workAt(profiles, sizes) / workAt(written, sizes);
  }

  private planForm({ scop, dependences, profiles }: Form, sizes: Sizes): Candidate & { cycles: number } {
    const { settings } = this;
    const pricer = new Pricer(scop, this.author);
    const costs = new CostModel(pricer, this.original.weighted(sizes), this.space.largest);
    const plan = this.budgeted("plan", () =>
      planPieces(wholeStatements(scop, profiles, sizes), dependences, settings, costs),
    );
    return {
      scop,
      dependences,
      plan,
      profiles,
      pricer,
      isThreaded: settings.parallel,
      cycles: costs.cycles(plan) / this.excess(profiles, sizes),
    };
  }

  /** For a large nest, lanes across one of its outermost loops, if that gains so much that no search need follow. */
  planAsEnsemble(sizes: Sizes): Candidate | undefined {
    const { forms, settings } = this;
    const { statements } = forms.plain.scop;
    const isOneNest = statements.every(({ loops }) => loops.length > 0 && loops[0] === statements[0].loops[0]);
    if (!isLargeNest(forms.plain.scop) || !isOneNest) return undefined;
    const form = unlessOverBudget(() => this.budgeted("rewrite", () => forms.privatised(settings), REALISING_BUDGETS));
    if (form === undefined) return undefined;
    const pricer = new Pricer(form.scop, this.author);
    const [best] = ensembles(wholeStatements(form.scop, form.profiles, sizes), form.dependences, settings.machine)
      .map((plan) => ({ ...form, plan, pricer, isThreaded: settings.parallel }))
      .map((candidate) => ({ candidate, gain: this.gainAt(sizes, candidate) }))
      .sort((a, b) => b.gain - a.gain);
    return best?.gain >= LEAST_GAIN_OF_ENSEMBLE ? best.candidate : undefined;
  }

  /** The best plan of any form. A rewrite that is too much work to plan is passed over. */
  planAt(sizes: Sizes): Candidate {
    const [plain, ...rewritten] = this.candidates;
    let best = this.planForm(plain, sizes);
    const short = this.space.withShortInnermost(sizes);
    for (const form of rewritten) {
      const other = unlessOverBudget(() => this.planForm(form, sizes));
      if (other === undefined || other.cycles > MOST_LOSS_OF_REWRITE * best.cycles) continue;
      const gainsIfShort = (): boolean =>
        short !== undefined &&
        this.gainAt(short, other) > LEAST_GAIN_OF_REWRITE * Math.max(1, this.gainAt(short, best));
      if (LEAST_GAIN_OF_REWRITE * other.cycles < best.cycles || gainsIfShort()) best = other;
    }
    return best;
  }

  /** The plan's loops, priced again with the recipes that were proved for them. */
  realise(candidate: Candidate): Candidate & Realised {
    const realised = this.budgeted("lower", () => realise(candidate, this.settings), REALISING_BUDGETS);
    const pricer = new Pricer(realised.scop, { ...this.author, proved: realised.vectorised.proved });
    return { ...candidate, ...realised, pricer, isThreaded: descendants(realised.outline).some(isThreaded) };
  }

  versionOf(candidate: Candidate & Realised, paying: SizeTest | undefined): Version {
    const { leastSizes } = candidate.scop;
    const sizeTest = leastSizes ? requiring(leastSizes, paying ?? [[]]) : paying;
    return { ...candidate, sizeTest, gainAt: (sizes) => this.gainAt(sizes, candidate) };
  }

  gainAt(sizes: Sizes, candidate: Candidate): number {
    return stage("price", () => gainAt(sizes, candidate, this.original) * this.excess(candidate.profiles, sizes));
  }

  /** Whether the nest does a fair part of its work at these sizes, and not just its borders. */
  runsAt(sizes: Sizes): boolean {
    return instancesAt(busiestFirst(this.space, this.forms.plain.profiles)[0], sizes) > 0;
  }

  originalCycles(sizes: Sizes): number {
    return Math.max(...this.original.cycles(sizes));
  }
}

/** The best plan for the statements of a SCoP as they are, with no rewrite. */
export function planAsModelled(scop: Scop, settings: Settings): Plan {
  const search = new Search(scop, settings, false);
  return search.planAt(search.space.nominal).plan;
}
