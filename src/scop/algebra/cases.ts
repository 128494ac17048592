/** Removes minima, maxima and other choices from polynomials by splitting into cases. */
import {
  add,
  asConstant,
  constant,
  involves,
  multiply,
  type Polynomial,
  scale,
  subtract,
  variable,
} from "../polynomial.ts";
import { coalesce, implies, isEmpty, tidy } from "./sets.ts";
import type { Case, Conjunction, Symbols, Union } from "./symbols.ts";
import { complement, plus, variablesOf } from "./terms.ts";

/** Beyond this many pieces a set or a value is taken to be unknown. */
export const MAX_CASES = 32;

/** The most periods that the dividend of `(i + n - 1) % n` and its like may span. */
const PERIODS = [0, 1, 2];

function casesOf(symbols: Symbols, id: number, domain: Conjunction): readonly Case[] | undefined {
  const definition = symbols.definition(id);
  if (!symbols.varies(id) || symbols.hasData(variable(id))) return undefined;
  if (definition.kind === "cases") return definition.cases;
  if ("operands" in definition) {
    const sign = definition.kind === "min" ? 1 : -1;
    // The first of several equal operands is the one chosen.
    const wins = (value: Polynomial, at: number): Conjunction =>
      definition.operands.map((other, position) => plus(scale(subtract(other, value), sign), position < at ? -1 : 0));
    return definition.operands.map((value, at) => ({ when: wins(value, at), value }));
  }
  if (!("dividend" in definition) || !symbols.isAffine(definition.dividend)) return undefined;
  const { dividend, divisor } = definition;
  const rest = (period: number): Polynomial => subtract(dividend, scale(divisor, period));
  if (!implies(domain, dividend) || !implies(domain, complement(rest(PERIODS.length)))) return undefined;
  return PERIODS.map((period) => ({
    when: [rest(period), complement(rest(period + 1))],
    value: definition.kind === "remainder" ? rest(period) : constant(period),
  }));
}

/** The cases of `value` that can arise in `domain`, free of choices. Undefined if there are too many. */
export function splitIntoCases(symbols: Symbols, value: Polynomial, domain: Conjunction): Case[] | undefined {
  const done: Case[] = [];
  const pending: Case[] = [{ when: [], value }];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    const { when, value } = next;
    const known = [...domain, ...when];
    const choice = variablesOf(value, ...when).find((id) => casesOf(symbols, id, known) !== undefined);
    if (choice === undefined) {
      if (when.every((constraint) => symbols.isAffine(constraint))) done.push(next);
      else return undefined;
      continue;
    }
    for (const option of (casesOf(symbols, choice, known) ?? []).toReversed()) {
      const chosen = (part: Polynomial): Polynomial => symbols.replace(part, choice, option.value);
      const narrowed = tidy([...when.map(chosen), ...option.when]);
      if (narrowed !== undefined && !isEmpty([...domain, ...narrowed]))
        pending.push({ when: narrowed, value: chosen(value) });
    }
    if (done.length + pending.length > MAX_CASES) return undefined;
  }
  return done;
}

/**
 * `rest + floor(e / d) >= 0` is `d * rest + e >= 0`, and the same with a minus. This frees a constraint of one
 * quotient that `isWanted`.
 */
export function withoutQuotient(
  symbols: Symbols,
  constraint: Polynomial,
  isWanted: (id: number) => boolean,
): Polynomial {
  for (const term of constraint) {
    const [id] = term.variables;
    if (term.variables.length !== 1 || term.coefficient ** 2n !== 1n || !isWanted(id)) continue;
    const definition = symbols.definition(id);
    const rest = subtract(constraint, [term]);
    if (definition.kind !== "quotient" || involves(rest, id)) continue;
    const { dividend, divisor } = definition;
    if (asConstant(divisor) === undefined && !symbols.isInvariant(rest)) continue;
    const bound = term.coefficient > 0n ? dividend : add(divisor, complement(dividend));
    return add(multiply(rest, divisor), bound);
  }
  return constraint;
}

/** Where `value >= 0`, with its choices spelled out if they are few enough. */
export function whereNonNegative(symbols: Symbols, value: Polynomial): Union {
  const cases = symbols.isAffine(value) ? undefined : splitIntoCases(symbols, value, []);
  const pieces = (cases ?? [{ when: [], value }]).flatMap(({ when, value }) => {
    const piece = tidy([...when, withoutQuotient(symbols, value, symbols.varies)]);
    return piece === undefined || (when.length > 0 && isEmpty(piece)) ? [] : [piece];
  });
  return coalesce(pieces);
}
