/** The counter of each loop, the variables that step with it, and where it stops. */
import type { Loop } from "../../analysis/index.ts";
import { type BasicBlock, type Instruction, isOpcode, type PhiInst, type Value } from "../../ir/index.ts";
import { isWrittenBy } from "../../target/front-ends.ts";
import { whereNonNegative } from "../algebra/cases.ts";
import { coalesce, intersect } from "../algebra/sets.ts";
import type { Conjunction } from "../algebra/symbols.ts";
import { magnitude, negate, plus } from "../algebra/terms.ts";
import { add, asConstant, multiply, type Polynomial, stride, subtract, variable, ZERO } from "../polynomial.ts";
import { Rejection } from "../reasons.ts";
import type { Condition } from "./conditions.ts";
import type { Context } from "./context.ts";
import type { Evaluation } from "./evaluator.ts";
import { type Need, needsOf, strictNeeds, widthOf } from "./integer.ts";

/** A phi that starts at `first` and grows by `step` in each iteration. */
interface Recurrence {
  readonly first: Evaluation;
  readonly step: Polynomial;
  readonly exact: boolean;
  readonly needs: readonly Need[];
}

/** A test that may end a loop. None of the constraints under which the loop goes on gets easier with the counter. */
export interface ExitTest {
  readonly block: BasicBlock;
  readonly stays: Conjunction;
  readonly needs: readonly Need[];
}

/** How deep in a loop's test its counter is looked for. */
const MAX_TEST_VALUES = 32;

function whyUncounted({ operands }: Instruction): "wide-counter" | "no-bound" {
  return operands.some((test) => isOpcode(test, "icmp") && widthOf(test.lhs) > 64) ? "wide-counter" : "no-bound";
}

export class Counting {
  private readonly counters = new Map<Loop, number>();
  private readonly starts = new Map<Loop, Polynomial>();
  private readonly recurrences = new Map<PhiInst, Recurrence | undefined>();
  private readonly tests = new Map<Loop, readonly ExitTest[] | Rejection>();

  constructor(private readonly context: Context) {}

  counter(loop: Loop): number {
    const { symbols, extent } = this.context;
    const known = this.counters.get(loop);
    if (known !== undefined) return known;
    const phi = this.namesake(loop);
    const counter = symbols.define({
      kind: "counter",
      depth: extent.loopsAround(loop.header).length,
      name: (phi && this.context.names.of(phi)) ?? "i",
    });
    this.counters.set(loop, counter);
    return counter;
  }

  /** The counter's first value: 0, unless the loop is triangular and keeps its own coordinates. */
  start(loop: Loop): Polynomial {
    const { context } = this;
    const { symbols, values } = context;
    return context.remember(this.starts, loop, () =>
      context.supposing(this.starts, loop, ZERO, () => {
        const tested = loop.parent === context.extent.loops[0].parent ? [] : this.testedValues(loop);
        const dependsOnOuter = (compare: Value): boolean => {
          if (!isOpcode(compare, "icmp")) return false;
          const gap = subtract(
            values.at(compare.lhs, compare.block).value,
            values.at(compare.rhs, compare.block).value,
          );
          return symbols.countersIn(gap).some((counter) => counter !== this.counter(loop));
        };
        for (const phi of tested.some(dependsOnOuter) ? tested : []) {
          const recurrence = isOpcode(phi, "phi") && phi.block === loop.header ? this.recurrence(phi, loop) : undefined;
          const step = recurrence && asConstant(recurrence.step);
          if (recurrence === undefined || step === undefined || magnitude(step) !== 1n || phi.type.kind !== "int")
            continue;
          const first = multiply(recurrence.first.value, recurrence.step);
          const started = whereNonNegative(symbols, subtract(variable(this.counter(loop)), first));
          if (started.flat().every((constraint) => symbols.isAffine(constraint))) return first;
        }
        return ZERO;
      }),
    );
  }

  /** The value of a header's phi, if it steps with the counter. */
  induction(phi: PhiInst, loop: Loop): Evaluation | undefined {
    const recurrence = this.recurrence(phi, loop);
    if (recurrence === undefined) return undefined;
    const { first, step, exact, needs } = recurrence;
    const steps = subtract(variable(this.counter(loop)), this.start(loop));
    return { root: first.root, value: add(first.value, multiply(step, steps)), exact, needs };
  }

  /** The tests of a loop in order, or why they do not bound its counter. */
  testsOf(loop: Loop): readonly ExitTest[] | Rejection {
    return this.context.remember(this.tests, loop, () => {
      const tests: ExitTest[] = [];
      for (const block of this.context.extent.tests(loop)) {
        const test = this.test(block, loop, tests.length > 0);
        if (test instanceof Rejection) return test;
        tests.push(test);
      }
      const isBounded = tests.some(({ stays }) =>
        stays.some((constraint) => stride(constraint, this.counter(loop)).length > 0),
      );
      return isBounded ? tests : new Rejection(whyUncounted(loop.header.terminator), loop.header.terminator);
    });
  }

  /** A value of the loop as it is in the iteration that leaves. */
  afterLoop(inside: Evaluation, loop: Loop): Evaluation | undefined {
    const { symbols } = this.context;
    const counter = this.counter(loop);
    if (!symbols.sourcesOf(inside.value, ...inside.needs.map(({ constraint }) => constraint)).includes(counter))
      return inside;
    const tests = this.testsOf(loop);
    if (tests instanceof Rejection) return undefined;
    const start = this.start(loop);
    const [conditions, limits]: Polynomial[][] = [[], []];
    for (const constraint of tests.flatMap(({ stays }) => stays)) {
      const slope = stride(constraint, counter);
      if (slope.length === 0) conditions.push(constraint);
      else
        limits.push(plus(symbols.division("quotient", symbols.replace(constraint, counter, ZERO), negate(slope)), 1));
    }
    const count = subtract(symbols.extreme("min", limits), start);
    // A size that is the same all through the nest is assumed not to be negative.
    const isFixed = symbols.isInvariant(count);
    const last = add(start, isFixed ? count : symbols.extreme("max", [ZERO, count]));
    const atLast = (value: Polynomial): Polynomial => symbols.replace(value, counter, last);
    const assumed = strictNeeds(tests[0].block.terminator, [], ...conditions, ...(isFixed ? [count] : []));
    const needs = [...inside.needs.map((need) => ({ ...need, constraint: atLast(need.constraint) })), ...assumed];
    return { ...inside, value: atLast(inside.value), needs };
  }

  /** The variable that a counter is named after, if that is an integer and steps with it. */
  sourceVariable(loop: Loop, counter: number): Polynomial | undefined {
    const phi = this.namesake(loop);
    const isKnown = phi?.type.kind === "int" && this.recurrences.has(phi) && counter === this.counter(loop);
    return isKnown ? this.induction(phi, loop)?.value : undefined;
  }

  /** The variable that is tested, unless another of the source's steps by one and that does not. Flang tests a count of its own. */
  private namesake(loop: Loop): PhiInst | undefined {
    const tested = this.testedValues(loop).filter(
      (value): value is PhiInst => isOpcode(value, "phi") && value.block === loop.header,
    );
    const isStep = (next: Value, phi: PhiInst): boolean =>
      (isOpcode(next, "add") || isOpcode(next, "sub")) &&
      next.lhs === phi &&
      next.rhs.kind === "int" &&
      magnitude(next.rhs.value) === 1n;
    const counts = (phi: PhiInst): boolean =>
      phi.operands.some((next) => isStep(next, phi)) && this.context.names.of(phi) !== undefined;
    const rises = (phi: PhiInst): boolean =>
      phi.operands.some(
        (next) => isOpcode(next, "add") && next.lhs === phi && next.rhs.kind === "int" && next.rhs.isOne,
      );
    const all = [...tested, ...loop.header.phis];
    return all.find(counts) ?? (isWrittenBy(loop.header.fn.module, "flang") ? all.find(rises) : undefined) ?? tested[0];
  }

  /** The instructions of the loop from which its tests are computed, nearest first. */
  private testedValues(loop: Loop): Value[] {
    const found = new Set<Value>(this.context.extent.tests(loop).map((block) => block.terminator));
    for (const value of found) {
      if (value.kind !== "instruction" || value.opcode === "phi" || found.size > MAX_TEST_VALUES) continue;
      for (const operand of value.operands)
        if (operand.kind === "instruction" && loop.contains(operand)) found.add(operand);
    }
    return [...found];
  }

  private recurrence(phi: PhiInst, loop: Loop): Recurrence | undefined {
    const { context } = this;
    const { symbols, values, extent } = context;
    const [{ from: preheader }] = extent.edgesInto(loop.header);
    const latch = loop.latch() ?? loop.header;
    if (values.known.has(phi) && !this.recurrences.has(phi)) return undefined;
    return context.remember(this.recurrences, phi, () => {
      const first = values.at(phi.incomingValueFor(preheader), preheader);
      const self = symbols.define({ kind: "placeholder" });
      const guess = { root: first.root, value: variable(self), exact: true, needs: [] };
      const next = context.supposing(values.known, phi, guess, () => values.at(phi.incomingValueFor(latch), latch));
      const step = subtract(next.value, guess.value);
      const changes = (id: number): boolean => {
        const definition = symbols.definition(id);
        if (definition.kind === "data") return !loop.isInvariant(definition.value);
        return definition.kind === "placeholder" ? id >= self : id === this.counter(loop);
      };
      const sources = symbols.sourcesOf(step, ...next.needs.map(({ constraint }) => constraint));
      if (next.root !== first.root || sources.some(changes)) return undefined;
      return { first, step, exact: first.exact && next.exact, needs: needsOf(first, next) };
    });
  }

  /** Where a row's own length bounds a loop, all rows are assumed to be equally long. */
  private withCommonLengths(condition: Condition, loop: Loop): Condition {
    const { symbols, inspections } = this.context;
    let { holds, needs } = condition;
    const sources = symbols.sourcesOf(...holds.flat());
    // While a recurrence is being worked out, the domains around it cannot be asked for.
    for (const id of this.context.isSupposing ? [] : sources) {
      const common = inspections.commonLength(id, loop);
      if (common === undefined) continue;
      const fixed = (constraint: Polynomial): Polynomial => symbols.replace(constraint, id, common.length);
      holds = holds.map((piece) => piece.map(fixed));
      needs = strictNeeds(
        loop.header.terminator,
        [{ needs: needs.map((need) => ({ ...need, constraint: fixed(need.constraint) })) }],
        ...common.provided,
      );
    }
    return { holds, needs };
  }

  /** The value when the loops around `loop` have just started. */
  private inFirstIterations(value: Polynomial, loop: Loop): Polynomial {
    const { symbols, extent } = this.context;
    return extent
      .loopsAround(loop.header)
      .reduceRight((rest, outer) => symbols.replace(rest, this.counter(outer), this.start(outer)), value);
  }

  private test(block: BasicBlock, loop: Loop, isExtra: boolean): ExitTest | Rejection {
    const { symbols, conditions, extent } = this.context;
    const [counter, start, branch] = [this.counter(loop), this.start(loop), block.terminator];
    const onward = extent.exits.successors(block).filter((to) => loop.contains(to));
    if (onward.length !== 1) return new Rejection("early-exit", branch);
    const condition = this.withCommonLengths(
      conditions.ofEdge({ from: block, to: onward[0] }, { counter, start }),
      loop,
    );
    // A bound such as `max(n - i, 0)` is convex only from the counter's start on.
    const started = whereNonNegative(symbols, subtract(variable(counter), start));
    const all = coalesce(condition.holds);
    const pieces = all.length > 1 && !symbols.hasData(...all.flat()) ? coalesce(intersect(all, started)) : all;
    if (symbols.hasData(...pieces.flat())) {
      const isConditional = (id: number): boolean => {
        const definition = symbols.definition(id);
        return definition.kind !== "data" || this.context.invariants.isCandidate(definition.value);
      };
      if (symbols.sourcesOf(...pieces.flat()).every(isConditional)) return new Rejection("conditional-load", branch);
      const counts = symbols.sourcesOf(...pieces.flat()).includes(counter);
      return new Rejection(
        counts && pieces.flat().length <= 2 ? "data-bound" : isExtra || counts ? "early-exit" : whyUncounted(branch),
        branch,
      );
    }
    if (pieces.length !== 1) return new Rejection("non-affine-bound", branch);
    const steps: Polynomial[] = [];
    const stays = pieces[0].map((constraint) => {
      const slope = stride(constraint, counter);
      const initial = symbols.replace(constraint, counter, start);
      if ((asConstant(slope) ?? -1n) > 0n) return initial;
      const isEven = symbols.isInvariant(initial) || (loop.isInnermost && symbols.isAffine(initial));
      if (asConstant(slope) !== undefined || !symbols.isInvariant(slope) || !isEven) return constraint;
      // A step that is known only at run time: the number of iterations is then a parameter. Its sign is assumed.
      if (slope.every(({ coefficient }) => coefficient > 0n)) {
        steps.push(slope);
        return initial;
      }
      // Columns of a flat matrix start at different places, and are assumed to be as long as the first.
      const last = symbols.division("quotient", this.inFirstIterations(initial, loop), negate(slope));
      const rest = add(initial, multiply(last, slope));
      steps.push(
        plus(negate(slope), -1),
        ...(symbols.isInvariant(initial) ? [] : [rest, plus(negate(add(rest, slope)), -1)]),
      );
      return subtract(add(start, last), variable(counter));
    });
    const convex = stays.map((constraint) =>
      symbols.isAffine(constraint) ? [[constraint]] : whereNonNegative(symbols, constraint),
    );
    if (convex.some((union) => union.length > 1 || !union.flat().every((constraint) => symbols.isAffine(constraint))))
      return new Rejection("non-affine-bound", branch);
    return {
      block,
      stays: convex.flatMap((union) => union[0] ?? [plus(ZERO, -1)]),
      needs: [...condition.needs, ...strictNeeds(branch, [], ...steps)],
    };
  }
}
