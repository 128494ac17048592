/** What the optimiser knows of the machine that a function will run on, native or WebAssembly. */

import type { IRFunction } from "../ir/index.ts";
import { architectureOf, featuresOf, isForOwnBackEnd } from "./architecture.ts";
import { KERNEL_TRIPLE, LEAST_SLACK_BYTES, SLACK_BYTES } from "./sandbox.ts";
import { type Caches, KIB, X86_PROCESSORS, x86Features } from "./x86.ts";

export interface Machine extends Caches {
  /** 0 when there are no vector instructions that we know how to use. */
  readonly vectorBits: number;
  /** The width to which the compiler after us vectorises innermost loops by itself; 0 if it does not. */
  readonly automaticVectorBits: number;
  /** Code for its full set of registers has spilled more than a fast version may. */
  readonly isShortOfStack?: boolean;
  /** The same processor, where this one has been given fewer and narrower registers to save stack. */
  readonly unrestrained?: Machine;
  readonly vectorRegisters: number;
  /** The narrowest element that has masked loads and stores; infinite if none has. */
  readonly maskedBits: number;
  /** `llvm.fma` is one instruction. */
  readonly hasFma: boolean;
  /** The source's `a * b + c` is that instruction too. */
  readonly fusesMultiplyAdd: boolean;
  /** No optimising compiler reads our code: it goes to a WebAssembly engine. */
  readonly isLastOptimiser: boolean;
  /** The program waits while we compile it, so compile time counts as much as run time. */
  readonly isJustInTime: boolean;
  /** So many bytes past the end of an object may be loaded, by the rest of a vector or by lanes that are off. */
  readonly slackBytes: number;
  /** It has an instruction that asks for a cache line ahead of its use. */
  readonly prefetches: boolean;
}

/** The most scratch that one run of a nest may take. */
export const MOST_SCRATCH_BYTES = 8 * KIB * KIB;

/** Scratch on the stack: a quarter of the 4 KiB that a fast version may use. The rest is for LLVM's spills. */
export const STACK_SCRATCH_BYTES = KIB;

/** The caches are Zen 2's and Zen 3's, which lie in the middle of what processors since 2013 have. */
const SCALAR: Machine = {
  vectorBits: 0,
  automaticVectorBits: 0,
  vectorRegisters: 16,
  maskedBits: Number.POSITIVE_INFINITY,
  hasFma: false,
  fusesMultiplyAdd: false,
  isLastOptimiser: false,
  isJustInTime: false,
  slackBytes: 0,
  prefetches: true,
  l1Bytes: 32 * KIB,
  l2Bytes: 512 * KIB,
};

/** Widths, registers and masks are those of each instruction set's manual. */
const SSE2: Machine = { ...SCALAR, vectorBits: 128, automaticVectorBits: 128 };
export const AVX: Machine = { ...SSE2, vectorBits: 256, automaticVectorBits: 256, maskedBits: 32 };
/** LLVM keeps its own vectors to 256 bits on these processors, but for AMD's. Skylake-SP and Zen 4 have this cache. */
export const AVX512: Machine = { ...AVX, vectorBits: 512, vectorRegisters: 32, maskedBits: 8, l2Bytes: 1024 * KIB };
const NEON: Machine = { ...SSE2, vectorRegisters: 32, hasFma: true, fusesMultiplyAdd: true };
/** An engine keeps two of x86's sixteen registers to itself. */
const SIMD128: Machine = { ...SSE2, vectorRegisters: 14, prefetches: false };
/** WebAssembly from our own back end, which leaves room after every object. Engines vectorise nothing. */
const ENGINE: Machine = {
  ...SIMD128,
  automaticVectorBits: 0,
  isLastOptimiser: true,
  isJustInTime: true,
  slackBytes: LEAST_SLACK_BYTES,
};
const KERNEL: Machine = { ...ENGINE, slackBytes: SLACK_BYTES };

function x86(fn: IRFunction, is64Bit: boolean): Machine {
  const processor = X86_PROCESSORS.get(fn.attributes.string("target-cpu") ?? "");
  const has = x86Features([...(is64Bit ? ["+sse2"] : []), ...(processor?.features ?? []), ...featuresOf(fn)]);
  if (!has.has("sse2")) return SCALAR;
  const own = { ...processor?.caches, hasFma: has.has("fma") && has.has("avx2"), fusesMultiplyAdd: has.has("fma") };
  if (is64Bit && has.has("avx512vl") && !featuresOf(fn).includes("-evex512")) {
    const automaticVectorBits = fn.attributes.string("target-cpu")?.startsWith("znver") ? 512 : 256;
    return { ...AVX512, ...own, automaticVectorBits, maskedBits: has.has("avx512bw") ? 8 : 32 };
  }
  return { ...(has.has("avx") ? AVX : SSE2), ...own, vectorRegisters: is64Bit ? 16 : 8 };
}

/** LLVM's front ends name a processor or features. A function with neither was built for our own back end. */
function wasm(fn: IRFunction): Machine {
  const features = featuresOf(fn);
  if (fn.module.targetTriple === KERNEL_TRIPLE) return KERNEL;
  const isOwn = features.length === 0 && fn.attributes.string("target-cpu") === null;
  if (isOwn || isForOwnBackEnd(fn.module)) return ENGINE;
  return features.includes("+simd128") ? SIMD128 : { ...SCALAR, prefetches: false };
}

export function describeMachine(fn: IRFunction): Machine {
  const architecture = architectureOf(fn.module);
  if (architecture === undefined || fn.attributes.has("noimplicitfloat")) return SCALAR;
  if (architecture === "wasm") return wasm(fn);
  if (architecture !== "aarch64") return x86(fn, architecture === "x86-64");
  return featuresOf(fn).some((feature) => feature === "-neon" || feature === "-fp-armv8") ? SCALAR : NEON;
}
