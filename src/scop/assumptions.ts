/** What the model takes for granted about the invariants, reduced to tests that can be made once, on entry. */

import type { Instruction } from "../ir/index.ts";
import { isWrittenBy } from "../target/front-ends.ts";
import { describeMachine } from "../target/machine.ts";
import { splitIntoCases, withoutQuotient } from "./algebra/cases.ts";
import { isPlausible, rangeOf } from "./algebra/intervals.ts";
import { implies, isEmpty } from "./algebra/sets.ts";
import { type Case, type Conjunction, conjunctionKey, type Union } from "./algebra/symbols.ts";
import { complement, equal, withoutConstant } from "./algebra/terms.ts";
import { constantTerm, type Polynomial, polynomialKey, ZERO } from "./polynomial.ts";
import { Rejection } from "./reasons.ts";
import { inspects } from "./sources.ts";
import type { Context } from "./values/context.ts";
import type { Need } from "./values/integer.ts";

export type AssumptionKind =
  /** Counters and indices stay within their types, sizes are not negative, and steps and divisors are positive. */
  | "no-wrap"
  /** A loop that tests at its end, or one that holds a load made in advance, has something to do. */
  | "entered"
  /** Subscripts stay within their rows. */
  | "rows"
  /** Strides are not negative, and arrays and counters are small enough for 64-bit arithmetic. */
  | "sizes"
  | "error-exit";

/** `holds >= 0`, if `when` holds. Both are invariant. */
export interface Assumption {
  readonly kind: AssumptionKind;
  readonly when: Conjunction;
  readonly holds: Polynomial;
  /** Where in the extent it first matters. What is loaded from there on may rely on it. */
  readonly position: number;
}

/** Whether it has a say in which instructions the original gets to. The check puts the others off. */
export function controlsFlow({ kind }: Assumption): boolean {
  return kind !== "rows" && kind !== "sizes";
}

export class Assumptions {
  private readonly byKey = new Map<string, Assumption>();
  /** The instructions whose needs cannot be assumed. They cannot be seen through. */
  readonly unmet: Set<Instruction> = new Set();

  constructor(private readonly context: Context) {}

  get all(): Assumption[] {
    return [...this.byKey.values()].sort((a, b) => a.position - b.position);
  }

  /** Assumes invariant constraints outright. */
  assume(kind: AssumptionKind, constraints: Conjunction, at: Instruction): void {
    for (const holds of constraints) this.add({ kind, when: [], holds, position: this.context.extent.position(at) });
  }

  /** Assumes constraints all over a domain, unless that would hardly ever be true or cannot be tested. */
  tryAssume(kind: AssumptionKind, constraints: Conjunction, domain: Union, at: Instruction): boolean {
    const all = this.reduced(kind, constraints, domain, at);
    for (const assumption of all ?? []) this.add(assumption);
    return all !== undefined;
  }

  private reduced(
    kind: AssumptionKind,
    constraints: Conjunction,
    domain: Union,
    at: Instruction,
  ): Assumption[] | undefined {
    const { symbols } = this.context;
    const over = (
      casesOf: (constraint: Polynomial, piece: Conjunction) => readonly Case[],
    ): Assumption[] | undefined => {
      const parts = constraints.flatMap((constraint) =>
        domain.flatMap((piece) =>
          casesOf(constraint, piece).map(({ when, value }) => this.overDomain(kind, value, [...piece, ...when], at)),
        ),
      );
      const all = parts.flatMap((part) => part ?? []);
      return parts.includes(undefined) || !this.arePlausible(all, domain) ? undefined : all;
    };
    const whole = (value: Polynomial): Case[] => [{ when: [], value }];
    // A bound of a choice is that of its worst case. Apart, a case that fails can be assumed not to arise.
    const isPlain = constraints.every((constraint) => symbols.isAffine(constraint) || symbols.hasData(constraint));
    return (
      over(whole) ??
      (isPlain ? undefined : over((value, piece) => splitIntoCases(symbols, value, piece) ?? whole(value)))
    );
  }

  canMeet(needs: readonly Need[], domain: Union, at: Instruction): boolean {
    return needs.every(({ constraint }) => this.reduced("no-wrap", [constraint], domain, at) !== undefined);
  }

  /** Assumes what some values need, wherever `at` uses them. The first need that fails is noted, and ends the work. */
  meet(needs: readonly Need[], domain: Union, at: Instruction): boolean {
    const failed = needs.find(({ constraint }) => !this.tryAssume("no-wrap", [constraint], domain, at));
    if (failed !== undefined) this.unmet.add(failed.origin);
    return failed === undefined;
  }

  /** Assumes that no error exit is taken. */
  excludeErrors(): void {
    const { extent, conditions, domains, symbols, bounds, inspections } = this.context;
    const { fn } = extent.entry;
    // In Rust and JavaScript an array's end is an error exit of its own.
    const hasCheckedLengths = isWrittenBy(fn.module, "rustc") || describeMachine(fn).isLastOptimiser;
    for (const edge of extent.errorEdges) {
      const [branch, isError] = [edge.from.terminator, extent.exits.isError(edge.to)];
      const { holds, needs } = conditions.ofEdge(edge);
      const domain = domains.of(edge.from);
      if (!this.meet(needs, domain, branch)) continue;
      for (const failure of holds) {
        const affine = failure.filter((constraint) => symbols.isAffine(constraint));
        // A constraint that only sets this way of failing apart from another is true once that is ruled out.
        const others = failure.filter(
          (constraint) =>
            !affine.includes(constraint) &&
            !holds.some((other) => other.length === 1 && equal(other[0], complement(constraint))),
        );
        for (const own of domain) {
          const piece = [...own, ...affine];
          if (isEmpty(piece)) continue;
          // One false constraint is enough.
          const refute = (constraints: Conjunction, over: Conjunction): Assumption[][] =>
            constraints
              .map((constraint) => this.overDomain("error-exit", complement(constraint), over, branch))
              .filter((option) => option !== undefined);
          // In a loop with a step, the sizes at which the piece has points lie between others at which it has none.
          const isStrided = others.length === 0 && affine.length > 0 && !bounds.nest(piece).exact;
          const options = [
            ...(isStrided ? refute(affine.toReversed(), own) : []),
            ...refute(others.length > 0 ? others.toReversed() : [ZERO], piece),
          ];
          const found =
            options.find((option) => options.length > 1 && this.arePlausible(option, [piece])) ?? options.at(0);
          const isHopeless = found?.some(({ when, holds }) => when.length === 0 && rangeOf(symbols, holds).high < 0n);
          // An inspector would read on past the element at which the original leaves, where the array may end.
          const tested = found?.flatMap(({ when, holds }) => [...when, holds]) ?? [];
          const looksAhead = isError
            ? !hasCheckedLengths && inspections.readsElements(tested)
            : inspects(symbols, tested);
          if (found === undefined || isHopeless || looksAhead)
            throw new Rejection(isError ? "error-exit" : "early-exit", branch);
          for (const assumption of found) this.add(assumption);
        }
      }
    }
  }

  /** What the invariants satisfy when a domain has points, without the quotients that count strided loops. */
  whenInhabited(domain: Conjunction): Conjunction {
    const { bounds, symbols } = this.context;
    return bounds.nest(domain).when.map((constraint) => withoutQuotient(symbols, constraint, () => true));
  }

  private arePlausible(assumptions: readonly Assumption[], domain: Union): boolean {
    const { symbols, bounds } = this.context;
    if (assumptions.length === 0) return true;
    const inhabited = domain.map((piece) => ({ when: bounds.nest(piece).when, holds: [] }));
    return isPlausible(symbols, ...inhabited, ...assumptions.map(({ when, holds }) => ({ when, holds: [holds] })));
  }

  private overDomain(
    kind: AssumptionKind,
    constraint: Polynomial,
    domain: Conjunction,
    at: Instruction,
  ): Assumption[] | undefined {
    const { bounds, symbols, extent } = this.context;
    const position = extent.position(at);
    const isInvariant = symbols.isInvariant(constraint);
    if (
      isInvariant ? rangeOf(symbols, constraint).low >= 0n : symbols.isAffine(constraint) && implies(domain, constraint)
    )
      return [];
    // A negative size is odd enough to fall back even where it is not used, and then the optimiser knows the sign.
    const isSize = constraint.length === 1 && constraint[0].variables.length === 1 && constraint[0].coefficient > 0n;
    if (isInvariant && isSize && kind === "no-wrap") return [{ kind, when: [], holds: constraint, position }];
    const least = bounds.lower(
      constraint,
      domain,
      kind === "error-exit" ? this.context.domains.guarantees(at.block, constraint) : [],
    );
    if (least === undefined) return undefined;
    const { when } = bounds.nest(domain);
    return [least.value, ...least.assuming]
      .filter((holds) => !implies(when, holds))
      .map((holds) => ({ kind, when, holds, position }));
  }

  private add(assumption: Assumption): void {
    const { when, holds } = assumption;
    if (rangeOf(this.context.symbols, holds).low >= 0n) return;
    const shape = polynomialKey(withoutConstant(holds));
    const isCoveredBy = (other: Assumption | undefined): boolean =>
      other !== undefined &&
      constantTerm(other.holds) <= constantTerm(holds) &&
      other.position <= assumption.position &&
      (controlsFlow(other) || !controlsFlow(assumption));
    if (isCoveredBy(this.byKey.get(`${shape} if `))) return;
    const key = `${shape} if ${conjunctionKey(when)}`;
    const known = this.byKey.get(key);
    if (known === undefined) this.byKey.set(key, assumption);
    else {
      const stronger = constantTerm(holds) < constantTerm(known.holds) ? assumption : known;
      const { kind } = controlsFlow(known) ? known : assumption;
      this.byKey.set(key, { ...stronger, kind, position: Math.min(known.position, assumption.position) });
    }
  }
}
