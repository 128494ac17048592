/** An outer loop around statements that are distributed inside it, so that what they share stays in the cache. */

import type { ScopArray } from "../../scop/model.ts";
import { accessesMemory } from "../../scop/operations.ts";
import { isForward, isParallel, sourceAxis, spread } from "../axes.ts";
import type { Costs } from "../costs.ts";
import type { Settings } from "../options.ts";
import { type AffineForm, heaviest, isTiled, type Piece } from "../piece.ts";
import { PARALLEL, type Plan, SEQUENTIAL } from "../plan.ts";
import type { Axis, Problem } from "../problem.ts";
import { around, type Continuation } from "./bands.ts";

/**
 * The iterations that go through one statement after another, by the depth of the nest. Elements: few enough for the
 * first cache. Rows: few enough to stay cached, and enough to jam. Rows of deeper nests: enough to pay for packing, and
 * a multiple of every tile's height.
 */
const BLOCKS = [512, 16, 96];
/** Enough to fill a vector, while a row of scratch for each may have 65,000 doubles. */
const FEW_ROWS = 16;
/** The data of a shorter single loop stays in the caches as it is. */
const LEAST_STRIP_MINED = 16_384;

/** For each array that a piece of two loops walks in both, the loop that goes from row to row. */
function rowCounters({ own, profile }: Piece): Map<ScopArray, number> {
  const rows = new Map<ScopArray, number>();
  for (const { operation, address } of profile.operations) {
    const [outer, inner] = own.map((counter) => Math.abs(address?.strides[counter] ?? 0));
    if (accessesMemory(operation) && outer > 0 && inner > 0)
      rows.set(operation.access.array, own[outer > inner ? 0 : 1]);
  }
  return rows;
}

/** The rows of a matrix that all the two-dimensional pieces walk, whichever of their loops that is. */
function rowAxis(problem: Problem): Axis | undefined {
  const walkers = problem.pieces.flatMap((piece, at) =>
    piece.own.length === 2 ? [{ at, rows: rowCounters(piece) }] : [],
  );
  const matrix = [...(walkers[0]?.rows.keys() ?? [])].find((array) => walkers.every(({ rows }) => rows.has(array)));
  if (walkers.length < 2 || matrix === undefined) return undefined;
  const forms = spread(
    problem,
    walkers.map(({ at, rows }) => [at, rows.get(matrix) ?? 0] as const),
  );
  // What has no rows, such as clearing a vector, runs before the first.
  return problem.pieces.map(
    ({ counters }, at): AffineForm => forms.get(at) ?? { shared: [-1], counters: counters.map(() => 0) },
  );
}

export function sharedLoops(problem: Problem, { tileSize }: Settings, costs: Costs, rest: Continuation): Plan[] {
  const { own, extents } = heaviest(problem.pieces);
  const size = tileSize ?? BLOCKS[Math.min(own.length, BLOCKS.length) - 1];
  if (own.length === 0 || problem.pieces.some(isTiled) || (own.length === 1 && extents[own[0]] < LEAST_STRIP_MINED))
    return [];
  const axes = [own.length === 2 ? rowAxis(problem) : undefined, sourceAxis(problem, own[0])];
  const axis = axes.find((candidate) => candidate && isForward(problem, candidate));
  if (axis === undefined) return [];
  const parallel = isParallel(problem, axis);
  const plans: Plan[] = [];
  // Each is tried only if the last would need too much scratch.
  for (const rows of own.length > BLOCKS.length ? [] : new Set([size, Math.min(size, FEW_ROWS)])) {
    plans.push(around(problem, [{ axis, role: { kind: "tile", size: rows, parallel } }], rest));
    if (!costs.overflowsScratch(plans[plans.length - 1])) return plans;
  }
  return [...plans, around(problem, [{ axis, role: parallel ? PARALLEL : SEQUENTIAL }], rest)];
}
