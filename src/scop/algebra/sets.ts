/**
 * Sets given by polynomial constraints. Each product of symbols is taken for a variable of its own, which is exact
 * for affine constraints; for others, a set that is found empty is empty.
 */
import { toInt } from "../../presburger/int.ts";
import { Polyhedron } from "../../presburger/polyhedron.ts";
import { type Row, zeros } from "../../presburger/row.ts";
import { add, asConstant, constantTerm, involves, type Polynomial, polynomialKey } from "../polynomial.ts";
import type { Conjunction, Union } from "./symbols.ts";
import { complement, constantDifference, uniqueBy, withoutConstant } from "./terms.ts";

export const EVERYWHERE: Union = [[]];

/** Gives each monomial of some polynomials a column. */
export class Columns {
  readonly monomials: (readonly number[])[] = [];
  private readonly positions = new Map<string, number>();

  constructor(polynomials: readonly Polynomial[]) {
    for (const polynomial of polynomials) {
      for (const { variables } of polynomial) {
        const key = variables.join();
        if (key !== "" && !this.positions.has(key)) this.positions.set(key, this.monomials.push(variables));
      }
    }
  }

  row(polynomial: Polynomial): Row {
    const row = zeros(this.monomials.length + 1);
    for (const { coefficient, variables } of polynomial)
      row[this.positions.get(variables.join()) ?? 0] = toInt(coefficient);
    return row;
  }

  polyhedron(conjunction: Conjunction): Polyhedron {
    const rows = conjunction.map((constraint) => this.row(constraint));
    return Polyhedron.of(this.monomials.length, [], rows);
  }

  conjunction(polyhedron: Polyhedron): Conjunction {
    const term = (value: number | bigint, at: number): Polynomial[number] => ({
      coefficient: BigInt(value),
      variables: at === 0 ? [] : this.monomials[at - 1],
    });
    return polyhedron.halfSpaces().map((row) => add(row.map(term)));
  }
}

/** Without constant constraints, and with only the strongest of parallel ones. Undefined if one is plainly false. */
export function tidy(conjunction: Conjunction): Conjunction | undefined {
  if (conjunction.some((constraint) => (asConstant(constraint) ?? 0n) < 0n)) return undefined;
  const strongest = new Map<string, Polynomial>();
  for (const constraint of conjunction) {
    const key = polynomialKey(withoutConstant(constraint));
    const known = strongest.get(key);
    if (key !== "" && (known === undefined || constantTerm(constraint) < constantTerm(known)))
      strongest.set(key, constraint);
  }
  return [...strongest.values()];
}

export function isEmpty(conjunction: Conjunction): boolean {
  return conjunction.length > 0 && new Columns(conjunction).polyhedron(conjunction).isEmpty();
}

export function implies(conjunction: Conjunction, constraint: Polynomial): boolean {
  if ((asConstant(constraint) ?? -1n) >= 0n) return true;
  if (conjunction.some((own) => (constantDifference(constraint, own) ?? -1n) >= 0n)) return true;
  return isEmpty([...conjunction, complement(constraint)]);
}

export function intersect(a: Union, b: Union): Union {
  return a.flatMap((left) =>
    b.flatMap((right) => {
      const both = tidy([...left, ...right]);
      return both === undefined || (left.length > 0 && right.length > 0 && isEmpty(both)) ? [] : [both];
    }),
  );
}

export function without(a: Union, b: Union): Union {
  const outside = (piece: Conjunction): Union =>
    piece.map((constraint, at) => [...piece.slice(0, at), complement(constraint)]);
  return b.reduce((rest, piece) => intersect(rest, outside(piece)), a);
}

export function unite(a: Union, b: Union): Union {
  return [...a, ...without(b, a)];
}

/** The one conjunction that has the points of all the pieces, if their own constraints can describe it. */
function asConvex(pieces: Union): Conjunction | undefined {
  const constraints = uniqueBy(pieces.flat(), polynomialKey);
  const hull = constraints.filter((constraint) => pieces.every((piece) => implies(piece, constraint)));
  return without([hull], pieces).length === 0 ? hull : undefined;
}

/** The same points in fewer pieces. */
export function coalesce(union: Union): Union {
  if (union.length <= 1) return union;
  const whole = asConvex(union);
  if (whole !== undefined) return [whole];
  if (union.length === 2) return union;
  const merged: Conjunction[] = [];
  for (const piece of union) {
    const joined = merged.map((other) => asConvex([other, piece]));
    const at = joined.findIndex((hull) => hull !== undefined);
    merged[at === -1 ? merged.length : at] = joined[at] ?? piece;
  }
  return merged;
}

/** The shadow along some symbols that occur only on their own. Unless `exact`, it may hold too many points. */
export function project(conjunction: Conjunction, ids: readonly number[]): { shadow: Conjunction; exact: boolean } {
  const touched = conjunction.filter((constraint) => ids.some((id) => involves(constraint, id)));
  const columns = new Columns(touched);
  const eliminated = columns.monomials.flatMap((monomial, at) => (ids.includes(monomial[0]) ? [at] : []));
  const { polyhedron, exact } = columns.polyhedron(touched).eliminate(eliminated);
  const all = [
    ...conjunction.filter((constraint) => !touched.includes(constraint)),
    ...columns.conjunction(polyhedron),
  ];
  return { shadow: tidy(all) ?? all, exact };
}

/** Without the constraints that the others imply. */
export function simplify(conjunction: Conjunction): Conjunction {
  if (conjunction.length <= 1) return conjunction;
  const columns = new Columns(conjunction);
  return columns.conjunction(columns.polyhedron(conjunction).removeRedundant());
}
