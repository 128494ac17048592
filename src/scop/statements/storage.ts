/** The arrays of the model, made as statements come to need them. */
import { type BasicBlock, i8, type Type } from "../../ir/index.ts";
import { errnoSetBy } from "../flow/screen.ts";
import type { Group } from "../memory/arrays.ts";
import type { MemoryArray, PrivateArray, ScopArray } from "../model.ts";
import type { UniqueNames } from "../names.ts";
import { type Polynomial, variable, ZERO } from "../polynomial.ts";
import type { Context } from "../values/context.ts";
import type { Address } from "./drafts.ts";
import type { Plan } from "./plan.ts";
import type { Cell } from "./steps.ts";
import type { Variable } from "./variables.ts";

export class Storage {
  /** Where calls may leave different values in `errno`, each also writes this scalar, which keeps them in order. */
  readonly errno: Address | undefined;
  private readonly arrays = new Map<Group | Variable | string, ScopArray>();

  constructor(
    private readonly context: Context,
    private readonly plan: Plan,
    private readonly names: UniqueNames,
  ) {
    const effects = new Set(context.extent.instructions.map(errnoSetBy).filter((effect) => effect !== "none"));
    if (effects.size > 1 || effects.has("either")) {
      const array = this.privateArray("errno", i8, 0, [], false);
      this.arrays.set("errno", array);
      this.errno = { array, type: i8, alignment: 1, subscripts: [], offset: ZERO };
    }
  }

  get all(): ScopArray[] {
    return [...this.arrays.values()];
  }

  counters(block: BasicBlock, depth: number): Polynomial[] {
    const { extent, counting } = this.context;
    return extent
      .loopsAround(block)
      .slice(0, depth)
      .map((loop) => variable(counting.counter(loop)));
  }

  ofGroup(group: Group): ScopArray {
    const { base, isWritten, local, sites } = group;
    const name = (): string => this.context.names.of(base) ?? "array";
    const make = (): ScopArray =>
      local === undefined
        ? ({ kind: "memory", name: this.names.fresh(name()), base, isWritten } satisfies MemoryArray)
        : this.privateArray(name(), sites[0].type, local.depth, [local.length], false);
    const array = this.arrays.get(group) ?? make();
    this.arrays.set(group, array);
    return array;
  }

  ofCell(cell: Cell): Address & { readonly array: PrivateArray } {
    const { context, plan } = this;
    const cells = plan.variableOf(cell);
    const { type } = cell.value;
    let array = this.arrays.get(cells);
    if (array?.kind !== "private") {
      const name = cells.map(({ value }) => context.names.of(value)).find((found) => found !== undefined) ?? "t";
      array = this.privateArray(
        name,
        type,
        plan.depthOf(cells),
        [],
        cells.some(({ kind }) => kind === "result"),
      );
      this.arrays.set(cells, array);
    }
    return {
      array,
      type,
      alignment: context.layout.abiAlign(type),
      subscripts: this.counters(cell.block, array.depth),
      offset: ZERO,
    };
  }

  private privateArray(
    name: string,
    type: Type,
    depth: number,
    extents: readonly number[],
    isResult: boolean,
  ): PrivateArray {
    return { kind: "private", name: this.names.fresh(name), type, depth, extents, isResult };
  }
}
