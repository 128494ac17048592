import {
  type Constant,
  constantElement,
  constInt,
  constUndef,
  constZero,
  type DataLayout,
  hasFixedSize,
  type IntType,
  i8,
  type LoadInst,
  type Type,
} from "../../ir/index.ts";
import { addressRoot, constantOffset } from "../edit/address.ts";

/** Rust spells all its constants as bytes. */
function integerAt(bytes: Constant, offset: number, type: IntType, layout: DataLayout): Constant | null {
  if (type.bits % 8 !== 0) return null;
  const size = type.bits / 8;
  let value = 0n;
  for (let at = 0; at < size; at++) {
    const byte = constantElement(bytes, offset + (layout.bigEndian ? at : size - 1 - at));
    if (byte?.kind !== "int") return null;
    value = (value << 8n) | byte.unsigned;
  }
  return constInt(type, value);
}

/** What a load reads, if that is a member of a constant global variable. */
export function loadedConstant(load: LoadInst): Constant | null {
  if (!load.isSimple) return null;
  const root = addressRoot(load.pointer);
  if (root.kind !== "global" || !root.isConstant || root.externallyInitialized || root.isInterposable) return null;
  const layout = load.fn.module.dataLayout;
  let { base, offset } = constantOffset(load.pointer, layout);
  let member = root.initializer;
  if (base !== root || offset < 0 || !hasFixedSize(load.type) || !hasFixedSize(root.valueType)) return null;
  while (member !== null && offset + layout.storeSize(load.type) <= layout.storeSize(member.type)) {
    if (offset === 0 && member.type === load.type) return member;
    if (member.kind === "zero") return constZero(load.type);
    if (member.kind === "undef") return constUndef(load.type);
    const type: Type = member.type;
    if (type.kind === "array" && type.element === i8 && load.type.kind === "int" && load.type !== i8)
      return integerAt(member, offset, load.type, layout);
    let index: number;
    if (type.kind === "array" && layout.allocSize(type.element) > 0) {
      index = Math.floor(offset / layout.allocSize(type.element));
      offset %= layout.allocSize(type.element);
    } else if (type.kind === "struct") {
      const { offsets } = layout.structLayout(type);
      index = offsets.findLastIndex((start) => start <= offset);
      offset -= offsets[index];
    } else return null;
    member = constantElement(member, index);
  }
  return null;
}
