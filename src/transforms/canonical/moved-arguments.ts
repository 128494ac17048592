import { arrayType, constInt, IRBuilder, type IRFunction, i8, i64 } from "../../ir/index.ts";

/** Iterators and closures are a few words long. */
const MOST_BYTES = 256;

/**
 * `fold`, and so `collect` and `for_each`, is handed its iterator and its closure in memory, and steps them there. The
 * caller never looks at them again, so copies serve as well, and those can be kept in registers.
 */
export function copyMovedArguments(fn: IRFunction): void {
  for (const arg of fn.args) {
    const { attributes } = arg;
    const size = attributes.integer("dereferenceable") ?? Infinity;
    const isMoved =
      attributes.has("noalias") && attributes.has("dead_on_return") && !attributes.integer("dead_on_return");
    if (!isMoved || attributes.has("readonly") || size > MOST_BYTES || !arg.hasUses) continue;
    const builder = new IRBuilder(fn.entry.instructions[0]);
    const copy = builder.alloca(arrayType(size, i8), { align: attributes.integer("align") ?? 1 });
    arg.replaceAllUsesWith(copy);
    builder.memcpy(copy, arg, constInt(i64, size));
  }
}
