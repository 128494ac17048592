/**
 * Loads and stores of one element or of all the lanes. No lane that is masked off is read or written, except in
 * buffers of our own.
 */
import {
  constInt,
  constZero,
  type Instruction,
  i8,
  i32,
  intType,
  type MDNode,
  type Type,
  type Value,
  vectorType,
} from "../ir/index.ts";
import { loadsAsWords } from "../plan/lane-accesses.ts";
import { asConstant, involves, type Polynomial, stride } from "../scop/polynomial.ts";
import type { Emitter } from "./emitter.ts";
import { atLane, LANE_VARIABLE } from "./indices.ts";
import { isBuffer, type Location } from "./locations.ts";

/** Up to this stride, in elements, one wide load and a shuffle beat a load for each lane. */
const WIDEST_SHUFFLED_STRIDE = 4;

const CACHE_LINE = 64;

export class MemoryAccess {
  private readonly type: Type;
  private readonly align: number;
  private readonly start: Value;
  /** The step from lane to lane, if it is the same for all. */
  private readonly step: Polynomial | undefined;

  /** `pointer` replaces the array's base; it is a vector if it differs between the lanes. */
  constructor(
    private readonly emitter: Emitter,
    private readonly location: Location,
    private readonly pointer: Value | undefined,
    private readonly width: number,
    private readonly group: MDNode | undefined,
  ) {
    const { owner, access, offset } = location;
    const { surroundings, builder } = emitter;
    this.type = access.type;
    this.align = isBuffer(owner) ? builder.module.dataLayout.abiAlign(access.type) : access.alignment;
    this.start = pointer ?? (isBuffer(owner) ? surroundings.buffer(owner) : surroundings.invariant(owner.base));
    const step = stride(offset, LANE_VARIABLE);
    this.step = involves(step, LANE_VARIABLE) || pointer?.type.kind === "vector" ? undefined : step;
  }

  /** Whether all the lanes go to one element. */
  get isUniform(): boolean {
    return this.step?.length === 0;
  }

  private tagged<I extends Instruction>(instruction: I): I {
    if (this.group && !isBuffer(this.location.owner)) instruction.setMetadata("llvm.access.group", this.group);
    return instruction;
  }

  private addressOf(lane: number): Value {
    const { builder, indices } = this.emitter;
    const [offset, type] = [atLane(this.location.offset, lane), this.emitter.indexType(this.start)];
    if (this.pointer === undefined) return indices.address(this.start, offset, type);
    const row = this.pointer.type.kind === "vector" ? builder.extractElement(this.pointer, lane) : this.pointer;
    return builder.gep(i8, row, [indices.polynomial(offset, type)]);
  }

  private allAddresses(): Value {
    const { builder, indices } = this.emitter;
    return builder.gep(i8, this.start, [
      indices.vector(this.location.offset, this.emitter.indexType(this.start), this.width),
    ]);
  }

  /** One address after another, so that a far stride needs two registers rather than one for each lane. */
  eachAddress(): Value[] {
    const { builder, indices } = this.emitter;
    const { step, width } = this;
    if (step === undefined || asConstant(step) !== undefined)
      return Array.from({ length: width }, (_, lane) => this.addressOf(lane));
    const distance = indices.polynomial(step, this.emitter.indexType(this.start));
    const addresses = [this.addressOf(0)];
    while (addresses.length < width) addresses.push(builder.gep(i8, addresses[addresses.length - 1], [distance]));
    return addresses;
  }

  /** The stride in elements, if it is a constant whole number of them and they pack into a vector. */
  private elementStride(): number | undefined {
    const bytes = this.step && asConstant(this.step);
    const elements = Number(bytes) / this.emitter.sizeOf(this.type);
    return Number.isInteger(elements) && this.type.text !== "i1" ? elements : undefined;
  }

  /** A vector in the order of memory, which is backwards for a stride of -1. */
  private ordered(vector: Value, elements: number): Value {
    const backwards = Array.from({ length: this.width }, (_, lane) => this.width - 1 - lane);
    return elements === 1 ? vector : this.emitter.builder.shuffleVector(vector, null, backwards);
  }

  loadOne(lane = 0): Value {
    return this.tagged(this.emitter.builder.load(this.type, this.addressOf(lane), { align: this.align }));
  }

  storeOne(value: Value, lane = 0): void {
    this.tagged(this.emitter.builder.store(value, this.addressOf(lane), { align: this.align }));
  }

  /** Asks for the elements that follow the last lane's. A prefetch cannot fault. */
  prefetchNextTile(): void {
    const { builder, machine } = this.emitter;
    if (!machine.prefetches || this.elementStride() !== 1) return;
    const [bytes, start] = [this.width * this.emitter.sizeOf(this.type), this.addressOf(0)];
    const [forReading, keepClose, data] = [0, 3, 1].map((value) => constInt(i32, value));
    for (let offset = bytes; offset < 2 * bytes; offset += CACHE_LINE)
      builder.intrinsic("prefetch", [start.type], [builder.gep(i8, start, [offset]), forReading, keepClose, data]);
  }

  /** Lanes that are masked off give zero. */
  loadLanes(mask: Value | undefined): Value {
    const { builder, indices, machine } = this.emitter;
    const { width, align } = this;
    const type = vectorType(width, this.type);
    const elements = this.elementStride() ?? 0;
    if (Math.abs(elements) === 1) {
      const address = this.addressOf(elements === 1 ? 0 : width - 1);
      const loaded = mask
        ? builder.maskedLoad(type, address, align, this.ordered(mask, elements), constZero(type))
        : builder.load(type, address, { align });
      return this.ordered(loaded, elements);
    }
    if (mask) return builder.maskedLoad(type, this.allAddresses(), align, mask, constZero(type));
    const size = this.emitter.sizeOf(this.type);
    if (this.type.kind === "int" && loadsAsWords(machine, size, size * elements)) {
      const words = vectorType(width, intType(8 * size * elements));
      return builder.trunc(builder.load(words, this.addressOf(0), { align }), type);
    }
    const widest = machine.automaticVectorBits > 0 ? WIDEST_SHUFFLED_STRIDE : size === 4 ? 2 : 0;
    if (elements > 1 && elements <= widest) {
      const spanned = builder.load(vectorType((width - 1) * elements + 1, this.type), this.addressOf(0), { align });
      return builder.shuffleVector(
        spanned,
        null,
        Array.from({ length: width }, (_, lane) => lane * elements),
      );
    }
    const addresses = this.eachAddress();
    return indices.gather(width, (lane) => builder.load(this.type, addresses[lane], { align }));
  }

  storeLanes(vector: Value, mask: Value | undefined): void {
    const { builder } = this.emitter;
    const { width, align } = this;
    const elements = this.elementStride() ?? 0;
    if (Math.abs(elements) === 1) {
      const [value, address] = [this.ordered(vector, elements), this.addressOf(elements === 1 ? 0 : width - 1)];
      if (mask) builder.maskedStore(value, address, align, this.ordered(mask, elements));
      else builder.store(value, address, { align });
    } else if (mask) builder.maskedStore(vector, this.allAddresses(), align, mask);
    else
      for (const [lane, address] of this.eachAddress().entries())
        builder.store(builder.extractElement(vector, lane), address, { align });
  }
}
