/** A plan as a schedule tree. Each leaf is a statement of its own, whose dimensions are the loops around it. */

import { loopColumn, type Piece } from "../plan/piece.ts";
import { depthOf, isLockstep, isWavefrontRole, type LoopPlan, leavesOf, type Plan } from "../plan/plan.ts";
import { IntegerSet } from "../presburger/integer-set.ts";
import { PiecewiseAffine } from "../presburger/piecewise-affine.ts";
import { QuasiAffine } from "../presburger/quasi-affine.ts";
import { variableRow } from "../presburger/row.ts";
import { Space, Tuple } from "../presburger/space.ts";
import { UnionAffine } from "../presburger/union-affine.ts";
import { UnionSet } from "../presburger/unions.ts";
import { leaf, type ScheduleNode, type ScheduleTree } from "../schedule/tree/nodes.ts";
import type { Scop, ScopArray } from "../scop/model.ts";
import { accessesMemory } from "../scop/operations.ts";
import { isFreshIn, type Placement } from "./private-arrays.ts";
import { PANEL_WIDTH } from "./spans.ts";

export interface PlanTree {
  /** The tag of each band member is its loop of the plan. */
  readonly tree: ScheduleTree;
  readonly pieces: ReadonlyMap<string, Piece>;
}

/** The rows of a wavefront must share one loop, which nothing is peeled off. */
function isFront({ outside: [{ steps }] }: LoopPlan): boolean {
  return steps.length > 0 && isWavefrontRole(steps[steps.length - 1].role);
}

/**
 * Whether a value passes between the loop's statements in storage that belongs to a row, a lane, a thread or one
 * iteration. The AST must then not peel a statement of the first or last iteration off the loop: it would look in
 * another's storage.
 */
function staysWhole(loop: LoopPlan, placements: ReadonlyMap<ScopArray, Placement>, hasThreads: boolean): boolean {
  if (isFront(loop)) return true;
  const isConcurrent = hasThreads || isLockstep(loop.role);
  // Around lanes, their own loop holds the statements together.
  if (!isConcurrent && !loop.outside[0].steps.some(({ role }) => role.kind === "lanes")) return false;
  const used = leavesOf(loop).flatMap(({ statement }) => [
    ...new Set(statement.operations.filter(accessesMemory).map(({ access }) => access.array)),
  ]);
  const shared = used.filter((array, at) => array.kind === "private" && array.depth > 0 && used.indexOf(array) < at);
  if (isConcurrent) return shared.length > 0;
  return shared.flatMap((array) => placements.get(array) ?? []).some(({ buffer }) => isFreshIn(loop, buffer));
}

export function scheduleTreeOf(
  scop: Scop,
  whole: Plan,
  placements: ReadonlyMap<ScopArray, Placement>,
  hasThreads: boolean,
): PlanTree {
  const parameters = [...scop.parameters.map(({ name }) => name), PANEL_WIDTH];
  const pieces = new Map<string, Piece>();
  const sets = new Map<Piece, IntegerSet>();
  for (const piece of leavesOf(whole)) {
    let { name } = piece.statement;
    for (let part = 2; pieces.has(name); part++) name = `${piece.statement.name}_part${part}`;
    pieces.set(name, piece);
    sets.set(
      piece,
      IntegerSet.fromPolyhedra(Space.set(parameters, Tuple.of(piece.steps.length, name)), [piece.domain()]),
    );
  }
  const instances = (plan: Plan): UnionSet => new UnionSet(leavesOf(plan).flatMap((piece) => sets.get(piece) ?? []));
  const convert = (plan: Plan): ScheduleNode => {
    if (plan.kind === "leaf") return leaf;
    if (plan.kind === "sequence")
      return {
        kind: "sequence",
        children: plan.children.map((child) => ({ kind: "filter", filter: instances(child), child: convert(child) })),
      };
    const column = loopColumn(plan.outside[0], depthOf(plan));
    const values = instances(plan).members.map(({ space }) =>
      PiecewiseAffine.of(space.withTuples(space.output, Tuple.of(1)), [QuasiAffine.variable(space.variables, column)]),
    );
    const { role } = plan;
    const coincident = role.kind !== "panel" && role.parallel;
    const reduction = role.kind === "plain" && role.reduction;
    const child = convert(plan.body);
    return {
      kind: "band",
      members: [{ schedule: new UnionAffine(values), coincident, reduction, tag: plan }],
      child: staysWhole(plan, placements, hasThreads) ? { kind: "mark", name: "private values", child } : child,
    };
  };
  const known = scop.context
    .insertVariables(scop.parameters.length, 1)
    .addInequality(variableRow(parameters.length, parameters.length - 1, 1, -2));
  const context = IntegerSet.fromPolyhedra(Space.set(parameters, Tuple.of(0)), [known]);
  return {
    tree: { kind: "domain", domain: instances(whole), child: { kind: "context", context, child: convert(whole) } },
    pieces,
  };
}
