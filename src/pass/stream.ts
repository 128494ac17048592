/**
 * Takes a module through the reader, the verifier, the passes and the printer one function at a time. A body then stays
 * in the cache and dies young, where a whole module is fetched from memory at each step, and copied twice by the collector.
 */
import { type IRFunction, type Module, ModuleVerifier, parseModule, writeModuleBytes } from "../ir/index.ts";
import type { Instrumentation } from "./instrumentation.ts";
import { FunctionPassManager } from "./manager.ts";
import type { AnyPass } from "./types.ts";

export interface StreamOptions {
  /** Each must be `isLocal`. */
  readonly passes: readonly AnyPass[];
  /** It may see a run that is then given up, so it must say nothing before `finish`. */
  readonly instrumentation: readonly Instrumentation[];
  /** Whether to verify the input, and what the passes change. */
  readonly verifies: boolean;
  readonly prints: boolean;
}

/** Of text. Fewer, and each step's code has left the cache when its turn comes again; more, and the bodies have. */
const BATCH_BYTES = 1 << 14;

/** Those that passes declare meanwhile come last. */
function* batchesOf({ arrivals }: Module): Generator<IRFunction[]> {
  for (let next = 0; next < arrivals.length; ) {
    const batch: IRFunction[] = [];
    for (let bytes = 0; next < arrivals.length && bytes < BATCH_BYTES; next++) {
      const value = arrivals[next];
      if (value.kind !== "function") continue;
      batch.push(value);
      bytes += value.pendingBody?.text.length ?? 0;
    }
    yield batch;
  }
}

/** Each is ready to print when it is yielded, and loses its body afterwards. */
function* finishedFunctions(module: Module, options: StreamOptions): Generator<IRFunction> {
  const { llvmVersion } = module;
  const verifier = options.verifies ? new ModuleVerifier(module) : null;
  const manager = new FunctionPassManager(module, options.passes, options.instrumentation);
  verifier?.checkVariables();
  manager.initialize();
  for (const batch of batchesOf(module)) {
    for (const fn of batch) fn.materialise();
    if (module.hasTiedBodies || module.llvmVersion !== llvmVersion) throw new Error("the bodies depend on one another");
    verifier?.checkAlone(batch);
    const changed = batch.filter((fn) => manager.run(fn));
    verifier?.checkAlone(changed);
    yield* batch;
    for (const fn of batch) fn.releaseBody();
  }
  verifier?.checkMetadata();
  manager.finalize();
}

/**
 * The text that the same steps give on the whole module, in pieces. Null if anything is wrong, or if one body bears on
 * another: the caller then takes the whole module at once, so that the first error is the same too.
 */
export function streamModule(text: Uint8Array, options: StreamOptions): Uint8Array[] | null {
  const chunks: Uint8Array[] = [];
  try {
    const module = parseModule(text, { lazy: true });
    if (module.hasTiedBodies) return null;
    const functions = finishedFunctions(module, options);
    if (options.prints) writeModuleBytes(module, (chunk) => chunks.push(chunk), functions);
    else for (const _ of functions);
  } catch {
    return null;
  }
  return chunks;
}
