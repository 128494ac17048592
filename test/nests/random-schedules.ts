/** Gives each nest a user's schedule: a tree bent at random, for as long as the import takes it. */

import { planAsModelled } from "../../src/optimise/search.ts";
import type { ScheduleExchange } from "../../src/plan/given.ts";
import type { Settings } from "../../src/plan/options.ts";
import * as isl from "../../src/presburger.ts";
import type { Scop } from "../../src/scop/model.ts";
import { printScheduleFile, ScheduleFile } from "../../src/user-schedules/file.ts";
import { planOfTree } from "../../src/user-schedules/plan-of-tree.ts";
import { ScheduleError } from "../../src/user-schedules/schedule-error.ts";
import { NamedScop } from "../../src/user-schedules/sets.ts";
import { treeOfPlan } from "../../src/user-schedules/tree-of-plan.ts";
import { Random } from "./random.ts";

/** Steps for one attempt. Random floors can make sets that nobody would write. */
const BUDGET = 150_000;

function bent(random: Random, band: isl.BandNode, tree: isl.ScheduleTree): isl.ScheduleNode {
  const { members, child } = band;
  const index = () => random.between(0, members.length - 1);
  const size = () => random.pick([2, 3, 4, 4, 8, 16]);
  const [at, other] = random.shuffled([...members.keys()]);
  const changed = (change) => ({ ...band, members: members.with(at, { schedule: members[at].schedule.map(change) }) });
  const inTwo = (isFirst: (value: isl.PiecewiseAffine) => isl.IntegerSet) => {
    const first = new isl.UnionSet(members[at].schedule.members.map(isFirst));
    const filters = [first, tree.domain.universe().subtract(first)];
    return {
      kind: "sequence",
      children: filters.map((filter) => ({ kind: "filter", filter, child: structure(band) })),
    };
  };
  return random.weighted<isl.ScheduleNode>(
    [3 * Number(members.length > 1), () => isl.interchange(band, random.shuffled([...members.keys()]))],
    [2 * Number(members.length > 1), () => isl.skew(band, at, other, random.pick([1, 1, 2, -1]))],
    [members.length > 1, () => isl.splitBand(band, 1 + index())],
    [3, () => isl.tile(band, members.map(size))],
    [1, () => isl.stripMine(band, index(), size())],
    [1, () => changed((value) => value.scale(random.pick([-1, -1, 2])))],
    [1, () => changed((value) => value.addConstant(random.between(-2, 2)))],
    [2 * Number("children" in child), () => isl.distribute(band)],
    [0.5, () => inTwo((value) => value.addConstant(-3).scale(-1).nonNegativeSet())],
    [0.5, () => inTwo((value) => value.mod(2).zeroSet())],
    [
      1,
      () => {
        // As isl tiles: the tile loop is scaled, and the points count from its start.
        const edge = size();
        const starts = members[at].schedule.map((value) => value.floorDiv(edge).scale(edge));
        return { ...band, members: [{ schedule: starts }, ...changed((value) => value.mod(edge)).members] };
      },
    ],
  );
}

/** A copy, since a node may stand only once in a tree. */
function structure(node) {
  if ("children" in node) return { ...node, children: node.children.map(structure) };
  return "child" in node ? { ...node, child: structure(node.child) } : node;
}

function marked(band: isl.BandNode, name: string, at: number): isl.ScheduleNode {
  const inner = { kind: "mark", name, child: { ...band, members: band.members.slice(at) } } as const;
  return at === 0 ? inner : { ...band, members: band.members.slice(0, at), child: inner };
}

export function randomTree(random: Random, named: NamedScop, settings: Settings): isl.ScheduleTree {
  const { scop } = named;
  let tree = named.treeOver(named.asWritten());
  const attempt = (change: () => isl.ScheduleTree | undefined, mustPass = false) => {
    try {
      isl.withBudget(BUDGET, () => {
        const changed = change();
        if (changed) planOfTree(changed, named, settings);
        tree = changed ?? tree;
      });
    } catch (error) {
      const isRefusal = error instanceof ScheduleError && !mustPass;
      if (!(isRefusal || error instanceof isl.BudgetExceededError || error instanceof isl.NoScheduleError)) throw error;
    }
  };
  const somewhere = (kind: string, change) =>
    attempt(() => {
      const node = random.pick(isl.descendantsOf(tree).filter((one) => one.kind === kind));
      const replacement = node && change(node);
      return replacement ? isl.replaceNode(tree, node, replacement) : undefined;
    });
  const start = random.pick(["written", "written", "written", "scheduled", "chosen"]);
  if (start === "chosen") {
    attempt(() => treeOfPlan(planAsModelled(scop, settings), named, settings.parallel), true);
    return tree;
  }
  if (start === "scheduled") {
    const validity = named.dependences();
    attempt(() => isl.computeSchedule({ domain: tree.domain, validity, proximity: validity }), true);
  }
  if (random.chance(0.4))
    somewhere("sequence", (node) => node.children.every(({ child }) => child.kind === "band") && isl.fuse(node, 1));
  random.times(1, 4, () => somewhere("band", (band) => bent(random, band, tree)));
  const marks = [
    ...random.times(1, 2, () => random.pick(["lanes", "lanes", "lanes 2", "lanes 4", "lanes 16"])),
    ...random.times(0, 2, () => `unroll-and-jam ${random.between(2, 4)}`),
    ...random.times(0, 3, () => `pack ${random.pick(named.arrays)}`),
    ...(settings.parallel ? ["threads", "wavefront"] : []),
  ];
  for (const name of marks) somewhere("band", (band) => marked(band, name, random.between(0, band.members.length - 1)));
  return tree;
}

/** The trees go through their text, which is added to `texts`. */
export function randomSchedules(seed: number, texts: string[]): ScheduleExchange {
  const random = new Random(seed);
  const planFor = (scop: Scop, settings: Settings) => {
    if (scop.statements.length === 0) return undefined;
    const named = new NamedScop(scop);
    const text = printScheduleFile(named, randomTree(random, named, settings), []);
    texts.push(text.slice(text.indexOf("schedule:")));
    return new ScheduleFile(text, "random.yaml").planFor(scop, settings);
  };
  return {
    hasPlansFor: () => true,
    open: () => ({ hasPlans: true, has: () => true, isGivenInParts: () => false, planFor, record() {}, close() {} }),
    strays: () => [],
  };
}
