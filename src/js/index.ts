/** The package's face of this folder. */

export type { LoopReport } from "./compile/loop-reports.ts";
export { type CallReport, type Kernel, KernelError, type KernelOptions, kernel } from "./kernel.ts";
export type { ArrayClass, TypedArray } from "./runtime/elements.ts";
export type { KernelScope } from "./scope.ts";
export { Workspace } from "./workspace.ts";
