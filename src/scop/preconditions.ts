/** All that must be computed and tested before the optimised code of a SCoP may run. */
import type { BasicBlock, Instruction, Use, Value } from "../ir/index.ts";
import { blockOfUse } from "../transforms/edit/ssa.ts";
import { without } from "./algebra/sets.ts";
import type { Symbols, Union } from "./algebra/symbols.ts";
import type { Assumption } from "./assumptions.ts";
import type { Inspection } from "./memory/inspections.ts";
import type { ExposedLoad, Separation } from "./memory/separations.ts";
import { constant, type Polynomial } from "./polynomial.ts";
import { Rejection } from "./reasons.ts";
import type { Context } from "./values/context.ts";

/** A load or a division that is done in advance, but only where the original would do it. */
export interface Hoist {
  readonly instruction: Instruction;
  readonly when: Union;
  readonly position: number;
  /** What must be apart first, since otherwise its operands or `when` may come from loads that are out of date. */
  readonly after: readonly Separation[];
}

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

export function polynomialsOf({ written, other }: Separation): Polynomial[] {
  return [written, other].flatMap(({ low, high, rows }) => [low, high, ...(rows ? [rows.start, rows.count] : [])]);
}

export function inspects(symbols: Symbols, polynomials: readonly Polynomial[]): boolean {
  return symbols.closure(...polynomials).some((id) => symbols.definition(id).kind === "inspected");
}

/** Whether it is tested without a loop that loads. */
export function isLoadFree(symbols: Symbols, separation: Separation): boolean {
  return !separation.written.rows && !separation.other.rows && !inspects(symbols, polynomialsOf(separation));
}

/** Finds the IR values that polynomials and other values are computed from. */
export class Sources {
  readonly values: Set<Value> = new Set();
  private readonly seen = new Set<number>();

  constructor(
    private readonly symbols: Symbols,
    private readonly inspections: ReadonlyMap<number, Inspection>,
    private readonly isInside: (value: Value) => value is Instruction,
  ) {}

  addValue(value: Value): this {
    const pending = [value];
    for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
      if (!this.values.has(next) && this.isInside(next)) pending.push(...next.operands);
      this.values.add(next);
    }
    return this;
  }

  add(...polynomials: readonly Polynomial[]): this {
    for (const id of this.symbols.closure(...polynomials)) {
      if (this.seen.has(id)) continue;
      this.seen.add(id);
      const definition = this.symbols.definition(id);
      if (definition.kind === "invariant") this.addValue(definition.value);
      if (definition.kind === "distance") this.addValue(definition.from).addValue(definition.to);
      const inspection = definition.kind === "inspected" ? this.inspections.get(definition.of) : undefined;
      if (inspection === undefined) continue;
      const { nests, slice, inductions } = inspection;
      this.add(
        ...inductions.values(),
        ...nests.flatMap(({ when, levels }) => [...when, ...levels.flatMap(({ constraints }) => constraints)]),
      );
      for (const operand of slice.flatMap(({ operands }) => operands))
        if (!inductions.has(operand) && !slice.some((own) => own === operand)) this.addValue(operand);
    }
    return this;
  }
}

class HoistFinder {
  private readonly hoists = new Map<string, Hoist>();

  constructor(
    private readonly context: Context,
    private readonly separations: readonly Separation[],
  ) {}

  sources(): Sources {
    const { symbols, inspections, extent } = this.context;
    return new Sources(symbols, inspections.found, (value) => extent.contains(value));
  }

  /** What one hoist assumes may need another, so `needed` grows on the way. */
  find(needed: Sources): Hoist[] {
    const { invariants, extent, symbols, assumptions } = this.context;
    const addAssumed = (): Sources => needed.add(...assumptions.all.flatMap(({ when, holds }) => [...when, holds]));
    for (const value of addAssumed().values) {
      if (!extent.contains(value) || invariants.isHarmless(value)) continue;
      const instruction = invariants.copiesOf(value)[0];
      for (const copy of invariants.copiesOf(value).filter(invariants.has)) {
        const point = invariants.hoistingPoint(copy);
        if (point === undefined) throw new Rejection("conditional-load", copy);
        const key = `${symbols.idOf(instruction)} ${symbols.idOf(point)}`;
        if (this.hoists.has(key)) continue;
        const when = this.whenRun(point);
        const after = this.guardsOf(copy, when, point);
        this.hoists.set(key, { instruction: copy, when, position: extent.position(point), after });
        needed.add(...after.flatMap(polynomialsOf));
        needed.addValue(copy).add(...when.flat());
        addAssumed();
      }
    }
    const hoists = [...this.hoists.values()].sort(
      (a, b) => a.position - b.position || extent.position(a.instruction) - extent.position(b.instruction),
    );
    return this.withFinalGuards(hoists);
  }

  /** Whether a load is among what an instruction's operands, or some conditions, are computed from. */
  private feeds(instruction: Instruction, when: Union): (exposed: ExposedLoad) => boolean {
    const { invariants } = this.context;
    const sources = this.sources().add(...when.flat());
    for (const operand of instruction.operands) sources.addValue(operand);
    const used = new Set([...sources.values].map((value) => invariants.representative(value)));
    return ({ load }) => used.has(invariants.representative(load));
  }

  private guardsOf(instruction: Instruction, when: Union, point: Instruction): Separation[] {
    const { extent } = this.context;
    const last = Math.max(extent.position(point), extent.position(instruction));
    return this.separations
      .flatMap(({ exposed }) => exposed)
      .filter(this.feeds(instruction, when))
      .filter(({ load }) => extent.position(load) < last)
      .flatMap((exposed) => exposed.fromEarlierStores() ?? []);
  }

  /**
   * A hoist cannot wait for a test that needs its own value, or a later one's. Where they can be tested in time, its
   * operands are also kept from stores further down their loops, since it may first run in a later iteration.
   */
  private withFinalGuards(hoists: readonly Hoist[]): Hoist[] {
    const { invariants } = this.context;
    const missing = new Set(hoists.map(({ instruction }) => invariants.representative(instruction)));
    const isTestable = (separation: Separation): boolean => {
      const sources = this.sources().add(...polynomialsOf(separation));
      sources.addValue(separation.written.base).addValue(separation.other.base);
      return ![...sources.values].some((value) => missing.has(invariants.representative(value)));
    };
    return hoists.map((hoist) => {
      const { instruction, after } = hoist;
      if (!after.every(isTestable)) throw new Rejection("conditional-load", instruction);
      const isOperand = this.feeds(instruction, []);
      const more = this.separations.filter(
        (separation) =>
          isLoadFree(this.context.symbols, separation) && separation.exposed.some(isOperand) && isTestable(separation),
      );
      missing.delete(invariants.representative(instruction));
      return { ...hoist, after: [...after, ...more] };
    });
  }

  /** When an instruction runs at least once, said in terms of what is computed before it. */
  private whenRun(point: Instruction): Union {
    const { domains, bounds, assumptions, extent, invariants, symbols } = this.context;
    const isEarlier = (value: Value): boolean =>
      !extent.contains(value) ||
      invariants.isHarmless(value) ||
      invariants
        .copiesOf(value)
        .some((copy) => extent.position(copy) < extent.position(point) && extent.dominates(copy.block, point.block));
    const isKnown = (union: Union): boolean => [...this.sources().add(...union.flat()).values].every(isEarlier);
    const domain = domains.of(point.block);
    const when = domain.map((piece) => assumptions.whenInhabited(piece));
    const hasOwnTest = extent.loopsAround(point.block).some((loop) => loop.isRotated());
    if (!hasOwnTest && domain.every((piece) => bounds.nest(piece).exact) && isKnown(when)) return when;
    const first = domains.firstVisit(point.block).map((piece) => assumptions.whenInhabited(piece));
    const isPlain = first.flat().every((constraint) => symbols.isInvariant(constraint));
    if (!isPlain || !isKnown(first)) throw new Rejection("conditional-load", point);
    for (const later of without(when, first))
      if (!assumptions.tryAssume("entered", [constant(-1)], [later], point))
        throw new Rejection("conditional-load", point);
    return first;
  }
}

export function preconditionsOf(
  context: Context,
  parameters: readonly Polynomial[],
  values: readonly Value[],
  separations: readonly Separation[],
): Preconditions {
  const { symbols, extent, invariants, claimed } = context;
  const finder = new HoistFinder(context, separations);
  const needed = finder.sources().add(...parameters, ...separations.flatMap(polynomialsOf));
  for (const value of [...values, ...separations.flatMap(({ written, other }) => [written.base, other.base])])
    needed.addValue(value);
  const hoists = finder.find(needed);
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
