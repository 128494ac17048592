/** Gives each piece of a slot a slot of its own, and turns every access into loads and stores of whole pieces. */

import {
  type AllocaInst,
  constInt,
  constPoison,
  constUndef,
  constZero,
  Flag,
  IRBuilder,
  i8,
  intType,
  type Type,
  type Value,
} from "../../ir/index.ts";
import { insertSlot, suffixed } from "../edit/make.ts";
import { markedPointer } from "../edit/slots.ts";
import { withTypeTagOf } from "../edit/type-tags.ts";
import type { Field, SlotUses, Transfer } from "./accesses.ts";
import type { SlotPiece } from "./pieces.ts";

export interface Part extends SlotPiece {
  readonly slot: AllocaInst;
}

/** Leaves `slot` without uses, for the caller to erase. */
export function rewriteSlot(slot: AllocaInst, uses: SlotUses, pieces: readonly SlotPiece[]): Part[] {
  const parts = pieces.map((piece) => {
    const name = pieces.length === 1 ? slot.name : suffixed(slot.name, String(piece.start));
    return { ...piece, slot: insertSlot(slot, piece.type, name, 1) };
  });
  const within = ({ start, end }: Field | Transfer): Part[] =>
    parts.filter((part) => start <= part.start && part.end <= end);

  for (const { instruction, fields } of uses.accesses) {
    const builder = new IRBuilder(instruction);
    if (instruction.opcode === "load") {
      let value: Value = constPoison(instruction.type);
      for (const field of fields) {
        const member = read(builder, field, within(field));
        value = field.path.length === 0 ? member : builder.insertValue(value, member, field.path);
      }
      instruction.replaceAllUsesWith(value);
    } else
      for (const field of fields) {
        const value = field.path.length === 0 ? instruction.value : builder.extractValue(instruction.value, field.path);
        write(builder, value, field, within(field));
      }
    instruction.erase();
  }
  for (const transfer of uses.transfers) rewriteTransfer(transfer, within(transfer));
  for (const marker of uses.markers) {
    const builder = new IRBuilder(marker);
    if (marker.intrinsic === "lifetime.start" && markedPointer(marker) === slot)
      for (const part of parts) builder.store(constUndef(part.type), part.slot);
    marker.erase();
  }
  for (const address of uses.addresses.toReversed()) address.erase();
  return parts;
}

/** The same bits as another type of the same size. */
function reinterpret(builder: IRBuilder, value: Value, type: Type): Value {
  if (value.type === type) return value;
  const bits = intType(builder.fn.module.dataLayout.sizeInBits(type));
  const plain = value.type.kind === "ptr" ? builder.ptrtoint(value, bits) : value;
  if (type.kind !== "ptr") return plain.type === type ? plain : builder.bitcast(plain, type);
  return builder.inttoptr(plain.type === bits ? plain : builder.bitcast(plain, bits), type);
}

/** The type of a vector's lanes, if each of the parts is one lane. */
function laneType({ type, start, end }: Field, parts: readonly Part[]): Type | null {
  if (type.kind !== "vector" || parts.length !== type.length) return null;
  return parts.every((part) => (part.end - part.start) * type.length === end - start) ? type.element : null;
}

/** Where a part's bits are within the integer that `field` is in memory. */
function shiftOf(builder: IRBuilder, field: Field, part: Part): number {
  return 8 * (builder.fn.module.dataLayout.bigEndian ? field.end - part.end : part.start - field.start);
}

function read(builder: IRBuilder, field: Field, parts: readonly Part[]): Value {
  const load = (part: Part, type: Type): Value => reinterpret(builder, builder.load(part.type, part.slot), type);
  if (parts.length === 1) return load(parts[0], field.type);
  const lane = laneType(field, parts);
  if (lane !== null)
    return parts.reduce<Value>(
      (vector, part, index) => builder.insertElement(vector, load(part, lane), index),
      constPoison(field.type),
    );
  const whole = intType(8 * (field.end - field.start));
  const shifted = parts.map((part) => {
    const bits = builder.zext(load(part, intType(8 * (part.end - part.start))), whole);
    const shift = shiftOf(builder, field, part);
    return shift === 0 ? bits : builder.shl(bits, constInt(whole, shift), { flags: Flag.nuw });
  });
  return reinterpret(
    builder,
    shifted.reduce((a, b) => builder.or(a, b)),
    field.type,
  );
}

function write(builder: IRBuilder, value: Value, field: Field, parts: readonly Part[]): void {
  const store = (bits: Value, part: Part): void => void builder.store(reinterpret(builder, bits, part.type), part.slot);
  if (parts.length === 1) store(value, parts[0]);
  else if (laneType(field, parts) !== null)
    for (const [index, part] of parts.entries()) store(builder.extractElement(value, index), part);
  else {
    const whole = reinterpret(builder, value, intType(8 * (field.end - field.start)));
    for (const part of parts) {
      const shift = shiftOf(builder, field, part);
      const shifted = shift === 0 ? whole : builder.lshr(whole, constInt(whole.type, shift));
      store(builder.trunc(shifted, intType(8 * (part.end - part.start))), part);
    }
  }
}

function rewriteTransfer({ call, start, isTarget }: Transfer, parts: readonly Part[]): void {
  const builder = new IRBuilder(call);
  const other = call.operand(isTarget ? 1 : 0);
  const otherAlign = call.paramAttributes[isTarget ? 1 : 0]?.integer("align") ?? 1;
  for (const part of parts) {
    if (other.kind === "int") {
      const size = part.end - part.start;
      const bits = constInt(intType(8 * size), (other.unsigned * ((1n << BigInt(8 * size)) - 1n)) / 255n);
      builder.store(other.isZero ? constZero(part.type) : reinterpret(builder, bits, part.type), part.slot);
      continue;
    }
    const offset = part.start - start;
    const address = offset === 0 ? other : builder.gep(i8, other, [offset], { flags: Flag.inbounds });
    const align = offset === 0 ? otherAlign : Math.min(otherAlign, offset & -offset);
    if (isTarget) builder.store(withTypeTagOf(call, builder.load(part.type, address, { align })), part.slot);
    else withTypeTagOf(call, builder.store(builder.load(part.type, part.slot), address, { align }));
  }
  call.erase();
}
