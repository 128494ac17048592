/**
 * Rematerialisation for long formulas, such as the inversion of a small matrix written out in full. In lanes, the values
 * that one keeps at a time would spill more than the stack may hold. Those that are in scratch anyway are loaded from
 * there again, and everything is computed only when an effect needs it.
 */
import type { Access, Load, Operation, PrivateArray, Scop, ScopArray, Statement, Store } from "../scop/model.ts";
import { accessesMemory, differsInField, effectsOf, withInputs, withOperations } from "../scop/operations.ts";

const isScratch = ({ array }: Access): boolean => array.kind === "private" && array.staysInMemory === true;

class Reloader {
  readonly operations: Operation[] = [];
  /** The latest copy of each value, and when that was last used. */
  private readonly copies = new Map<Operation, { readonly copy: Operation; used: number }>();
  /** The elements of scratch that hold a value at this point. */
  private readonly homes = new Map<Operation, Access>();

  /** A value that is used again within as many operations as there are `registers` stays in one. */
  constructor(
    statement: Statement,
    private readonly registers: number,
  ) {
    const effects = new Set(effectsOf(statement));
    for (const operation of statement.operations) {
      const mayWait = accessesMemory(operation) && isScratch(operation.access) && !operation.guard;
      if (operation.kind === "store") this.store(operation, mayWait);
      else if (operation.kind === "load" && mayWait) this.homes.set(operation, operation.access);
      else if (operation.kind === "load" || effects.has(operation)) this.valueOf(operation);
    }
  }

  private store(store: Store, isHome: boolean): void {
    const { access } = store;
    const copy = withInputs(store, (input) => this.valueOf(input));
    for (const [value, home] of this.homes) {
      if (home.array !== access.array || differsInField(home, access)) continue;
      if (!this.copies.has(value)) this.valueOf(value);
      this.homes.delete(value);
    }
    this.operations.push(copy);
    if (isHome && store.value.kind !== "invariant" && !this.homes.has(store.value)) this.homes.set(store.value, access);
  }

  private valueOf(value: Operation): Operation {
    const [known, home] = [this.copies.get(value), this.homes.get(value)];
    if (known !== undefined && (home === undefined || this.operations.length - known.used <= this.registers)) {
      known.used = this.operations.length;
      return known.copy;
    }
    const copy = home
      ? ({ kind: "load", type: home.type, access: { ...home } } satisfies Load)
      : withInputs(value, (input) => this.valueOf(input));
    this.copies.set(value, { copy, used: this.operations.push(copy) });
    return copy;
  }
}

/** The same computation, with the scratch that it has made private kept in memory. */
export function withReloads(scop: Scop, registers: number): Scop {
  const kept = new Map<ScopArray, PrivateArray>();
  for (const array of scop.arrays)
    if (array.kind === "private" && array.extents.includes(undefined))
      kept.set(array, { ...array, staysInMemory: true });
  const statements = scop.statements.map((statement) => {
    const moved = withOperations(statement, (access) => ({ ...access, array: kept.get(access.array) ?? access.array }));
    const usesScratch = moved.operations.some((step) => accessesMemory(step) && isScratch(step.access));
    return usesScratch ? { ...moved, operations: new Reloader(moved, registers).operations } : moved;
  });
  return { ...scop, statements, arrays: scop.arrays.map((array) => kept.get(array) ?? array) };
}
