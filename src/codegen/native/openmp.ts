/**
 * The one call into the OpenMP runtime, which LLVM's and GCC's both have. Nothing asks it for a thread's number, since
 * many programs define `omp_get_thread_num` and its like for themselves.
 */
import {
  constInt,
  functionType,
  type IRBuilder,
  type IRFunction,
  i32,
  ptr,
  type Value,
  voidType,
} from "../../ir/index.ts";
import { errnoLocatorOf } from "../../target/library-calls.ts";

/** Runs `worker(data)` on every thread of a team of the default size, and waits for them all. */
export function runOnTeam(builder: IRBuilder, worker: IRFunction, data: Value): void {
  const { module } = builder;
  // The runtime leaves `errno` changed when it starts up or waits, which the user's loops never did.
  const locator = errnoLocatorOf(module);
  const errno = locator && builder.call(module.declareFunction(locator, functionType(ptr, [])), []);
  const before = errno && builder.load(i32, errno);
  const parallel = module.declareFunction("GOMP_parallel", functionType(voidType, [ptr, ptr, i32, i32]));
  builder.call(parallel, [worker, data, constInt(i32, 0), constInt(i32, 0)]);
  if (errno && before) builder.store(before, errno);
}
