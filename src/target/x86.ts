/** The x86 processors by the names of `target-cpu`, which is all that rustc and flang say of them. */

export const KIB = 1024;

export interface Caches {
  readonly l1Bytes: number;
  readonly l2Bytes: number;
}

interface X86Processor {
  readonly features: readonly string[];
  /** None for a name that stands for many processors. */
  readonly caches: Caches | undefined;
}

/** The features that we ask about, each with the one that it builds on. */
const BUILDS_ON: ReadonlyMap<string, string> = new Map([
  ["sse2", "sse"],
  ["sse3", "sse2"],
  ["ssse3", "sse3"],
  ["sse4.1", "ssse3"],
  ["sse4.2", "sse4.1"],
  ["avx", "sse4.2"],
  ["avx2", "avx"],
  ["fma", "avx"],
  ["avx512f", "avx2"],
  ["avx512vl", "avx512f"],
  ["avx512bw", "avx512f"],
  ["avx512dq", "avx512f"],
]);

function withFoundations(feature: string): string[] {
  const below = BUILDS_ON.get(feature);
  return [feature, ...(feature === "avx512f" ? ["fma"] : []), ...(below ? withFoundations(below) : [])];
}

/** What is on after these switches. One that is turned on brings what it builds on; off, it takes what builds on it. */
export function x86Features(switches: readonly string[]): Set<string> {
  const on = new Set<string>();
  for (const text of switches) {
    const feature = text.slice(1);
    if (text.startsWith("+")) for (const needed of withFoundations(feature)) on.add(needed);
    else if (on.has(feature)) for (const other of on) if (withFoundations(other).includes(feature)) on.delete(other);
  }
  return on;
}

const [SSE2, AVX, AVX_FMA, AVX2, AVX512] = ["+sse2", "+avx", "+fma", "+avx2,+fma", "+avx512vl,+avx512bw"];

/**
 * The features are those that `clang -march=NAME` turns on. The caches, in KiB for one core, are from Intel's
 * Optimization Reference Manual and AMD's Software Optimization Guides; for a hybrid, those of its large cores.
 */
const TABLE: readonly (readonly [names: string, features: string, l1?: number, l2?: number])[] = [
  ["pentium4 pentium-m prescott yonah nocona core2 penryn nehalem corei7 westmere x86-64 x86-64-v2", SSE2],
  ["corei7-avx sandybridge core-avx-i ivybridge", AVX, 32, 256],
  ["btver2 bdver1", AVX],
  ["bdver2 bdver3", AVX_FMA],
  ["x86-64-v3 bdver4 knl knm gracemont sierraforest grandridge clearwaterforest", AVX2],
  ["core-avx2 haswell broadwell skylake", AVX2, 32, 256],
  ["alderlake", AVX2, 48, 1280],
  ["raptorlake meteorlake arrowlake arrowlake-s lunarlake pantherlake", AVX2, 48, 2048],
  ["znver1 znver2 znver3", AVX2, 32, 512],
  ["x86-64-v4 diamondrapids", AVX512],
  ["cannonlake", AVX512, 32, 256],
  ["icelake-client rocketlake", AVX512, 48, 512],
  ["skx skylake-avx512 cascadelake cooperlake znver4", AVX512, 32, 1024],
  ["icelake-server tigerlake", AVX512, 48, 1280],
  ["sapphirerapids emeraldrapids graniterapids graniterapids-d", AVX512, 48, 2048],
  ["znver5", AVX512, 48, 1024],
];

export const X86_PROCESSORS: ReadonlyMap<string, X86Processor> = new Map(
  TABLE.flatMap(([names, features, l1, l2]) => {
    const caches = l1 && l2 ? { l1Bytes: l1 * KIB, l2Bytes: l2 * KIB } : undefined;
    return names.split(" ").map((name) => [name, { features: features.split(","), caches }] as const);
  }),
);
