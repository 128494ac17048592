/**
 * Chooses the loops that threads share: the outermost parallel one with enough work, or else a wavefront of tiles.
 * Every instance does what it did on one thread, so the bits do not depend on the number of threads.
 */

import { depthOf, instancesFrom, type LoopPlan, leavesOf } from "../plan/plan.ts";
import { connective, nameExpr } from "../schedule/ast/expressions.ts";
import type { AstExpr } from "../schedule/ast/nodes.ts";
import { atMost, bindNest, constantOf, extreme, extremum, minus, plus } from "./expressions.ts";
import { buffersIn, type Loop, mapChildren, type Nest, straightLinesOf } from "./nest.ts";

/** Instances that take about as long as waking the threads does, several times over. */
const LEAST_SHARED_WORK = 20_000;
const LEAST_SHARED_TRIPS = 4;

export function isWorthSharing(plan: LoopPlan): boolean {
  if (plan.threads !== undefined) return plan.threads;
  const depth = depthOf(plan);
  return leavesOf(plan).some(
    (piece) => piece.steps[depth].trips >= LEAST_SHARED_TRIPS - 1 && instancesFrom(piece, depth) >= LEAST_SHARED_WORK,
  );
}

/** Each thread has its own `errno`. */
function setsErrno(nest: Nest): boolean {
  return straightLinesOf(nest).some(({ instances }) =>
    instances.some(({ piece }) =>
      piece.statement.operations.some(
        (step) => step.kind === "compute" && step.instruction.opcode === "call" && !step.speculatable,
      ),
    ),
  );
}

/** The tiles of two commuting loops whose coordinates have the same sum do not depend on each other. */
function wavefront(outer: Loop, depth: number): Nest | undefined {
  const inner = outer.body;
  if (inner.kind !== "loop" || inner.plan === undefined || depthOf(inner.plan) !== depth + 1) return undefined;
  if (
    [outer, inner].some(({ step }) => constantOf(step) !== 1) ||
    buffersIn(inner).some(({ scope }) => scope === depth + 1)
  )
    return undefined;
  const [row, wave] = [nameExpr(outer.iterator), `${outer.iterator}_wave`];
  const column = minus(nameExpr(wave), row);
  const condition = connective("and", [atMost(inner.lower, column), atMost(column, inner.upper)]);
  const tile: Nest = {
    kind: "if",
    condition,
    body: bindNest(inner.body, new Map([[inner.iterator, column]])),
    otherwise: undefined,
  };
  const overRows = (kind: "min" | "max", expr: AstExpr): AstExpr =>
    extreme(kind, expr, outer.iterator, outer.lower, outer.upper);
  // Only the rows that the wave crosses are shared out, or one thread would get all that have a tile.
  const lower = extremum("max", outer.lower, minus(nameExpr(wave), overRows("max", inner.upper)));
  const upper = extremum("min", outer.upper, minus(nameExpr(wave), overRows("min", inner.lower)));
  return {
    ...outer,
    iterator: wave,
    lower: overRows("min", plus(row, inner.lower)),
    upper: overRows("max", plus(row, inner.upper)),
    plan: undefined,
    body: { ...outer, lower, upper, plan: undefined, body: tile, threadedAt: depth },
  };
}

export function withThreads(nest: Nest): Nest {
  if (nest.kind === "loop" && nest.plan !== undefined && isWorthSharing(nest.plan) && !setsErrno(nest)) {
    const { role } = nest.plan;
    const depth = depthOf(nest.plan);
    if (role.kind !== "panel" && role.parallel) return { ...nest, threadedAt: depth };
    const wave = role.kind === "tile" && role.startsWave ? wavefront(nest, depth) : undefined;
    if (wave !== undefined) return wave;
  }
  return mapChildren(nest, withThreads);
}
