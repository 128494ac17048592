/** A plan as a tree over the SCoP's own statements, with the marks that give the same plan back. */
import { isWorthSharing } from "../lower/threads.ts";
import type { Piece } from "../plan/piece.ts";
import { depthOf, isLockstep, type LoopPlan, leavesOf, type Plan } from "../plan/plan.ts";
import { BasicSet } from "../presburger/basic-set.ts";
import type { IntegerSet } from "../presburger/integer-set.ts";
import { QuasiAffine } from "../presburger/quasi-affine.ts";
import { sequence } from "../presburger/row.ts";
import { UnionAffine } from "../presburger/union-affine.ts";
import { UnionSet } from "../presburger/unions.ts";
import { type FilterNode, leaf, type ScheduleNode, type ScheduleTree } from "../schedule/tree/nodes.ts";
import { MARKS } from "./marks.ts";
import { bandOver, type NamedScop } from "./sets.ts";

/** A leaf of the plan, in terms of its statement's parameters and counters. */
interface Leaf {
  readonly instances: IntegerSet;
  /** Of each loop around it. */
  readonly values: readonly QuasiAffine[];
}

function leafOf({ statement, parameters, steps, domain }: Piece, named: NamedScop): Leaf {
  const { dimension } = statement.domain;
  const variables = sequence(0, dimension).map((at) => QuasiAffine.variable(dimension, at));
  // A panel is taken to be one iteration wide, so that it starts where the instance is.
  const shared = [...variables.slice(0, parameters), QuasiAffine.constant(dimension, 1)];
  for (const { form, role } of steps) {
    const value = QuasiAffine.fromRow([...form.shared, ...form.counters]).compose(dimension, [
      ...shared.slice(0, form.shared.length - 1),
      ...variables.slice(parameters),
    ]);
    shared.push(role.kind === "tile" ? value.floorDiv(role.size) : value);
  }
  const instances = named
    .instancesOf(statement)
    .withPieces([BasicSet.fromPolyhedron(domain()).preimage(dimension, shared)]);
  return { instances, values: shared.slice(parameters + 1) };
}

class Converter {
  private readonly leaves: Map<Piece, Leaf>;

  constructor(
    whole: Plan,
    private readonly named: NamedScop,
  ) {
    this.leaves = new Map(leavesOf(whole).map((piece) => [piece, leafOf(piece, named)]));
  }

  /** `reaching` are the instances that come this far. `mayShare` says that no loop around has threads or runs in step. */
  node(plan: Plan, reaching: UnionSet, mayShare: boolean): ScheduleNode {
    if (plan.kind === "leaf") return leaf;
    if (plan.kind === "sequence") {
      const children = plan.children.map((child): FilterNode => {
        const instances = new UnionSet(
          leavesOf(child).flatMap((piece) => this.leaves.get(piece)?.instances ?? []),
        ).coalesce();
        return { kind: "filter", filter: instances.gist(reaching), child: this.node(child, instances, mayShare) };
      });
      return { kind: "sequence", children };
    }
    const { role } = plan;
    const marked = (name: string, child: ScheduleNode): ScheduleNode => ({ kind: "mark", name, child });
    if (role.kind === "panel") {
      const arrays = leavesOf(plan).flatMap(({ packed }) => packed.map(({ array }) => this.named.nameOf(array)));
      return marked([MARKS.pack, ...new Set(arrays)].join(" "), this.node(plan.body, reaching, mayShare));
    }
    const isWavefront = role.kind === "tile" && role.startsWave && plan.body.kind === "loop";
    const hasThreads = mayShare && (role.parallel || isWavefront) && isWorthSharing(plan);
    const child = this.node(plan.body, reaching, mayShare && !hasThreads && !isLockstep(role));
    const band = bandOver({ schedule: this.member(plan, reaching) }, child);
    const inStep = isLockstep(role) ? marked(`${MARKS[role.kind]} ${role.size}`, band) : band;
    return hasThreads ? marked(role.parallel ? MARKS.threads : MARKS.wavefront, inStep) : inStep;
  }

  private member(loop: LoopPlan, reaching: UnionSet): UnionAffine {
    const pieces = leavesOf(loop);
    const functions = [...new Set(pieces.map(({ statement }) => statement))].map((statement) => {
      const parts = pieces.flatMap((piece) => (piece.statement === statement && this.leaves.get(piece)) || []);
      const whole = parts.map(({ values }) => this.named.functionOf(statement, values[depthOf(loop)]));
      if (whole.every((other) => String(other) === String(whole[0]))) return whole[0];
      const joined = whole.map((value, at) => value.intersectDomain(parts[at].instances)).reduce((a, b) => a.union(b));
      return joined.coalesce().gist(reaching.get(joined.space.input) ?? joined.domain());
    });
    return new UnionAffine(functions);
  }
}

export function treeOfPlan(plan: Plan, named: NamedScop, hasThreads: boolean): ScheduleTree {
  const { domain } = named.treeOver(leaf);
  return named.treeOver(new Converter(plan, named).node(plan, domain, hasThreads));
}
