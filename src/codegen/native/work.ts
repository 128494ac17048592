/** A run-time estimate of how long a nest takes. */
import { constInt, i64, type Value } from "../../ir/index.ts";
import { floorDiv, minus, plus } from "../../lower/expressions.ts";
import { childrenOf, type Nest } from "../../lower/nest.ts";
import type { Emitter } from "../../vector/emitter.ts";

/** The operations that a nest does, up to `cap`. The middle iteration of each loop stands for all of them. */
export function estimateWork(emitter: Emitter, nest: Nest, cap: number): Value {
  const { builder, indices } = emitter;
  const capped = (value: Value): Value => indices.extremum("min", value, constInt(i64, cap));
  if (nest.kind === "straight")
    return capped(
      constInt(
        i64,
        nest.instances.reduce((sum, { piece }) => sum + piece.statement.operations.length, 0),
      ),
    );
  if (nest.kind !== "loop")
    return childrenOf(nest)
      .map((child) => estimateWork(emitter, child, cap))
      .reduce(
        (a, b) => (nest.kind === "if" ? indices.extremum("max", a, b) : capped(builder.add(a, b))),
        constInt(i64, 0),
      );
  const { iterator, lower, upper, step, body } = nest;
  const span = indices.extremum("max", indices.value(plus(minus(upper, lower), step)), constInt(i64, 0));
  const trips = capped(builder.udiv(span, indices.value(step)));
  const middle = indices.value(floorDiv(plus(lower, upper), 2));
  const each = indices.assuming(iterator, middle, () => estimateWork(emitter, body, cap));
  return capped(builder.mul(trips, each));
}
