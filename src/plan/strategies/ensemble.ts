/**
 * Many independent problems, such as the lines of a grid that each have a system to solve. Each is a lane, and all
 * within it stays in the source's order. That takes no search, so it serves nests that are too large for one.
 */
import type { Dependence } from "../../scop/dependences.ts";
import type { Scop } from "../../scop/model.ts";
import type { Machine } from "../../target/machine.ts";
import { sourceAxis } from "../axes.ts";
import { lanesPerRegister } from "../lanes.ts";
import { heaviest, type Piece } from "../piece.ts";
import { nest, type Plan } from "../plan.ts";
import { inOrder } from "./in-order.ts";

/** Planning takes the square of the number of statements, and the benchmarks' nests that gain from it have at most 16. */
export function isLargeNest({ statements }: Scop): boolean {
  // A clamp cuts a statement in three, and it takes the search to find the lanes of such a filter.
  const cut = statements.filter(({ isPiecewise }) => isPiecewise).length;
  return statements.length - cut + cut / 3 > 16;
}

/** The pieces must share their outermost loop. */
export function ensemble(
  pieces: readonly Piece[],
  dependences: readonly Dependence[],
  machine: Machine,
): Plan | undefined {
  const [axis, size] = [sourceAxis({ pieces }, 0), lanesPerRegister(pieces, heaviest(pieces).extents[0], machine)];
  if (axis === undefined || size === undefined || dependences.some(({ level }) => level === 0)) return undefined;
  const role = { kind: "lanes", size, register: size, parallel: true } as const;
  return nest(pieces, [{ axis, role }], (inside) => inOrder(inside, dependences, undefined, 1));
}
