/** Room for buffers: registers or a little stack for the smallest, and for the rest one block, claimed before the first write. */

import {
  arrayType,
  constInt,
  constZero,
  type DataLayout,
  type IRBuilder,
  i8,
  i64,
  ptr,
  type Value,
} from "../ir/index.ts";
import { constantOf, namesIn } from "../lower/expressions.ts";
import { type Lifetime, lifetimesIn, overlap } from "../lower/lifetimes.ts";
import {
  type Buffer,
  buffersIn,
  descendants,
  isThreaded,
  LANE,
  type Nest,
  type Panels,
  type Program,
  placesIn,
} from "../lower/nest.ts";
import type { AstExpr } from "../schedule/ast/nodes.ts";
import { MOST_SCRATCH_BYTES, STACK_SCRATCH_BYTES } from "../target/machine.ts";
import type { Emitter } from "../vector/emitter.ts";
import { type Allocator, SCRATCH_ALIGNMENT } from "./platform.ts";

function constantLength({ extents }: Buffer): number {
  return extents.reduce((length, extent) => length * Math.max(1, constantOf(extent) ?? MOST_SCRATCH_BYTES), 1);
}

/** The buffers that go in the claimed block. */
export function claimedBuffers(nest: Nest, layout: DataLayout): Buffer[] {
  const bytes = (buffer: Buffer): number => constantLength(buffer) * layout.allocSize(buffer.type);
  const moving = placesIn(nest).filter(({ index }) => index.flatMap(namesIn).some((name) => name !== LANE));
  const indexed = new Set(moving.map(({ buffer }) => buffer));
  // The scalars of a register tile have fixed places, and so become values.
  const inMemory = buffersIn(nest).filter((buffer) => indexed.has(buffer) || bytes(buffer) >= MOST_SCRATCH_BYTES);
  let used = 0;
  return inMemory
    .sort((a, b) => bytes(a) - bytes(b))
    .filter((buffer) => {
      used += bytes(buffer);
      return used > STACK_SCRATCH_BYTES;
    });
}

/** The buffers of which each thread has its own copy. */
export function perThreadBuffers(nest: Nest): Set<Buffer> {
  const loops = descendants(nest).flatMap((node) => (node.kind === "loop" && isThreaded(node) ? [node] : []));
  return new Set(loops.flatMap((loop) => buffersIn(loop).filter(({ scope }) => scope > (loop.threadedAt ?? 0))));
}

export function stackBuffer(emitter: Emitter, buffer: Buffer): Value {
  const length = constantLength(buffer);
  return length === 1
    ? emitter.slot(buffer.type, buffer.name)
    : emitter.slot(arrayType(length, buffer.type), buffer.name, SCRATCH_ALIGNMENT);
}

/** A place in a block, counted from its first aligned byte. */
export function addressIn(builder: IRBuilder, block: Value, offset: Value, name: string): Value {
  const size = builder.module.dataLayout.intPtrType();
  const padding = builder.and(builder.neg(builder.ptrtoint(block, size)), constInt(size, SCRATCH_ALIGNMENT - 1));
  return builder.gep(i8, block, [builder.add(padding, builder.zextOrTrunc(offset, size))], name);
}

export class Scratch {
  /** The run-time sizes of the panels, by name. */
  readonly sizes = new Map<string, Value>();
  readonly offsets = new Map<Buffer, Value>();
  /** The buffers of one thread come first, so another thread can lay out its own in a block of this size. */
  threadBytes: Value | undefined;
  claimed: Value | undefined;
  private readonly addresses = new Map<Buffer, Value>();

  constructor(
    private readonly emitter: Emitter,
    readonly allocator: Allocator | undefined,
  ) {}

  addressOf(buffer: Buffer): Value {
    const address = this.addresses.get(buffer) ?? stackBuffer(this.emitter, buffer);
    this.addresses.set(buffer, address);
    return address;
  }

  /** It saturates at a size that is refused, so it cannot overflow. */
  private bytes({ type }: Buffer, extents: readonly AstExpr[]): Value {
    const { builder, indices } = this.emitter;
    const capped = (value: Value): Value => indices.extremum("min", value, constInt(i64, MOST_SCRATCH_BYTES));
    return extents
      .map((extent) => capped(indices.extremum("max", indices.value(extent), constInt(i64, 1))))
      .reduce((product, length) => capped(builder.mul(product, length)), constInt(i64, this.emitter.sizeOf(type)));
  }

  private bytesOfAll(buffers: readonly Buffer[], firstDimension: number): Value {
    const { builder } = this.emitter;
    const sizes = buffers.map((buffer) => this.bytes(buffer, buffer.extents.slice(firstDimension)));
    return sizes.length > 0 ? sizes.reduce((a, b) => builder.add(a, b)) : constInt(i64, 1);
  }

  /**
   * Tiles of equal length. Each panel tile reads the other operand again, and each reduction tile reads and writes the
   * results again, so the least is fetched when a reduction tile is about twice as long as its panel tile is wide.
   */
  private fitReductionTile({ bytes, buffers }: Panels, length: AstExpr): Value {
    const { builder, indices } = this.emitter;
    const one = constInt(i64, 1);
    const atLeastOne = (value: Value): Value => indices.extremum("max", value, one);
    const [{ type, extents }] = buffers;
    const width = Math.sqrt(bytes / 2 / buffers.length / this.emitter.sizeOf(type));
    const room = constInt(i64, Math.floor(bytes / Math.max(1, width / (constantOf(extents[extents.length - 1]) ?? 1))));
    const ideal = atLeastOne(builder.udiv(room, this.bytesOfAll(buffers, 2)));
    const whole = atLeastOne(indices.value(length));
    const reductionTiles = atLeastOne(builder.udiv(builder.add(whole, builder.lshr(ideal, constInt(i64, 2))), ideal));
    return builder.add(builder.udiv(builder.sub(whole, one), reductionTiles), one);
  }

  private fitPanels(panels: Panels): void {
    const { builder, indices } = this.emitter;
    const { strips, most, bytes, buffers, reductionTile } = panels;
    if (reductionTile) this.sizes.set(reductionTile.thickness, this.fitReductionTile(panels, reductionTile.length));
    const fitting = builder.udiv(constInt(i64, Math.floor(bytes)), this.bytesOfAll(buffers, 1));
    const wanted = indices.extremum("min", fitting, indices.value(most));
    this.sizes.set(strips, indices.extremum("max", wanted, constInt(i64, 1)));
  }

  /** `require` sends the run to the original loops unless its condition holds. */
  claim({ nest, panels }: Program, require: (condition: Value) => void): void {
    const { allocator } = this;
    const { builder, indices } = this.emitter;
    for (const each of panels) this.fitPanels(each);
    const wanted = claimedBuffers(nest, builder.module.dataLayout);
    if (wanted.length === 0) return;
    if (allocator === undefined) throw new Error("the new loops need scratch, and this target has none");
    const perThread = perThreadBuffers(nest);
    const [slack, mask] = [SCRATCH_ALIGNMENT - 1, -SCRATCH_ALIGNMENT].map((value) => constInt(i64, value));
    const lifetimes = lifetimesIn(nest);
    const placed: (Lifetime & { readonly end: Value })[] = [];
    const endOf = (parts: typeof placed): Value =>
      parts.reduce((most: Value, { end }) => indices.extremum("max", most, end), constInt(i64, 0));
    for (const buffer of wanted.sort((a, b) => Number(perThread.has(b)) - Number(perThread.has(a)))) {
      const lifetime = lifetimes.get(buffer) as Lifetime;
      const offset = endOf(placed.filter((other) => overlap(lifetime, other)));
      const rounded = builder.and(builder.add(this.bytes(buffer, buffer.extents), slack), mask);
      this.offsets.set(buffer, offset);
      placed.push({ ...lifetime, end: builder.add(offset, rounded) });
    }
    const own = placed.slice(0, wanted.filter((buffer) => perThread.has(buffer)).length);
    if (own.length > 0) this.threadBytes = builder.add(endOf(own), slack);
    const bytes = builder.add(endOf(placed), slack);
    require(builder.icmp("ule", bytes, constInt(i64, MOST_SCRATCH_BYTES)));
    const block = allocator.claim(builder, bytes);
    require(builder.icmp("ne", block, constZero(ptr)));
    this.claimed = block;
    for (const [buffer, offset] of this.offsets)
      this.addresses.set(buffer, addressIn(builder, block, offset, buffer.name));
  }

  release(): void {
    if (this.claimed) this.allocator?.release(this.emitter.builder, this.claimed);
  }
}
