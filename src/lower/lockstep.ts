/**
 * Spells out register tiles. A loop that runs in step is cut into full tiles and an edge, and the loop over the
 * points of a tile sinks to the statements, where it becomes copies or lanes. Where an inner loop's bounds differ
 * between the points, the range that they share runs in step, and the ragged ends run masked or point by point.
 */

import { isWavefrontRole } from "../plan/plan.ts";
import { connective, nameExpr, substituteCondition } from "../schedule/ast/expressions.ts";
import type { AstCondition, AstExpr } from "../schedule/ast/nodes.ts";
import {
  atMost,
  type Bindings,
  bindInstance,
  bindNest,
  exprOf,
  extreme,
  extremum,
  isLinearIn,
  mentions,
  minus,
  negation,
  type Operand,
  plus,
} from "./expressions.ts";
import {
  type Branch,
  type Buffer,
  blockOf,
  descendants,
  instancesIn,
  LANE,
  LANE_IN_TILE,
  type Lanes,
  type Loop,
  mapChildren,
  mapPlaces,
  type Nest,
  ROW_IN_TILE,
  type StraightLine,
} from "./nest.ts";
import { isClamped, runsOnceIn, type SteadyRange, steadyRange } from "./steady-range.ts";

/** `size` consecutive iterations of a loop, numbered from 0 by the name `point`. */
interface Points {
  readonly point: string;
  readonly size: number;
  /** Undefined for jammed copies. */
  readonly lanes: Lanes | undefined;
  readonly mayMask: boolean;
  readonly isWavefront: boolean;
}

function isWavefront({ plan }: Loop): boolean {
  return plan !== undefined && isWavefrontRole(plan.role);
}

function at({ point }: Points, value: Operand): Bindings {
  return new Map([[point, exprOf(value)]]);
}

function pointByPoint(nest: Nest, points: Points): Nest {
  const iterator = `${points.point}_alone`;
  const body = bindNest(nest, at(points, nameExpr(iterator)));
  return {
    kind: "loop",
    iterator,
    lower: exprOf(0),
    upper: exprOf(points.size - 1),
    step: exprOf(1),
    body,
    plan: undefined,
    part: "edge",
  };
}

function masked(points: Points, conditions: readonly AstCondition[]): Points {
  const { lanes } = points;
  return { ...points, lanes: lanes && { ...lanes, active: [...lanes.active, ...conditions] } };
}

function isMasked({ lanes }: Points): boolean {
  return lanes !== undefined && lanes.edge.length + lanes.active.length > 0;
}

function sinkIntoStraightLine(run: StraightLine, points: Points): StraightLine {
  if (points.lanes) return { ...run, lanes: points.lanes };
  const rows = Array.from({ length: points.size }, (_, row) => at(points, row));
  return {
    kind: "straight",
    instances: rows.flatMap((row) => run.instances.map((instance) => bindInstance(instance, row))),
  };
}

/** A condition that holds when this one does at every point, if its two ends decide that. */
function atAllPoints(condition: AstCondition, points: Points): AstCondition | undefined {
  const parts = condition.kind === "and" ? condition.operands : [condition];
  const { point } = points;
  const isConvex = (part: AstCondition): boolean =>
    !mentions(part, point) ||
    (part.kind === "compare" && part.operator !== "==" && isLinearIn(minus(part.left, part.right), point));
  if (!parts.every(isConvex)) return undefined;
  return connective(
    "and",
    [0, points.size - 1].map((offset) => substituteCondition(condition, at(points, offset))),
  );
}

/** A cheap condition that holds when this one does at any point, if it has a part that its two ends decide. */
function atSomePoint(condition: AstCondition, points: Points): AstCondition | undefined {
  const tests = (condition.kind === "and" ? condition.operands : [condition]).flatMap((part) => {
    if (!mentions(part, points.point)) return [part];
    if (part.kind !== "compare" || part.operator === "==") return [];
    const slack = part.operator === "<=" ? minus(part.right, part.left) : minus(part.left, part.right);
    return [atMost(0, extreme("max", slack, points.point, exprOf(0), exprOf(points.size - 1)))];
  });
  return tests.length > 0 ? connective("and", tests) : undefined;
}

function sinkIntoBranch(branch: Branch, points: Points): Nest {
  const { condition, body, otherwise } = branch;
  if (!mentions(condition, points.point)) return mapChildren(branch, (child) => sink(child, points));
  if (otherwise !== undefined) {
    const arms: Branch[] = [
      { ...branch, otherwise: undefined },
      { kind: "if", condition: negation(condition), body: otherwise, otherwise: undefined },
    ];
    return blockOf(arms.map((arm) => sinkIntoBranch(arm, points)));
  }
  const some = points.mayMask ? sink(body, masked(points, [condition])) : pointByPoint(branch, points);
  const somewhere = atSomePoint(condition, points);
  const ragged: Nest = somewhere ? { kind: "if", condition: somewhere, body: some, otherwise: undefined } : some;
  const everywhere = isMasked(points) ? undefined : atAllPoints(condition, points);
  return everywhere ? { kind: "if", condition: everywhere, body: sink(body, points), otherwise: ragged } : ragged;
}

/** Conditions of which one must hold for the code to do anything, if it has such. */
function triggersOf(nest: Nest): AstCondition[] | undefined {
  if (nest.kind === "if") {
    const others = nest.otherwise ? triggersOf(nest.otherwise) : [];
    return others && [nest.condition, ...others];
  }
  const parts = nest.kind === "block" ? nest.children.map(triggersOf) : [undefined];
  return parts.includes(undefined) ? undefined : parts.flatMap((part) => part ?? []);
}

/** A tile that none of a loop's statements reach, as when they are for a few rows only, asks once and not each time round. */
function unlessIdle(loop: Loop): Nest {
  const triggers = triggersOf(loop.body);
  if (!triggers?.length || triggers.some((trigger) => mentions(trigger, loop.iterator))) return loop;
  return { kind: "if", condition: connective("or", triggers), body: loop, otherwise: undefined };
}

function steadyPart(loop: Loop, { isWavefront, lanes, mayMask }: Points): SteadyRange {
  const { lower, upper, body } = loop;
  if (isWavefront) return steadyRange(loop, (instance) => runsOnceIn(loop, instance));
  // Without masks, a guard in the loop would take the lanes one by one, which keeps their sums out of registers.
  const isInnermost = (): boolean => descendants(body).every(({ kind }) => kind !== "loop");
  if (lanes && !mayMask && instancesIn(body).some(isClamped) && isInnermost()) return steadyRange(loop, isClamped);
  return { lowers: [lower], uppers: [upper], body };
}

function sinkIntoLoop(loop: Loop, points: Points): Nest {
  const { point } = points;
  const { lower, upper, body } = loop;
  const steady = steadyPart(loop, points);
  const [raggedStart, raggedEnd] = [steady.lowers, steady.uppers].map(
    (bounds) => bounds.length > 1 || mentions(bounds[0], point),
  );
  if (!raggedStart && !raggedEnd) return unlessIdle({ ...loop, body: sink(body, points) });
  const bound = (kind: "min" | "max", expr: AstExpr): AstExpr =>
    extreme(kind, expr, point, exprOf(0), exprOf(points.size - 1));
  const ragged = (from: AstExpr, to: AstExpr): Nest => {
    const part: Loop = { ...loop, lower: from, upper: to, part: "edge" };
    if (!points.mayMask) {
      // Away from the borders no point has such an end, and a short inner loop cannot afford to ask each.
      const condition = atMost(bound("min", from), bound("max", to));
      return { kind: "if", condition, body: pointByPoint(part, points), otherwise: undefined };
    }
    const counter = nameExpr(loop.iterator);
    const starts = (lower.kind === "max" ? lower.operands : [lower]).map((start) => atMost(start, counter));
    const ends = (upper.kind === "min" ? upper.operands : [upper]).map((end) => atMost(counter, end));
    const conditions = [...starts, ...ends].filter((condition) => mentions(condition, point));
    return {
      ...part,
      lower: bound("min", from),
      upper: bound("max", to),
      body: sink(body, masked(points, conditions)),
    };
  };
  if (isMasked(points)) return ragged(lower, upper);
  const [first, last] = [
    bound("max", extremum("max", ...steady.lowers)),
    bound("min", extremum("min", ...steady.uppers)),
  ];
  return blockOf([
    raggedStart ? ragged(lower, extremum("min", upper, minus(first, 1))) : undefined,
    { ...loop, lower: first, upper: last, body: sink(steady.body, points) },
    raggedEnd ? ragged(extremum("max", first, plus(last, 1)), upper) : undefined,
  ]);
}

function sink(nest: Nest, points: Points): Nest {
  switch (nest.kind) {
    case "straight":
      return sinkIntoStraightLine(nest, points);
    case "block":
      return mapChildren(nest, (child) => sink(child, points));
    case "if":
      return sinkIntoBranch(nest, points);
    case "loop":
      return sinkIntoLoop(nest, points);
  }
}

/** Each shape of tile gets buffers of its own, so that every buffer is used at one width and can go into registers. */
function withOwnBuffers(whole: Nest, width: number): Nest {
  const copies = new Map<Buffer, Buffer>();
  const own = (buffer: Buffer): Buffer => {
    if (!buffer.isTileLocal) return buffer;
    const copy = copies.get(buffer) ?? { ...buffer, extents: buffer.extents.with(-1, exprOf(width)) };
    copies.set(buffer, copy);
    return copy;
  };
  return mapPlaces(whole, ({ buffer, index }) => ({ buffer: own(buffer), index }));
}

/** The body of the loop for `size` iterations from its counter on, as copies. */
export function jammed(loop: Loop, size: number): Nest {
  const { iterator, body } = loop;
  const point = `${iterator}_row`;
  const values = new Map([
    [iterator, plus(nameExpr(iterator), nameExpr(point))],
    [ROW_IN_TILE, nameExpr(point)],
  ]);
  return sink(bindNest(body, values), {
    point,
    size,
    lanes: undefined,
    mayMask: false,
    isWavefront: isWavefront(loop),
  });
}

/** The body of the loop for the iterations from `start` on, as lanes. `others` are bound along with its counter. */
export function inLanes(
  loop: Loop,
  start: AstExpr,
  lanes: Lanes,
  mayMask: boolean,
  others: readonly [string, AstExpr][] = [],
): Nest {
  const values = new Map([[loop.iterator, plus(start, nameExpr(LANE))], ...others]);
  const points = { point: LANE, size: lanes.width, lanes, mayMask, isWavefront: isWavefront(loop) };
  return sink(bindNest(loop.body, values), points);
}

/** The same for the loop that the plan gives lanes to. Only its lanes are those of the register tile. */
export function vectorised(loop: Loop, start: AstExpr, lanes: Lanes, mayMask: boolean): Nest {
  return withOwnBuffers(inLanes(loop, start, lanes, mayMask, [[LANE_IN_TILE, nameExpr(LANE)]]), lanes.width);
}

/** The body of a jammed or vector loop for one iteration on its own. */
export function alone(loop: Loop, kind: "jam" | "lanes"): Nest {
  const body = bindNest(loop.body, new Map([[kind === "jam" ? ROW_IN_TILE : LANE_IN_TILE, exprOf(0)]]));
  return kind === "jam" ? body : withOwnBuffers(body, 1);
}
