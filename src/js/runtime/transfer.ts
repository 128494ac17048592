/** One call's memory: copies of the caller's arrays, what the kernel allocates, and the way back. */

import { ALIGNMENT, type Arena } from "./arena.ts";
import type { Result } from "./contract.ts";
import { untag } from "./contract.ts";
import type { ArrayClass, TypedArray } from "./elements.ts";
import { arraysOf, type Input } from "./inputs.ts";
import type { ArrayShape } from "./shapes.ts";

/** Thrown when the arguments cannot be handed over, or the result handed back. Nothing has changed by then. */
export class TransferFailure {
  constructor(readonly reason: string) {}
}

interface Placed {
  array: TypedArray;
  readonly Class: ArrayClass;
  readonly address: number;
}

interface Block {
  readonly address: number;
  readonly end: number;
}

/** Whether an array that is written shares bytes with any other. */
export function hasOverlap(
  inputs: readonly Input[],
  values: readonly unknown[],
  written: ReadonlySet<number>,
): boolean {
  const byBuffer = new Map<ArrayBufferLike, { start: number; end: number; isWritten: boolean }[]>();
  for (const [at, { shape, twin }] of inputs.entries())
    for (const { buffer, byteOffset, byteLength } of shape.kind === "array" && twin === undefined
      ? arraysOf(values[at])
      : []) {
      const span = { start: byteOffset, end: byteOffset + byteLength, isWritten: written.has(at) };
      if (byteLength > 0 && byBuffer.get(buffer)?.push(span) === undefined) byBuffer.set(buffer, [span]);
    }
  for (const spans of byBuffer.values()) {
    let [reached, writtenTo] = [0, 0];
    for (const { start, end, isWritten } of spans.sort((a, b) => a.start - b.start)) {
      if (start < (isWritten ? reached : writtenTo)) return true;
      reached = Math.max(reached, end);
      if (isWritten) writtenTo = end;
    }
  }
  return false;
}

export class Transfer {
  readonly parameters: number[] = [];
  /** The numbers that the returned value is made from. */
  readonly handed: number[] = [];
  /** Addresses within arrays that the next allocation must spare. */
  readonly kept: number[] = [];
  copiedBytes = 0;
  private readonly blocks = new Set<number>();
  private readonly bySite = new Map<number, Block[]>();
  private readonly copies: Placed[] = [];
  /** By their address, the caller's arrays of rows that may be written, with a copy for each place. */
  private readonly tables = new Map<number, { readonly rows: TypedArray[]; readonly places: readonly Placed[] }>();
  private readonly inPlace: TypedArray[] = [];
  private backups: TypedArray[] | undefined;
  private readonly origins: { readonly address: number; readonly value: unknown }[] = [];

  constructor(readonly arena: Arena) {}

  /** Returns 0 when there is no room. */
  malloc(bytes: number): number {
    const address = this.arena.heap.allocate(bytes, bytes > 1024 ? ALIGNMENT : undefined);
    if (address !== 0) this.blocks.add(address);
    return address;
  }

  free(address: number): void {
    if (this.blocks.delete(address)) this.arena.heap.release(address);
  }

  /** A new array, which takes the place of those from the same site that are not kept. */
  allocate(site: number, bytes: number): number {
    const kept = this.kept.splice(0);
    const live = (this.bySite.get(site) ?? []).filter(({ address, end }) => {
      const isHeld = kept.some((held) => held >= address && held <= end);
      if (!isHeld) this.free(address);
      return isHeld;
    });
    const address = this.malloc(bytes);
    if (address !== 0) this.arena.view(Uint8Array, address, bytes).fill(0);
    this.bySite.set(site, [...live, { address, end: address + bytes }]);
    return address;
  }

  private reserve(bytes: number): number {
    const address = this.malloc(bytes);
    if (address === 0) throw new TransferFailure("the arrays do not fit in WebAssembly's memory");
    return address;
  }

  private copyIn(array: TypedArray, Class: ArrayClass, address: number, isWritten: boolean): number {
    this.arena.view(Class, address, array.length).set(array);
    this.copiedBytes += array.byteLength;
    if (isWritten) this.copies.push({ array, Class, address });
    return address;
  }

  private place(array: TypedArray, Class: ArrayClass, isWritten: boolean): number {
    if (!this.arena.holds(array)) return this.copyIn(array, Class, this.reserve(array.byteLength), isWritten);
    if (isWritten) this.inPlace.push(this.arena.view(Class, array.byteOffset, array.length));
    return array.byteOffset;
  }

  private placeRows(
    rows: readonly TypedArray[],
    { element: { Class }, rows: shape }: ArrayShape,
    isWritten: boolean,
  ): number {
    if (shape?.layout === "flat") {
      const { byteLength } = rows[0];
      const start = this.reserve(rows.length * byteLength);
      for (const [at, row] of rows.entries()) this.copyIn(row, Class, start + at * byteLength, isWritten);
      if (isWritten) this.tables.set(start, { rows: rows as TypedArray[], places: this.copies.slice(-rows.length) });
      return start;
    }
    const entries = [...rows.map((row) => this.place(row, Class, isWritten)), ...rows.map(({ length }) => length)];
    const table = this.reserve(entries.length * 4);
    this.arena.view(Int32Array, table, entries.length).set(entries);
    return table;
  }

  pass({ shape, twin }: Input, value: unknown, isWritten: boolean): void {
    if (shape.kind === "integer" || shape.kind === "real") this.parameters.push(value as number);
    if (shape.kind !== "array" || twin !== undefined) return;
    const arrays = arraysOf(value);
    const address = shape.rows
      ? this.placeRows(arrays, shape, isWritten)
      : this.place(arrays[0], shape.element.Class, isWritten);
    this.parameters.push(address, ...(shape.rows ? [arrays.length] : []), arrays[0].length);
    this.origins.push({ address, value });
  }

  /** The contents change places now, and the caller's rows when the call is committed. */
  swapRows(address: number, i: number, j: number, bytes: number): void {
    const table = this.tables.get(address);
    if (table !== undefined) {
      const { rows, places } = table;
      if (![i, j].every((at) => Object.getOwnPropertyDescriptor(rows, at)?.writable))
        throw new TransferFailure("it swaps rows of an array that is frozen");
      [places[i].array, places[j].array] = [places[j].array, places[i].array];
    }
    const [first, second] = [i, j].map((at) => this.arena.view(Uint8Array, address + at * bytes, bytes));
    const saved = first.slice();
    first.set(second);
    second.set(saved);
  }

  backUp(): void {
    if (this.backups !== undefined) return;
    this.backups = this.inPlace.map((array) => array.slice());
    for (const { byteLength } of this.backups) this.copiedBytes += byteLength;
  }

  undo(): void {
    for (const [at, backup] of this.backups?.entries() ?? []) this.inPlace[at].set(backup);
  }

  /** Whether two inputs start at one address, so that a returned array could be either. */
  get isAmbiguous(): boolean {
    return this.origins.some(({ address }, at) => this.origins.findIndex((other) => other.address === address) < at);
  }

  /** Makes the call's writes visible, and builds what it returns. */
  commit(result: Result, values: readonly unknown[]): unknown {
    const { arena, handed, origins } = this;
    for (const { array, Class, address } of this.copies)
      Class.prototype.set.call(array, arena.view(Class, address, array.length));
    for (const { rows, places } of this.tables.values())
      for (const [at, { array }] of places.entries()) if (rows[at] !== array) rows[at] = array;
    let taken = 0;
    const build = (part: Result): unknown => {
      switch (part.kind) {
        case "number":
          return handed[taken++];
        case "boolean":
          return handed[taken++] !== 0;
        case "tagged":
          return untag(handed[taken++], handed[taken++]);
        case "view": {
          const [start, length] = [handed[taken++] / part.element.bytes, handed[taken++]];
          return (build(part.whole) as TypedArray).subarray(start, start + length);
        }
        case "fixed":
          return part.value;
        case "outside":
          return values[part.input];
        case "list":
          return part.items.map(build);
        case "record":
          return Object.fromEntries(part.fields.map(([key, field]) => [key, build(field)]));
        case "array": {
          const [address, length, width] = [handed[taken++], handed[taken++], part.hasRows ? handed[taken++] : 0];
          const known = origins.find((origin) => origin.address === address);
          if (known !== undefined) return known.value;
          const { Class, bytes } = part.element;
          const row = (_: unknown, at: number): TypedArray =>
            arena.view(Class, address + at * width * bytes, width).slice();
          const value = part.hasRows ? Array.from({ length }, row) : arena.view(Class, address, length).slice();
          origins.push({ address, value });
          return value;
        }
      }
    };
    return build(result);
  }

  release(): void {
    for (const address of this.blocks) this.arena.heap.release(address);
  }
}
