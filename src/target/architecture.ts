/** What a module's triple and a function's attributes say of their target. */
import type { IRFunction, Module } from "../ir/index.ts";

/** The vendor in the triple of a module that is for our own WebAssembly back end, whatever its functions say. */
export const OWN_VENDOR = "loopwright";

export type Architecture = "x86-64" | "x86" | "aarch64" | "wasm";

const NAMES: readonly (readonly [RegExp, Architecture])[] = [
  [/^(x86_64h?|amd64)$/, "x86-64"],
  [/^i[3-7]86$/, "x86"],
  [/^(aarch64|arm64e?)$/, "aarch64"],
  [/^wasm(32|64)$/, "wasm"],
];

export const architectureName = ({ targetTriple }: Module): string => targetTriple.split("-")[0];

export function architectureOf(module: Module): Architecture | undefined {
  return NAMES.find(([pattern]) => pattern.test(architectureName(module)))?.[1];
}

export const isForOwnBackEnd = ({ targetTriple }: Module): boolean => targetTriple.split("-")[1] === OWN_VENDOR;

/** Such as `+avx2` or `-neon`, in order: a later one overrides an earlier. */
export function featuresOf({ attributes }: IRFunction): string[] {
  return attributes.string("target-features")?.split(",") ?? [];
}

const SANITIZERS = ["sanitize_address", "sanitize_hwaddress", "sanitize_memtag", "sanitize_memory", "sanitize_thread"];

/** Whether a sanitizer would report a load beyond an object, even one that does no harm. */
export const areLoadsWatched = ({ attributes }: IRFunction): boolean => SANITIZERS.some((name) => attributes.has(name));
