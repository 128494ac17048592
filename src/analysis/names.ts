/** Names for printing. */
import { type BasicBlock, functionText, type IRFunction, type Value } from "../ir/index.ts";

/** A value as the printer writes an operand. */
export type Namer = (value: Value) => string;

export function localNames(fn: IRFunction): Namer {
  const text = functionText(fn);
  return (value) => text.value(value);
}

/** LLVM's region printer quotes no name, and leaves the `%` on numbered blocks only. */
export function bareName(block: BasicBlock, names: Namer): string {
  const spelling = names(block);
  if (block.name === "") return spelling;
  return spelling.startsWith('%"') ? block.name : spelling.slice(1);
}

export function regionName({ entry, exit }: { entry: BasicBlock; exit: BasicBlock | null }, names: Namer): string {
  return `${bareName(entry, names)} => ${exit === null ? "<Function Return>" : bareName(exit, names)}`;
}
