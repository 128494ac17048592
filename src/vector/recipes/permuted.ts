/** Look-ups in a table that fits a few registers: its words are permuted, and narrower elements are shifted out of those. */
import { sizeOfGlobal } from "../../analysis/index.ts";
import { PERMUTED, permutationsFor, permutingCost } from "../../analysis/tables.ts";
import {
  constNumber,
  constZero,
  functionType,
  type IRBuilder,
  i8,
  i32,
  intType,
  isOpcode,
  type Value,
  vectorType,
} from "../../ir/index.ts";
import { sequence } from "../../presburger/row.ts";
import type { Access } from "../../scop/model.ts";
import type { Machine } from "../../target/machine.ts";
import type { Emitter } from "../emitter.ts";
import { concatenate } from "../transposition.ts";
import { gathered } from "./gathered.ts";
import type { DirectRecipe } from "./recipe.ts";

const WORDS = vectorType(PERMUTED.lanes, i32);
const REGISTER_BYTES = PERMUTED.bytes / 2;

/** The permutations that a look-up takes. Undefined if the load is not one, or its table is too large. */
function permutationsOf({ array, type, alignment, pointer }: Access, machine: Machine): number | undefined {
  // The base of an array of rows is their table of pointers, even where the row is fixed.
  const isLookUp =
    array.kind === "memory" &&
    !array.isWritten &&
    pointer?.kind === "compute" &&
    pointer.operands[0].kind === "invariant" &&
    pointer.operands[0].value === array.base;
  return isLookUp ? permutationsFor(array.base, type, alignment, machine) : undefined;
}

export const permuted: DirectRecipe = {
  description: "looked up in registers",
  takesMasks: true,
  fits: ({ access, width }, machine) =>
    width >= PERMUTED.lanes && (width & (width - 1)) === 0 && permutationsOf(access, machine) !== undefined,
  cost({ access, width }, machine) {
    const count = permutationsOf(access, machine) ?? 0;
    return { accesses: 2 * count, shuffles: ((width / PERMUTED.lanes) * permutingCost(count)) / 2 };
  },
  load(memory, mask) {
    const { emitter, rows, width } = memory;
    const { builder, indices } = emitter;
    const { access, offset } = memory.location;
    if (rows === undefined || !isOpcode(rows, "getelementptr") || access.array.kind !== "memory")
      return gathered.load(memory, mask);
    const offsets = builder.add(
      builder.sextOrTrunc(rows.operand(1), vectorType(width, i32)),
      builder.splat(width, indices.polynomial(offset, i32)),
    );
    const found = lookUp(emitter, access.array.base, access, offsets, width);
    return mask ? builder.select(mask, found, constZero(found.type)) : found;
  },
  store: gathered.store,
};

/** For each of `width` lanes, the word of two registers that the low bits of its index pick. */
export function permuteWords(builder: IRBuilder, [low, high]: readonly Value[], indices: Value, width: number): Value {
  const permute = builder.module.declareFunction(
    "llvm.x86.avx512.vpermi2var.d.512",
    functionType(WORDS, [WORDS, WORDS, WORDS]),
  );
  const parts = sequence(0, width / PERMUTED.lanes).map((part) => {
    const own = builder.shuffleVector(indices, null, sequence(part * PERMUTED.lanes, PERMUTED.lanes));
    return builder.call(permute, [low, own, high]);
  });
  return concatenate(builder, parts, width);
}

/** `offsets` are in bytes, as `i32`. Whatever they are, only the table is read. */
function lookUp(emitter: Emitter, table: Value, { type }: Access, offsets: Value, width: number): Value {
  const { builder } = emitter;
  const bytes = sizeOfGlobal(table) ?? 0;
  const start = emitter.surroundings.invariant(table);
  const register = (from: number): Value => {
    const length = Math.min(REGISTER_BYTES, bytes - from);
    if (length <= 0) return constZero(WORDS);
    const part = builder.load(vectorType(length, i8), builder.gep(i8, start, [from]), { align: 1 });
    const padded = sequence(0, REGISTER_BYTES).map((at) => Math.min(at, length));
    return builder.bitcast(builder.shuffleVector(part, constZero(part.type), padded), WORDS);
  };
  const pairs = sequence(0, Math.ceil(bytes / PERMUTED.bytes)).map((at) =>
    [0, REGISTER_BYTES].map((half) => register(at * PERMUTED.bytes + half)),
  );
  const frozen = builder.freeze(offsets);
  const each = (value: number): Value => constNumber(frozen.type, value);
  const word = builder.lshr(frozen, each(2));
  let found = pairs.map((pair) => permuteWords(builder, pair, word, width));
  for (let bit = PERMUTED.bytes; found.length > 1; bit *= 2) {
    const isHigh = builder.icmp("ne", builder.and(frozen, each(bit)), each(0));
    found = found.flatMap((low, at, all) =>
      at % 2 ? [] : all[at + 1] ? builder.select(isHigh, all[at + 1], low) : low,
    );
  }
  const shifted =
    emitter.sizeOf(type) === 4 ? found[0] : builder.lshr(found[0], builder.shl(builder.and(frozen, each(3)), each(3)));
  const elements = vectorType(width, intType(8 * emitter.sizeOf(type)));
  return builder.bitcast(builder.zextOrTrunc(shifted, elements), vectorType(width, type));
}
