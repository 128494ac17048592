/**
 * The run-time check of a SCoP, in an order that is safe and cheap: the loads that give the parameters, each after
 * the tests that show the original would have reached it; then whether the work is worth while; then all the rest.
 */
import type { IRBuilder, Value } from "../../ir/index.ts";
import { conjunctionKey, PARAMETER_LIMIT } from "../../scop/algebra/symbols.ts";
import type { Assumption } from "../../scop/assumptions.ts";
import { groupBy } from "../../scop/memory/arrays.ts";
import type { Separation } from "../../scop/memory/separations.ts";
import type { Scop } from "../../scop/model.ts";
import type { Polynomial } from "../../scop/polynomial.ts";
import { type Hoist, inspects, isLoadFree, polynomialsOf } from "../../scop/preconditions.ts";
import type { CheckFlow } from "./flow.ts";
import { Inputs } from "./inputs.ts";
import { Overlaps } from "./overlap.ts";

/** Makes an `i1` that says whether the optimised code will pay. The parameters may be of any size yet. */
export type Worthwhile = (builder: IRBuilder, parameters: readonly Value[]) => Value;

/** The kinds of assumption on which it depends whether the original gets to a load. */
const CONTROLLING: readonly Assumption["kind"][] = ["no-wrap", "entered", "error-exit"];

class Check {
  readonly inputs: Inputs;
  private readonly waiting: Hoist[];
  private readonly done = new Set<Value>();
  private readonly tested = new Set<object>();

  constructor(
    private readonly scop: Scop,
    private readonly flow: CheckFlow,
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
      this.testControlling(Number.POSITIVE_INFINITY);
      this.prepareInspection();
    }
    return parameters.map((parameter) => inputs.arithmetic.within(inputs.polynomial(parameter), PARAMETER_LIMIT).value);
  }

  finish(): void {
    const { assumptions, separations } = this.scop.preconditions;
    this.hoist(this.waiting.length);
    this.test(assumptions);
    if (this.inspects(separations.flatMap(polynomialsOf))) this.prepareInspection();
    this.separate(separations);
    this.flow.settle();
  }

  private separate(separations: readonly Separation[]): void {
    const overlaps = new Overlaps(this.inputs);
    for (const separation of separations) {
      if (!this.tested.has(separation)) overlaps.require(separation);
      this.tested.add(separation);
    }
  }

  /** An inspector follows what it loads, so first the arrays that can be are shown not to overlap. */
  private prepareInspection(): void {
    const { symbols, separations } = this.scop.preconditions;
    const isAtHand = (separation: Separation): boolean =>
      isLoadFree(symbols, separation) &&
      this.isReady(polynomialsOf(separation), separation.written.base, separation.other.base);
    this.separate(separations.filter(isAtHand));
  }

  private hoist(count: number): void {
    const { representative } = this.scop.preconditions;
    for (let left = count; left > 0; left--) {
      const [hoist] = this.waiting;
      this.testControlling(hoist.position);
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

  private testControlling(position: number): void {
    const isDue = (assumption: Assumption): boolean =>
      CONTROLLING.includes(assumption.kind) && assumption.position <= position;
    this.test(
      this.scop.preconditions.assumptions.filter(
        (assumption) => isDue(assumption) && this.isReady([...assumption.when, assumption.holds]),
      ),
    );
  }

  private isReady(polynomials: readonly Polynomial[], ...values: Value[]): boolean {
    const { representative } = this.scop.preconditions;
    const sources = values.reduce((all, value) => all.addValue(value), this.inputs.sources().add(...polynomials));
    const missing = this.waiting
      .map(({ instruction }) => representative(instruction))
      .filter((value) => !this.done.has(value));
    return ![...sources.values].some((value) => missing.includes(representative(value)));
  }

  private test(assumptions: readonly Assumption[]): void {
    const { flow, inputs } = this;
    const fresh = assumptions.filter((assumption) => !this.tested.has(assumption));
    const looksUp = ({ when, holds }: Assumption): boolean => this.inspects([...when, holds]);
    // An inspector loads, so it comes after the tests that do not, and after earlier inspectors.
    const groups = [
      ...groupBy(
        fresh.filter((assumption) => !looksUp(assumption)),
        ({ when }) => conjunctionKey(when),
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
      flow.require(() => passes);
      for (const assumption of group) this.tested.add(assumption);
    }
  }
}

/** Leaves the builder where the check has passed. */
export function emitCheck(
  scop: Scop,
  flow: CheckFlow,
  worthwhile: Worthwhile | undefined,
): { parameters: Value[]; values: Map<Value, Value> } {
  const check = new Check(scop, flow);
  const parameters = check.parameters();
  if (worthwhile !== undefined) flow.fallBackUnless(worthwhile(flow.builder, parameters));
  check.finish();
  return { parameters, values: new Map(scop.preconditions.values.map((value) => [value, check.inputs.value(value)])) };
}
