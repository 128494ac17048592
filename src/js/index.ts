/** The package's face of this folder. */

export { type Kernel, KernelError, type KernelOptions, kernel } from "./kernel.ts";
export type { ArrayClass, TypedArray } from "./runtime/elements.ts";
export type { CallReport } from "./runtime/runner.ts";
export type { LoopReport } from "./runtime/variant.ts";
export type { KernelScope } from "./scope.ts";
export { Workspace } from "./workspace.ts";
