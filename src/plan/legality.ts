/**
 * Checks a finished plan against the dependences before any IR changes. It trusts nothing that the planner worked
 * out: it follows each dependence down the tree and looks for a pair of instances that would run in the wrong order.
 */
import type { Polyhedron } from "../presburger/polyhedron.ts";
import { combineRows, type Row, variableRow } from "../presburger/row.ts";
import type { Dependence } from "../scop/dependences.ts";
import type { Statement } from "../scop/model.ts";
import { dimensionOf, loopColumn, type Piece } from "./piece.ts";
import { isLockstep, type LoopPlan, type Plan } from "./plan.ts";
import { PairSpace } from "./problem.ts";

interface Placed {
  readonly piece: Piece;
  readonly loops: readonly LoopPlan[];
  /** Its place among all the leaves. */
  readonly order: number;
}

function place(plan: Plan, loops: readonly LoopPlan[], found: Placed[]): Placed[] {
  if (plan.kind === "leaf") found.push({ piece: plan.piece, loops, order: found.length });
  else if (plan.kind === "loop") place(plan.body, [...loops, plan], found);
  else for (const child of plan.children) place(child, loops, found);
  return found;
}

function faultOf(dependence: Dependence, source: Placed, target: Placed): string | undefined {
  const space = new PairSpace(source.piece, target.piece, loopColumn(source.piece, 0));
  const distance = (depth: number): Row => {
    const of = ({ piece }: Placed): Row => variableRow(dimensionOf(piece), loopColumn(piece, depth));
    return combineRows(1, space.targetRow(of(target)), -1, space.sourceRow(of(source)));
  };
  let pairs: Polyhedron = space.dependentPairs(dependence);
  for (const [depth, loop] of source.loops.entries()) {
    if (loop !== target.loops[depth] || pairs.isEmpty()) break;
    const { role } = loop;
    if (role.kind === "panel") {
      const lanes = source.loops.findIndex((inner) => inner.role.kind === "lanes");
      if (lanes < 0 || !pairs.impliesEquality(distance(lanes))) return "crosses the edge of a window";
      if (target.piece.packed.some((access) => dependence.target.accesses.includes(access)))
        return "ends in a packed load";
    } else if (role.parallel && !pairs.impliesEquality(distance(depth))) return "is carried by a parallel loop";
    else if (
      role.kind === "plain" &&
      role.reduction &&
      !dependence.isReduction &&
      !pairs.impliesEquality(distance(depth))
    )
      return "is carried by a reduction loop";
    else if (!pairs.implies(distance(depth))) return "runs backwards";
    if (role.kind === "tile" && role.startsWave && !pairs.implies(distance(depth + 1))) return "runs against a wave";
    // Iterations in step order nothing, so a pair in two of them must also be in order in the loops inside.
    if (!isLockstep(role)) pairs = pairs.addEquality(distance(depth));
  }
  return source.order < target.order || pairs.isEmpty() ? undefined : "is left in the wrong order";
}

/** Says how the plan breaks a dependence, if it does. */
export function findIllegality(plan: Plan, dependences: readonly Dependence[]): string | undefined {
  const leaves = place(plan, [], []);
  const of = (statement: Statement): Placed[] => leaves.filter(({ piece }) => piece.statement === statement);
  for (const dependence of dependences)
    for (const source of of(dependence.source.statement))
      for (const target of of(dependence.target.statement)) {
        const fault = faultOf(dependence, source, target);
        if (fault !== undefined)
          return `a dependence from ${source.piece.statement.name} to ${target.piece.statement.name} ${fault}`;
      }
  return undefined;
}
