/** Finds every access to a stack slot, as a range of its bytes. */
import {
  type AllocaInst,
  type CallInst,
  type DataLayout,
  hasFixedSize,
  type Instruction,
  type LoadInst,
  type StoreInst,
  type Type,
} from "../../ir/index.ts";
import { constantStep } from "../edit/address.ts";
import { isLifetimeMarker } from "../edit/slots.ts";

/** A slot is not split into more values than this. */
export const MAX_PIECES = 64;

/** A range of bytes with a scalar or vector type. */
export interface Field {
  readonly start: number;
  readonly end: number;
  readonly type: Type;
  /** Its indices within an aggregate. */
  readonly path: readonly number[];
}

export interface Transfer {
  readonly call: CallInst;
  readonly start: number;
  readonly end: number;
  /** Whether the slot is what the `memcpy`, `memmove` or `memset` writes. */
  readonly isTarget: boolean;
}

export interface SlotUses {
  readonly accesses: { readonly instruction: LoadInst | StoreInst; readonly fields: readonly Field[] }[];
  readonly transfers: Transfer[];
  readonly markers: CallInst[];
  /** Each after the one it is computed from. */
  readonly addresses: Instruction[];
}

/** The scalars and vectors of a type at `start`; null when there are too many. */
export function fieldsOf(type: Type, start: number, layout: DataLayout): Field[] | null {
  const fields: Field[] = [];
  const pending = [{ type, start, path: [] as number[] }];
  for (let steps = 0, next = pending.pop(); next !== undefined; next = pending.pop()) {
    const { type, start, path } = next;
    const count = type.kind === "struct" ? type.fields.length : type.kind === "array" ? type.length : null;
    steps += count ?? 0;
    if (steps > 4 * MAX_PIECES) return null;
    if (count === null) fields.push({ start, end: start + layout.storeSize(type), type, path });
    for (let index = (count ?? 0) - 1; index >= 0; index--) {
      const inner = [...path, index];
      if (type.kind === "array")
        pending.push({ type: type.element, start: start + index * layout.allocSize(type.element), path: inner });
      else if (type.kind === "struct")
        pending.push({
          type: type.fields[index],
          start: start + layout.structLayout(type).offsets[index],
          path: inner,
        });
    }
  }
  return fields;
}

/** All uses of a slot of `size` bytes, or else the first instruction whose use of it is not understood. */
export function findUses(slot: AllocaInst, size: number): SlotUses | Instruction {
  const layout = slot.fn.module.dataLayout;
  const uses: SlotUses = { accesses: [], transfers: [], markers: [], addresses: [] };
  const pending: [Instruction, number][] = [[slot, 0]];
  for (const [pointer, start] of pending)
    for (let use = pointer.firstUse; use !== null; use = use.next) {
      const user = use.user;
      if (user.kind !== "instruction") return pointer;
      if (user.opcode === "load" || (user.opcode === "store" && use.index === 1)) {
        const type = user.accessType;
        const fits = user.isSimple && hasFixedSize(type) && start >= 0 && start + layout.storeSize(type) <= size;
        const fields = fits ? fieldsOf(type, start, layout) : null;
        if (fields === null) return user;
        uses.accesses.push({ instruction: user, fields });
      } else if (user.opcode === "getelementptr") {
        const step = constantStep(user, layout);
        if (step === null) return user;
        uses.addresses.push(user);
        pending.push([user, start + step]);
      } else if (user.opcode !== "call") return user;
      else if (isLifetimeMarker(user)) uses.markers.push(user);
      else {
        const end = start + (transferLength(user) ?? Infinity);
        const isRepeat = uses.transfers.some(({ call }) => call === user);
        if (start < 0 || end > size || use.index > 1 || isRepeat) return user;
        uses.transfers.push({ call: user, start, end, isTarget: use.index === 0 });
      }
    }
  return uses;
}

function transferLength(call: CallInst): number | null {
  const name = call.intrinsic;
  if (name !== "memcpy" && name !== "memmove" && name !== "memset") return null;
  const [, source, length, isVolatile] = call.args;
  if (length?.kind !== "int" || isVolatile?.kind !== "int" || !isVolatile.isZero) return null;
  return name !== "memset" || source.kind === "int" ? Number(length.unsigned) : null;
}
