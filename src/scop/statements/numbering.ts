/** Numbers the parameters, and restates draft statements in the model's own variables. */
import { toInt } from "../../presburger/int.ts";
import { Polyhedron } from "../../presburger/polyhedron.ts";
import { type Row, zeros } from "../../presburger/row.ts";
import type { Conjunction, Symbols } from "../algebra/symbols.ts";
import { variablesOf } from "../algebra/terms.ts";
import type { Access, Operation } from "../model.ts";
import { type Polynomial, substitute, variable } from "../polynomial.ts";
import type { Address } from "./drafts.ts";

/** A statement over symbols. */
export interface Draft {
  /** Outermost first. */
  readonly counters: readonly number[];
  readonly domain: Conjunction;
  readonly operations: readonly Operation[];
  readonly addresses: ReadonlyMap<Access, Address>;
}

export class Numbering {
  /** Each is one invariant symbol, or where a bound or a subscript has a product of them, that product. */
  readonly parameters: (readonly number[])[];
  private readonly positions: Map<string, number>;

  constructor(symbols: Symbols, drafts: readonly Draft[]) {
    const found = new Map<string, readonly number[]>();
    for (const { domain, operations, addresses } of drafts) {
      const places = operations.flatMap((operation) =>
        "access" in operation ? (addresses.get(operation.access) ?? []) : [],
      );
      const affine = [
        ...domain,
        ...places.flatMap(({ subscripts }) => subscripts.filter((subscript) => subscript !== undefined)),
      ];
      const others = [
        ...places.map(({ offset }) => offset),
        ...operations.flatMap((operation) => (operation.kind === "index" ? [operation.polynomial] : [])),
      ];
      for (const monomial of [
        ...affine.flat().map(({ variables }) => variables),
        ...variablesOf(...others).map((id) => [id]),
      ])
        if (monomial.length > 0 && !symbols.varies(monomial[0])) found.set(monomial.join(), monomial);
    }
    this.parameters = [...found.values()].sort((a, b) => a.length - b.length || a[0] - b[0]);
    this.positions = new Map(this.parameters.map((monomial, at) => [monomial.join(), at]));
  }

  /** Whether an invariant constraint can be said in the parameters. */
  covers(constraint: Polynomial): boolean {
    return constraint.every(({ variables }) => variables.length === 0 || this.positions.has(variables.join()));
  }

  polyhedron(constraints: Conjunction, counters: readonly number[]): Polyhedron {
    const rows = constraints.map((constraint) => this.row(constraint, counters));
    return Polyhedron.of(this.parameters.length + counters.length, [], rows).removeRedundant();
  }

  operations({ operations, addresses, counters }: Draft): Operation[] {
    const restated = new Map<Operation, Operation>();
    const final = (operation: Operation): Operation => restated.get(operation) ?? operation;
    const polynomial = (draft: Polynomial): Polynomial =>
      substitute(draft, (id) => variable(this.column([id], counters)));
    const access = (draft: Access): Access => ({
      ...draft,
      offset: polynomial(draft.offset),
      subscripts: addresses.get(draft)?.subscripts.map((subscript) => subscript && this.row(subscript, counters)) ?? [],
      ...(draft.pointer && { pointer: final(draft.pointer) }),
    });
    const restate = (draft: Operation): Operation => {
      const guard = "guard" in draft && draft.guard ? { guard: final(draft.guard) } : {};
      switch (draft.kind) {
        case "invariant":
          return draft;
        case "index":
          return { ...draft, polynomial: polynomial(draft.polynomial) };
        case "load":
          return { ...draft, ...guard, access: access(draft.access) };
        case "store":
          return { ...draft, ...guard, access: access(draft.access), value: final(draft.value) };
        case "compute":
          return {
            ...draft,
            ...guard,
            operands: draft.operands.map(final),
            timestamp: draft.timestamp?.map(polynomial),
          };
        case "select":
          return {
            ...draft,
            condition: final(draft.condition),
            whenTrue: final(draft.whenTrue),
            whenFalse: final(draft.whenFalse),
          };
      }
    };
    for (const operation of operations) restated.set(operation, restate(operation));
    return [...restated.values()];
  }

  private column(monomial: readonly number[], counters: readonly number[]): number {
    const parameter = this.positions.get(monomial.join());
    if (parameter === undefined && !counters.includes(monomial[0]))
      throw new Error("a statement speaks of a loop that it is not in");
    return parameter ?? this.parameters.length + counters.indexOf(monomial[0]);
  }

  private row(polynomial: Polynomial, counters: readonly number[]): Row {
    const row = zeros(1 + this.parameters.length + counters.length);
    for (const { coefficient, variables } of polynomial)
      row[variables.length === 0 ? 0 : 1 + this.column(variables, counters)] = toInt(coefficient);
    return row;
  }
}
