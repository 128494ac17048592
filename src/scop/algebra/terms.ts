/** Taking polynomials apart: coefficients, contents and division. */
import { gcd as intGcd } from "../../presburger/int.ts";
import {
  add,
  constant,
  constantTerm,
  multiply,
  type Polynomial,
  scale,
  subtract,
  type Term,
  ZERO,
} from "../polynomial.ts";

export const ONE: Polynomial = [{ coefficient: 1n, variables: [] }];

export function negate(polynomial: Polynomial): Polynomial {
  return scale(polynomial, -1);
}

export function plus(polynomial: Polynomial, amount: bigint | number): Polynomial {
  return [...constant(constantTerm(polynomial) + BigInt(amount)), ...withoutConstant(polynomial)];
}

/** What is at least zero exactly where `polynomial` is not. */
export function complement(polynomial: Polynomial): Polynomial {
  return plus(negate(polynomial), -1);
}

export function withoutConstant(polynomial: Polynomial): Polynomial {
  return polynomial[0]?.variables.length === 0 ? polynomial.slice(1) : polynomial;
}

export function variablesOf(...polynomials: readonly Polynomial[]): number[] {
  const found = new Set<number>();
  for (const polynomial of polynomials) for (const term of polynomial) for (const id of term.variables) found.add(id);
  return [...found];
}

export function degree(polynomial: Polynomial): number {
  return polynomial.at(-1)?.variables.length ?? 0;
}

export function equal(a: Polynomial, b: Polynomial): boolean {
  const isSame = (term: Term, at: number): boolean =>
    term.coefficient === b[at].coefficient &&
    term.variables.length === b[at].variables.length &&
    term.variables.every((id, position) => id === b[at].variables[position]);
  return a.length === b.length && a.every(isSame);
}

/** The terms that all the polynomials have. */
export function commonTerms([first, ...others]: readonly Polynomial[]): Polynomial {
  return first.filter((term) => others.every((other) => other.some((own) => equal([own], [term]))));
}

/** The first of the items that have one key. */
export function uniqueBy<T>(items: Iterable<T>, keyOf: (item: T) => string): T[] {
  const found = new Map<string, T>();
  for (const item of items) {
    const key = keyOf(item);
    if (!found.has(key)) found.set(key, item);
  }
  return [...found.values()];
}

export function gcd(a: bigint, b: bigint): bigint {
  return BigInt(intGcd(a, b));
}

export function magnitude(value: bigint): bigint {
  return value < 0n ? -value : value;
}

export function modulo(a: bigint, b: bigint): bigint {
  return ((a % b) + b) % b;
}

export function floorDivide(a: bigint, b: bigint): bigint {
  return (a - modulo(a, b)) / b;
}

/** The greatest common divisor of the coefficients. */
export function content(polynomial: Polynomial): bigint {
  return polynomial.reduce((common, term) => gcd(common, term.coefficient), 0n);
}

/** `divisor` must divide every coefficient. */
export function shrink(polynomial: Polynomial, divisor: bigint): Polynomial {
  return polynomial.map(({ coefficient, variables }) => ({ coefficient: coefficient / divisor, variables }));
}

/** The polynomial as a sum of products: a monomial in the `chosen` variables, and a coefficient in the others. */
export function collect(
  polynomial: Polynomial,
  chosen: (id: number) => boolean,
): { monomial: readonly number[]; coefficient: Polynomial }[] {
  const groups = new Map<string, { monomial: readonly number[]; coefficient: Polynomial }>();
  for (const { coefficient, variables } of polynomial) {
    const monomial = variables.filter(chosen);
    const rest = [{ coefficient, variables: variables.filter((id) => !chosen(id)) }];
    const key = monomial.join();
    groups.set(key, { monomial, coefficient: add(groups.get(key)?.coefficient ?? ZERO, rest) });
  }
  return [...groups.values()];
}

function termQuotient(term: Term, by: Term): Term | undefined {
  if (term.coefficient % by.coefficient !== 0n) return undefined;
  const variables = [...term.variables];
  for (const id of by.variables) {
    if (!variables.includes(id)) return undefined;
    variables.splice(variables.indexOf(id), 1);
  }
  return { coefficient: term.coefficient / by.coefficient, variables };
}

const MAX_DIVISION_STEPS = 64;

/** `polynomial = quotient * divisor + remainder`, with as much in the quotient as the divisor's leading term takes. */
export function divide(polynomial: Polynomial, divisor: Polynomial): { quotient: Polynomial; remainder: Polynomial } {
  const highest = divisor.filter((term) => term.variables.length === degree(divisor));
  const leading = highest.find((term) => term.coefficient > 0n) ?? highest[0];
  let quotient = ZERO;
  let remainder = polynomial;
  for (let step = 0; step < MAX_DIVISION_STEPS; step++) {
    const part = add(remainder.flatMap((term) => termQuotient(term, leading) ?? []));
    if (part.length === 0) break;
    quotient = add(quotient, part);
    remainder = subtract(remainder, multiply(part, divisor));
  }
  return { quotient, remainder };
}

/** `a - b`, if that is a number. */
export function constantDifference(a: Polynomial, b: Polynomial): bigint | undefined {
  return equal(withoutConstant(a), withoutConstant(b)) ? constantTerm(a) - constantTerm(b) : undefined;
}
