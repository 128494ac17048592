/** Leaves in `errno` what the source's order would, though lanes take turns at each call. */
import { AttributeSet, constZero, functionType, type IRBuilder, i32, i64, ptr, type Value } from "../ir/index.ts";

/**
 * Makes the call of one lane. `slot` holds the last lane of the tile that has set `errno`. That comes later in the
 * source than any lower lane, so its value has to stay.
 */
export function keepingErrnoOrder(builder: IRBuilder, slot: Value, lane: Value, call: () => Value): Value {
  const errno = builder.call(builder.module.declareFunction("__errno_location", functionType(ptr, [])), []);
  // So that LLVM asks only once in a loop.
  errno.attributes = AttributeSet.of("readnone", "nounwind", "willreturn");
  const before = builder.load(i32, errno);
  builder.store(constZero(i32), errno);
  const result = call();
  const [after, last] = [builder.load(i32, errno), builder.load(i64, slot)];
  const counts = builder.and(builder.icmp("ne", after, constZero(i32)), builder.icmp("sge", lane, last));
  builder.store(builder.select(counts, after, before), errno);
  builder.store(builder.select(counts, lane, last), slot);
  return result;
}
