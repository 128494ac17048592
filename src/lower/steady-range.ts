/**
 * The iterations of a loop in which its guards are settled: the busy statements all run, and those at its ends do not.
 * Those are the first and last points of a wavefront, or the taps of a filter that are clamped to the border.
 */

import { countersMovedBy, lockstepOf } from "../plan/piece.ts";
import { depthOf } from "../plan/plan.ts";
import { asLinear, connective } from "../schedule/ast/expressions.ts";
import type { AstCondition, AstExpr } from "../schedule/ast/nodes.ts";
import { constantOf, isLinearIn, mentions, minus, plus, times } from "./expressions.ts";
import { blockOf, type Instance, instancesIn, type Loop, type Nest } from "./nest.ts";

/** `body` does what the loop's own does, in the iterations that are within all these bounds. */
export interface SteadyRange {
  readonly lowers: AstExpr[];
  readonly uppers: AstExpr[];
  readonly body: Nest;
}

interface CounterLimit {
  readonly side: "lower" | "upper" | "both";
  readonly value: AstExpr;
}

function boundOf(condition: AstCondition, iterator: string): CounterLimit | undefined {
  if (condition.kind !== "compare") return undefined;
  const { operator, left, right } = condition;
  const slack = operator === "<=" ? minus(right, left) : minus(left, right);
  const own = asLinear(slack).terms.find(({ term }) => mentions(term, iterator));
  const sign = Number(own?.coefficient);
  if (own === undefined || !isLinearIn(slack, iterator) || Math.abs(sign) !== 1) return undefined;
  const side = operator === "==" ? "both" : sign > 0 ? "lower" : "upper";
  return { side, value: minus(own.term, times(sign, slack)) };
}

export function runsOnceIn({ plan }: Loop, { piece }: Instance): boolean {
  return plan !== undefined && piece.steps[depthOf(plan)].trips === 1;
}

/** Whether it is the part of a statement in which a clamp has all the lanes read one place. */
export function isClamped({ piece }: Instance): boolean {
  const lanes = lockstepOf(piece, "lanes");
  const moving = lanes ? countersMovedBy(piece, lanes.column) : -1;
  const reads = piece.profile.operations.filter(
    ({ operation }) => operation.kind === "load" && operation.access.array.kind === "memory",
  );
  return Boolean(piece.statement.isPiecewise) && reads.every(({ counters }) => (counters & moving) === 0);
}

export function steadyRange(loop: Loop, isAtEnd: (instance: Instance) => boolean): SteadyRange {
  const { iterator } = loop;
  const [lowers, uppers] = [[loop.lower], [loop.upper]];
  const settled = (nest: Nest): Nest | undefined => {
    if (nest.kind === "block") return blockOf(nest.children.map(settled));
    if (nest.kind !== "if") return nest;
    const parts = nest.condition.kind === "and" ? nest.condition.operands : [nest.condition];
    const bounds = parts.map((part) => boundOf(part, iterator));
    const edge = bounds.find((bound) => bound?.side === "both") ?? bounds.find((bound) => bound !== undefined);
    if (edge !== undefined && instancesIn(nest.body).every(isAtEnd)) {
      const isLast =
        edge.side === "lower" || (edge.side === "both" && constantOf(minus(edge.value, loop.upper)) !== undefined);
      (isLast ? uppers : lowers).push(plus(edge.value, isLast ? -1 : 1));
      return nest.otherwise && settled(nest.otherwise);
    }
    const rest = parts.filter((_, at) => bounds[at] === undefined);
    if (bounds.some((bound) => bound?.side === "both") || (nest.otherwise && rest.length > 0)) return nest;
    for (const bound of bounds) if (bound) (bound.side === "lower" ? lowers : uppers).push(bound.value);
    const body = settled(nest.body);
    return body && rest.length > 0 ? { ...nest, condition: connective("and", rest), body } : body;
  };
  return { lowers, uppers, body: blockOf([settled(loop.body)]) };
}
