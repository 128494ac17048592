/** What the optimiser knows of the machine that a function will run on, native or WebAssembly. */
import type { IRFunction } from "../ir/index.ts";

export interface Machine {
  /** 0 when there are no vector instructions that we know how to use. */
  readonly vectorBits: number;
  /** The width to which the compiler after us vectorises innermost loops by itself; 0 if it does not. */
  readonly automaticVectorBits: number;
  readonly vectorRegisters: number;
  /** The narrowest element that has masked loads and stores; infinite if none has. */
  readonly maskedBits: number;
  readonly fusesMultiplyAdd: boolean;
  /** No optimising compiler reads our code: it goes to a WebAssembly engine. */
  readonly isLastOptimiser: boolean;
  /** The program waits while we compile it, so compile time counts as much as run time. */
  readonly isJustInTime: boolean;
  /** A vector may be loaded from an address whose last bytes lie past the end of the object. */
  readonly mayOverRead: boolean;
  /** It has an instruction that asks for a cache line ahead of its use. */
  readonly prefetches: boolean;
  readonly l1Bytes: number;
  readonly l2Bytes: number;
}

const KIB = 1024;

const SCALAR: Machine = {
  vectorBits: 0,
  automaticVectorBits: 0,
  vectorRegisters: 16,
  maskedBits: Number.POSITIVE_INFINITY,
  fusesMultiplyAdd: false,
  isLastOptimiser: false,
  isJustInTime: false,
  mayOverRead: false,
  prefetches: true,
  l1Bytes: 32 * KIB,
  l2Bytes: 512 * KIB,
};

function x86(has: (feature: string) => boolean, is64Bit: boolean): Machine {
  const sse = { ...SCALAR, vectorBits: 128, automaticVectorBits: 128, vectorRegisters: is64Bit ? 16 : 8 };
  if (!has("avx")) return has("sse2") ? sse : SCALAR;
  const avx = { ...sse, vectorBits: 256, automaticVectorBits: 256, maskedBits: 32, fusesMultiplyAdd: has("fma") };
  if (!has("avx512f") || !has("avx512vl") || !is64Bit) return avx;
  return { ...avx, vectorBits: 512, vectorRegisters: 32, maskedBits: has("avx512bw") ? 8 : 32, l2Bytes: 1024 * KIB };
}

/** Read from the triple and `target-features`, since `target-cpu` can be generic. */
export function describeMachine(fn: IRFunction): Machine {
  const architecture = (fn.module.targetTriple ?? "").split("-")[0];
  const features = new Set((fn.attributes.string("target-features") ?? "").split(","));
  const has = (feature: string): boolean => features.has(`+${feature}`);
  if (fn.attributes.has("noimplicitfloat")) return SCALAR;
  if (/^(x86_64|amd64)/.test(architecture))
    return x86((feature) => has(feature) || (feature === "sse2" && !features.has("-sse2")), true);
  if (/^i.86$/.test(architecture)) return x86(has, false);
  if (/^(aarch64|arm64)/.test(architecture) && !features.has("-neon"))
    return { ...SCALAR, vectorBits: 128, automaticVectorBits: 128, vectorRegisters: 32, fusesMultiplyAdd: true };
  // An engine keeps a few of x86's sixteen registers to itself, and vectorises nothing.
  if (architecture.startsWith("wasm") && !features.has("-simd128"))
    return {
      ...SCALAR,
      vectorBits: 128,
      vectorRegisters: 14,
      isLastOptimiser: true,
      isJustInTime: true,
      mayOverRead: true,
      prefetches: false,
    };
  return SCALAR;
}
