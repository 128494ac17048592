/**
 * A gather from one table, at indices of 32 bits. They are often close together: neighbouring pixels in a row, or the
 * nodes of one level of a tree. Then all that lies from the least to the greatest is loaded whole, and permuted. The
 * program reads both of those ends, so it may read what is between them.
 */
import { PERMUTED } from "../../analysis/tables.ts";
import {
  constBool,
  constInt,
  constNumber,
  constVector,
  constZero,
  i8,
  i32,
  i64,
  intType,
  type Type,
  type Value,
  vectorType,
} from "../../ir/index.ts";
import { sequence } from "../../presburger/row.ts";
import { areLoadsWatched } from "../../target/architecture.ts";
import type { Machine } from "../../target/machine.ts";
import type { Emitter } from "../emitter.ts";
import { markFinished } from "../loop-hints.ts";
import { permuteWords } from "./permuted.ts";

const WORD = 4;
const REGISTER_BYTES = PERMUTED.bytes / 2;
/** On Zen 5 a gather takes as long as about twelve, and finding the ends as three. */
const MOST_PERMUTATIONS = 8;

/** Only AVX-512's gathers are sure to beat a load for each lane. */
export const hasGathers = ({ vectorBits }: Machine, size: number): boolean => vectorBits >= 512 && size >= WORD;

export class IndexedGather {
  private readonly size: number;
  /** The least and the greatest index of the lanes that are on, if it needs them. With none on, the least is the greater. */
  readonly ends: readonly Value[] | undefined;

  /** The elements lie `step` bytes apart. Lanes that are off in `mask` read nothing of their own, and get any value. */
  constructor(
    private readonly emitter: Emitter,
    private readonly type: Type,
    private readonly table: Value,
    private readonly index: Value,
    private readonly step: number,
    private readonly width: number,
    private readonly mask: Value | undefined,
  ) {
    this.size = emitter.sizeOf(type);
    const end = (kind: string, idle: number): Value =>
      emitter.builder.intrinsic(`vector.reduce.${kind}`, [index.type], [this.idlingAt(constInt(i32, idle))]);
    const needsEnds = this.mayPermute || (mask !== undefined && !hasGathers(emitter.machine, this.size));
    this.ends = needsEnds ? [end("smin", 2 ** 31 - 1), end("smax", -(2 ** 31))] : undefined;
  }

  private get mayPermute(): boolean {
    const { size, step, type, width } = this;
    const { vectorBits, maskedBits } = this.emitter.machine;
    const unit = Math.min(size, WORD);
    const isPlain = type.kind !== "ptr" && this.emitter.builder.module.dataLayout.sizeInBits(type) === 8 * size;
    const fitsWords = size <= 2 * WORD && step % unit === 0 && step <= 8 * WORD && maskedBits <= 8 * unit;
    const mayOverhang = size >= WORD || !areLoadsWatched(this.emitter.builder.fn);
    return vectorBits >= 512 && width >= 2 * PERMUTED.lanes && isPlain && fitsWords && mayOverhang;
  }

  private idlingAt(idle: Value): Value {
    const { builder } = this.emitter;
    return this.mask ? builder.select(this.mask, this.index, builder.splat(this.width, idle)) : this.index;
  }

  private inBytes(index: Value): Value {
    return this.emitter.builder.mul(index, constNumber(index.type, this.step));
  }

  private byInstruction(type: Type, addresses: Value): Value {
    const { builder } = this.emitter;
    const lanes = vectorType(this.width, type);
    const mask = this.mask ?? builder.splat(this.width, constBool(true));
    return builder.maskedLoad(lanes, addresses, 1, mask, constZero(lanes));
  }

  private laneByLane(index: Value): Value {
    const { builder, indices } = this.emitter;
    return indices.gather(this.width, (lane) => {
      const bytes = this.inBytes(builder.sext(builder.extractElement(index, lane), i64));
      return builder.load(this.type, builder.gep(i8, this.table, [bytes]), { align: 1 });
    });
  }

  /** The elements that start `bytes` into some words. */
  private cutFrom(words: Value, bytes: Value): Value {
    const { builder } = this.emitter;
    const shifted = builder.lshr(words, builder.shl(bytes, constNumber(bytes.type, 3)));
    const integers = builder.trunc(shifted, vectorType(this.width, intType(8 * this.size)));
    return builder.bitcast(integers, vectorType(this.width, this.type));
  }

  /** An element narrower than a word is cut from the aligned word around it, which lies in the same page. */
  private scattered(): Value {
    const { emitter, type, table, index, step, size, width, ends } = this;
    const { builder } = emitter;
    if (hasGathers(emitter.machine, size)) {
      const unit = Math.min(8, step & -step);
      const elements = builder.mul(index, constNumber(index.type, step / unit));
      return this.byInstruction(type, builder.gep(intType(8 * unit), table, [elements]));
    }
    if (ends === undefined) return this.laneByLane(index);
    if (!this.mayPermute)
      return emitter.guarded(builder.icmp("sle", ends[0], ends[1]), vectorType(width, type), () =>
        this.laneByLane(this.idlingAt(ends[0])),
      );
    const bytes = this.inBytes(index);
    const addresses = builder.add(bytes, builder.splat(width, builder.ptrtoint(table, i32)));
    const past = builder.and(addresses, constNumber(bytes.type, WORD - 1));
    // An element that is not aligned may lie across two such words.
    const within = builder.intrinsic("umin", [bytes.type], [past, constNumber(bytes.type, WORD - size)]);
    return this.cutFrom(this.byInstruction(i32, builder.gep(i8, table, [builder.sub(bytes, within)])), within);
  }

  /** The register that starts `first` bytes after `start`, as far as the byte `last`. */
  private register(start: Value, first: Value, last: Value): Value {
    const { builder, indices } = this.emitter;
    const unit = Math.min(this.size, WORD);
    const [element, count] = [intType(8 * unit), REGISTER_BYTES / unit];
    const left = indices.extremum("min", builder.sub(last, first), constInt(i64, REGISTER_BYTES));
    const offsets = constVector(sequence(0, count).map((at) => constInt(element, at * unit)));
    const mask = builder.icmp("sle", offsets, builder.splat(count, builder.trunc(left, element)));
    const loaded = builder.maskedLoad(offsets.type, builder.gep(i8, start, [first]), 1, mask, constZero(offsets.type));
    return builder.bitcast(loaded, vectorType(PERMUTED.lanes, i32));
  }

  /** `last` is the last byte of the greatest element, counted from the least. */
  private permuted(least: Value, last: Value): Value {
    const { emitter, size, width } = this;
    const { builder } = emitter;
    const bytes = this.inBytes(builder.sub(builder.freeze(this.index), builder.splat(width, least)));
    const each = (value: number): Value => constNumber(bytes.type, value);
    const places = sequence(0, Math.ceil(size / WORD)).map((word) =>
      builder.add(builder.lshr(bytes, each(2)), each(word)),
    );
    const start = builder.gep(i8, this.table, [this.inBytes(builder.sext(least, i64))]);
    const pick = (first: Value): Value[] => {
      const pair = [first, builder.add(first, constInt(i64, REGISTER_BYTES))].map((at) =>
        this.register(start, at, last),
      );
      return places.map((place) => permuteWords(builder, pair, place, width));
    };
    const slots = pick(constZero(i64)).map((found) => {
      const slot = emitter.slot(found.type, "lw.picked");
      builder.store(found, slot);
      return slot;
    });
    const stride = constInt(i64, PERMUTED.bytes);
    const pickFurther = (first: Value): void => {
      const firstWord = builder.splat(width, builder.trunc(builder.lshr(first, constInt(i64, 2)), i32));
      for (const [at, found] of pick(first).entries()) {
        const isReached = builder.icmp("uge", places[at], firstWord);
        builder.store(builder.select(isReached, found, builder.load(found.type, slots[at])), slots[at]);
      }
    };
    emitter.branch(builder.icmp("sge", last, stride), () =>
      markFinished(emitter.repeat("lw.window", stride, last, stride, pickFurther), "never"),
    );
    const [low, high] = slots.map((slot) => builder.load(bytes.type, slot));
    if (size < WORD) return this.cutFrom(low, builder.and(bytes, each(WORD - 1)));
    const interleaved = sequence(0, width).flatMap((lane) => [lane, lane + width]);
    return builder.bitcast(high ? builder.shuffleVector(low, high, interleaved) : low, vectorType(width, this.type));
  }

  load(): Value {
    const { emitter, size, ends } = this;
    const { builder } = emitter;
    if (ends === undefined || !this.mayPermute) return this.scattered();
    const [least, greatest] = ends.map((end) => builder.sext(end, i64));
    // With no lane on, it is far below zero.
    const last = builder.add(this.inBytes(builder.sub(greatest, least)), constInt(i64, size - 1));
    const reach = (MOST_PERMUTATIONS / Math.ceil(size / WORD)) * PERMUTED.bytes;
    const isClose = builder.icmp("ult", last, constInt(i64, reach));
    return emitter.either(
      isClose,
      () => this.permuted(ends[0], last),
      () => this.scattered(),
    );
  }
}
