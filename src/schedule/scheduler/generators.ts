/**
 * The vertices, rays and lines of a polyhedron, by the double description method (Motzkin et al., 1953; the adjacency
 * test is from Fukuda and Prodon, "Double Description Method Revisited", 1996).
 *
 * They are Farkas' lemma with its multipliers eliminated: an affine form is non-negative on the polyhedron exactly
 * when it is non-negative on each vertex and ray, and zero on each line.
 */
import { addProduct, type Int, neg } from "../../presburger/int.ts";
import type { Polyhedron } from "../../presburger/polyhedron.ts";
import { combineRows, negateRow, primitiveRow, type Row, sequence, variableRow, zeros } from "../../presburger/row.ts";
import { spend } from "../../support/budget.ts";

/** In homogeneous coordinates: a vertex begins with its positive denominator, a direction with zero. */
export interface Generators {
  /** The vertices and the rays. */
  readonly rays: readonly Row[];
  readonly lines: readonly Row[];
}

/** A box in d dimensions has 2^d vertices. A constraint that would lead to more than this many is left out. */
const MAX_RAYS = 1200;

interface Ray {
  readonly vector: Row;
  /** A bit set of the inequalities so far that are zero on it. */
  readonly tight: Int32Array;
}

export function dot(a: Row, b: Row): Int {
  let sum: Int = 0;
  for (let i = 0; i < a.length; i++) if (a[i] !== 0 && b[i] !== 0) sum = addProduct(sum, a[i], b[i]);
  return sum;
}

/** Slides `vector` along `along`, on which `row` is positive, until `row` is zero on it. */
export function slideOnto(row: Row, vector: Row, along: Row): Row {
  const value = dot(row, vector);
  return value === 0 ? vector : primitiveRow(combineRows(dot(row, along), vector, neg(value), along));
}

/** Generators of the rational polyhedron or, past `MAX_RAYS`, of a larger one. Early inequalities are kept first. */
export function generatorsOf({ dimension, equalities }: Polyhedron, inequalities: readonly Row[]): Generators {
  const cone = new Cone(dimension, inequalities.length + 1);
  for (const row of equalities) cone.removeLine(row);
  cone.cut(variableRow(dimension, -1));
  for (const row of inequalities) cone.cut(row);
  const rays = cone.rays.map((ray) => ray.vector);
  return rays.some((ray) => ray[0] !== 0) ? { rays, lines: cone.lines } : { rays: [], lines: [] };
}

class Cone {
  lines: Row[];
  rays: Ray[] = [];
  /** The inequalities so far, all of which are zero on every line. */
  private readonly all: Int32Array;
  private count = 0;
  /** The dimension of the cone's span modulo its lines, or more. */
  private rank = 0;

  constructor(dimension: number, capacity: number) {
    this.lines = sequence(0, dimension + 1).map((i) => zeros(dimension + 1).with(i, 1));
    this.all = new Int32Array((capacity + 31) >> 5);
  }

  /** Takes out a line that crosses `row = 0`, and moves all else into that plane. Returns it, pointing to `row > 0`. */
  removeLine(row: Row): Row | undefined {
    spend(this.lines.length + this.rays.length);
    const index = this.lines.findLastIndex((line) => dot(row, line) !== 0);
    if (index < 0) return undefined;
    const [line] = this.lines.splice(index, 1);
    const along = dot(row, line) > 0 ? line : negateRow(line);
    this.lines = this.lines.map((other) => slideOnto(row, other, along));
    this.rays = this.rays.map(({ vector, tight }) => ({ vector: slideOnto(row, vector, along), tight }));
    return along;
  }

  cut(row: Row): void {
    const along = this.removeLine(row);
    if (along === undefined) this.cutRays(row);
    else {
      const tight = this.all.slice();
      this.record(this.rays);
      this.rays.push({ vector: along, tight });
      this.rank++;
    }
  }

  private cutRays(row: Row): void {
    const inside: Ray[] = [];
    const on: Ray[] = [];
    const outside: Ray[] = [];
    for (const ray of this.rays) {
      const value = dot(row, ray.vector);
      (value > 0 ? inside : value < 0 ? outside : on).push(ray);
    }
    if (outside.length === 0) return;
    for (const out of outside) {
      spend(inside.length);
      for (const kept of inside) {
        const tight = this.edgeBetween(kept, out);
        if (tight !== undefined) on.push({ vector: slideOnto(row, out.vector, kept.vector), tight });
      }
      if (inside.length + on.length > MAX_RAYS) return;
    }
    this.record(on);
    this.rays = inside.concat(on);
  }

  /** The inequalities that are zero on both rays, if no third ray lies on all of those. */
  private edgeBetween(a: Ray, b: Ray): Int32Array | undefined {
    let shared = 0;
    for (let w = 0; w < a.tight.length; w++)
      for (let bits = a.tight[w] & b.tight[w]; bits !== 0; bits &= bits - 1) shared++;
    if (shared < this.rank - 2) return undefined;
    const tight = a.tight.map((bits, w) => bits & b.tight[w]);
    spend(this.rays.length >> 4);
    for (const other of this.rays) {
      if (other === a || other === b) continue;
      let w = 0;
      while (w < tight.length && (tight[w] & ~other.tight[w]) === 0) w++;
      if (w === tight.length) return undefined;
    }
    return tight;
  }

  /** Numbers a new inequality, which is zero on the given rays. */
  private record(zeroOn: readonly Ray[]): void {
    const [word, bit] = [this.count >> 5, 1 << (this.count & 31)];
    this.count++;
    this.all[word] |= bit;
    for (const ray of zeroOn) ray.tight[word] |= bit;
  }
}
