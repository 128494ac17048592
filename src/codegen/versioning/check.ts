/**
 * The run-time check of a SCoP, in an order that is safe and cheap: the loads that give the parameters, each after
 * the tests that show the original would have reached it; then whether the work is worth while; then all the rest.
 */
import { constInt, i64, type Value } from "../../ir/index.ts";
import { conjunctionKey, PARAMETER_LIMIT } from "../../scop/algebra/symbols.ts";
import { type Assumption, controlsFlow } from "../../scop/assumptions.ts";
import { fixedArgumentsOfPowers } from "../../scop/fixed-powers.ts";
import type { Hoist } from "../../scop/hoists.ts";
import { groupBy } from "../../scop/memory/arrays.ts";
import type { Separation } from "../../scop/memory/separations.ts";
import type { Scop } from "../../scop/model.ts";
import type { Polynomial } from "../../scop/polynomial.ts";
import { inspects, isLoadFree, polynomialsOf, type Sources } from "../../scop/sources.ts";
import { isSpecialArgument } from "../../transforms/canonical/powers.ts";
import { countInstances } from "../../vector/instances.ts";
import type { CheckFlow } from "./flow.ts";
import { Inputs } from "./inputs.ts";
import { Overlaps } from "./overlap.ts";

/** A comparison of two rows takes about as long as an instance in scalar code, so little is lost if they are given up. */
const INSTANCES_PER_COMPARISON = 16;

class Check {
  readonly inputs: Inputs;
  private readonly waiting: Hoist[];
  private readonly done = new Set<Value>();
  private readonly tested = new Set<object>();
  private sizes: readonly Value[] | undefined;

  constructor(
    private readonly scop: Scop,
    private readonly flow: CheckFlow,
    private readonly isProven: (separation: Separation) => boolean,
  ) {
    this.inputs = new Inputs(scop, flow);
    this.waiting = [...scop.preconditions.hoists];
  }

  /** Runs the hoists up to the last that the parameters need. */
  parameters(): Value[] {
    const { inputs } = this;
    const { parameters, representative } = this.scop.preconditions;
    const needed = new Set([...inputs.sources().add(...parameters).values].map(representative));
    this.hoist(this.waiting.findLastIndex(({ instruction }) => needed.has(representative(instruction))) + 1);
    if (this.inspects(parameters)) {
      this.hoist(this.waiting.length);
      this.testUpTo(Number.POSITIVE_INFINITY);
      this.prepareInspection();
    }
    this.sizes = parameters.map(
      (parameter) => inputs.arithmetic.within(inputs.polynomial(parameter), PARAMETER_LIMIT).value,
    );
    return [...this.sizes];
  }

  /** About how often the deepest statement runs. It is 0 while the parameters are not at hand. */
  private instances(): Value {
    const { sizes, flow, scop } = this;
    const deepest = scop.statements.reduce((a, b) => (b.loops.length > a.loops.length ? b : a));
    return sizes === undefined ? constInt(i64, 0) : countInstances(flow.builder, deepest, sizes);
  }

  finish(): void {
    const { assumptions, separations } = this.scop.preconditions;
    this.hoist(this.waiting.length);
    this.test(assumptions);
    if (this.inspects(separations.flatMap(polynomialsOf))) this.prepareInspection();
    this.separate(separations);
    this.testPowers();
    this.flow.settle();
  }

  private testPowers(): void {
    const { builder } = this.flow;
    for (const { position, value } of fixedArgumentsOfPowers(this.scop)) {
      const isSpecial = isSpecialArgument(builder, position, builder.freeze(this.inputs.value(value)));
      this.flow.fallBackUnless(builder.not(isSpecial), "special-power");
    }
  }

  /** A table of rows is read only once the other arrays are known to leave its size alone, and then with care. */
  private separate(separations: readonly Separation[]): void {
    const fresh = separations.filter((separation) => !this.tested.has(separation) && !this.isProven(separation));
    const hasRows = ({ written, other }: Separation): boolean => written.rows !== undefined || other.rows !== undefined;
    const isCareful = ({ written, protects }: Separation): boolean => written.rows !== undefined && protects === true;
    const share = constInt(
      i64,
      INSTANCES_PER_COMPARISON * Math.max(1, fresh.filter(({ written, other }) => written.rows && other.rows).length),
    );
    const overlaps = new Overlaps(this.inputs, () => this.flow.builder.sdiv(this.instances(), share));
    for (const separation of fresh.filter((own) => !hasRows(own))) overlaps.require(separation);
    for (const group of groupBy(fresh.filter(isCareful), ({ written }) => written))
      overlaps.requireInTurn(
        group[0].written,
        group.map(({ other }) => other),
      );
    for (const separation of fresh.filter((own) => hasRows(own) && !isCareful(own))) overlaps.require(separation);
    for (const separation of fresh) this.tested.add(separation);
  }

  /** An inspector follows what it loads, so first the arrays that can be are shown not to overlap. */
  private prepareInspection(): void {
    const { symbols, separations } = this.scop.preconditions;
    const isAtHand = (separation: Separation): boolean =>
      (isLoadFree(symbols, separation) || separation.protects === true) &&
      this.isReady(this.inputs.sources().addSeparation(separation));
    this.separate(separations.filter((own) => isAtHand(own) && !this.inspects(polynomialsOf(own))));
  }

  private hoist(count: number): void {
    const { representative } = this.scop.preconditions;
    for (let left = count; left > 0; left--) {
      const [hoist] = this.waiting;
      this.testUpTo(hoist.horizon, hoist.after.length > 0);
      this.separate(hoist.after);
      this.flow.settle();
      this.inputs.hoist(hoist);
      // What was tested with the value from another branch must be tested again.
      if (this.done.has(representative(hoist.instruction))) this.tested.clear();
      this.done.add(representative(hoist.instruction));
      this.waiting.shift();
    }
  }

  private inspects(polynomials: readonly Polynomial[]): boolean {
    return inspects(this.scop.preconditions.symbols, polynomials);
  }

  /** Tests what decides whether the original gets that far, and with `forSpans`, what the ends of arrays rest on. */
  private testUpTo(horizon: number, forSpans = true): void {
    const isDue = (assumption: Assumption): boolean => {
      const { position, when, holds } = assumption;
      return (
        position <= horizon &&
        !this.tested.has(assumption) &&
        (forSpans || controlsFlow(assumption)) &&
        this.isReady(this.inputs.sources().add(...when, holds), position)
      );
    };
    this.test(this.scop.preconditions.assumptions.filter(isDue));
  }

  /** Whether values have been loaded, in every branch up to `position`. */
  private isReady({ values }: Sources, position = -1): boolean {
    const { representative } = this.scop.preconditions;
    const used = new Set([...values].map(representative));
    return this.waiting.every((hoist) => {
      const value = representative(hoist.instruction);
      return !used.has(value) || (this.done.has(value) && hoist.position > position);
    });
  }

  private test(assumptions: readonly Assumption[]): void {
    const { flow, inputs } = this;
    const fresh = assumptions.filter((assumption) => !this.tested.has(assumption));
    const looksUp = ({ when, holds }: Assumption): boolean => this.inspects([...when, holds]);
    // An inspector loads, so it comes after the tests that do not, and after earlier inspectors.
    const groups = [
      ...groupBy(
        fresh.filter((assumption) => !looksUp(assumption)),
        ({ kind, when }) => `${kind} ${conjunctionKey(when)}`,
      ),
      ...fresh.filter(looksUp).map((own) => [own]),
    ];
    for (const group of groups) {
      if (looksUp(group[0])) this.prepareInspection();
      const holds = inputs.holds(group.map((assumption) => assumption.holds));
      const passes = flow.any([
        holds,
        ...(group[0].when.length === 0 ? [] : [flow.builder.not(inputs.holds(group[0].when))]),
      ]);
      flow.require(() => passes, group[0].kind);
      for (const assumption of group) this.tested.add(assumption);
    }
  }
}

/** Leaves the builder where the check has passed. `between` runs once the parameters, of any size yet, are at hand. */
export function emitCheck(
  scop: Scop,
  flow: CheckFlow,
  isProven: (separation: Separation) => boolean,
  between: (parameters: readonly Value[]) => void,
): { parameters: Value[]; values: Map<Value, Value> } {
  const check = new Check(scop, flow, isProven);
  const parameters = check.parameters();
  between(parameters);
  check.finish();
  return { parameters, values: new Map(scop.preconditions.values.map((value) => [value, check.inputs.value(value)])) };
}
