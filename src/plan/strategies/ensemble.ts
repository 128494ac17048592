/**
 * Many independent problems, such as the lines of a grid that each have a system to solve. Each is a lane, and all
 * within it stays in the source's order. That takes no search, so it serves nests that are too large for one.
 */
import type { Dependence } from "../../scop/dependences.ts";
import type { Scop } from "../../scop/model.ts";
import type { Machine } from "../../target/machine.ts";
import { sourceAxis } from "../axes.ts";
import { isLongFormula, lanesPerRegister } from "../lanes.ts";
import { heaviest, type Piece } from "../piece.ts";
import { type Level, nest, PARALLEL, type Plan } from "../plan.ts";
import { inOrder } from "./in-order.ts";

/** Planning takes the square of the number of statements, and the benchmarks' nests that gain from it have at most 16. */
export function isLargeNest({ statements }: Scop): boolean {
  // A clamp cuts a statement in three, and it takes the search to find the lanes of such a filter.
  const cut = statements.filter(({ isPiecewise }) => isPiecewise).length;
  return statements.length - cut + cut / 3 > 16 || isLongFormula(statements);
}

/** A plan for each of the outermost loops, as far as all the pieces share them and they carry nothing. */
export function ensembles(pieces: readonly Piece[], dependences: readonly Dependence[], machine: Machine): Plan[] {
  const outer: Level[] = [];
  const plans: Plan[] = [];
  for (let level = 0; !dependences.some((dependence) => dependence.level === level); level++) {
    const axis = sourceAxis({ pieces }, level);
    if (axis === undefined) break;
    const size = lanesPerRegister(pieces, heaviest(pieces).extents[level], machine);
    const rest = (inside: readonly Piece[]): Plan => inOrder(inside, dependences, undefined, level + 1);
    if (size !== undefined)
      plans.push(
        nest(pieces, [...outer, { axis, role: { kind: "lanes", size, register: size, parallel: true } }], rest),
      );
    outer.push({ axis, role: PARALLEL });
  }
  return plans;
}
