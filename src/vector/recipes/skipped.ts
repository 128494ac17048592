/** A branch around a loop whose statements all wait on a condition on data: the source skips it, so we must too. */
import { constBool, i1, type Value } from "../../ir/index.ts";
import { atMost, fixedIn, negation } from "../../lower/expressions.ts";
import { childrenOf, type Loop, type Nest, type StraightLine } from "../../lower/nest.ts";
import type { Skipping } from "../../plan/skipping.ts";
import { connective } from "../../schedule/ast/expressions.ts";
import type { AstCondition } from "../../schedule/ast/nodes.ts";
import type { Operation } from "../../scop/model.ts";
import type { Emitter } from "../emitter.ts";
import { type LoopContext, StraightLineEmitter } from "../straight-line.ts";

/** Code in the loop that runs when `conditions` hold, and a guard for each of its instances. */
export interface Waiting {
  readonly conditions: readonly AstCondition[];
  readonly line: StraightLine;
  readonly guards: readonly Operation[];
}

/**
 * All the code in the loop, if each instance has a guard that can be tested before it. That test makes the guard's
 * loads, so it must be known beforehand that the instance runs at all.
 */
export function findWaiting(loop: Loop, skipping: Skipping): Waiting[] | undefined {
  const isFixed = fixedIn(loop);
  const found: Waiting[] = [];
  const visit = (nest: Nest, conditions: readonly AstCondition[]): boolean => {
    if (!conditions.every(isFixed)) return false;
    if (nest.kind === "straight") {
      const guards = nest.instances.flatMap(({ piece }) => skipping.guards.get(piece.statement) ?? []);
      found.push({ conditions, line: nest, guards });
      return guards.length === nest.instances.length && !nest.lanes?.active.length;
    }
    const own = nest.kind === "loop" ? [atMost(nest.lower, nest.upper)] : nest.kind === "if" ? [nest.condition] : [];
    return childrenOf(nest).every((child, at) => visit(child, [...conditions, ...(at > 0 ? own.map(negation) : own)]));
  };
  return visit(loop.body, []) ? found : undefined;
}

/** Whether any of the code has work to do. */
export function anyIsWanted(emitter: Emitter, context: LoopContext, waiting: readonly Waiting[]): Value {
  const { builder, indices } = emitter;
  const either = (values: readonly Value[]): Value =>
    values.length > 0 ? values.reduce((a, b) => builder.or(a, b)) : constBool(false);
  const isWanted = ({ line, guards }: Waiting): Value => {
    const code = new StraightLineEmitter(emitter, context, line.lanes);
    return either([...new Set(line.instances.map((instance, at) => code.holdsAnywhere(instance, guards[at])))]);
  };
  return either(
    waiting.map((part) => {
      const runs = part.conditions.length > 0 ? indices.condition(connective("and", part.conditions)) : undefined;
      return emitter.guarded(runs, i1, () => isWanted(part));
    }),
  );
}
