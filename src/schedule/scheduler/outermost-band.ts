/** The scheduler's core on plain polyhedra, for a caller that builds its own tree. */
import type { Polyhedron } from "../../presburger/polyhedron.ts";
import { lastVariable, type Row } from "../../presburger/row.ts";
import { findBand } from "./band.ts";
import type { Bounds } from "./coefficients.ts";
import { Edge, entryOf, GeneratorCache, type Member, Statement } from "./graph.ts";

/** Rows of a statement are over `[constant, parameters, counters]`. */
export interface BandStatement {
  readonly dimensions: number;
  /** Only its equalities matter: a counter that they determine needs no member. */
  readonly domain: Polyhedron;
  /** The rows of the loops around the band, outermost first: as many for each statement. */
  readonly scheduled?: readonly Row[];
}

export interface BandDependence {
  /** Indices into the statements. */
  readonly source: number;
  readonly target: number;
  /** Over `[constant, parameters, source counters, target counters]`, then any existential variables. */
  readonly pairs: Polyhedron;
}

export interface OutermostMember {
  /** One for each statement. */
  readonly rows: readonly Row[];
  /** Whether every dependence that the scheduled loops leave has a distance of zero. */
  readonly coincident: boolean;
}

const ROLES = { validity: true, proximity: false, coincidence: true };

/**
 * The outermost permutable band: the original loops in their original order where they allow it, with the smallest
 * skews and shifts. No member runs a dependence backwards. Pairs that the scheduled rows tell apart are ignored;
 * pairs that the band leaves at the same point are for the caller to order.
 */
export function outermostBand(
  parameters: number,
  statements: readonly BandStatement[],
  dependences: readonly BandDependence[],
  bounds: Bounds = {},
): OutermostMember[] {
  const nodes = statements.map(({ dimensions, domain, scheduled = [] }) => {
    const node = new Statement(parameters, dimensions);
    const length = 1 + parameters + dimensions;
    const own = domain.simplify().equalities.filter((row) => row.every((entry, i) => entry === 0 || i < length));
    for (const row of [...own, ...scheduled]) node.fix(row.slice(0, length));
    return node;
  });
  const cache = new GeneratorCache();
  const edges = dependences.flatMap(({ source, target, pairs }) => {
    const edge = new Edge(nodes[source], nodes[target], pairs, ROLES, cache);
    const [from, to] = [statements[source].scheduled ?? [], statements[target].scheduled ?? []];
    if (from.length !== to.length) throw new RangeError("every statement needs the same number of scheduled rows");
    return edge.where(from.map((row, level) => edge.distance(row, to[level]))) ?? [];
  });
  let previous: Member | undefined;
  return findBand({ statements: nodes, edges }, bounds).map(({ rows }) => {
    const member = previous === undefined ? rows : stayOnDiagonal(rows, previous, edges);
    previous = member;
    for (const [node, row] of member) node.fix(row);
    return {
      rows: nodes.map((node) => entryOf(member, node)),
      coincident: edges.every((edge) => edge.staysWithin(member, 0)),
    };
  });
}

/**
 * A statement that has run out of loops and follows a deeper one can often take any of its counters. Its last is the
 * nearest: Cholesky's division belongs at `(i, j, j)`, as soon as its sum is complete, rather than at `(i, j, i)`.
 */
function stayOnDiagonal(member: Member, previous: Member, edges: readonly Edge[]): Member {
  let result = member;
  for (const [node, row] of member) {
    const last = entryOf(previous, node);
    if (node.freeDirections.length > 0 || lastVariable(row) < node.parameters) continue;
    if (lastVariable(last) <= lastVariable(row)) continue;
    const moved = new Map(result).set(node, last);
    if (edges.every((edge) => edge.runsForwards(moved))) result = moved;
  }
  return result;
}
