/** Polynomials with integer coefficients over numbered variables. */

/** A coefficient times a product of variables, which are sorted and repeat for a power. */
export interface Term {
  readonly coefficient: bigint;
  readonly variables: readonly number[];
}

/** Terms in a fixed order and none of them zero, so equal polynomials have equal terms. */
export type Polynomial = readonly Term[];

export const ZERO: Polynomial = [];

export function constant(value: bigint | number): Polynomial {
  return BigInt(value) === 0n ? ZERO : [{ coefficient: BigInt(value), variables: [] }];
}

export function variable(index: number): Polynomial {
  return [{ coefficient: 1n, variables: [index] }];
}

/** The polynomial of an affine row `[constant, x0, x1, ...]`. */
export function fromRow(row: readonly (number | bigint)[]): Polynomial {
  return normalise(row.map((value, at) => ({ coefficient: BigInt(value), variables: at === 0 ? [] : [at - 1] })));
}

function compareMonomials(a: Term, b: Term): number {
  if (a.variables.length !== b.variables.length) return a.variables.length - b.variables.length;
  for (let at = 0; at < a.variables.length; at++)
    if (a.variables[at] !== b.variables[at]) return a.variables[at] - b.variables[at];
  return 0;
}

function normalise(terms: Term[]): Polynomial {
  const merged: Term[] = [];
  for (const term of terms.sort(compareMonomials)) {
    const last = merged.at(-1);
    if (last === undefined || compareMonomials(last, term) !== 0) merged.push(term);
    else merged[merged.length - 1] = { coefficient: last.coefficient + term.coefficient, variables: term.variables };
  }
  return merged.filter((term) => term.coefficient !== 0n);
}

export function add(...polynomials: Polynomial[]): Polynomial {
  const terms: Term[] = [];
  for (const polynomial of polynomials) for (const term of polynomial) terms.push(term);
  return normalise(terms);
}

export function scale(polynomial: Polynomial, factor: bigint | number): Polynomial {
  const by = BigInt(factor);
  return by === 0n
    ? ZERO
    : polynomial.map(({ coefficient, variables }) => ({ coefficient: coefficient * by, variables }));
}

export function subtract(a: Polynomial, b: Polynomial): Polynomial {
  const terms: Term[] = [];
  let at = 0;
  for (const term of b) {
    while (at < a.length && compareMonomials(a[at], term) < 0) terms.push(a[at++]);
    const own = at < a.length && compareMonomials(a[at], term) === 0 ? a[at++].coefficient : 0n;
    if (own !== term.coefficient) terms.push({ coefficient: own - term.coefficient, variables: term.variables });
  }
  while (at < a.length) terms.push(a[at++]);
  return terms;
}

export function multiply(a: Polynomial, b: Polynomial): Polynomial {
  return normalise(
    a.flatMap((x) =>
      b.map((y) => ({
        coefficient: x.coefficient * y.coefficient,
        variables: [...x.variables, ...y.variables].sort((p, q) => p - q),
      })),
    ),
  );
}

/** The polynomial with each variable replaced. */
export function substitute(polynomial: Polynomial, replacement: (index: number) => Polynomial): Polynomial {
  return add(...polynomial.map((term) => term.variables.map(replacement).reduce(multiply, constant(term.coefficient))));
}

/** How much the polynomial grows when variable `index` grows by 1. */
export function stride(polynomial: Polynomial, index: number): Polynomial {
  const moving = polynomial.filter((term) => term.variables.includes(index));
  const factors = moving.map(({ coefficient, variables }) => ({
    coefficient,
    variables: variables.filter((other) => other !== index),
  }));
  if (factors.every((factor, at) => factor.variables.length === moving[at].variables.length - 1))
    return normalise(factors);
  const stepped = substitute(moving, (other) =>
    other === index ? add(variable(other), constant(1)) : variable(other),
  );
  return subtract(stepped, moving);
}

export function involves(polynomial: Polynomial, index: number): boolean {
  return polynomial.some((term) => term.variables.includes(index));
}

export function constantTerm(polynomial: Polynomial): bigint {
  return polynomial[0]?.variables.length === 0 ? polynomial[0].coefficient : 0n;
}

/** Its value, if it has no variables. */
export function asConstant(polynomial: Polynomial): bigint | undefined {
  return polynomial.every((term) => term.variables.length === 0) ? constantTerm(polynomial) : undefined;
}

/** `a - b`, if that is a constant. It builds nothing, for those who ask of every pair. */
export function constantGap(a: Polynomial, b: Polynomial): bigint | undefined {
  const first = Number(a[0]?.variables.length === 0);
  const second = Number(b[0]?.variables.length === 0);
  if (a.length - first !== b.length - second) return undefined;
  for (let at = first; at < a.length; at++) {
    const other = b[at - first + second];
    if (a[at].coefficient !== other.coefficient || compareMonomials(a[at], other) !== 0) return undefined;
  }
  return constantTerm(a) - constantTerm(b);
}

/** A text that is equal for equal polynomials. */
export function polynomialKey(polynomial: Polynomial): string {
  let key = "";
  for (const { coefficient, variables } of polynomial) key += `${coefficient}:${variables.join()} `;
  return key;
}
