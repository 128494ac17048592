/** The instruction sets that a fast version may be built for, beyond those of its file. */
import type { IRFunction } from "../ir/index.ts";
import { architectureOf, featuresOf } from "./architecture.ts";
import { AVX, AVX512, describeMachine, type Machine } from "./machine.ts";
import { x86Features } from "./x86.ts";

/** `own` is the file's own target. */
export type VersionName = "own" | "avx2" | "avx512";

export interface Extension {
  readonly name: VersionName;
  /** A processor with one extension has those of a lower rank too. */
  readonly rank: number;
  readonly features: readonly string[];
  /** It fuses none of the source's arithmetic, because the file's own target does not, and the bits are to be the same. */
  readonly machine: Machine;
}

/** Best first. */
export const EXTENSIONS: readonly Extension[] = [
  {
    name: "avx512",
    rank: 3,
    features: ["+avx512f", "+avx512vl", "+avx512bw", "+avx512dq"],
    machine: { ...AVX512, hasFma: true },
  },
  { name: "avx2", rank: 2, features: ["+avx2", "+fma"], machine: { ...AVX, hasFma: true } },
];

/** Those that a function for an old x86-64 processor lacks, and that its flags do not forbid. */
export function extensionsOpenTo(fn: IRFunction): Extension[] {
  const { vectorBits } = describeMachine(fn);
  if (architectureOf(fn.module) !== "x86-64" || vectorBits !== 128) return [];
  const forbidden = featuresOf(fn).filter((feature) => feature.startsWith("-"));
  const widest = Number(fn.attributes.string("prefer-vector-width")) || Number.POSITIVE_INFINITY;
  return EXTENSIONS.filter(({ features, machine }) => {
    const left = x86Features([...features, ...forbidden]);
    return machine.vectorBits <= widest && features.every((feature) => left.has(feature.slice(1)));
  });
}

/** The LLVMs in which AVX-512 has 512-bit registers only with a feature of their own. */
const EVEX512_VERSIONS = [18, 21];

export function featuresFor({ name, features }: Extension, llvmVersion: number): readonly string[] {
  const [first, last] = EVEX512_VERSIONS;
  return name === "avx512" && llvmVersion >= first && llvmVersion <= last ? [...features, "+evex512"] : features;
}
