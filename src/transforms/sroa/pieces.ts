/** Cuts a slot into pieces so that every access covers whole pieces. */
import {
  type AllocaInst,
  arrayType,
  type DataLayout,
  i8,
  intType,
  ptr,
  scalarType,
  type Type,
} from "../../ir/index.ts";
import { type Field, fieldsOf, MAX_PIECES, type SlotUses } from "./accesses.ts";

/** Padding is copied as an integer, of at most this many bytes. */
const MAX_UNTYPED_BYTES = 16;

export interface SlotPiece {
  readonly start: number;
  readonly end: number;
  readonly type: Type;
}

/** Whether a value of the type can be taken to and from an integer of its size in memory. */
function hasPlainBits(type: Type, layout: DataLayout): boolean {
  if (type.kind === "ptr") return type.addressSpace === 0;
  const lane = scalarType(type);
  if (lane.kind !== "int" && lane.kind !== "float") return false;
  return lane.bits % 8 === 0 && lane.text !== "ppc_fp128" && layout.sizeInBits(type) === 8 * layout.storeSize(type);
}

export const isBytes = ({ allocatedType: type }: AllocaInst): boolean => type.kind === "array" && type.element === i8;

/** Whether some bytes are copied but never accessed. */
export function isPartlyUntyped({ accesses, transfers }: SlotUses): boolean {
  const fields = accesses.flatMap(({ fields }) => fields).sort((a, b) => a.start - b.start);
  const reach = (from: number): number =>
    fields.reduce((to, { start, end }) => (start <= to ? Math.max(to, end) : to), from);
  return transfers.some(({ start, end }) => reach(start) < end);
}

/** Bytes stand for words as wide as their alignment allows, and any word that could be a pointer for one. */
function declaredType(slot: AllocaInst, layout: DataLayout): Type {
  const { allocatedType: type, align } = slot;
  // Rust exchanges words through slots that are not aligned.
  const isOneWord = 8 * layout.allocSize(type) === layout.pointerBits();
  const bits = isOneWord ? layout.pointerBits() : Math.min(8 * align, layout.pointerBits());
  return type.kind === "array" && isBytes(slot) && bits > 8 && (8 * type.length) % bits === 0
    ? arrayType((8 * type.length) / bits, bits === layout.pointerBits() ? ptr : intType(bits))
    : type;
}

/** In order of address; null when the slot should stay in memory. */
export function choosePieces(slot: AllocaInst, uses: SlotUses): SlotPiece[] | null {
  const layout = slot.fn.module.dataLayout;
  const distinct = new Map<string, Field>();
  for (const { fields } of uses.accesses)
    for (const field of fields) distinct.set(`${field.start} ${field.type.id}`, field);
  if (distinct.size > 4 * MAX_PIECES) return null;
  const accessed = [...distinct.values()];
  const ranges = [...accessed, ...uses.transfers];
  // Bytes that are only copied keep the types they were declared with, so that pointers stay pointers.
  const declared = uses.transfers.length === 0 ? [] : fieldsOf(declaredType(slot, layout), 0, layout);
  if (declared === null) return null;
  const isInsideAccess = (cut: number): boolean => accessed.some(({ start, end }) => start < cut && cut < end);
  const edges = ({ start, end }: { start: number; end: number }): number[] => [start, end];
  const cuts = [
    ...new Set([...ranges.flatMap(edges), ...declared.flatMap(edges).filter((cut) => !isInsideAccess(cut))]),
  ];
  cuts.sort((a, b) => a - b);

  const pieces: SlotPiece[] = [];
  for (let index = 1; index < cuts.length; index++) {
    const [start, end] = [cuts[index - 1], cuts[index]];
    const covers = (range: { start: number; end: number }): boolean => range.start <= start && end <= range.end;
    if (!ranges.some(covers)) continue;
    const fits = (field: Field): boolean => field.start === start && field.end === end;
    const exact = accessed.some(fits) ? accessed.filter(fits) : declared.filter(fits);
    if (exact.length === 0 && end - start > MAX_UNTYPED_BYTES) return null;
    const type = (exact.find((field) => field.type.kind === "ptr") ?? exact[0])?.type ?? intType(8 * (end - start));
    const others = accessed.filter((field) => covers(field) && !(fits(field) && field.type === type));
    if (others.some((field) => !hasPlainBits(field.type, layout))) return null;
    if ((others.length > 0 || uses.transfers.some(covers)) && !hasPlainBits(type, layout)) return null;
    if (pieces.push({ start, end, type }) > MAX_PIECES) return null;
  }
  return pieces;
}
