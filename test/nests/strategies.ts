/** Names what a plan does, from its loops alone. */

import { descendants, instancesIn, isThreaded, straightLinesOf } from "../../src/lower/nest.ts";
import type { Optimised } from "../../src/optimise/optimise.ts";
import { isWavefrontRole, type LoopPlan, leavesOf, type Plan } from "../../src/plan/plan.ts";
import { withSumsInPlace } from "../../src/rewrite/contract.ts";
import { withNarrowIntegers } from "../../src/rewrite/narrow.ts";
import { withWindowsSliding } from "../../src/rewrite/slide-windows.ts";
import type { Scop } from "../../src/scop/model.ts";

function loopsOf(plan: Plan): LoopPlan[] {
  if (plan.kind === "leaf") return [];
  return plan.kind === "loop" ? [plan, ...loopsOf(plan.body)] : plan.children.flatMap(loopsOf);
}

const depthOf = ({ statements }: Scop) => statements.reduce((sum, { loops }) => sum + loops.length, 0);

const isSplit = (pieces) => new Set(pieces.map(({ statement }) => statement)).size < pieces.length;

function strategyOf(loop: LoopPlan): string | undefined {
  const { role, body } = loop;
  if (role.kind === "panel") return "panel tiles";
  if (role.kind === "jam" || role.kind === "lanes") return role.parallel ? role.kind : `wavefront ${role.kind}`;
  if (role.kind === "plain") return role.reduction ? "reduction" : role.speculated ? "speculation" : undefined;
  const roles = leavesOf(loop)[0].steps.map((step) => step.role);
  if (roles.some((other) => other.kind === "tile" && other.startsWave)) return "time tiles";
  if (isSplit(leavesOf(loop)) && !role.parallel) return "triangular blocks";
  if (body.kind === "sequence") return "row blocks";
  return role.parallel ? "cache tiles" : "streaming blocks";
}

export function strategiesOf(
  { plan, program, scop, vectorised, others, prospect }: Optimised,
  written: Scop,
): string[] {
  const loops = loopsOf(plan);
  const lanes = straightLinesOf(program.nest).flatMap((run) => run.lanes ?? []);
  const named = loops.flatMap((loop) => strategyOf(loop) ?? []);
  const isInBlocks = scop.statements.some((statement) => statement.loops.some(({ isArranged }) => isArranged));
  const facts = {
    panels: program.panels.some(({ buffers }) => buffers.length > 0),
    "reduction tiles": program.panels.some(({ reductionTile }) => reductionTile !== undefined),
    "row panels": instancesIn(program.nest).some(({ standIns }) => standIns !== undefined),
    "pivot blocks": isInBlocks,
    "sliding windows": withWindowsSliding(written) !== written,
    straightened: scop.statements.some(({ isPiecewise }) => isPiecewise),
    "turned reductions": scop.statements.some(({ loops }) =>
      loops.some(({ loop }, at) => at > 0 && loop && loop.depth < (loops[at - 1].loop?.depth ?? 0)),
    ),
    "own accumulators": scop.arrays.some(({ name }) => name.endsWith("_partial")),
    "accumulators apart": prospect === undefined && scop.arrays.some(({ name }) => /_handed\d+$/.test(name)),
    "owner computes": scop.statements.some(({ loops }) => loops.some(({ name }) => /_(plus|minus)_/.test(name))),
    "wavefront in step": straightLinesOf(program.nest).some(
      ({ lanes, instances }) =>
        (lanes || instances.length > 3) &&
        instances.some(({ piece }) => piece.steps.some(({ role }) => isWavefrontRole(role))),
    ),
    "flat loops": written.statements.some(({ loops }) => new Set(loops.map(({ loop }) => loop)).size < loops.length),
    "masked edges": lanes.some(({ edge }) => edge.length > 0),
    "ragged lanes": lanes.some(({ active }) => active.length > 0),
    "split at a point": isSplit(leavesOf(plan)) && !named.includes("triangular blocks"),
    privatisation:
      !isInBlocks && scop.arrays.some((array) => array.kind === "private" && array.extents.includes(undefined)),
    reloads: scop.arrays.some((array) => array.kind === "private" && array.staysInMemory),
    timestamps: scop.statements.some(({ operations }) =>
      operations.some((step) => "timestamp" in step && step.timestamp),
    ),
    "hand tiles undone": depthOf(scop) < depthOf(written),
    "heavy work apart": !isInBlocks && scop.statements.length > written.statements.length,
    irregular: prospect !== undefined,
    "skipped loops": [...vectorised.loops.values()].some(({ waiting }) => waiting !== undefined),
    "assumed guards": [...vectorised.loops.values()].some(({ assumed }) => assumed !== undefined),
    "two heights": descendants(program.nest).some(
      (nest) =>
        nest.kind === "block" &&
        nest.children.filter((loop) => loop.kind === "loop" && loop.part === "tile" && !loop.plan).length > 1,
    ),
    "prefetched rows": [...vectorised.loops.values()].some(({ stream }) => stream?.leadingRows.length),
    "sums in place": withSumsInPlace(written) !== written,
    "narrow integers": withNarrowIntegers(written) !== written,
    "further plans": others.length > 0,
    threads: descendants(program.nest).some(isThreaded),
  };
  return [...new Set([...named, ...Object.keys(facts).filter((name) => facts[name])])];
}
