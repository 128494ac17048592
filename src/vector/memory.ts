/** The addresses of one access in all its lanes, and its loads and stores by the recipe that suits them. */

import { constInt, type Instruction, i8, i32, type MDNode, type Type, type Value, vectorType } from "../ir/index.ts";
import { asConstant, involves, type Polynomial, stride } from "../scop/polynomial.ts";
import { atLane, LANE_VARIABLE } from "./atoms.ts";
import type { Emitter } from "./emitter.ts";
import { isBuffer, type Location } from "./locations.ts";
import { directRecipe } from "./recipes/choice.ts";
import { type LaneShape, laneShape, rereads } from "./recipes/recipe.ts";

const CACHE_LINE = 64;

export class MemoryAccess {
  readonly type: Type;
  readonly align: number;
  /** In bytes from lane to lane; NaN unless it is a constant. */
  readonly stride: number;
  private readonly start: Value;
  /** The step from lane to lane, if it is the same for all. */
  private readonly step: Polynomial | undefined;

  /** `pointer` replaces the array's base; it is a vector if it differs between the lanes. */
  constructor(
    readonly emitter: Emitter,
    readonly location: Location,
    private readonly pointer: Value | undefined,
    readonly width: number,
    private readonly group: MDNode | undefined,
  ) {
    const { owner, access, offset } = location;
    const { surroundings, builder } = emitter;
    this.type = access.type;
    this.align = isBuffer(owner) ? builder.module.dataLayout.abiAlign(access.type) : access.alignment;
    this.start = pointer ?? (isBuffer(owner) ? surroundings.buffer(owner) : surroundings.invariant(owner.base));
    const step = stride(offset, LANE_VARIABLE);
    this.step = involves(step, LANE_VARIABLE) || pointer?.type.kind === "vector" ? undefined : step;
    this.stride = Number(this.step && asConstant(this.step));
  }

  get lanesType(): Type {
    return vectorType(this.width, this.type);
  }

  /** Whether all the lanes go to one element. */
  get isUniform(): boolean {
    return this.step?.length === 0;
  }

  /** The vector of pointers, if that is all that the lanes differ in. */
  get rows(): Value | undefined {
    const { pointer, location } = this;
    return pointer?.type.kind === "vector" && !involves(location.offset, LANE_VARIABLE) ? pointer : undefined;
  }

  private tagged<I extends Instruction>(instruction: I): I {
    if (this.group && !isBuffer(this.location.owner)) instruction.setMetadata("llvm.access.group", this.group);
    return instruction;
  }

  addressOf(lane: number): Value {
    const { builder, indices } = this.emitter;
    const [offset, type] = [atLane(this.location.offset, lane), this.emitter.indexType(this.start)];
    if (this.pointer === undefined) return indices.address(this.start, offset, type);
    const row = this.pointer.type.kind === "vector" ? builder.extractElement(this.pointer, lane) : this.pointer;
    return builder.gep(i8, row, [indices.polynomial(offset, type)]);
  }

  allAddresses(): Value {
    const { builder, indices } = this.emitter;
    return builder.gep(i8, this.start, [
      indices.vector(this.location.offset, this.emitter.indexType(this.start), this.width),
    ]);
  }

  get isEvenlySpaced(): boolean {
    return this.step !== undefined;
  }

  /** In bytes, between lanes that are evenly spaced. */
  distance(): Value {
    return this.emitter.indices.polynomial(this.step ?? [], this.emitter.indexType(this.start));
  }

  /** One address after another, so that a far stride needs two registers rather than one for each lane. */
  eachAddress(): Value[] {
    const { builder } = this.emitter;
    const { step, width } = this;
    if (step === undefined || asConstant(step) !== undefined)
      return Array.from({ length: width }, (_, lane) => this.addressOf(lane));
    const distance = this.distance();
    const addresses = [this.addressOf(0)];
    while (addresses.length < width) addresses.push(builder.gep(i8, addresses[addresses.length - 1], [distance]));
    return addresses;
  }

  loadOne(lane = 0): Value {
    return this.tagged(this.emitter.builder.load(this.type, this.addressOf(lane), { align: this.align }));
  }

  storeOne(value: Value, lane = 0): void {
    this.tagged(this.emitter.builder.store(value, this.addressOf(lane), { align: this.align }));
  }

  /** Asks for the next tile along the lanes, or the one that lies `distance` bytes on. A prefetch cannot fault. */
  prefetch(distance = this.width * this.stride): void {
    const { builder, machine } = this.emitter;
    if (!machine.prefetches || this.stride !== this.emitter.sizeOf(this.type)) return;
    const [bytes, start] = [this.width * this.emitter.sizeOf(this.type), this.addressOf(0)];
    const [forReading, keepClose, data] = [0, 3, 1].map((value) => constInt(i32, value));
    for (let offset = distance; offset < distance + bytes; offset += CACHE_LINE)
      builder.intrinsic("prefetch", [start.type], [builder.gep(i8, start, [offset]), forReading, keepClose, data]);
  }

  shape(isStore: boolean, mask: Value | undefined): LaneShape {
    const { access, instance } = this.location;
    const shape = laneShape(access, this.emitter.sizeOf(this.type), this.width, this.stride);
    return {
      ...shape,
      isStore,
      isMasked: mask !== undefined,
      isReread: isStore && rereads(instance.piece.statement, access),
    };
  }

  loadLanes(mask: Value | undefined): Value {
    return directRecipe(this.shape(false, mask), this.emitter.machine).load(this, mask);
  }

  storeLanes(vector: Value, mask: Value | undefined): void {
    directRecipe(this.shape(true, mask), this.emitter.machine).store(this, vector, mask);
  }
}
