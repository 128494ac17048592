/** The ways to cut a graph into parts that are scheduled one by one. */
import { stronglyConnectedComponents } from "../../support/graph/components.ts";
import { type Edge, entryOf, type Graph, type Statement } from "./graph.ts";

/** The graph of each group of statements, which keep their order. Edges between groups are dropped. */
export function split(graph: Graph, groups: readonly (readonly Statement[])[]): Graph[] {
  const parts = groups.map(() => ({ statements: [] as Statement[], edges: [] as Edge[] }));
  const partOf = new Map(groups.flatMap((group, i) => group.map((statement) => [statement, parts[i]])));
  for (const statement of graph.statements) partOf.get(statement)?.statements.push(statement);
  for (const edge of graph.edges) {
    const part = partOf.get(edge.source);
    if (part === partOf.get(edge.target)) part?.edges.push(edge);
  }
  return parts;
}

function components(graph: Graph, arcs: readonly (readonly [Statement, Statement])[]): Graph[] {
  const successors = new Map(graph.statements.map((statement) => [statement, [] as Statement[]]));
  for (const [from, to] of arcs) entryOf(successors, from).push(to);
  // Components come out in the reverse of the order of their roots, where no arc says otherwise.
  const groups = stronglyConnectedComponents(graph.statements.toReversed(), (node) => entryOf(successors, node));
  return groups.length === 1 ? [graph] : split(graph, groups);
}

/** Parts that no edge of any kind connects. */
export function unrelatedParts(graph: Graph): Graph[] {
  return components(
    graph,
    graph.edges.flatMap(({ source, target }) => [[source, target] as const, [target, source] as const]),
  );
}

/** The strongly connected components of the validity edges, in an order in which they can run. */
export function cycles(graph: Graph): Graph[] {
  return components(
    graph,
    graph.edges.filter((edge) => edge.roles.validity).map(({ source, target }) => [source, target]),
  );
}

/** Groups parts, given in an order in which they can run, into stages. The parts of a stage do not depend on each other. */
export function stages<T extends { readonly graph: Graph }>(whole: Graph, parts: readonly T[]): T[][] {
  const indices = new Map(parts.flatMap(({ graph }, i) => graph.statements.map((statement) => [statement, i])));
  const arcs = whole.edges
    .filter((edge) => edge.roles.validity)
    .map((edge) => [entryOf(indices, edge.source), entryOf(indices, edge.target)])
    .sort((a, b) => a[0] - b[0]);
  const depths = parts.map(() => 0);
  for (const [from, to] of arcs) if (from !== to) depths[to] = Math.max(depths[to], depths[from] + 1);
  const result: T[][] = [];
  for (const [i, part] of parts.entries()) {
    result[depths[i]] ??= [];
    result[depths[i]].push(part);
  }
  return result;
}
