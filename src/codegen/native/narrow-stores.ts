/**
 * Avoids a fault of LLVM 22 with AVX-512. It merges a truncation into a masked store, and if the mask then turns out to be
 * a constant with one lane on in some register, it stores that lane at its full width.
 */
import { constZero, Flag, IRBuilder, type IRFunction, i64, type Type, type Value } from "../../ir/index.ts";
import { architectureOf } from "../../target/architecture.ts";

/** Older IR may be finished by it too. */
const LAST_WITH_FAULT = 22;

/** The stored lanes pass through an `xor` with a zero that LLVM cannot see, so they are no truncation. */
export function keepStoresNarrow(fn: IRFunction): void {
  if (!architectureOf(fn.module)?.startsWith("x86") || fn.module.llvmVersion > LAST_WITH_FAULT) return;
  const zeros = new Map<Type, Value>();
  const hiddenZero = (type: Type): Value => {
    const builder = new IRBuilder().atStart(fn.entry);
    const slot = builder.alloca(i64);
    builder.store(constZero(i64), slot);
    const zero = builder.load(type, slot);
    zero.flags |= Flag.volatile;
    zeros.set(type, zero);
    return zero;
  };
  for (const store of [...fn.instructions]) {
    if (store.opcode !== "call" || store.intrinsic !== "masked.store") continue;
    const [lanes] = store.args;
    const { type } = lanes;
    if (type.kind !== "vector" || type.element.kind !== "int" || type.element.bits >= 64) continue;
    const builder = new IRBuilder(store);
    const zero = zeros.get(type.element) ?? hiddenZero(type.element);
    store.setOperand(0, builder.xor(lanes, builder.splat(type.length, zero)));
  }
}
