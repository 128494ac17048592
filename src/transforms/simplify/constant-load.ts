import {
  type Constant,
  constantElement,
  constUndef,
  constZero,
  hasFixedSize,
  type LoadInst,
  type Type,
} from "../../ir/index.ts";
import { addressRoot, constantOffset } from "../edit/address.ts";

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
