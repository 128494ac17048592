/** All that must be computed and tested before the optimised code of a SCoP may run. */
import type { BasicBlock, Use, Value } from "../ir/index.ts";
import { blockOfUse } from "../transforms/edit/ssa.ts";
import { polynomialAt } from "./algebra/intervals.ts";
import type { Symbols } from "./algebra/symbols.ts";
import type { Assumption } from "./assumptions.ts";
import { findHoists, type Hoist } from "./hoists.ts";
import type { Inspection } from "./memory/inspections.ts";
import type { Separation, Separations } from "./memory/separations.ts";
import type { Polynomial } from "./polynomial.ts";
import type { Context } from "./values/context.ts";

export interface Preconditions {
  readonly symbols: Symbols;
  /** The value of each parameter of the SCoP. */
  readonly parameters: readonly Polynomial[];
  /** In order. */
  readonly hoists: readonly Hoist[];
  readonly assumptions: readonly Assumption[];
  readonly separations: readonly Separation[];
  readonly inspections: ReadonlyMap<number, Inspection>;
  /** The invariants and bases that the statements use. */
  readonly values: readonly Value[];
  /** One for all the instructions of the extent that are known to be equal. */
  representative(value: Value): Value;
  /** For a value that another SCoP computes, a use of it. That has the merged value once the other is versioned. */
  readonly carriers: ReadonlyMap<Value, Use>;
  /** The blocks of the function's SCoPs. */
  readonly claimed: ReadonlySet<BasicBlock>;
}

/** Whether the run-time check is sure to fail when some integers have these values. */
export function failsFor({ symbols, assumptions }: Preconditions, values: ReadonlyMap<Value, bigint>): boolean {
  return assumptions.some(({ when, holds }) => {
    let isKnown = true;
    const isTrue = (constraint: Polynomial): boolean =>
      polynomialAt(symbols, constraint, (id) => {
        const definition = symbols.definition(id);
        const value = definition.kind === "invariant" ? values.get(definition.value) : undefined;
        isKnown &&= value !== undefined;
        return value ?? 0n;
      }) >= 0n;
    return when.every(isTrue) && !isTrue(holds) && isKnown;
  });
}

/** The parameters, if `numberOf` knows all the integers that they are made from. It gives NaN for others. */
export function parametersAt(
  { symbols, parameters }: Preconditions,
  numberOf: (value: Value) => number,
): number[] | undefined {
  let isKnown = true;
  const at = (id: number): bigint => {
    const definition = symbols.definition(id);
    const value = definition.kind === "invariant" ? numberOf(definition.value) : Number.NaN;
    isKnown &&= Number.isFinite(value);
    return isKnown ? BigInt(Math.trunc(value)) : 0n;
  };
  const values = parameters.map((parameter) => Number(polynomialAt(symbols, parameter, at)));
  return isKnown ? values : undefined;
}

export function preconditionsOf(
  context: Context,
  parameters: readonly Polynomial[],
  values: readonly Value[],
  overlaps: Separations,
): Preconditions {
  const { symbols, extent, invariants, claimed } = context;
  const { hoists, needed, separations } = findHoists(context, overlaps, parameters, values);
  const carriers = new Map<Value, Use>();
  for (const value of needed.values) {
    if (context.isLasting(value)) continue;
    const use = value.uses.find((candidate) => {
      const block = blockOfUse(candidate);
      return (
        block !== null && (extent.hasBlock(block) || (!claimed.has(block) && extent.dominates(block, extent.entry)))
      );
    });
    if (use !== undefined) carriers.set(value, use);
  }
  const representative = (value: Value): Value => invariants.representative(value);
  return {
    symbols,
    parameters,
    hoists,
    assumptions: context.assumptions.all,
    separations,
    inspections: context.inspections.found,
    values,
    representative,
    carriers,
    claimed,
  };
}
