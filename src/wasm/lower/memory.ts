/**
 * Loads and stores. Memory is not shared and has no protected pages, so reading past an object is harmless, and so is
 * writing back what was there.
 */
import { intType, type Type, type Value, type VectorType } from "../../ir/index.ts";
import { constant, type Graph, type Node, splitConstant } from "../graph.ts";
import { RESERVED_BYTES } from "../memory.ts";
import { mapParts, resizeMask } from "./conversions.ts";
import { IntegerRules } from "./integers.ts";
import { range, type Vector } from "./lanes.ts";
import { bitSelect } from "./masks.ts";
import { isAggregate, isWide, registerOf, type Scalar, Unsupported } from "./types.ts";
import { asVectorType, isMask, type Lowered, type Values } from "./values.ts";
import { exactParts, maskBits, selectLanes } from "./vectors.ts";

/** The powers of two that add up to a size, each with its offset. */
function chunks(size: number): [number, number][] {
  return [16, 8, 4, 2, 1].filter((chunk) => size & chunk).map((chunk) => [chunk, size & -(2 * chunk)]);
}

export function maskFromBits(values: Values, type: VectorType, bits: Node): Vector {
  const rules = new IntegerRules(values.g, type.length);
  return values.fromLanes(
    type,
    range(type.length).map((lane) => rules.resize(rules.op("shr_u", bits, lane), 1, false)),
  );
}

export class Memory {
  private readonly g: Graph;

  constructor(private readonly values: Values) {
    this.g = values.g;
  }

  /** The low half of a pointer or a size that has 64 bits. */
  word(node: Node): Node {
    return node.type === "i32" ? node : new IntegerRules(this.g, 64).resize(node, 32, false);
  }

  private locate(pointer: Node, skipped: number): [Node, number] {
    const [base, addend] = splitConstant(pointer);
    const offset = Number(BigInt.asIntN(32, addend)) + skipped;
    if (base !== null && offset >= 0 && offset <= RESERVED_BYTES) return [this.word(base), offset];
    return [this.word(pointer), skipped];
  }

  private read(name: string, pointer: Node, skipped: number): Node {
    return this.g.load(name, ...this.locate(pointer, skipped));
  }

  private write(name: string, pointer: Node, skipped: number, value: Node, lane = 0): void {
    const [address, offset] = this.locate(pointer, skipped);
    const node = this.g.effect(name, [address, value]);
    node.offset = offset;
    node.lane = lane;
  }

  loadScalar(type: Scalar, pointer: Node, skipped = 0): Node {
    const { bits } = type;
    const node = this.read(
      bits <= 16 ? `i32.load${bits <= 8 ? 8 : 16}_u` : `${registerOf(type)}.load`,
      pointer,
      skipped,
    );
    return type.kind === "float" || bits === 8 || bits === 16 ? node : new IntegerRules(this.g, bits).wrap(node);
  }

  storeScalar(type: Scalar, value: Node, pointer: Node, skipped = 0): void {
    const { bits } = type;
    if (value.name.includes("extract_lane") && value.name.startsWith(`${type.kind[0]}${bits}x`))
      this.write(`v128.store${bits}_lane`, pointer, skipped, value.args[0], value.lane);
    else if (bits === 32 || bits === 64) this.write(`${value.type}.store`, pointer, skipped, value);
    else
      for (const [size, offset] of chunks(Math.ceil(bits / 8))) {
        const rest = offset === 0 ? value : new IntegerRules(this.g, bits).op("shr_u", value, 8 * offset);
        const name = size < 4 ? `i32.store${8 * size}` : `i${8 * size}.store`;
        this.write(name, pointer, skipped + offset, size < 8 ? this.word(rest) : rest);
      }
  }

  /** The bytes in each part of a vector. */
  private partSizes(type: VectorType): number[] {
    const { types } = this.values;
    const shape = types.shape(type);
    if (shape.bits !== types.scalar(type).bits) throw new Unsupported(`${type} in memory`);
    const size = (type.length * shape.bits) / 8;
    return range(Math.ceil(size / 16)).map((index) => Math.min(16, size - 16 * index));
  }

  load(type: Type, pointer: Node, skipped = 0): Lowered {
    const { values } = this;
    const { types } = values;
    if (isAggregate(type)) {
      types.parts(type);
      return types
        .members(type)
        .flatMap((member) => values.asParts(this.load(member.type, pointer, skipped + member.offset), member.type));
    }
    if (isWide(type)) {
      const word = new IntegerRules(this.g, type.bits - 64, "i64");
      return [this.read("i64.load", pointer, skipped), word.wrap(this.read("i64.load", pointer, skipped + 8))];
    }
    if (type.kind !== "vector") return [this.loadScalar(types.scalar(type), pointer, skipped)];
    if (isMask(type))
      return maskFromBits(values, type, this.loadScalar(types.scalar(intType(type.length)), pointer, skipped));
    return this.partSizes(type).map((size, index) =>
      this.read(size > 8 ? "v128.load" : `v128.load${size > 4 ? 64 : 32}_zero`, pointer, skipped + 16 * index),
    );
  }

  store(type: Type, parts: readonly Node[], pointer: Node, skipped = 0): void {
    const { values } = this;
    const { types } = values;
    if (isAggregate(type)) {
      const rest = [...parts];
      for (const member of types.members(type))
        this.store(member.type, rest.splice(0, types.parts(member.type).length), pointer, skipped + member.offset);
    } else if (isWide(type)) {
      const rest = type.bits - 64;
      this.write("i64.store", pointer, skipped, parts[0]);
      this.storeScalar(intType(rest), rest > 32 ? parts[1] : this.word(parts[1]), pointer, skipped + 8);
    } else if (type.kind !== "vector") this.storeScalar(types.scalar(type), parts[0], pointer, skipped);
    else if (isMask(type))
      this.storeScalar(
        types.scalar(intType(type.length)),
        maskBits(this.g, values.asVector(parts, type)),
        pointer,
        skipped,
      );
    else
      for (const [index, bytes] of this.partSizes(type).entries())
        for (const [size, offset] of chunks(bytes)) {
          const name = size === 16 ? "v128.store" : `v128.store${8 * size}_lane`;
          this.write(name, pointer, skipped + 16 * index + offset, parts[index], offset / size);
        }
  }

  copy(target: Node, source: Node, size: Node): void {
    const pieces = this.pieces(size);
    if (pieces === undefined)
      this.g.effect(
        "memory.copy",
        [target, source, size].map((node) => this.word(node)),
      ).trailer = [0, 0];
    else {
      const loaded = pieces.map(([bytes, at]) =>
        bytes === 16 ? this.read("v128.load", source, at) : this.loadScalar(intType(8 * bytes), source, at),
      );
      for (const [index, [bytes, at]] of pieces.entries()) this.storePiece(bytes, loaded[index], target, at);
    }
  }

  fill(target: Node, byte: Node, size: Node): void {
    const pieces = byte.isConstant ? this.pieces(size) : undefined;
    if (pieces === undefined) this.g.effect("memory.fill", [this.word(target), byte, this.word(size)]).trailer = [0];
    else
      for (const [bytes, at] of pieces) {
        const pattern = (((1n << BigInt(8 * bytes)) - 1n) / 255n) * byte.bits;
        this.storePiece(bytes, constant(bytes === 16 ? "v128" : bytes === 8 ? "i64" : "i32", pattern), target, at);
      }
  }

  /** The bulk instructions call into the engine, which does not pay for a few bytes. */
  private pieces(size: Node): [number, number][] | undefined {
    if (!size.isConstant || size.bits > 128n) return undefined;
    const bytes = Number(size.bits);
    const whole = range(bytes >> 4).map((index): [number, number] => [16, 16 * index]);
    return [...whole, ...chunks(bytes & 15).map(([chunk, at]): [number, number] => [chunk, (bytes & ~15) + at])];
  }

  private storePiece(bytes: number, value: Node, pointer: Node, skipped: number): void {
    if (bytes === 16) this.write("v128.store", pointer, skipped, value);
    else this.storeScalar(intType(8 * bytes), value, pointer, skipped);
  }

  /** An address that may be wild unless `isUsed` holds. */
  private guarded(isUsed: Node, pointer: Node): Node {
    return this.g.select(isUsed, this.word(pointer), constant("i32", 0));
  }

  /** For each part of a vector in memory, its mask and where to find it. */
  private maskedParts(type: VectorType, pointer: Value, mask: Value): { mask: Node; address: Node }[] {
    const { g, values } = this;
    this.partSizes(type);
    return exactParts(g, resizeMask(g, values.vector(mask), values.types.shape(type).bits)).map((part, index) => ({
      mask: part,
      address: this.guarded(g.op("v128.any_true", part), g.plus(values.scalar(pointer), 16 * index)),
    }));
  }

  private laneAddress(pointers: Value, mask: Value, lane: number): Node {
    return this.guarded(this.values.lane(mask, lane), this.values.lane(pointers, lane));
  }

  /** `pointer` is a vector for a gather. */
  maskedLoad(pointer: Value, mask: Value, otherwise: Value): Vector {
    const { g, values } = this;
    const type = asVectorType(otherwise.type);
    const old = values.vector(otherwise);
    if (pointer.type.kind === "vector") {
      const lanes = range(type.length).map((lane) =>
        this.loadScalar(values.types.scalar(type), this.laneAddress(pointer, mask, lane)),
      );
      return selectLanes(
        g,
        values.vector(mask),
        values.fromLanes(type, lanes),
        values.asVector(values.parts(otherwise), type),
      );
    }
    const places = this.maskedParts(type, pointer, mask);
    return mapParts(old, old.shape, (part, index) =>
      bitSelect(g, places[index].mask, this.read("v128.load", places[index].address, 0), part),
    );
  }

  /** `pointer` is a vector for a scatter. */
  maskedStore(value: Value, pointer: Value, mask: Value): void {
    const { g, values } = this;
    const type = asVectorType(value.type);
    if (pointer.type.kind === "vector")
      for (const lane of range(type.length))
        this.storeScalar(values.types.scalar(type), values.lane(value, lane), this.laneAddress(pointer, mask, lane));
    else
      for (const [index, place] of this.maskedParts(type, pointer, mask).entries()) {
        const blended = bitSelect(g, place.mask, values.parts(value)[index], this.read("v128.load", place.address, 0));
        this.write("v128.store", place.address, 0, blended);
      }
  }
}
