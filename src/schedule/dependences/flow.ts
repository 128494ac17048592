/** Exact value-based dataflow between any sinks and sources. */
import type { BasicSet } from "../../presburger/basic-set.ts";
import { subtractPieces } from "../../presburger/difference.ts";
import { Relation } from "../../presburger/relation.ts";
import { sequence } from "../../presburger/row.ts";
import { mergeParameters, Space, Tuple } from "../../presburger/space.ts";
import type { UnionAffine } from "../../presburger/union-affine.ts";
import { UnionRelation } from "../../presburger/unions.ts";
import { type Link, reachingSources, readsOf, type Source, uncontested } from "./reaching.ts";
import { type TimedAccess, timedAccesses } from "./timed-access.ts";
import { type Order, timesOf } from "./times.ts";

/** Each access relation maps statement instances to array cells. */
export interface FlowProblem {
  readonly sink: UnionRelation;
  /** Accesses that certainly happen, and so hide every earlier source. */
  readonly mustSource?: UnionRelation;
  readonly maySource?: UnionRelation;
  /** Accesses that hide earlier sources without being sources, such as the end of a variable's life. */
  readonly kill?: UnionRelation;
  readonly schedule: Order;
}

export interface Flow {
  /** `source -> [sink -> cell]`, where the source is certain and is the only one that reaches the sink. */
  readonly mustDependence: UnionRelation;
  /** `source -> [sink -> cell]`, where the source runs first and no must-source or kill runs strictly between. */
  readonly mayDependence: UnionRelation;
  /** The sink's accesses that nothing precedes. */
  readonly mustNoSource: UnionRelation;
  /** The sink's accesses that no must-source or kill precedes. */
  readonly mayNoSource: UnionRelation;
}

/** What was found for one convex piece of the sinks. */
export interface Reach {
  readonly sink: TimedAccess;
  readonly links: readonly Link[];
  readonly open: readonly BasicSet[];
}

export function computeFlow({ sink, mustSource, maySource, kill, schedule }: FlowProblem): Flow {
  const analysis = new FlowAnalysis(schedule, [sink, mustSource, maySource, kill]);
  const reaches = analysis.reach(analysis.accesses(sink), [
    ...analysis.accesses(mustSource, "must"),
    ...analysis.accesses(maySource, "may"),
    ...analysis.accesses(kill, "kill"),
  ]);
  const unreached = ({ links, open }: Reach): BasicSet[] =>
    subtractPieces(open, open.length === 0 ? [] : links.filter(({ source }) => source.kind === "may").flatMap(readsOf));
  return {
    mustDependence: analysis.dependences(reaches, (link, { links }) =>
      link.source.kind === "must" ? uncontested(link, links) : [],
    ),
    mayDependence: analysis.dependences(reaches, ({ source, pairs }) => (source.kind === "kill" ? [] : [pairs])),
    mustNoSource: analysis.sinks(reaches, unreached),
    mayNoSource: analysis.sinks(reaches, ({ open }) => open),
  };
}

/** Carries accesses from named relations to positional pieces, and results back. */
export class FlowAnalysis {
  private readonly times: UnionAffine;

  /** `relations` are all that will be analysed, so that one list of parameters serves. */
  constructor(schedule: Order, relations: readonly (UnionRelation | undefined)[]) {
    const statements = relations.flatMap((one) => one?.members.map(({ space }) => space.input) ?? []);
    const times = timesOf(schedule, statements);
    const parameters = relations.reduce((all, one) => mergeParameters(all, one?.parameters ?? []), times.parameters);
    this.times = times.withParameters(parameters);
  }

  accesses(relation: UnionRelation | undefined, kind: Source["kind"] = "may"): Source[] {
    if (relation === undefined) return [];
    const aligned = relation.withParameters(this.times.parameters);
    return timedAccesses(aligned, this.times).map((access) => ({ ...access, kind }));
  }

  reach(sinks: readonly TimedAccess[], sources: readonly Source[]): Reach[] {
    const byArray = new Map<string, Source[]>(sources.map(({ array }) => [array.key, []]));
    for (const source of sources) byArray.get(source.array.key)?.push(source);
    return sinks.map((sink) => ({ sink, ...reachingSources(sink, byArray.get(sink.array.key) ?? []) }));
  }

  /** The chosen pairs of each link, as `source -> [sink -> cell]`. */
  dependences(reaches: readonly Reach[], choose: (link: Link, reach: Reach) => readonly BasicSet[]): UnionRelation {
    const { parameters } = this.times;
    const members = reaches.flatMap((reach) => {
      const read = Tuple.wrap(reach.sink.statement, reach.sink.array);
      return reach.links.map((link) => {
        const space = new Space(parameters, link.source.statement, read);
        const targets = [
          ...sequence(0, parameters.length),
          ...sequence(space.firstOutput, read.size),
          ...sequence(parameters.length, space.input.size),
        ];
        return new Relation(
          space,
          choose(link, reach).map((pairs) => pairs.remap(space.variables, targets)),
        );
      });
    });
    return new UnionRelation(members, parameters);
  }

  /** The chosen reads of each sink, as `sink -> cell`. */
  sinks(reaches: readonly Reach[], choose: (reach: Reach) => readonly BasicSet[]): UnionRelation {
    const { parameters } = this.times;
    return new UnionRelation(
      reaches.map(
        (reach) => new Relation(new Space(parameters, reach.sink.statement, reach.sink.array), choose(reach)),
      ),
      parameters,
    );
  }
}
