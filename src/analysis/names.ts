/** Names for printing. */
import type { BasicBlock, IRFunction, Value } from "../ir/index.ts";

/** A block's, argument's or instruction's name as the printer would write it, with its `%`. */
export type Namer = (value: Value) => string;

export function localNames(fn: IRFunction): Namer {
  const locals = [...fn.args, ...fn.blocks.flatMap((block) => [block, ...block.instructions])];
  const unnamed = locals.filter((value) => value.name === "" && value.type.kind !== "void");
  const numbers = new Map<Value, number>(unnamed.map((value, index) => [value, index]));
  return (value) => `%${numbers.get(value) ?? ("name" in value ? value.name : value.kind)}`;
}

/** LLVM's region printer leaves the `%` on numbered blocks only. */
export function bareName(block: BasicBlock, names: Namer): string {
  return block.name === "" ? names(block) : names(block).slice(1);
}

export function regionName({ entry, exit }: { entry: BasicBlock; exit: BasicBlock | null }, names: Namer): string {
  return `${bareName(entry, names)} => ${exit === null ? "<Function Return>" : bareName(exit, names)}`;
}
