/**
 * Index-set splitting (Griebl, Feautrier and Lengauer, 2000) for a loop whose dependences all start or end at one
 * iteration, as when `d[i][j]` reads `d[i][k]`: the iterations on either side of that one are parallel.
 */
import { reduceBy } from "../../presburger/constraints.ts";
import {
  addConstant,
  combineRows,
  complementRow,
  lastVariable,
  negateRow,
  padRow,
  type Row,
  rowsEqual,
  variableRow,
} from "../../presburger/row.ts";
import { narrowed, restrict, sharedCount } from "../piece.ts";
import { type Edge, type Problem, refine } from "../problem.ts";

/** The one iteration, over the shared variables, that an end of the edge is always at. */
function pinsOf(edge: Edge, shared: number): Row[] {
  const relation = edge.relation();
  return [shared, shared + 1]
    .map((column) => reduceBy(variableRow(relation.dimension, column), relation.equalities))
    .filter((row) => lastVariable(row) < shared)
    .map((row) => row.slice(0, shared + 1));
}

/** The problem split before and after such an iteration, if it has one. */
export function splitAtPin(problem: Problem): Problem | undefined {
  if (problem.pieces.some(({ own, extents }) => own.length !== 1 || extents[own[0]] === 1)) return undefined;
  const shared = sharedCount(problem.pieces[0]);
  const pins = problem.edges
    .filter(({ dependence }) => Number.isFinite(dependence.level))
    .map((edge) => pinsOf(edge, shared));
  const pin = pins[0]?.find((row) => pins.every((ofEdge) => ofEdge.some((other) => rowsEqual(row, other))));
  if (pin === undefined) return undefined;
  const past = combineRows(1, variableRow(shared + 1, shared), -1, padRow(pin, shared + 1));
  return refine(problem, (piece) => {
    const [counter] = piece.own;
    const half = narrowed(piece, counter, (extent) => extent / 2);
    const point = narrowed(piece, counter, () => 1);
    return [
      restrict(half, [complementRow(past)]),
      restrict(point, [past, negateRow(past)]),
      restrict(half, [addConstant(past, -1)]),
    ].flatMap((part) => part ?? []);
  });
}
