/**
 * Fourier-Motzkin elimination with integer tightening, and Pugh's test for when it loses nothing
 * ("The Omega Test", 1991).
 */
import { spend } from "../support/budget.ts";
import type { Constraints } from "./constraints.ts";
import { abs, add, addProduct, mul, neg, sub } from "./int.ts";
import { cancel, lastVariable, type Row, rowsOpposite } from "./row.ts";

/** The equality with the smallest non-zero coefficient of the variable. */
function pivotEquality(constraints: Constraints, variable: number): Row | undefined {
  let best: Row | undefined;
  for (const row of constraints.equalities) {
    if (row[variable + 1] !== 0 && (best === undefined || abs(row[variable + 1]) < abs(best[variable + 1]))) best = row;
  }
  return best;
}

/** Whether an integer lies between the two bounds wherever a rational does. */
function pairIsExact(lower: Row, upper: Row, index: number): boolean {
  const [a, b] = [lower[index], neg(upper[index])];
  if (a === 1 || b === 1) return true;
  // Bounds a constant apart are exact when the "dark shadow" holds, as for the two that define a floor.
  return (
    lastVariable(cancel(lower, upper, index)) < 0 &&
    addProduct(mul(b, lower[0]), a, upper[0]) >= mul(sub(a, 1), sub(b, 1))
  );
}

/** Whether every integer point left by `eliminateVariable` comes from an integer point. */
export function eliminationIsExact(constraints: Constraints, variable: number): boolean {
  const index = variable + 1;
  const pivot = pivotEquality(constraints, variable);
  if (pivot !== undefined) return abs(pivot[index]) === 1;
  const { inequalities } = constraints;
  for (const lower of inequalities) {
    if (lower[index] <= 1) continue;
    for (const upper of inequalities) if (upper[index] < -1 && !pairIsExact(lower, upper, index)) return false;
  }
  return true;
}

/** Whether the shadow is just the rows that do not mention the variable. */
export function eliminationOnlyDrops({ equalities, inequalities }: Constraints, variable: number): boolean {
  const index = variable + 1;
  let lower: Row | undefined;
  let upper: Row | undefined;
  let bounds = 0;
  for (let i = 0; i < inequalities.length; i++) {
    const row = inequalities[i];
    if (row[index] === 0) continue;
    if (row[index] > 0) lower = row;
    else upper = row;
    bounds++;
  }
  let defining = 0;
  for (let i = 0; i < equalities.length; i++) if (equalities[i][index] !== 0) defining++;
  if (defining > 0) return defining === 1 && bounds === 0;
  if (lower === undefined || upper === undefined) return true;
  return bounds === 2 && rowsOpposite(lower, upper, 1) && add(lower[0], upper[0]) >= 0;
}

/** How many more rows there are after eliminating the variable; lowest for one that an equality gives. */
export function eliminationGrowth(constraints: Constraints, variable: number): number {
  if (pivotEquality(constraints, variable) !== undefined) return -constraints.inequalities.length - 1;
  let lower = 0;
  let upper = 0;
  for (const row of constraints.inequalities) {
    if (row[variable + 1] > 0) lower++;
    else if (row[variable + 1] < 0) upper++;
  }
  return lower * upper - lower - upper;
}

/** Of the variables that occur, the one whose elimination leaves the fewest rows. */
export function cheapestVariable(
  constraints: Constraints,
  variables: readonly number[],
  exactOnly: boolean,
): number | undefined {
  let cheapest: number | undefined;
  let least = Number.POSITIVE_INFINITY;
  for (const variable of variables) {
    const growth = eliminationGrowth(constraints, variable);
    if (growth > least || (growth === 0 && !occursIn(constraints, variable))) continue;
    if (exactOnly && !eliminationIsExact(constraints, variable)) continue;
    cheapest = variable;
    least = growth;
  }
  return cheapest;
}

export function occursIn({ equalities, inequalities }: Constraints, variable: number): boolean {
  for (let i = 0; i < equalities.length; i++) if (equalities[i][variable + 1] !== 0) return true;
  for (let i = 0; i < inequalities.length; i++) if (inequalities[i][variable + 1] !== 0) return true;
  return false;
}

/** The rational shadow. The variable keeps its column, which becomes zero. */
export function eliminateVariable(constraints: Constraints, variable: number): Constraints {
  const index = variable + 1;
  const { dimension, equalities, inequalities } = constraints;
  const pivot = pivotEquality(constraints, variable);
  spend(equalities.length + inequalities.length);
  if (pivot !== undefined) {
    const substitute = (row: Row): Row => cancel(row, pivot, index);
    return { dimension, equalities: equalities.map(substitute), inequalities: inequalities.map(substitute) };
  }
  const rows = inequalities.filter((row) => row[index] === 0);
  const uppers = inequalities.filter((row) => row[index] < 0);
  for (const lower of inequalities) {
    if (lower[index] <= 0) continue;
    spend(uppers.length);
    for (const upper of uppers) rows.push(cancel(lower, upper, index));
  }
  return { dimension, equalities, inequalities: rows };
}
