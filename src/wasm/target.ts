/** WebAssembly as a target of the IR. */
import { DataLayout, type Module } from "../ir/index.ts";
import { OWN_VENDOR } from "../target/architecture.ts";

export const WASM_TRIPLE = `wasm32-${OWN_VENDOR}-unknown`;
export const WASM_DATA_LAYOUT = "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20";

/** Gives a new module WebAssembly's triple and data layout, from which the loop optimiser learns its vectors. */
export function targetWasm(module: Module): Module {
  module.targetTriple = WASM_TRIPLE;
  module.dataLayout = new DataLayout(WASM_DATA_LAYOUT);
  return module;
}

/** Has the loop optimiser plan for WebAssembly in a module that keeps another machine's layout and conventions. */
export function asWasm<Result>(module: Module, optimise: () => Result): Result {
  const { targetTriple } = module;
  module.targetTriple = WASM_TRIPLE;
  try {
    return optimise();
  } finally {
    module.targetTriple = targetTriple;
  }
}
