/**
 * Checks a finished plan against the dependences before any IR changes. It trusts nothing that the planner worked
 * out: it follows each dependence down the tree and looks for a pair of instances that would run in the wrong order.
 */
import type { Polyhedron } from "../presburger/polyhedron.ts";
import { combineRows, negateRow, type Row, variableRow } from "../presburger/row.ts";
import { type Demand, deadEnd, demandZero, findBreach, type Stage } from "../schedule/dependences/order.ts";
import type { Dependence } from "../scop/dependences.ts";
import type { Statement } from "../scop/model.ts";
import { dimensionOf, loopColumn, type Piece } from "./piece.ts";
import { isLockstep, type LoopPlan, type Plan } from "./plan.ts";
import { PairSpace } from "./problem.ts";

interface PlannedPiece {
  readonly piece: Piece;
  readonly loops: readonly LoopPlan[];
  /** Its place among all the leaves. */
  readonly order: number;
}

function place(plan: Plan, loops: readonly LoopPlan[], found: PlannedPiece[]): PlannedPiece[] {
  if (plan.kind === "leaf") found.push({ piece: plan.piece, loops, order: found.length });
  else if (plan.kind === "loop") place(plan.body, [...loops, plan], found);
  else for (const child of plan.children) place(child, loops, found);
  return found;
}

const FAULTS = {
  panel: "crosses the edge of a panel tile",
  packed: "ends in a packed load",
  parallel: "is carried by a parallel loop",
  reduction: "is carried by a reduction loop",
  backwards: "runs backwards",
  wave: "runs against a wave",
  unordered: "is left in the wrong order",
};

interface Fault {
  readonly kind: keyof typeof FAULTS;
  /** For a pair that no loop puts in order, the innermost that holds both ends, if any does. */
  readonly loop: LoopPlan | undefined;
}

export interface Illegality extends Fault {
  readonly dependence: Dependence;
  /** Some of its pairs, over the parameters, the variables of the source's piece, and the target's. */
  readonly pairs: Polyhedron;
  /** Over the same variables. */
  readonly counters: { readonly source: readonly Row[]; readonly target: readonly Row[] };
}

function* stagesOf(
  dependence: Dependence,
  source: PlannedPiece,
  target: PlannedPiece,
  space: PairSpace,
): Generator<Stage<Fault>> {
  const distance = (depth: number): Row => {
    const of = ({ piece }: PlannedPiece): Row => variableRow(dimensionOf(piece), loopColumn(piece, depth));
    return combineRows(1, space.targetRow(of(target)), -1, space.sourceRow(of(source)));
  };
  const shared = source.loops.filter((loop, depth) => loop === target.loops[depth]);
  for (const [depth, loop] of shared.entries()) {
    const { role } = loop;
    const row = distance(depth);
    if (role.kind === "panel") {
      const lanes = shared.findIndex((inner) => inner.role.kind === "lanes");
      const fault = { kind: "panel", loop } as const;
      yield lanes < 0 ? deadEnd(space.dimension, fault) : { demands: demandZero(distance(lanes), fault), ties: [] };
      if (target.piece.packed.some((access) => dependence.target.accesses.includes(access)))
        yield deadEnd(space.dimension, { kind: "packed", loop });
    }
    const demands: Demand<Fault>[] = role.kind === "panel" ? [] : [{ row, fault: { kind: "backwards", loop } }];
    if (role.kind !== "panel" && role.parallel)
      demands.push({ row: negateRow(row), fault: { kind: "parallel", loop } });
    else if (role.kind === "plain" && role.reduction && !dependence.isReduction)
      demands.push({ row: negateRow(row), fault: { kind: "reduction", loop } });
    if (role.kind === "tile" && role.startsWave)
      demands.push({ row: distance(depth + 1), fault: { kind: "wave", loop } });
    // Iterations in step order nothing, so a pair in two of them must also be in order in the loops inside.
    yield { demands, ties: isLockstep(role) ? [] : [row] };
  }
  if (source.order < target.order) return;
  // The jammed copies of one statement run in the order of their iterations.
  const jam = source === target ? shared.findIndex(({ role }) => role.kind === "jam") : -1;
  if (jam >= 0) yield { demands: [], ties: [distance(jam)] };
  yield deadEnd(space.dimension, { kind: "unordered", loop: shared.at(-1) });
}

/** The first dependence that the plan breaks, if it breaks any. */
export function checkPlan(plan: Plan, dependences: readonly Dependence[]): Illegality | undefined {
  const leaves = place(plan, [], []);
  const of = (statement: Statement): PlannedPiece[] => leaves.filter(({ piece }) => piece.statement === statement);
  for (const dependence of dependences)
    for (const source of of(dependence.source.statement))
      for (const target of of(dependence.target.statement)) {
        const space = new PairSpace(source.piece, target.piece, loopColumn(source.piece, 0));
        const breach = findBreach(space.dependentPairs(dependence), stagesOf(dependence, source, target, space));
        if (breach === undefined) continue;
        const counters = {
          source: source.piece.counters.map((row) => space.sourceRow(row)),
          target: target.piece.counters.map((row) => space.targetRow(row)),
        };
        return { ...breach.fault, dependence, pairs: breach.pairs, counters };
      }
  return undefined;
}

/** Says how the plan breaks a dependence, if it does. */
export function findIllegality(plan: Plan, dependences: readonly Dependence[]): string | undefined {
  const found = checkPlan(plan, dependences);
  if (found === undefined) return undefined;
  const { source, target } = found.dependence;
  return `a dependence from ${source.statement.name} to ${target.statement.name} ${FAULTS[found.kind]}`;
}
