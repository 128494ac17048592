/**
 * Generalised basis reduction (Lovász and Scarf, 1992; Cook, Rutherford, Scarf and Shallcross, 1993).
 *
 * Finds an integer direction along which a polytope is nearly as thin as along any. A polytope without integer
 * points is thin along some direction, so branching on this one ends quickly however large the coefficients are.
 */
import { ceilDiv, floorDiv, type Int, mul, neg } from "./int.ts";
import { combineRows, negateRow, padRow, type Row, sequence, variableRow, zeros } from "./row.ts";
import { type Fraction, Tableau } from "./tableau.ts";

/** `direction . (x - y)` over two copies of the variables. */
function difference(direction: Row): Row {
  return direction.concat(negateRow(direction).slice(1));
}

/** The line of minus the width along `direction`, in a tableau over two copies of a polytope. */
function negatedWidth(pairs: Tableau, direction: Row): Row {
  const line = pairs.minimise(difference(direction));
  if (line === undefined) throw new Error("basis reduction needs a bounded polyhedron");
  return line;
}

/** Whether the width `a` is below `quarters / 4` of the width `b`, given both negated. */
function thinner(a: Fraction, b: Fraction, quarters: number): boolean {
  return mul(4, mul(a[1], b[0])) > mul(quarters, mul(b[1], a[0]));
}

/** The real multiple of the equality `unknown` whose addition makes the objective `line` thinnest, rounded both ways. */
function bestMultiples(pairs: Tableau, line: Row, unknown: number): Int[] {
  const place = pairs.places[unknown];
  const dual = place < 0 ? neg(line[~place]) : 0;
  const [below, above] = [floorDiv(dual, line[0]), ceilDiv(dual, line[0])];
  return below === above ? [below] : [below, above];
}

/** A thin direction of a non-empty, bounded polyhedron, as a row with no constant. */
export function thinDirection(dimension: number, inequalities: readonly Row[]): Row {
  const pairs = Tableau.over(2 * dimension);
  for (const row of inequalities) {
    pairs.addInequality(padRow(row, 2 * dimension));
    pairs.addInequality([row[0], ...zeros(dimension), ...row.slice(1)]);
  }
  const basis: Row[] = sequence(0, dimension).map((v) => variableRow(dimension, v));
  // At level i the two points agree along the first i directions.
  const levels = [pairs];
  for (let i = 0; i < dimension - 1; ) {
    const level = levels[i];
    const own = negatedWidth(level, basis[i]);
    if (i === 0 && neg(own[1]) < own[0]) break;
    const deeper = level.clone();
    const unknown = deeper.kinds.length;
    deeper.addEquality(difference(basis[i]));
    const options = bestMultiples(deeper, negatedWidth(deeper, basis[i + 1]), unknown).map((multiple) => {
      const direction = combineRows(1, basis[i + 1], multiple, basis[i]);
      return { direction, width: negatedWidth(level, direction) };
    });
    const best = options.reduce((a, b) => (thinner(b.width, a.width, 4) ? b : a));
    if (thinner(best.width, own, 3)) {
      basis[i + 1] = basis[i];
      basis[i] = best.direction;
      i = Math.max(0, i - 1);
    } else {
      basis[i + 1] = best.direction;
      levels[++i] = deeper;
    }
  }
  return basis[0];
}
