/** One call's memory: copies of the caller's arrays, what the kernel allocates, and the way back. */

import { ALIGNMENT, type Arena } from "./arena.ts";
import { probeFor } from "./backing.ts";
import { type Ending, type Result, ROW_SITE, SITE_KINDS, TABLE_SITE, TransferFailure } from "./contract.ts";
import { copyChanges, copyOut, copyPlain, requireWritable } from "./copies.ts";
import { type ArrayClass, isTypedArray, type TypedArray } from "./elements.ts";
import { assignTo, type Input, isAssignable } from "./inputs.ts";
import { ENTRY_BYTES, Results, refuseHoles } from "./results.ts";
import { type ArrayShape, innermostRows, rowsOf } from "./shapes.ts";

type Row = TypedArray | string | unknown[];

/** Where the innermost rows of an input are. */
interface Placed {
  readonly index: number;
  readonly shape: ArrayShape;
  readonly address: number;
  /** In the order of their places, which swaps change. */
  readonly rows: Row[];
  readonly addresses: readonly number[];
  /** For rows in shared memory that may be written: what they held when they were copied. */
  readonly snapshots: Map<Row, TypedArray>;
  isSwapped: boolean;
  /** Whether they are plain, and all known to hold their numbers unboxed. */
  isUnboxed: boolean;
}

interface Block {
  readonly address: number;
  readonly end: number;
}

/** The arrays that one place has made, and how many are to be in use when it is next swept. */
interface Blocks {
  used: Block[];
  readonly spare: Block[];
  due: number;
}

const namesArray = (result: Result): boolean =>
  result.kind === "list"
    ? result.items.some(namesArray)
    : result.kind === "object"
      ? result.fields.some(([, field]) => namesArray(field))
      : result.kind === "array" || result.kind === "view";

export class Transfer {
  readonly parameters: number[] = [];
  /** The numbers that the call's results are made from. */
  readonly handed: number[] = [];
  /** Addresses within arrays that the next allocation must spare. */
  readonly kept: number[] = [];
  copiedBytes = 0;
  private readonly blocks = new Set<number>();
  private readonly sites = new Map<number, Blocks>();
  private readonly placed: Placed[] = [];
  /** For each buffer whose views may overlap, the address that its first byte would have. */
  private readonly buffers = new Map<ArrayBufferLike, number>();
  private readonly inPlace: TypedArray[] = [];
  private backups: TypedArray[] | undefined;

  constructor(
    readonly arena: Arena,
    private readonly inputs: readonly Input[],
    private readonly values: readonly unknown[],
  ) {}

  /** Returns 0 when there is no room. */
  malloc(bytes: number): number {
    const address = this.arena.heap.allocate(bytes, bytes > 1024 ? ALIGNMENT : undefined);
    if (address !== 0) this.blocks.add(address);
    return address;
  }

  free(address: number): void {
    if (this.blocks.delete(address)) this.arena.heap.release(address);
  }

  private reserve(bytes: number): number {
    const address = this.malloc(bytes);
    if (address === 0) throw new TransferFailure("the arrays do not fit in WebAssembly's memory");
    return address;
  }

  /** Whatever may be the address of an array that is still in use, in order. */
  private heldFrom(site: number): ArrayLike<number> {
    const held = this.kept.slice();
    if (site % SITE_KINDS === ROW_SITE)
      for (const [other, { used }] of this.sites)
        for (const { address, end } of other % SITE_KINDS === TABLE_SITE ? used : [])
          for (const word of this.arena.view(Int32Array, address, (end - address) / 4)) held.push(word);
    return held.length > 1 ? new Int32Array(held).sort() : held;
  }

  /** Makes spares of the arrays that are no longer in use. Rows wait until that is worth a look through the tables. */
  private sweep(site: number, blocks: Blocks): void {
    const held = this.heldFrom(site);
    let at = 0;
    blocks.used = blocks.used
      .sort((a, b) => a.address - b.address)
      .filter((block) => {
        while (held[at] < block.address) at++;
        return held[at] <= block.end || void blocks.spare.push(block);
      });
    if (site % SITE_KINDS === ROW_SITE) blocks.due = 2 * blocks.used.length + held.length / 2;
  }

  /** A new array, which takes the place of those from the same site that are not in use. Site -1 keeps all. */
  allocate(site: number, bytes: number, fill: number): number {
    const blocks = this.sites.get(site) ?? { used: [], spare: [], due: 1 };
    if (site >= 0) this.sites.set(site, blocks);
    if (blocks.used.length >= blocks.due) this.sweep(site, blocks);
    while (this.kept.length > 0) this.kept.pop();
    // A loop mostly asks for the same size again.
    let block = blocks.spare.pop();
    for (; block && block.end - block.address !== bytes; block = blocks.spare.pop()) this.free(block.address);
    // An array that has lost all its items from the front starts at its end, where no other may.
    const address = block?.address ?? this.reserve(bytes + 1);
    blocks.used.push(block ?? { address, end: address + bytes });
    if (fill >= 0) this.arena.view(Uint8Array, address, bytes).fill(fill);
    return address;
  }

  /** A copy, with more room, of an array that is among the kept. A queue takes turns between two blocks. */
  grow(site: number, from: number, used: number, bytes: number): number {
    const address = this.allocate(site, bytes, -1);
    if (used > 0) new Uint8Array(this.arena.memory.buffer).copyWithin(address, from, from + used);
    return address;
  }

  /** Views that may overlap are copied to where they do. */
  private addressInBuffer({ buffer, byteOffset }: TypedArray): number {
    if (!this.buffers.has(buffer)) {
      const views = this.values.filter(
        (view, at): view is TypedArray =>
          Boolean(this.inputs[at].isOverlapping) && (view as TypedArray).buffer === buffer,
      );
      const start = Math.min(...views.map((view) => view.byteOffset - (view.byteOffset % ALIGNMENT)));
      const end = Math.max(...views.map((view) => view.byteOffset + view.byteLength));
      this.buffers.set(buffer, this.reserve(end - start) - start);
    }
    return (this.buffers.get(buffer) as number) + byteOffset;
  }

  private isInPlace(row: Row, { layout, sizes }: ArrayShape): row is TypedArray {
    return (layout !== "flat" || sizes.length === 1) && isTypedArray(row) && this.arena.holds(row);
  }

  private place(index: number, shape: ArrayShape): Placed {
    const { arena } = this;
    const { access, isOverlapping } = this.inputs[index];
    const rows = Array.from(innermostRows<Row>(this.values[index], shape));
    const [{ bytes }, isTable] = [shape.element, shape.layout !== "flat"];
    // Elements that are not touched need no room, but each row needs an address, by which it may be returned.
    const isSkipped = !access && rows.length === 1;
    const sizeOf = (row: Row): number =>
      isSkipped || this.isInPlace(row, shape) ? 0 : Math.max(row.length * bytes, isTable ? bytes : 0);
    let next =
      isOverlapping && !this.isInPlace(rows[0], shape)
        ? this.addressInBuffer(this.values[index] as TypedArray)
        : this.reserve(rows.reduce((total, row) => total + sizeOf(row), 0));
    const addresses = rows.map((row) => {
      next += sizeOf(row);
      return this.isInPlace(row, shape) ? row.byteOffset : next - sizeOf(row);
    });
    const address = isTable ? this.reserve(rows.length * ENTRY_BYTES) : addresses[0];
    const entries = arena.view(Int32Array, isTable ? address : 0, isTable ? 2 * rows.length : 0);
    for (let at = 0; at < entries.length; at++) entries[at] = at % 2 ? rows[at >> 1].length : addresses[at >> 1];
    return { index, shape, address, rows, addresses, snapshots: new Map(), isSwapped: false, isUnboxed: true };
  }

  private all(Class: ArrayClass): TypedArray {
    return this.arena.view(Class, 0, this.arena.memory.buffer.byteLength / Class.BYTES_PER_ELEMENT);
  }

  private copyIn(placed: Placed): void {
    const { index, shape, rows, addresses } = placed;
    const { values } = this;
    const input = this.inputs[index];
    const isWritten = input.access === "written";
    const { Class, bytes } = shape.element;
    const numbers = this.all(Class);
    const backingOf = probeFor(Array.isArray(rows[0]) ? rows.length * rows[0].length : 0);
    for (let at = 0; at < rows.length; at++) {
      const [row, start] = [rows[at], addresses[at] / bytes];
      if (this.isInPlace(row, shape)) {
        if (isWritten) this.inPlace.push(numbers.subarray(start, start + row.length));
        continue;
      }
      this.copiedBytes += row.length * bytes;
      if (typeof row === "string")
        for (let unit = 0; unit < row.length; unit++) numbers[start + unit] = row.charCodeAt(unit);
      else if (Array.isArray(row)) {
        const backing = backingOf(row);
        copyPlain(row, backing, numbers, start, shape);
        if (isWritten && backing === undefined) requireWritable(row, shape);
        placed.isUnboxed &&= backing === "numbers";
      } else numbers.set(row, start);
    }
    if (!isWritten || !input.isColumn || shape.sizes.length > 1) return;
    const [objects, column] = [values[input.parent] as object[], rows[0]];
    for (let at = 0; at < objects.length; at++)
      if (!isAssignable(objects[at], input, values, column[at]))
        throw new TransferFailure("an object that is written is frozen");
  }

  /** Copies what the code touches, and works out its parameters. */
  pass(): void {
    const { inputs, values, parameters } = this;
    for (const [index, { shape, access }] of inputs.entries()) {
      if (shape.kind === "integer" || shape.kind === "real") parameters.push(values[index] as number);
      if (shape.kind !== "array") continue;
      const placed = this.place(index, shape);
      this.placed.push(placed);
      if (access && shape.flavour !== "objects") this.copyIn(placed);
      parameters.push(placed.address);
      for (let level = 0, row = values[index] as Row; level < shape.sizes.length; level++, row = row[0] as Row)
        parameters.push(row.length);
    }
    // Views that overlap are all in by now, so these are what the code will start from.
    for (const { index, shape, rows, addresses, snapshots } of this.placed)
      for (const [at, row] of inputs[index].access === "written" && isTypedArray(rows[0]) ? rows.entries() : [])
        if (!((row as TypedArray).buffer instanceof ArrayBuffer))
          snapshots.set(row, this.arena.view(shape.element.Class, addresses[at], row.length).slice());
  }

  /** The contents change places now, and the caller's rows when the call is committed. */
  swapRows(address: number, i: number, j: number, bytes: number): void {
    const placed = this.placed.find((other) => other.address === address && other.shape.sizes.length > 1);
    if (placed !== undefined) {
      const { rows, index, shape } = placed;
      const isWritable = (at: number): unknown => Object.getOwnPropertyDescriptor(this.values[index], at)?.writable;
      if (!isWritable(i) || !isWritable(j) || shape.sizes.length > 2 || this.inputs[index].isColumn)
        throw new TransferFailure("it swaps rows of an array that is frozen");
      [rows[i], rows[j]] = [rows[j], rows[i]];
      placed.isSwapped = true;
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

  private copyBack({ index, shape, rows, addresses, snapshots, isSwapped, isUnboxed }: Placed): void {
    const { values } = this;
    const input = this.inputs[index];
    const { Class, bytes } = shape.element;
    const numbers = this.all(Class);
    for (const [at, row] of (rows as (TypedArray | unknown[])[]).entries()) {
      const [start, before] = [addresses[at] / bytes, snapshots.get(row)];
      if (isSwapped) (values[index] as Row[])[at] = row;
      if (Array.isArray(row)) copyOut(numbers, start, row, shape.flavour, isUnboxed);
      else if (before !== undefined) copyChanges(before, numbers.subarray(start, start + row.length), row);
      else if (!this.isInPlace(row, shape))
        Class.prototype.set.call(row, numbers.subarray(start, start + (row as TypedArray).length));
    }
    if (!input.isColumn || shape.sizes.length > 1) return;
    const [objects, column] = [values[input.parent] as object[], rows[0]];
    for (let at = 0; at < objects.length; at++) assignTo(objects[at], input, values, column[at]);
  }

  private introduce(results: Results): void {
    for (const { index, shape, address, rows, addresses } of this.placed) {
      const depth = shape.sizes.length;
      results.know(address, depth, this.values[index]);
      for (let level = 1; level < depth; level++) {
        const own = level === depth - 1 ? rows : rowsOf(this.values[index], level);
        for (let at = 0; at < own.length; at++)
          results.know(addresses[(at * rows.length) / own.length], depth - level, own[at]);
      }
    }
  }

  /** Builds what the call returns, which may still fail, and then makes its writes visible. */
  commit({ returned, assignments }: Ending): unknown {
    const { inputs, values } = this;
    const results = new Results(this.arena, this.handed, values);
    const wanted = [returned, ...assignments.map(([, result]) => result)];
    if (wanted.some(namesArray)) this.introduce(results);
    const [value, ...assigned] = wanted.map((result) => results.build(result));
    const written = this.placed.filter(({ index }) => inputs[index].access === "written");
    for (const { shape, address, rows } of written)
      if (shape.hasHoles) refuseHoles(this.arena.view(Float64Array, address, rows[0].length));
    for (const placed of written) this.copyBack(placed);
    for (const [at, [index]] of assignments.entries())
      assignTo(values[inputs[index].parent] as object, inputs[index], values, assigned[at]);
    return value;
  }

  release(): void {
    for (const address of this.blocks) this.arena.heap.release(address);
  }
}
