/**
 * A point without a tableau. Loop bounds give way to raising variables: a lower bound raises its counter, and an
 * upper bound raises a parameter. So this starts at zero and raises one variable of each row that fails.
 */
import { spend } from "../support/budget.ts";
import type { Constraints } from "./constraints.ts";
import { floorDiv, type Int, neg, sub } from "./int.ts";
import { evaluateRow, lastVariable, type Point, zeros } from "./row.ts";

/** A chain of bounds takes a round for each link that is out of order. More rounds found few more points. */
const ROUNDS = 4;

/** Of simplified constraints. Undefined promises nothing. */
export function guessPoint({ dimension, equalities, inequalities }: Constraints): Point | undefined {
  for (let i = 0; i < equalities.length; i++)
    if (equalities[i][lastVariable(equalities[i]) + 1] !== 1) return undefined;
  const point: Int[] = zeros(dimension);
  for (let round = 0, isMet = false; !isMet; round++) {
    if (round > ROUNDS) return undefined;
    spend(1 + (inequalities.length >> 2));
    isMet = true;
    for (let i = 0; i < inequalities.length; i++) {
      const row = inequalities[i];
      const value = evaluateRow(row, point);
      if (value >= 0) continue;
      let index = dimension;
      while (index > 0 && row[index] <= 0) index--;
      if (index === 0) return undefined;
      point[index - 1] = sub(point[index - 1], floorDiv(value, row[index]));
      isMet = false;
    }
  }
  // The last variable of an equality occurs in no other row.
  for (let i = 0; i < equalities.length; i++)
    point[lastVariable(equalities[i])] = neg(evaluateRow(equalities[i], point));
  return point;
}
