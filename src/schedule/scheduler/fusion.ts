/**
 * Chooses which strongly connected components share a band: each gets its own first, and two are merged when that
 * keeps their depth, adds no skew and brings a proximity edge close (Verdoolaege and Janssens, "Scheduling for PPCG", 2017).
 */
import { type BandMember, NEAR_SHIFT } from "./band.ts";
import { type Edge, entryOf, type Graph, type Statement } from "./graph.ts";

/** Statements that are scheduled together, and their outermost band. */
export interface Cluster {
  readonly graph: Graph;
  readonly band: readonly BandMember[];
}

export interface FusionRules {
  readonly bandOf: (graph: Graph, seekCoincidence: boolean) => readonly BandMember[];
  /** Refuses a merger that leaves fewer leading coincident members than either side had. */
  readonly keepCoincidence: boolean;
}

/** The integer program's cost grows with the cube of the statements, and the gain from fusing more does not. */
const MAX_FUSED = 12;

/** Merges components, given in an order in which they can run, into clusters in such an order. */
export function fuseComponents(whole: Graph, components: readonly Graph[], rules: FusionRules): Cluster[] {
  const outgoing = new Map(whole.statements.map((statement) => [statement, [] as Edge[]]));
  for (const edge of whole.edges) entryOf(outgoing, edge.source).push(edge);
  const leaving = ({ graph }: Cluster): Edge[] => graph.statements.flatMap((one) => entryOf(outgoing, one));
  const edgesFrom = (from: Cluster, to: Cluster): Edge[] =>
    leaving(from).filter((edge) => to.graph.statements.includes(edge.target));

  let clusters: Cluster[] = [];
  for (const graph of components) {
    let newest: Cluster = { graph, band: rules.bandOf(graph, true) };
    // What must run before the newest cluster and has not joined it, last first; and what may run after it.
    const before: Cluster[] = [];
    const after: Cluster[] = [];
    const ahead = new Set<Statement>();
    for (const earlier of clusters.toReversed()) {
      const isHeldBack = leaving(earlier).some((edge) => edge.roles.validity && ahead.has(edge.target));
      const between = isHeldBack ? [] : [...edgesFrom(earlier, newest), ...edgesFrom(newest, earlier)];
      const merged = merge(earlier, newest, between, rules);
      if (merged !== undefined) newest = merged;
      else if (isHeldBack || between.some((edge) => edge.roles.validity)) {
        before.push(earlier);
        for (const statement of earlier.graph.statements) ahead.add(statement);
      } else after.push(earlier);
    }
    clusters = [...before.reverse(), newest, ...after.reverse()];
  }
  return clusters;
}

function merge(first: Cluster, second: Cluster, between: readonly Edge[], rules: FusionRules): Cluster | undefined {
  const reuse = between.filter((edge) => edge.roles.proximity);
  const depth = Math.max(first.band.length, second.band.length);
  const statements = first.graph.statements.concat(second.graph.statements);
  if (reuse.length === 0 || depth === 0 || statements.length > MAX_FUSED) return undefined;
  const graph = { statements, edges: first.graph.edges.concat(second.graph.edges, between) };
  const parts = [first.band, second.band];
  const pays = (band: readonly BandMember[]): boolean =>
    band.length >= depth &&
    skewOf(band) <= Math.max(...parts.map(skewOf)) &&
    reuse.some((edge) => edge.staysWithin(band[0].rows, NEAR_SHIFT)) &&
    (!rules.keepCoincidence || parts.every((part) => leadingCoincident(band) >= leadingCoincident(part)));
  const band = rules.bandOf(graph, true);
  if (pays(band)) return { graph, band };
  // Coincidence may have been bought with a skew, or with the very distances that fusion is meant to shorten.
  if (rules.keepCoincidence || band.length < depth || !band[0].coincident) return undefined;
  const closer = rules.bandOf(graph, false);
  return pays(closer) ? { graph, band: closer } : undefined;
}

/** The most counters that any one row mixes. */
function skewOf(band: readonly BandMember[]): number {
  let most = 1;
  for (const { rows } of band) for (const [statement, row] of rows) most = Math.max(most, statement.countersIn(row));
  return most;
}

function leadingCoincident(band: readonly BandMember[]): number {
  const index = band.findIndex((member) => !member.coincident);
  return index < 0 ? band.length : index;
}
