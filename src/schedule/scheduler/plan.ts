/** Schedules a whole graph: bands where they exist, cuts between components, and Feautrier's step where neither helps. */
import { type BandMember, findBand } from "./band.ts";
import { carryDependences } from "./carry.ts";
import type { Bounds } from "./coefficients.ts";
import { cycles, stages, unrelatedParts } from "./components.ts";
import { type Cluster, fuseComponents } from "./fusion.ts";
import type { Graph, Member, Statement } from "./graph.ts";

export interface ScheduleOptions extends Bounds {
  /** "pluto", the default, builds deep permutable bands. "feautrier" carries dependences as far out as it can. */
  readonly algorithm?: "pluto" | "feautrier";
  /**
   * "proximity", the default, fuses components where that loses no depth and brings a proximity edge close.
   * "maximal" fuses all that are connected, and "none" fuses only what a cycle of dependences forces together.
   */
  readonly fusion?: "proximity" | "maximal" | "none";
  /** Under "proximity", refuses to fuse when a band would lose a leading coincident member. */
  readonly keepCoincidence?: boolean;
  /** Puts a wavefront around any band that would not start with a coincident member. */
  readonly outerCoincidence?: boolean;
}

/** A schedule tree over the scheduler's own statements. Undefined is a leaf. */
export type DraftTree =
  | {
      readonly kind: "band";
      readonly members: readonly BandMember[];
      readonly permutable: boolean;
      readonly child: DraftTree;
    }
  | { readonly kind: "sequence" | "set"; readonly parts: readonly Part[] }
  | undefined;

interface Part {
  readonly statements: readonly Statement[];
  readonly plan: DraftTree;
}

export class Planner {
  constructor(
    private readonly options: ScheduleOptions,
    /** Called with statements whose dependences no affine schedule satisfies. */
    private readonly giveUp: (statements: readonly Statement[]) => never,
  ) {}

  /** Marks the statements' directions as ordered while it goes, so a graph can be planned once. */
  plan(graph: Graph): DraftTree {
    const parts = unrelatedParts(graph).map((part) => ({
      statements: part.statements,
      plan: this.planConnected(part),
    }));
    return combine("set", parts).plan;
  }

  private planConnected(graph: Graph): DraftTree {
    const components = cycles(graph);
    const { fusion = "proximity", keepCoincidence = false } = this.options;
    const bandOf = (part: Graph, seekCoincidence = true): BandMember[] => this.bandOf(part, seekCoincidence);
    if (components.length === 1 || fusion === "maximal") {
      const band = bandOf(graph);
      if (components.length === 1 || band.length > 0) return this.planCluster({ graph, band });
    }
    const clusters =
      fusion === "proximity"
        ? fuseComponents(graph, components, { bandOf, keepCoincidence })
        : components.map((part) => ({ graph: part, band: bandOf(part) }));
    const partOf = (cluster: Cluster): Part => ({
      statements: cluster.graph.statements,
      plan: this.planCluster(cluster),
    });
    const steps = stages(graph, clusters).map((stage) => combine("set", stage.map(partOf)));
    return combine("sequence", steps).plan;
  }

  /** The band to put around the graph: empty when dependences are to be carried, or the graph cut, instead. */
  private bandOf(graph: Graph, seekCoincidence: boolean): BandMember[] {
    const { algorithm, outerCoincidence, maxCoefficient, maxConstant } = this.options;
    const canCarry = graph.edges.some((edge) => edge.roles.validity);
    if (canCarry && algorithm === "feautrier") return [];
    const band = findBand(graph, { maxCoefficient, maxConstant, seekCoincidence });
    return canCarry && outerCoincidence && !band[0]?.coincident ? [] : band;
  }

  private planCluster({ graph, band }: Cluster): DraftTree {
    if (band.length > 0) return this.planBand(graph, band, true);
    if (!graph.edges.some((edge) => edge.roles.validity)) return undefined;
    // An edge's fractional vertices can run backwards where none of its pairs does. Cut by level, those of a loop
    // nest's dependences cannot, so its original order is always there to be found.
    const member = carryDependences(graph, this.options);
    if (member !== undefined) return this.planCarried(graph, member);
    const finer = { statements: graph.statements, edges: graph.edges.flatMap((edge) => edge.byLevel()) };
    return this.planCarried(finer, carryDependences(finer, this.options) ?? this.giveUp(graph.statements));
  }

  private planCarried(graph: Graph, rows: Member): DraftTree {
    const coincident = graph.edges.every((edge) => !edge.roles.coincidence || edge.staysWithin(rows, 0));
    return this.planBand(graph, [{ rows, coincident }], false);
  }

  private planBand(graph: Graph, members: readonly BandMember[], permutable: boolean): DraftTree {
    for (const { rows } of members) for (const [statement, row] of rows) statement.fix(row);
    const isFinished = graph.statements.length === 1 && graph.statements[0].freeDirections.length === 0;
    const open = isFinished ? [] : graph.edges;
    const edges = open.flatMap((edge) => edge.where(members.map(({ rows }) => edge.distanceIn(rows))) ?? []);
    return { kind: "band", members, permutable, child: this.plan({ statements: graph.statements, edges }) };
  }
}

function combine(kind: "sequence" | "set", parts: readonly Part[]): Part {
  if (parts.length === 1) return parts[0];
  return {
    statements: parts.flatMap((part) => part.statements),
    plan: parts.length === 0 ? undefined : { kind, parts },
  };
}
