/**
 * The variables of the polynomials that describe a region while it is being modelled. Whatever is not a polynomial
 * in counters and invariants (a minimum, a quotient, a value read from memory) is a symbol with a definition.
 */

import type { Value } from "../../ir/index.ts";
import { spend } from "../../support/budget.ts";
import {
  add,
  asConstant,
  constant,
  constantTerm,
  type Polynomial,
  polynomialKey,
  substitute,
  subtract,
  variable,
  ZERO,
} from "../polynomial.ts";
import { commonTerms, divide, floorDivide, plus, uniqueBy, variablesOf, withoutConstant } from "./terms.ts";

/** Each polynomial is at least zero. */
export type Conjunction = readonly Polynomial[];
/** Disjoint conjunctions. */
export type Union = readonly Conjunction[];

export interface Case {
  readonly when: Conjunction;
  readonly value: Polynomial;
}

export type Definition =
  | { readonly kind: "counter"; readonly depth: number; readonly name: string }
  /** Stands for a phi while its own next value is worked out. */
  | { readonly kind: "placeholder" }
  /** An integer that is fixed in the region. */
  | { readonly kind: "invariant"; readonly value: Value; readonly width: number; readonly signed: boolean }
  /** The bytes from one fixed pointer to another. */
  | { readonly kind: "distance"; readonly from: Value; readonly to: Value }
  /** An integer that depends on memory, or in some other way that we cannot follow. */
  | {
      readonly kind: "data";
      readonly value: Value;
      readonly width: number;
      readonly signed: boolean;
      /** Invariant bounds, where they are known. */
      readonly low?: Polynomial | undefined;
      readonly high?: Polynomial | undefined;
    }
  /** The least or the greatest value of a data symbol, found by a loop in the run-time check. */
  | { readonly kind: "inspected"; readonly of: number; readonly greatest: boolean }
  | { readonly kind: "min" | "max"; readonly operands: readonly Polynomial[] }
  /** Rounded down. The divisor is invariant, and positive wherever the result matters. */
  | { readonly kind: "quotient" | "remainder"; readonly dividend: Polynomial; readonly divisor: Polynomial }
  | { readonly kind: "cases"; readonly cases: readonly Case[] };

/** No invariant is greater than this in magnitude: the run-time check sees to it. */
export const PARAMETER_LIMIT = 1n << 40n;

export function partsOf(definition: Definition): readonly Polynomial[] {
  if ("operands" in definition) return definition.operands;
  if ("dividend" in definition) return [definition.dividend, definition.divisor];
  return definition.kind === "cases" ? definition.cases.flatMap(({ when, value }) => [...when, value]) : [];
}

export function conjunctionKey(conjunction: Conjunction): string {
  return conjunction.map(polynomialKey).sort().join("&");
}

export class Symbols {
  private readonly definitions: Definition[] = [];
  /** For each symbol, the counters, placeholders and data on which it depends. */
  private readonly sources: (readonly number[])[] = [];
  /** For each symbol, how many are written when it is spelt out in full. */
  private readonly lengths: number[] = [];
  private readonly byKey = new Map<string, number>();
  private readonly valueIds = new Map<object, number>();

  definition(id: number): Definition {
    return this.definitions[id];
  }

  /** A number that tells IR objects apart in a key. */
  idOf(object: object): number {
    if (!this.valueIds.has(object)) this.valueIds.set(object, this.valueIds.size);
    return this.valueIds.get(object) ?? 0;
  }

  /** The symbol with this key, or a new one when there is no key. */
  define(definition: Definition, key?: string): number {
    const fullKey = `${definition.kind} ${key ?? this.definitions.length}`;
    const known = this.byKey.get(fullKey);
    if (known !== undefined) return known;
    const id = this.definitions.push(definition) - 1;
    const varies = definition.kind === "counter" || definition.kind === "placeholder" || definition.kind === "data";
    this.sources.push(varies ? [id] : this.sourcesOf(...partsOf(definition)));
    this.lengths.push(1 + this.lengthOf(...partsOf(definition)));
    this.byKey.set(fullKey, id);
    spend(this.lengths[id]);
    return id;
  }

  /**
   * Definitions share symbols, and are walked as trees. This is the size of that tree: the evaluator keeps it small,
   * and whatever makes a symbol pays for it from the budget.
   */
  lengthOf(...polynomials: readonly Polynomial[]): number {
    let length = 0;
    for (const polynomial of polynomials)
      for (const { variables } of polynomial) for (const id of variables) length += this.lengths[id];
    return length;
  }

  sourcesOf(...polynomials: readonly Polynomial[]): number[] {
    return [...new Set(variablesOf(...polynomials).flatMap((id) => this.sources[id]))];
  }

  /** The symbols of the polynomials, and all those in their definitions. */
  closure(...polynomials: readonly Polynomial[]): number[] {
    const found = new Set(variablesOf(...polynomials));
    for (const id of found) for (const inner of variablesOf(...partsOf(this.definitions[id]))) found.add(inner);
    return [...found];
  }

  readonly varies = (id: number): boolean => this.sources[id].length > 0;

  readonly isCounter = (id: number): boolean => this.definitions[id].kind === "counter";

  /** The symbol for a condition on data: 1 where it holds, and 0 where it does not. */
  flagFor(value: Value): number {
    return this.define(
      { kind: "data", value, width: 1, signed: false, low: ZERO, high: constant(1) },
      `${this.idOf(value)} flag`,
    );
  }

  readonly isFlag = (id: number): boolean => {
    const definition = this.definitions[id];
    return definition.kind === "data" && definition.width === 1 && !definition.signed && definition.high !== undefined;
  };

  isInvariant(polynomial: Polynomial): boolean {
    return polynomial.every((term) => !term.variables.some(this.varies));
  }

  /** Whether counters occur only with constant coefficients, and nothing else varies. */
  isAffine(polynomial: Polynomial): boolean {
    return polynomial.every(
      ({ variables }) =>
        !variables.some(this.varies) ||
        (variables.length === 1 && ["counter", "placeholder"].includes(this.definitions[variables[0]].kind)),
    );
  }

  hasData(...polynomials: readonly Polynomial[]): boolean {
    return this.sourcesOf(...polynomials).some((id) => this.definitions[id].kind === "data");
  }

  /** The counters that occur, outermost first. */
  countersIn(...polynomials: readonly Polynomial[]): number[] {
    const depth = (id: number): number => {
      const definition = this.definitions[id];
      return definition.kind === "counter" ? definition.depth : -1;
    };
    return this.sourcesOf(...polynomials)
      .filter(this.isCounter)
      .sort((a, b) => depth(a) - depth(b));
  }

  extreme(kind: "min" | "max", candidates: readonly Polynomial[]): Polynomial {
    const byConstant = candidates.toSorted((a, b) => Number(constantTerm(a) - constantTerm(b)));
    const shapeOf = (operand: Polynomial): string => polynomialKey(withoutConstant(operand));
    const distinct = uniqueBy(kind === "min" ? byConstant : byConstant.reverse(), shapeOf);
    if (distinct.length === 1) return distinct[0];
    // With what they share and a constant taken out, the bounds of neighbouring accesses are one symbol.
    const shared = withoutConstant(commonTerms(distinct));
    if (shared.length > 0)
      return add(
        shared,
        this.extreme(
          kind,
          distinct.map((operand) => subtract(operand, shared)),
        ),
      );
    distinct.sort((a, b) => (shapeOf(a) < shapeOf(b) ? -1 : 1));
    const shift = constantTerm(distinct[0]);
    const operands = distinct.map((operand) => plus(operand, -shift));
    return plus(variable(this.define({ kind, operands }, operands.map(polynomialKey).join("|"))), shift);
  }

  division(kind: "quotient" | "remainder", dividend: Polynomial, divisor: Polynomial): Polynomial {
    const { quotient, remainder } = divide(dividend, divisor);
    const [rest, by] = [asConstant(remainder), asConstant(divisor)];
    if (rest === 0n) return kind === "quotient" ? quotient : ZERO;
    if (rest !== undefined && by !== undefined) {
      const more = floorDivide(rest, by);
      return kind === "quotient" ? plus(quotient, more) : constant(rest - more * by);
    }
    const key = `${polynomialKey(dividend)}/${polynomialKey(divisor)}`;
    return variable(this.define({ kind, dividend, divisor }, key));
  }

  distance(from: Value, to: Value): Polynomial {
    return from === to
      ? ZERO
      : variable(this.define({ kind: "distance", from, to }, `${this.idOf(from)} ${this.idOf(to)}`));
  }

  /** The cases must be disjoint, and cover all that matters. */
  piecewise(cases: readonly Case[]): Polynomial {
    if (uniqueBy(cases, ({ value }) => polynomialKey(value)).length <= 1) return cases[0]?.value ?? ZERO;
    const key = cases.map(({ when, value }) => `${conjunctionKey(when)}?${polynomialKey(value)}`).join("|");
    return variable(this.define({ kind: "cases", cases }, key));
  }

  /** Replaces a symbol, inside the definitions of others too. */
  replace(polynomial: Polynomial, id: number, replacement: Polynomial): Polynomial {
    if (!this.closure(polynomial).includes(id)) return polynomial;
    spend(1);
    const inner = (part: Polynomial): Polynomial => this.replace(part, id, replacement);
    return substitute(polynomial, (other) => {
      if (other === id) return replacement;
      const definition = this.definitions[other];
      if ("operands" in definition) return this.extreme(definition.kind, definition.operands.map(inner));
      if ("dividend" in definition)
        return this.division(definition.kind, inner(definition.dividend), inner(definition.divisor));
      if (definition.kind !== "cases") return variable(other);
      return this.piecewise(
        definition.cases.map(({ when, value }) => ({ when: when.map(inner), value: inner(value) })),
      );
    });
  }

  /** The terms that vary, and those that do not. */
  separate(polynomial: Polynomial): { moving: Polynomial; fixed: Polynomial } {
    return {
      moving: add(polynomial.filter((term) => term.variables.some(this.varies))),
      fixed: add(polynomial.filter((term) => !term.variables.some(this.varies))),
    };
  }
}
