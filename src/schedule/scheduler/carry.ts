/**
 * One step of Feautrier's scheduler ("Some Efficient Solutions to the Affine Scheduling Problem, Part II", 1992):
 * a member that carries as many dependences as it can.
 *
 * Valid members form a cone, so two that each carry an edge add up to one that carries both, and a greedy choice of
 * edges is the best one.
 */
import { gcd, type Int } from "../../presburger/int.ts";
import type { Polyhedron } from "../../presburger/polyhedron.ts";
import {
  addConstant,
  combineRows,
  divideRow,
  evaluateRow,
  type Point,
  type Row,
  rowGcd,
  zeros,
} from "../../presburger/row.ts";
import { DEFAULT_MAX_COEFFICIENT } from "./band.ts";
import { type Bounds, CoefficientSpace } from "./coefficients.ts";
import type { Edge, Graph, Member } from "./graph.ts";

/**
 * A valid member that orders some pairs of a strongly connected graph, within the bounds if that can be done.
 * Undefined means that no affine schedule orders the rational pairs.
 */
export function carryDependences(graph: Graph, bounds: Bounds): Member | undefined {
  const space = new CoefficientSpace(graph);
  const edges = graph.edges.filter((edge) => edge.roles.validity);
  for (const limits of [{ ...bounds, maxCoefficient: bounds.maxCoefficient ?? DEFAULT_MAX_COEFFICIENT }, {}]) {
    const valid = space.validMembers(limits);
    const point = carryWholeEdges(space, valid, edges) ?? carrySomePairs(space, valid, edges);
    if (point !== undefined) return withoutCommonFactor(space.memberAt(point));
  }
  return undefined;
}

function carryWholeEdges(space: CoefficientSpace, valid: Polyhedron, edges: readonly Edge[]): Point | undefined {
  let program = valid;
  let best: Point | undefined;
  for (const edge of edges) {
    const vertices = space.distances([edge]).filter(({ generator }) => generator[0] !== 0);
    const positive = vertices.map(({ form }) => addConstant(form, -1));
    const carrying = program.add([], positive);
    const known = best;
    const point = known && positive.every((row) => evaluateRow(row, known) >= 0) ? known : carrying.lexMin();
    if (typeof point !== "string") [program, best] = [carrying, point];
  }
  return best;
}

/** For edges whose pairs need several levels: any positive distance leaves a face of one, of a lower dimension. */
function carrySomePairs(space: CoefficientSpace, valid: Polyhedron, edges: readonly Edge[]): Point | undefined {
  const total = space
    .distances(edges)
    .reduce((sum: Row, { form }) => combineRows(1, sum, 1, form), zeros(space.dimension + 1));
  const point = valid.addInequality(addConstant(total, -1)).lexMin();
  return typeof point === "string" ? undefined : point;
}

/** Turns `2i` and `2i + 1` into one loop `i`. The remainders order the statements, so the graph falls apart below it. */
function withoutCommonFactor(member: Member): Member {
  const factor = [...member.values()].reduce((common: Int, row) => gcd(common, rowGcd(row, 1)), 0);
  return new Map([...member].map(([statement, row]) => [statement, divideRow(row, factor || 1)]));
}
