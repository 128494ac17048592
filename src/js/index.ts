/** The package's face of this folder. It is bundled by itself: see scripts/bundle-kernel.mjs. */
export type { ArrayClass, TypedArray } from "./elements.ts";
export { allocateArray, releaseArray } from "./host/arena.ts";
export { type CallReport, type Kernel, KernelError, type KernelOptions, kernel } from "./kernel.ts";
export type { LoopReport } from "./loop-reports.ts";
export type { KernelScope } from "./scope.ts";
