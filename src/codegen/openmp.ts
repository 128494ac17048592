/** Calls into the OpenMP runtime, by the entry points that LLVM's and GCC's both have. */
import {
  constInt,
  Flag,
  functionType,
  type IRBuilder,
  type IRFunction,
  i32,
  i64,
  ptr,
  type Value,
  voidType,
} from "../ir/index.ts";

/** The C library's function for the address of `errno`, by the target's system. */
const ERRNO_LOCATORS: readonly [RegExp, string][] = [
  [/android|netbsd|openbsd/, "__errno"],
  [/linux/, "__errno_location"],
  [/apple|freebsd/, "__error"],
  [/windows/, "_errno"],
];

/** The runtime leaves `errno` changed when it starts up or waits, and `malloc` when it fails, which the user's loops never did. */
export function keepingErrno<Result>(builder: IRBuilder, emit: () => Result): Result {
  const { module } = builder;
  const locator = ERRNO_LOCATORS.find(([system]) => system.test(module.targetTriple ?? ""))?.[1];
  if (locator === undefined) return emit();
  const address = builder.call(module.declareFunction(locator, functionType(ptr, [])), []);
  const before = builder.load(i32, address);
  const result = emit();
  // Older LLVMs take `malloc` to touch no visible memory, and would drop a plain store of the same value.
  builder.store(before, address).flags |= Flag.volatile;
  return result;
}

/** The answer as an `i64`. */
export function callOpenMp(
  builder: IRBuilder,
  query: "omp_get_max_threads" | "omp_get_num_threads" | "omp_get_thread_num",
): Value {
  return builder.zext(builder.call(builder.module.declareFunction(query, functionType(i32, [])), []), i64);
}

/** Runs `worker(data)` on every thread of a team of the default size, and waits for them all. */
export function runOnTeam(builder: IRBuilder, worker: IRFunction, data: Value): void {
  const parallel = builder.module.declareFunction("GOMP_parallel", functionType(voidType, [ptr, ptr, i32, i32]));
  keepingErrno(builder, () => builder.call(parallel, [worker, data, constInt(i32, 0), constInt(i32, 0)]));
}
