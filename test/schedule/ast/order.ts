/** What a schedule tree means, by evaluating it at single instances. Shares no code with AST generation. */
import { toInt } from "../../../src/presburger/int.ts";
import type { Space } from "../../../src/presburger/space.ts";
import type { UnionAffine } from "../../../src/presburger/union-affine.ts";
import type { ScheduleNode } from "../../../src/schedule/tree/nodes.ts";
import { type Instance, spell } from "./interpret.ts";

export type Parameters = Record<string, bigint>;

function pointOf(space: Space, parameters: Parameters, { counters }: Instance) {
  return [...space.parameters.map((name) => parameters[name]), ...counters].map(toInt);
}

function isOf(tuple: Space["input"], { statement, counters }: Instance) {
  return (tuple.name ?? "") === statement && tuple.size === counters.length;
}

function apply(schedule: UnionAffine, parameters: Parameters, instance: Instance): Instance {
  for (const member of schedule.members.filter(({ space }) => isOf(space.input, instance))) {
    const values = member.evaluate(pointOf(member.space, parameters, instance));
    if (values) return { statement: member.space.output.name ?? "", counters: values.map(BigInt) };
  }
  throw new Error(`${schedule} has no value at ${spell(instance)}`);
}

/** The instance as `node` sees it: contracted by the expansions below. */
function seenAt(node: ScheduleNode, parameters: Parameters, instance: Instance): Instance {
  if (!("child" in node)) return instance;
  const below = seenAt(node.child, parameters, instance);
  return node.kind === "expansion" ? apply(node.contraction, parameters, below) : below;
}

/** Throws unless `keys` never decrease along the trace. Returns the runs of equal keys. */
function runsOf(trace: Instance[], keyOf: (instance: Instance) => bigint[]) {
  const runs: Instance[][] = [];
  let previous: bigint[] | undefined;
  for (const instance of trace) {
    const key = keyOf(instance);
    const at = previous?.findIndex((value, i) => value !== key[i]);
    if (previous && at !== undefined && at >= 0 && key[at] < previous[at]) {
      throw new Error(`${spell(instance)} runs too late: [${key}] after [${previous}]`);
    }
    if (at === -1) runs[runs.length - 1].push(instance);
    else runs.push([instance]);
    previous = key;
  }
  return runs;
}

/** Throws unless the tree under `node` allows this order. */
export function checkOrder(node: ScheduleNode, parameters: Parameters, trace: Instance[]) {
  if (trace.length < 2) return;
  if (node.kind === "leaf") {
    for (const statement of new Set(trace.map((instance) => instance.statement))) {
      runsOf(
        trace.filter((instance) => instance.statement === statement),
        ({ counters }) => counters,
      );
    }
  } else if (node.kind === "band") {
    const values = (instance: Instance) =>
      node.members.map(({ schedule }) => apply(schedule, parameters, seenAt(node, parameters, instance)).counters[0]);
    for (const run of runsOf(trace, values)) checkOrder(node.child, parameters, run);
  } else if ("children" in node) {
    const branch = (instance: Instance) =>
      node.children.findIndex(({ filter }) =>
        filter.members.some(
          (set) => isOf(set.tuple, instance) && set.contains(pointOf(set.space, parameters, instance)),
        ),
      );
    const runs =
      node.kind === "sequence"
        ? runsOf(trace, (instance) => [BigInt(branch(instance))])
        : node.children.map((_, i) => trace.filter((instance) => branch(instance) === i));
    for (const run of runs) if (run.length > 0) checkOrder(node.children[branch(run[0])], parameters, run);
  } else checkOrder(node.child, parameters, trace);
}
