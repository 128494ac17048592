/** The loops of a run-time check that find the least and the greatest of the values that a SCoP looks up. */
import { constInt, i8, i64, type Value } from "../../ir/index.ts";
import type { LoopBounds } from "../../scop/algebra/bounds.ts";
import { integerRange } from "../../scop/algebra/intervals.ts";
import { magnitude } from "../../scop/algebra/terms.ts";
import { asConstant, type Polynomial, stride } from "../../scop/polynomial.ts";
import type { Inputs } from "./inputs.ts";

/** With nothing to look at, the least is this and the greatest its negation, which passes any test of a range. */
const NOTHING_SEEN = 1n << 28n;

export function inspect(inputs: Inputs, id: number): readonly Value[] {
  const { flow, arithmetic } = inputs;
  const { builder } = flow;
  const { symbols, inspections } = inputs.scop.preconditions;
  const [definition, inspection] = [symbols.definition(id), inspections.get(id)];
  if (definition.kind !== "data" || inspection === undefined) throw new Error("there is no plan for this inspection");
  const { nests, slice, inductions } = inspection;

  // What is invariant is computed before the loops, so that it is at hand after them too.
  for (const part of [
    ...[...inductions.values()].map(({ value }) => value),
    ...nests.flatMap(({ levels }) => levels.flatMap(({ constraints }) => constraints)),
  ])
    inputs.polynomial(symbols.separate(part).fixed);
  const values = new Map<Value, Value>();
  for (const operand of slice.flatMap(({ operands }) => operands))
    if (!inductions.has(operand) && !slice.some((own) => own === operand)) values.set(operand, inputs.value(operand));
  for (const { root } of inductions.values()) if (root !== undefined) values.set(root, inputs.value(root));
  const entered = nests.map(({ when }) => inputs.holds(when));
  flow.settle();

  const counters = new Map<number, Value>();
  /** Leaves out the terms of counters that have no value yet. */
  const affine = (polynomial: Polynomial): Value => {
    const { moving, fixed } = symbols.separate(polynomial);
    return moving.reduce((sum: Value, { coefficient, variables }) => {
      const counter = counters.get(variables[0]);
      return counter === undefined ? sum : builder.add(sum, builder.mul(counter, constInt(i64, coefficient)));
    }, inputs.polynomial(fixed).value);
  };
  const look = ([least, greatest]: readonly Value[]): readonly Value[] => {
    for (const [phi, { root, value }] of inductions) {
      const [start, offset] = [root && values.get(root), affine(value)];
      values.set(phi, start === undefined ? builder.sextOrTrunc(offset, phi.type) : builder.gep(i8, start, [offset]));
    }
    for (const instruction of slice)
      values.set(
        instruction,
        inputs.copy(
          instruction,
          instruction.operands.map((operand) => values.get(operand) ?? operand),
        ),
      );
    const found = builder.freeze(values.get(definition.value) ?? definition.value);
    const wide = definition.signed ? builder.sextOrTrunc(found, i64) : builder.zextOrTrunc(found, i64);
    return [flow.least(least, wide), flow.greatest(greatest, wide)];
  };
  const run = (levels: LoopBounds["levels"], state: readonly Value[]): readonly Value[] => {
    if (levels.length === 0) return look(state);
    const [{ counter, constraints }, ...inner] = levels;
    const rooms = (sign: bigint): Value =>
      constraints
        .map((constraint) => ({ constraint, slope: asConstant(stride(constraint, counter)) ?? 0n }))
        .filter(({ slope }) => slope * sign > 0n)
        .map(
          ({ constraint, slope }) =>
            arithmetic.divide(
              "quotient",
              { value: affine(constraint), ...integerRange(64, true) },
              arithmetic.constant(magnitude(slope)),
            ).value,
        )
        .reduce((a, b) => flow.least(a, b));
    const results = flow.loop(
      builder.neg(rooms(1n)),
      builder.add(rooms(-1n), constInt(i64, 1)),
      state,
      (index, carried) => {
        counters.set(counter, index);
        return run(inner, carried);
      },
    );
    counters.delete(counter);
    return results;
  };
  const initial: readonly Value[] = [constInt(i64, NOTHING_SEEN), constInt(i64, -NOTHING_SEEN)];
  return nests.reduce((state, { levels }, at) => flow.when(entered[at], state, () => run(levels, state)), initial);
}
