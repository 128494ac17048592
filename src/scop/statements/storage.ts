/** The arrays of the model, made as statements come to need them. */

import { type BasicBlock, type Instruction, i8, type Type } from "../../ir/index.ts";
import { hasThreadErrno } from "../../target/libm.ts";
import { doesErrnoOrderMatter, errnoSetBy } from "../flow/screen.ts";
import type { Group } from "../memory/arrays.ts";
import type { FlatLoops } from "../memory/flat-loops.ts";
import type { MemoryArray, PrivateArray, ScopArray } from "../model.ts";
import type { UniqueNames } from "../names.ts";
import { add, constant, type Polynomial, scale, variable, ZERO } from "../polynomial.ts";
import type { Context } from "../values/context.ts";
import type { Address } from "./drafts.ts";
import type { Cell } from "./effects.ts";
import type { Partition } from "./partition.ts";
import type { Variable } from "./variables.ts";

export class Storage {
  /** Where calls may leave different values in `errno` and we cannot reach it, each also writes this scalar, which keeps them in order. */
  readonly errno: Address | undefined;
  private readonly hasTimestamps: boolean;
  private readonly arrays = new Map<Group | Variable | string, ScopArray>();

  private readonly subscripts = new Map<Variable, Polynomial[]>();

  constructor(
    private readonly context: Context,
    private readonly partition: Partition,
    private readonly flatLoops: FlatLoops,
    private readonly names: UniqueNames,
  ) {
    const { extent, invariants } = context;
    const isOrdered = doesErrnoOrderMatter(
      extent.instructions.filter((call) => errnoSetBy(call) !== "none" && !invariants.has(call)),
    );
    this.hasTimestamps = isOrdered && hasThreadErrno(extent.entry.fn.module);
    if (isOrdered && !this.hasTimestamps) {
      const array = { ...this.privateArray("errno", i8, 0, [], false), isErrno: true };
      this.arrays.set("errno", array);
      this.errno = { array, type: i8, alignment: 1, subscripts: [], offset: ZERO };
    }
  }

  get all(): ScopArray[] {
    return [...this.arrays.values()];
  }

  /** The subscripts of a private array that is fresh in each iteration of the outermost `depth` loops around a block. */
  counters(block: BasicBlock, depth: number): Polynomial[] {
    const { extent, counting } = this.context;
    const loops = extent.loopsAround(block).slice(0, depth);
    return this.flatLoops.counters(loops.map((loop) => counting.counter(loop))).map(variable);
  }

  /** The place of its outermost loop; then for each loop, its counter and the place of what is next within it. */
  timestampOf(call: Instruction): Polynomial[] | undefined {
    if (!this.hasTimestamps || errnoSetBy(call) === "none") return undefined;
    const { extent, counting } = this.context;
    const loops = extent.loopsAround(call.block);
    const placeOf = (depth: number): Polynomial => constant(extent.position(loops[depth]?.header ?? call));
    const levels = loops.flatMap((loop, depth) =>
      this.flatLoops
        .counters([counting.counter(loop)])
        .map((counter, at, all) =>
          add(scale(variable(counter), extent.instructions.length), at === all.length - 1 ? placeOf(depth + 1) : ZERO),
        ),
    );
    return [placeOf(0), ...levels];
  }

  ofGroup(group: Group): ScopArray {
    const { base, isWritten, local, sites } = group;
    const name = (): string => this.context.names.of(base) ?? "array";
    const make = (): ScopArray =>
      local === undefined
        ? ({
            kind: "memory",
            name: this.names.fresh(name()),
            base,
            start: Math.max(sites[0].byteRange.start, 0),
            isWritten,
          } satisfies MemoryArray)
        : this.privateArray(name(), sites[0].type, local.depth, [local.length], false);
    const array = this.arrays.get(group) ?? make();
    this.arrays.set(group, array);
    return array;
  }

  ofCell(cell: Cell): Address & { readonly array: PrivateArray } {
    const { context, partition } = this;
    const cells = partition.variableOf(cell);
    const { type } = cell.value;
    const subscripts = this.subscripts.get(cells) ?? this.counters(cell.block, partition.depthOf(cells));
    this.subscripts.set(cells, subscripts);
    let array = this.arrays.get(cells);
    if (array?.kind !== "private") {
      const name = cells.map(({ value }) => context.names.of(value)).find((found) => found !== undefined) ?? "t";
      const isResult = cells.some(({ kind }) => kind === "result");
      const isAssignedAlike = partition.isAssignedAlike(cells);
      array = { ...this.privateArray(name, type, subscripts.length, [], isResult), isAssignedAlike };
      this.arrays.set(cells, array);
    }
    return {
      array,
      type,
      alignment: context.layout.abiAlign(type),
      subscripts,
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
