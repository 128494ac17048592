/** The architectures and target features whose meaning is known here, and what each does to arithmetic and memory. */
import type { IRFunction, Module } from "../ir/index.ts";
import { listed } from "../support/words.ts";
import { architectureName, architectureOf, featuresOf, isForOwnBackEnd } from "./architecture.ts";

interface Family {
  /** What may be turned on: instruction sets, tuning and hardening. Anything may be turned off. */
  readonly isUnderstood: (feature: string) => boolean;
  /** The smallest unit in which memory can be made unreadable. */
  readonly protectionBytes: number;
}

const X86: Family = {
  isUnderstood: listed(`
    3dnow* 64bit adx aes amx-* avx* bmi bmi2 branch-hint ccmp cf cldemote clflushopt clwb clzero cmov cmpccxadd crc32
    cx16 cx8 egpr enqcmd ermsb evex512 f16c fast-* fma fma4 fsgsbase fsrm fxsr gfni harden-sls-* hreset
    inline-asm-use-gpr32 invpcid jmpabs kl lvi-* lwp lzcnt mmx movbe movdir64b movdiri movrs mwaitx ndd nf nopl pclmul
    pconfig pku popcnt ppx prefer-* prefetchi prefetchwt1 prfchw ptwrite push2pop2 raoint rdpid rdpru rdrnd rdseed
    retpoline* rtm sahf serialize seses sgx sha sha512 shstk slow-* sm3 sm4 sse* ssse3 tagged-globals tbm tsxldtrk uintr
    usermsr vaes vpclmulqdq vzeroupper waitpkg wbnoinvd widekl x87 xop xsave* zu`),
  protectionBytes: 4096,
};

const AARCH64: Family = {
  isUnderstood: listed(`
    aes altnzcv am amvs bf16 brbe bti ccdp ccidx ccpp chk clrbhb cmpbr complxnum cpa crc crypto cssc d128 dit dotprod ecv
    ete f32mm f64mm f8f* faminmax fgt fix-cortex-* flagm fmv fp-armv8 fp16fml fp8* fpac fprcvt fptoint fullfp16 gcs
    harden-sls-* hbc hcx i8mm ite jsconv lor ls64 lse* lsfe lsui lut mec mops mpam mte neon nmi nv occmo outline-atomics
    pan* pauth* perfmon predres rand ras* rcpc* rdm reserve-* rme sb sel2 sha2 sha3 sm4 sme* spe spe-eef specres* ssbs
    ssve-* strict-align sve* tagged-globals the tlb-rmi tpidr* tracev8.4 trbe uaops v8* v9* vh wfxt xs zcm* zcz*`),
  // An allocator may tag memory in granules of this size, whatever the program was compiled for.
  protectionBytes: 16,
};

const WEBASSEMBLY: Family = {
  isUnderstood: listed(`
    atomics bulk-memory* call-indirect-overlong exception-handling extended-const fp16 gc multimemory multivalue
    mutable-globals nontrapping-fptoint reference-types relaxed-simd sign-ext simd128 tail-call wide-arithmetic`),
  protectionBytes: 4096,
};

/** A module that names no target gets scalar code, on the narrowest assumptions. */
const UNNAMED: Family = {
  isUnderstood: (feature) => [X86, AARCH64, WEBASSEMBLY].some(({ isUnderstood }) => isUnderstood(feature)),
  protectionBytes: 16,
};

const FAMILIES = { "x86-64": X86, x86: X86, aarch64: AARCH64, wasm: WEBASSEMBLY };

function familyOf(module: Module): Family | undefined {
  const architecture = architectureOf(module);
  if (architecture !== undefined) return FAMILIES[architecture];
  return ["", "unknown"].includes(architectureName(module)) ? UNNAMED : undefined;
}

/** The first thing about a function's target that is on no list, in words. */
export function unknownInTarget(fn: IRFunction): string | undefined {
  const family = familyOf(fn.module);
  if (family === undefined) return `the architecture ${architectureName(fn.module)}`;
  // Our own back end reads no features: those that a function has are for the machine that its IR was made for.
  if (isForOwnBackEnd(fn.module)) return undefined;
  const unknown = featuresOf(fn).find((name) => name.startsWith("+") && !family.isUnderstood(name.slice(1)));
  return unknown && `the target feature ${unknown}`;
}

export function protectionBytes(module: Module): number {
  return (familyOf(module) ?? UNNAMED).protectionBytes;
}

/** Whether `float` and `double` are computed on the x87, which rounds a value only when it leaves its registers. */
export function hasExcessPrecision(fn: IRFunction): boolean {
  if (familyOf(fn.module) !== X86) return false;
  const features = featuresOf(fn);
  if (features.includes("-sse") || features.includes("-sse2")) return true;
  return architectureOf(fn.module) === "x86" && !features.includes("+sse2");
}

/** Whether LLVM vectorises a sum in order, and then rounds twice in each `llvm.fmuladd` that it otherwise fuses. */
export function splitsVectorisedSums(module: Module): boolean {
  return architectureOf(module) === "aarch64";
}
