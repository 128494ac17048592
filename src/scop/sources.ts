/** What the tests of a run-time check are computed from. */
import type { Instruction, Value } from "../ir/index.ts";
import type { Symbols } from "./algebra/symbols.ts";
import type { Inspection } from "./memory/inspections.ts";
import type { Separation } from "./memory/separations.ts";
import type { Polynomial } from "./polynomial.ts";

export function polynomialsOf({ written, other }: Separation): Polynomial[] {
  return [written, other].flatMap(({ low, high, rows }) => [
    low,
    high,
    ...(rows ?? []).flatMap(({ start, count }) => [start, count]),
  ]);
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

  addSeparation(separation: Separation): this {
    return this.add(...polynomialsOf(separation))
      .addValue(separation.written.base)
      .addValue(separation.other.base);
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
      for (const { root, value } of inductions.values()) (root === undefined ? this : this.addValue(root)).add(value);
      this.add(...nests.flatMap(({ when, levels }) => [...when, ...levels.flatMap(({ constraints }) => constraints)]));
      for (const operand of slice.flatMap(({ operands }) => operands))
        if (!inductions.has(operand) && !slice.some((own) => own === operand)) this.addValue(operand);
    }
    return this;
  }
}
