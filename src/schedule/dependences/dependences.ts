/** The flow, anti-, output and reduction dependences of a program. */
import type { BasicSet } from "../../presburger/basic-set.ts";
import type { UnionRelation } from "../../presburger/unions.ts";
import { FlowAnalysis, type Reach } from "./flow.ts";
import type { Link } from "./reaching.ts";
import type { Order } from "./times.ts";

/** Each access relation maps statement instances to array cells. An instance reads before it writes. */
export interface ProgramAccesses {
  readonly schedule: Order;
  readonly reads?: UnionRelation;
  readonly writes?: UnionRelation;
  /** Writes that may or may not happen. */
  readonly mayWrites?: UnionRelation;
  /**
   * Updates `cell = cell op value` whose operator is associative and commutative, and the same throughout a statement.
   * They are listed here alone: `reads` holds what `value` reads.
   */
  readonly reductions?: UnionRelation;
}

/** Each dependence maps an instance to a later one. A schedule that respects the first three keeps the results. */
export interface Dependences {
  /** From a write to the reads that can see its value. */
  readonly flow: UnionRelation;
  /** From a read to the writes that can be the next to its cell. */
  readonly anti: UnionRelation;
  /** From a write to the writes that can be the next to its cell. */
  readonly output: UnionRelation;
  /** Between one statement's updates of one cell. They may run in any order, though not at the same moment. */
  readonly reduction: UnionRelation;
  /** The reads and updates, as `instance -> cell`, that can see a value from before the program. */
  readonly liveIn: UnionRelation;
}

export function computeDependences({ schedule, reads, writes, mayWrites, reductions }: ProgramAccesses): Dependences {
  const analysis = new FlowAnalysis(schedule, [reads, writes, mayWrites, reductions]);
  const [loads, stores] = [analysis.accesses(reads), analysis.accesses(writes, "must")];
  const allStores = stores.concat(analysis.accesses(mayWrites));
  // An update hides nothing. So each depends on the initial value, and what follows depends on each: none is the last.
  const updates = analysis.accesses(reductions);
  const changes = allStores.concat(updates);
  const kills = stores.map((store) => ({ ...store, kind: "kill" as const }));

  const between = (reaches: readonly Reach[], keep: (link: Link, reach: Reach) => boolean): UnionRelation =>
    analysis
      .dependences(reaches, (link, reach): BasicSet[] => (keep(link, reach) ? [link.pairs] : []))
      .rangeFactorDomain();
  const updating = new Set<unknown>(updates);
  const commutes = ({ source }: Link, { sink }: Reach): boolean =>
    updating.has(source) && updating.has(sink) && source.statement.key === sink.statement.key;
  const values = analysis.reach(loads.concat(updates), changes);
  return {
    flow: between(values, (link, reach) => !commutes(link, reach)),
    anti: between(analysis.reach(changes, loads.concat(kills)), ({ source }) => source.kind !== "kill"),
    output: between(analysis.reach(allStores, changes), () => true),
    reduction: between(values, commutes),
    liveIn: analysis.sinks(values, ({ open }) => open),
  };
}
