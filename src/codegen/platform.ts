/**
 * What a fast version may ask of the place where it runs. Native targets pass in theirs (native/platform.ts), so that
 * a bundle that only compiles JavaScript holds none of it.
 */

import { functionType, type IRBuilder, type IRFunction, ptr, type Value, voidType } from "../ir/index.ts";
import type { Loop, Nest } from "../lower/nest.ts";
import type { Threading } from "../lower/program.ts";
import type { Version } from "../optimise/version.ts";
import type { LoopOptions, Settings } from "../plan/options.ts";
import type { Scop } from "../scop/model.ts";
import type { Extension } from "../target/extensions.ts";
import { describeMachine, type Machine } from "../target/machine.ts";
import type { Emitter } from "../vector/emitter.ts";
import type { Scratch } from "./scratch.ts";

/** Scratch starts at a multiple of this: a cache line, which is also the widest vector. */
export const SCRATCH_ALIGNMENT = 64;

export interface Allocator {
  /** A block of `bytes`, an `i64`, or null when there is none to be had. It may start anywhere. */
  claim(builder: IRBuilder, bytes: Value): Value;
  release(builder: IRBuilder, block: Value): void;
}

/** What one version of a nest is compiled for. */
export interface Processor {
  readonly machine: Machine;
  /** What it needs beyond the function's own target, and how to test for that. */
  readonly needs?: { readonly extension: Extension; isPresent(builder: IRBuilder): Value };
}

/** What is known of pointers beyond what the model proves. */
export interface Aliasing {
  areDistinct(a: Value, b: Value): boolean;
  /** Whether a pointer that the nest loads from a variable should be loaded by the new loops themselves. */
  isHeld(value: Value): boolean;
}

export interface Threads {
  /** Marks the loops that threads are to share. */
  choose(nest: Nest): Nest;
  /** Runs such a loop. Unless it is forced, a short one stays on the caller. */
  fork(emitter: Emitter, loop: Loop, scratch: Scratch, force: boolean): void;
}

export interface Platform {
  /** The function's own machine, on which the original loops run. */
  readonly host: Machine;
  /** Best first. */
  processorsFor(scop?: Scop): readonly Processor[];
  /** Without one, scratch is limited to a few words of stack. */
  readonly allocator?: Allocator | undefined;
  /** Asked once for each fast version. */
  readonly aliasing?: () => Aliasing;
  /** Whether floating-point traps are off and rounding is to nearest. Undefined where that need not be tested. */
  readonly hasDefaultArithmetic?: ((builder: IRBuilder) => Value) | undefined;
  readonly threads?: Threads | undefined;
  /** Whether a version seems to keep within the stack that it may have. Undefined where there is no limit. */
  readonly fitsStack?: (version: Version, machine: Machine) => boolean;
}

export function settingsFor(options: LoopOptions, platform: Platform, { machine }: Processor): Settings & Threading {
  const { l1Bytes = machine.l1Bytes, l2Bytes = machine.l2Bytes } = options;
  const threads = options.parallel ? platform.threads : undefined;
  return {
    machine: { ...machine, l1Bytes, l2Bytes },
    host: platform.host,
    tileSize: options.tileSize,
    parallel: threads !== undefined,
    withThreads: threads?.choose,
    mayAllocate: platform.allocator !== undefined,
  };
}

/** In our own WebAssembly back end the host keeps the heap, and nothing can interrupt it. */
const HOST_HEAP: Allocator = {
  claim(builder, bytes) {
    const size = builder.module.dataLayout.intPtrType();
    const malloc = builder.module.declareFunction("malloc", functionType(ptr, [size]));
    return builder.call(malloc, [builder.zextOrTrunc(bytes, size)], "lw.scratch");
  },
  release(builder, block) {
    builder.call(builder.module.declareFunction("free", functionType(voidType, [ptr])), [block]);
  },
};

export function enginePlatform(fn: IRFunction): Platform {
  const host = describeMachine(fn);
  const isHosted = !["no-builtins", "no-builtin-malloc"].some((name) => fn.attributes.string(name) !== null);
  const isLibrary = ["malloc", "free"].every((name) => {
    const known = fn.module.lookup(name);
    return known === null || (known.kind === "function" && known.isDeclaration && known.args.length === 1);
  });
  return { host, processorsFor: () => [{ machine: host }], allocator: isHosted && isLibrary ? HOST_HEAP : undefined };
}
