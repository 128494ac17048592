/**
 * Planning: a list of passes becomes nested batches, with each required analysis in front of its first user and a
 * note of where its last user is.
 *
 * The plan supposes that every pass changes something. When one does not, the results that it would have dropped are
 * still there, and the steps that would compute them again cost nothing.
 */
import { checkDeclaration } from "./declarations.ts";
import { PassError } from "./errors.ts";
import {
  type AnyAnalysis,
  type Client,
  cycleError,
  type Implementations,
  levelError,
  requirementsOf,
  resolve,
  survives,
} from "./requirements.ts";
import type { AnalysisKey, AnyPass, Unit } from "./types.ts";
import { functionUnit, moduleUnit } from "./units.ts";

interface StepBase {
  readonly implementations: Implementations;
  /** The results whose last user is this step. */
  readonly frees: AnyAnalysis[];
}

export interface PassStep extends StepBase {
  readonly kind: "pass";
  readonly pass: AnyPass;
}

export interface AnalysisStep extends StepBase {
  readonly kind: "analysis";
  readonly analysis: AnyAnalysis;
}

/** Steps that all finish one subject before the next is started. */
export interface Batch extends StepBase {
  readonly kind: "batch";
  readonly unit: Unit<unknown>;
  readonly steps: Step[];
}

export type Step = PassStep | AnalysisStep | Batch;

/** The units from the module down to `unit`. */
function nestingOf(unit: Unit<unknown>): Unit<unknown>[] {
  if (unit.level === "inner") return [moduleUnit, functionUnit, unit];
  return unit.level === "function" ? [moduleUnit, functionUnit] : [moduleUnit];
}

interface OpenBatch {
  readonly batch: Batch;
  /** The passes so far in this batch and those inside it. */
  readonly passes: AnyPass[];
}

class Planner {
  readonly root: Batch;
  /** From the module's batch inwards. Each but the first is the last step of the one before it. */
  private readonly open: OpenBatch[];
  private readonly available = new Set<AnyAnalysis>();
  private readonly scheduling: AnyAnalysis[] = [];
  private immutableCount = 0;

  constructor(private implementations: Implementations) {
    this.root = this.newBatch(moduleUnit);
    this.open = [{ batch: this.root, passes: [] }];
  }

  add(pass: AnyPass): void {
    checkDeclaration("pass", pass);
    const chosen = pass.selects;
    if (chosen?.implements) this.implementations = new Map(this.implementations).set(chosen.implements, chosen);
    this.enter(pass.unit);
    this.scheduleRequirements(`pass '${pass.name}'`, pass);
    this.open[this.open.length - 1].batch.steps.push({ kind: "pass", pass, ...this.newStep() });
    for (const { passes } of this.open) passes.push(pass);
    for (const analysis of this.available) if (!this.outlives(analysis, pass)) this.available.delete(analysis);
  }

  private newStep(): StepBase {
    return { implementations: this.implementations, frees: [] };
  }

  private newBatch(unit: Unit<unknown>): Batch {
    return { kind: "batch", unit, steps: [], ...this.newStep() };
  }

  /** Closes and opens batches until the innermost is one of `unit`. */
  private enter(unit: Unit<unknown>): void {
    const nesting = nestingOf(unit);
    while (this.open[this.open.length - 1].batch.unit !== nesting[this.open.length - 1]) {
      const closed = this.open.pop()?.batch.unit;
      for (const analysis of this.available) if (analysis.unit === closed) this.available.delete(analysis);
    }
    for (const inner of nesting.slice(this.open.length)) {
      if (inner.level === "inner")
        this.scheduleRequirements(`the unit '${inner.name}'`, { ...inner, unit: functionUnit });
      const batch = this.newBatch(inner);
      this.open[this.open.length - 1].batch.steps.push(batch);
      this.open.push({ batch, passes: [] });
    }
  }

  private scheduleRequirements(user: string, client: Client): void {
    for (const key of requirementsOf(client)) {
      const analysis = resolve(key, this.implementations);
      checkDeclaration("analysis", analysis);
      if (!nestingOf(client.unit).includes(analysis.unit)) throw levelError(user, client.unit, analysis);
      if (!this.available.has(analysis)) this.schedule(analysis);
    }
  }

  private schedule(analysis: AnyAnalysis): void {
    if (this.scheduling.includes(analysis)) throw cycleError(this.scheduling, analysis);
    if (analysis.immutable) this.checkImmutable(analysis);
    this.scheduling.push(analysis);
    this.scheduleRequirements(`analysis '${analysis.name}'`, analysis);
    this.scheduling.pop();
    this.available.add(analysis);
    const step: AnalysisStep = { kind: "analysis", analysis, ...this.newStep() };
    if (analysis.immutable) {
      this.root.steps.splice(this.immutableCount++, 0, step);
      return;
    }
    // It goes as far out as its own level, but not in front of a pass that would drop it.
    let depth = this.open.length - 1;
    const canLeave = ({ batch, passes }: OpenBatch): boolean =>
      batch.unit !== analysis.unit && passes.every((pass) => this.outlives(analysis, pass));
    while (canLeave(this.open[depth])) depth--;
    const { steps } = this.open[depth].batch;
    steps.splice(depth === this.open.length - 1 ? steps.length : steps.length - 1, 0, step);
  }

  private checkImmutable(analysis: AnyAnalysis): void {
    const inputs = requirementsOf(analysis).map((key) => resolve(key, this.implementations));
    if (analysis.unit !== moduleUnit || inputs.some((input) => !input.immutable)) {
      throw new PassError(`the immutable analysis '${analysis.name}' must work on the module, from immutable analyses`);
    }
  }

  private outlives(analysis: AnyAnalysis, pass: AnyPass): boolean {
    const held = withInputs([analysis], this.implementations);
    return held.every((each) => survives(each, pass.preserves));
  }
}

/** The analyses behind `keys`, and all that their results go on using. */
function withInputs(keys: readonly AnalysisKey[], implementations: Implementations): AnyAnalysis[] {
  const found = new Set(keys.map((key) => resolve(key, implementations)));
  for (const analysis of found)
    for (const key of analysis.requiresTransitive ?? []) found.add(resolve(key, implementations));
  return [...found];
}

/** All the results that must be there during `step`. */
function usedBy(step: Step): AnyAnalysis[] {
  const { implementations } = step;
  if (step.kind === "pass") return withInputs(requirementsOf(step.pass), implementations);
  if (step.kind === "analysis") return withInputs([step.analysis, ...requirementsOf(step.analysis)], implementations);
  const listing = step.unit.level === "inner" ? (step.unit.requires ?? []) : [];
  return [...withInputs(listing, implementations), ...step.steps.flatMap(usedBy)];
}

/** The module's batch for `passes`, with no result ever freed. */
export function schedulePasses(passes: readonly AnyPass[], implementations: Implementations = new Map()): Batch {
  const planner = new Planner(implementations);
  for (const pass of passes) planner.add(pass);
  return planner.root;
}

/** Frees each result after the last step of its own level that uses it, be that a pass or a whole batch. */
export function placeFrees(batch: Batch): Batch {
  const usedLater = new Set<AnyAnalysis>();
  for (const step of batch.steps.toReversed()) {
    for (const analysis of usedBy(step)) {
      if (analysis.unit === batch.unit && !analysis.immutable && !usedLater.has(analysis)) step.frees.push(analysis);
      usedLater.add(analysis);
    }
    if (step.kind === "batch") placeFrees(step);
  }
  return batch;
}

/** The passes of `batch`, each once, in order. */
export function passesOf(batch: Batch): AnyPass[] {
  const passesIn = (step: Step): AnyPass[] =>
    step.kind === "batch" ? passesOf(step) : step.kind === "pass" ? [step.pass] : [];
  return [...new Set(batch.steps.flatMap(passesIn))];
}
